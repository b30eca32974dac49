"""The verdict of glslangValidator."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path


def first_error(paths: Sequence[Path], vulkan: bool) -> str | None:
    """Compile and link files of one folder. None means that glslang accepts them."""
    flags = ["--target-env", "vulkan1.2", "-o", os.devnull] if vulkan else ["-l"]
    command = ["glslangValidator", *flags, *(path.name for path in paths)]
    result = subprocess.run(command, cwd=paths[0].parent, capture_output=True, encoding="latin-1")
    if result.returncode == 0:
        return None
    errors = (line for line in result.stdout.splitlines() if line.startswith("ERROR"))
    return next(errors, f"exit status {result.returncode}")
