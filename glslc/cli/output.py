"""Writing results."""

import os
import sys
from pathlib import Path

from glslc.ir.source import UsageError


def write(path: str, content: str | bytes) -> None:
    """Write a file whole or not at all. `-` is standard output."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    try:
        if Path(path).exists() and not Path(path).is_file():  # /dev/null, or a pipe.
            Path(path).write_bytes(data)
            return
        target = Path(path).resolve()
        draft = target.with_name(f".glslc-{os.urandom(8).hex()}")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
