"""Tracks branch coverage, and mutates earlier trials so that the next round adds to it.

A *goal* is for an `if` or a comparison to be false, to be true, or to have equal sides. For a goal
not yet met, a row that reached that condition becomes a *parent*: the next round has copies of it,
with the solver's edits and some words redrawn. A row that took a rare branch is a parent too, so
that edge values also reach that branch.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from glslc.ir.layout import WORD
from glslc.ir.ops import CONST, PHI, Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.ssa.launch import EXTENT, RESOURCES, Shape
from glslc.ir.ssa.nodes import If, Value
from glslc.ir.varyings import Varying
from glslc.tools.verifier.numbers import Numbers
from glslc.tools.verifier.reference import Reference
from glslc.tools.verifier.solver import Edit, Solver
from glslc.tools.verifier.trials import Trials

ATTEMPTS = 4  # Tries to solve one goal of an `if`. A comparison gets half as many.
VISITS = 250  # The most instructions that the solver visits in a round.
RARE = 16  # A branch is rare if at first fewer than one lane in so many takes it.
BROODS = 3  # The rounds in which a rare branch supplies a parent.
HEREDITY = np.array([1, 0.9, 0.7, 0.5, 0])  # The share of a parent's words that a child keeps.


class Outcome(IntEnum):
    FALSE = 0
    TRUE = 1
    TIE = 2


class Goal(NamedTuple):
    site: Value | If
    outcome: Outcome


class Parent(NamedTuple):
    trial: int
    row: int
    edits: list[Edit]


class Steering:
    def __init__(self, routes: list[list[Varying]], numbers: Numbers) -> None:
        self.routes, self.numbers, self.rng = routes, numbers, numbers.rng
        self.reached: set[Goal] = set()
        self.attempts = Counter[Goal]()
        self.broods = Counter[Goal]()  # How many such rounds are left.
        self.branches: dict[tuple[Location, bool], bool] = {}  # Whether each has been taken.
        self.parents: list[Parent] = []
        self.visited = 0

    def observe(self, trials: Trials, machines: Sequence[Reference], good: Lanes) -> None:
        """Record a round's coverage and choose parents, from the rows where `good` is true."""
        self.previous, self.parents = trials, []
        solver = Solver(machines, self.routes, self.numbers)
        unmet = []
        rare: list[Parent] = []
        for machine in machines:
            lanes = good_lanes(trials, machine, good)
            unmet += [(machine, *each) for each in self.unmet(machine, lanes)]
            rare += self.rare(machine, lanes)
            for node in filter(_is_written, machine.branches):
                for side in True, False:
                    taken = Goal(node, Outcome(side)) in self.reached
                    key = node.location, side
                    self.branches[key] = taken or self.branches.get(key, False)
        unmet.sort(key=lambda each: (self.attempts[each[1]], type(each[1].site) is not If))
        for machine, goal, lanes in unmet:
            if solver.visited > VISITS or len(self.parents) >= trials.total // 2:
                break
            self.attempts[goal] += 1 if isinstance(goal.site, If) else 2
            lane = int(self.rng.choice(np.flatnonzero(lanes)))
            if edits := _solve(solver, machine, lane, *goal):
                self.parents.append(Parent(*machine.place_of(lane), edits))
        self.parents += rare
        self.visited += solver.visited

    def unmet(self, machine: Reference, good: Lanes) -> Iterator[tuple[Goal, Lanes]]:
        """Record the goals met, and yield each other one with the lanes at its condition."""
        for site, (false, true) in machine.outcomes.items():
            hits = {Outcome.FALSE: false, Outcome.TRUE: true}
            if isinstance(site, Value) and site.op.mirror:
                left, right = map(machine.get, site.operands)
                hits[Outcome.TIE] = (false | true) & (left == right)
            for outcome, lanes in hits.items():
                if (goal := Goal(site, outcome)) in self.reached:
                    continue
                if count := np.count_nonzero(lanes & good):
                    self.reached.add(goal)
                    if type(site) is If and (count * RARE < len(good) or self.attempts[goal]):
                        self.broods[goal] = BROODS
                elif self.attempts[goal] < ATTEMPTS and (close := (false | true) & good).any():
                    yield goal, close

    def rare(self, machine: Reference, good: Lanes) -> Iterator[Parent]:
        for site, outcome in +self.broods:
            if site in machine.outcomes:
                self.broods[Goal(site, outcome)] -= 1
                if len(lanes := np.flatnonzero(machine.outcomes[site][outcome] & good)):
                    yield Parent(*machine.place_of(int(self.rng.choice(lanes))), [])

    def breed(self, fresh: Trials) -> Trials:
        """Replace fresh trials with copies of parents, keeping every third for its edge values."""
        if not self.parents or fresh[1:4] != self.previous[1:4]:
            return fresh
        places = [trial for trial in range(fresh.total) if trial % 3][: 20 * len(self.parents)]
        if not places:
            return fresh
        generations, which = np.divmod(np.arange(len(places)), len(self.parents))
        trials, rows = np.array([each[:2] for each in self.parents])[which].T
        children = self.previous.take(trials, rows[:, None].repeat(fresh.rows, axis=1))
        for key, arrays in fresh.units.items():
            for unit, new in enumerate(arrays):
                old, shares = children.units[key][unit], HEREDITY[generations % 4][:, None]
                if key[0] is Storage.INPUT:
                    shares = self.rng.choice(HEREDITY, (*old.shape[:2], 1))
                    shares[:, :4] = 1
                keep = self.rng.random(old.shape, np.float32) < shares
                for child, parent in enumerate(which):
                    for edit in self.parents[parent].edits:
                        at = edit.offset + np.arange(len(edit.data))
                        if (
                            edit[:2] == (key, unit)
                            and at[-1] < WORD * old.shape[-1]
                            and key != EXTENT
                        ):
                            old[child].view(np.uint8)[..., at] = list(edit.data)
                            keep[child][..., at // WORD] |= key[0] is not Storage.INPUT
                new[places] = old if key == RESOURCES else np.where(keep, old, new[places])
        return fresh


def good_lanes(trials: Trials, machine: Reference, good: Lanes) -> Lanes:
    """`good`, which has an entry for each trial and row, with one for each lane instead."""
    if machine.has_patches:
        return good.repeat(machine.lanes_per_row)
    lanes = np.zeros((trials.total, machine.width), bool)
    lanes[:, : trials.rows if trials.launch.shape is Shape.ROWS else None] = good
    return lanes.ravel()


def _solve(
    solver: Solver, machine: Reference, lane: int, site: Value | If, outcome: Outcome
) -> list[Edit]:
    if outcome is not Outcome.TIE:
        condition = site.condition if isinstance(site, If) else site
        return solver.solve(machine, lane, condition, np.array([bool(outcome)]))
    solver.lane = lane
    for one, other in site.operands, site.operands[::-1]:
        if edits := solver.solve(machine, lane, one, solver.now(machine, other)):
            return edits
    return []


def _is_written(node: If) -> bool:
    """Whether the author wrote this `if`, which then tests neither a constant nor a jump's flag."""
    seen = [node.condition]
    for value in seen:
        if value.op is PHI and not value.origin:
            seen += [operand for operand in value.operands if operand not in seen]
        elif value.op is not CONST:
            return True
    return False
