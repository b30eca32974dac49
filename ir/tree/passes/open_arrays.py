"""Copy and compare arrays of open length in loops.

    float a[N] = b;      =>      float a[N];  for (uint i = 0; i < N; i++) a[i] = b[i];

Lowering splits a value into a known number of scalars, which such an array does not have. This pass
follows `inline`, which turns arguments and results into assignments, and leaves only elements.
"""

from collections.abc import Callable
from typing import TypeAlias

from glslc.ir.context import BaseContext
from glslc.ir.formula import Formula
from glslc.ir.ops import OPS
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Assign,
    Conditional,
    Constant,
    Construct,
    Declare,
    Equal,
    Exit,
    Expression,
    Field,
    If,
    Index,
    Label,
    Loop,
    Module,
    Name,
    Operation,
    Statement,
    Variable,
)
from glslc.ir.tree.passes.rewriter import Rewriter
from glslc.ir.tree.walk import root
from glslc.ir.types import BOOL, Array, Base, Struct, is_open, numeric

Step: TypeAlias = Callable[[Expression, Expression], Statement]


def expand_open_arrays(module: Module, context: BaseContext) -> bool:
    return module.has_open_constants and _Expander().rewrite(module)


class _Expander(Rewriter):
    def declare(self, node: Declare, value: Expression | None) -> None:
        if value and (is_open(node.variable.type) or is_open(value.type)):
            super().declare(node, None)
            self.assign(Assign(Name(node.variable, node.location), value, node.location))
        else:
            super().declare(node, value)

    def assign(self, node: Assign) -> None:
        target, value, at = node.target, node.value, node.location
        if not (is_open(target.type) or is_open(value.type)):
            super().assign(node)
        elif isinstance(value, Conditional):
            target = self.pin(target)
            arms = [self.body((Assign(target, arm, at),)) for arm in (value.then, value.otherwise)]
            self.out.append(If(value.condition, arms[0], arms[1], at))
        else:
            self.each_part(target, value, lambda a, b: Assign(a, b, at))

    def computed(self, node: Expression) -> Expression:
        if not isinstance(node, Equal) or not (is_open(node.left.type) or is_open(node.right.type)):
            return node
        at = node.location
        same = Name(Variable("", BOOL, location=at), at)

        def compare(left: Expression, right: Expression) -> Statement:
            equal = Equal(BOOL, left, right, at, node.accuracy)
            return Assign(same, Conditional(BOOL, same, equal, Constant(BOOL, (0,)), at), at)

        self.out.append(Declare(same.variable, Constant(BOOL, (1,)), at))
        self.each_part(self.stable(node.left), node.right, compare)
        return same

    def place(self, node: Expression) -> Expression:
        """A part of a value that no variable holds is read from a copy."""
        new = super().place(node)
        return self.hold(new) if is_open(new.type) and not root(new) else new

    def hold(self, value: Expression) -> Expression:
        if not is_open(value.type):
            return super().hold(value)
        copy = Variable("", value.type, location=value.location)
        self.declare(Declare(copy, None, value.location), value)
        return Name(copy, value.location)

    def stable(self, value: Expression) -> Expression:
        """A value whose parts can be read one by one."""
        return self.pin(value) if root(value) else self.hold(value)

    def each_part(self, left: Expression, right: Expression, step: Step) -> None:
        """Emit a step for each member or element of two values, and expand that in turn."""
        type, at = left.type, left.location
        left = self.pin(left) if root(left) else left
        if isinstance(right, Construct):
            items = [self.hold(argument) for argument in right.arguments]
            self.run(tuple([step(_part(left, n, at), item) for n, item in enumerate(items)]))
            return
        right = right if isinstance(right, Constant) else self.stable(right)
        if isinstance(type, Struct):
            members = range(len(type.members))
            self.run(tuple([step(_part(left, n, at), _part(right, n, at)) for n in members]))
            return
        assert isinstance(type, Array) and isinstance(right.type, Array)
        length = _length(type.formula or right.type.formula or Formula("int", type.length or 0))
        counter, label = Name(Variable("i", length.type, location=at), at), Label("copy")
        less = OPS["ilt" if length.type is numeric(Base.INT) else "ult"]
        following = Operation(length.type, OPS["iadd"], (counter, Constant(length.type, (1,))), at)
        body = (
            If(Operation(BOOL, less, (counter, length), at), (), (Exit(label, at),), at),
            step(_part(left, counter, at), _part(right, counter, at)),
            Assign(counter, following, at),
        )
        start = Declare(counter.variable, Constant(length.type, (0,)), at)
        self.run((start, Loop(label, body, None, at)))


def _length(formula: Formula) -> Expression:
    type = numeric(Base(formula.type))
    if formula.is_literal:
        return Constant(type, (formula.bits,))
    return Name(Variable(formula.name, type, Storage.SPECIALISED, formula=formula))


def _part(whole: Expression, which: int | Expression, at: Location) -> Expression:
    """A member or an element. Any part of a zero is a zero, however long the array."""
    type, part = whole.type, whole
    if isinstance(type, Struct) and isinstance(which, int):
        part = Field(type.members[which].type, whole, which, at)
    elif isinstance(type, Array):
        index = Constant(numeric(Base.INT), (which,)) if isinstance(which, int) else which
        part = Index(type.element, whole, index, at)
    is_zero = isinstance(whole, Constant) and not any(whole.bits)
    return Constant(part.type, (0,) * part.type.size, at) if is_zero else part
