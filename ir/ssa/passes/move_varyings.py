"""Move work that is the same for a whole primitive out of the fragment shader.

    store @f, %x; store @g, %y              =>      store @computed, (fmul %x, %y)
    use (fmul (load @f), (load @g))                 use (load @computed)

A flat input is the provoking vertex's value, so that vertex can compute whatever depends only on
flat inputs, and gets the same bits. Work moves only if no more components then pass between the
stages than before. `link-varyings` afterwards removes the inputs that are no longer read.

An output that depends only on uniforms is equal at every vertex, and interpolation returns such a
value unchanged. So it is made flat, and the work that depends on it can move too.
"""

from collections import Counter

from glslc.ir.ops import CONST, F32, I32, LOAD, STORE, VOID
from glslc.ir.qualifiers import Interpolation, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.memory import Access, Memory
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.passes.link_varyings import Route, replaceable_routes
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.stage import Stage
from glslc.ir.types import Base
from glslc.ir.varyings import Varying

_BASES = {F32: Base.FLOAT, I32: Base.UINT}  # The types that a new varying may have.


def move_varyings(linked: Linked, context: Context) -> bool:
    stages = linked.producer.stage, linked.consumer.stage
    if stages != (Stage.VERTEX, Stage.FRAGMENT) or context.can_write:
        return False  # Source code that we write keeps the interface that its author declared.
    routes = replaceable_routes(linked)
    if _flatten(linked, routes, context):
        return True
    loads = Counter(value.payload for value in linked.consumer.instructions() if value.op is LOAD)
    sent = {
        route.load: route.store.operands[0]
        for route in routes
        if route.varying.interpolation is Interpolation.FLAT and loads[route.load.access] == 1
    }
    work, results = _flat_work(linked.consumer, sent) if sent else ([], [])
    if work:
        _move(linked, sent, work, results, context)
    return bool(work)


def _flatten(linked: Linked, routes: list[Route], context: Context) -> bool:
    """Make the varyings flat that are equal at every vertex."""
    uniform: set[Value] = set()
    for value in linked.producer.body:
        if type(value) is Value and value.is_movable and _follows_from(value, uniform):
            is_uniform_load = value.memory and value.memory.storage is Storage.UNIFORM
            if is_uniform_load or (value.operands and not value.memory):
                uniform.add(value)
    equal = set()
    for varying, store, *_ in routes:
        if store.operands[0] in uniform and varying.interpolation is not Interpolation.FLAT:
            equal.add(varying)
            context.remark(store.location, f"`{varying.output}` is uniform, so it is made flat")
    linked.varyings = [
        each._replace(interpolation=Interpolation.FLAT, sampling=None) if each in equal else each
        for each in linked.varyings
    ]
    return bool(equal)


def _follows_from(value: Value, known: set[Value]) -> bool:
    return all(operand.op is CONST or operand in known for operand in value.operands)


def _flat_work(consumer: Code, sent: dict[Value, Value]) -> tuple[list[Value], list[Value]]:
    """The instructions to copy to the producer, in order, and those whose results come back."""
    flat, work = set(sent), []
    for value in consumer.instructions():
        if value.operands and value.is_movable and not value.memory and _follows_from(value, flat):
            flat.add(value)
            work.append(value)
    leaving: set[Value] = set()  # What the consumer would no longer compute.
    needed: set[Value] = set()  # What it would still have to be sent.
    for value in [*reversed(work), *sent]:
        is_needed = not leaving.issuperset(value.users)
        if is_needed and (value in sent or value.type in _BASES):
            needed.add(value)
        if value not in sent and (not is_needed or value in needed):
            leaving.add(value)
    chosen: set[Value] = set()
    for group in _connected([value for value in work if value in leaving], flat):
        if len(group & needed) <= len(group & sent.keys()):
            chosen |= group
    results = [value for value in work if value in chosen and value in needed]
    return [value for value in work if results and value in chosen], results


def _connected(starts: list[Value], among: set[Value]) -> list[set[Value]]:
    """The groups of values that are joined to these by uses."""
    groups, unseen = [], set(among)
    for start in starts:
        group = [start] if start in unseen else []
        unseen.discard(start)
        for value in group:
            near = unseen.intersection([*value.operands, *value.users])
            unseen -= near
            group += near
        groups.append(set(group))
    return groups


def _move(
    linked: Linked,
    sent: dict[Value, Value],
    work: list[Value],
    results: list[Value],
    context: Context,
) -> None:
    builder, copies = Builder(linked.producer, context), dict(sent)
    for value in work:
        operands = [
            linked.producer.constant(x.type, x.constant_bits) if x.op is CONST else copies[x]
            for x in value.operands
        ]
        builder.location, builder.accuracy = value.location, value.accuracy
        copies[value] = builder.make(value.op, value.type, operands, value.payload)
    taken = {memory.name for memory in linked.producer.memories() + linked.consumer.memories()}
    names = (f"flat_{n}" for n in range(len(taken) + len(results)) if f"flat_{n}" not in taken)
    inputs = {}
    for value, name in zip(results, names, strict=False):
        builder.make(STORE, VOID, [copies[value]], Access(Memory(name, Storage.OUTPUT, 1)))
        inputs[value] = Access(Memory(name, Storage.INPUT, 1, readonly=True))
        route = Varying(name, 0, name, 0, Interpolation.FLAT, base=_BASES[value.type])
        linked.varyings.append(route)
        context.remark(value.location, "this is flat, so it moves to the vertex shader")

    def visit(builder: Builder, value: Value) -> Value | None:
        return builder.make(LOAD, value.type, (), inputs[value]) if value in inputs else None

    rewrite(linked.consumer, context, visit)
