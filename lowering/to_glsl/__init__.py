"""Writes SSA back as GLSL that an author can read, in the version that it came from.

The code must still have its built-ins whole. Each step has its file: `regroup` and `join` make
vectors of scalars, `infer` gives them types, `fold` makes expressions of them, `variables` leaves
SSA, and `interface`, `statements` and `expressions` write the text.
"""

from collections.abc import Collection
from functools import partial

from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.ssa.nodes import LOAD, Code, Value
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Opaque
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.fold import fold
from glslc.lowering.to_glsl.infer import RANKS, infer_types
from glslc.lowering.to_glsl.interface import Interface
from glslc.lowering.to_glsl.join import join_scalars
from glslc.lowering.to_glsl.operations import Speller
from glslc.lowering.to_glsl.paths import Paths
from glslc.lowering.to_glsl.plan import Pack, walk
from glslc.lowering.to_glsl.prepare import prepare
from glslc.lowering.to_glsl.regroup import regroup
from glslc.lowering.to_glsl.statements import write_main
from glslc.lowering.to_glsl.variables import allocate

__all__ = ["Dialect", "write"]


def write(module: Module, code: Code, dialect: Dialect, removed: Collection[Variable] = ()) -> str:
    """`code`, which this uses up, is that of `module`. `removed` varyings are not declared."""
    prepare(module, code, dialect)
    memories, speller = code.memories(), Speller(dialect)
    plan = regroup(code, speller, partial(_is_named, Paths(), module.es))
    join_scalars(plan, speller)
    infer_types(plan, speller, _builtin_precision(module))
    functions = {each.function for each in walk(plan.body) if isinstance(each, Pack)}
    fold(plan, repeat_indices=module.es and not dialect.is_modern)
    allocate(plan, dialect)
    variables = [variable for variable in module.variables if variable not in removed]
    known = {(variable.storage, variable.interface_name) for variable in variables}
    for memory in memories:  # Linking may have brought in uniforms of the other stage.
        if memory.variable and (memory.storage, memory.name) not in known:
            variables += [memory.variable] * (memory.storage is Storage.UNIFORM)
    interface = Interface(module, dialect, variables, memories, functions | _ALWAYS_AT_HAND)
    paragraphs = [*interface.paragraphs(), write_main(plan, interface)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


_ALWAYS_AT_HAND = {"isnan", "uintBitsToFloat"}


def _is_named(paths: Paths, has_precision: bool, value: Value) -> bool:
    """Whether it is a load that can be repeated at each use, and whose copy is no more precise."""
    if value.op is not LOAD or value.operands or not value.is_movable:
        return False
    leaf, copy = paths.accessed(value).leaf, paths.origin(value)
    if not (has_precision and copy and leaf.precision) or isinstance(leaf.type, Opaque):
        return True
    return RANKS[copy.leaf.precision] <= RANKS[leaf.precision]


def _builtin_precision(module: Module) -> Precision | None:
    """That of built-in inputs, or None if precision means nothing in this version."""
    if not module.es:
        return None
    is_limited = module.version == 100 and module.stage is Stage.FRAGMENT
    return Precision.MEDIUM if is_limited else Precision.HIGH
