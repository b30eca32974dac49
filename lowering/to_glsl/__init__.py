"""Writes SSA back as GLSL that an author can read, in the version that it came from.

Built-ins must not have been expanded. Each step has its file: `for_gpu` and `idioms` make
vectors of scalars, `infer` gives them types, `fold` makes expressions of them, `variables` leaves
SSA, and `interface`, `statements` and `expressions` write the text. `wrappers` calls the built-in
functions that the shader's own names hide, and `storage_types` finds the extensions to add.
"""

from collections.abc import Collection

from glslc.ir.ssa.nodes import Code
from glslc.ir.tree.nodes import Module, Variable
from glslc.lowering.for_gpu.join import join_scalars
from glslc.lowering.for_gpu.plan import Pack, walk
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.fold import fold
from glslc.lowering.to_glsl.idioms import IdiomGrouper
from glslc.lowering.to_glsl.infer import infer_types
from glslc.lowering.to_glsl.interface import Declarations, global_names
from glslc.lowering.to_glsl.operations import Speller, can_write
from glslc.lowering.to_glsl.prepare import declared, prepare_for
from glslc.lowering.to_glsl.statements import write_main
from glslc.lowering.to_glsl.storage_types import computed_bases
from glslc.lowering.to_glsl.variables import allocate

__all__ = ["Dialect", "can_write", "global_names", "write"]


def write(module: Module, code: Code, dialect: Dialect, removed: Collection[Variable] = ()) -> str:
    """Write `module` as GLSL from `code`, which is destroyed. Omits the `removed` varyings."""
    prepare_for(dialect, module, code)
    variables, speller = declared(module, code, removed), Speller(dialect)
    plan = IdiomGrouper(speller, has_precision=module.es).regroup(code)
    join_scalars(plan, speller.try_to_spell)
    infer_types(plan, speller, module)
    functions = {each.function for each in walk(plan.body) if isinstance(each, Pack)}
    fold(plan, repeat_indices=module.es and not dialect.is_modern)
    allocate(plan, dialect)
    interface = Declarations(module, dialect, variables, code.memories(), functions)
    interface.formulas.note_indices(code)
    main = write_main(plan, interface)  # First, because it finds the wrappers that are needed.
    paragraphs = [*interface.paragraphs(computed_bases(plan)), main]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"
