"""Find a loop's induction variables, and count its trips by running it at compile time.

No formula is right for every loop: think of float steps, wraparound, `!=`, or a counter that the
body changes. So the loop is cut down to the statements that decide when it ends, and those are run
with the evaluator that folds constants. The code must be flat, as `rewriter.py` leaves it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import TypeAlias

from glslc.ir import ops
from glslc.ir.qualifiers import Storage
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
    If,
    Label,
    Loop,
    Name,
    Node,
    Operation,
    Statement,
    Variable,
)
from glslc.ir.tree.passes.propagate_constants import Propagator
from glslc.ir.tree.passes.summary import Summaries
from glslc.ir.tree.walk import children, places_written, root, walk

Dependency: TypeAlias = Variable | None  # None stands for memory, other lanes or a user's function.


class Uncounted(Enum):
    UNKNOWN = "its trip count is not known at compile time"
    TOO_MANY = "it may run for more than {limit} trips"


class Dependences:
    """What each variable that some code sets is computed from.

    A variable is *foreseeable* if it is computed only from constants and foreseeable variables.
    This is only a heuristic: the order of statements and their conditions are ignored.
    """

    def __init__(self, code: Iterable[Node], summaries: Summaries) -> None:
        self.sources: dict[Dependency, set[Dependency]] = defaultdict(set)
        self.conditions: list[Expression] = []
        self._summaries = summaries
        self._scan(list(code))
        users: dict[Dependency, list[Dependency]] = defaultdict(list)
        for variable, sources in self.sources.items():
            for source in sources:
                users[source].append(variable)
        outside = [
            source
            for source in (*users, *self.sources)
            if not (source and source.storage is Storage.TEMPORARY and source in self.sources)
        ]
        self.foreseeable = self.sources.keys() - _closure(outside, users)

    def _scan(self, stack: list[Node]) -> None:
        while stack:
            match node := stack.pop():
                case Declare():
                    self.sources[node.variable] |= _reads([node.value] if node.value else [])
                    self._spoil(node.value)
                case Assign():
                    self.sources[root(node.target)] |= _reads([node.target, node.value])
                case Evaluate():
                    self._spoil(node.value)
                case If():
                    self.conditions.append(node.condition)
                    stack += node.then + node.otherwise
                case Block() | Loop():
                    stack += node.body

    def _spoil(self, call: Expression | None) -> None:
        if isinstance(call, Call):
            written = [root(place) for place in places_written(call)]
            if not call.function.builtin:
                written += self._summaries.of(call.function).written
            for variable in written:
                self.sources[variable].add(None)

    def foresees(self, value: Expression) -> bool:
        return _reads([value]) <= self.foreseeable

    def counters(self) -> set[Dependency]:
        """The induction variables: whatever a foreseeable clause of a condition depends on."""
        clauses, tested = self.conditions[:], set[Dependency]()
        for clause in clauses:
            is_logic = type(clause) is Operation and clause.op in (ops.INOT, ops.IAND, ops.IOR)
            if is_logic or type(clause) is Conditional:
                clauses += [each for each in children(clause) if isinstance(each, Expression)]
            elif self.foresees(clause):
                tested |= _reads([clause])
        return _closure(tested, self.sources)


def _reads(values: list[Expression]) -> set[Dependency]:
    found: set[Dependency] = set()
    for node in walk(values):
        if type(node) is Name:
            if node.variable.storage is not Storage.CONSTANT:
                found.add(node.variable)
        elif (type(node) is Operation and not node.op.meaning) or (
            type(node) is Call and not node.function.builtin
        ):
            found.add(None)
    return found


def _closure(
    start: Iterable[Dependency], edges: Mapping[Dependency, Iterable[Dependency]]
) -> set[Dependency]:
    found = set(start)
    stack = list(found)
    while stack:
        new = set(edges.get(stack.pop(), ())) - found
        found |= new
        stack += new
    return found


def count_trips(
    loop: Loop, dependences: Dependences, known: Mapping[Variable, Constant], limit: int
) -> int | Uncounted:
    """The most trips that the loop can make, entered with these values. It may leave earlier."""
    counters = dependences.counters()
    skeleton, _ = _slice(loop.body, counters)
    machine = Propagator({v: known[v] for v in counters if v and v in known})
    for trips in range(limit + 1):
        before = {variable: value.bits for variable, value in machine.known.items()}
        residue = machine.body(skeleton)
        if not machine.reachable:
            trips += residue[-1] not in _leading_exits(loop.body, counters)
            return trips if trips <= limit else Uncounted.TOO_MANY
        if before == {variable: value.bits for variable, value in machine.known.items()}:
            return Uncounted.UNKNOWN
    return Uncounted.TOO_MANY


def _slice(body: Body, counters: set[Dependency]) -> tuple[Body, set[Label | None]]:
    """The statements that set counters or jump, and the labels jumped to: None for a write."""
    kept: list[Statement] = []
    effects: set[Label | None] = set()
    for node in body:
        inner: set[Label | None] = set()
        match node:
            case Exit():
                inner = {node.label}
            case Declare() if node.variable in counters:
                inner = {None}
            case Assign() if root(node.target) in counters:
                inner = {None}
            case If():
                then, inner = _slice(node.then, counters)
                otherwise, more = _slice(node.otherwise, counters)
                node, inner = If(node.condition, then, otherwise), inner | more
            case Block() | Loop():
                statements, inner = _slice(node.body, counters)
                inner.discard(node.label)
                node = type(node)(node.label, statements)
        if inner:
            kept.append(node)
            effects |= inner
    return tuple(kept), effects


def _leading_exits(body: Body, counters: set[Dependency]) -> Body:
    """The arms of the test that opens a loop. An iteration that leaves there is not counted."""
    for node in body:
        match node:
            case If() if node is not body[-1]:  # A final `if` is the test of a do-while.
                return node.then[:1] + node.otherwise[:1]
            case Block():
                return _leading_exits(node.body, counters)
            case Exit():
                return (node,)
            case Declare():
                continue
            case Assign() if root(node.target) in counters:
                continue  # As in `while (i++ < 4)`.
        break
    return ()
