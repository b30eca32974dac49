"""Writes SSA as SPIR-V, for Vulkan or OpenGL. `write` is the whole route, and calls on these:

interface    Declares the variables. `types` makes their types, and `builtins` names those of GLSL.
flow         Writes the blocks and the phis of `main`, from the plan that `for_gpu` has made.
operations   Writes each pack of the plan, by the tables in `opcodes`. It leaves loads, stores and
             atomics to `memory`, lookups to `images`, and barriers and the like to `subgroups`.
body         Appends instructions for those, and knows which vector holds each scalar of SSA.
entry_point  Names `main` and its execution modes, once the variables that it uses are known.
builder      Collects the instructions of them all by section, with the capabilities they need.
encoding     Turns the finished module into words or text, by the numbers in `grammar`.
"""

from collections.abc import Collection

from glslc.ir.ops import Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Module, Variable
from glslc.lowering.for_gpu.join import join_scalars
from glslc.lowering.for_gpu.prepare import prepare
from glslc.lowering.for_gpu.regroup import Grouper
from glslc.lowering.to_spirv.builder import ModuleBuilder
from glslc.lowering.to_spirv.builtins import builtin_named
from glslc.lowering.to_spirv.encoding import Encoded
from glslc.lowering.to_spirv.entry_point import add_entry_point
from glslc.lowering.to_spirv.environment import ChosenLayouts, Environment
from glslc.lowering.to_spirv.flow import write_main
from glslc.lowering.to_spirv.interface import Interface
from glslc.lowering.to_spirv.opcodes import OP_INSTRUCTIONS, REPLACEMENT_RULES, needs_expanding
from glslc.lowering.to_spirv.operations import fits
from glslc.lowering.to_spirv.primitives import split_vertex_arrays, uses_streams

__all__ = [
    "ChosenLayouts",
    "Encoded",
    "Environment",
    "builtin_named",
    "can_write",
    "needs_expanding",
    "write",
]


def can_write(op: Op) -> bool:
    """Whether a pass may bring this op in. A driver has its own ways to divide by a constant."""
    return op.name in OP_INSTRUCTIONS and not op.name.endswith("_high")


def write(
    module: Module,
    code: Code,
    environment: Environment,
    layouts: ChosenLayouts,
    removed: Collection[Variable] = (),
) -> Encoded:
    """Write `module` from `code`, which is destroyed. Omits the `removed` varyings."""
    prepare(module, code, REPLACEMENT_RULES)
    split_vertex_arrays(code, layouts)
    plan = Grouper(fits).regroup(code)
    join_scalars(plan, fits)
    builder = ModuleBuilder(environment)
    builder.require("Shader")
    if uses_streams(code):
        builder.require("GeometryStreams")
    interface = Interface(module, builder, layouts)
    interface.declare_all([v for v in module.variables if v not in removed], _unsized(code))
    main = write_main(interface, code, plan)
    add_entry_point(interface, main)
    return builder.finish()


def _unsized(code: Code) -> set[Variable]:
    """The arrays of resources that have no size in the source, and are indexed by a variable."""
    return {
        variable
        for value in code.instructions()
        if value.memory and (variable := value.memory.variable) and variable.implicit_size
        if variable.storage in (Storage.UNIFORM, Storage.BUFFER) and value.access.path[0] is None
    }
