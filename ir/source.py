"""Places in source text, and how a message shows one."""

from typing import NamedTuple


class Location(NamedTuple):
    """A span on one line. Lines and columns count from 1; `text` is the whole line."""

    file: str
    line: int
    column: int
    length: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


NOWHERE = Location("<generated>", 0, 0)
EXCERPT_WIDTH = 160  # Minified shaders are one long line: show only the part around the caret.


def excerpt(location: Location) -> list[str]:
    """The source line and a caret under the span, or nothing if the line is unknown."""
    if not location.text:
        return []
    start = location.column - 1
    skipped = max(0, start - EXCERPT_WIDTH // 2) if len(location.text) > EXCERPT_WIDTH else 0
    text = location.text[skipped : skipped + EXCERPT_WIDTH]
    shown = "".join(c if c.isprintable() or c == "\t" else "?" for c in text)
    indent = "".join(c if c == "\t" else " " for c in shown[: start - skipped])
    underline = "^".ljust(min(location.length, len(shown) - len(indent)), "~")
    number = f"{location.line:5}"
    return [f"{number} | {shown}", f"{' ' * len(number)} | {indent}{underline}"]


NOT_UTF8 = "this file looks like UTF-16 or binary data; save it as UTF-8"


def is_utf16(text: str) -> bool:
    """Read as UTF-8, such a file has a NUL in its first character, or in the one after its mark."""
    return "\0" in text[:4]
