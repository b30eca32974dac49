"""Diagnostics for the author of a shader, and the exceptions that glslc raises."""

from collections.abc import Iterable
from enum import StrEnum

from glslc.ir.source import Location
from glslc.ir.tuples import NamedTuple

EXCERPT_WIDTH = 160  # Minified shaders are one long line: show only the part around the caret.


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    REMARK = "remark"


class Diagnostic(NamedTuple):
    """One message for the author of a shader. `str` gives it with its source line and a caret.

    `severity` equals "error", "warning" or "remark", and `note` is advice that may be empty.
    """

    location: Location
    message: str
    severity: Severity = Severity.ERROR
    note: str = ""

    @property
    def file(self) -> str:
        """The name of the source file, which may be one that was included."""
        return self.location.file

    @property
    def line(self) -> int:
        """The line in that file, counted from 1."""
        return self.location.line

    @property
    def column(self) -> int:
        """The column in that line, counted from 1."""
        return self.location.column

    def __str__(self) -> str:
        lines = [f"{self.location}: {self.severity}: {self.message}", *_excerpt(self.location)]
        return "\n".join([*lines, f"note: {self.note}"] if self.note else lines)


def _excerpt(location: Location) -> list[str]:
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


class Error(Exception):
    """The base of every error that glslc raises."""


class CompileError(Error):
    """A shader was refused. `diagnostics` lists its errors and warnings, as `Diagnostic`s."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = list(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))

    @classmethod
    def at(cls, location: Location, message: str, note: str = "") -> "CompileError":
        """The error for one problem at one place."""
        return cls([Diagnostic(location, message, note=note)])


class UsageError(Error, ValueError):
    """An option, name, shape or type given to glslc is wrong; the shader is not at fault."""

    @classmethod
    def unknown(cls, kind: str, name: object, known: Iterable[str]) -> "UsageError":
        """The error for a name that the shader lacks. It lists those of that kind that it has."""
        from difflib import get_close_matches  # Slow to import, and needed only after an error.

        names = sorted(set(known))
        close = get_close_matches(str(name), names, n=1)
        hint = f" Did you mean '{close[0]}'?" if close else ""
        listed = ", ".join(names) or "none"
        return cls(f"the shader has no {kind} {name!r}. It has: {listed}.{hint}")

    @classmethod
    def unreadable(cls, path: object, error: Exception) -> "UsageError":
        """The error for a file that cannot be read, with the system's reason."""
        return cls(f"cannot read {path}: {getattr(error, 'strerror', error)}")


class Timeout(Error, TimeoutError):
    """A shader ran for longer than its `timeout`."""
