"""Divides memory into cells, for the checks that keep a record of each.

A cell is a word, unless a memory packs narrower scalars: then it is as small as they are. So an
access covers whole cells, and neighbouring scalars never share one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from glslc.ir.interpreter.memory import Memories
from glslc.ir.layout import WORD
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code, Value


def is_own(access: Value) -> bool:
    """Whether this accesses private or shared memory, which starts without a value."""
    memory = access.access.memory
    return (
        memory.storage in (Storage.TEMPORARY, Storage.SHARED)
        and bool(memory.variable)
        and not memory.data
    )


class Part(NamedTuple):
    """One cell of a scalar, for the lanes that find it in one unit."""

    unit: int  # The unit's address, since one array may be bound to several elements.
    contents: Lanes  # The unit, with an unsigned integer for each cell.
    number: int  # Which of the scalar's cells it is.
    lanes: Lanes
    cells: Lanes


class Cells:
    """Cells are numbered across all the copies that invocations or workgroups have of a memory."""

    def __init__(self, code: Code, memories: Memories) -> None:
        self._memories = memories
        self._sizes: dict[Memory, int] = {}  # In bytes.
        for value in code.instructions():
            if memory := value.memory:
                self._sizes[memory] = min(self._sizes.get(memory, WORD), value.access.size)

    def contents(self, memory: Memory) -> Lanes:
        """A view of the memory, with an unsigned integer for each cell."""
        return self._memories.in_grains(self._memories.arrays(memory)[0], self._sizes[memory])

    def touched(
        self, access: Access, indices: list[Lanes], mask: Lanes
    ) -> Iterator[tuple[Lanes, Lanes]]:
        """For each cell of a scalar, lowest first: the lanes in range, and each one's cell."""
        return ((part.lanes, part.cells) for part in self.parts(access, indices, mask))

    def parts(self, access: Access, indices: list[Lanes], mask: Lanes) -> Iterator[Part]:
        """Like `touched`, for memories that may be arrays of blocks."""
        size = self._sizes[access.memory]
        last = access.halves()[1] if access.size > WORD else access  # A buffer may end between.
        for words, inside, offsets in self._memories.locate(last, indices, mask):
            contents, lanes = self._memories.in_grains(words, size), np.flatnonzero(inside)
            first = offsets * (access.grain // size) - (last.offset - access.offset) // size
            for number in range(access.size // size):
                yield Part(words.ctypes.data, contents, number, lanes, first + number)
