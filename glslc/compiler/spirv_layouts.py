"""Chooses the locations and bindings that a source leaves out.

GLSL can match variables by name, but SPIR-V only by number. All the stages of a program are
numbered together, so each is written with the same numbers for what they share.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from glslc.frontend.check.declarations.feedback import strides
from glslc.frontend.link.locations import assign_slots, claim_numbers, leaf_count, ports
from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Opaque, Resource, innermost
from glslc.lowering.to_spirv import ChosenLayouts, builtin_named

# The compatibility profile's varyings have fixed locations, so that separate stages agree.
_COMPATIBILITY_LOCATIONS = {
    "gl_ClipVertex": 18, "gl_BackColor": 19, "gl_BackSecondaryColor": 20, "gl_FogFragCoord": 21,
    "gl_FrontColor": 22, "gl_Color": 22, "gl_FrontSecondaryColor": 23, "gl_SecondaryColor": 23,
    "gl_TexCoord": 24,
}  # fmt: skip


def choose_layouts(module: Module, program: Sequence[Module], vulkan: bool) -> ChosenLayouts:
    """The layout qualifiers to add to `module`, which is one of the stages in `program`."""
    chosen: ChosenLayouts = defaultdict(dict)
    _number_ports(program, vulkan, chosen)
    _number_uniforms(program, vulkan, chosen)
    stride_of = strides(module)
    for variable in module.variables:
        if variable.is_captured:
            buffer = variable.qualifiers.layout["xfb_buffer"] or 0
            chosen[variable]["xfb_stride"] = stride_of[buffer]
    return chosen


def _number_ports(stages: Sequence[Module], vulkan: bool, chosen: ChosenLayouts) -> None:
    """An input takes the location of its namesake in the stage before. Others take free ones."""
    written: dict[str, int] = {}  # The locations of the outputs of the stage before.
    for module in stages:
        for array in [v for v in module.variables if v.builtin and v.per_vertex]:
            for n, member in enumerate(array.block.members if array.block else ()):
                if member.name in _COMPATIBILITY_LOCATIONS:
                    chosen[array, n]["location"] = _COMPATIBILITY_LOCATIONS[member.name]
        inputs, outputs = _ordinary(module, Storage.INPUT), _ordinary(module, Storage.OUTPUT)
        if module.stage and module.stage.reads_attributes:
            _locate(inputs, {}, chosen, are_opengl_attributes=not vulkan)
        else:
            _locate(inputs, _COMPATIBILITY_LOCATIONS | written, chosen)
        written = _locate(outputs, _COMPATIBILITY_LOCATIONS, chosen)


def _ordinary(module: Module, storage: Storage) -> list[Variable]:
    """The inputs or outputs for which SPIR-V has no built-in, and which so need a location."""
    return [
        variable
        for variable in module.variables
        if variable.storage is storage
        and not (variable.builtin and (variable.per_vertex or builtin_named(variable, module)))
    ]


def _locate(
    variables: list[Variable],
    wanted: Mapping[str, int],
    chosen: ChosenLayouts,
    are_opengl_attributes: bool = False,
) -> dict[str, int]:
    """Give each its own location, or else the `wanted` one or a free one. Returns them by name."""
    copies = [_with_location(each, wanted.get(each.interface_name)) for each in variables]
    slots = assign_slots(copies, are_opengl_attributes)
    locations = {each.interface_name: slots[each][0].location for each in copies}
    for variable in variables:
        chosen[variable]["location"] = locations[variable.interface_name]
        members = variable.block.members if variable.block else ()
        if any("location" in member.qualifiers.layout for member in members):
            for n, port in enumerate(ports(variable)):
                chosen[variable, n]["location"] = port.slots[0].location
    return locations


def _with_location(port: Variable, location: int | None) -> Variable:
    if location is None or "location" in port.qualifiers.layout:
        return port
    layout = {**port.qualifiers.layout, "location": location}
    return replace(port, qualifiers=port.qualifiers._replace(layout=layout))


def _number_uniforms(stages: Sequence[Module], vulkan: bool, chosen: ChosenLayouts) -> None:
    """Give the lowest free numbers, in order of declaration. All stages agree on a name."""
    uniforms = [
        variable
        for module in stages
        for variable in module.variables
        if variable.storage in (Storage.UNIFORM, Storage.BUFFER)
        and not variable.is_referent
        and "push_constant" not in variable.qualifiers.layout
    ]
    resources = {v: getattr(innermost(v.type), "resource", None) for v in uniforms}
    bound = [v for v in uniforms if v.block or isinstance(innermost(v.type), Opaque)]
    plain = [v for v in uniforms if not v.block and resources[v] is not Resource.COUNTER]
    for word, variables in ("binding", bound), ("location", [] if vulkan else plain):
        numbers: dict[str, int] = {}
        taken: set[int] = set()
        for variable in sorted(variables, key=lambda each: word not in each.qualifiers.layout):
            size = 1 if vulkan else _numbers_taken(variable)
            name = variable.interface_name
            given = variable.qualifiers.layout.get(word, numbers.get(name))
            chosen[variable][word] = numbers[name] = claim_numbers(taken, size, given)


def _numbers_taken(variable: Variable) -> int:
    """In OpenGL, each element of an array has a binding or a location of its own."""
    if variable.block:
        return max(1, variable.type.size // (variable.block.size or 1))
    return max(1, leaf_count(variable.type))
