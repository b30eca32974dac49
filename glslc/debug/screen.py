"""Replace probes with ordinary SSA, which counts sites and flags the items that may have a fault.

    probe Bounds %index, %length      =>      flags |= (%index >= %length) << bit

The result is optimised and run like any other shader. It writes no messages: the interpreter
replays the flagged items for those. So a needless flag costs time, but never gives a finding.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from glslc.debug import probes
from glslc.debug.cells import is_own
from glslc.debug.conditions import Conditions
from glslc.debug.findings import Fault
from glslc.debug.ghosts import is_ghost
from glslc.debug.probes import BLANK, PROBE
from glslc.debug.races import is_subgroup_barrier
from glslc.debug.shadows import Shadows, may_be_blank
from glslc.debug.sites import FunctionSite, LineSite, Site
from glslc.debug.tallies import BUFFER_RACE, Suspect, Tallies, only_if
from glslc.debug.visibility import Followed
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Node, Value, walk
from glslc.ir.ssa.rewrite import Sweep
from glslc.ir.tree.reports import Report

# How many leading operands of each op make its result infinite or NaN if they are.
_CONTAGIOUS = {"fadd": 2, "fsub": 2, "fmul": 2, "ffma": 3, "fdiv": 1, "fsqrt": 1}


class Wanted(NamedTuple):
    """What a screen looks for, besides assertions and printing."""

    checks: bool
    races: bool
    counts: bool
    followed: Followed | None = None  # For `check="visible"`.


def can_check(code: Code) -> bool:
    """Whether the screen has tests for every fault that this code can have."""
    return not any(
        isinstance(value.note, probes.Rounded | probes.Dereference)
        or (value.memory and is_own(value) and value.access.size < WORD)
        for value in code.instructions()
    )


class Screen(Sweep):
    """Rewrites probed code in place. Each `Suspect` that it finds gets a bit in the flags."""

    def __init__(
        self, code: Code, context: Context, wanted: Wanted, consumed: probes.Consumed
    ) -> None:
        super().__init__(code, context)
        self.wanted, self.consumed, self.emit = wanted, consumed, self.builder.emit
        self.blanks = may_be_blank(code) if wanted.checks else set()
        self.tallies, self.shadows = Tallies(self.builder, wanted.followed), Shadows(self.builder)
        self.conditions = Conditions(self.builder)
        # A site's hits are a sum of counters, each with a sign.
        self.hits: dict[Site, list[tuple[int, int]]] = defaultdict(list)
        self._counter: int | None = None  # That of the straight run of code that is being built.
        self._tests: list[tuple[Suspect, Callable[[], Value]]] = []  # Those of this run.
        self._alarms: list[Value] = []  # If any of the tests holds, so does one of these,
        self._floats: dict[Value, None] = {}  # or else one of these is not finite.
        self._edges: dict[Node, dict[Value, Value]] = {}  # The shadows at each `break`.
        self._exits: list[Block] = []
        self._steps = 0

    def run(self) -> bool:
        super().run()
        if self._steps:
            self.tallies.flag(Suspect(Fault.BARRIER, NOWHERE), self.shadows.strayed())
        for block in (*self._exits, self.code.body):  # Only now are all the counters known.
            with self.builder.inside(block):
                self.tallies.publish()
        for value in self.code.instructions():
            if value.op is BLANK:  # It reads as zero.
                value.replace_with(self.code.constant(value.type, 0))
        for block in self._blocks():
            block[:] = [n for n in block if not (isinstance(n, Value) and n.op is BLANK)]
        return True

    def _blocks(self) -> list[Block]:
        nodes = list(walk(self.code.body))
        arms = [arm for node in nodes if isinstance(node, If) for arm in node.arms]
        return [self.code.body, *arms, *[node.body for node in nodes if isinstance(node, Loop)]]

    # Tests wait for the end of a straight run of code. There one branch usually skips them all.

    def suspect(self, fault: Fault | None, at: Location, condition: Value) -> None:
        """Have `settle` flag a fault where the condition holds. No fault means a printed line."""
        if condition.bits != 0:
            self._alarms.append(condition)
            self._tests.append((Suspect(fault, at), lambda: condition))

    def settle(self) -> None:
        """End a straight run of code, and emit the tests that were waiting for that."""
        if self._tests:
            alarms = [
                *self._alarms,
                *[self.emit("inot", self.conditions.finite(x)) for x in self._floats],
            ]
            with only_if(self.builder, self.conditions.any(alarms)):
                for suspect, test in self._tests:
                    self.tallies.flag(suspect, test())
        self._tests, self._alarms, self._floats, self._counter = [], [], {}, None

    # Control flow. Each phi that may be uninitialised gets a phi for its shadow.

    def nodes(self, nodes: Block) -> None:
        super().nodes(nodes)
        self.settle()

    def node(self, node: Node) -> None:
        if isinstance(node, If):
            self.use(node.operands, node.location)
        if not isinstance(node, Value):
            self.settle()
        if isinstance(node, Break):
            self._edges[node] = dict(self.shadows.values)
        super().node(node)

    def arm(self, block: Block) -> dict[Value, Value]:
        """Screen a nested block, and give the shadows at its end."""
        outer = dict(self.shadows.values)
        self.block(block)
        inner, self.shadows.values = self.shadows.values, outer
        return inner

    def connect(
        self, phis: list[Value], shadows: list[Value], edges: list[dict[Value, Value]]
    ) -> None:
        """Give each phi's shadow its operands, from the shadows at the end of each edge."""
        is_set = self.builder.constant(False)
        for phi, shadow in zip(phis, shadows, strict=True):
            pairs = zip(phi.operands, edges, strict=True)
            shadow.set_operands([edge.get(operand, is_set) for operand, edge in pairs])

    def branch(self, node: If) -> None:
        edges = [self.arm(arm) for arm in node.arms]
        phis = [phi for phi in node.phis if phi in self.blanks]
        self.connect(phis, shadows := self.shadows.phis(phis), edges)
        node.phis += shadows
        self.builder.append(node)

    def loop(self, node: Loop) -> None:
        phis, exits = [[p for p in each if p in self.blanks] for each in (node.phis, node.exits)]
        before, shadows = dict(self.shadows.values), self.shadows.phis(phis)
        waits = any(isinstance(n, Value) and n.op is ops.BARRIER for n in walk(node.body))
        self.connect(phis, shadows, [before, self.arm(node.body)])
        node.phis += shadows
        self.connect(
            exits, shadows := self.shadows.phis(exits), [self._edges[b] for b in node.breaks]
        )
        node.exits += shadows
        if waits and self.wanted.checks:  # A barrier must be reached in the same iteration by all.
            with self.builder.inside(first := Block()):
                self.step()
            node.body[:0] = first
        self.builder.append(node)

    def step(self) -> None:
        """Mark a point that the whole workgroup must pass together."""
        self._steps += 1
        self.shadows.step(self._steps)

    # Instructions.

    def instruction(self, value: Value) -> None:
        if value.op is PROBE:
            self.probe(value)
            return value.set_operands(())
        if value.op is ops.DISCARD_IF:  # The last chance to write to a buffer.
            self.settle()
            with only_if(self.builder, value.operands[0]):
                self._exits.append(self.builder.block)
        elif self.wanted.checks:
            self.check(value)
        if value.memory and is_ghost(value.memory):  # Only its stamps are needed.
            return value.set_operands(())
        return self.builder.block.append(value)

    def probe(self, probe: Value) -> None:
        match note := probe.note:
            case LineSite() | FunctionSite() if self.wanted.counts:
                self.hits[note].append((self.counter(), 1))
            case probes.Decision((true, false)) if self.wanted.counts:
                taken = self.tallies.count(self.emit("b2i", probe.operands[0]))
                self.hits[true].append((taken, 1))
                self.hits[false] += [(self.counter(), 1), (taken, -1)]
            case Report(asserts=True):
                self.use(probe.operands[:1], probe.location)
                self.suspect(Fault.ASSERTION, probe.location, self.emit("inot", probe.operands[0]))
            case Report():
                self.suspect(None, probe.location, self.builder.constant(True))
            case _ if self.wanted.checks:
                self.check_probe(probe)

    def counter(self) -> int:
        if self._counter is None:
            self._counter = self.tallies.count(1)
        return self._counter

    def use(self, values: list[Value], at: Location) -> None:
        """Suspect these values of being uninitialised. They are blamed only once."""
        for value in values:
            if shadow := self.shadows.values.pop(value, None):
                self.suspect(Fault.UNINITIALISED, at, shadow)

    def check(self, value: Value) -> None:
        """Follow uninitialised values and races through an ordinary instruction."""
        shadows, operands, at = self.shadows, value.operands, value.location
        if value.op is BLANK:
            shadows.values[value] = self.builder.constant(True)
        elif value.op is ops.BCSEL:
            if value in self.blanks:
                shadows.values[value] = self.emit(
                    "bcsel", operands[0], *map(shadows.of, operands[1:])
                )
        elif value.op is ops.BARRIER:
            self.settle()
            shadows.barrier()
            self.step()
        elif is_subgroup_barrier(value):
            shadows.subgroup_barrier()
        elif not value.memory or value.memory.storage is Storage.BUFFER:
            self.use(operands, at)
            is_contested = value.memory in shadows.contested and value.op is not ops.ARRAY_LENGTH
            if is_contested and self.wanted.races:
                self.suspect(*BUFFER_RACE, shadows.touch_buffer(value, self.tallies.item()))
        elif is_own(value):
            if value.memory.storage is Storage.SHARED and self.wanted.races:
                self.suspect(Fault.RACE, at, shadows.touch(value))
            if value.op is ops.LOAD:
                shadows.values[value] = shadows.load(value)
                return
            if value.op.is_atomic and value.op is not ops.ATOMIC_EXCHANGE:
                self.suspect(Fault.UNINITIALISED, at, shadows.load(value))
                self.use(operands, at)
            shadows.store(value)

    def check_probe(self, probe: Value) -> None:
        emit, shadows, operands, at = self.emit, self.shadows, probe.operands, probe.location
        undefined = self.conditions.undefined(probe)
        for fault, condition in undefined.items():
            self.suspect(fault, at, condition)
        match note := probe.note:
            case probes.Computed():
                self.not_finite(probe, note, list(undefined.values()))
            case probes.Read(strict=True) if all(x in shadows.values for x in operands):
                self.suspect(
                    Fault.UNINITIALISED,
                    at,
                    wholly := self.conditions.all(map(shadows.of, operands)),
                )
                for value in operands:
                    shadows.values[value] = emit("iand", shadows.of(value), emit("inot", wholly))
            case probes.Bounds():
                self.use(operands[:1], at)
                wide = [
                    emit("u2u", x, to=ops.I64) if operands[0].type is not ops.I32 else x
                    for x in operands
                ]
                self.suspect(Fault.INDEX, at, emit("uge", *wide))
            case probes.Output():
                self.use([operands[index] for index in note.required(self.consumed)], at)
            case probes.Seen():
                self.tallies.see(operands[0])

    def not_finite(self, probe: Value, note: probes.Computed, undefined: list[Value]) -> None:
        """Suspect a NaN or an infinity. An operand needs no alarm if it would spoil the result."""
        given = probe.operands[: len(note.operands)]
        if results := [result for result in probes.results(probe) if result.type.is_float]:
            for value in given[: _CONTAGIOUS.get(note.name, 0)]:
                self._floats.pop(value, None)
            self._floats.update(dict.fromkeys(results))
            test = partial(self.conditions.first_not_finite, given, results, undefined)
            self._tests.append((Suspect(Fault.NOT_FINITE, probe.location), test))
