"""Finds and opens included files, within the limits on depth and total size."""

import sys
from collections.abc import Sequence
from pathlib import Path

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.includes import Included, Includes, Request
from glslc.frontend.lexer import Scanner, read_source
from glslc.ir.limits import INCLUDE_DEPTH, SOURCE_BYTES
from glslc.ir.source import Location

_LEAST_BYTES = 1024  # What even an empty file counts for, so that a bomb of tiny ones ends soon.


def _is_there(path: Path) -> bool:
    if not (found := path.is_file()):
        sys.audit("glslc.missing_include", str(path))  # `--watch` waits for it to appear.
    return found


class IncludeFiles:
    """The stack of open files. A missing include is fatal, since it would cause false errors."""

    def __init__(
        self,
        include_dirs: Sequence[str | Path],
        diagnostics: Diagnostics,
        stored: Includes | None = None,
    ) -> None:
        self.found: dict[Request, Included] = {}
        self._stored = stored
        self._directories = [Path(directory) for directory in include_dirs]
        self._diagnostics = diagnostics
        self._open: list[tuple[Path, Scanner]] = []
        self._once: set[Path] = set()
        self._bytes = 0

    @property
    def scanner(self) -> Scanner:
        return self._open[-1][1]

    def open(self, text: str, file: str, location: Location) -> Scanner:
        self._bytes += max(len(text.encode(errors="replace")), _LEAST_BYTES)
        if self._bytes > SOURCE_BYTES:
            message = f"the source, with its includes, is past the limit of {SOURCE_BYTES >> 20} MB"
            self._diagnostics.fatal(location, message)
        self._open.append((Path(file), Scanner(text, file, self._diagnostics)))
        return self.scanner

    def close(self) -> None:
        self._open.pop()

    def include_only_once(self) -> None:
        self._once.add(self._identity(self._open[-1][0]))

    def include(self, name: str, beside: bool, location: Location) -> Scanner:
        """Open a file from the include directories, or first from `beside` the current one."""
        if len(self._open) > INCLUDE_DEPTH:
            message = f"includes are nested past the limit of {INCLUDE_DEPTH}"
            note = "a file that includes itself needs a guard or '#pragma once'"
            self._diagnostics.fatal(location, message, note)
        request = Request(self._open[-1][0], f'"{name}"' if beside else f"<{name}>")
        return self._answer(request, name, [request.includer.parent] * beside, location)

    def prelude(self, number: int, name: str | Path, location: Location) -> Scanner:
        """Open a prelude, from the working directory or else from the include directories."""
        request = Request(self._open[0][0], f"prelude {number}")
        return self._answer(request, str(name), [Path()], location)

    def _answer(
        self, request: Request, name: str, first: list[Path], location: Location
    ) -> Scanner:
        if self._stored is None:
            path, text = self._read(name, first, location)
        elif request in self._stored:
            path, text = self._stored[request]
            text = "" if self._is_spent(path) else text
        else:
            self._diagnostics.fatal(location, f"'{name}' is not among the stored includes")
        self.found.setdefault(request, Included(path, text))
        return self.open(text, str(path), location)

    def _read(self, name: str, first: list[Path], location: Location) -> Included:
        directories = first + self._directories
        try:
            path = next((d / name for d in directories if _is_there(d / name)), None)
            if path is None:
                searched = ", ".join(map(str, directories)) or "no directory; give one with -I"
                self._diagnostics.fatal(location, f"cannot find '{name}'", f"searched {searched}")
            return Included(path, "" if self._is_spent(path) else read_source(path))
        except OSError as error:
            self._diagnostics.fatal(location, f"cannot read '{name}': {error.strerror}")

    def _is_spent(self, path: Path) -> bool:
        """Whether the file has been read already, and said `#pragma once`."""
        return bool(self._once) and self._identity(path) in self._once

    def _identity(self, path: Path) -> Path:
        """The path of a stored file is only a name, which says nothing about this machine."""
        return path.resolve() if self._stored is None else path
