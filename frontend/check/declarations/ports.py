"""Rules for the inputs and outputs of a stage (sections 4.3.4, 4.3.6, 4.4.1 and 4.4.2)."""

from glslc.frontend.check import features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.declarations import layouts, sites
from glslc.frontend.check.declarations.sites import Site
from glslc.frontend.check.storage_only import require_arithmetic
from glslc.ir.qualifiers import Interpolation
from glslc.ir.source import Location
from glslc.ir.types import Array, Base, Member, Numeric, Struct, innermost, parts
from glslc.ir.versions import TargetEnv

_FLAT_VERTEX_OUTPUTS = 300  # The one version that asks for `flat` on both sides.
_COMPONENTS = 4


def check_port(cx: Analysis, port: Member, site: Site, in_block: bool = False) -> None:
    """A user's input or output: a variable, or a member of a block."""
    _check_type(cx, port, site, in_block)
    if port.qualifiers.invariant:
        check_invariant(cx, site, port.location)
    layout, at = port.qualifiers.layout, port.location
    for name in layout.keys() & {*layouts.ORIGINS, *layouts.DEPTHS}:
        owner = "gl_FragDepth" if name in layouts.DEPTHS else "gl_FragCoord"
        cx.error(at, f"'{name}' is only for redeclaring {owner}")
    if (layout.get("index") or 0) > 1:
        cx.error(at, "the index of an output is 0 or 1")
    if "component" in layout:
        _check_component(cx, port, layout["component"] or 0)
    if not in_block:
        check_located(cx, port)


def check_located(cx: Analysis, port: Member) -> None:
    layout = port.qualifiers.layout
    if "location" in layout:
        return
    for name in layout.keys() & {"component", "index"}:
        cx.error(port.location, f"'{name}' needs a location beside it")
    if cx.language.target_env is TargetEnv.VULKAN and not cx.host.auto_locations:
        note = "or pass -fauto-map-locations" * cx.language.spirv
        cx.error(port.location, f"in Vulkan, '{port.name}' needs layout(location = ...)", note)


def check_invariant(cx: Analysis, site: Site, at: Location) -> None:
    if site in sites.INTERPOLATED_INPUTS:
        cx.require(features.INVARIANT_INPUTS, at)
    elif site in sites.COLOR_OUTPUTS:
        cx.require(features.INVARIANT_COLORS, at)


def _check_type(cx: Analysis, port: Member, site: Site, in_block: bool) -> None:
    type, at, element = port.type, port.location, innermost(port.type)
    inside = parts(type)
    bases = {part.base for part in inside if isinstance(part, Numeric)}
    is_wide = any(base.width == 64 for base in bases)
    if (
        Base.BOOL in bases
        or (is_wide and site in sites.COLOR_OUTPUTS)
        or places.opaque_in(type)
        or (isinstance(element, Struct) and site not in sites.VARYINGS)
        or (isinstance(element, Numeric) and element.is_matrix and site in sites.COLOR_OUTPUTS)
    ):
        cx.error(at, f"{site} cannot be of type {type}")
        return
    require_arithmetic(cx, f"{site} of type", type, at)
    if Base.DOUBLE in bases and site in sites.ATTRIBUTES:
        cx.require(features.DOUBLE_ATTRIBUTES, at)
    if isinstance(element, Struct):
        cx.require(features.STRUCT_VARYINGS, at)
    if isinstance(type, Array) and site in sites.ATTRIBUTES:
        cx.require(features.ARRAY_ATTRIBUTES, at)
    if sum(isinstance(part, Array | Struct) for part in inside) > 1 and not in_block:
        cx.require(features.NESTED_VARYINGS, at)
    if bases - {Base.FLOAT, Base.FLOAT16}:
        cx.require(features.INTEGER_INTERFACE, at)
        interpolated = site in sites.INTERPOLATED_INPUTS and cx.language.stage is not None
        interpolated |= (
            site in sites.VARYING_OUTPUTS and cx.language.version == _FLAT_VERTEX_OUTPUTS
        )
        is_flat = port.qualifiers.interpolation is Interpolation.FLAT
        if interpolated and not is_flat and cx.has(features.INTEGER_INTERFACE):
            kind = "doubles" if Base.DOUBLE in bases else "integers"
            cx.error(at, f"'{port.name}' must be flat, since {kind} cannot be interpolated")


def _check_component(cx: Analysis, port: Member, first: int) -> None:
    element = innermost(port.type)
    if not isinstance(element, Numeric) or element.is_matrix:
        cx.error(port.location, f"'component' is for scalars and vectors, not for {port.type}")
    elif first + element.size * element.base.words > _COMPONENTS:
        cx.error(port.location, f"{element} at component {first} does not fit in a location")
    elif first % element.base.words:
        cx.error(port.location, f"{element} must start at component 0 or 2")
