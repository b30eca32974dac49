"""Expressions as text, with the parentheses that they or their readers need."""

import math
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glslc.ir.ops import F32, OPS, bits_float, bits_signed, float_bits, fold
from glslc.ir.types import Base, Numeric, numeric
from glslc.lowering.to_glsl.dialect import Dialect

# From the loosest to the tightest (section 5.1).
Level = IntEnum("Level", "SELECT OR XOR AND BITS EQUALITY ORDER SHIFT SUM PRODUCT UNARY POSTFIX")

_LEVELS = {
    symbol: level
    for level, symbols in {
        Level.OR: "||",
        Level.XOR: "^^",
        Level.AND: "&&",
        Level.BITS: "| ^ &",
        Level.EQUALITY: "== !=",
        Level.ORDER: "< <= > >=",
        Level.SHIFT: "<< >>",
        Level.SUM: "+ -",
        Level.PRODUCT: "* / %",
    }.items()
    for symbol in symbols.split()
}
# Operands looser than these get parentheses that GLSL does not need, but most readers do.
_CLEAR = {
    Level.OR: Level.BITS,
    Level.XOR: Level.BITS,
    Level.BITS: Level.UNARY,
    Level.EQUALITY: Level.SHIFT,
    Level.SHIFT: Level.UNARY,
}
_ASSIGNING = (Level.BITS, Level.SHIFT, Level.SUM, Level.PRODUCT)
_COLOUR = re.compile(r"tex\w*\(|\w*(?:[Cc]ol|rgb)\w*$")
_INT_MIN = 0x80000000


class Text(NamedTuple):
    """An expression's text. For a binary operation, `parts` are its sides and its symbol."""

    text: str
    level: Level = Level.POSTFIX
    parts: tuple[str, ...] = ()

    def at(self, level: int) -> str:
        """The text, in parentheses if it binds less tightly than `level`."""
        return self.text if self.level >= level else f"({self.text})"


def unary(symbol: str, operand: Text) -> Text:
    return Text(symbol + operand.at(Level.POSTFIX), Level.UNARY)


def binary(left: Text, symbol: str, right: Text) -> Text:
    level = _LEVELS[symbol]
    floor = _CLEAR.get(level, level + 1)
    is_chain = left.parts[1:2] == (symbol,) if level in _CLEAR else left.level == level
    text = f"{left.text if is_chain else left.at(floor)} {symbol} {right.at(floor)}"
    return Text(text, level, (left.text, symbol, right.text))


def select(condition: Text, then: Text, otherwise: Text) -> Text:
    return Text(f"{condition.at(Level.OR)} ? {then.at(Level.OR)} : {otherwise.text}", Level.SELECT)


def call(name: object, arguments: Iterable[Text]) -> Text:
    return Text(f"{name}({', '.join([argument.text for argument in arguments])})")


def assignment(target: str, value: Text) -> str:
    if value.level not in _ASSIGNING or value.parts[:1] != (target,):
        return f"{target} = {value.text}"
    _, symbol, right = value.parts
    if symbol in "+-" and right in ("1", "1u"):
        return target + symbol * 2
    return f"{target} {symbol}= {right}"


def part(whole: Text, type: Numeric, components: Sequence[int]) -> Text:
    """Scalars of a value: all of them, or up to four from one column."""
    if list(components) == list(range(type.size)):
        return whole
    if type.is_scalar:
        return call(numeric(type.base, len(components)), [whole])
    if type.is_matrix:
        column = Text(f"{whole.at(Level.POSTFIX)}[{components[0] // type.rows}]")
        return part(column, type.element, [each % type.rows for each in components])
    if len(components) > 1 and len(set(components)) == 1:
        return call(numeric(type.base, len(components)), [part(whole, type, components[:1])])
    letters = "rgba" if _COLOUR.match(whole.text) else "xyzw"
    return Text(f"{whole.at(Level.POSTFIX)}.{''.join([letters[each] for each in components])}")


def literals(type: Numeric, bits: Sequence[int], dialect: Dialect, must_fold: bool = False) -> Text:
    """A constant scalar, vector or matrix."""
    diagonal = [bits[0] * (i % type.rows == i // type.rows) for i in range(type.size)]
    if list(bits) == (diagonal if type.is_matrix else [bits[0]] * type.size):
        bits = bits[:1]
    scalars = [literal(type.base, each, dialect, must_fold) for each in bits]
    return scalars[0] if type.is_scalar else call(type, scalars)


def literal(base: Base, bits: int, dialect: Dialect, must_fold: bool = False) -> Text:
    """glslang does not fold bit casts, so a constant expression (`must_fold`) avoids them."""
    match base:
        case Base.BOOL:
            return Text("true" if bits else "false")
        case Base.UINT:
            return Text(f"{bits}u" if bits >> 16 == 0 else f"0x{bits:X}u")
        case Base.INT if bits == _INT_MIN:
            return binary(Text("-2147483647"), "-", Text("1"))
        case Base.INT:
            return _signed(str(bits_signed(bits)))
    value = bits_float(bits)
    if math.isfinite(value):
        shortest = repr(float(str(np.float32(value))))
        return _signed(shortest if float_bits(float(shortest)) == bits else repr(value))
    has_casts = dialect.overloads("intBitsToFloat") and dialect.is_modern
    if has_casts and not (must_fold and is_quotient(bits)):
        for name, sign in ("uintBitsToFloat", Base.UINT), ("intBitsToFloat", Base.INT):
            if not dialect.hides(name):
                return call(name, [literal(sign, bits, dialect)])
    return binary(Text("0.0" if math.isnan(value) else str(np.sign(value))), "/", Text("0.0"))


def is_quotient(bits: int) -> bool:
    """Whether a division of two literals gives this float, as it does all but most NaNs."""
    return not math.isnan(bits_float(bits)) or bits == fold(OPS["fdiv"], (F32,) * 3, 0, 0)


def _signed(text: str) -> Text:
    return Text(text, Level.UNARY if text[0] == "-" else Level.POSTFIX)
