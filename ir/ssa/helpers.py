"""Which loops a helper invocation has to finish.

A helper computes only so that the others in its quad can take derivatives. It may hold values that
the shader was never meant for, such as coordinates beyond the image, and never leave a loop. So it
runs only the loops that some derivative depends on.
"""

from collections import defaultdict

from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, If, Loop, Node, User, Value, defined_by, walk


def loops_skipped_by_helpers(code: Code) -> set[Loop]:
    """The loops outside the backward slice of every instruction that reads other lanes."""
    owners: dict[Node, If | Loop] = {}  # The `if` or loop around a node, or that a phi belongs to.
    writes: dict[Memory, list[Node]] = defaultdict(list)
    work: list[Node] = []
    for node in walk(code.body):
        if isinstance(node, If | Loop):
            inner = node.body if isinstance(node, Loop) else node.then + node.otherwise
            owners |= dict.fromkeys([*inner, *defined_by(node)], node)
        elif isinstance(node, Value) and node.is_convergent:
            work.append(node)
        elif isinstance(node, Value) and node.memory and node.has_effect:
            writes[node.memory].append(node)

    needed: set[Node] = set()
    while work:
        if (node := work.pop()) in needed:
            continue
        needed.add(node)
        work += [owners[node]] if node in owners else []
        work += node.operands if isinstance(node, User) else []
        work += node.breaks if isinstance(node, Loop) else []
        memory = node.memory if isinstance(node, Value) else None
        if memory and memory.storage is Storage.TEMPORARY:
            work += writes.pop(memory, [])
    return {owner for owner in owners.values() if isinstance(owner, Loop) and owner not in needed}
