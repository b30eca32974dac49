"""Reads the JSON and TOML files that users give, with one limit and one wording for each fault."""

from pathlib import Path
from typing import Any

from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.errors import UsageError
from glslc.ir.limits import SOURCE_BYTES

_TOO_LARGE = "has a number too long or nesting too deep to read"
_MOST_DOTS = 1000  # On a line of TOML. A key such as a.b.c takes time quadratic in its parts.


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a file or a pipe, if it has at most `limit` bytes. Raises `UsageError`."""
    content = bytearray()
    try:
        with path.open("rb") as file:
            is_too_long = path.stat().st_size > limit
            while not is_too_long and (piece := file.read(1 << 20)):
                content += piece
                is_too_long = len(content) > limit
    except (OSError, ValueError) as error:
        raise UsageError.unreadable(path, error) from None
    if is_too_long:
        raise UsageError(f"cannot read {path}: it is past the limit of {limit >> 20:,} MB")
    return bytes(content)


def read_json(path: Path, limit: int = SOURCE_BYTES) -> Any:
    """Given bytes, `json` tells UTF-8 from UTF-16, and skips a byte order mark."""
    import json

    content = read_bytes(path, limit)
    try:
        return json.loads(content, strict=False)  # Some tools leave raw tabs in strings.
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}:{error.colno}: bad JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8, as JSON must be: see byte {error.start}") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{path} {_TOO_LARGE}") from None


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    text = read_bytes(path, SOURCE_BYTES).decode("utf-8-sig", "replace")
    if is_utf16(text):
        raise UsageError(f"{path}: {NOT_UTF8}")
    if any(line.count(".") > _MOST_DOTS for line in text.splitlines()):
        raise UsageError(f"{path} {_TOO_LARGE}")
    try:
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    except (ValueError, RecursionError):
        raise UsageError(f"{path} {_TOO_LARGE}") from None
