"""Write a command's messages to standard error, as text or as one JSON array."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

FORMAT_FLAG = "-fdiagnostics-format"
_KEYS = "file", "line", "column", "length", "severity", "message", "note"
# How a line of text starts: "glslc run: error: " or "a.frag:3: warning: ".
_HEAD = r"(?:glslc[\w -]*|(?P<file>.+?):(?P<line>\d+)): (?P<severity>error|warning): "

_held: list[list[object]] = []  # The messages of the running command, if they are to be JSON.


def complain(message: object) -> None:
    """Report a Diagnostic, an error that holds some, or a line of text."""
    if _held:
        _held[-1].append(message)
    else:
        _print(message)


def wants_json(words: Sequence[str]) -> bool:
    """The flag is read before the others are parsed, so that a mistake in them is JSON too."""
    return re.findall(rf"(?:^|\0){FORMAT_FLAG}[=\0](\w+)", "\0".join(words))[-1:] == ["json"]


@contextmanager
def formatted(words: Sequence[str]) -> Iterator[None]:
    """Hold a command's messages until it ends, if its words ask for JSON."""
    if not wants_json(words):
        yield
        return
    import json

    _held.append([])
    try:
        yield
    finally:
        _print(json.dumps([record for message in _held.pop() for record in _records(message)]))


def _records(message: Any) -> list[dict[str, object]]:
    """The JSON objects for a Diagnostic, a check's finding, an error that holds some, or text."""
    if parts := getattr(message, "diagnostics", None) or getattr(message, "findings", None):
        return [record for part in parts for record in _records(part)]
    if at := getattr(message, "location", None):
        place = at.file, at.line, at.column, at.length
        severity, text, note = getattr(message, "severity", "error"), message.message, message.note
    else:
        text, _, note = str(message).partition("\nnote: ")
        place, severity = (None,) * 4, "error"
        if head := re.match(_HEAD, text):
            severity, text = head["severity"], text[head.end() :]
            place = head["file"], head["line"] and int(head["line"]), None, None
    return [dict(zip(_KEYS, [*place, severity, text, note or None], strict=True))]


def _print(message: object) -> None:
    """If standard error cannot be written, the exit status is all that is left."""
    with suppress(OSError):
        print(message, file=sys.stderr)
