"""Finds the places in memory whose contents depend on the order of invocations.

Each access gets a number, its *signature*, such that accesses with equal signatures commute. All
reads share one, as do writes of the same size and bits, and integer atomics of one kind whose
result is unused. A place races if unordered invocations access it with different signatures, so it
is enough to remember the least and greatest lane and signature for each place. A place is as small
as the smallest access, so neighbouring bytes do not race.
"""

import numpy as np

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import LOAD, Lanes
from glslc.ir.ssa.nodes import Value

_UNSEEN = np.iinfo(np.int64).max


def signature(value: Value, data: Lanes, is_used: bool, lanes: Lanes) -> Lanes:
    """`data` is what is written, or one word of that."""
    if value.op is LOAD:
        return np.full(1, -1)
    if is_used or value.op is ops.ATOMIC_COMP_SWAP or (value.op.combines and value.type.is_float):
        return lanes + (1 << 40)  # No other lane's is equal.
    size = value.access.size << 32
    if value.op.combines:
        return np.full(1, -size - ops.MEMORY.index(value.op))
    return data.astype(np.int64) + size


class AccessLog:
    """The accesses to one array: each place's least lane, -lane, signature and -signature."""

    def __init__(self, words: int, group_size: int) -> None:
        self.group_size = group_size
        self.grain = WORD  # The bytes in a place.
        self.recent = np.full((4, words), _UNSEEN)  # Since the last barrier.
        self.earlier = self.recent.copy()
        self.racing: list[Lanes] = []

    def note(self, grain: int, offsets: Lanes, lanes: Lanes, signatures: Lanes) -> None:
        """Record accesses of `grain` bytes each. The offsets count in that size too."""
        if (parts := self.grain // grain) > 1:
            self.recent, self.earlier = self.recent.repeat(parts, 1), self.earlier.repeat(parts, 1)
            self.grain = grain
        elif (parts := grain // self.grain) > 1:
            offsets = (offsets[:, None] * parts + np.arange(parts)).ravel()
            lanes, signatures = lanes.repeat(parts), signatures.repeat(parts)
        for row, news in zip(self.recent, (lanes, -lanes, signatures, -signatures), strict=True):
            np.minimum.at(row, offsets, news)

    def barrier(self, groups: Lanes) -> None:
        """In these workgroups, order every access so far before every later one."""
        places = np.flatnonzero(self.recent[0] != _UNSEEN)
        places = places[groups[self.recent[0, places] // self.group_size]]
        self._judge(self.recent[:, places], 1)
        self.earlier[:, places] = np.minimum(self.earlier[:, places], self.recent[:, places])
        self.recent[:, places] = _UNSEEN

    def close(self) -> Lanes:
        """Return a lane for each place that races. Barriers do not order different workgroups."""
        self._judge(self.recent, 1)
        self._judge(np.minimum(self.earlier, self.recent), self.group_size)
        return np.concatenate(self.racing)

    def _judge(self, minima: Lanes, together: int) -> None:
        first, last, least, greatest = minima * np.array([[1], [-1], [1], [-1]])
        self.racing.append(first[(first // together < last // together) & (least < greatest)])
