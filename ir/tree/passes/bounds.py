"""Bounds on the trips of a loop whose limit is not a constant.

Each function restates a loop with one more test, against a constant, which `trips.py` can count.
"""

from collections.abc import Mapping

from glslc.ir.ops import OPS
from glslc.ir.records import replace
from glslc.ir.tree.evaluate import constant
from glslc.ir.tree.nodes import (
    Call,
    Conditional,
    Constant,
    Exit,
    Expression,
    If,
    Index,
    Loop,
    Name,
    Operation,
    Variable,
)
from glslc.ir.tree.passes import indexing
from glslc.ir.tree.traits import Trait
from glslc.ir.types import BOOL, INT, UINT

_FALSE = Constant(BOOL, (0,))
# For each ordering of integers, the operand that it requires to be the greater one.
_GREATER = {
    OPS[sign + name]: side
    for sign in "iu"
    for name, side in (("lt", 1), ("le", 1), ("gt", 0), ("ge", 0))
}


def ceiling(value: Expression, ceilings: Mapping[Variable, Constant | None]) -> Constant | None:
    """A constant that an integer never exceeds, such as 4 for `min(n, 4)`."""
    if value.type not in (INT, UINT):
        return None
    if type(value) is Name and value.variable in ceilings:
        return ceilings[value.variable]
    caps: tuple[Expression, ...] = ()
    if type(value) is Operation and value.op is OPS["imin" if value.type == INT else "umin"]:
        caps = value.arguments
    elif type(value) is Call and Trait.CLAMPS in value.function.traits:
        caps = value.arguments[-1:]
    return next(filter(None, [constant(cap) or ceiling(cap, ceilings) for cap in caps]), None)


def with_ceiling(loop: Loop, ceilings: Mapping[Variable, Constant | None]) -> Loop | None:
    """The same loop, with `i < min(n, 4)` in its test spelled `i < min(n, 4) && i < 4`."""

    def restated(test: Expression) -> Expression:
        if type(test) is Conditional:
            condition, then = restated(test.condition), restated(test.then)
            is_same = condition is test.condition and then is test.then
            return test if is_same else replace(test, condition=condition, then=then)
        if type(test) is not Operation or (side := _GREATER.get(test.op)) is None:
            return test
        counter, cap = test.arguments[1 - side], ceiling(test.arguments[side], ceilings)
        if cap is None or type(counter) is not Name:
            return test
        implied = replace(test, arguments=(counter, cap) if side else (cap, counter))
        return Conditional(BOOL, test, implied, _FALSE, test.location)

    first = loop.body[0] if loop.body else None
    if type(first) is not If or (test := restated(first.condition)) is first.condition:
        return None
    return replace(loop, body=(replace(first, condition=test), *loop.body[1:]))


def while_in_range(loop: Loop, access: Index) -> Loop:
    """The loop, cut short where an index leaves its array. This is only a guess at its length."""
    length = Constant(access.index.type, (indexing.length(access),))
    test = Operation(BOOL, OPS["ult"], (access.index, length))
    return replace(loop, body=(If(test, (), (Exit(loop.label),)), *loop.body))
