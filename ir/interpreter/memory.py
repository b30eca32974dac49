"""The interpreter's loads, stores and atomics."""

from collections.abc import Iterator, Sequence

import numpy as np

from glslc.ir.arithmetic import Lanes
from glslc.ir.ops import I32, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Units, Words, key_of
from glslc.ir.ssa.memory import Access, Memory


class Memories:
    """Every memory of one run of lanes. `rows` and `items` say whose each lane is."""

    def __init__(self, units: Units, rows: Lanes, items: Lanes) -> None:
        self.units = units
        self.count = len(rows)
        self.outputs: dict[Memory, Words] = {}
        self._own: dict[Memory, Words] = {}
        # A memory with a copy for each owner is laid out as those copies end to end.
        self._owners = {
            Storage.INPUT: rows,
            Storage.OUTPUT: np.arange(self.count),
            Storage.TEMPORARY: np.arange(self.count),
            Storage.SHARED: items - items[0],
        }

    def arrays(self, memory: Memory) -> list[Words]:
        if memory.storage in (Storage.INPUT, Storage.UNIFORM, Storage.BUFFER):
            return self.units.get(key_of(memory), [])
        own = self.outputs if memory.storage is Storage.OUTPUT else self._own
        if memory not in own and memory.data:
            own[memory] = np.array(memory.data, np.uint32)
        elif memory not in own:
            copies = int(self._owners[memory.storage][-1]) + 1
            own[memory] = np.zeros(copies * (memory.size or 0), np.uint32)
        return [own[memory]]

    def size(self, memory: Memory, words: Words) -> int:
        """How much of one of its arrays is in range."""
        return len(words)

    def locate(
        self, access: Access, indices: Sequence[Lanes], mask: Lanes
    ) -> Iterator[tuple[Words, Lanes, Lanes]]:
        """For each unit that is addressed: its words, the lanes in range, and their offsets."""
        offset: Lanes = np.full(1, access.offset)
        unit: Lanes = np.full(1, access.unit)
        for step, index in zip(access.steps, indices, strict=False):
            mask, wide = mask & (index < step.length), index.astype(np.int64)
            offset = offset + wide * step.words if step.words else offset
            unit = unit + wide * step.units if step.units else unit
        if (owners := self._owners.get(access.memory.storage)) is not None:
            offset = offset + owners * (access.memory.size or 0)
        arrays = self.arrays(access.memory)
        for number in np.unique(unit) if len(unit) > 1 else unit:
            if number < len(arrays):
                inside = (
                    mask & (unit == number) & (offset < self.size(access.memory, arrays[number]))
                )
                if len(offset) < len(inside):
                    offset = offset.repeat(len(inside))
                yield arrays[number], inside, offset[inside]

    def load(self, access: Access, indices: Sequence[Lanes]) -> Words:
        result = np.zeros(1, np.uint32)
        for words, inside, offsets in self.locate(access, indices, np.ones(1, bool)):
            result = result if len(result) == len(inside) else np.zeros(len(inside), np.uint32)
            result[inside] = words[offsets]
        return result

    def store(self, access: Access, indices: Sequence[Lanes], value: Words, mask: Lanes) -> None:
        """Where lanes collide, the highest wins."""
        for words, inside, offsets in self.locate(access, indices, mask):
            words[offsets] = np.broadcast_to(value, inside.shape)[inside]

    def clear(self, memory: Memory, mask: Lanes) -> None:
        self.arrays(memory)[0].reshape(self.count, -1)[mask] = 0

    def length(self, access: Access, indices: Sequence[Lanes], stride: Lanes) -> Words:
        result = np.zeros(self.count, np.uint32)
        for words, inside, _ in self.locate(access, indices, np.ones(self.count, bool)):
            result[inside] = (self.size(access.memory, words) - access.offset) // int(stride[0])
        return result

    def atomic(self, op: Op, access: Access, operands: Sequence[Words], mask: Lanes) -> Words:
        """Lanes take turns in order. All those whose turn it is at different words go at once."""
        result = np.zeros(self.count, np.uint32)
        *compared, data = (np.broadcast_to(x, self.count) for x in operands[len(access.steps) :])
        for words, inside, offsets in self.locate(access, operands, mask):
            order = np.argsort(offsets, kind="stable")
            lanes, offsets = np.flatnonzero(inside)[order], offsets[order]
            turns = np.arange(len(offsets)) - np.searchsorted(offsets, offsets)
            by_turn = np.argsort(turns, kind="stable")
            for now in np.split(by_turn, np.cumsum(np.bincount(turns))[:-1]):
                lane, at = lanes[now], offsets[now]
                old = result[lane] = words[at]
                new = op.combines.apply(I32, old, data[lane]) if op.combines else data[lane]
                words[at] = np.where(old == compared[0][lane], new, old) if compared else new
        return result
