"""Turn indexing that the target cannot do into compares and selects.

    x = a[i];      =>      x = i == 1 ? a[1] : i == 0 ? a[0] : 0;
    a[i] = x;      =>      a[0] = i == 0 ? x : a[0];  a[1] = i == 1 ? x : a[1];

An index out of range matches no element, so it still reads zero and writes nothing.
"""

from math import prod

from glslc.ir.context import BaseContext
from glslc.ir.ops import OPS
from glslc.ir.records import replace
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Constant,
    Construct,
    Expression,
    Field,
    Function,
    Index,
    Module,
    Operation,
    Swizzle,
)
from glslc.ir.tree.passes import indexing
from glslc.ir.tree.passes.rewriter import Rewriter, with_base
from glslc.ir.tree.walk import walk, with_callees
from glslc.ir.types import BOOL, INT, Array, Struct

# The most scalar selects in one shader. Further accesses stay indirect, which the CPU can run.
BUDGET = 100_000


def lower_indirect(module: Module, context: BaseContext) -> bool:
    if not context.target.no_indirect:
        return False
    code = with_callees(module.entry)
    if not any(type(n) is Index and indexing.is_unsupported(n, context.target) for n in walk(code)):
        return False
    return _IndirectLowerer(context).rewrite(module)


class _IndirectLowerer(Rewriter):
    def __init__(self, context: BaseContext) -> None:
        super().__init__()
        self.context = context
        self.spent = 0
        self.functions: dict[Function, Function] = {}

    def computed(self, node: Expression) -> Expression:
        """Where inlining is off, call a lowered copy of the function."""
        if not isinstance(node, Call) or node.function.builtin or node.function.body is None:
            return node
        if node.function not in self.functions:
            self.functions[node.function] = replace(
                node.function, body=self.body(node.function.body)
            )
            self.reachable = True
        return replace(node, function=self.functions[node.function])

    def read(self, place: Expression) -> Expression:
        if not self.accept(place):
            return place
        values: list[Expression] = [Constant(p.type, (0,) * p.type.size) for p in _parts(place)]
        for condition, element in self.choices(self.pin(place)):
            pairs = zip(_parts(element), values, strict=True)
            values = [_select(condition, fold(part), other) for part, other in pairs]
        is_aggregate = isinstance(place.type, Array | Struct)
        return Construct(place.type, tuple(values), place.location) if is_aggregate else values[0]

    def assign(self, node: Assign) -> None:
        if not self.accept(node.target):
            super().assign(node)
            return
        target, values = self.pin(node.target), _parts(self.hold(node.value))
        for condition, element in self.choices(target):
            for part, value in zip(_parts(element), values, strict=True):
                super().assign(Assign(part, _select(condition, value, part), node.location))

    def accept(self, place: Expression) -> bool:
        """Whether to lower this access. If so, it is counted and charged to the budget."""
        target, steps, step = self.context.target, [], place
        while isinstance(step, Index | Field | Swizzle):
            if isinstance(step, Index) and indexing.is_unsupported(step, target):
                steps.append(step)
            step = step.base
        if not steps:
            return False
        selects = prod(map(indexing.length, steps)) * place.type.size
        fits = self.spent + selects <= BUDGET
        if fits:
            self.spent += selects
            self.context.counts["lowered_indirects"] += 1
        outcome = (
            f"became {selects} selects, since {target.name} cannot do it"
            if fits
            else f"stays: its {selects:,} selects would pass the budget of {BUDGET:,}"
        )
        what = indexing.describe(steps[-1])
        self.context.remark(steps[-1].location, f"indirect access to {what} {outcome}")
        return fits

    def choices(self, place: Expression) -> list[tuple[list[Expression], Expression]]:
        """Each element that a place may name, paired with the index tests that select it."""
        if not isinstance(place, Index | Field | Swizzle):
            return [([], place)]
        bases = self.choices(place.base)
        if not (isinstance(place, Index) and indexing.is_unsupported(place, self.context.target)):
            return [(tests, with_base(place, base)) for tests, base in bases]
        index, at = place.index, place.location
        numbers = [Constant(index.type, (n,)) for n in range(indexing.length(place))]
        return [
            (
                [*tests, Operation(BOOL, OPS["ieq"], (index, number), at)],
                fold(Index(place.type, base, number, at)),
            )
            for tests, base in bases
            for number in numbers
        ]


def _select(tests: list[Expression], chosen: Expression, other: Expression) -> Expression:
    condition, at = tests[0], tests[0].location
    for test in tests[1:]:
        condition = Operation(BOOL, OPS["iand"], (condition, test), at)
    return Operation(chosen.type, OPS["bcsel"], (condition, chosen, other), at)


def _parts(value: Expression) -> list[Expression]:
    """The scalars, vectors and matrices of a value, since only those can be selected."""
    type, at = value.type, value.location
    inner: list[Expression]
    if isinstance(type, Array):
        inner = [
            Index(type.element, value, Constant(INT, (n,)), at) for n in range(type.length or 0)
        ]
    elif isinstance(type, Struct):
        inner = [Field(member.type, value, n, at) for n, member in enumerate(type.members)]
    else:
        return [value]
    return [part for each in inner for part in _parts(each)]
