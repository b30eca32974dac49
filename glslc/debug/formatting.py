"""The values of one invocation as text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from re import Match
from typing import Any

import numpy as np

from glslc.ir.ops import bits_float, bits_signed
from glslc.ir.ssa.launch import Words
from glslc.ir.tree.reports import CONVERSION, FLOAT_LETTERS
from glslc.ir.types import Array, Base, Numeric, Struct, Type


def printf(format: str, words: Iterable[int]) -> str:
    rest = iter(words)

    def convert(match: Match[str]) -> str:
        if match["percent"]:
            return "%"
        scalars = islice(rest, int(match["count"] or 1))
        return ", ".join(_convert(match["style"], match["letter"], bits) for bits in scalars)

    return CONVERSION.sub(convert, format)


def _convert(style: str, letter: str, bits: int) -> str:
    if letter in "aA":
        text = bits_float(bits).hex()
        return text.upper() if letter == "A" else text
    if letter in FLOAT_LETTERS:
        return f"%{style}{letter}" % bits_float(bits)
    return f"%{style}{letter}" % (bits_signed(bits) if letter in "di" else bits)


def literal(type: Type, words: Words) -> str:
    """As GLSL would construct it, with the fewest digits that tell each float apart."""
    return _literal(type, iter(words))


def _literal(type: Type, words: Iterator[Any]) -> str:
    match type:
        case Numeric():
            parts = [scalar(type.base, word) for word in islice(words, type.size)]
            if type.is_scalar:
                return parts[0]
        case Array():
            parts = [_literal(type.element, words) for _ in range(type.length or 0)]
        case Struct():
            parts = [_literal(member.type, words) for member in type.members]
        case _:
            list(islice(words, type.size))
            return str(type)
    return f"{type}({', '.join(parts)})"


def scalar(base: Base, word: np.uint32) -> str:
    if base is Base.FLOAT:
        return str(word.view(np.float32))
    if base is Base.BOOL:
        return "true" if word else "false"
    return str(word.view(np.int32)) if base is Base.INT else f"{word}u"
