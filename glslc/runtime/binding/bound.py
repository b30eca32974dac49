"""The memory of one call, and what happens when the arrays behind it overlap.

Storage blocks, images and counters are live: a write through one name is seen through any other.
Uniforms, inputs and sampled textures are read as they were when the call began.
"""

from collections.abc import Collection
from itertools import combinations, product, starmap
from math import gcd
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import REFERENCED, RESOURCES, BoundHandle, Key, Units, Words


class _StagingCopy(NamedTuple):
    """A stand-in for an array that is strided, misaligned or in the other byte order."""

    key: Key
    unit: int
    original: NDArray[Any]
    copy: NDArray[Any]

    def as_bytes(self) -> "_StagingCopy":
        """If the array is only misaligned, its type and shape do not matter."""
        if not (self.original.flags.c_contiguous and self.original.dtype.isnative):
            return self
        return self._replace(original=_as_bytes(self.original), copy=_as_bytes(self.copy))


class Bound:
    """The arrays of words that a kernel is given, and what is known about them."""

    def __init__(self, units: Units) -> None:
        self.units = units
        self.handles: list[BoundHandle] = []
        self.given: set[Key] = set()
        self.read_only: set[Key] = set()  # Their arrays are not writable.
        self.copies: list[_StagingCopy] = []
        self.sampled: list[int] = []  # The resources that hold the texels of textures.
        self.writable: list[Words] = []  # What the shader's qualifiers let it write.
        self.owners: list[object] = []  # Keeps alive the arrays that references reach.
        self.aliased: frozenset[str] = frozenset()  # Storage blocks that another name may write.

    def words(self, key: Key, array: NDArray[Any], unit: int = 0, align: int = WORD) -> Words:
        """An array's own memory, or a copy to write back if the CPU cannot use it in place."""
        if not array.flags.writeable:
            self.read_only.add(key)
        if not array.flags.c_contiguous or array.ctypes.data % align or not array.dtype.isnative:
            earlier = [each.copy for each in self.copies if each.original is array]
            copy = earlier[0] if earlier else _native(array)
            self.copies.append(_StagingCopy(key, unit, array, copy))
            return _as_words(copy)
        return _as_words(array)

    def resolve_overlaps(self, writable_blocks: Collection[Key]) -> None:
        """Find the aliased blocks, and copy the uniforms and textures that a write could change."""
        if len(self.copies) > 1:
            self._share_copies()
        self.writable += [words for key in writable_blocks for words in self.units[key]]
        if not self.writable:
            return
        for key in self.given.difference(writable_blocks):
            if any(self._may_be_written(words) for words in self.units[key]):
                if key[0] is Storage.BUFFER:
                    self.aliased |= {key[1]}
                else:
                    self.units[key] = [self.snapshot(words) for words in self.units[key]]
        for one, other in combinations(set(writable_blocks) - {REFERENCED}, 2):
            if any(starmap(np.may_share_memory, product(self.units[one], self.units[other]))):
                self.aliased |= {one[1], other[1]}
        for unit in self.sampled:
            self.units[RESOURCES][unit] = self.snapshot(self.units[RESOURCES][unit])

    def snapshot_textures(self, images: Collection[NDArray[Any]]) -> None:
        """Copy the textures that lie in these images, which a draw is about to write."""
        for unit in self.sampled:
            if any(np.may_share_memory(self.units[RESOURCES][unit], image) for image in images):
                self.units[RESOURCES][unit] = self.units[RESOURCES][unit].copy()

    def snapshot(self, words: Words) -> Words:
        """These words, or a copy if the shader could change them while it runs."""
        return words.copy() if self.writable and self._may_be_written(words) else words

    def _may_be_written(self, words: Words) -> bool:
        return any(np.may_share_memory(words, other) for other in self.writable)

    def _share_copies(self) -> None:
        """Give overlapping slices of one array the same slices of one copy."""
        groups: dict[object, list[_StagingCopy]] = {}
        self.copies = [each.as_bytes() for each in self.copies]
        for each in self.copies:
            array = each.original
            if each.key[0] is Storage.BUFFER and each.key != RESOURCES and _has_rows(array):
                # Slices can share a copy only if they start a whole number of words apart in it.
                phase = array.ctypes.data % (array.strides[0] * WORD // gcd(array[:1].nbytes, WORD))
                alike = array.dtype, array.shape[1:], array.strides, phase
                groups.setdefault(alike, []).append(each)
        for group in groups.values():
            while group:
                run, group = _first_run(group)
                self._share_one_copy(run)

    def _share_one_copy(self, run: list[_StagingCopy]) -> None:
        first = run[0].original
        spans = [_rows(each.original, _rows(first).start) for each in run]
        shape = max(span.stop for span in spans), *first.shape[1:]
        whole = _native(as_strided(first, shape, writeable=False))
        for each, span in zip(run, spans, strict=True):
            part = whole[span.start : span.stop]
            self.units[each.key][each.unit] = _as_words(part)
            self.copies = [c._replace(copy=part) if c is each else c for c in self.copies]

    def refuse_lost_writes(self, written: Collection[Key]) -> None:
        """Writing a copy back must not undo what was written to the same memory by another name."""
        for each in self.copies:
            if each.key in written and each.key != RESOURCES:
                others = [(c.key, c.original, c.copy) for c in self.copies if c.key in written]
                others += [(key, w, w) for key in written for w in self.units.get(key, ())]
                for key, original, memory in others:
                    is_shared = np.may_share_memory(each.copy, memory)
                    if not is_shared and np.shares_memory(each.original, original):
                        raise UsageError(
                            f"the shader writes '{each.key[1]}' and '{key[1]}', whose arrays "
                            "overlap with different strides: give slices of one contiguous array"
                        )

    def copy_back(self, written: Collection[Key]) -> None:
        for key, _, original, copy in self.copies:
            if key in written:
                original[...] = copy


def _native(array: NDArray[Any]) -> NDArray[Any]:
    return array.astype(array.dtype.newbyteorder("="), "C")


def _as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def _as_words(array: NDArray[Any]) -> Words:
    """The array as words, or as bytes if it ends inside a word."""
    return np.frombuffer(_as_bytes(array), np.uint8 if array.nbytes % WORD else np.uint32)


def _has_rows(array: NDArray[Any]) -> bool:
    """Whether it can be sliced along its first axis."""
    return bool(array.ndim and array.size and array.strides[0])


def _rows(array: NDArray[Any], origin: int = 0) -> range:
    """Where its rows lie, if all memory is divided into rows of its stride."""
    start = array.ctypes.data // array.strides[0] - origin
    return range(start, start + len(array))


def _first_run(copies: list[_StagingCopy]) -> tuple[list[_StagingCopy], list[_StagingCopy]]:
    """The lowest array and those that overlap it, directly or in a chain; and the rest."""
    copies = sorted(copies, key=lambda each: _rows(each.original).start)
    count, end = 1, _rows(copies[0].original).stop
    while count < len(copies) and _rows(copies[count].original).start < end:
        count, end = count + 1, max(end, _rows(copies[count].original).stop)
    return copies[:count], copies[count:]
