"""Compute before a loop what is the same on every trip.

    loop { %1 = fmul %a, %b; ... }      =>      %1 = fmul %a, %b; loop { ... }

Only movable instructions move, so it is harmless if the loop would not have reached them. A
transcendental or a texture op stays under an `if`, where it may never be needed.
"""

from glslc.ir.ops import CALL
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value


def hoist_invariants(code: Code, context: Context) -> bool:
    depths: dict[Value, int] = {}  # How many loops a value varies in; absent means none.
    hoisted: list[Block] = []  # For each loop around the walk, what will precede it.
    progress = False

    def visit(block: Block, conditional: bool) -> None:
        nonlocal progress
        depth, kept = len(hoisted), []
        for node in block:
            if type(node) is Value and depth:
                needed = max([depths.get(operand, 0) for operand in node.operands], default=0)
                moves = needed < depth and context.may_speculate(node)
                if moves and conditional and node.op is CALL:
                    moves = not node.callee.function.late
                depths[node] = needed if moves else depth
                if moves:
                    hoisted[needed].append(node)
                    progress = True
                    continue
            elif type(node) is If:
                visit(node.then, depth > 0)
                visit(node.otherwise, depth > 0)
                depths.update(dict.fromkeys(node.phis, depth))
            elif type(node) is Loop:
                depths.update(dict.fromkeys(node.phis, depth + 1))
                hoisted.append([])
                visit(node.body, conditional)
                kept += hoisted.pop()
                progress |= close(node, depth)
            kept.append(node)
        block[:] = kept

    def close(loop: Loop, depth: int) -> bool:
        """Remove the exit phis of invariant values. Returns whether there were any."""
        before = len(loop.exits)
        for phi in loop.exits:
            depths[phi] = depth
            if len(set(phi.operands)) == 1 and depths.get(phi.operands[0], 0) <= depth:
                phi.replace_with(phi.operands[0])
                phi.set_operands(())
        loop.exits = [phi for phi in loop.exits if phi.operands or phi.users]
        return len(loop.exits) < before

    visit(code.body, False)
    return progress
