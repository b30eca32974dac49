"""Unroll loops whose trip counts are known (after Kenneth Graunke's patch for Mesa, 2014).

    for (int i = 0; i < 2; i++) s += a[i];      =>      s += a[0];  s += a[1];

A loop is *too large* if it holds another loop or if nodes × trips > 5 × max_unroll. Such a loop
stays, unless unrolling it makes constant an index that the target cannot take as a variable. That
exception is `force-unroll`; without it the access would become a chain of selects.

`bounded-unroll` handles two kinds of loop whose limit is a variable. One that runs to `min(n, 4)`
becomes four copies that each keep the test. One that has such an unsupported index gets a copy for
each element of the array, and the loop itself follows the copies, in case it runs on.

Constants are propagated in the same walk, so each copy of the body is simplified as it is made,
and an inner loop gets a second chance once the counters around it are known.
"""

from collections import Counter
from functools import cached_property

from glslc.ir.context import BaseContext
from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Block,
    Body,
    Constant,
    Declare,
    Exit,
    Expression,
    Hint,
    Index,
    Label,
    Loop,
    Module,
    Name,
    Node,
    Variable,
)
from glslc.ir.tree.passes import bounds, indexing
from glslc.ir.tree.passes.propagate_constants import Propagator
from glslc.ir.tree.passes.summary import Summary
from glslc.ir.tree.passes.trips import Dependences, Uncounted, count_trips
from glslc.ir.tree.walk import root, walk
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import is_open

NODES_PER_TRIP = 5
BUDGET = 10_000  # Nodes that too-large loops may add in all, since forced nests multiply.
REGISTER_BUDGET = 2_000  # The budget where unrolling only keeps an array in registers.
REGISTER_SCALARS = 64  # A larger array would be spilled anyway.
MAX_HINTED_TRIPS = 1024
MAX_FAILURES = 4  # Failed attempts on one loop's copies, which would multiply in a nest.
_OVER_BUDGET = "it would take unrolled code past the budget of {:,} nodes"


def unroll(module: Module, context: BaseContext) -> bool:
    code: list[Node] = list(module.entry)
    if not any(type(node) is Loop for node in walk(code)):
        return False
    unroller = _Unroller(context, code)
    progress = unroller.rewrite(module)
    for note in unroller.notes:
        context.remark(note.location, note.message)
    return progress


class _Note(NamedTuple):
    location: Location
    message: str
    unrolled: bool = False


class _Plan(NamedTuple):
    """How to unroll a loop. If it is too large, `motives` are the accesses that justify it."""

    trips: int
    growth: int = 0  # What it takes from the budget.
    budget: int = BUDGET
    excess: str = ""  # Why it is too large.
    motives: tuple[Index, ...] = ()
    guide: Index | None = None  # If `trips` is only a guess, the access whose array suggested it.


class _Unroller(Propagator):
    def __init__(self, context: BaseContext, code: list[Node]) -> None:
        super().__init__()
        self.context, self.target, self.code = context, context.target, code
        self.notes: list[_Note] = []
        self.spent = 0
        self.refusals = 0  # How often the budget has kept a loop.
        self.depth = 0  # How many loops around this point are being unrolled.
        self.nesting = 0  # How many loops around this point have yet to be decided on.
        self.failures: Counter[Label] = Counter()
        self.resolved: list[Location] = []  # Where an index has become constant, in order.
        self.ceilings: dict[Variable, Constant | None] = {}  # What each never exceeds.

    def declare(self, node: Declare, value: Expression | None) -> None:
        super().declare(node, value)
        cap = bounds.ceiling(value, self.ceilings) if value else None
        self.ceilings[node.variable] = cap if cap and node.variable not in self.assigned else None

    @cached_property
    def assigned(self) -> set[Variable]:
        """The variables that change after their declarations."""
        return self.summaries.summarise(self.code[:]).written

    def place(self, node: Expression) -> Expression:
        new = super().place(node)
        if type(new) is Index and type(new.index) is Constant and indexing.is_indirect(node):
            self.resolved.append(node.location)
        return new

    def loop(self, node: Loop) -> None:
        exits, notes = self.exits.copy(), len(self.notes)
        self.nesting += 1
        rolled, changes = self.tentatively(lambda: self.rolled(node))  # Inner loops go first.
        self.nesting -= 1
        chosen, plan = rolled, self.plan(rolled)
        if isinstance(plan, Uncounted) and self.context.enabled("bounded-unroll"):
            chosen, plan = self.bounded_plan(rolled) or (chosen, plan)
        if isinstance(plan, Uncounted):
            plan = plan.value.format(limit=self.most_trips(rolled))
        if isinstance(plan, _Plan):
            exits, self.exits = self.exits, exits
            if not (plan := self.attempt(chosen, plan, notes)):
                return
            self.exits = exits
        self.notes.append(_Note(node.location, f"loop not unrolled: {plan}"))
        self.adopt(changes)
        self.out.append(rolled)
        self.reachable = True

    # Deciding.

    def plan(self, loop: Loop) -> _Plan | Uncounted | str:
        """A plan, or the reason why the loop stays."""
        if loop.hint is Hint.DONT_UNROLL:
            return "it is marked [[dont_unroll]]"
        summary, hinted = self.summaries.of(loop), loop.hint is Hint.UNROLL
        candidates = [] if hinted else self.candidates(loop, summary)
        if summary.has_loop and not hinted and not candidates:
            return self.excess(summary, 0)
        dependences = Dependences(loop.body, self.summaries)
        trips = count_trips(loop, dependences, self.known, self.most_trips(loop))
        if isinstance(trips, Uncounted):
            return trips
        excess, growth = self.excess(summary, trips), summary.nodes * max(trips - 1, 0)
        if not excess and not self.depth:
            return _Plan(trips)
        motives = self.motives(candidates, dependences) if excess else ()
        if excess and not hinted and not motives:
            return excess
        optional = motives and not any(indexing.is_unsupported(m, self.target) for m in motives)
        budget = REGISTER_BUDGET if optional else BUDGET
        if self.spent + growth > budget:
            self.refusals += 1
            return _OVER_BUDGET.format(budget)
        return _Plan(trips, growth, budget, excess, motives)

    def most_trips(self, loop: Loop) -> int:
        return max(self.target.max_unroll, MAX_HINTED_TRIPS * (loop.hint is Hint.UNROLL))

    def bounded_plan(self, loop: Loop) -> tuple[Loop, _Plan] | None:
        """A plan for a loop whose limit is a variable, and the form of the loop to copy."""
        capped = bounds.with_ceiling(loop, self.ceilings)
        if capped and isinstance(plan := self.plan(capped), _Plan):
            return capped, plan
        if self.nesting or self.depth:  # In a nest, unrolling the outer loop may fix the limit.
            return None
        guides = [
            access
            for access in self.candidates(loop, self.summaries.of(loop))
            if indexing.is_unsupported(access, self.target)
            and type(access.index) is Name
            and access.index.variable in self.known
        ]
        if guide := min(guides, key=indexing.length, default=None):
            plan = self.plan(bounds.while_in_range(loop, guide))
            if isinstance(plan, _Plan) and plan.trips:
                return loop, plan._replace(guide=guide)
        return None

    def excess(self, summary: Summary, trips: int) -> str:
        size, limit = summary.nodes * trips, self.target.max_unroll * NODES_PER_TRIP
        if summary.has_loop:
            return "too large (it holds another loop)"
        return f"too large ({size} > {limit})" if size > limit else ""

    def candidates(self, loop: Loop, summary: Summary) -> list[Index]:
        """The accesses in a loop that would be worth making constant."""
        if not self.context.enabled("force-unroll") or self.failures[loop.label] >= MAX_FAILURES:
            return []
        return [
            access
            for access in summary.indirect
            if indexing.is_unsupported(access, self.target) or self.fits_registers(root(access))
        ]

    def motives(self, candidates: list[Index], dependences: Dependences) -> tuple[Index, ...]:
        """The candidates that unrolling should make constant, for arrays that will benefit."""
        foreseen = {access: dependences.foresees(access.index) for access in candidates}
        stuck = {root(access) for access in candidates if not foreseen[access]}
        return tuple(
            access
            for access in candidates
            if foreseen[access]
            and (indexing.is_unsupported(access, self.target) or root(access) not in stuck)
        )

    def fits_registers(self, variable: Variable | None) -> bool:
        return (
            self.target.unroll_for_registers
            and variable is not None
            and variable.storage is Storage.TEMPORARY
            and variable.type.size <= REGISTER_SCALARS
            and not is_open(variable.type)
            and variable not in self.in_memory
        )

    @cached_property
    def in_memory(self) -> set[Variable | None]:
        """The arrays that something indexes by a value which no unrolling can make constant."""
        dependences = Dependences(self.code, self.summaries)
        accesses = [n for n in walk(self.code) if type(n) is Index and indexing.is_indirect(n)]
        return {root(access) for access in accesses if not dependences.foresees(access.index)}

    # Unrolling.

    def attempt(self, loop: Loop, plan: _Plan, first_note: int) -> str:
        """Unroll the loop and keep the copies, or say why they fell short of the plan."""
        refusals = self.refusals
        spent, notes, resolved = self.spent, len(self.notes), len(self.resolved)
        self.spent += plan.growth
        self.depth += 1
        body, changes = self.tentatively(lambda: self.copies(loop, plan))
        self.depth -= 1
        gained, is_starved = set(self.resolved[resolved:]), self.refusals > refusals
        if is_starved:  # A partly unrolled nest would be long and still full of selects.
            gained -= {node.location for node in walk(body) if indexing.is_indirect(node)}
        motive = next((access for access in plan.motives if access.location in gained), None)
        if self.reachable or (plan.motives and not motive):
            self.spent = spent
            self.failures[loop.label] += 1
            del self.notes[notes:], self.resolved[resolved:]
            if is_starved:
                return _OVER_BUDGET.format(plan.budget)
            return plan.excess or Uncounted.UNKNOWN.value
        self.adopt(changes)
        start = len(self.out)
        self.out += body
        self.close(Block(loop.label, (), loop.location), start)
        # Remarks on inner loops that stayed are replaced by the remarks on their copies.
        earlier = [note for note in self.notes[first_note:notes] if note.unrolled]
        latest = {(note.location, note.unrolled): note for note in self.notes[notes:]}
        latest.pop((loop.location, False), None)  # The trips that stay a loop need no remark.
        note = _Note(loop.location, self.explain(plan, motive), unrolled=True)
        self.notes[first_note:] = [*earlier, *latest.values(), note]
        return ""

    def copies(self, loop: Loop, plan: _Plan) -> Body:
        """The body, simplified, once for each trip, and then the final test or the other trips."""
        rest = loop.body
        if plan.guide:
            rest = replace(loop, hint=Hint.DONT_UNROLL), Exit(loop.label, loop.location)
        return self.body(loop.body * plan.trips + rest)

    def explain(self, plan: _Plan, motive: Index | None) -> str:
        if plan.trips == 0:
            return "loop removed: its test is false on entry"
        done = "loop unrolled " + ("once" if plan.trips == 1 else f"{plan.trips} times")
        if plan.guide:
            return f"{done}, the length of {indexing.describe(plan.guide)}; later trips stay a loop"
        if not plan.excess:
            return done
        if motive is None:
            reason = "it is marked [[unroll]]"
        elif indexing.is_unsupported(motive, self.target):
            reason = f"it indexes {indexing.describe(motive)}, which {self.target.name} cannot"
        else:
            reason = f"that keeps {indexing.describe(motive)} in registers"
        return f"{done} although {plan.excess}: {reason}"
