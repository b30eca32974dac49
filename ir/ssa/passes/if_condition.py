"""Use what an `if` has established about its condition.

    %2 = bcsel %c, %a, %b                 %2 = bcsel %c, %a, %b
    if %c { use %c, %2 }          =>      if %c { use true, %a }

The condition is true in the then-arm and false in the else-arm, and an arm that breaks leaves the
other's fact standing for the rest of the block. A phi uses its operand at the end of that arm.

A use also looks through one ALU instruction, or one phi of an earlier `if`: it is tried with the
known operands put in, and the result is kept if it is a constant or an existing value, or one
simpler instruction in place of one that had no other use. So the pass adds no code, never moves a
convergent op, and ends.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.ops import CONST, OPS, PHI, Op
from glslc.ir.source import Location
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import (
    Block,
    Break,
    Code,
    If,
    Loop,
    Node,
    User,
    Value,
    defined_by,
    delete,
    ends_in_break,
)
from glslc.ir.ssa.rewrite import Sweep

Subject = Hashable  # A value, or the op and operands of a comparison.
Fact = tuple[Value, Location]  # What a subject equals, and the `if` that establishes it.
MAX_DEPTH = 12  # Without a limit, a long `a && b && …` would take quadratic time.


class _Select(NamedTuple):
    """The phi of an `if`, seen as a choice between two values."""

    condition: Value
    choices: list[Value | None]  # None for an operand that is not visible after the `if`.


def propagate_conditions(code: Code, context: Context) -> bool:
    return _Propagate(code, context).run()


def _comparison(op: Op, operands: list[Value]) -> Subject:
    """A key that is the same for `a > b` and `b < a`, and for `a == b` and `b == a`."""
    if op.mirror:
        return frozenset([(op, *operands), (OPS[op.mirror], *operands[::-1])])
    return (op, frozenset(operands)) if op.commutative else (op, *operands)


class _Propagate(Sweep):
    def __init__(self, code: Code, context: Context) -> None:
        super().__init__(code, context)
        self.facts: dict[Subject, Fact] = {}
        self.selects: dict[Value, _Select] = {}

    @contextmanager
    def scope(self) -> Iterator[None]:
        known = len(self.facts)
        yield
        for _ in range(len(self.facts) - known):
            self.facts.popitem()

    def node(self, node: Node) -> None:
        if isinstance(node, Loop):
            self.improve_edge(node.phis, 0)
        elif isinstance(node, Break):
            self.improve_edge(node.loop.exits, node.loop.breaks.index(node))
        elif self.facts and self.improve(node, range(len(node.operands))):
            return super().node(node)
        if isinstance(node, Value):
            return self.builder.block.append(node)
        return super().node(node)

    def branch(self, node: If) -> None:
        for side, arm in enumerate(node.arms):
            with self.scope():
                self.learn(node.condition, side == 0, node.location)
                self.block(arm)
                self.improve_edge([] if ends_in_break(arm) else node.phis, side)
        self.builder.append(node)
        if ends_in_break(node.then) != ends_in_break(node.otherwise):
            self.learn(node.condition, ends_in_break(node.otherwise), node.location)
        inside = {value for each in node.then + node.otherwise for value in defined_by(each)}
        for phi in node.phis:
            choices = [None if x in inside else x for x in phi.operands]
            self.selects[phi] = _Select(node.condition, choices)

    def loop(self, node: Loop) -> None:
        with self.scope():
            self.block(node.body)
            self.improve_edge(node.phis, 1)
        self.builder.append(node)

    def learn(self, value: Value, truth: bool, where: Location, depth: int = 0) -> None:
        """Record that a condition is true or false here, and whatever follows from that."""
        if value.op is CONST or value in self.facts or depth > MAX_DEPTH:
            return
        op, operands = value.op, value.operands
        self.facts[value] = self.builder.constant(truth), where
        if op is ops.INOT:
            self.learn(operands[0], not truth, where, depth + 1)
        elif op is (ops.IAND if truth else ops.IOR):
            self.learn(operands[0], truth, where, depth + 1)
            self.learn(operands[1], truth, where, depth + 1)
        elif op.is_comparison:
            self.facts.setdefault(_comparison(op, operands), self.facts[value])
            if op.inverse:
                opposite = self.builder.constant(not truth), where
                self.facts.setdefault(_comparison(OPS[op.inverse], operands), opposite)
            if op is (ops.IEQ if truth else ops.INE):  # Not floats: -0.0 equals 0.0.
                for unknown, other in operands, operands[::-1]:
                    if other.op is CONST and unknown.op is not CONST:
                        self.facts.setdefault(unknown, (other, where))
        elif value in self.selects:  # `a && b` whose `b` was too costly to run for every lane.
            for side in 0, 1:
                if operands[side].bits == (not truth):
                    self.learn(self.selects[value].condition, side == 1, where, depth + 1)

    def improve_edge(self, phis: list[Value], edge: int) -> None:
        if self.facts:
            for phi in phis:
                self.improve(phi, range(edge, edge + 1))

    def improve(self, user: User, positions: range) -> bool:
        """Replace these operands by simpler values. Returns whether any changed."""
        operands = user.operands[:]
        for position in positions:
            if known := self.known(operands[position]):
                operands[position], where = known
                self.context.remark(
                    where, "uses of this condition became constants where it is known"
                )
        if operands == user.operands:
            return False
        user.set_operands(operands)
        self.progress = True
        return True

    def known(self, value: Value) -> Fact | None:
        """A simpler value that equals `value` at this point, if the facts give one."""
        facts = self.facts
        if fact := facts.get(value):
            return fact
        if value in self.selects:
            condition, choices = self.selects[value]
            fact = facts.get(condition)
            chosen = choices[0 if fact[0].bits else 1] if fact else None
            return (chosen, fact[1]) if fact and chosen in value.operands and chosen else None
        if not value.op.meaning:
            return None
        if value.op.is_comparison and (fact := facts.get(_comparison(value.op, value.operands))):
            return fact
        used = [facts[operand] for operand in value.operands if operand in facts]
        if not used:
            return None
        operands = [facts[x][0] if x in facts else x for x in value.operands]
        trial: Block = []
        with self.builder.inside(trial):
            simpler = self.builder.simplify(value.op, value.type, operands, None)
        if simpler and trial == [simpler] and _can_sink(value):
            self.builder.block.append(trial.pop())
        delete(self.code, trial)
        return (simpler, used[0][1]) if simpler and simpler is not value and not trial else None


def _can_sink(value: Value) -> bool:
    """Whether a value has one user, which is not a phi, so that code can go before it."""
    return [type(user) is Value and user.op is PHI for user in value.users] == [False]
