"""Texel formats, and the state words that name them.

Element types go by NumPy's names but NumPy is not imported, since the compile command needs the
default state of every sampler, and would take half as long again.
"""

import re
from collections.abc import Sequence

from glslc.frontend.library.descriptor import Compare, Encoding, Filter, Narrowing, StateField, Wrap
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base, Opaque, Resource

# What an array's elements mean to each kind of sampler. The 32-bit type comes first.
ENCODINGS = {
    Base.FLOAT: {
        "float32": Encoding.FLOAT,
        "float16": Encoding.FLOAT,
        "uint8": Encoding.UNORM,
        "uint16": Encoding.UNORM,
        "int8": Encoding.SNORM,
        "int16": Encoding.SNORM,
    },
    Base.INT: dict.fromkeys(["int32", "int16", "int8"], Encoding.SINT),
    Base.UINT: dict.fromkeys(["uint32", "uint16", "uint8"], Encoding.UINT),
}

_IMAGE_FORMAT = r"(r|rg|rgba)(8|16|32)(f|i|ui|_snorm|)"
_ELEMENTS = {"f": "float", "i": "int", "ui": "uint", "_snorm": "int", "": "uint"}
_PACKED_FORMATS = {
    "r11f_g11f_b10f": (3, Narrowing.R11F_G11F_B10F),
    "rgb10_a2": (4, Narrowing.RGB10_A2),
    "rgb10_a2ui": (4, Narrowing.RGB10_A2),
}
_INTEGER_RANGES = {1: Narrowing.BYTE_RANGE, 2: Narrowing.SHORT_RANGE}
_FLOAT_RANGES = {"u": Narrowing.UNORM_RANGE, "i": Narrowing.SNORM_RANGE, "f": Narrowing.HALF_RANGE}


class ImageFormat(NamedTuple):
    """A layout qualifier such as `rgba8`. A packed format is stored as 32-bit channels."""

    name: str
    channels: int
    dtype: str


def widest(base: Base) -> str:
    return next(iter(ENCODINGS[base]))


def image_format(type: Opaque, qualifiers: Qualifiers) -> ImageFormat | None:
    for name in qualifiers.layout:
        if name in _PACKED_FORMATS:
            return ImageFormat(name, _PACKED_FORMATS[name][0], widest(type.base))
        if match := re.fullmatch(_IMAGE_FORMAT, name):
            return ImageFormat(name, len(match[1]), _ELEMENTS[match[3]] + match[2])
    return None


def narrowing(type: Opaque, format: ImageFormat, dtype: str) -> Narrowing:
    """How a store keeps an array of `dtype` to the values that the image's format can hold."""
    if format.name in _PACKED_FORMATS:
        return _PACKED_FORMATS[format.name][1]
    own = format.dtype
    if dtype == own:
        return Narrowing.KEEP
    return _FLOAT_RANGES[own[0]] if type.base is Base.FLOAT else _INTEGER_RANGES[_bytes(own)]


def format_state(type: Opaque, dtype: str, channels: int) -> int:
    fields = StateField.CHANNELS, StateField.CHANNEL_BYTES, StateField.ENCODING
    return _pack(fields, [channels, _bytes(dtype), ENCODINGS[type.base][dtype]])


def sampler_state(filters: Sequence[Filter], wraps: Sequence[Wrap], compare: Compare) -> int:
    """The filters are for minifying, for magnifying and between levels. Each axis has a wrap."""
    fields = StateField.MIN_FILTER, StateField.MAG_FILTER, StateField.MIP_FILTER
    axes = StateField.WRAP_S, StateField.WRAP_T, StateField.WRAP_R
    return _pack([*fields, *axes, StateField.COMPARE], [*filters, *wraps, compare])


def default_state(type: Opaque, qualifiers: Qualifiers | None = None) -> int:
    """The state word to assume when nothing is bound: RGBA8, or 32-bit integers or depths."""
    if type.resource is Resource.COUNTER:
        return 0
    wrap = Wrap.CLAMP_TO_EDGE if type.dimension == "2DRect" else Wrap.REPEAT
    state = sampler_state([Filter.LINEAR] * 3, [wrap] * 3, Compare.LESS_EQUAL)
    if type.resource is Resource.SAMPLER:
        return state
    is_colour = type.base is Base.FLOAT and not type.shadow
    channels, dtype = 1 if type.shadow else 4, "uint8" if is_colour else widest(type.base)
    if qualifiers and (declared := image_format(type, qualifiers)):
        channels, dtype = declared.channels, declared.dtype
        state |= StateField.NARROWING.holding(narrowing(type, declared, dtype))
    return state | format_state(type, dtype, channels)


def _bytes(dtype: str) -> int:
    return int("".join(filter(str.isdigit, dtype))) // 8


def _pack(fields: Sequence[StateField], values: Sequence[int]) -> int:
    return sum(field.holding(value) for field, value in zip(fields, values, strict=True))
