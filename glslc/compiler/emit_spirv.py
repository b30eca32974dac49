"""`--emit spirv`: chooses the environment, numbers what has no location, and runs the writer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from glslc.compiler.compilation import Compilation
from glslc.compiler.for_gpu import Output, optimise_for_gpu
from glslc.frontend.check.declarations.feedback import strides
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.locations import assign_slots, claim_numbers, leaf_count, ports
from glslc.frontend.link.primitives import check_layout
from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Call, Module, Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Opaque, Resource, innermost
from glslc.ir.versions import TargetEnv
from glslc.lowering.for_gpu.prepare import authors_nodes
from glslc.lowering.to_spirv import (
    Encoded,
    Environment,
    builtin_named,
    can_write,
    needs_expanding,
    write,
)

# A host has told its API which stages see each uniform, so none may move to another stage.
_OUTPUT = Output("SPIR-V", lambda module: can_write, needs_expanding, lambda *stages: False)
# The compatibility profile's varyings have fixed locations, so that separate stages agree.
_OLD_VARYINGS = {
    "gl_ClipVertex": 18, "gl_BackColor": 19, "gl_BackSecondaryColor": 20, "gl_FogFragCoord": 21,
    "gl_FrontColor": 22, "gl_Color": 22, "gl_FrontSecondaryColor": 23, "gl_SecondaryColor": 23,
    "gl_TexCoord": 24,
}  # fmt: skip

Placed = dict[Variable | tuple[Variable, int], dict[str, int]]


def spirv(shader: Compilation) -> Encoded:
    """The module. What its host must know is added to the shader's warnings."""
    stage, removed = optimise_for_gpu(shader, _OUTPUT)
    module, options = stage.module, shader.options
    if module.stage is None:
        message = "cannot write SPIR-V for a file whose stage is not known"
        raise CompileError.at(Location(module.file, 1, 1), message, "name it .vert, .frag or .comp")
    report = Diagnostics()
    check_layout(module, report)
    report.raise_errors()
    vulkan = module.language.target_env is not TargetEnv.OPENGL
    placed: Placed = defaultdict(dict)
    _place_ports(stage.program_modules, vulkan, placed)
    _place_uniforms(stage.program_modules, vulkan, placed)
    taken = strides(module)
    for variable in module.variables:
        if variable.is_captured:
            placed[variable]["xfb_stride"] = taken[variable.qualifiers.layout["xfb_buffer"] or 0]
    environment = Environment(vulkan, options.spirv_version, options.debug_info)
    written = write(module, stage.code, environment, placed, removed)
    found = _cautions(module, options.subgroup_size, placed)
    shader.warnings += [warning for warning in found if warning not in shader.warnings]
    return written


def _is_ordinary(variable: Variable, module: Module) -> bool:
    """Whether SPIR-V has no built-in for it, and so knows it by a number."""
    return not (variable.builtin and (variable.per_vertex or builtin_named(variable, module)))


def _place_ports(stages: Sequence[Module], vulkan: bool, placed: Placed) -> None:
    """An input takes the location of its namesake in the stage before. Others take free ones."""
    before: dict[str, int] = {}
    for module in stages:
        for array in [v for v in module.variables if v.builtin and v.per_vertex]:
            for n, member in enumerate(array.block.members if array.block else ()):
                if member.name in _OLD_VARYINGS:
                    placed[array, n]["location"] = _OLD_VARYINGS[member.name]
        for storage in Storage.INPUT, Storage.OUTPUT:
            first = module.stage and module.stage.reads_attributes and storage is Storage.INPUT
            known = {} if first else _OLD_VARYINGS | (before if storage is Storage.INPUT else {})
            own = [v for v in module.variables if v.storage is storage and _is_ordinary(v, module)]
            copies = [_located(each, known.get(each.interface_name)) for each in own]
            slots = assign_slots(copies, bool(first) and not vulkan)
            before = {each.interface_name: slots[each][0].location for each in copies}
            for variable in own:
                placed[variable]["location"] = before[variable.interface_name]
                members = variable.block.members if variable.block else ()
                if any("location" in member.qualifiers.layout for member in members):
                    for n, port in enumerate(ports(variable)):
                        placed[variable, n]["location"] = port.slots[0].location


def _located(port: Variable, location: int | None) -> Variable:
    said = port.qualifiers
    if location is None or "location" in said.layout:
        return port
    return replace(port, qualifiers=said._replace(layout={**said.layout, "location": location}))


def _place_uniforms(stages: Sequence[Module], vulkan: bool, placed: Placed) -> None:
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
            placed[variable][word] = numbers[name] = claim_numbers(taken, size, given)


def _numbers_taken(variable: Variable) -> int:
    """In OpenGL, each element of an array has a binding or a location of its own."""
    if variable.block:
        return max(1, variable.type.size // (variable.block.size or 1))
    return max(1, leaf_count(variable.type))


def _cautions(module: Module, subgroup_size: int, placed: Placed) -> list[Diagnostic]:
    found = []
    for variable in module.variables:
        if (
            variable.builtin
            and "location" in placed.get(variable, ())
            and not builtin(variable.name).color
        ):
            where = f"at location {placed[variable]['location']}"
            message = f"SPIR-V has no {variable.name}, so it is an ordinary variable {where}"
            found.append(Diagnostic(variable.location, message, Severity.WARNING))
    if "GL_KHR_shader_subgroup_shuffle" in module.extensions:
        calls = [node for node in authors_nodes(module) if isinstance(node, Call)]
        for call in [each for each in calls if Trait.GENERATED in each.function.traits][:1]:
            message = f"this coopmat code is right only on subgroups of {subgroup_size} or more"
            note = "it is written as shuffles; give the driver's size with --subgroup-size"
            found.append(Diagnostic(call.location, message, Severity.WARNING, note))
    return found
