"""Replace the ops and constant tables that the version lacks, and list what must be declared."""

from collections.abc import Collection

from glslc.ir.layout import WORD, lay_out
from glslc.ir.ops import I32, KINDS, LOAD, STORE, VOID
from glslc.ir.qualifiers import PRIVATE, Storage
from glslc.ir.records import replace
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import Array, scalar_paths
from glslc.lowering.for_gpu.paths import Paths
from glslc.lowering.for_gpu.prepare import prepare
from glslc.lowering.for_gpu.source import NONUNIFORM
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.literals import is_quotient

# Replacements for ops that old versions lack. Only a user's rule or plugin can make these ops.
_REPLACEMENT_RULES = [
    "(ishl a #n) -> (imul a (ishl 1 n))",
    "(irem a b) -> (isub a (imul (idiv a b) b))",
    "(inot a) -> (isub -1 a)",
    "(iabs a) -> (bcsel (ilt a 0) (ineg a) a)",
    "(imin a b) -> (bcsel (ilt b a) b a)",
    "(imax a b) -> (bcsel (ilt a b) b a)",
]


def prepare_for(dialect: Dialect, module: Module, code: Code) -> None:
    """Make `code` writable in the dialect."""
    prepare(module, code, [] if dialect.is_modern else _REPLACEMENT_RULES)
    _index_by_invocation(module, code)
    for memory in code.memories():
        if memory.storage is Storage.CONSTANT and not _can_be_constant(memory, dialect):
            _fill_table(code, memory)


def declared(module: Module, code: Code, removed: Collection[Variable]) -> list[Variable]:
    """The module's variables, and the uniforms that linking brought in from the other stage.

    An implicitly sized array stays unsized if its uses still give it the same size, since the host
    may provide more elements.
    """
    paths, found = Paths(), {each: each for each in module.variables if each not in removed}
    for value in code.instructions():
        variable = value.memory.variable if value.memory else None
        if variable is None or variable.storage in PRIVATE:
            continue
        if variable.formula:
            continue
        if variable.is_shared_block:
            continue  # This is the union of the shared blocks, which are declared one by one.
        found.setdefault(variable, variable)
        if (
            variable.implicit_size
            and not variable.per_vertex
            and isinstance(type := variable.type, Array)
        ):
            index = paths.accessed(value).leaf.selectors[0]
            is_last = not variable.block and index == (type.length or 0) - 1
            if is_last or (index is None and NONUNIFORM in module.extensions):
                found[variable] = replace(variable, type=Array(type.element, None))
    return list(found.values())


def _index_by_invocation(module: Module, code: Code) -> None:
    """GLSL wants `gl_InvocationID` itself in a store to a per-vertex output, not an equal value."""
    own = next((each for each in module.variables if each.name == "gl_InvocationID"), None)
    if own is None:
        return
    invocation = Value(LOAD, I32, (), Access(Memory(own.name, own.storage, 1, True, variable=own)))
    for store in code.instructions():
        variable = store.access.memory.variable if store.op is STORE else None
        if variable and variable.per_vertex:
            access, stride = store.access, variable.vertex_words * WORD
            was_dynamic = access.path[0] is None
            store.set_operands([invocation, *store.operands[was_dynamic:]])
            store.payload = access._replace(
                offset=access.offset % stride,
                subscripts=(
                    Subscript(code.local_size[0], stride),
                    *access.subscripts[was_dynamic:],
                ),
                path=(None, *access.path[1:]),
            )
    code.body[:0] = [invocation] if invocation.users else []


def _can_be_constant(table: Memory, dialect: Dialect) -> bool:
    assert table.variable and table.variable.value
    scalars = zip(table.variable.type.bases, table.variable.value.bits, strict=True)
    are_literals = all(is_quotient(bits, KINDS[base]) for base, bits in scalars if base.is_float)
    return dialect.has_array_values and are_literals


def _fill_table(code: Code, memory: Memory) -> None:
    """An array that the optimiser found to be constant becomes a variable again."""
    assert memory.variable and memory.variable.value
    type, data = memory.variable.type, memory.variable.value.bits
    scalars = zip(type.bases, data, lay_out(type).offsets(), scalar_paths(type), strict=True)
    code.body[:0] = [
        Value(STORE, VOID, [code.constant(KINDS[base], bits)], Access(memory, offset, path=path))
        for base, bits, offset, path in scalars
    ]
    memory.storage, memory.readonly, memory.data = Storage.TEMPORARY, False, ()
    memory.variable.storage = Storage.TEMPORARY
