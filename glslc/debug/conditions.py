"""The SSA that says whether the value at a probe is bad, for the screen and for `visibility`."""

from collections.abc import Iterable
from functools import partial, reduce
from math import inf

from glslc.debug import probes
from glslc.debug.domains import DOMAINS, Term
from glslc.debug.findings import Fault
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.nodes import Value
from glslc.ir.stage import Stage


class Conditions:
    def __init__(self, builder: Builder) -> None:
        self.builder, self.emit = builder, builder.emit

    def any(self, conditions: Iterable[Value]) -> Value:
        return reduce(partial(self.emit, "ior"), conditions, self.builder.constant(False))

    def all(self, conditions: Iterable[Value]) -> Value:
        return reduce(partial(self.emit, "iand"), conditions, self.builder.constant(True))

    def finite(self, value: Value) -> Value:
        return self.emit("flt", self.emit("fabs", value), inf)

    def undefined(self, probe: Value) -> dict[Fault, Value]:
        """For each fault that makes the probe's results undefined, where it happens."""
        match note := probe.note:
            case probes.Computed():
                return self._outside_domains(probe, note)
            case probes.LaneRead():
                return {Fault.INACTIVE_LANE: probe.operands[0]}
            case probes.Derivative() if self.builder.code.stage is Stage.FRAGMENT:
                if self.builder.block is not self.builder.code.body:
                    return {Fault.DERIVATIVE: self._quad_is_split()}
        return {}

    def _outside_domains(self, probe: Value, note: probes.Computed) -> dict[Fault, Value]:
        pairs = zip(probe.operands, note.operands, strict=False)
        terms = [Term(self.builder, value, each.base.is_signed) for value, each in pairs]
        found: dict[Fault, Value] = {}
        for domain in DOMAINS.get(note.name, ()):
            if isinstance(verdict := domain.outside(*terms), Term):
                unblamed = [self.emit("inot", earlier) for earlier in found.values()]
                found[domain.fault] = self.all([verdict.value, *unblamed])
        return found

    def _quad_is_split(self) -> Value:
        """In a whole quad, lane numbers rise by one across and by two upwards."""
        emit = self.emit
        lane = emit("u2f", emit("iadd", emit("subgroup_invocation"), 1))
        across = emit("fneu", emit("fddx_fine", lane), 1.0)
        upwards = emit("fneu", emit("fddy_fine", lane), 2.0)
        diagonal = emit("fneu", emit("fddy_fine", emit("fddx_fine", lane)), 0.0)
        return self.any([across, upwards, diagonal])

    def first_not_finite(
        self, given: list[Value], results: list[Value], undefined: Iterable[Value]
    ) -> Value:
        """Whether a NaN or an infinity starts here, although the operation is defined."""
        emit = self.emit
        given, results = [[x for x in each if x.type.is_float] for each in (given, results)]
        nan = [self.any(emit("fneu", x, x) for x in results), *[emit("feq", x, x) for x in given]]
        infinite = [emit("inot", self.all(map(self.finite, results))), *map(self.finite, given)]
        starts = self.any([self.all(nan), self.all(infinite)])
        return emit("iand", starts, emit("inot", self.any(undefined)))
