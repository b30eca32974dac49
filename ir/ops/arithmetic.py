"""The meanings of those ops that take more than a line of NumPy. Each serves every width.

Integers arrive as unsigned arrays whatever their sign. Where GLSL leaves a result undefined, the
choice made here is the one that glslc documents.
"""

import sys
from collections.abc import Callable
from enum import IntFlag
from functools import cache
from typing import Any, TypeAlias

from glslc.ir.ops.deferred import np
from glslc.ir.ops.kinds import Lanes

Meaning: TypeAlias = Callable[..., Any]


def as_signed(a: Lanes) -> Lanes:
    return a.view(f"i{a.itemsize}")


def signed(function: Meaning) -> Meaning:
    """Apply `function` to the operands read as signed. Its result is cast back by the caller."""
    return lambda *operands: function(*map(as_signed, operands))


def shift_count(a: Lanes, count: Lanes) -> Lanes:
    """Only as many low bits of a count matter as can number the bits of `a`."""
    return (count & (8 * a.itemsize - 1)).astype(a.dtype)


def minimum(x: Lanes, y: Lanes) -> Lanes:
    return np.where(y < x, y, x)


def maximum(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x < y, y, x)


def minimum_number(x: Lanes, y: Lanes) -> Lanes:
    """Like `minimum`, but a NaN on either side gives way to a number."""
    return np.where(np.isnan(x), y, minimum(x, y))


def maximum_number(x: Lanes, y: Lanes) -> Lanes:
    return np.where(np.isnan(x), y, maximum(x, y))


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c, rounded once.

    The product of narrower floats is exact in float64 but the sum is not, and rounding it twice can
    be wrong. Rounding it first to odd (Boldo and Melquiond, 2008) makes the second rounding right.
    """
    if a.dtype == np.float64:
        return np.asarray(_c_fma()(a, b, c))
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)  # Knuth's two-sum; NaN if infinite.
    bits = total.view(np.int64)
    inexact = np.abs(error) > 0
    odd = (bits - (inexact & ((error < 0) != (total < 0)))) | inexact
    return np.asarray(odd).view(np.float64)


@cache
def _c_fma() -> Meaning:
    """NumPy has no fused multiply-add, and no wider type to work one out in."""
    import ctypes

    function = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fma
    function.restype, function.argtypes = ctypes.c_double, [ctypes.c_double] * 3
    return np.frompyfunc(function, 3, 1)


def quotient(a: Lanes, b: Lanes) -> Lanes:
    """Of unsigned integers. Dividing by zero sets every bit."""
    return np.where(b == 0, ~b, a // (b | (b == 0)))


def signed_quotient(a: Lanes, b: Lanes) -> Lanes:
    """Truncates. Dividing by zero sets every bit, and the lowest integer over -1 wraps round."""
    magnitude = quotient(*[np.abs(as_signed(x)).view(x.dtype) for x in (a, b)])
    return np.where((as_signed(a ^ b) < 0) & (b != 0), -magnitude, magnitude)


def remainder(divide: Meaning) -> Meaning:
    """It takes the sign of `a`, and is `a` itself when `b` is zero."""
    return lambda a, b: a - divide(a, b) * b


def high_product(a: Lanes, b: Lanes) -> Lanes:
    """The upper half of an unsigned product, by long multiplication on half-width digits."""
    half = 4 * a.itemsize
    mask = (1 << half) - 1
    first = (a >> half) * (b & mask) + ((a & mask) * (b & mask) >> half)
    second = (a & mask) * (b >> half) + (first & mask)
    return np.asarray((a >> half) * (b >> half) + (first >> half) + (second >> half))


def signed_high_product(a: Lanes, b: Lanes) -> Lanes:
    """Read as unsigned, a negative factor is too large by 2ⁿ, which adds the other to this half."""
    return np.asarray(high_product(a, b) - b * (as_signed(a) < 0) - a * (as_signed(b) < 0))


def saturate(sign: str) -> Meaning:
    """Float to integer: truncates, clamps to the range, and turns NaN into 0."""

    def convert(x: Lanes, to: Any) -> Lanes:
        limits, x = np.iinfo(f"{sign}{np.dtype(to).itemsize}"), x.astype(np.float64)
        too_high = x >= float(limits.max + 1)  # The maximum itself may not be a float.
        inside = np.where(too_high | (x != x), 0, np.maximum(x, float(limits.min)))
        return np.where(too_high, limits.dtype.type(limits.max), inside.astype(limits.dtype))

    return convert


def find_msb(a: Lanes) -> Lanes:
    """Copy the highest set bit into all below it, and count."""
    for shift in 1, 2, 4, 8, 16, 32:
        a = a | a >> shift
    return np.asarray(np.bitwise_count(a).astype(np.int32) - 1)


def reverse_bits(a: Lanes) -> Lanes:
    for shift, divisor in (1, 3), (2, 5), (4, 17):
        mask = np.iinfo(a.dtype).max // divisor  # 0x55…, 0x33… and 0x0F…
        a = (a >> shift) & mask | (a & mask) << shift
    return a.byteswap()


class Shladd(IntFlag):
    NEGATE_SHIFTED = 1
    NEGATE_ADDEND = 2


def shladd(a: Lanes, count: Lanes, b: Lanes, flags: Lanes) -> Lanes:
    """±(a << count) ± b."""
    a = np.where(flags & int(Shladd.NEGATE_SHIFTED), -a, a)
    return np.asarray((a << (count & 31)) + np.where(flags & int(Shladd.NEGATE_ADDEND), -b, b))


class Xmad(IntFlag):
    HIGH_A = 1  # Multiply the high half of a, not the low one.
    HIGH_B = 2
    PSL = 4  # Shift the product left by 16.
    MRG = 8  # Replace the top half of the result by the low half of b.
    CBCC = 16  # Also add b shifted left by 16.


def xmad(a: Lanes, b: Lanes, c: Lanes, flags: Lanes) -> Lanes:
    """A 16-bit half of a times one of b, plus c."""

    def pick(flag: Xmad, on: Lanes, off: Lanes) -> Lanes:
        return np.where(flags & int(flag), on, off)

    product = pick(Xmad.HIGH_A, a >> 16, a & 0xFFFF) * pick(Xmad.HIGH_B, b >> 16, b & 0xFFFF)
    total = pick(Xmad.PSL, product << 16, product) + pick(Xmad.CBCC, c + (b << 16), c)
    return pick(Xmad.MRG, total & 0xFFFF | b << 16, total)
