"""Expressions as text, with the parentheses that they or their readers need."""

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from glslc.ir.types import Numeric, numeric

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
