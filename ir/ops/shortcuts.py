"""Folds the common ops on ordinary numbers in plain Python, so that checking needs no NumPy.

The op table remains the definition, and a test holds these to it. Whatever is delicate is left to
it: 64-bit types, arithmetic on NaNs and division by zero. A double has more than twice a
float's digits, so a sum, product, quotient or root is the same after being rounded to both in turn.
"""

import math
import operator as does
from collections.abc import Callable, Sequence
from typing import Any

from glslc.ir.ops.kinds import F64, Kind, bits_float, bits_signed, float_bits, to_bits

_BELOW_A_TIE = (1 << 28) - 1  # These bits of a double are zero if it is halfway between two floats.


def _fma(a: float, b: float, c: float) -> float:
    total = a * b + c  # The product is exact.
    if math.fsum([a * b, c, -total]) and not float_bits(total, F64) & _BELOW_A_TIE:
        raise ArithmeticError("rounding again could break a tie the wrong way")
    return total


def _to_whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: x if math.isinf(x) else math.copysign(rounding(x), x)


def _same(x: float) -> float:
    return x


_ORDERINGS = {"lt": does.lt, "le": does.le, "gt": does.gt, "ge": does.ge}
# An integer operand is read as signed for these, and as unsigned for the rest.
_SIGNED: dict[str, Callable[..., Any]] = {
    "iabs": abs, "imin": min, "imax": max, "i2f": float, "i2i": _same,
    "idiv": lambda a, b: int(a / b), "irem": lambda a, b: int(math.fmod(a, b)),
    **{f"i{name}": test for name, test in _ORDERINGS.items()},
}  # fmt: skip
_PLAIN: dict[str, Callable[..., Any]] = {
    "fadd": does.add, "fsub": does.sub, "fmul": does.mul, "fdiv": does.truediv, "ffma": _fma,
    "fneg": does.neg, "fabs": abs, "fmin": min, "fmax": max, "fsqrt": math.sqrt,
    "ffloor": _to_whole(math.floor), "fceil": _to_whole(math.ceil),
    "ftrunc": _to_whole(math.trunc), "fround_even": _to_whole(round),
    "iadd": does.add, "isub": does.sub, "imul": does.mul, "ineg": does.neg,
    "udiv": does.floordiv, "umod": does.mod, "umin": min, "umax": max,
    "iand": does.and_, "ior": does.or_, "ixor": does.xor,
    "bit_count": int.bit_count, "ufind_msb": lambda a: a.bit_length() - 1,
    "feq": does.eq, "fneu": does.ne, "ieq": does.eq, "ine": does.ne,
    "u2f": float, "b2f": float, "f2f": _same, "u2u": _same, "b2i": _same,
    **{f"{kind}{name}": test for kind in "fu" for name, test in _ORDERINGS.items()},
}  # fmt: skip


def fold(name: str, result: Kind, kinds: Sequence[Kind], operands: Sequence[int]) -> int | None:
    """The bits of an op's result, or None if the table must work them out."""
    if any(kind.width == 64 for kind in (result, *kinds)):
        return None
    first, last, width = operands[0], operands[-1], result.width
    match name:
        case "mov" | "f2bits" | "bits2f":
            return first
        case "bcsel":
            return operands[1] if first else last
        case "inot":
            return first ^ (1 if result is Kind.BOOL else result.mask)
        case "ishl":
            return (first << last % width) & result.mask
        case "ushr":
            return first >> last % width
        case "ishr":
            return (bits_signed(first, result) >> last % width) & result.mask
    if name in _SIGNED:
        operands = list(map(bits_signed, operands, kinds))
    numbers = [
        bits_float(bits, kind) if kind.is_float else bits
        for bits, kind in zip(operands, kinds, strict=True)
    ]
    if result is not Kind.BOOL and any(map(math.isnan, numbers)):
        return None
    if name in ("f2i", "f2u"):  # Only a number that is out of range needs saturating.
        lowest = -(1 << width - 1) if name == "f2i" else 0
        return to_bits(numbers[0], result) if lowest <= numbers[0] <= lowest + result.mask else None
    meaning = _SIGNED.get(name) or _PLAIN.get(name)
    try:
        value = meaning(*numbers) if meaning else math.nan
    except (ArithmeticError, ValueError):
        return None
    return None if math.isnan(value) else to_bits(value, result)
