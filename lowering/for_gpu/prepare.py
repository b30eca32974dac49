"""Removes from SSA what only the CPU needs, and replaces the ops that the output lacks."""

from collections import defaultdict
from collections.abc import Iterable

from glslc.ir.ops import CALL, RESULT, STORE
from glslc.ir.qualifiers import PORTS, Qualifiers, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Node, Value, remove
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.ssa.rules.language import parse
from glslc.ir.ssa.rules.matcher import Rules
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Constant, Field, Index, Module, Name, Swizzle, Variable
from glslc.ir.tree.walk import places_written
from glslc.ir.types import Array, Member, Opaque, Struct, Type
from glslc.lowering.for_gpu.paths import Leaf, Paths
from glslc.lowering.for_gpu.source import authors_nodes

# The storage of a variable, and of the memory that its copying stores to.
_COPYING = ((Storage.INPUT, Storage.TEMPORARY), (Storage.OUTPUT, Storage.OUTPUT))

_WrittenParts = set[tuple[Variable, str | int | None]]


def prepare(module: Module, code: Code, rules: Iterable[str]) -> None:
    """Make `code` fit for a writer. `rules` replace the ops that its language lacks.

    Rebuilding the code also folds each access whose index is a constant that is out of range.
    """
    context = Context(disabled=frozenset({"value-numbering"}))
    context.rules = Rules(map(parse, rules))
    rewrite(code, context, _without_missing_resources)
    _drop_unwritten_outputs(module, code)
    remove_dead_code(code, context)
    own = {(each.storage, each.interface_name): each for each in module.variables}
    for memory in code.memories():
        if memory.storage is Storage.UNIFORM:  # Linking may have named the other stage's.
            memory.variable = own.get((memory.storage, memory.name), memory.variable)
    _drop_copies(code)


def output_stores(code: Code) -> list[Value]:
    """The stores to the shader's outputs, if lowering puts them at the end."""
    if code.stage in (Stage.GEOMETRY, Stage.TESS_CONTROL):
        return []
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


def _drop_copies(code: Code) -> None:
    """Lowering indexes a private copy of an input or output. A GPU can index the thing itself.

    The copy stays if linking has made it differ, or if it must outlive an `EmitVertex`.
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
        if variable and memory.storage is Storage.TEMPORARY and variable.storage in PORTS:
            is_emitted = code.stage is Stage.GEOMETRY and variable.storage is Storage.OUTPUT
            if stores[variable] and not is_emitted and all(map(_is_plain_copy, stores[variable])):
                dropped.update(stores[variable])
            else:
                type, declared = _as_struct(variable.type), variable.qualifiers
                own = Qualifiers(precision=declared.precision, precise=declared.precise)
                memory.variable = Variable(variable.name, type, qualifiers=own)
    remove(code, dropped)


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
    """Whether it stores a scalar that was loaded from the same place in the same variable."""
    if not (load := store.operands[0]).memory or load.access.subscripts:
        return False
    source, target = load.access, store.access
    return source.memory.variable is target.memory.variable and source.offset == target.offset


def _drop_unwritten_outputs(module: Module, code: Code) -> None:
    """Drop the zeros that lowering stores: on a GPU, writing `gl_ClipDistance` has an effect."""
    paths, written = Paths(), _written(module)
    stores: dict[Leaf, list[Value]] = {}
    for store in code.instructions():
        if store.op is STORE and store.access.memory.storage is Storage.OUTPUT:
            stores.setdefault(paths.accessed(store).leaf, []).append(store)
    dropped = {
        store: None
        for (variable, selectors, *_), group in stores.items()
        if not variable.is_in_patch_memory
        and written.isdisjoint((variable, each) for each in (None, *selectors[:1]))
        and all(store.operands[0].bits == 0 for store in group)
        for store in group
    }
    remove(code, dropped)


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
