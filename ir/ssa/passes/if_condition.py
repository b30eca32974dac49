"""Use what an `if` has established about its condition.

    %2 = bcsel %c, %a, %b                 %2 = bcsel %c, %a, %b
    if %c { use %c, %2 }          =>      if %c { use true, %a }

The condition is true in the then-arm and false in the else-arm, and an arm that breaks leaves the
other's fact standing for the rest of the block. A phi uses its operand at the end of that arm.

A use also looks through one ALU instruction, or one phi of an earlier `if`: it is tried with the
known operands put in, and the result is kept if it is a constant or an existing value, or one
simpler instruction in place of one that had no other use. So the pass adds no code, never moves a
convergent op, and ends. Its operands may in turn be conditions that the facts decide, through a few
levels of logic, or because one comparison implies another.
"""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

from glslc.ir import ops
from glslc.ir.ops import BOOL, CONST, PHI
from glslc.ir.source import Location
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.implication import Test, decide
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
from glslc.ir.tuples import NamedTuple

Subject = Hashable  # A value, or what a comparison tests and a number.
Fact = tuple[Value, Location]  # What a subject equals, and the `if` that establishes it.
MAX_DEPTH = 12  # Without a limit, a long `a && b && …` would take quadratic time.
MAX_LOGIC = 3  # How many levels of `&&`, `||` and `!` a use looks through.
MAX_TESTS = 4  # How many comparisons of the same values are remembered.


class _Select(NamedTuple):
    """The phi of an `if`, seen as a choice between two values."""

    condition: Value
    choices: list[Value | None]  # None for an operand that is not visible after the `if`.


def propagate_conditions(code: Code, context: Context) -> bool:
    return not code.is_straight and _Propagate(code, context).run()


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
            unknowns, _ = Test.of(value)
            if (count := len(self.tests(unknowns))) < MAX_TESTS:
                self.facts[unknowns, count] = value, where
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

    def tests(self, unknowns: tuple[Value, ...]) -> list[Fact]:
        """The comparisons of these values whose results are known."""
        found: list[Fact] = []
        while fact := self.facts.get((unknowns, len(found))):
            found.append(fact)
        return found

    def implied(self, comparison: Value) -> Fact | None:
        unknowns, test = Test.of(comparison)
        if not unknowns or not (tests := self.tests(unknowns)):
            return None
        known = tuple(
            (Test.of(each)[1], bool(self.facts[each][0].bits))
            for each, _ in tests
            if Test.of(each)[0] == unknowns  # Its own operands may have been improved since.
        )
        truth = decide(test, known, unknowns[0].type)
        return None if truth is None else (self.builder.constant(truth), tests[-1][1])

    def constant(self, value: Value, depth: int) -> Fact | None:
        """The constant that an operand equals here, if the facts give one."""
        if (fact := self.facts.get(value)) or depth >= MAX_LOGIC:
            return fact
        if value.type is BOOL or value in self.selects:
            fact = self.known(value, depth + 1)
        return fact if fact and fact[0].op is CONST else None

    def known(self, value: Value, depth: int = 0) -> Fact | None:
        """A simpler value that equals `value` at this point, if the facts give one."""
        if fact := self.facts.get(value):
            return fact
        if value in self.selects:
            condition, choices = self.selects[value]
            fact = self.constant(condition, depth)
            chosen = choices[0 if fact[0].bits else 1] if fact else None
            return (chosen, fact[1]) if fact and chosen in value.operands and chosen else None
        if not value.op.meaning:
            return None
        if value.op.is_comparison and (fact := self.implied(value)):
            return fact
        facts = [self.constant(operand, depth) for operand in value.operands]
        if not any(facts):
            return None
        operands = [fact[0] if fact else x for fact, x in zip(facts, value.operands, strict=True)]
        trial: Block = []
        with self.builder.inside(trial):
            simpler = self.builder.simplify(value.op, value.type, operands, None)
        if simpler and trial == [simpler] and not depth and _can_sink(value):
            self.builder.block.append(trial.pop())
        delete(self.code, trial)
        where = next(fact[1] for fact in facts if fact)
        return (simpler, where) if simpler and simpler is not value and not trial else None


def _can_sink(value: Value) -> bool:
    """Whether a value has one user, which is not a phi, so that code can go before it."""
    return [type(user) is Value and user.op is PHI for user in value.users] == [False]
