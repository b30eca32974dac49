"""Reads integer literals, for both the parser and the preprocessor's `#if`."""

import re

_INTEGER = re.compile(r"(?:0x([\da-f]+)|(0[0-7]*)|([1-9]\d*))(u?[ls]?)")
_MAX_DECIMAL_DIGITS = 40  # Enough to be out of every range; Python refuses to convert thousands.


def integer(text: str) -> tuple[int, str] | None:
    """The value and suffix of an integer literal, or None if the text is not one."""
    match = _INTEGER.fullmatch(text.lower())
    if not match:
        return None
    hexadecimal, octal, decimal, suffix = match.groups()
    if decimal:
        return int(decimal[:_MAX_DECIMAL_DIGITS]), suffix
    return int(octal, 8) if octal else int(hexadecimal, 16), suffix


def wrap(value: int, bits: int) -> int:
    """The signed integer with the same low bits."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half
