"""Places in source text."""

from glslc.ir.tuples import NamedTuple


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
