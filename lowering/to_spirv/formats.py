"""The shapes and texel formats of images, as SPIR-V names them."""

from glslc.ir.qualifiers import Qualifiers
from glslc.ir.types import Opaque, Resource
from glslc.lowering.to_spirv.encoding import Literal, enumerant, integer
from glslc.lowering.to_spirv.grammar import numbers

_DIMENSIONS = {"2DRect": "Rect", "2DMS": "2D"}
# GLSL's `rg16_snorm` is `Rg16Snorm`.
_FORMATS = {name.lower(): name for name in numbers("ImageFormat")}
_BASIC_FORMATS = ("Unknown", "Rgba32", "Rgba16f", "Rgba16i", "Rgba16ui", "Rgba8", "R32")


def format_of(qualifiers: Qualifiers) -> str:
    """The format that an image is declared with, or an empty string."""
    names = [_FORMATS.get(word.replace("_", "")) for word in qualifiers.layout]
    return next(filter(None, names), "")


def image_operands(type: Opaque, format: str) -> list[Literal]:
    """The operands of OpTypeImage after the type of a texel."""
    is_storage = type.resource is Resource.IMAGE
    flags = (
        type.shadow,
        type.arrayed,
        type.dimension == "2DMS",
        1 + (is_storage or type.is_subpass_input),
    )
    shape = _DIMENSIONS.get(type.dimension, type.dimension)
    dimension = enumerant("Dim", "SubpassData" if type.is_subpass_input else shape)
    format_operand = enumerant("ImageFormat", format or "Unknown")
    return [dimension, *[integer(int(flag)) for flag in flags], format_operand]


def image_capabilities(type: Opaque, format: str) -> list[str]:
    is_storage = type.resource is Resource.IMAGE
    shape = _DIMENSIONS.get(type.dimension, type.dimension)
    shape = "CubeArray" if shape == "Cube" and type.arrayed else shape
    found = ["InputAttachment"] * type.is_subpass_input
    if shape in ("1D", "Rect", "Buffer", "CubeArray"):
        found.append(("Image" if is_storage else "Sampled") + shape)
    if is_storage and type.dimension == "2DMS":
        found += ["StorageImageMultisample", *["ImageMSArray"] * type.arrayed]
    if format and not format.startswith(_BASIC_FORMATS):
        found.append("StorageImageExtendedFormats")
    return found
