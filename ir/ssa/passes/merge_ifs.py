"""Merge two `if`s on one condition.

    if %c { A } else { B }; if %c { C } else { D }      =>      if %c { A; C } else { B; D }

Each lane runs the same instructions in the same order, and each instruction runs for the same
lanes. Movable instructions between the two go before the first, or after the second if they read
the first one's phis. In C and D, such a phi becomes its operand from A or B.
"""

from glslc.ir.ops import LOAD
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Node, User, Value, defined_by, walk


def merge_ifs(code: Code, context: Context) -> bool:
    progress = False
    blocks = [code.body]
    for block in blocks:
        kept: Block = []
        run: _Run | None = None
        for node in block:
            if run and run.take(node):
                progress |= type(node) is If
                continue
            kept += run.finish() if run else []
            run = _Run(node) if type(node) is If else None
            kept += [] if run else [node]
        block[:] = kept + (run.finish() if run else [])
        for node in block:
            blocks += node.arms if type(node) is If else [node.body] if type(node) is Loop else []
    return progress


class _Run:
    """An `if`, and the nodes after it that have been merged into it or could move aside."""

    def __init__(self, first: If) -> None:
        self.first = first
        self.phis = set(first.phis)
        self.before: Block = []  # What must precede it, for the merges so far.
        self.after: dict[Value, None] = {}  # What must follow it, since it reads a phi.
        self.between: list[Value] = []  # What has come since the last merge.
        self.dependent: set[Value] = set()  # Of `after` and `between`, what reads a phi.
        self.else_is_pure: bool | None = None  # Worked out at the first chance to merge.

    def finish(self) -> Block:
        return [*self.before, self.first, *self.after, *self.between]

    def take(self, node: Node) -> bool:
        if type(node) is Value and node.is_movable:
            self.between.append(node)
            if any(each in self.phis or each in self.dependent for each in node.operands):
                self.dependent.add(node)
            return True
        return type(node) is If and node.condition is self.first.condition and self.merge(node)

    def merge(self, second: If) -> bool:
        if self.else_is_pure is None:
            if _breaks_out(self.first):
                return False
            self.else_is_pure = _is_pure(self.first.otherwise)
        # C moves ahead of B, which other lanes run, so the two must not be able to communicate.
        if _breaks_out(second) or not (self.else_is_pure or _is_pure(second.then)):
            return False
        users = [_users_in(arm) for arm in second.arms]
        everyone = [*users[0], *users[1], *second.phis]
        read = {operand for user in everyone for operand in user.operands}
        # A derivative would also read the phi in lanes that took the other arm.
        is_convergent = any(type(user) is Value and user.is_convergent for user in everyone)
        if not read.isdisjoint(self.dependent) or (is_convergent and read & self.phis):
            return False
        for side in 0, 1:
            for user in users[side]:
                user.set_operands([self.seen_from(side, each) for each in user.operands])
            self.first.arms[side].extend(second.arms[side])
        for phi in second.phis:
            phi.set_operands([self.seen_from(*each) for each in enumerate(phi.operands)])
        self.first.phis += second.phis
        self.phis.update(second.phis)
        self.else_is_pure &= _is_pure(second.otherwise)
        self.before += [value for value in self.between if value not in self.dependent]
        self.after |= {value: None for value in self.between if value in self.dependent}
        self.between = []
        second.set_operands(())
        return True

    def seen_from(self, side: int, value: Value) -> Value:
        return value.operands[side] if value in self.phis else value


def _users_in(block: Block) -> list[User]:
    nodes = list(walk(block))
    return [*[n for n in nodes if type(n) is If], *[v for n in nodes for v in defined_by(n)]]


def _is_pure(block: Block) -> bool:
    """Whether it has no effect and reads nothing that can change."""
    values = (node for node in walk(block) if type(node) is Value)
    return not any(v.has_effect or (v.op is LOAD and not v.is_movable) for v in values)


def _breaks_out(node: If) -> bool:
    """Whether it holds a `break` of a loop around it."""
    return any(
        type(each) is Break or (type(each) is If and _breaks_out(each))
        for each in node.then + node.otherwise
    )
