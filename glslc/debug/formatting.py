"""Formats a shader's values as text, for `debugPrintfEXT`, traces and messages."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from re import Match

import numpy as np

from glslc.ir.ops import I32, KINDS, bits_float, bits_signed, from_bits, to_bits
from glslc.ir.tree.reports import CONVERSION, FLOAT_LETTERS
from glslc.ir.types import Array, Base, Numeric, Struct, Type

_HEX_PLACES = 13  # The hexadecimal digits that the 52 bits of a double's mantissa need.


def printf(format: str, bases: Iterable[Base], bits: Iterable[int]) -> str:
    """The text that C's `printf` gives for these scalars, with commas between a vector's parts.

    Each value's own type gives its width, so the `l` of `%lu` changes nothing.
    """
    rest, text, end = zip(bases, bits, strict=True), "", 0
    for match in re.finditer(CONVERSION, format):
        text, end = text + format[end : match.start()], match.end()
        if match["percent"]:
            text += "%"
            continue
        scalars = list(islice(rest, int(match["count"] or 1)))
        text += ", ".join(_convert(match, *each) for each in scalars)
        if scalars[0][0].width == 64 and not match["long"] and format.startswith("ul", end - 1):
            end += 1  # Vulkan also spells `%lu` as `%ul`.
    return text + format[end:]


def _convert(conversion: Match[str], base: Base, bits: int) -> str:
    """One scalar. Python's own `%` differs from C's in several corners, so it only makes digits."""
    flags, letter = conversion["flags"], conversion["letter"].lower()
    precision = None if conversion["precision"] is None else int(conversion["precision"] or 0)
    kind = KINDS[base]
    if letter in FLOAT_LETTERS:
        value = bits_float(bits, kind)
        prefix, digits = _float_digits(abs(value), letter, precision, "#" in flags)
        is_negative = bits_signed(bits, kind) < 0 and not math.isnan(value)  # A NaN's may vary.
        may_pad_with_zeros = math.isfinite(value)
    else:
        if kind.width < 32:  # As in C, a narrow integer is passed as an int.
            bits, kind = to_bits(bits_signed(bits, kind) if base.is_signed else bits, I32), I32
        whole = bits_signed(bits, kind) if letter in "di" else bits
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


def literal(type: Type, bits: Iterable[int]) -> str:
    """A value as a GLSL constructor, with the fewest digits that identify each float."""
    return _literal(type, iter(bits))


def _literal(type: Type, bits: Iterator[int]) -> str:
    match type:
        case Numeric():
            parts = [scalar(type.base, each) for each in islice(bits, type.size)]
            if type.is_scalar:
                return parts[0]
        case Array():
            parts = [_literal(type.element, bits) for _ in range(type.length or 0)]
        case Struct():
            parts = [_literal(member.type, bits) for member in type.members]
        case _:
            list(islice(bits, type.size))
            return str(type)
    return f"{type}({', '.join(parts)})"


def scalar(base: Base, bits: int) -> str:
    kind = KINDS[base]
    if base.is_float:
        (value,) = from_bits(bits, kind)
        # The fewest digits would show the largest half, 65504, as 65500.
        return str(np.float32(value) if kind.width == 16 and abs(value) >= 1000 else value)
    if base is Base.BOOL:
        return "true" if bits else "false"
    return str(bits_signed(bits, kind)) if base.is_signed else f"{bits}u"
