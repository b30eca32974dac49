"""Remove from SSA what must not be written, and replace the ops that the version lacks."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from glslc.ir.layout import lay_out
from glslc.ir.ops import CALL, KINDS, RESULT, STORE, VOID
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code, Node, Value, delete
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.ssa.rules.language import parse
from glslc.ir.ssa.rules.matcher import Rules
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Constant, Field, Index, Module, Name, Swizzle, Variable
from glslc.ir.tree.walk import places_written, walk
from glslc.ir.types import Array, Member, Opaque, Struct, Type, scalar_paths
from glslc.lowering.to_glsl.dialect import NONUNIFORM, Dialect
from glslc.lowering.to_glsl.literals import is_quotient
from glslc.lowering.to_glsl.paths import Leaf, Paths

# Replacements for ops that old versions lack. Only a user's rule or plugin can make these ops.
_PLAINER = [
    "(ishl a #n) -> (imul a (ishl 1 n))",
    "(irem a b) -> (isub a (imul (idiv a b) b))",
    "(inot a) -> (isub -1 a)",
    "(iabs a) -> (bcsel (ilt a 0) (ineg a) a)",
    "(imin a b) -> (bcsel (ilt b a) b a)",
    "(imax a b) -> (bcsel (ilt a b) b a)",
]

_PORTS = (Storage.INPUT, Storage.OUTPUT)
# The storage of a variable, and of the memory that its copying stores to.
_COPYING = ((Storage.INPUT, Storage.TEMPORARY), (Storage.OUTPUT, Storage.OUTPUT))

_WrittenParts = set[tuple[Variable, str | int | None]]


def prepare(module: Module, code: Code, dialect: Dialect) -> None:
    """Make `code` writable. This folds constants, as GLSL refuses an index out of range."""
    context = Context(disabled=frozenset({"value-numbering"}))
    context.rules = Rules([] if dialect.is_modern else map(parse, _PLAINER))
    rewrite(code, context, _without_missing_resources)
    _drop_unwritten_outputs(module, code)
    remove_dead_code(code, context)
    own = {(each.storage, each.interface_name): each for each in module.variables}
    for memory in code.memories():
        if memory.storage is Storage.UNIFORM:  # Linking may have named the other stage's.
            memory.variable = own.get((memory.storage, memory.name), memory.variable)
        elif memory.storage is Storage.CONSTANT and not _can_be_constant(memory, dialect):
            _fill_table(code, memory)
    _drop_copies(code)


def declared(module: Module, code: Code, removed: Collection[Variable]) -> list[Variable]:
    """The module's variables, and the uniforms that linking brought in from the other stage.

    An implicitly sized array stays unsized if its uses still give it the same size, since the host
    may provide more elements.
    """
    paths, found = Paths(), {each: each for each in module.variables if each not in removed}
    for value in code.instructions():
        variable = value.memory.variable if value.memory else None
        if variable is None or variable.storage in (Storage.TEMPORARY, Storage.CONSTANT):
            continue
        if variable.storage is Storage.SHARED and variable.block:
            continue  # This is the union of the shared blocks, which are declared one by one.
        found.setdefault(variable, variable)
        if variable.implicit_size and isinstance(type := variable.type, Array):
            index = paths.accessed(value).leaf.selectors[0]
            is_last = not variable.block and index == (type.length or 0) - 1
            if is_last or (index is None and NONUNIFORM in module.extensions):
                found[variable] = replace(variable, type=Array(type.element, None))
    return list(found.values())


def authors_nodes(module: Module) -> list[tree.Node]:
    """Every statement and expression of the source, parents first."""
    bodies = [statement for function in module.functions for statement in function.body or ()]
    return list(walk([*module.initialisers, *bodies]))


def output_stores(code: Code) -> list[Value]:
    """The stores to the shader's outputs, which lowering puts at the end."""
    stores = [node for node in code.body if isinstance(node, Value) and node.op is STORE]
    return [store for store in stores if store.access.memory.storage is Storage.OUTPUT]


def _without_missing_resources(builder: Builder, value: Value) -> Value | None:
    """Unrolling can take an index past the end of an array of samplers. That gives zeros."""
    call = value.operands[0] if value.op is RESULT else value
    if call.op is CALL and call.operands and call.operands[0].bits is not None:
        is_missing = isinstance(call.callee.function.parameters[0].type, Opaque)
        if is_missing and (value.op is RESULT or len(call.callee.results) < 2):
            return builder.code.constant(value.type, 0)
        if is_missing:
            call.payload = call.callee._replace(effect=False)  # So that it goes with its results.
    return None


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


def _drop_copies(code: Code) -> None:
    """Lowering indexes a private copy of an input or output. GLSL can index the thing itself.

    The copy stays if linking has made it differ.
    """
    stores: dict[Variable | None, list[Value]] = defaultdict(list)
    for value in code.instructions():
        memory = value.access.memory if value.op is STORE else None
        variable = memory.variable if memory else None
        if memory and variable and (variable.storage, memory.storage) in _COPYING:
            stores[variable].append(value)
    dropped: set[Node] = set()
    for memory in code.memories():
        variable = memory.variable
        if variable and memory.storage is Storage.TEMPORARY and variable.storage in _PORTS:
            if stores[variable] and all(map(_is_plain_copy, stores[variable])):
                dropped.update(stores[variable])
            else:
                type = _as_struct(variable.type)
                memory.variable = replace(variable, type=type, storage=Storage.TEMPORARY)
    _drop(code, dropped)


def _as_struct(type: Type) -> Type:
    """The type with its block turned into a struct, so that a local variable can have it."""
    if isinstance(type, Array):
        return Array(_as_struct(type.element), type.length)
    if not (isinstance(type, Struct) and type.is_block):
        return type
    members = [
        Member(m.name, m.type, Qualifiers(precision=m.qualifiers.precision)) for m in type.members
    ]
    return Struct(type.name, tuple(members))


def _is_plain_copy(store: Value) -> bool:
    if not (load := store.operands[0]).memory or load.access.subscripts:
        return False
    source, target = load.access, store.access
    return source.memory.variable is target.memory.variable and source.offset == target.offset


def _drop(code: Code, nodes: Collection[Node]) -> None:
    """Take instructions out of the outermost block."""
    code.body[:] = [node for node in code.body if node not in nodes]
    delete(code, list(nodes))


def _drop_unwritten_outputs(module: Module, code: Code) -> None:
    """Drop the zeros that lowering stores: on a GPU, writing `gl_ClipDistance` has an effect."""
    paths, written = Paths(), _written(module)
    stores: dict[Leaf, list[Value]] = {}
    for store in output_stores(code):
        stores.setdefault(paths.accessed(store).leaf, []).append(store)
    dropped = {
        store: None
        for (variable, selectors, *_), group in stores.items()
        if written.isdisjoint((variable, each) for each in (None, *selectors[:1]))
        and all(store.operands[0].bits == 0 for store in group)
        for store in group
    }
    _drop(code, dropped)


def _written(module: Module) -> _WrittenParts:
    """Each variable that the source writes, with the member or element, or None for any."""
    found: _WrittenParts = set()
    for node in authors_nodes(module):
        for place in places_written(node):
            part: str | int | None = None
            while isinstance(place, Index | Field | Swizzle):
                match place:
                    case Index(base=base, index=Constant(bits=bits)) if isinstance(
                        base.type, Array
                    ):
                        part = bits[0]
                    case Field(base=base, member=member) if isinstance(base.type, Struct):
                        part = base.type.members[member].name
                    case _:
                        part = None
                place = place.base
            if isinstance(place, Name):
                found.add((place.variable, part))
    return found
