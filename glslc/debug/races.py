"""Finds races on shared memory.

Two invocations race if they touch one cell with no barrier between them, unless both read, both
are atomic, or both store the same value. For each cell and kind of access it is enough to keep the
lowest and the highest lane since the last barrier: if any other lane came, one of those differs.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from glslc.ir.ops import LOAD, STORE, Lanes, Op
from glslc.ir.source import Location
from glslc.ir.ssa.memory import Memory


class Touch(StrEnum):
    READ = "read"
    WRITE = "written"
    ATOMIC = "changed atomically"

    @classmethod
    def of(cls, op: Op) -> "Touch":
        return {LOAD: cls.READ, STORE: cls.WRITE}.get(op, cls.ATOMIC)


class Race(NamedTuple):
    """For each access, whether it `clashes`, and the kind, lane and place of the earlier one."""

    clashes: Lanes
    touch: Touch
    lanes: Lanes
    places: Lanes  # Positions in `Races.places`.


class _History(NamedTuple):
    """By cell. An entry has the lane in its high half and the place in its low half."""

    time: Lanes
    lowest: Lanes
    highest: Lanes


class Races:
    """Lanes are numbered across all workgroups, and cells across all their copies of a variable."""

    def __init__(self, count: int, subgroup_size: int) -> None:
        self.places: list[Location] = []
        self._subgroup_size = subgroup_size
        self._clock = 0
        self._group_synced = np.zeros(count, np.int64)  # For each lane, its last barrier's time.
        self._subgroup_synced = np.zeros(count, np.int64)
        self._histories: dict[tuple[Memory, Touch], _History] = {}

    def barrier(self, mask: Lanes, subgroup_only: bool = False) -> None:
        (self._subgroup_synced if subgroup_only else self._group_synced)[mask] = self._clock

    def record(
        self, memory: Memory, size: int, touch: Touch, lanes: Lanes, cells: Lanes, at: Location
    ) -> None:
        if at not in self.places:
            self.places.append(at)
        if (memory, touch) not in self._histories:
            self._histories[memory, touch] = _History(*np.zeros((3, size), np.int64))
        time, lowest, highest = self._histories[memory, touch]
        entries = lanes.astype(np.int64) << 32 | self.places.index(at)
        stale = time[cells] <= self._group_synced[lanes]
        lowest[cells[stale]] = highest[cells[stale]] = entries[stale]
        np.minimum.at(lowest, cells, entries)
        np.maximum.at(highest, cells, entries)
        self._clock += 1
        time[cells] = self._clock

    def against(self, memory: Memory, touch: Touch, lanes: Lanes, cells: Lanes) -> Iterator[Race]:
        """Compare accesses by `lanes` to `cells` with the recorded accesses of kind `touch`."""
        if history := self._histories.get((memory, touch)):
            time = history.time[cells]
            for entries in history.lowest[cells], history.highest[cells]:
                others = entries >> 32
                neighbours = others // self._subgroup_size == lanes // self._subgroup_size
                ordered = time <= self._group_synced[lanes]
                ordered |= neighbours & (time <= self._subgroup_synced[lanes])
                yield Race((others != lanes) & ~ordered, touch, others, entries & 0xFFFFFFFF)
