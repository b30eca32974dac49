"""Fold constants, apply the algebraic rules and number values, all in one sweep.

    %2 = fmul %1, 1.0                     uses of %2 read %1
    if true { A } else { B }      =>      A
    %4 = phi %3, %3                       uses of %4 read %3
    %5 = call sin 0.0                     uses of %5 read 0.0

The builder does the first of these. The rest share its sweep because each enables the next: a
folded condition removes an arm, which leaves a phi with one source, which folds further. One sweep
in program order follows such a chain to its end.
"""

from itertools import islice

from glslc.ir.ops import BOOL, CALL, CONST, RESULT, VOID
from glslc.ir.qualifiers import Direction
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value, delete, ends_in_break
from glslc.ir.ssa.rewrite import Sweep
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Call, Constant
from glslc.ir.types import Numeric


def simplify(code: Code, context: Context) -> bool:
    return _Simplify(code, context).run()


class _Simplify(Sweep):
    def nodes(self, nodes: Block) -> None:
        for position, node in enumerate(nodes):
            self.node(node)
            if type(node) is If and ends_in_break(self.builder.block):
                delete(self.code, nodes[position + 1 :])
                return

    def instruction(self, value: Value) -> None:
        call = value.operands[0] if value.op is RESULT else value
        is_result = call.op is CALL and value.type is not VOID
        if is_result and self.builder.folds and (words := _evaluate(call)):
            bits = words[value.position if value.op is RESULT else 0]
            self.replace(value, self.code.constant(value.type, bits))
        else:
            self.replace(value, self.builder.keep(value))

    def branch(self, node: If) -> None:
        taken = node.condition.bits
        if taken is not None and self.builder.folds:
            return self.take(node, 0 if taken else 1)
        super().branch(node)
        self.builder.location = node.location
        node.phis = self.distinct([phi for phi in node.phis if not self.merge(node, phi)])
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
        node.exits = self.distinct([phi for phi in node.exits if phi.operands])

    def drop_unchanged(self, node: Loop) -> None:
        for phi in node.phis:
            first, following = phi.operands
            if following in (phi, first):
                self.replace(phi, first)
        node.phis = [phi for phi in node.phis if phi.operands]

    def distinct(self, phis: list[Value]) -> list[Value]:
        """Phis in one place that have the same sources are one value."""
        firsts: dict[tuple[Value, ...], Value] = {}
        if self.builder.numbers:
            for phi in phis:
                self.replace(phi, firsts.setdefault(tuple(phi.operands), phi))
        return [phi for phi in phis if phi.operands]


def _evaluate(call: Value) -> tuple[int, ...]:
    """The words that a call to a built-in returns, or none if it cannot be folded."""
    function = call.callee.function
    if any(operand.op is not CONST for operand in call.operands) or not call.is_movable:
        return ()
    words, arguments = (operand.constant_bits for operand in call.operands), []
    for each in function.parameters:
        if each.direction is not Direction.IN or not isinstance(each.type, Numeric):
            return ()
        arguments.append(Constant(each.type, tuple(islice(words, each.type.size))))
    result = fold(Call(function.result.type, function, tuple(arguments)))
    return result.bits if isinstance(result, Constant) else ()
