"""The figures that `--emit stats` and `glslc report` give for SSA."""

from collections import Counter
from itertools import accumulate
from typing import Any

from glslc.ir.ops import CALL, CONST, RESULT, VOID
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.cycles import cycles
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value, values_in, walk


def statistics(code: Code, context: Context) -> dict[str, Any]:
    nodes = list(walk(code.body))
    instructions = [node for node in nodes if type(node) is Value and node.op is not RESULT]
    values = [value for value in values_in(code.body) if value.type is not VOID]
    branches = [node for node in nodes if type(node) is If]
    accesses = [value.access for value in instructions if value.memory]
    names = Counter(v.callee.function.name if v.op is CALL else v.op.name for v in instructions)

    def components(storage: Storage) -> int:
        own = [each for each in accesses if not each.memory.is_builtin]
        return len(
            {(each.memory, each.vertex_word) for each in own if each.memory.storage is storage}
        )

    return {
        "instructions": len(instructions),
        "cycles": cycles(code.body, context.target.costs),
        "ops": dict(sorted(names.items())),
        "loops": sum(type(node) is Loop for node in nodes),
        "ifs": len(branches),
        "max_live": max_live(code.body),
        "uniform_values": sum(not value.divergent for value in values),
        "divergent_values": sum(value.divergent for value in values),
        "divergent_branches": sum(node.condition.divergent for node in branches),
        "indirect_accesses": sum(bool(access.subscripts) for access in accesses),
        "lowered_indirects": context.counts["lowered_indirects"],
        "inputs": components(Storage.INPUT),
        "outputs": components(Storage.OUTPUT),
    }


def max_live(body: Block) -> int:
    """The most values alive at once, if both arms of every `if` run, as they do on SIMD lanes.

    A value lives from its definition to its last use, or to the end of a loop that uses it but
    does not define it. A 64-bit value takes twice the registers, so it counts as two.
    """
    spans: dict[Value, list[int]] = {}
    loops: list[tuple[int, list[Value]]] = []  # Each open loop's start, and outer values it uses.
    clock = 0

    def use(values: list[Value]) -> None:
        for value in values:
            if value.op is not CONST and value in spans:
                spans[value][1] = clock
                if loops and spans[value][0] < loops[-1][0]:
                    loops[-1][1].append(value)

    def define(values: list[Value]) -> None:
        spans.update({value: [clock, clock] for value in values if value.type is not VOID})

    def visit(block: Block) -> None:
        nonlocal clock
        for node in block:
            clock += 1
            if isinstance(node, Value):
                use(node.operands)
                define([node])
            elif isinstance(node, If):
                use(node.operands)
                visit(node.then + node.otherwise)
                clock += 1
                use([operand for phi in node.phis for operand in phi.operands])
                define(node.phis)
            elif isinstance(node, Loop):
                use([phi.operands[0] for phi in node.phis])
                loops.append((clock, []))
                define(node.phis)
                visit(node.body)
                clock += 1
                use([phi.operands[1] for phi in node.phis])
                use(loops.pop()[1])
                define(node.exits)
            else:
                position = node.loop.breaks.index(node)
                use([phi.operands[position] for phi in node.loop.exits])

    visit(body)
    changes = [0] * (clock + 1)
    for value, (start, end) in spans.items():
        weight = 2 if value.type.width == 64 else 1
        changes[start] += weight
        changes[end] -= weight
    return max(accumulate(changes))
