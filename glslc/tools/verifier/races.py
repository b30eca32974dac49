"""Finds the words of memory whose contents depend on the order of invocations.

Each access gets a number, its *signature*, such that accesses with equal signatures commute. All
reads share one, as do writes of the same bits, and atomics of one kind whose result is unused. A
word races if unordered invocations access it with different signatures, so it is enough to remember
the least and greatest lane and signature for each word.
"""

import numpy as np

from glslc.ir import ops
from glslc.ir.ops import LOAD, Lanes
from glslc.ir.ssa.nodes import Value

_UNSEEN = np.iinfo(np.int64).max


def signature(value: Value, data: Lanes, is_used: bool, lanes: Lanes) -> Lanes:
    if value.op is LOAD:
        return np.full(1, -1)
    if is_used or value.op is ops.ATOMIC_COMP_SWAP:
        return lanes + (1 << 32)  # No other lane's is equal.
    return np.full(1, -2 - ops.MEMORY.index(value.op)) if value.op.combines else data


class AccessLog:
    """The accesses to one array: for each word, the least lane, -lane, signature and -signature."""

    def __init__(self, words: int, group_size: int) -> None:
        self.group_size = group_size
        self.recent = np.full((4, words), _UNSEEN)  # Since the last barrier.
        self.earlier = self.recent.copy()
        self.racing: list[Lanes] = []

    def note(self, offsets: Lanes, lanes: Lanes, signatures: Lanes) -> None:
        for row, news in zip(self.recent, (lanes, -lanes, signatures, -signatures), strict=True):
            np.minimum.at(row, offsets, news)

    def barrier(self, groups: Lanes) -> None:
        """In these workgroups, order every access so far before every later one."""
        words = np.flatnonzero(self.recent[0] != _UNSEEN)
        words = words[groups[self.recent[0, words] // self.group_size]]
        self._judge(self.recent[:, words], 1)
        self.earlier[:, words] = np.minimum(self.earlier[:, words], self.recent[:, words])
        self.recent[:, words] = _UNSEEN

    def close(self) -> Lanes:
        """Return a lane for each word that races. Barriers do not order different workgroups."""
        self._judge(self.recent, 1)
        self._judge(np.minimum(self.earlier, self.recent), self.group_size)
        return np.concatenate(self.racing)

    def _judge(self, minima: Lanes, together: int) -> None:
        first, last, least, greatest = minima * np.array([[1], [-1], [1], [-1]])
        self.racing.append(first[(first // together < last // together) & (least < greatest)])
