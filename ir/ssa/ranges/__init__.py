"""Ranges and known bits: what a value can be, judging by the instructions that compute it.

    %2 = ushr %1, 24          0 to 255
    %3 = ishl %2, 2           0 to 1020, and the low two bits are clear
    %4 = ult %3, 1024         true

This is abstract interpretation, on demand. It looks only a few instructions back and keeps nothing,
so no pass has to keep it up to date. A range holds for all inputs, and under any control flow.
"""

from collections.abc import Callable
from functools import lru_cache
from math import isnan
from typing import Any, TypeAlias

from glslc.ir import ops
from glslc.ir.ops import BCSEL, BOOL, CONST, OPS, Kind, Op
from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.ranges import floats, integers
from glslc.ir.ssa.ranges.floats import Floats
from glslc.ir.ssa.ranges.integers import Integers, between

__all__ = ["Floats", "Integers"]

Range: TypeAlias = Integers | Floats
DEPTH = 4  # How many instructions back to look.
# One unknown operand makes these unknown. Most ops are these, so stopping there saves much time.
_NEEDS_BOUNDS = {OPS[name] for name in ("fadd", "fsub", "fmul")}
FALSE, TRUE = between(BOOL, 0, 0), between(BOOL, 1, 1)


def range_of(value: Value, depth: int = DEPTH) -> Range:
    """A range that holds everything that this value can be."""
    if value.op is CONST:
        return constant_range(value.type, value.constant_bits)
    if depth == 0 or value.op not in _TRANSFERS:
        return unknown(value.type)
    operands = []
    for operand in value.operands:
        operands.append(range_of(operand, depth - 1))
        if value.op in _NEEDS_BOUNDS and operands[-1] == unknown(value.type):
            return operands[-1]
    return result_range(value.op, value.type, *operands)


@lru_cache
def unknown(type: Kind) -> Range:
    return Floats(type) if type.is_float else between(type, 0, type.mask)


@lru_cache(maxsize=1 << 12)
def constant_range(type: Kind, bits: int) -> Range:
    if not type.is_float:
        return between(type, bits, bits)
    number = ops.bits_float(bits, type)
    return Floats(type, bits=bits) if isnan(number) else Floats(type, number, number, False, bits)


@lru_cache(maxsize=1 << 12)
def result_range(op: Op, type: Kind, *operands: Range) -> Range:
    """The range of an arithmetic op's result, given those of its operands."""
    bits = [operand.bits for operand in operands if operand.bits is not None]
    if len(bits) == len(operands):
        signature = type, *[operand.type for operand in operands]
        return constant_range(type, ops.fold(op, signature, *bits))
    return (op in _TRANSFERS and _TRANSFERS[op](type, *operands)) or unknown(type)


def _select(type: Kind, condition: Integers, then: Any, otherwise: Any) -> Any:
    return then if condition == TRUE else otherwise if condition == FALSE else then.join(otherwise)


def _to_float(op: Op, bounds: Callable[[Integers], tuple[int, int]]) -> Callable[..., Floats]:
    def transfer(type: Kind, a: Integers) -> Floats:
        ends = [ops.fold(op, (type, a.type), end & a.type.mask) for end in bounds(a)]
        return Floats(type, ops.bits_float(ends[0], type), ops.bits_float(ends[1], type), False)

    return transfer


def _to_integer(type: Kind, a: Floats) -> Integers | None:
    """Within these bounds `f2i` and `f2u` agree. Both turn NaN into zero."""
    fits = a.low >= 0 and a.high <= type.mask >> 1
    return between(type, 0 if a.may_be_nan else int(a.low), int(a.high)) if fits else None


def _comparison(op: Op) -> Callable[..., Integers | None]:
    """Decides a comparison if every order that the operands can be in gives the same answer."""
    kind = op.any_kinds[0]
    one, two, minus_one = [ops.to_bits(number, kind) for number in (1, 2, -1)]
    less, equal, greater, negative = [
        ops.fold(op, (BOOL, kind, kind), *pair)
        for pair in [(one, two), (one, one), (two, one), (minus_one, one)]
    ]
    is_signed = not kind.is_float and negative != greater
    unordered = int(less and greater)  # With a NaN, only "not equal" holds.

    def transfer(type: Kind, a: Any, b: Any) -> Integers | None:
        (a_low, a_high), (b_low, b_high) = [x.signed if is_signed else x[1:3] for x in (a, b)]
        possible = [
            (less, a_low < b_high),
            (equal, a_low <= b_high and b_low <= a_high),
            (greater, a_high > b_low),
            (unordered, kind.is_float and (a.may_be_nan or b.may_be_nan)),
        ]
        answers = [answer for answer, can_happen in possible if can_happen]
        return between(BOOL, min(answers), max(answers))

    return transfer


_TRANSFERS: dict[Op, Callable[..., Range | None]] = {
    **{OPS[name]: transfer for name, transfer in integers.TRANSFERS.items()},
    **{OPS[name]: transfer for name, transfer in floats.TRANSFERS.items()},
    **{op: _comparison(op) for op in ops.ALU if op.is_comparison},
    BCSEL: _select,
    OPS["i2f"]: _to_float(OPS["i2f"], lambda a: a.signed),
    OPS["u2f"]: _to_float(OPS["u2f"], lambda a: (a.low, a.high)),
    OPS["b2f"]: lambda type, a: Floats(type, 0.0, 1.0, False),
    OPS["f2i"]: _to_integer,
    OPS["f2u"]: _to_integer,
}
