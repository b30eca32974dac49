"""Makes a declaration that is written for 32-bit types serve the other widths.

At a width of 16, `float` means `float16_t`, `ivec2` means `i16vec2` and `1.0` means `1.0hf`. A name
with a width in it, such as `int32_t`, keeps its meaning, and so does an integer literal.
A body may also use `WIDTH`, and the `MANTISSA_BITS` and `EXPONENT_BIAS` of the float of that width.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from glslc.frontend.library.generics import Binding, substitute
from glslc.ir import versions
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base, Numeric, Type, numeric
from glslc.ir.versions import Language

Widths: TypeAlias = tuple[int, ...]

AS_WRITTEN = 32
WIDTHS = (AS_WRITTEN, 16, 64, 8)  # In the order in which they are searched.


class _FloatFormat(NamedTuple):
    suffix: str
    mantissa_bits: int
    exponent_bias: int


_FLOATS = {
    16: _FloatFormat("hf", 10, 15),
    32: _FloatFormat("", 23, 127),
    64: _FloatFormat("lf", 52, 1023),
}
_FLOAT_LITERAL = re.compile(r"\b\d+\.\d+(e-?\d+)?")
_ARITHMETIC = {
    Base.INT8: versions.INT8,
    Base.UINT8: versions.INT8,
    Base.INT16: versions.INT16,
    Base.UINT16: versions.INT16,
    Base.INT64: versions.INT64,
    Base.UINT64: versions.INT64,
    Base.FLOAT16: versions.FLOAT16,
    Base.DOUBLE: versions.DOUBLE,
}


def widths_of(types: Iterable[Type]) -> Widths:
    """The widths at which to look for a function that takes arguments of these types."""
    found = {type.base.width for type in types if isinstance(type, Numeric)}
    return tuple([width for width in WIDTHS if width == AS_WRITTEN or width in found])


def has_arithmetic(language: Language, types: Iterable[Type]) -> bool:
    """Whether a dialect can compute with all of these types, and not just store them."""
    bases = {type.base for type in types if isinstance(type, Numeric)}
    return all(language.has(_ARITHMETIC[base]) for base in bases if base in _ARITHMETIC)


def resize_signature(text: str, width: int) -> str | None:
    """A concrete signature at a width, or None if it has no instance of its own there."""
    if width == AS_WRITTEN:
        return text
    if width not in _FLOATS and substitute(text, _renaming(Base.FLOAT, Base.DOUBLE)) != text:
        return None
    resized = substitute(text, _binding(width))
    return None if resized == text else resized


def resize_body(text: str, width: int) -> str:
    if width in _FLOATS:
        text = _FLOAT_LITERAL.sub(rf"\g<0>{_FLOATS[width].suffix}", text)
    return substitute(text, _binding(width))


@cache
def _binding(width: int) -> Binding:
    binding = {"WIDTH": str(width)}
    if format := _FLOATS.get(width):
        binding["MANTISSA_BITS"] = str(format.mantissa_bits)
        binding["EXPONENT_BIAS"] = str(format.exponent_bias)
    for base in _ARITHMETIC:
        if base.width == width:
            plain = Base.FLOAT if base.is_float else Base.INT if base.is_signed else Base.UINT
            binding |= _renaming(plain, base)
    return binding


@cache
def _renaming(old: Base, new: Base) -> Binding:
    names = {str(numeric(old, rows)): str(numeric(new, rows)) for rows in (1, 2, 3, 4)}
    if old.is_float:
        shapes = [columns + rows for columns in "234" for rows in ("", "x2", "x3", "x4")]
        names |= {f"mat{shape}": f"{new.prefix}mat{shape}" for shape in shapes}
    return names
