"""`--watch`: run a command again whenever a file that it read has changed.

`inputs.py` knows those files, so includes, preludes, pictures and arrays are all followed.
"""

import os
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, NoReturn

import glslc
from glslc.cli import inputs
from glslc.frontend import cache
from glslc.ir.errors import UsageError

_RECHECK_MS = 500  # Catches an edit made while the watcher starts, or behind a symbolic link.


class Stamp(NamedTuple):
    """What tells one state of a file from the next."""

    modified: int  # In nanoseconds.
    size: int
    inode: int


def repeat(command: Callable[[], int], announce: bool) -> NoReturn:
    """Run the command now and after every change, until Ctrl-C."""
    try:
        from watchfiles import watch
    except ImportError:
        raise UsageError("--watch needs watchfiles: pip install 'glslc[watch]'") from None
    while True:
        started = time.time_ns()
        with inputs.recording() as read:
            status = command()
        if 0 in read:
            raise UsageError("--watch cannot follow standard input: give a file")
        if not (stamps := _stamps(_of_the_user(read))):
            sys.exit(status)  # It failed before it read anything, so no edit can mend it.
        if announce:
            count = sum(stamp is not None for stamp in stamps.values())
            outcome, files = "failed" if status else "done", "file" if count == 1 else "files"
            print(f"glslc: {outcome}; watching {count} {files}", file=sys.stderr, flush=True)
        if any(stamp and started <= stamp.modified <= time.time_ns() for stamp in stamps.values()):
            continue  # It was edited during the run.
        # Editors save by renaming, which only the folder sees.
        folders = {next(each for each in file.parents if each.is_dir()) for file in stamps}
        for _ in watch(*folders, recursive=False, rust_timeout=_RECHECK_MS, yield_on_timeout=True):
            if _stamps(stamps) != stamps:
                break


def _of_the_user(read: Iterable[str | int]) -> list[Path]:
    """Leave out what Python and glslc read for themselves."""
    own = [sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")]
    own += [*glslc.__path__, *filter(None, [cache.folder()]), "/proc", "/sys"]
    folders = [Path(each).absolute() for each in own]
    files = [Path(each).absolute() for each in read if isinstance(each, str)]
    return [
        file
        for file in files
        if file.suffix not in (".py", ".pyc")
        and not any(map(file.is_relative_to, folders))
        and (os.path.isfile(file) or not os.path.exists(file))  # noqa: PTH110, PTH113
    ]


def _stamps(files: Iterable[Path]) -> dict[Path, Stamp | None]:
    return {file: _stamp(file) for file in files}


def _stamp(file: Path) -> Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return Stamp(status.st_mtime_ns, status.st_size, status.st_ino)
