"""Flatten control flow that nests for no reason.

    if %c { break } else { A }        =>      if %c { break }; A
    loop { A; break }                 =>      A
    if (inot %c) { A } else { B }     =>      if %c { B } else { A }

The same lanes run each instruction before and after, so convergent ops may move too.
"""

from glslc.ir import ops
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value, delete, ends_in_break


def flatten_control_flow(code: Code, context: Context) -> bool:
    progress = False
    blocks = [code.body]
    for block in blocks:
        pending, block[:] = block[::-1], []
        while pending:
            node = pending.pop()
            if type(node) is If:
                progress |= _drop_negation(node)
                if freed := _hoist_arm(node):
                    pending += freed[::-1]
                    progress = True
            elif type(node) is Loop and ends_in_break(node.body) and len(node.breaks) == 1:
                pending += _single_trip(node)[::-1]
                progress = True
                continue
            block.append(node)
            if ends_in_break(block) and pending:
                delete(code, pending)
                break
        for node in block:
            blocks += node.arms if type(node) is If else [node.body] if type(node) is Loop else []
    return progress


def _drop_negation(node: If) -> bool:
    if node.condition.op is not ops.INOT:
        return False
    node.set_operands(node.condition.operands)
    node.then, node.otherwise = node.otherwise, node.then
    for phi in node.phis:
        phi.operands.reverse()
    return True


def _hoist_arm(node: If) -> Block:
    """Take out and return an arm, if the other one breaks."""
    if not (ends_in_break(node.then) or ends_in_break(node.otherwise)):
        return []
    side = 1 if ends_in_break(node.then) else 0
    for phi in node.phis:
        _retire(phi, phi.operands[side])
    node.phis = []
    freed = node.arms[side][:]
    node.arms[side].clear()
    return freed


def _single_trip(loop: Loop) -> Block:
    for phi in loop.phis + loop.exits:
        _retire(phi, phi.operands[0])
    return loop.body[:-1]


def _retire(phi: Value, value: Value) -> None:
    phi.replace_with(value)
    phi.set_operands(())
