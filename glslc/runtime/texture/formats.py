"""Which arrays suit which opaque types: their axes, their channels and their element type."""

import re
from typing import Any, NamedTuple

import numpy as np

from glslc.frontend.library.descriptor import AXES, MAX_TEXELS, Encoding, Narrowing
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.types import Base, Opaque

FACES = 6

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

_IMAGE_FORMAT = re.compile(r"(r|rg|rgba)(8|16|32)(f|i|ui|_snorm|)")
_ELEMENTS = {"f": "float", "i": "int", "ui": "uint", "_snorm": "int", "": "uint"}
_PACKED_FORMATS = {
    "r11f_g11f_b10f": (3, Narrowing.R11F_G11F_B10F),
    "rgb10_a2": (4, Narrowing.RGB10_A2),
    "rgb10_a2ui": (4, Narrowing.RGB10_A2),
}
_INTEGER_RANGES = {1: Narrowing.BYTE_RANGE, 2: Narrowing.SHORT_RANGE}
_FLOAT_RANGES = {"u": Narrowing.UNORM_RANGE, "i": Narrowing.SNORM_RANGE, "f": Narrowing.HALF_RANGE}


class Extent(NamedTuple):
    """The size of each axis, or 1 if it is absent. For a cube map `layers` counts whole cubes."""

    layers: int
    depth: int
    height: int
    width: int
    channels: int

    def halved(self) -> "Extent":
        depth, height, width = [max(size // 2, 1) for size in self[1:4]]
        return self._replace(depth=depth, height=height, width=width)


class ImageFormat(NamedTuple):
    """A layout qualifier such as `rgba8`. A packed format is stored as 32-bit channels."""

    name: str
    channels: int
    dtype: str


def widest(base: Base) -> str:
    return next(iter(ENCODINGS[base]))


def axis_names(type: Opaque) -> list[str]:
    """The axes of an array for this type, before its channels."""
    names = ["depth", "height", "width"][-AXES[type.dimension] :]
    names += ["samples"] * (type.dimension == "2DMS")
    return ["layers"] * type.arrayed + ["faces"] * (type.dimension == "Cube") + names


def extent(type: Opaque, shape: tuple[int, ...]) -> Extent:
    """Name the axes of an array, or raise UsageError if its shape does not suit the type."""
    names = axis_names(type)
    sizes = dict(zip([*names, "channels"], shape, strict=False))
    sizes["depth"] = sizes.get("samples", sizes.get("depth", 1))  # As in a descriptor.
    found = Extent(*[sizes.get(name, 1) for name in Extent._fields])
    is_cube = type.dimension == "Cube"
    if (
        len(shape) - len(names) not in (0, 1)
        or found.channels > 4
        or 0 in shape
        or (is_cube and (sizes["faces"] != FACES or found.height != found.width))
    ):
        axes = ", ".join(names).replace("faces, height, width", f"{FACES}, size, size")
        raise UsageError(
            f"{type} expects an array of shape ({axes}, channels) with 1 to 4 channels, not {shape}"
        )
    if np.prod(shape[: len(names)]) > MAX_TEXELS // 2:
        raise UsageError(f"{type} expects at most {MAX_TEXELS // 2:,} texels, not shape {shape}")
    return found


def stored_dtype(type: Opaque, dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The element type that a kernel reads: the array's own, with 64 bits narrowed to 32."""
    if dtype.name in ENCODINGS[type.base]:
        return np.dtype(dtype.name)
    if dtype.itemsize == 8 and dtype.kind in ("f" if type.base is Base.FLOAT else "iu"):
        return np.dtype(widest(type.base))
    raise UsageError(f"{type} expects an array of {', '.join(ENCODINGS[type.base])}, not {dtype}")


def image_format(type: Opaque, qualifiers: Qualifiers) -> ImageFormat | None:
    for name in qualifiers.layout:
        if name in _PACKED_FORMATS:
            return ImageFormat(name, _PACKED_FORMATS[name][0], widest(type.base))
        if match := _IMAGE_FORMAT.fullmatch(name):
            return ImageFormat(name, len(match[1]), _ELEMENTS[match[3]] + match[2])
    return None


def narrowing(type: Opaque, format: ImageFormat, dtype: np.dtype[Any]) -> Narrowing:
    """How a store keeps an array of `dtype` to the values that the image's format can hold."""
    if format.name in _PACKED_FORMATS:
        return _PACKED_FORMATS[format.name][1]
    own = np.dtype(format.dtype)
    if dtype == own:
        return Narrowing.KEEP
    return _FLOAT_RANGES[own.kind] if type.base is Base.FLOAT else _INTEGER_RANGES[own.itemsize]
