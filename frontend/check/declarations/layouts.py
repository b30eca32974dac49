"""Layout qualifiers (section 4.4): which exist, where, and since when."""

from collections.abc import Sequence, Set

from glslc.frontend.check import features
from glslc.frontend.check.builtin_table import INVOCATIONS
from glslc.frontend.check.context import Analysis, LayoutValues, recovering
from glslc.frontend.check.declarations import sites
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.check.expressions import constant_integer
from glslc.frontend.check.features import SEPARATE_SHADERS, Feature
from glslc.frontend.check.opaque import ES_FORMATS, FORMATS
from glslc.frontend.diagnostics import suggest
from glslc.frontend.syntax import nodes as syntax
from glslc.ir import stage
from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple
from glslc.ir.versions import ALWAYS, NEVER, SPIRV, VULKAN, Availability, TargetEnv


class _Row(NamedTuple):
    names: str  # One that takes a value ends in `=`.
    sites: Set[Site]
    availability: Availability


PACKINGS = ("shared", "packed", "std140", "std430", "scalar")
MATRIX_ORDERS = ("row_major", "column_major")
DEPTHS = ("depth_any", "depth_greater", "depth_less", "depth_unchanged")
ORIGINS = ("origin_upper_left", "pixel_center_integer")
_EXCLUSIVE = (PACKINGS, MATRIX_ORDERS, DEPTHS)  # In each, a later one replaces an earlier one.

_BLOCKS = sites.MEMORY_BLOCKS | sites.BLOCK_DEFAULTS | {sites.PUSH_CONSTANTS, sites.SHARED_BLOCK}
_IMAGES = {sites.UNIFORM, sites.PARAMETER, sites.STRUCT_MEMBER}
_CAPTURED = sites.VARYING_OUTPUTS | {sites.IO_BLOCK, sites.IO_MEMBER}
_EMITTED_DEFAULTS = {sites.ALL_OUTPUTS[Stage.GEOMETRY]}
_SSBO = "ARB_shader_storage_buffer_object"
_BLOCK_LAYOUT = Availability(140, 300, f"ARB_uniform_buffer_object {_SSBO}")
_ENHANCED = Availability(440, NEVER, "ARB_enhanced_layouts")
_IMAGE_UNITS = Availability(420, 310, "ARB_shader_image_load_store")

_ROWS = [
    _Row("location=", sites.ATTRIBUTES | sites.COLOR_OUTPUTS,
        Availability(330, 300, "ARB_explicit_attrib_location EXT_separate_shader_objects")),
    _Row("location=", sites.VARYINGS | {sites.IO_BLOCK}, SEPARATE_SHADERS),
    _Row("location=", {sites.IO_MEMBER},
        Availability(440, 320, "ARB_enhanced_layouts EXT_shader_io_blocks OES_shader_io_blocks")),
    _Row("location=", {sites.UNIFORM}, Availability(430, 310, "ARB_explicit_uniform_location")),
    _Row("component=", sites.PORTS | {sites.IO_MEMBER}, _ENHANCED),
    _Row("index=", sites.COLOR_OUTPUTS,
        Availability(330, NEVER, "ARB_explicit_attrib_location")),
    _Row("binding=", sites.MEMORY_BLOCKS | {sites.UNIFORM}, Availability(420, 310,
        f"ARB_shading_language_420pack ARB_shader_atomic_counters {_SSBO}")),
    _Row("offset=", {sites.UNIFORM}, Availability(420, 310, "ARB_shader_atomic_counters")),
    _Row("offset=", sites.MEMORY_MEMBERS, _ENHANCED),
    _Row("align=", sites.MEMORY_BLOCKS | sites.MEMORY_MEMBERS, _ENHANCED),
    _Row("shared packed", _BLOCKS, _BLOCK_LAYOUT._replace(only=TargetEnv.OPENGL)),
    _Row("std140", _BLOCKS, _BLOCK_LAYOUT),
    _Row("std430", {sites.BUFFER_BLOCK, sites.ALL_BUFFERS}, Availability(430, 310, _SSBO)),
    _Row("std430 scalar", _BLOCKS, Availability(extensions="EXT_scalar_block_layout")),
    _Row("row_major column_major", _BLOCKS | sites.MEMORY_MEMBERS, _BLOCK_LAYOUT),
    _Row(" ".join(ES_FORMATS), _IMAGES, _IMAGE_UNITS),
    _Row(" ".join(FORMATS), _IMAGES,
        Availability(420, NEVER, "ARB_shader_image_load_store NV_image_formats")),
    _Row(" ".join(ORIGINS), sites.INTERPOLATED_INPUTS,
        Availability(150, NEVER, "ARB_fragment_coord_conventions")),
    _Row(" ".join(DEPTHS), sites.COLOR_OUTPUTS, Availability(420, NEVER,
        "ARB_conservative_depth AMD_conservative_depth EXT_conservative_depth")),
    _Row("noncoherent", sites.COLOR_OUTPUTS | {sites.GLOBAL},
        Availability(extensions="EXT_shader_framebuffer_fetch_non_coherent")),
    _Row("early_fragment_tests", sites.FRAGMENT_DEFAULTS, _IMAGE_UNITS),
    _Row(" ".join(f"blend_support_{name}" for name in (*stage.ADVANCED_BLENDS, "all_equations")),
        {sites.ALL_OUTPUTS[Stage.FRAGMENT]},
        Availability(NEVER, 320, "KHR_blend_equation_advanced")),
    _Row("local_size_x= local_size_y= local_size_z=", sites.WORKGROUP_DEFAULTS,
        Availability(430, 310, "ARB_compute_shader")),
    _Row("xfb_buffer= xfb_stride=", _CAPTURED | {*sites.ALL_OUTPUTS.values()}, _ENHANCED),
    _Row("xfb_offset=", _CAPTURED, _ENHANCED),
    _Row(" ".join(stage.INPUT_PRIMITIVES), {sites.ALL_INPUTS[Stage.GEOMETRY]}, ALWAYS),
    _Row("invocations=", {sites.ALL_INPUTS[Stage.GEOMETRY]}, INVOCATIONS),
    _Row(" ".join([*stage.OUTPUT_PRIMITIVES, "max_vertices="]), _EMITTED_DEFAULTS, ALWAYS),
    _Row("stream=", sites.EMITTED_OUTPUTS | _EMITTED_DEFAULTS | {sites.IO_BLOCK, sites.IO_MEMBER},
        Availability(400, NEVER, "ARB_gpu_shader5")),
    _Row("vertices=", {sites.ALL_OUTPUTS[Stage.TESS_CONTROL]}, ALWAYS),
    _Row(" ".join([*stage.DOMAINS, *stage.SPACINGS, *stage.WINDINGS, "point_mode"]),
        {sites.ALL_INPUTS[Stage.TESS_EVALUATION]}, ALWAYS),
    # Vulkan.
    _Row("set=", sites.MEMORY_BLOCKS | {sites.UNIFORM}, VULKAN),
    _Row("binding=", sites.MEMORY_BLOCKS | {sites.UNIFORM}, VULKAN),
    _Row("offset= align=", sites.MEMORY_MEMBERS, VULKAN),
    _Row("push_constant std430", {sites.PUSH_CONSTANTS}, VULKAN),
    _Row("std430", {sites.SHARED_BLOCK, sites.ALL_SHARED}, features.SHARED_BLOCKS.availability),
    _Row("align=", {sites.SHARED_BLOCK}, features.SHARED_BLOCKS.availability),
    _Row("buffer_reference buffer_reference_align=", {sites.BUFFER_BLOCK, sites.ALL_BUFFERS},
        features.REFERENCES.availability),
    _Row("constant_id=", {sites.CONSTANT}, SPIRV),
    _Row("local_size_x_id= local_size_y_id= local_size_z_id=", sites.WORKGROUP_DEFAULTS,
        SPIRV),
    _Row("input_attachment_index=", {sites.UNIFORM}, VULKAN),
]  # fmt: skip

_BY_NAME: dict[str, list[_Row]] = {}
for _row in _ROWS:
    for _name in _row.names.split():
        _BY_NAME.setdefault(_name, []).append(_row)


def resolve(cx: Analysis, options: Sequence[syntax.Option], site: Site) -> LayoutValues:
    layout: LayoutValues = {}
    if site is sites.UNIFORM_BLOCK and any(option.name == "push_constant" for option in options):
        site = sites.PUSH_CONSTANTS
    for option in options:
        name = option.name if cx.language.es else option.name.lower()
        with recovering():
            _check_site(cx, option, name, site)
            value = _value(cx, option.value, name) if option.value else None
            _check_repeat(cx, option, name, layout)
            layout = override(layout, {name: value})
    return layout


def override(earlier: LayoutValues, later: LayoutValues) -> LayoutValues:
    replaced = {name for group in _EXCLUSIVE if later.keys() & group for name in group}
    return {name: value for name, value in earlier.items() if name not in replaced} | later


def _check_site(cx: Analysis, option: syntax.Option, name: str, site: Site) -> None:
    at = option.location
    rows = _BY_NAME.get(f"{name}=" if option.value else name)
    if not rows and option.value and name in _BY_NAME:
        cx.reject(at, f"the layout qualifier '{name}' takes no value")
    if not rows and f"{name}=" in _BY_NAME:
        cx.reject(at, f"the layout qualifier '{name}' needs a value, as in '{name} = 0'")
    if not rows:
        known = [known.rstrip("=") for known in _BY_NAME]
        cx.reject(at, f"there is no layout qualifier '{name}'", suggest(name, known))
    suited = [row.availability for row in rows if site in row.sites]
    if not suited:
        cx.reject(at, f"the layout qualifier '{name}' cannot be used on {site}", _advice(cx, site))
    languages = cx.extension_scopes.narrow(cx.language, at), cx.language
    offered = (where for language in languages for where in suited if language.has(where))
    availability = next(offered, suited[0])
    cx.require(Feature(f"'{name}' on {site}", availability), at)


def _advice(cx: Analysis, site: Site) -> str:
    """The note for a qualifier that does not belong at this site."""
    if site is sites.GLOBAL:
        return "is 'in', 'out' or 'uniform' missing?"
    if site not in (*sites.ALL_INPUTS.values(), *sites.ALL_OUTPUTS.values()):
        return ""
    rows = [row for row in _ROWS if site in row.sites and cx.language.has(row.availability)]
    names = [name.rstrip("=") for row in rows for name in row.names.split()]
    return f"these can: {', '.join(names)}" if names else ""


def _value(cx: Analysis, node: syntax.Expression, name: str) -> int:
    value = constant_integer(cx, node, f"the value of '{name}'")
    if value < 0:
        cx.reject(node.location, f"the value of '{name}' cannot be negative")
    if not isinstance(node, syntax.Literal):
        cx.require(features.LAYOUT_EXPRESSIONS, node.location)
    return value


def _check_repeat(cx: Analysis, option: syntax.Option, name: str, layout: LayoutValues) -> None:
    if name in FORMATS and layout.keys() & FORMATS:
        cx.error(option.location, "an image has only one format")
    elif name in layout and (option.value or name in stage.INPUT_PRIMITIVES):
        cx.require(features.REPEATED_LAYOUT, option.location)
