"""Tracks uninitialised values for the checker, for each scalar in each lane.

An uninitialised scalar is called a *blank*. Copying one is allowed, and only using it is a fault.
So each blank has a nonzero *mark*, which follows it through phis and memory. The mark identifies
the variable that had no value, and the latest read of it, which is the place to report.
"""

from typing import NamedTuple

import numpy as np

from glslc.debug import probes
from glslc.debug.cells import Cells
from glslc.debug.findings import Fault
from glslc.debug.watcher import Watcher
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.source import Location
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import component_name

NONE = np.zeros(1, np.uint32)  # The mark of an initialised value.


class Blank(NamedTuple):
    """The variable that had no value, and the name and place of the latest read of that."""

    origin: Variable
    name: str = ""
    read: Location | None = None


class Blanks:
    """The marks of the values and the memory of the invocations that are running."""

    def __init__(self, watcher: Watcher, cells: Cells) -> None:
        self.watcher = watcher
        self.marks: dict[Value, Lanes] = {}
        self._cells = cells
        # For each cell of a memory, its mark plus one, or zero if it was never written.
        self._shadows: dict[Memory, Lanes] = {}
        self._blanks: list[Blank] = []  # Indexed by mark - 1.
        self._numbers: dict[Blank, int] = {}

    def of(self, value: Value) -> Lanes:
        return self.marks.get(value, NONE)

    def put(self, value: Value, marks: Lanes) -> None:
        if marks is not NONE and marks.any():
            self.marks[value] = marks
        else:
            self.marks.pop(value, None)

    def choose(self, value: Value, condition: Lanes, then: Value, otherwise: Value) -> None:
        marked = then in self.marks or otherwise in self.marks
        self.put(value, np.where(condition, self.of(then), self.of(otherwise)) if marked else NONE)

    def mark(self, blank: Blank) -> Lanes:
        if blank not in self._numbers:
            self._blanks.append(blank)
            self._numbers[blank] = len(self._blanks)
        return np.full(1, self._numbers[blank], np.uint32)

    def _blank(self, marks: Lanes, lane: int) -> Blank:
        return self._blanks[int(marks[lane % len(marks)]) - 1]

    # Memory.

    def load(self, value: Value, operands: list[Lanes], mask: Lanes) -> None:
        marks, memory = np.zeros(len(mask), np.uint32), value.access.memory
        assert memory.variable
        unwritten = self.mark(Blank(memory.variable))
        for lanes, cells in self._cells.touched(value.access, operands, mask):
            found = self._shadow(memory)[cells]
            marks[lanes] = np.maximum(marks[lanes], np.where(found, found - 1, unwritten))
        self.put(value, marks)

    def store(self, value: Value, operands: list[Lanes], mask: Lanes) -> None:
        marks = np.broadcast_to(self.of(value.operands[-1]), mask.shape)
        for lanes, cells in self._cells.touched(value.access, operands, mask):
            self._shadow(value.access.memory)[cells] = marks[lanes] + 1

    def clear(self, memory: Memory, mask: Lanes) -> None:
        """A private array has been declared again, with no value."""
        self._shadow(memory).reshape(len(mask), -1)[mask] = 0

    def _shadow(self, memory: Memory) -> Lanes:
        if memory not in self._shadows:
            self._shadows[memory] = np.zeros(len(self._cells.contents(memory)), np.uint32)
        return self._shadows[memory]

    # Uses.

    def read(self, probe: Value, read: probes.Read, live: Lanes) -> None:
        """Reading only blanks is a fault at once. A partly initialised value may be copied."""
        if read.strict and all(value in self.marks for value in probe.operands):
            wholly = live
            for value in probe.operands:
                wholly = wholly & (self.marks[value] != 0)
            self._blame(self.of(probe.operands[0]), wholly, probe.location, read.name)
            for value in probe.operands:
                self.put(value, np.where(wholly, NONE, self.of(value)))
        for value, name in zip(probe.operands, read.components, strict=True):
            if value in self.marks and (lanes := live & (self.marks[value] != 0)).any():
                old = new = np.broadcast_to(self.marks[value], live.shape)
                for number in np.unique(old[lanes]):
                    blank = Blank(self._blanks[number - 1].origin, name, probe.location)
                    new = np.where(lanes & (old == number), self.mark(blank), new)
                self.marks[value] = new

    def use(self, value: Value, at: Location, live: Lanes) -> None:
        marks = self.of(value)
        if (lanes := live & (marks != 0)).any():
            blank = self._blank(marks, self.watcher.who.first(lanes))
            self._blame(marks, lanes, blank.read or at, blank.name)
            self.put(value, np.where(lanes, NONE, marks))

    def output(self, probe: Value, variable: Variable, index: int, live: Lanes) -> None:
        value = probe.operands[index]
        marks = self.of(value)
        if not (lanes := live & (marks != 0)).any():
            return None
        blank = self._blank(marks, self.watcher.who.first(lanes))
        if blank.read:
            return self.use(value, probe.location, live)
        whole = all(self.of(other).any() for other in probe.operands)
        name = variable.interface_name
        name = name if whole else component_name(variable.type, name, index)
        own, at = blank.origin is variable, blank.origin.location
        cause = "it is never written" if own else self._cause(blank.origin)
        message = f"output '{name}' is uninitialised: {cause}"
        at = probe.location if own else at
        return self.watcher.report(Fault.UNINITIALISED, at, lanes, lambda _: message)

    def _blame(self, marks: Lanes, lanes: Lanes, at: Location, name: str) -> None:
        def explain(lane: int) -> tuple[str, str]:
            origin = self._blank(marks, lane).origin
            cause = self._cause(origin)
            if not name:
                return f"an uninitialised value is used: {cause}", ""
            if origin.direction or origin.name != name.partition(".")[0].partition("[")[0]:
                return f"'{name}' is read while uninitialised: {cause}", ""
            return f"'{name}' is read while uninitialised", cause

        self.watcher.report(Fault.UNINITIALISED, at, lanes, explain)

    def _cause(self, origin: Variable) -> str:
        for function in self.watcher.sites.entrances:
            if origin is function.result:
                return f"'{function.name}' ends without returning a value"
            if origin in function.parameters and origin.direction is Direction.OUT:
                return f"'{function.name}' has not written its out parameter '{origin.name}'"
        kind = "shared " * (origin.storage is Storage.SHARED)
        where = "" if origin.builtin else f" at {origin.location}"
        return f"{kind}'{origin.name}' starts without a value{where}"
