"""Send between the stages only what the fragment shader cannot know by itself.

    store @a, 1.0; store @b, %x; store @c, %x      =>      store @b, %x
    use (load @a), (load @b), (load @c)                    use 1.0, (load @b), (load @b)

A constant or a uniform replaces the consumer's loads, a duplicate reads its original, and
what is then unread is no longer stored. Lowering stores each output once, at the end, so that
store holds the final value whatever assignments, conditions and returns led to it. Forwarding is
exact because interpolation returns a value unchanged if all three vertices have it.
"""

from typing import NamedTuple

from glslc.ir.layout import WORD
from glslc.ir.ops import CALL, CONST, LOAD
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value, delete
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.tree.traits import Trait
from glslc.ir.types import path_name
from glslc.ir.varyings import Varying

Word = tuple[str, int]
_COARSENESS: dict[Precision | None, int] = {Precision.MEDIUM: 1, Precision.LOW: 2}


class Route(NamedTuple):
    """One scalar that the producer stores and the consumer loads."""

    varying: Varying
    store: Value
    load: Value


def link_varyings(linked: Linked, context: Context) -> bool:
    stores, loads = (
        _accesses(linked.producer, Storage.OUTPUT),
        _accesses(linked.consumer, Storage.INPUT),
    )
    replaced = _replacements(replaceable_routes(linked), context)
    sources = {_word(route.load, Storage.INPUT): source for route, source in replaced.items()}
    fates = {route.store: _fate(source) for route, source in replaced.items()}
    if sources:
        _forward(linked.consumer, sources, context)
    read = loads.keys() - sources.keys()
    linked.varyings = [each for each in linked.varyings if (each.input, each.input_word) in read]
    needed = {(varying.output, varying.output_word) for varying in linked.varyings}
    dead = {
        store: fates.get(store, "is never read")
        for word, store in stores.items()
        if word not in needed and not store.access.memory.is_builtin
    }
    linked.producer.body[:] = [node for node in linked.producer.body if node not in dead]
    _remark(dead, context)
    delete(linked.producer, list(dead))
    return bool(sources or dead)


def replaceable_routes(linked: Linked) -> list[Route]:
    """The scalars that pass between the stages, and that need not pass as they are declared."""
    stores, loads = (
        _accesses(linked.producer, Storage.OUTPUT),
        _accesses(linked.consumer, Storage.INPUT),
    )
    interpolated = _interpolated(linked.consumer)
    return [
        Route(each, stores[output], loads[input])
        for each in linked.varyings
        if (output := (each.output, each.output_word)) in stores
        and (input := (each.input, each.input_word)) in loads
        and _may_replace(each, interpolated)
    ]


def _replacements(routes: list[Route], context: Context) -> dict[Route, Value]:
    """What can replace each load: a constant, a uniform or another load of the consumer.

    Of duplicates the most precise survives, which matters in GLSL ES.
    """
    found: dict[Route, Value] = {}
    carriers: dict[Value, dict[object, Value]] = {}  # For each value, a load of each kind.
    for route in sorted(routes, key=_coarseness):
        varying, store, load = route
        value = store.operands[0]
        if value.op is CONST or (_is_uniform(value) and context.enabled("forward-uniforms")):
            found[route] = value
            continue
        kinds = carriers.setdefault(value, {})
        first = kinds.setdefault((varying.base, varying.interpolation, varying.sampling), load)
        if first is not load:
            found[route] = first
        elif (other := next(iter(kinds.values()))) is not load:
            twin = other.access.memory.name
            why = "the fragment shader gives them different types or interpolation"
            context.remark(store.location, f"`{varying.output}` repeats `{twin}` but stays: {why}")
    return found


def _forward(consumer: Code, sources: dict[Word | None, Value], context: Context) -> None:
    # An implicitly sized array may have another size in each stage.
    own = {(m.storage, m.name, m.size): m for m in consumer.memories()}

    def visit(builder: Builder, value: Value) -> Value | None:
        source = sources.get(_word(value, Storage.INPUT))
        if source is None or source.op is CONST:
            return source and consumer.constant(source.type, source.constant_bits)
        memory = source.access.memory
        memory = own.get((memory.storage, memory.name, memory.size), memory)
        return builder.make(LOAD, source.type, (), source.access._replace(memory=memory))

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
        if sum(store.access.size for store in stores) // WORD == memory.size:
            context.remark(stores[0].location, f"`{memory.name}` {fate}, so it is removed")
        else:
            for store in stores:
                context.remark(store.location, f"`{_name(store)}` {dead[store]}, so it is removed")


def _word(value: Value, storage: Storage) -> Word | None:
    memory = value.memory
    return (memory.name, value.access.word) if memory and memory.storage is storage else None


def _accesses(code: Code, storage: Storage) -> dict[Word, Value]:
    """The first access to each word."""
    found: dict[Word, Value] = {}
    for value in code.instructions():
        if word := _word(value, storage):
            found.setdefault(word, value)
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
