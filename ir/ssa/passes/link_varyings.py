"""Send between the stages only what the later one cannot know by itself.

    store @a, 1.0; store @b, %x; store @c, %x      =>      store @b, %x
    use (load @a), (load @b), (load @c)                    use 1.0, (load @b), (load @b)

A constant or a uniform replaces the consumer's loads, a duplicate reads its original, and
what is then unread is no longer stored. Lowering stores each output once, at the end, so that
store holds the final value whatever assignments, conditions and returns led to it. Forwarding is
exact because interpolation returns a value unchanged if all three vertices have it.

A geometry shader stores each output once for each vertex that it emits, and then all those stores
must agree. A tessellation stage is never given constants: it reads zeros past the end of a patch,
whose size only the draw knows. Outputs that it does not read are removed like any others.
"""

from itertools import product

from glslc.ir.layout import WORD
from glslc.ir.ops import CALL, CONST, LOAD
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value, remove
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.stage import Stage
from glslc.ir.tree.traits import Trait
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import path_name
from glslc.ir.varyings import Varying

Word = tuple[str, int]
_COARSENESS: dict[Precision | None, int] = {Precision.MEDIUM: 1, Precision.LOW: 2}


class Route(NamedTuple):
    """One scalar that the producer stores and the consumer loads."""

    varying: Varying
    store: Value
    load: Value
    values: tuple[Value, ...]  # What each store to it gives. Only a geometry shader has several.


def link_varyings(linked: Linked, context: Context) -> bool:
    loads = _accesses(linked.consumer, Storage.INPUT)
    replaced = _replacements(replaceable_routes(linked), context, not linked.is_per_vertex)
    sources = {words_reached(route.load)[0]: source for route, source in replaced.items()}
    fates = {route.store: _fate(source) for route, source in replaced.items()}
    if sources:
        _forward(linked.consumer, sources, context)
    read = loads.keys() - sources.keys()
    linked.varyings = [each for each in linked.varyings if (each.input, each.input_word) in read]
    needed = {(varying.output, varying.output_word) for varying in linked.varyings}
    outputs = _accesses(linked.producer, Storage.OUTPUT)
    needed |= {word for word, users in outputs.items() if any(each.op is LOAD for each in users)}
    dead = {
        store: fates.get(stores[0], "is never read")
        for stores in outputs.values()
        for store in stores
        if needed.isdisjoint(words_reached(store)) and not _is_kept(store.access.memory)
    }
    _remark(
        {stores[0]: dead[stores[0]] for stores in outputs.values() if stores[0] in dead}, context
    )
    remove(linked.producer, dead)
    return bool(sources or dead)


def _is_kept(output: Memory) -> bool:
    """Whether something besides the next stage may read it."""
    return output.is_builtin or bool(output.variable and output.variable.is_captured)


def replaceable_routes(linked: Linked) -> list[Route]:
    """The scalars that pass between the stages, and that need not pass as they are declared."""
    if linked.consumer.stage in (Stage.TESS_CONTROL, Stage.TESS_EVALUATION):
        return []
    stores, loads = (
        _accesses(linked.producer, Storage.OUTPUT),
        _accesses(linked.consumer, Storage.INPUT),
    )
    interpolated = _interpolated(linked.consumer)
    return [
        Route(
            each, stores[output][0], loads[input][0], tuple(s.operands[0] for s in stores[output])
        )
        for each in linked.varyings
        if (output := (each.output, each.output_word)) in stores
        and (input := (each.input, each.input_word)) in loads
        and _may_replace(each, interpolated)
        and all(len(words_reached(load)) == 1 for load in loads[input])
    ]


def _replacements(routes: list[Route], context: Context, merges: bool) -> dict[Route, Value]:
    """What can replace each load: a constant, a uniform or another load of the consumer.

    Duplicates are found only if it `merges`. The most precise survives, which matters in GLSL ES.
    """
    found: dict[Route, Value] = {}
    carriers: dict[object, dict[object, Value]] = {}  # For each value, a load of each kind.
    for route in sorted(routes, key=_coarseness):
        varying, store, load, (value, *others) = route
        is_known = value.op is CONST or (_is_uniform(value) and context.enabled("forward-uniforms"))
        if is_known and all(other is value for other in others):
            found[route] = value
        if route in found or not merges:
            continue
        kinds = carriers.setdefault(route.values, {})
        first = kinds.setdefault((varying.base, varying.interpolation, varying.sampling), load)
        if first is not load:
            found[route] = first
        elif (other := next(iter(kinds.values()))) is not load:
            twin = other.access.memory.name
            why = "the fragment shader gives them different types or interpolation"
            context.remark(store.location, f"`{varying.output}` repeats `{twin}` but stays: {why}")
    return found


def _forward(consumer: Code, sources: dict[Word, Value], context: Context) -> None:
    # An implicitly sized array may have another size in each stage.
    own = {(m.storage, m.name, m.size): m for m in consumer.memories()}

    def visit(builder: Builder, value: Value) -> Value | None:
        is_input = value.memory and value.memory.storage is Storage.INPUT
        source = sources.get(words_reached(value)[0]) if is_input else None
        if source is None:
            return None
        if source.op is CONST:
            result = consumer.constant(source.type, source.constant_bits)
        else:
            memory = source.access.memory
            memory = own.get((memory.storage, memory.name, memory.size), memory)
            result = builder.make(LOAD, source.type, (), source.access._replace(memory=memory))
        for vertex, step in zip(value.operands, value.access.subscripts, strict=True):
            exists = builder.emit("ult", vertex, step.length)  # Any other vertex reads as zero.
            result = builder.emit("bcsel", exists, result, consumer.constant(source.type, 0))
        return result

    rewrite(consumer, context, visit)


def _fate(source: Value) -> str:
    if source.op is CONST:
        return "is a constant"
    if not _is_uniform(source):
        return f"duplicates `{_name(source)}`"
    memory = source.access.memory
    if memory.variable and memory.variable.block:
        return f"is in the uniform block `{memory.name}`"
    return f"is the uniform `{_name(source)}`"


def _remark(dead: dict[Value, str], context: Context) -> None:
    """Report the removed outputs, with one remark for a vector whose components went alike."""
    said: dict[tuple[Memory, str], list[Value]] = {}
    for store, fate in dead.items():
        component = "." + _name(store).rpartition(".")[2]
        said.setdefault((store.access.memory, fate.replace(f"{component}`", "`")), []).append(store)
    for (memory, fate), stores in said.items():
        size = memory.variable.vertex_words if memory.variable else memory.size
        if sum(len(words_reached(store)) * store.access.size for store in stores) // WORD == size:
            context.remark(stores[0].location, f"`{memory.name}` {fate}, so it is removed")
        else:
            for store in stores:
                context.remark(store.location, f"`{_name(store)}` {dead[store]}, so it is removed")


def words_reached(value: Value) -> list[Word]:
    """Each word that an access may start at. In a per-vertex array, any vertex's counts alike."""
    memory, word, steps = value.access.memory, value.access.vertex_word, value.access.subscripts
    if memory.variable and memory.variable.per_vertex:
        steps = steps[1:] if value.access.path[0] is None else steps
    moves = product(*[range(0, step.length * step.stride, step.stride) for step in steps])
    return [(memory.name, word + sum(move) // WORD) for move in moves]


def _accesses(code: Code, storage: Storage) -> dict[Word, list[Value]]:
    """The accesses that may reach each word, in program order."""
    found: dict[Word, list[Value]] = {}
    for value in code.instructions():
        if value.memory and value.memory.storage is storage:
            for word in words_reached(value):
                found.setdefault(word, []).append(value)
    return found


def _interpolated(consumer: Code) -> set[str]:
    """The inputs given to `interpolateAt…`, directly or through a copy that can be indexed."""
    return {
        variable.interface_name
        for call in consumer.instructions()
        if call.op is CALL and Trait.INTERPOLATES in call.callee.function.traits
        if (memory := call.operands[0].memory) and (variable := memory.variable)
    }


def _may_replace(varying: Varying, interpolated: set[str]) -> bool:
    """Fixed functions act on built-in varyings, and `interpolateAt…` must name a real input."""
    return not varying.builtin and varying.input not in interpolated


def _is_uniform(value: Value) -> bool:
    return (
        value.op is LOAD and value.access.memory.storage is Storage.UNIFORM and not value.operands
    )


def _coarseness(route: Route) -> list[int]:
    """A sort key that puts precise routes first, judging by their less precise end."""
    ends = [end.access.memory.variable for end in (route.store, route.load)]
    ranks = [_COARSENESS.get(each.qualifiers.precision, 0) for each in ends if each]
    return sorted(ranks, reverse=True)


def _name(value: Value) -> str:
    access = value.access
    variable = access.memory.variable
    if variable is None:
        return access.memory.name
    return path_name(variable.type, variable.name, access.path)
