"""`--emit spirv`: optimises for a GPU, chooses the missing layouts, and runs the writer."""

from glslc.compiler.compilation import Compilation
from glslc.compiler.for_gpu import OutputLanguage, optimise_for_gpu
from glslc.compiler.spirv_layouts import choose_layouts
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.link.primitives import check_layout
from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Call, Module
from glslc.ir.tree.traits import Trait
from glslc.ir.versions import TargetEnv
from glslc.lowering.for_gpu.source import authors_nodes
from glslc.lowering.to_spirv import (
    ChosenLayouts,
    Encoded,
    Environment,
    can_write,
    needs_expanding,
    write,
)

# A host has told its API which stages see each uniform, so none may move to another stage.
_OUTPUT = OutputLanguage(
    "SPIR-V",
    can_write=lambda module: can_write,
    lacks=needs_expanding,
    can_forward=lambda producer, consumer: False,
)


def spirv(shader: Compilation) -> Encoded:
    """The shader as a SPIR-V module. What its host must know is added to the shader's warnings."""
    stage, removed = optimise_for_gpu(shader, _OUTPUT)
    module, options = stage.module, shader.options
    if module.stage is None:
        message = "cannot write SPIR-V for a file whose stage is not known"
        raise CompileError.at(Location(module.file, 1, 1), message, "name it .vert, .frag or .comp")
    report = Diagnostics()
    check_layout(module, report)
    report.raise_errors()
    vulkan = module.language.target_env is not TargetEnv.OPENGL
    layouts = choose_layouts(module, stage.program_modules, vulkan)
    environment = Environment(vulkan, options.spirv_version, options.debug_info)
    written = write(module, stage.code, environment, layouts, removed)
    found = _warnings(module, options.subgroup_size, layouts)
    shader.warnings += [warning for warning in found if warning not in shader.warnings]
    return written


def _warnings(module: Module, subgroup_size: int, layouts: ChosenLayouts) -> list[Diagnostic]:
    """Where the module asks something of its host that the source did not."""
    found = []
    for variable in module.variables:
        if (
            variable.builtin
            and "location" in layouts.get(variable, ())
            and not builtin(variable.name).color
        ):
            where = f"at location {layouts[variable]['location']}"
            message = f"SPIR-V has no {variable.name}, so it is an ordinary variable {where}"
            found.append(Diagnostic(variable.location, message, Severity.WARNING))
    if "GL_KHR_shader_subgroup_shuffle" in module.extensions:
        calls = [node for node in authors_nodes(module) if isinstance(node, Call)]
        for call in [each for each in calls if Trait.GENERATED in each.function.traits][:1]:
            message = f"this coopmat code is right only on subgroups of {subgroup_size} or more"
            note = "it is written as shuffles; give the driver's size with --subgroup-size"
            found.append(Diagnostic(call.location, message, Severity.WARNING, note))
    return found
