"""Writes SSA as SPIR-V, for Vulkan or OpenGL.

Built-in functions stay whole, apart from those that `needs_expanding`. `for_gpu` makes vectors of
the scalars. Then `interface` declares the variables, `flow` writes the blocks of `main`, and
`operations` the instructions in them, with `memory`, `images` and `subgroups` for their kinds.
All of it goes into a `builder`, and `encoding` turns that into words or text.
"""

from collections.abc import Collection

from glslc.ir.ops import Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Module, Variable
from glslc.lowering.for_gpu.join import join_scalars
from glslc.lowering.for_gpu.prepare import prepare
from glslc.lowering.for_gpu.regroup import Grouper
from glslc.lowering.to_spirv.body import Body
from glslc.lowering.to_spirv.builder import Builder, Environment
from glslc.lowering.to_spirv.builtins import builtin_named
from glslc.lowering.to_spirv.encoding import Encoded
from glslc.lowering.to_spirv.flow import write_main
from glslc.lowering.to_spirv.interface import Interface
from glslc.lowering.to_spirv.opcodes import OPS, PLAINER, needs_expanding
from glslc.lowering.to_spirv.operations import fits
from glslc.lowering.to_spirv.primitives import Placed, split_vertex_arrays, uses_streams

__all__ = ["Encoded", "Environment", "builtin_named", "can_write", "needs_expanding", "write"]


def can_write(op: Op) -> bool:
    """Whether a pass may bring this op in. A driver has its own ways to divide by a constant."""
    return op.name in OPS and not op.name.endswith("_high")


def write(
    module: Module,
    code: Code,
    environment: Environment,
    placed: Placed,
    removed: Collection[Variable] = (),
) -> Encoded:
    """Write `module` from `code`, which is destroyed. Omits the `removed` varyings."""
    prepare(module, code, PLAINER)
    split_vertex_arrays(code, placed)
    plan = Grouper(fits).regroup(code)
    join_scalars(plan, fits)
    builder = Builder(environment)
    builder.require("Shader", "GeometryStreams" * uses_streams(code))
    interface = Interface(module, builder, placed)
    interface.declare_all([v for v in module.variables if v not in removed], _unsized(code))
    interface.enter(write_main(Body(interface, code), plan))
    return builder.finish()


def _unsized(code: Code) -> set[Variable]:
    """The arrays of resources that have no size in the source, and are indexed by a variable."""
    return {
        variable
        for value in code.instructions()
        if value.memory and (variable := value.memory.variable) and variable.implicit_size
        if variable.storage in (Storage.UNIFORM, Storage.BUFFER) and value.access.path[0] is None
    }
