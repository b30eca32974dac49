"""Finds and opens included files, within the limits on depth and total size."""

from collections.abc import Sequence
from pathlib import Path

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Scanner, read_source
from glslc.ir.limits import INCLUDE_DEPTH, SOURCE_BYTES
from glslc.ir.source import Location

_LEAST_BYTES = 1024  # What even an empty file counts for, so that a bomb of tiny ones ends soon.


class Files:
    """The stack of open files. A file that cannot be had is fatal: the rest would be noise."""

    def __init__(self, include_dirs: Sequence[str | Path], diagnostics: Diagnostics) -> None:
        self.included: dict[str, None] = {}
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
        self._once.add(self._open[-1][0].resolve())

    def include(self, name: str, beside: bool, location: Location) -> Scanner:
        """Open a file from the include directories, or first from `beside` the current one."""
        if len(self._open) > INCLUDE_DEPTH:
            message = f"includes are nested past the limit of {INCLUDE_DEPTH}"
            note = "a file that includes itself needs a guard or '#pragma once'"
            self._diagnostics.fatal(location, message, note)
        directories = [self._open[-1][0].parent] * beside + self._directories
        try:
            path = next((d / name for d in directories if (d / name).is_file()), None)
            if path is None:
                searched = ", ".join(map(str, directories)) or "no directory; give one with -I"
                self._diagnostics.fatal(location, f"cannot find '{name}'", f"searched {searched}")
            text = "" if self._once and path.resolve() in self._once else read_source(path)
        except OSError as error:
            self._diagnostics.fatal(location, f"cannot read '{name}': {error.strerror}")
        self.included[str(path)] = None
        return self.open(text, str(path), location)
