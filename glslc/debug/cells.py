"""Divides memory into cells, for the checks that keep a record of each.

A cell is a word, unless a memory packs narrower scalars: then it is as small as they are. So an
access covers whole cells, and neighbouring scalars never share one.
"""

from collections.abc import Iterator

import numpy as np

from glslc.ir.interpreter.memory import Memories
from glslc.ir.layout import WORD
from glslc.ir.ops import Lanes
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code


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
        size = self._sizes[access.memory]
        if access.size > WORD:  # A buffer may end between its halves.
            for _, inside, _ in self._memories.locate(access.halves()[1], indices, mask):
                mask = inside
        for _, inside, offsets in self._memories.locate(access, indices, mask):
            for part in range(access.size // size):
                yield np.flatnonzero(inside), offsets * (access.grain // size) + part
