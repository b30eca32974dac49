"""The files that libclang read for a header, and places in them."""

import re
from pathlib import Path
from typing import Any

from glslc.ir.errors import Error
from glslc.ir.source import Location
from glslc.tools.host_layout.c_parser import STAND_INS


class HeaderFiles:
    """`own` lists the header and its `includes`, without the system's headers."""

    def __init__(self, unit: Any, text: str) -> None:
        self._main = unit.spelling
        self._contents = {self._main: text.encode()}
        try:
            included = [each.include.name for each in unit.get_includes()]
        except UnicodeError:
            raise Error(f"{self._main} includes a file whose name is not UTF-8") from None
        self.includes = [name for name in dict.fromkeys(included) if not name.startswith(STAND_INS)]
        starts = {name: unit.get_location(name, 0) for name in [self._main, *self.includes]}
        self.own = [name for name, start in starts.items() if not start.is_in_system_header]

    def __getitem__(self, name: str) -> bytes:
        """The bytes of a file, since libclang counts offsets in bytes."""
        if name not in self._contents:
            self._contents[name] = b"" if name.startswith(STAND_INS) else Path(name).read_bytes()
        return self._contents[name]

    def place(self, at: Any) -> Location:
        """Convert one of libclang's locations."""
        if not at.file:
            return Location(self._main, 1, 1)
        source, start = self[at.file.name], at.offset - at.column + 1
        text = re.split(rb"[\r\n]", source[start:], maxsplit=1)[0].decode(errors="replace")
        column = len(source[start : at.offset].decode(errors="replace"))
        word = re.match(r"\w+", text[column:])
        file = at.file.name.removeprefix("./")
        return Location(file, at.line, column + 1, len(word[0]) if word else 1, text)
