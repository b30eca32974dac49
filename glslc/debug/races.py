"""Finds races on shared memory and buffers.

Two invocations race if they touch one cell with no barrier between them, unless both read, both
are atomic, or both store the same value. A barrier orders only its own workgroup.

For each cell and kind of access it is enough to keep the lowest and the highest lane since the last
barrier: if any lane but the present one has come, one of those two is such a lane.
"""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from glslc.ir.interpreter.machine import may_wait
from glslc.ir.ops import ARRAY_LENGTH, CALL, LOAD, STORE, Lanes, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.stage import Stage
from glslc.ir.tree.traits import Trait

_PLACE_BITS = 20
Array = tuple[Memory, int]  # A memory, and the address of one of its units.


class Touch(StrEnum):
    READ = "read"
    WRITE = "written"
    ATOMIC = "changed atomically"

    @classmethod
    def of(cls, op: Op) -> "Touch":
        return {LOAD: cls.READ, STORE: cls.WRITE}.get(op, cls.ATOMIC)


def is_subgroup_barrier(value: Value) -> bool:
    return value.op is CALL and Trait.SUBGROUP_BARRIER in value.callee.function.traits


def contested_buffers(code: Code) -> dict[Memory, set[Touch]]:
    """The buffers of a compute shader that are checked for races, and how it touches each.

    A `coherent` or `volatile` one is left out if the shader looks at the result of an atomic or
    waits in a loop, since either may order its accesses.
    """
    may_be_ordered = code.stage is Stage.COMPUTE and _synchronises(code)
    touches: dict[Memory, set[Touch]] = {}
    for value in code.instructions() if code.stage is Stage.COMPUTE else ():
        memory = value.memory if value.op is not ARRAY_LENGTH else None
        if memory and _is_plain(memory) and not (memory.is_coherent and may_be_ordered):
            touches.setdefault(memory, set()).add(Touch.of(value.op))
    return {m: kinds for m, kinds in touches.items() if Touch.WRITE in kinds or len(kinds) > 1}


def _synchronises(code: Code) -> bool:
    effects = [value for value in code.instructions() if value.has_effect and value.users]
    calls = [value.callee.function for value in effects if value.op is CALL]
    return (
        any(value.op.is_atomic for value in effects)
        or any(
            Trait.LOADS_IMAGE not in each.traits or Trait.SCOPED in each.traits for each in calls
        )
        or may_wait(code)
    )


def _is_plain(memory: Memory) -> bool:
    if memory.storage is not Storage.BUFFER or not memory.variable:
        return False
    return not (memory.is_referenced or memory.is_unit_table)


class Race(NamedTuple):
    """For each access, whether it `clashes`, and the kind, invocation and place of the other."""

    clashes: Lanes
    touch: Touch
    invocations: Lanes
    places: Lanes  # Positions in `Races.places`.


class _History(NamedTuple):
    """By cell. An entry has the invocation in its high bits and the place in its low ones."""

    time: Lanes
    lowest: Lanes
    highest: Lanes


class Races:
    """Follows one launch. Cells are numbered across all the copies of a shared variable."""

    def __init__(self, group_size: int, subgroup_size: int) -> None:
        self.places: list[Location] = []
        self._group_size, self._subgroup_size = group_size, subgroup_size
        self._clock = 0
        self._histories: dict[tuple[Array, Touch], _History] = {}

    def start(self, invocations: Lanes) -> None:
        """Begin a run of workgroups. Only the histories of buffers outlive the last one."""
        self._invocations = invocations.astype(np.int64)
        # For each lane, the times of its last barriers.
        self._group_synced, self._subgroup_synced = np.zeros((2, len(invocations)), np.int64)
        for key in [key for key in self._histories if key[0][0].storage is Storage.SHARED]:
            del self._histories[key]

    def barrier(self, mask: Lanes, subgroup_only: bool = False) -> None:
        (self._subgroup_synced if subgroup_only else self._group_synced)[mask] = self._clock

    def record(
        self, array: Array, size: int, touch: Touch, lanes: Lanes, cells: Lanes, at: Location
    ) -> None:
        if at not in self.places:
            self.places.append(at)
        if (array, touch) not in self._histories:
            self._histories[array, touch] = _History(*np.zeros((3, size), np.int64))
        time, lowest, highest = self._histories[array, touch]
        own = self._invocations[lanes]
        entries = own << _PLACE_BITS | self.places.index(at)
        stale = time[cells] <= self._group_synced[lanes]
        for earlier in lowest[cells], highest[cells]:
            stale &= (earlier >> _PLACE_BITS) // self._group_size == own // self._group_size
        stale |= time[cells] == 0
        lowest[cells[stale]] = highest[cells[stale]] = entries[stale]
        np.minimum.at(lowest, cells, entries)
        np.maximum.at(highest, cells, entries)
        self._clock += 1
        time[cells] = self._clock

    def against(self, array: Array, touch: Touch, lanes: Lanes, cells: Lanes) -> Iterator[Race]:
        """Compare accesses by `lanes` to `cells` with the recorded accesses of kind `touch`."""
        if history := self._histories.get((array, touch)):
            time, own = history.time[cells], self._invocations[lanes]
            barriers = (
                (self._group_size, self._group_synced),
                (self._subgroup_size, self._subgroup_synced),
            )
            for entries in history.lowest[cells], history.highest[cells]:
                others, places = np.divmod(entries, 1 << _PLACE_BITS)
                clashes = (others != own) & (time > 0)
                for size, synced in barriers:
                    clashes &= (others // size != own // size) | (time > synced[lanes])
                yield Race(clashes, touch, others, places)
