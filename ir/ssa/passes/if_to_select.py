"""Run both arms of a small `if` and select the result.

    if %c { %1 = fadd %a, %b }                    %1 = fadd %a, %b
    %2 = phi %1, %a                       =>      %2 = bcsel %c, %1, %a

Every movable instruction is safe to run for lanes that did not ask for it: none traps, and loads
check their bounds.
"""

from glslc.ir.ops import CALL, LOAD
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, If, Node, Value
from glslc.ir.ssa.rewrite import Sweep

BUDGET = 8  # Mesa's limit, in instructions over both arms.


def if_to_select(code: Code, context: Context) -> bool:
    return not code.is_straight and _IfToSelect(code, context).run()


class _IfToSelect(Sweep):
    def instruction(self, value: Value) -> None:
        self.builder.block.append(value)

    def branch(self, node: If) -> None:
        self.block(node.then)
        self.block(node.otherwise)
        both = node.then + node.otherwise
        if len(both) > BUDGET or sum(_cost(each, self.context) for each in both) > BUDGET:
            return self.builder.append(node)
        self.builder.block += both
        self.builder.location = node.location
        for phi in node.phis:
            self.replace(phi, self.builder.emit("bcsel", node.condition, *phi.operands))
        node.set_operands(())
        self.progress = True
        return None


def _cost(node: Node, context: Context) -> int:
    if not isinstance(node, Value) or not context.may_speculate(node):
        return BUDGET + 1
    if node.op is CALL:
        return BUDGET + 1 if node.callee.function.late else 4
    if node.op is LOAD and node.access.memory.is_unit_table:
        return BUDGET + 1  # A texel.
    if node.op is LOAD:
        return 4 if node.operands else 0
    return node.op.cost
