"""Rules for declaring samplers, images and atomic counters (sections 4.1.7, 4.4.6 and 4.4.7)."""

from glslc.frontend.check import builtins, features
from glslc.frontend.check.context import Analysis
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Base, Opaque, Resource, Type, innermost

_CHANNELS = ("rgba", "rg", "r")
_FLOAT_SIZES = ("32f", "16f", "16", "8", "16_snorm", "8_snorm")
FORMATS = {
    **{f"{channels}{size}": Base.FLOAT for channels in _CHANNELS for size in _FLOAT_SIZES},
    **{f"{channels}{size}i": Base.INT for channels in _CHANNELS for size in (32, 16, 8)},
    **{f"{channels}{size}ui": Base.UINT for channels in _CHANNELS for size in (32, 16, 8)},
    "r11f_g11f_b10f": Base.FLOAT,
    "rgb10_a2": Base.FLOAT,
    "rgb10_a2ui": Base.UINT,
}
ATOMIC_FORMATS = {"r32f", "r32i", "r32ui"}
ES_FORMATS = ATOMIC_FORMATS | {
    f"rgba{size}"
    for size in ("32f", "16f", "8", "8_snorm", "32i", "16i", "8i", "32ui", "16ui", "8ui")
}


def resource_of(type: Type) -> Resource | None:
    type = innermost(type)
    return type.resource if isinstance(type, Opaque) else None


def check_format(cx: Analysis, type: Type, qualifiers: Qualifiers, at: Location) -> None:
    image = innermost(type)
    for format in qualifiers.layout.keys() & FORMATS:
        if not isinstance(image, Opaque) or image.resource is not Resource.IMAGE:
            cx.error(at, f"the format '{format}' is for images, not for {type}")
        elif FORMATS[format] is not image.base:
            cx.error(
                at, f"the format '{format}' holds {FORMATS[format]}, but {image} gives {image.base}"
            )


def check_uniform(cx: Analysis, variable: Variable) -> None:
    """The rules that depend on whether a uniform outside a block is opaque, and of what kind."""
    resource, layout, at = resource_of(variable.type), variable.qualifiers.layout, variable.location
    if resource is None and layout.keys() & {"binding", "set"}:
        cx.error(at, f"only blocks and opaque types have a binding, not {variable.type}")
    if resource is not Resource.COUNTER and "offset" in layout:
        cx.error(at, "outside a block, only an atomic_uint has an offset")
    is_attachment = isinstance(type := innermost(variable.type), Opaque) and type.is_subpass_input
    if is_attachment:
        if cx.language.stage not in (Stage.FRAGMENT, None):
            cx.reject(at, f"only a fragment shader can have a {type}")
        if "input_attachment_index" not in layout:
            cx.error(at, f"a {type} needs layout(input_attachment_index = ...)")
    elif "input_attachment_index" in layout:
        cx.error(at, f"only a subpassInput has an input_attachment_index, not {variable.type}")
    if resource is Resource.IMAGE:
        _check_image(cx, variable)
    elif resource is Resource.COUNTER:
        offset = place_counters(cx, variable.qualifiers, variable.type.size // 4, at)
        variable.qualifiers = variable.qualifiers._replace(layout={**layout, "offset": offset})


def _check_image(cx: Analysis, image: Variable) -> None:
    formats, memory = image.qualifiers.layout.keys() & FORMATS, image.qualifiers.memory
    if cx.language.es and not formats:
        cx.error(image.location, f"the image '{image.name}' needs a format, such as layout(rgba8)")
    elif not formats and "writeonly" not in memory:
        note = "give it a format, such as layout(rgba8), or make it writeonly"
        cx.require(features.UNFORMATTED_IMAGES, image.location, note)
    elif cx.language.es and not (formats & ATOMIC_FORMATS or memory & {"readonly", "writeonly"}):
        cx.error(image.location, f"an image of format {min(formats)} must be readonly or writeonly")


def place_counters(cx: Analysis, qualifiers: Qualifiers, count: int, at: Location) -> int:
    """The offset of the first of `count` counters. The next declared will follow them."""
    cx.require(features.ATOMIC_COUNTERS, at)
    binding, offset = qualifiers.layout.get("binding"), qualifiers.layout.get("offset")
    if binding is None:
        cx.error(at, "an atomic_uint needs layout(binding = ...)")
        return 0
    if binding >= (bindings := builtins.limit("gl_MaxAtomicCounterBindings")):
        cx.error(at, f"the binding of an atomic_uint must be below {bindings}")
    if "location" in qualifiers.layout:
        cx.error(at, "an atomic_uint has no location")
    if offset is None:
        offset = cx.counter_offsets.get(binding, 0)
    elif offset % WORD:
        cx.error(at, f"the offset of an atomic_uint must be a multiple of {WORD}")
    cx.counter_offsets[binding] = offset + count * WORD
    return offset
