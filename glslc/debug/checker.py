"""The interpreter that `check=True` runs: it finds what GLSL leaves undefined."""

from collections.abc import Collection
from functools import cached_property, partial

import numpy as np

from glslc.debug import probes
from glslc.debug.cells import Cells, is_own
from glslc.debug.domains import DOMAINS, OPERATORS
from glslc.debug.findings import Fault
from glslc.debug.formatting import scalar
from glslc.debug.ghosts import is_ghost, texel_name
from glslc.debug.overflow import Overflows
from glslc.debug.probes import BLANK, PROBE
from glslc.debug.races import Race, Races, Touch, contested_buffers, is_subgroup_barrier
from glslc.debug.uninitialised import NONE, Blank, Blanks
from glslc.debug.watcher import Watcher, bits_of
from glslc.ir import ops
from glslc.ir.interpreter import Interpreter
from glslc.ir.layout import WORD
from glslc.ir.ops import LOAD, STORE, Lanes, to_words
from glslc.ir.ops.arithmetic import as_signed
from glslc.ir.ops.mediump import ROUNDINGS
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE
from glslc.ir.ssa.launch import REFERENCED, Triple, Units, is_addressed_output
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Break, If, Loop, Value
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.reports import Report
from glslc.ir.types import path_name

_SHOWN_OPERANDS = 9


def _accessed(value: Value, operands: list[int]) -> str:
    """What a message calls the scalar or the texel that an access touches."""
    memory, indices = value.access.memory, iter(operands)
    assert memory.variable
    if is_ghost(memory):
        return texel_name(value.access, operands)
    path = tuple(next(indices) if step is None else step for step in value.access.path)
    name = path_name(memory.variable.type, memory.variable.name, path).lstrip(".")
    return f"{memory.variable.storage} '{name}'"


class Checker(Watcher):
    """A watcher that also tests each instruction and probe, and reports the faults."""

    @cached_property
    def races(self) -> Races:
        return Races(self.batches * self.launch.lanes, self.launch.lanes)

    @cached_property
    def _contested(self) -> Collection[Memory]:
        return contested_buffers(self.code)

    def start(self, units: Units, grid: Triple, invocations: Lanes) -> None:
        super().start(units, grid, invocations)
        self.cells = Cells(self.code, self.memories)
        self.blanks = Blanks(self, self.cells)
        self.races.start(invocations)
        self.overflows = Overflows(self)
        self._discarded = np.zeros_like(self.helper)
        self._in_builtin = False
        self._edges: dict[Loop, int] = {}  # Which operand its phis take: 0 on the first trip.

    # Carry the marks of uninitialised values (blanks) through phis.

    def branch(self, node: If, mask: Lanes) -> Lanes:
        self._use([node.condition], node, mask)
        mask = super().branch(node, mask)
        for phi in node.phis:
            self.blanks.choose(phi, self.get(node.condition), *phi.operands)
        return mask

    def loop(self, node: Loop, mask: Lanes) -> Lanes:
        self._edges[node] = 0
        for phi in node.exits:
            self.blanks.put(phi, NONE)
        return super().loop(node, mask)

    def next_trip(self, node: Loop, mask: Lanes) -> Lanes:
        edge, self._edges[node] = self._edges[node], 1
        incoming = [self.blanks.of(phi.operands[edge]) for phi in node.phis]
        for phi, marks in zip(node.phis, incoming, strict=True):
            self.blanks.put(phi, marks)
        return super().next_trip(node, mask)

    def leave(self, node: Break, mask: Lanes) -> Lanes:
        position = node.loop.breaks.index(node)
        for phi in node.loop.exits:
            self.blanks.choose(phi, mask, phi.operands[position], phi)
        return super().leave(node, mask)

    def _use(self, values: list[Value], user: Value | If, mask: Lanes) -> None:
        for value in values:
            if value in self.blanks.marks:
                self.blanks.use(value, user.location, mask & ~self.helper)

    # Instructions.

    def execute(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        op = value.op
        if self._in_builtin:
            if op in ROUNDINGS.values():
                return self.overflows.round_inside(value, operands[0], mask)
            return Interpreter.execute(self, value, operands, mask)
        if op is BLANK and isinstance(value.note, Variable):
            self.blanks.put(value, self.blanks.mark(Blank(value.note)))
        elif op is ops.BCSEL:
            self.blanks.choose(value, operands[0], *value.operands[1:])
        elif op in ROUNDINGS.values():  # Like a copy, which may be of an uninitialised value.
            self.blanks.put(value, self.blanks.of(value.operands[0]))
        elif op is PROBE:
            if isinstance(value.note, probes.Derivative):
                self._derivative(value, value.note.name, mask)
        elif op is ops.DISCARD_IF and value.location is not NOWHERE:
            self._discarded = self._discarded | mask
        elif op is ops.BARRIER:
            self._barrier(value, mask)
        elif is_subgroup_barrier(value):
            self.races.barrier(mask, subgroup_only=True)
        elif not value.memory:
            self._use(value.operands, value, mask)
        return super().execute(value, operands, mask)

    def call(self, value: Value, operands: list[Lanes], mask: Lanes) -> list[Lanes]:
        self._in_builtin = True
        run = partial(super().call, value, operands, mask)
        results = self.overflows.call(value, run, mask & ~self.helper)
        self._in_builtin = False
        return results

    def answer(self, probe: Value, operands: list[Lanes], live: Lanes) -> None:
        match note := probe.note:
            case probes.Computed():
                self._computed(probe, note, operands, live)
            case probes.LaneRead(name):
                message = f"{name} reads a lane that is inactive or does not exist"
                lanes = live & operands[0]
                self.report(Fault.INACTIVE_LANE, probe.location, lanes, lambda _: message)
            case probes.Rounded():
                self.overflows.check(probe, note, operands[0], live)
            case probes.Read():
                self.blanks.read(probe, note, live)
            case probes.Bounds():
                self._bounds(probe, note, operands, live)
            case probes.Dereference():
                self._dereference(probe, note, operands, live)
            case probes.Output(variable):
                for index in note.required(self.consumed):
                    self.blanks.output(probe, variable, index, live)
            case _:
                if isinstance(note, Report) and note.asserts:
                    self._use(probe.operands[:1], probe, live)
                super().answer(probe, operands, live)

    def _bounds(
        self, probe: Value, note: probes.Bounds, operands: list[Lanes], live: Lanes
    ) -> None:
        name, base, message = note
        self._use(probe.operands[:1], probe, live)

        def explain(lane: int) -> str:
            index, length = bits_of(operands, lane)
            what = f"'{name}'" if name else "this value"
            shown = scalar(base, index).removesuffix("u")
            return message.format(index=shown, what=what, length=length)

        self.report(Fault.INDEX, probe.location, live & (operands[0] >= operands[1]), explain)

    def _dereference(
        self, probe: Value, note: probes.Dereference, operands: list[Lanes], live: Lanes
    ) -> None:
        """Report an address that is in no array or is misaligned. The access checks the bounds."""
        self._use(probe.operands, probe, live)
        arrays = self.memories.units[REFERENCED]
        exists = np.array([*[len(words) > 0 for words in arrays], False])
        lost = ~exists[np.minimum(operands[0] >> 32, len(arrays))]

        def explain(lane: int) -> str:
            (address,) = bits_of(operands, lane)
            subject = f"this reference to '{note.name}'"
            if np.broadcast_to(lost, live.shape)[lane]:
                stray = f"holds {address:#x}, which is the address of no live array"
                return f"{subject} {stray if address else 'is null'}"
            place = f"{address & ops.ALL_BITS} bytes into its array"
            return f"{subject} is {place}, but its buffer_reference_align is {note.align}"

        bad = lost | (operands[0] % note.align != 0)
        self.report(Fault.INDEX, probe.location, live & bad, explain)

    def _computed(
        self, probe: Value, note: probes.Computed, operands: list[Lanes], live: Lanes
    ) -> None:
        """Report operands outside an op's domain, or else a NaN or infinity that starts here."""
        name, described, _ = note
        given, results = operands[: len(described)], operands[len(described) :]
        for domain in DOMAINS.get(name, ()):
            pairs = zip(given, described, strict=True)
            typed = [as_signed(x) if each.base.is_signed else x for x, each in pairs]
            outside = live & domain.outside(*typed)
            problem = f"is undefined: {domain.explain(given[0])}"
            self._blame(domain.fault, probe, note, given, outside, problem)
            live = live & ~outside
        is_explained = (Fault.OVERFLOW, probe.location) in self.findings
        if probe.operands[-1].type.is_float and not is_explained:
            for result in results:
                if not np.isfinite(result).all():
                    nan, infinite = live & np.isnan(result), live & np.isinf(result)
                    for x in given:
                        nan, infinite = nan & ~np.isnan(x), infinite & np.isfinite(x)
                    self._blame(Fault.NOT_FINITE, probe, note, given, nan, "gives NaN")
                    self._blame(Fault.NOT_FINITE, probe, note, given, infinite, "gives an infinity")

    def _blame(
        self,
        fault: Fault,
        probe: Value,
        note: probes.Computed,
        given: list[Lanes],
        lanes: Lanes,
        problem: str,
    ) -> None:
        name, described, target = note

        def explain(lane: int) -> str:
            pairs = zip(described, bits_of(given, lane), strict=True)
            values = [scalar(each.base, bits) for each, bits in pairs]
            listed = ", ".join(values) if len(values) <= _SHOWN_OPERANDS else "..."
            shown = OPERATORS[name].format(*values) if name in OPERATORS else f"{name}({listed})"
            named = dict(zip([each.name for each in described], values, strict=True))
            known = [f"'{key}' is {value}" for key, value in named.items() if key]
            facts = known[:_SHOWN_OPERANDS] + [f"computing '{target}'"] * bool(target)
            shown = "a matrix product" if name == "*" else shown
            return f"{shown} {problem}" + f"; {', '.join(facts)}" * bool(facts)

        self.report(fault, probe.location, lanes, explain)

    # Control flow that must not diverge.

    def _derivative(self, probe: Value, name: str, mask: Lanes) -> None:
        """Report a quad in which a pixel skips this, unless it is discarded or past the edge."""
        if self.code.stage is Stage.FRAGMENT:
            absent = ~mask & self.who.present & ~self._discarded
            problem = f"{name} is under divergent control flow"
            self._together(Fault.DERIVATIVE, probe, mask, absent, 4, problem)

    def _barrier(self, barrier: Value, mask: Lanes) -> None:
        size, absent = self.batches * self.launch.lanes, ~mask & self.who.present
        problem = "barrier() is under divergent control flow"
        self._together(Fault.BARRIER, barrier, mask, absent, size, problem)
        self.races.barrier((mask & ~self.helper).reshape(-1, size).any(axis=1).repeat(size))

    def _together(
        self, fault: Fault, value: Value, mask: Lanes, absent: Lanes, size: int, problem: str
    ) -> None:
        """Report each group of `size` lanes that gets here while some of it is `absent`."""

        def explain(lane: int) -> str:
            first = lane - lane % size
            other = self.who.describe(first + int(absent[first:][:size].argmax()))
            return f"{problem}: {other} does not get here"

        split = absent.reshape(-1, size).any(axis=1).repeat(size)
        self.report(fault, value.location, mask & ~self.helper & split, explain)

    # Memory.

    def access(self, value: Value, operands: list[Lanes], mask: Lanes) -> Lanes | None:
        memory, live = value.access.memory, mask & ~self.helper
        if is_addressed_output(memory):
            if self.code.stage is Stage.TESS_CONTROL:  # A patch shares its outputs.
                self._check_races(value, operands, live)
                self._follow_blanks(value, operands, live)
        elif memory.storage is Storage.BUFFER and not memory.is_unit_table:
            self._use(value.operands, value, live)
            if not is_ghost(memory):
                self._inside_buffer(value, operands, live)
            if memory in self._contested and value.op is not ops.ARRAY_LENGTH:
                self._check_races(value, operands, live)
        elif is_own(value) and not self._in_builtin:
            if memory.storage is Storage.SHARED:
                self._check_races(value, operands, live)
            self._follow_blanks(value, operands, live)
        return super().access(value, operands, mask)

    def _follow_blanks(self, value: Value, operands: list[Lanes], live: Lanes) -> None:
        blanks = self.blanks
        if value.op is LOAD:
            blanks.load(value, operands, live)
        elif value.op is ops.CLEAR:
            blanks.clear(value.access.memory, live)
        else:
            if value.op is not STORE and value.op is not ops.ATOMIC_EXCHANGE:
                blanks.load(value, operands, live)
                self._use([value, *value.operands], value, live)
            blanks.store(value, operands, live)

    def _inside_buffer(self, value: Value, operands: list[Lanes], live: Lanes) -> None:
        """Report an array that is too short for its block, unless an index was already blamed."""
        access = value.access
        if value.op is ops.ARRAY_LENGTH:
            return
        last = access.halves()[1] if access.size > WORD else access
        for _, inside, _ in self.memories.locate(last, operands, live):
            live = live & ~inside
        line = value.location[:2]
        if live.any() and not any(f is Fault.INDEX and at[:2] == line for f, at in self.findings):
            message = f"this access is out of range: the array given for '{access.memory.name}'"
            message += " is too short"
            if access.memory.is_referenced:
                message = f"this access through '{access.memory.name}' is outside the array that "
                message += "its address is in" + ", or that array is read-only" * value.op.effect
            self.report(Fault.INDEX, value.location, live, lambda _: message)

    def _check_races(self, value: Value, operands: list[Lanes], live: Lanes) -> None:
        memory, races = value.access.memory, self.races
        touch = Touch.of(value.op)
        for unit, contents, part, lanes, cells in self.cells.parts(value.access, operands, live):
            array = memory, unit
            others = [other for other in Touch if other is not touch]
            found = [race for each in others for race in races.against(array, each, lanes, cells)]
            stored = contents[cells]
            if touch is Touch.WRITE:
                bits = np.broadcast_to(to_words(operands[-1]), live.shape)[lanes]
                stored = (bits >> 8 * contents.itemsize * part).astype(contents.dtype)
                differs = contents[cells] != stored
                for race in races.against(array, touch, lanes, cells):
                    found.append(race._replace(clashes=race.clashes & differs))
            races.record(array, len(contents), touch, lanes, cells, value.location)
            if touch is Touch.WRITE:  # Lanes of this very store may collide too.
                _, first, which = np.unique(cells, return_index=True, return_inverse=True)
                here = np.full(len(lanes), races.places.index(value.location))
                rivals = self.invocations[lanes[first[which]]]
                found.append(Race(stored != stored[first[which]], touch, rivals, here))
            for race in found:
                if race.clashes.any():
                    self._report_race(value, operands, touch, race, lanes)

    def _report_race(
        self, value: Value, operands: list[Lanes], touch: Touch, race: Race, lanes: Lanes
    ) -> None:
        def explain(lane: int) -> str:
            i, name = np.searchsorted(lanes, lane), _accessed(value, bits_of(operands, lane))
            other = self.who.describe_number(int(race.invocations[i]))
            there = self.races.places[race.places[i]]
            return (
                f"race on {name}: it is {touch} here and {race.touch} "
                f"at {there} by {other}, with no barrier between"
            )

        clashing = np.zeros_like(self.helper)
        clashing[lanes] = race.clashes
        self.report(Fault.RACE, value.location, clashing, explain)
