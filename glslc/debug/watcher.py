"""The interpreter that acts on probes: it prints, asserts, counts coverage and traces."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from glslc.compiler.pipeline import LIBRARY
from glslc.debug import probes
from glslc.debug.findings import CheckFinding, Fault, is_allowed
from glslc.debug.formatting import printf
from glslc.debug.invocations import Invocations
from glslc.debug.probes import BLANK, PROBE
from glslc.debug.recording import Event
from glslc.debug.sites import FunctionSite, LineSite, Site, Sites
from glslc.debug.visibility import Followed, Source
from glslc.ir import types
from glslc.ir.interpreter import Interpreter
from glslc.ir.ops import DTYPES, Lanes, to_words
from glslc.ir.source import Location
from glslc.ir.ssa.launch import Launch, Shape, Triple, Units
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.reports import Report
from glslc.runtime.executable import Naming

Explain = Callable[[int], str | tuple[str, str]]  # For a lane: the message, and perhaps a note.


class _Unseen(NamedTuple):
    """A bad value that is reported only if it becomes visible."""

    lanes: Lanes
    explain: Explain
    callers: list[str]


class Watcher(Interpreter):
    """Runs one launch. It records nothing for helper lanes, or for those past the end.

    `traced` are the coordinates of the invocations whose values are wanted. `faults` are those to
    report. With `visible`, one is reported only once its value has reached something visible.
    """

    def __init__(
        self,
        code: Code,
        launch: Launch,
        sites: Sites,
        naming: Naming,
        traced: Iterable[tuple[int, ...]],
        consumed: Callable[[Variable, int], bool],
        faults: Collection[Fault],
        visible: Followed | None = None,
    ) -> None:
        super().__init__(code, launch, LIBRARY)
        self.sites = sites
        self.naming = naming
        self.consumed = consumed  # Whether anything reads this word of an output.
        self.faults = faults
        self.visible = visible  # If only visible faults are wanted, those that the code follows.
        self.at_fault: Lanes | None = None  # For an image: whether each pixel has a wanted fault.
        self.suspected: dict[Source, None] = {}  # Every fault met, seen or not, in order.
        self.hits: Counter[Site] = Counter()
        self.findings: dict[tuple[Fault, Location], CheckFinding] = {}
        # For each invocation that is traced, by row: a draw may shade one pixel many times.
        self.events: dict[tuple[int, ...], dict[int, list[Event]]] = {at: {} for at in traced}
        self._calls: list[tuple[str, Location]] = []
        self._heads = {function.location for function in sites.entrances}
        self._printed: list[tuple[Report, Lanes, Lanes]] = []

    def run_items(
        self, units: Units, extent: Triple, deadline: float, runs: Iterable[Lanes] | None = None
    ) -> None:
        self.extent = extent
        super().run_items(units, extent, deadline, runs)

    def start(self, units: Units, grid: Triple, invocations: Lanes) -> None:
        super().start(units, grid, invocations)
        self.who = Invocations(self, self.extent, self.naming)
        self._seen = np.zeros(len(invocations), np.uint32)  # Each lane's visible taints.
        self._unseen: dict[Source, list[_Unseen]] = {}
        self._traced = [
            (int(lane), rows.setdefault(int(invocations[lane]), []))
            for at, rows in self.events.items()
            for lane in np.flatnonzero(self.who.find(at))
        ]

    def execute(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        if value.op is PROBE:
            self.answer(value, operands, mask & ~self.helper)
            return None
        if value.op is BLANK:
            return np.zeros(1, DTYPES[value.type])
        return super().execute(value, operands, mask)

    def answer(self, probe: Value, operands: list[Lanes], live: Lanes) -> None:
        """Act on a probe, for the `live` lanes."""
        match note := probe.note:
            case LineSite() | FunctionSite():
                self.hits[note] += int(np.count_nonzero(live))
                self._note(probe, "", types.VOID, [], live)
            case probes.Decision((true, false)):
                self.hits[true] += int(np.count_nonzero(live & operands[0]))
                self.hits[false] += int(np.count_nonzero(live & ~operands[0]))
                self._note(probe, "condition", types.BOOL, operands, live)
            case probes.Seen():
                if (new := np.where(live, operands[0] & ~self._seen, 0)).any():
                    self._seen |= new
                    self._publish_seen()
            case probes.Calling(""):
                self._calls.pop()
            case probes.Calling(name):
                self._calls.append((name, probe.location))
            case probes.Assigned(name, type):
                self._note(probe, name, type, operands, live)
            case Report(asserts=True):

                def complaint(lane: int) -> str:
                    message = printf(note.format, note.bases[1:], bits_of(operands[1:], lane))
                    return "assertion failed" + f": {message}" * bool(message)

                self.report(Fault.ASSERTION, probe.location, live & ~operands[0], complaint)
            case Report() if live.any():
                columns = [np.broadcast_to(to_words(x), live.shape)[live] for x in operands]
                order = self.who.order[live]
                bits = np.array(columns, np.uint64).reshape(len(columns), len(order)).T
                self._printed.append((note, order, bits))

    def _note(
        self, probe: Value, name: str, type: types.Type, operands: list[Lanes], live: Lanes
    ) -> None:
        """Add an event to the trace of each invocation that has one."""
        for lane, events in self._traced:
            if live[lane]:
                events.append(Event(probe.location, name, type, bits_of(operands, lane)))

    def report(self, fault: Fault, at: Location, lanes: Lanes, explain: Explain) -> None:
        """Record a finding, if any lane has it."""
        if not lanes.any():
            return
        self.suspected[fault, at] = None
        if (
            self.visible is None
            or not self.is_wanted(fault, at)
            or self.visible.bit(fault, at) is None
        ):
            self._record(fault, at, lanes, explain, self._callers())
            return
        waiting = self._unseen.setdefault((fault, at), [])
        for earlier in waiting:  # An invocation's first bad value at a place stands for them all.
            lanes = lanes & ~earlier.lanes
        if lanes.any():
            waiting.append(_Unseen(lanes, explain, self._callers()))
            self._publish_seen()

    def _publish_seen(self) -> None:
        """Record the waiting faults, in the lanes where their values have become visible."""
        assert self.visible is not None
        for (fault, at), waiting in self._unseen.items():
            is_seen = self._seen & (self.visible.bit(fault, at) or 0) != 0
            for lanes, explain, callers in waiting:
                if (lanes := lanes & is_seen).any():
                    self._record(fault, at, lanes, explain, callers)

    def _record(
        self, fault: Fault, at: Location, lanes: Lanes, explain: Explain, callers: list[str]
    ) -> None:
        def explained(lane: int) -> tuple[str, str]:
            return (said, "") if isinstance(said := explain(lane), str) else said

        for lane, events in self._traced:
            if lanes[lane] and self.is_wanted(fault, at):
                events.append(Event(at, "", types.VOID, [], explained(lane)[0]))
        if self.launch.shape is Shape.IMAGE and self.is_wanted(fault, at):
            if self.at_fault is None:
                self.at_fault = np.zeros(self.extent[1::-1], bool)
            self.at_fault.reshape(-1)[self.who.order[lanes & self.who.present]] = True
        if (fault, at) not in self.findings:
            message, note = explained(lane := self.who.first(lanes))
            message = f"{message} (in {self.who.describe(lane)})"
            note = "; ".join(filter(None, [note, *callers]))
            self.findings[fault, at] = CheckFinding(fault, at, message, self.who.at(lane), note)

    def is_wanted(self, fault: Fault, at: Location) -> bool:
        return fault in self.faults and not is_allowed(fault, at)

    def wanted_findings(self) -> list[CheckFinding]:
        """The findings to report, in the order in which their faults were met.

        Unwanted faults are recorded too, so that what follows from them is not blamed instead.
        """
        return [
            self.findings[key]
            for key in self.suspected
            if key in self.findings and self.is_wanted(*key)
        ]

    def _callers(self) -> list[str]:
        """The call stack, innermost first, without a call that Python made."""
        calls = [(name, at) for name, at in reversed(self._calls) if at not in self._heads]
        return [f"in '{name}', called at {at}" for name, at in calls]

    def printed(self) -> Iterator[str]:
        """The lines of `debugPrintfEXT`: each invocation's in turn, in the order that it ran."""
        messages = [
            (rank, report, row)
            for report, order, bits in self._printed
            for rank, row in zip(order.tolist(), bits.tolist(), strict=True)
        ]
        for _, report, row in sorted(messages, key=itemgetter(0)):
            yield printf(report.format, report.bases, row).removesuffix("\n") + "\n"


def bits_of(operands: list[Lanes], lane: int) -> list[int]:
    """The bits of each operand in one lane."""
    return [int(to_words(x)[lane % len(x)]) for x in operands]
