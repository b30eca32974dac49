"""The interpreter's loads, stores and atomics."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from glslc.ir.layout import WORD
from glslc.ir.ops import Kind, Lanes, Op, to_lanes, to_words
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Units, Words, key_of
from glslc.ir.ssa.memory import Access, Memory

_ZERO: Words = np.zeros(1, np.uint32)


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
            Storage.SHARED: np.cumsum(np.diff(items, prepend=items[0]) > 0),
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

    def in_grains(self, unit: Lanes, grain: int) -> Lanes:
        """A unit as unsigned integers of so many bytes, without any bytes left over at its end."""
        if unit.itemsize == grain:
            return unit
        return unit.view(np.uint8)[: unit.nbytes // grain * grain].view(f"u{grain}")

    def bounds(self, memory: Memory, words: Words) -> tuple[Any, Any]:
        """Where in one of its arrays each lane's copy starts, and how long that is."""
        if (owners := self._owners.get(memory.storage)) is None:
            return 0, len(words)
        size = (memory.size or 0) * (WORD // words.itemsize)
        start = owners * size
        return start, len(words) - start if memory.storage is Storage.INPUT else size

    def address(
        self, access: Access, indices: Sequence[Lanes]
    ) -> Iterator[tuple[Words, Lanes, Lanes]]:
        """For each unit that is addressed: its words, the lanes in range, and every offset."""
        offset: Any = access.offset // access.grain
        unit: Any = access.unit
        valid: Any = True
        for subscript, lanes in zip(access.subscripts, indices, strict=False):
            index = lanes.astype(np.int64) if len(lanes) > 1 else int(lanes[0])  # An int is quick.
            valid = valid & (index < subscript.length)
            offset = (
                offset + index * (subscript.stride // access.grain) if subscript.stride else offset
            )
            unit = unit + index * subscript.units if subscript.units else unit
        arrays = self.arrays(access.memory)
        for number in [unit] if isinstance(unit, int) else set(unit.tolist()):
            if number < len(arrays):
                words = self.in_grains(arrays[number], access.grain)
                start, size = self.bounds(access.memory, words)
                inside = valid & (unit == number) & (offset < size)
                yield words, np.atleast_1d(inside), np.atleast_1d(start + offset)

    def locate(
        self, access: Access, indices: Sequence[Lanes], mask: Lanes
    ) -> Iterator[tuple[Words, Lanes, Lanes]]:
        """The same for the lanes of a mask, with the offsets of only those that are in range."""
        for words, inside, offsets in self.address(access, indices):
            inside = inside & mask
            offsets = offsets if len(offsets) > 1 else offsets.repeat(len(inside))
            yield words, inside, offsets[inside]

    def load(self, access: Access, indices: Sequence[Lanes]) -> Lanes:
        if access.size > WORD:
            low, high = [self.load(half, indices).astype(np.uint64) for half in access.halves()]
            return low | high << 32
        result: Lanes = _ZERO
        for words, inside, offsets in self.address(access, indices):
            if inside.all():
                return words.take(offsets)
            if len(words):
                result = np.where(inside, words.take(offsets, mode="clip"), result)
        return result

    def store(self, access: Access, indices: Sequence[Lanes], value: Lanes, mask: Lanes) -> None:
        """Where lanes collide, the highest wins."""
        if access.size > WORD:
            for half, bits in zip(access.halves(), (value, value >> 32), strict=True):
                self.store(half, indices, bits.astype(np.uint32), mask)
            return
        for words, inside, offsets in self.locate(access, indices, mask):
            words[offsets] = np.broadcast_to(value, inside.shape)[inside]

    def clear(self, memory: Memory, mask: Lanes) -> None:
        self.arrays(memory)[0].reshape(self.count, -1)[mask] = 0

    def length(self, access: Access, indices: Sequence[Lanes], stride: Lanes) -> Words:
        result = np.zeros(self.count, np.uint32)
        for words, inside, _ in self.locate(access, indices, np.ones(self.count, bool)):
            _, size = self.bounds(access.memory, words)
            result[inside] = (size - access.offset // access.grain) // int(stride[0])
        return result

    def atomic(
        self, op: Op, kind: Kind, access: Access, operands: Sequence[Lanes], mask: Lanes
    ) -> Lanes:
        """Lanes take turns in order. All those whose turn it is at different places go at once."""
        values = operands[len(access.subscripts) :]
        *compared, data = (np.broadcast_to(x, self.count) for x in values)
        result = np.zeros(self.count, data.dtype)
        for words, inside, offsets in self.locate(access, operands, mask):
            order = np.argsort(offsets, kind="stable")
            lanes, offsets = np.flatnonzero(inside)[order], offsets[order]
            if access.size > WORD:
                words = _overlapping_pairs(words)
                lanes, offsets = lanes[offsets < len(words)], offsets[offsets < len(words)]
            turns = np.arange(len(offsets)) - np.searchsorted(offsets, offsets)
            by_turn = np.argsort(turns, kind="stable")
            for now in np.split(by_turn, np.cumsum(np.bincount(turns))[:-1]):
                lane, at = lanes[now], offsets[now]
                old, new = words[at], data[lane]
                if op.combines:
                    pair = to_lanes(old, kind), to_lanes(new, kind)
                    new = to_words(op.combines.apply(kind, *pair))
                result[lane] = old
                words[at] = np.where(old == compared[0][lane], new, old) if compared else new
        return result


def _overlapping_pairs(words: Lanes) -> Lanes:
    """The 64-bit integer that starts at each word."""
    return np.ndarray(max(len(words) - 1, 0), np.uint64, words, strides=(WORD,))
