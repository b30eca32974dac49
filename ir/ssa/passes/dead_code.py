"""Remove what no effect depends on.

Marking starts from stores and other effects and follows operands, so values that only feed each
other around a loop die too. An `if` or a loop lives if anything in it does. A loop that might not
end always lives: an endless shader must time out at every optimisation level.
"""

from typing import TypeVar

from glslc.ir.ops import LOAD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.loops import is_counted
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Node, Value, defined_by, delete

N = TypeVar("N", bound=Node)


def remove_dead_code(code: Code, context: Context) -> bool:
    live = _live_nodes(code)
    dead: Block = []

    def alive(nodes: list[N]) -> list[N]:
        if live.issuperset(nodes):
            return nodes
        dead.extend([node for node in nodes if node not in live])
        return [node for node in nodes if node in live]

    blocks = [code.body]
    for block in blocks:
        block[:] = alive(block)
        for node in block:
            if type(node) is If:
                node.phis[:] = alive(node.phis)
                blocks += node.arms
            elif type(node) is Loop:
                node.phis[:] = alive(node.phis)
                node.exits[:] = alive(node.exits)
                blocks.append(node.body)
    delete(code, dead)
    return bool(dead)


def _live_nodes(code: Code) -> set[Node]:
    parents: dict[Node, Node] = {}
    writes: dict[Memory, list[Node]] = {}  # Stores to a private array live only if it is read.
    work: list[Node] = list(code.returns.operands)

    blocks: list[tuple[Node | None, Block]] = [(None, code.body)]
    for parent, block in blocks:
        if parent:
            parents |= dict.fromkeys([*block, *defined_by(parent)], parent)
        for node in block:
            if type(node) is Value:
                if node.op.meaning or not node.has_effect:
                    continue
                private = node.memory and node.memory.storage is Storage.TEMPORARY
                (writes.setdefault(node.access.memory, []) if private else work).append(node)
            elif type(node) is If:
                blocks += [(node, node.then), (node, node.otherwise)]
            elif type(node) is Loop:
                blocks.append((node, node.body))
                work += [] if is_counted(node) else [node]

    live: set[Node] = set()
    while work:
        node = work.pop()
        if node in live:
            continue
        live.add(node)
        if (around := parents.get(node)) and around not in live:
            work.append(around)
        if type(node) is Value:
            work += node.operands
            if node.op is LOAD:
                work += writes.pop(node.access.memory, [])
        elif type(node) is If:
            work += node.operands
        elif type(node) is Loop:
            work += node.breaks
    return live
