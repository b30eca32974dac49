"""Compute before an `if` what both its arms compute, or one arm and the code after it.

    if %c { %1 = call sin %x } else { %2 = call sin %x }      =>      %1 = call sin %x; if %c …

Value numbering cannot merge these, since neither is visible from the other. Every lane computes
the value either way, so moving it up adds no work. Only movable instructions move.
"""

from collections import defaultdict
from collections.abc import Hashable

from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value


def hoist_common(code: Code, context: Context) -> bool:
    return _hoist(code.body)


def _key(value: Value) -> Hashable:
    """What equal instructions share. Equal keys also mean that each can see the same operands."""
    operands = value.operands
    if value.op.commutative and id(operands[0]) > id(operands[1]):
        operands = [operands[1], operands[0], *operands[2:]]
    return value.op, value.type, value.payload, value.accuracy, *operands


def _hoist(block: Block) -> bool:
    offers: dict[Hashable, tuple[Value, If]] = {}  # What the arms of earlier `if`s compute.
    hoisted: dict[If, Block] = defaultdict(list)
    gone: set[Value] = set()  # What has left its place, to be hoisted or because it is replaced.
    progress = False

    def share(value: Value, twin: Value, owner: If) -> None:
        if twin not in gone:
            hoisted[owner].append(twin)
        gone.update((value, twin))
        value.replace_with(twin)
        value.set_operands(())

    for node in block:
        if type(node) is Value:
            if offers and (offer := offers.get(_key(node))):
                share(node, *offer)
        elif type(node) is Loop:
            progress |= _hoist(node.body)
        elif type(node) is If:
            progress |= _hoist(node.then) | _hoist(node.otherwise)
            # Twins within one arm are no match: their operands may be in that arm too.
            in_then = {_key(value): (value, node) for value in _movable(node.then)}
            offers |= in_then
            for value in _movable(node.otherwise):
                if offer := in_then.get(key := _key(value)):
                    share(value, *offer)
                else:
                    offers[key] = value, node
    if not gone:
        return progress
    old, block[:] = block[:], []
    for node in old:
        if type(node) is If:
            block += hoisted[node]
            for arm in node.arms:
                arm[:] = [each for each in arm if each not in gone]
        if node not in gone:
            block.append(node)
    return True


def _movable(arm: Block) -> list[Value]:
    return [node for node in arm if type(node) is Value and node.is_movable]
