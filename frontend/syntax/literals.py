"""Gives numbers and strings their values (GLSL 4.60, sections 4.1.3 and 4.1.4)."""

import math
import re

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.integers import integer, wrap
from glslc.frontend.lexer import Token
from glslc.frontend.syntax.nodes import Literal, LiteralKind, String
from glslc.ir import versions
from glslc.ir.types import Base
from glslc.ir.versions import INTEGERS, Availability, Language

_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+)((?:[lh]?f)?)")
_INTEGER_SUFFIXES = {
    "": LiteralKind.INT,
    "u": LiteralKind.UINT,
    "s": LiteralKind.INT16,
    "us": LiteralKind.UINT16,
    "l": LiteralKind.INT64,
    "ul": LiteralKind.UINT64,
}
_FLOAT_SUFFIXES = {
    "": LiteralKind.FLOAT,
    "f": LiteralKind.FLOAT,
    "lf": LiteralKind.DOUBLE,
    "hf": LiteralKind.FLOAT16,
}
_LATER_SUFFIXES = {
    "u": INTEGERS,
    "f": Availability(120, 300),
    "lf": versions.DOUBLE,
    "hf": versions.FLOAT16,
    **dict.fromkeys(("s", "us"), versions.INT16),
    **dict.fromkeys(("l", "ul"), versions.INT64),
}
# The bits in a significand, and the largest exponent as `math.frexp` counts it.
_FORMATS = {LiteralKind.FLOAT16: (11, 16), LiteralKind.FLOAT: (24, 128)}
_RANGE_IS_CHECKED = Availability(130, 300)
# The escape sequences of GL_EXT_debug_printf: a byte in hexadecimal or octal, or one character.
_ESCAPE = rb"\\(?:x([0-9a-fA-F]{1,2})|([0-7]{1,3})|(.))"
_ESCAPED = dict(zip(b"'\"?\\abfnrtv", b"'\"?\\\a\b\f\n\r\t\v", strict=True))


def nearest_float(text: str, kind: LiteralKind = LiteralKind.FLOAT) -> float:
    """The value of the given type that is nearest to a decimal number.

    Rounding to a double first errs only if that lands midway between two values of the type.
    Then the exact decimal decides.
    """
    if kind is LiteralKind.DOUBLE:
        return float(text)
    digits, largest = _FORMATS[kind]
    overflow = 2.0**largest
    value = min(float(text), overflow)
    unit = max(math.frexp(value)[1], 3 - largest) - digits
    if math.ldexp(value, -unit) % 1 == 0.5:
        from decimal import Decimal  # Rarely needed, and slow to import.

        exact, midway = Decimal(text), Decimal.from_float(value)
        if exact != midway:
            value = math.nextafter(value, math.inf if exact > midway else 0)
    value = math.ldexp(round(math.ldexp(value, -unit)), unit)
    return value if value < overflow else math.inf


def number(token: Token, language: Language, diagnostics: Diagnostics) -> Literal:
    location = token.location
    if match := _FLOAT.fullmatch(token.text.lower()):
        suffix = match[2]
        kind = _FLOAT_SUFFIXES[suffix]
        literal = Literal(location, kind, nearest_float(match[1], kind))
        if literal.value == math.inf:
            diagnostics.warning(location, f"this number is too large for a {kind}: it is infinity")
    elif parts := integer(token.text):
        value, suffix = parts
        kind = _INTEGER_SUFFIXES[suffix]
        width = Base(kind).width
        if value >> width:
            report = diagnostics.error if language.has(_RANGE_IS_CHECKED) else diagnostics.warning
            fits_long = width == 32 and not value >> 64 and language.has(versions.INT64)
            note = f"write {token.text}l for a 64-bit integer" * fits_long
            report(location, f"this integer does not fit in {width} bits", note)
        literal = Literal(location, kind, value % 2**width if "u" in suffix else wrap(value, width))
    else:
        diagnostics.garble(location, f"invalid number '{token.text}'", _advice(token.text))
        return Literal(location, LiteralKind.INT, 1)
    if (where := _LATER_SUFFIXES.get(suffix)) and not language.has(where):
        # Desktop drivers take `1.0f` in GLSL 1.10, and shaders with no #version rely on it.
        report = diagnostics.warning if suffix == "f" and not language.es else diagnostics.garble
        report(location, f"the suffix '{suffix}' {language.lacks(where)}")
    return literal


def _advice(text: str) -> str:
    if text.isdigit():
        return "a leading 0 makes an integer octal"
    if text[:-1].isdigit() and text[-1] in "fF":
        return f"a float needs a point or an exponent: {text[:-1]}.0"
    return ""


def string(token: Token, diagnostics: Diagnostics) -> String:
    if not re.fullmatch(r'"(?:[^"\\]|\\.)*+"', token.text):
        diagnostics.error(token.location, "this string is never closed")

    def unescape(match: re.Match[bytes]) -> bytes:
        hexadecimal, octal, character = match.groups()
        if not character:
            return bytes([int(hexadecimal, 16) if hexadecimal else int(octal, 8) & 0xFF])
        if character[0] not in _ESCAPED:
            shown = match[0].decode(errors="replace")
            note = "write '\\\\' for a backslash"
            diagnostics.tolerate(token.location, f"unknown escape sequence '{shown}'", note)
        return bytes([_ESCAPED.get(character[0], character[0])])

    # As in C, a string is bytes that end at the first zero. They are read as UTF-8.
    value = re.sub(_ESCAPE, unescape, token.text[1:-1].encode(errors="replace")).partition(b"\0")[0]
    return String(token.location, value.decode(errors="backslashreplace"))
