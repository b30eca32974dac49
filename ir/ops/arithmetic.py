"""The meanings of those ops that take more than a line of NumPy.

Integers arrive as uint32 arrays whatever their sign. Where GLSL leaves a result undefined, the
choice made here is the one that glslc documents.
"""

from collections.abc import Callable
from enum import IntFlag
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Lanes: TypeAlias = NDArray[Any]
Meaning: TypeAlias = Callable[..., Any]


def signed(function: Meaning) -> Meaning:
    """Apply `function` to the operands read as signed. Its result is cast back by the caller."""
    return lambda *operands: function(*[x.view(np.int32) for x in operands])


def minimum(x: Lanes, y: Lanes) -> Lanes:
    return np.where(y < x, y, x)


def maximum(x: Lanes, y: Lanes) -> Lanes:
    return np.where(x < y, y, x)


def fma(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    """a × b + c, rounded once.

    The product is exact in float64 but the sum is not, and rounding it twice can be wrong.
    Rounding it first to odd (Boldo and Melquiond, 2008) makes the second rounding right.
    """
    product, addend = a.astype(np.float64) * b, c.astype(np.float64)
    total = product + addend
    part = total - product
    error = (product - (total - part)) + (addend - part)  # Knuth's two-sum; NaN if infinite.
    bits = total.view(np.int64)
    inexact = np.abs(error) > 0
    odd = (bits - (inexact & ((error < 0) != (total < 0)))) | inexact
    return np.asarray(odd).view(np.float64)


def quotient(a: Lanes, b: Lanes) -> Lanes:
    """Truncates. Dividing by zero sets every bit, and INT_MIN / -1 wraps to INT_MIN."""
    return np.where(b == 0, -1, (a / np.where(b == 0, 1, b)).astype(np.int64))


def remainder(a: Lanes, b: Lanes) -> Lanes:
    """Takes the sign of `a`, and is `a` itself when `b` is zero."""
    return np.asarray(a - quotient(a, b) * b)


def high_product(a: Lanes, b: Lanes) -> Lanes:
    return (a.astype(np.int64) * b) >> 32


def saturate(low: int, high: int) -> Meaning:
    """Float to integer: truncates, clamps to the range, and turns NaN into 0."""
    return lambda x: np.clip(np.where(x == x, x, 0).astype(np.float64), low, high).astype(np.int64)


def find_msb(a: Lanes) -> Lanes:
    return np.asarray(np.frexp(a.astype(np.float64))[1] - 1)


def reverse_bits(a: Lanes) -> Lanes:
    for shift, mask in (1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F):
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
