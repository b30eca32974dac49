"""Fold constants, apply the algebraic rules and number values, all in one sweep.

    %2 = fmul %1, 1.0                     uses of %2 read %1
    if true { A } else { B }      =>      A
    %4 = phi %3, %3                       uses of %4 read %3

The builder does the first kind. The others are here because each feeds the next: a folded condition
removes an arm, which leaves a phi one source, which folds further. One sweep in program order
follows such a chain to its end.
"""

from glslc.ir.context import Context
from glslc.ir.ops import BOOL
from glslc.ir.ssa.nodes import CONST, Block, Code, If, Loop, Value, delete, ends_in_break
from glslc.ir.ssa.rewrite import Sweep


def simplify(code: Code, context: Context) -> bool:
    return _Simplify(code, context).run()


class _Simplify(Sweep):
    def nodes(self, nodes: Block) -> None:
        for position, node in enumerate(nodes):
            self.node(node)
            if type(node) is If and ends_in_break(self.builder.block):
                delete(self.code, nodes[position + 1 :])
                return

    def branch(self, node: If) -> None:
        taken = node.condition.bits
        if taken is not None and self.builder.folds:
            return self.take(node, 0 if taken else 1)
        super().branch(node)
        self.builder.location = node.location
        node.phis = [phi for phi in node.phis if not self.merge(node, phi)]
        return None

    def take(self, node: If, side: int) -> None:
        delete(self.code, node.arms[1 - side])
        node.set_operands(())
        self.nodes(node.arms[side])
        for phi in node.phis:
            self.replace(phi, phi.operands[side])
        self.progress = True

    def merge(self, node: If, phi: Value) -> bool:
        """Replace a phi that chooses nothing, or that only restates the condition."""
        then, otherwise = phi.operands
        if then is otherwise:
            self.replace(phi, then)
        elif phi.type is BOOL and then.op is otherwise.op is CONST and self.builder.rules:
            same = node.condition if then.bits else self.builder.emit("inot", node.condition)
            self.replace(phi, same)
        return not phi.operands

    def loop(self, node: Loop) -> None:
        self.drop_unchanged(node)
        super().loop(node)
        self.drop_unchanged(node)
        for phi in node.exits:
            sources = set(phi.operands) or {self.code.constant(phi.type, 0)}
            if len(sources) == 1 and (source := sources.pop()).op is CONST:
                self.replace(phi, source)
        node.exits = [phi for phi in node.exits if phi.operands]

    def drop_unchanged(self, node: Loop) -> None:
        for phi in node.phis:
            first, following = phi.operands
            if following in (phi, first):
                self.replace(phi, first)
        node.phis = [phi for phi in node.phis if phi.operands]
