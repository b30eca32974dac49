"""Formats a shader's values as text, for `debugPrintfEXT`, traces and messages."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice
from re import Match
from typing import Any

import numpy as np

from glslc.ir.ops import bits_float, bits_signed
from glslc.ir.ssa.launch import Words
from glslc.ir.tree.reports import CONVERSION, FLOAT_LETTERS
from glslc.ir.types import Array, Base, Numeric, Struct, Type

_HEX_PLACES = 6  # The hexadecimal digits that the 23 bits of a mantissa need.


def printf(format: str, words: Iterable[int]) -> str:
    """The text that C's `printf` gives for these words, with commas between a vector's parts."""
    rest = iter(words)

    def convert(match: Match[str]) -> str:
        if match["percent"]:
            return "%"
        scalars = islice(rest, int(match["count"] or 1))
        return ", ".join(_convert(match, bits) for bits in scalars)

    return CONVERSION.sub(convert, format)


def _convert(conversion: Match[str], bits: int) -> str:
    """One scalar. Python's own `%` differs from C's in several corners, so it only makes digits."""
    flags, letter = conversion["flags"], conversion["letter"].lower()
    precision = None if conversion["precision"] is None else int(conversion["precision"] or 0)
    if letter in FLOAT_LETTERS:
        value = bits_float(bits)
        prefix, digits = _float_digits(abs(value), letter, precision, "#" in flags)
        is_negative = bits_signed(bits) < 0 and not math.isnan(value)  # A NaN's sign may vary.
        may_pad_with_zeros = math.isfinite(value)
    else:
        whole = bits_signed(bits) if letter in "di" else bits
        prefix, digits = _integer_digits(abs(whole), letter, precision, "#" in flags)
        is_negative, may_pad_with_zeros = whole < 0, precision is None
    if letter not in "oux":
        prefix = ("-" if is_negative else "+" if "+" in flags else " " * (" " in flags)) + prefix
    width = int(conversion["width"] or 0)
    if "0" in flags and "-" not in flags and may_pad_with_zeros:
        digits = digits.rjust(width - len(prefix), "0")
    text = (prefix + digits).ljust(width) if "-" in flags else (prefix + digits).rjust(width)
    return text.upper() if conversion["letter"].isupper() else text


def _integer_digits(
    value: int, letter: str, precision: int | None, alternate: bool
) -> tuple[str, str]:
    """The prefix and the digits of a value that is not negative."""
    digits = format(value, letter if letter in "ox" else "d").lstrip("0")
    digits = digits.zfill(1 if precision is None else precision)
    if alternate and letter == "o" and not digits.startswith("0"):
        digits = "0" + digits
    return "0x" if alternate and letter == "x" and value else "", digits


def _float_digits(
    value: float, letter: str, precision: int | None, alternate: bool
) -> tuple[str, str]:
    """The prefix and the digits of a value that is not negative."""
    if not math.isfinite(value):
        return "", str(value)
    if letter != "a":
        return "", format(
            value, f"{'#' * alternate}.{6 if precision is None else precision}{letter}"
        )
    exponent = math.frexp(value)[1] - 1 if value else 0
    places = _HEX_PLACES if precision is None else min(precision, _HEX_PLACES)
    digits = f"{round(math.ldexp(value, 4 * places - exponent)):0{places + 1}x}"
    fraction = digits[1:].rstrip("0").ljust(precision or 0, "0")
    return "0x", f"{digits[0]}{'.' if fraction or alternate else ''}{fraction}p{exponent:+}"


def literal(type: Type, words: Words) -> str:
    """A value as a GLSL constructor, with the fewest digits that identify each float."""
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
