"""Follow bad values to where they can be seen, for `check="visible"`.

    %r = fsqrt %x                  %r = fsqrt %x       taint(%r) = taint(%x) | (%x < 0 ? bit : 0)
    store output, %r      =>       store output, %r    probe Seen taint(%r)

A value's *taint* has a bit for each fault that it depends on. A fault is reported for an invocation
only if its bit gets to an output, to memory that others can read, or to a branch. This is ordinary
SSA, so the screen and the interpreter agree on what is visible.

Testing every operation would be slow. So a run first learns which faults happen at all, and then
runs again to follow only those.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial, reduce
from math import inf

from glslc.debug import probes
from glslc.debug.cells import is_own
from glslc.debug.conditions import Conditions
from glslc.debug.findings import Fault
from glslc.debug.probes import BLANK, PROBE
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import I32, VOID
from glslc.ir.qualifiers import Storage
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code, If, Loop, Node, Note, Value, walk
from glslc.ir.ssa.rewrite import PLAIN, Sweep
from glslc.ir.stage import Stage
from glslc.ir.tree.traits import Trait

Source = tuple[Fault, Location]

# The other faults are bad accesses or bad control flow, and are always reported.
_BAD_VALUES = {
    Fault.UNINITIALISED, Fault.DIVISION, Fault.SHIFT, Fault.DOMAIN, Fault.NOT_FINITE,
    Fault.CONVERSION, Fault.DERIVATIVE, Fault.INACTIVE_LANE,
}  # fmt: skip
_BLANKS = (Fault.UNINITIALISED, NOWHERE)  # They share a bit, since a blank has no one place.
_SELECTING = (ops.OPS["fmin"], ops.OPS["fmax"])


class Unfollowed(Exception):
    """A run has met bad values that its code does not follow. It must be run again."""

    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        self.compile_seconds = 0.0  # What the run spent on compiling, which no timeout counts.


class Followed(tuple[Source, ...]):
    """The sources of bad values that have a bit. Past 32 they share, which at worst shows more."""

    def bit(self, fault: Fault | None, at: Location) -> int | None:
        """None if this fault is reported whether or not it is seen; 0 if it is not followed."""
        if fault not in _BAD_VALUES:
            return None
        source = _BLANKS if fault is Fault.UNINITIALISED else (fault, at)
        return 1 << self.index(source) % 32 if source in self else 0

    def require(self, found: Iterable[Source]) -> None:
        """Raise `Unfollowed` unless all these faults are followed."""
        new = [_BLANKS if f is _BLANKS[0] else (f, at) for f, at in found if self.bit(f, at) == 0]
        if new:
            raise Unfollowed(list(dict.fromkeys(new)))


def follow(code: Code, followed: Followed, consumed: probes.Consumed) -> None:
    """Add taints and `Seen` probes to probed code."""
    if followed:
        _Follow(code, followed, consumed).run()


class _Follow(Sweep):
    def __init__(self, code: Code, followed: Followed, consumed: probes.Consumed) -> None:
        super().__init__(code, PLAIN)
        self.followed, self.consumed, self.emit = followed, consumed, self.builder.emit
        self.conditions, self.clean = Conditions(self.builder), self.builder.constant(0)
        self.places = {at for _, at in followed}
        self.blank = followed.bit(*_BLANKS) or 0
        self.reached = self._reached()
        self.taints: dict[Value, Value] = {}
        self.arrays: dict[Memory, Memory] = {}

    def _reached(self) -> set[Value | Memory]:
        """The values and private arrays that may be tainted. The rest need no instructions."""
        instructions = self.code.instructions()
        work = [
            v for v in instructions if self.blank and (v.op is BLANK or (v.memory and is_own(v)))
        ]
        for probe in [v for v in instructions if v.op is PROBE and v.location in self.places]:
            work += probes.results(probe)
        reached: set[Value | Memory] = set()
        while work:
            if (value := work.pop()) not in reached:
                reached.add(value)
                work += [user for user in value.users if isinstance(user, Value)]
                memory = value.memory
                if memory and memory.storage is Storage.TEMPORARY and memory not in reached:
                    reached.add(memory)
                    work += [each for each in instructions if each.memory is memory]
        return reached

    def of(self, *values: Value) -> Value:
        """The union of the taints of these values."""
        return self.union(self.taints[value] for value in values if value in self.taints)

    def union(self, taints: Iterable[Value]) -> Value:
        distinct = [taint for taint in dict.fromkeys(taints) if taint is not self.clean]
        return reduce(partial(self.emit, "ior"), distinct) if distinct else self.clean

    def see(self, *values: Value) -> None:
        """Add a probe which says that these values have become visible."""
        if (taint := self.of(*values)) is not self.clean:
            seen = Value(PROBE, VOID, [taint], Note(probes.Seen()), self.builder.location)
            self.builder.block.append(seen)

    # Control flow. A phi that may be tainted gets a phi for its taint, connected at the end.

    def run(self) -> bool:
        pairs = []
        for node in walk(self.code.body):
            if isinstance(node, If | Loop):
                for phis in [node.phis, node.exits] if isinstance(node, Loop) else [node.phis]:
                    for phi in [phi for phi in phis if phi in self.reached]:
                        phis.append(self.taints.setdefault(phi, self.builder.phi(I32, ())))
                        pairs.append(phi)
        super().run()
        for phi in pairs:
            self.taints[phi].set_operands([self.of(operand) for operand in phi.operands])
        return True

    def node(self, node: Node) -> None:
        if isinstance(node, If):
            self.see(node.condition)
        super().node(node)

    # Instructions.

    def instruction(self, value: Value) -> None:
        if value.op is ops.DISCARD_IF:
            self.see(*value.operands)
        self.builder.block.append(value)
        if value.op is PROBE:
            self.probe(value)
        elif value in self.reached:
            self.taints[value] = self.access(value) if value.memory else self.result(value)

    def probe(self, probe: Value) -> None:
        note, at = probe.note, probe.location
        if isinstance(note, probes.Output):
            self.see(*[probe.operands[index] for index in note.required(self.consumed)])
            if note.variable.builtin:  # Such as gl_FragDepth, which need not be written.
                self.see(*[x for x in probe.operands if x.op is not BLANK])
        elif isinstance(note, probes.Escapes):
            self.see(*probe.operands)
        elif at in self.places and (results := probes.results(probe)):
            faults = self.conditions.undefined(probe)
            if isinstance(note, probes.Computed) and self.followed.bit(Fault.NOT_FINITE, at):
                given = probe.operands[: len(note.operands)]
                starts = self.conditions.first_not_finite(given, results, faults.values())
                faults[Fault.NOT_FINITE] = starts
            if Fault.DERIVATIVE in faults:
                faults[Fault.DERIVATIVE] = self.emit(
                    "iand", faults[Fault.DERIVATIVE], probe.operands[0]
                )
            bits = {fault: bit for fault in faults if (bit := self.followed.bit(fault, at))}
            new = self.union(self.emit("bcsel", faults[f], bit, 0) for f, bit in bits.items())
            self.taints.update({x: self.union([self.of(x), new]) for x in results})

    def result(self, value: Value) -> Value:
        """The taint that an op or a built-in passes on from its operands."""
        emit, operands = self.emit, value.operands
        if value.op is BLANK:
            return self.builder.constant(self.blank)
        if value.op is ops.BCSEL:
            chosen = emit("bcsel", operands[0], *map(self.of, operands[1:]))
            return self.union([self.of(operands[0]), chosen])
        if value.op is ops.CALL and (value.has_effect or value.callee.crosses_lanes):
            self.see(*operands)
        call = operands[0] if value.op is ops.RESULT else value
        if value.type is VOID or not value.type.is_float:
            return self.of(*call.operands)
        traits = call.callee.function.traits if call.op is ops.CALL else ()
        is_mix_by_bool = call.op is ops.CALL and [x.type for x in call.operands[2:]] == [ops.BOOL]
        selects = value.op in _SELECTING or Trait.SELECTS in traits or is_mix_by_bool
        tainted = [x for x in dict.fromkeys(call.operands) if self.of(x) is not self.clean]
        return self.union(self.passed(x, value, selects) for x in tainted)

    def passed(self, operand: Value, result: Value, selects: bool) -> Value:
        """An operand's taint, unless it is not selected, or is an infinity that has vanished."""
        emit = self.emit
        if not operand.type.is_float:
            return self.of(operand)
        if selects:
            is_lost = emit("ine", emit("f2bits", operand), emit("f2bits", result))
        elif result.op.meaning and result.op.cost == 1:  # A sum or a product stays infinite.
            return self.of(operand)
        else:
            is_infinite = emit("feq", emit("fabs", operand), inf)
            is_lost = emit("iand", is_infinite, self.conditions.finite(result))
        return emit("bcsel", is_lost, 0, self.of(operand))

    def access(self, value: Value) -> Value:
        """A private array has an array of taints, in which zero stands for a blank."""
        builder, memory = self.builder, value.access.memory
        if memory.storage is not Storage.TEMPORARY:
            is_output = memory.storage is Storage.OUTPUT
            is_probed = is_output and builder.code.stage is not Stage.TESS_CONTROL
            if value.has_effect and not is_probed:
                self.see(*value.operands)
            may_be_blank = self.blank if memory.storage is Storage.SHARED else 0
            return self.union([self.of(*value.operands), builder.constant(may_be_blank)])
        taints = replace(memory, name=f"{memory.name}.taint", variable=None)
        taints = self.arrays.setdefault(memory, taints)
        access = value.access._replace(memory=taints, path=(), size=WORD)
        indices = value.operands[: len(access.subscripts)]
        if value.op is ops.LOAD:
            stored = self.emit("ixor", builder.load(access, I32, *indices), self.blank)
            return self.union([stored, self.of(*indices)])
        if value.op is ops.CLEAR:
            builder.make(ops.CLEAR, VOID, (), Access(taints))
        else:
            self.see(*indices)
            taint = self.emit("ixor", self.of(value.operands[-1]), self.blank)
            builder.store(access, taint, *indices)
        return self.clean
