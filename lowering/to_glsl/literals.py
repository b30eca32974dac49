"""Writes constants of every type, so that reading them gives the same bits."""

import math
from collections.abc import Sequence

import numpy as np

from glslc.ir.ops import F32, KINDS, OPS, Kind, bits_float, bits_signed, float_bits, fold, from_bits
from glslc.ir.types import Base, Numeric
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.syntax import Level, Text, binary, call

_SUFFIXES = {
    Base.UINT: "u", Base.INT64: "l", Base.UINT64: "ul", Base.FLOAT16: "hf", Base.DOUBLE: "lf",
}  # fmt: skip


def literals(type: Numeric, bits: Sequence[int], dialect: Dialect, must_fold: bool = False) -> Text:
    """A constant scalar, vector or matrix."""
    diagonal = [bits[0] * (i % type.rows == i // type.rows) for i in range(type.size)]
    if list(bits) == (diagonal if type.is_matrix else [bits[0]] * type.size):
        bits = bits[:1]
    if type.is_scalar:
        return literal(type.base, bits[0], dialect, must_fold)
    return call(type, [_argument(type.base, each, dialect, must_fold) for each in bits])


def literal(base: Base, bits: int, dialect: Dialect, must_fold: bool = False) -> Text:
    """glslang does not fold bit casts, so a constant expression (`must_fold`) avoids them."""
    text = _argument(base, bits, dialect, must_fold)
    return call(base, [text]) if _is_widened(base, dialect) else text


def is_quotient(bits: int, kind: Kind) -> bool:
    """Whether a division of two literals gives this float, as it does all but most NaNs."""
    return not math.isnan(bits_float(bits, kind)) or bits == fold(OPS["fdiv"], (kind,) * 3, 0, 0)


def _is_widened(base: Base, dialect: Dialect) -> bool:
    """Whether constants of a type are written as 32-bit literals in a constructor."""
    return base.width < 32 and (base.is_integer or bool(dialect.missing_extension(base)))


def _argument(base: Base, bits: int, dialect: Dialect, must_fold: bool) -> Text:
    """A constant as it may stand in a constructor of its type."""
    if base is Base.BOOL:
        return Text("true" if bits else "false")
    if not base.is_float:
        return _integer(base, bits)
    if _is_widened(base, dialect):
        base, bits = Base.FLOAT, fold(OPS["f2f"], (F32, KINDS[base]), bits)
    kind, suffix = KINDS[base], _SUFFIXES.get(base, "")
    value = bits_float(bits, kind)
    if math.isfinite(value):
        shortest = float(str(from_bits(bits, kind)[0]))
        is_exact = float_bits(shortest, kind) == bits and not (kind.width == 16 and value % 1 == 0)
        return _signed(f"{shortest if is_exact else value!r}{suffix}")
    if not (must_fold and is_quotient(bits, kind)) and (cast := _bit_cast(base, bits, dialect)):
        return cast
    dividend = 0.0 if math.isnan(value) else np.sign(value)
    return binary(Text(f"{dividend}{suffix}"), "/", Text(f"0.0{suffix}"))


def _integer(base: Base, bits: int) -> Text:
    suffix = _SUFFIXES.get(base, "")
    if not base.is_signed:
        return Text(f"{bits}{suffix}" if bits >> 16 == 0 else f"0x{bits:X}{suffix}")
    if base.width >= 32 and bits == 1 << base.width - 1:  # No literal holds its magnitude.
        return binary(Text(f"-{bits - 1}{suffix}"), "-", Text(f"1{suffix}"))
    return _signed(f"{bits_signed(bits, KINDS[base])}{suffix}")


def _bit_cast(base: Base, bits: int, dialect: Dialect) -> Text | None:
    """A float made from its bits, by a built-in that comes with the float's own type."""
    low, high = _integer(Base.UINT, bits & F32.mask), _integer(Base.UINT, bits >> 32)
    if base is Base.DOUBLE:
        ways = {"packDouble2x32": f"(uvec2({low.text}, {high.text}))"}
    elif base is Base.FLOAT16:
        ways = {"unpackFloat2x16": f"({low.text}).x"}
    else:
        signed = _integer(Base.INT, bits)
        ways = {"uintBitsToFloat": f"({low.text})", "intBitsToFloat": f"({signed.text})"}
    for name, rest in ways.items():
        if dialect.is_modern and dialect.overloads(name) and not dialect.hides(name):
            return Text(name + rest)
    return None


def _signed(text: str) -> Text:
    return Text(text, Level.UNARY if text[0] == "-" else Level.POSTFIX)
