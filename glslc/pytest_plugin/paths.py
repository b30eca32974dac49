"""How a worker of pytest-xdist names a file to the controller, which may be another machine."""

import os
from pathlib import Path


def portable_path(path: str | Path, root: Path) -> str:
    """The path from pytest's root directory, with the slashes that every system reads."""
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # On Windows, there is no path from one drive to another.
        return Path(path).as_posix()
