"""The traversal that the tree passes share. It lifts statements out of expressions as it goes.

    x = a * b + (i += 1, i);      =>      float _ = a * b;  i = i + 1;  x = _ + i;

So a pass may emit statements from inside an expression, and what it leaves is *flat*: there is no
Sequence, and a call that may write variables is the whole value of a Declare or an Evaluate.
Operands that come before a lifted statement are held in temporaries, which keeps their order.
"""

from collections import Counter, abc
from typing import TypeVar

from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Conditional,
    Constant,
    Declare,
    Evaluate,
    Exit,
    Expression,
    Field,
    If,
    Index,
    Label,
    Loop,
    Module,
    Name,
    Node,
    Operation,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.tree.walk import SELECTIONS, children, places_written, rebuild, root
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import VOID

N = TypeVar("N", bound=Node)
NOTHING = Sequence((), None)  # The value of a void expression whose statements have been emitted.
READ_ONLY = (Storage.CONSTANT, Storage.SPECIALISED, Storage.INPUT, Storage.UNIFORM)


class Arm(NamedTuple):
    """One side of an `if` or a `?:`, rewritten."""

    body: Body
    value: Expression
    falls_through: bool


class Rewriter:
    """Copies a tree, sharing what does not change. A pass overrides the steps it cares about."""

    def __init__(self) -> None:
        self.out: list[Statement] = []
        self.reachable = True  # Whether control can arrive at the end of `out`.
        self.exits: Counter[Label] = Counter()  # How many Exits each open label has so far.

    def rewrite(self, module: Module) -> bool:
        """Replace the initialisers and the body of `main`. Returns whether either changed."""
        main = module.main
        assert main and main.body is not None
        old = module.initialisers, main.body
        module.initialisers = self.body(module.initialisers)
        main.body = self.body(main.body)
        return (module.initialisers, main.body) != old

    # Statements are appended to `out`.

    def body(self, statements: Body) -> Body:
        outer, self.out, self.reachable = self.out, [], True
        self.run(statements)
        self.out, emitted = outer, self.out
        return tuple(emitted)

    def run(self, statements: Body) -> None:
        for node in statements:
            if not self.reachable:
                break
            match node:
                case Assign():
                    target, value = self.operands((node.target, node.value), (node.target,))
                    self.assign(with_children(node, (target, value)))
                case Declare():
                    self.declare(node, node.value and self.whole_value(node.value))
                case If():
                    self.branch(node)
                case Exit():
                    self.exit(node)
                case Block() | Loop():
                    self.labelled(node)
                case Evaluate():
                    self.evaluate(node, self.whole_value(node.value))

    def assign(self, node: Assign) -> None:
        """Emit an assignment whose two sides have been rewritten."""
        self.out.append(node)

    def declare(self, node: Declare, value: Expression | None) -> None:
        self.out.append(node if value is node.value else replace(node, value=value))

    def evaluate(self, node: Evaluate, value: Expression) -> None:
        if not isinstance(value, Sequence | Name | Constant):
            self.out.append(with_children(node, (value,)))

    def branch(self, node: If) -> None:
        condition = self.expression(node.condition)
        if isinstance(condition, Constant):
            self.run(node.then if condition.bits[0] else node.otherwise)
            return
        then, otherwise = self.arms(Sequence(node.then, None), Sequence(node.otherwise, None))
        if (condition, then.body, otherwise.body) != (node.condition, node.then, node.otherwise):
            node = If(condition, then.body, otherwise.body, node.location)
        self.out.append(node)

    def arms(self, then: Expression, otherwise: Expression) -> tuple[Arm, Arm]:
        first, second = self.arm(then), self.arm(otherwise)
        self.reachable = first.falls_through or second.falls_through
        return first, second

    def arm(self, node: Expression) -> Arm:
        outer, self.out, self.reachable = self.out, [], True
        value = self.expression(node)
        self.out, emitted = outer, self.out
        return Arm(tuple(emitted), value, self.reachable)

    def exit(self, node: Exit) -> None:
        self.out.append(node)
        self.exits[node.label] += 1
        self.reachable = False

    def labelled(self, node: Block | Loop) -> None:
        shadowed = self.exits.pop(node.label, 0)
        if isinstance(node, Block):
            start, self.reachable = len(self.out), True
            self.run(node.body)
            self.close(node, start)
        else:
            self.loop(node)
        if shadowed:
            self.exits[node.label] = shadowed

    def close(self, node: Block, start: int) -> bool:
        """Wrap `out[start:]` in the Block if an Exit needs it. Returns whether one did.

        Otherwise the statements stay in place, so a chain of calls is not copied at every level.
        """
        exits = self.exits.pop(node.label, 0)
        self.reachable |= exits > 0
        if exits and isinstance(last := self.out[-1], Exit) and last.label is node.label:
            self.out.pop()
            exits -= 1
        if exits:
            body = tuple(self.out[start:])
            self.out[start:] = [node if body == node.body else replace(node, body=body)]
        return exits > 0

    def loop(self, node: Loop) -> None:
        self.out.append(self.rolled(node))

    def rolled(self, node: Loop) -> Loop:
        """The loop with its body rewritten."""
        body = self.body(node.body)
        self.reachable = True
        del self.exits[node.label]
        return node if body == node.body else replace(node, body=body)

    # Expressions are returned, after any statements inside them have been emitted.

    def expression(self, node: Expression) -> Expression:
        # A `match` takes several times as long to pass over a case, so the common ones go first.
        if type(node) is Constant:
            return node
        if type(node) is Operation and node.op.meaning:
            arguments = tuple(self.operands(node.arguments))
            if arguments != node.arguments:
                node = Operation(node.type, node.op, arguments, node.location, node.accuracy)
            return self.computed(node)
        if type(node) is Name or isinstance(node, SELECTIONS):
            return self.read(self.place(node))
        match node:
            case Sequence():
                self.run(node.body)
                return self.expression(node.value) if node.value else NOTHING
            case Conditional():
                return self.conditional(node)
            case Call():
                value = self.call(node)
                if isinstance(value, Call) and (places_written(value) or not node.function.builtin):
                    return self.hold(value)
                return value
        operands = self.operands(children(node), places_written(node))  # type: ignore[arg-type]
        return self.computed(with_children(node, operands))

    def whole_value(self, node: Expression) -> Expression:
        """Like `expression`, for the whole value of a statement, where a call need not move."""
        return self.call(node) if isinstance(node, Call) else self.expression(node)

    def call(self, node: Call) -> Expression:
        arguments = self.operands(node.arguments, places_written(node))
        return self.computed(with_children(node, arguments))

    def conditional(self, node: Conditional) -> Expression:
        condition, at = self.expression(node.condition), node.location
        if isinstance(condition, Constant):
            return self.expression(node.then if condition.bits[0] else node.otherwise)
        arms = then, otherwise = self.arms(node.then, node.otherwise)
        if node.type is VOID:
            first, second = (
                arm.body if arm.value is NOTHING else (*arm.body, Evaluate(arm.value, at))
                for arm in arms
            )
            self.out.append(If(condition, first, second, at))
            return NOTHING
        if not then.body and not otherwise.body:
            return self.computed(with_children(node, (condition, then.value, otherwise.value)))
        result = Name(Variable("", node.type, location=at), at)
        first, second = ((*arm.body, Assign(result, arm.value, at)) for arm in arms)
        self.out += Declare(result.variable, None, at), If(condition, first, second, at)
        return result

    def place(self, node: Expression) -> Expression:
        """Rewrite the indices on the way to a part of a variable, without reading the variable."""
        match node:
            case Name():
                return self.name(node)
            case Swizzle() | Field():
                base = self.place(node.base)
                return node if base is node.base else with_children(node, (base,))
            case Index():
                places = (node.base,) if root(node) else ()
                return with_children(node, self.operands((node.base, node.index), places))
        return self.expression(node)

    def name(self, node: Name) -> Expression:
        return node

    def read(self, place: Expression) -> Expression:
        """The value at a rewritten place."""
        return place

    def computed(self, node: Expression) -> Expression:
        """The value of a node whose operands have been rewritten."""
        return node

    def operands(
        self, nodes: abc.Sequence[Expression], places: abc.Sequence[Expression] = ()
    ) -> list[Expression]:
        """Rewrite operands from left to right. Those in `places` are located but not read."""
        values, ends = [], []
        for node in nodes:
            values.append(self.place(node) if node in places else self.expression(node))
            ends.append(len(self.out))
        if not nodes or ends[0] == ends[-1]:
            return values
        for i in reversed(range(len(nodes) - 1)):
            if ends[i] < ends[-1]:
                outer, self.out = self.out, []
                values[i] = self.pin(values[i]) if nodes[i] in places else self.hold(values[i])
                outer[ends[i] : ends[i]], self.out = self.out, outer
        return values

    def hold(self, value: Expression) -> Expression:
        """Evaluate `value` here, and return something that still stands for it later."""
        variable, at = root(value), value.location
        if isinstance(value, Constant | Sequence):
            return value
        if variable and variable.storage in READ_ONLY:
            return self.pin(value)
        if value.type is VOID:
            self.out.append(Evaluate(value, at))
            return NOTHING
        variable = Variable("", value.type, location=at)
        self.out.append(Declare(variable, value, at))
        return Name(variable, at)

    def pin(self, place: Expression) -> Expression:
        """Evaluate the indices of `place` here, so that it still names the same part later."""
        match place:
            case Name():
                return place
            case Swizzle() | Field():
                return with_children(place, (self.pin(place.base),))
            case Index():
                return with_children(place, (self.pin(place.base), self.hold(place.index)))
        return self.hold(place)


def with_children(node: N, new: abc.Sequence[Node]) -> N:
    """`node` with these children, or `node` itself if it has them already."""
    if children(node) == list(new):
        return node
    remaining = iter(new)
    return rebuild(node, lambda _: next(remaining))


def with_base(place: Index | Field | Swizzle, base: Expression) -> Expression:
    """The same selection from another base."""
    return with_children(place, (base, place.index) if isinstance(place, Index) else (base,))
