"""Collects the messages of one compilation, so that a single run reports them all."""

from collections.abc import Iterable
from typing import NoReturn

from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.source import Location

MAX_ERRORS = 50  # Later ones are mostly consequences, and hopeless input should end quickly.
MAX_WARNINGS = 100


class Diagnostics:
    """Errors and warnings in the order they were found, each reported once.

    `strict` is set when the user names a target environment. It decides what `tolerate` reports.
    """

    def __init__(self, strict: bool = False) -> None:
        self.strict = strict
        self.messages: list[Diagnostic] = []
        self.error_count = 0
        self._garbled: set[tuple[str, int]] = set()

    @property
    def warnings(self) -> list[Diagnostic]:
        return [message for message in self.messages if message.severity is Severity.WARNING]

    def in_source_order(self) -> list[Diagnostic]:
        files = [message.file for message in self.messages]
        return sorted(self.messages, key=lambda m: (files.index(m.file), m.line, m.column))

    def warning(self, location: Location, message: str, note: str = "") -> None:
        warning = Diagnostic(location, message, Severity.WARNING, note)
        if len(self.messages) - self.error_count < MAX_WARNINGS and warning not in self.messages:
            self.messages.append(warning)

    def error(self, location: Location, message: str, note: str = "") -> None:
        """Record an error and carry on, unless there are too many: then raise `CompileError`."""
        error = Diagnostic(location, message, Severity.ERROR, note)
        if error in self.messages or location[:2] in self._garbled:
            return
        if self.error_count == MAX_ERRORS:
            self.fatal(location, f"more than {MAX_ERRORS} errors; stopping here")
        self.messages.append(error)
        self.error_count += 1

    def tolerate(self, location: Location, message: str, note: str = "") -> None:
        """Report invalid GLSL whose meaning is clear: an error if `strict`, else a warning."""
        (self.error if self.strict else self.warning)(location, message, note)

    def garble(self, location: Location, message: str, note: str = "") -> None:
        """Record an error, and suppress later messages about its line, which would be noise."""
        self.error(location, message, note)
        self._garbled.add(location[:2])

    def extend(self, other: "Diagnostics") -> None:
        for location, message, severity, note in other.messages:
            (self.error if severity is Severity.ERROR else self.warning)(location, message, note)
        self._garbled |= other._garbled

    def fatal(self, location: Location, message: str, note: str = "") -> NoReturn:
        """Stop at an error after which nothing useful can be said."""
        raise CompileError([*self.messages, Diagnostic(location, message, Severity.ERROR, note)])

    def raise_errors(self) -> None:
        """Raise `CompileError` with every message so far, if any of them is an error."""
        if self.error_count:
            raise CompileError(self.in_source_order())


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that a typo is nearest to, if one is near."""
    from difflib import get_close_matches  # Slow to import, and needed only after an error.

    by_case = {candidate.lower(): candidate for candidate in known if candidate != name}
    matches = get_close_matches(name.lower(), by_case, n=1, cutoff=0.75)
    return by_case[matches[0]] if matches else None


def suggest(name: str, known: Iterable[str]) -> str:
    """A note that offers the `nearest` name."""
    return f"did you mean '{meant}'?" if (meant := nearest(name, known)) else ""
