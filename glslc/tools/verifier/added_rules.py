"""Steers trials towards the values for which an added rule is wrong.

    (imax (iabs a) 0) -> (iabs a)        n = max(abs(i + 77777), 0);

The rule is wrong only if `a` is INT_MIN, and no random `i` leads there. So the shader is compiled
once more, with each match of an added rule left in place. For each match, values are sought on
which the rule's two sides differ, and the solver works back from those to an input.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from glslc.compiler.passes import Pass, Phase
from glslc.compiler.pipeline import LIBRARY
from glslc.ir.ops import CALL, CONST, Kind, Lanes, Op, from_bits, to_lanes, to_words
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.launch import Launch
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.evaluate import call, differs, evaluate
from glslc.ir.ssa.rules.language import Rule, Term
from glslc.ir.ssa.rules.matcher import Match, Rules, op_in_rules
from glslc.runtime.executable import Executable
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.numbers import EDGES, Numbers, kinds_of
from glslc.tools.verifier.reference import PATIENCE, Reference
from glslc.tools.verifier.solver import GUESSES, Edit, Solver
from glslc.tools.verifier.steering import ATTEMPTS, Parent, good_lanes
from glslc.tools.verifier.trials import Trials

SITES = 12  # The most matches to work on in a round.
AIMS = 8  # How many edge values the inner instructions of a pattern are aimed at.


class _HeldBack(Rules):
    """The built-in rules, which here leave alone whatever an added rule would rewrite."""

    def __init__(self, added: Sequence[Rule]) -> None:
        super().__init__(algebra.rules())
        self.added = Rules(added)

    def match(self, op: Op, type: Kind, operands: Sequence[Value]) -> Match | None:
        return None if self.added.match(op, type, operands) else super().match(op, type, operands)


class _Site(NamedTuple):
    """An instruction that a rule matches, with the values of the rule's names."""

    value: Value
    replacement: Term
    names: dict[str, Value]

    def is_wrong(self, names: dict[str, Lanes]) -> Lanes:
        given = {self.names[name]: lanes for name, lanes in names.items()}

        def original(value: Value) -> Lanes:
            if value in given or value.op is CONST:
                return (
                    given[value] if value in given else from_bits(value.constant_bits, value.type)
                )
            if value.op is CALL:
                return call(value.callee, [*map(original, value.operands)], LIBRARY)
            return value.op.apply(value.type, *map(original, value.operands))

        return differs(original(self.value), evaluate(self.replacement, names, LIBRARY))

    def constants(self) -> list[Lanes]:
        inside = [self.value]
        for value in inside:
            inside += [] if value in self.names.values() else value.operands
        return [from_bits(x.constant_bits, x.type) for x in inside if x.op is CONST]


class _Watcher(Reference):
    """Also records which lanes last ran each match."""

    def __init__(self, code: Code, launch: Launch, rules: Rules) -> None:
        super().__init__(code, launch, False, 10 * PATIENCE)
        self.masks: dict[Value, Lanes] = {}
        self.sites = {
            value: _Site(value, match.replacement, match.names)
            for value in code.instructions()
            if (match := rules.match(op_in_rules(value), value.type, value.operands))
        }

    def define(self, value: Value, lanes: Lanes, mask: Lanes) -> None:
        super().define(value, lanes, mask)
        if value in self.sites:
            self.masks[value] = mask


class RuleSteering:
    def __init__(self, subject: Subject, numbers: Numbers) -> None:
        self.numbers, self.attempts = numbers, Counter[Value]()
        self.rules, options = _HeldBack(subject.options.rewrites), subject.options
        # A match may become unused when a later rule fires, but it is still worth aiming at.
        kept = [p for p in options.passes if p.name != "dead-code" and p.phase is not Phase.TARGET]
        passes = Pass("", Phase.TREE, 0, self.hold_back), *kept
        self.build = subject.build(options.without_dumps()._replace(passes=passes))
        self.is_done = False

    def hold_back(self, ir: Any, context: Context) -> bool:
        context.rules = self.rules
        return False

    def watcher(self, executable: Executable, launch: Launch) -> _Watcher:
        return _Watcher(executable.pipeline.bind(executable.code, launch), launch, self.rules.added)

    def parents(self, trials: Trials, good: Lanes) -> Iterator[Parent]:
        """Rows of these trials, each with the edits that should make a rule go wrong in it."""
        if self.is_done:
            return
        machines = cast(list[_Watcher], self.build.run(trials, self.watcher)[1])
        solver = Solver(machines, self.build.routes, self.numbers)
        sites = [(m, x) for m in machines for x in m.sites.values() if self.is_open(x)]
        reached = [(machine, site) for machine, site in sites if site.value in machine.masks]
        reached.sort(key=lambda each: self.attempts[each[1].value])
        for machine, site in reached[:SITES]:
            lanes = np.flatnonzero(machine.masks[site.value] & good_lanes(trials, machine, good))
            self.attempts[site.value] += 1
            for lane in self.numbers.rng.permutation(lanes)[:2].tolist():
                with np.errstate(all="ignore"):
                    edits = self.edits(solver, machine, lane, site)
                if edits:
                    yield Parent(*machine.place_of(lane), edits)
        self.is_done = not any(self.is_open(site) for _, site in sites)

    def is_open(self, site: _Site) -> bool:
        return self.attempts[site.value] < ATTEMPTS

    def edits(self, solver: Solver, machine: _Watcher, lane: int, site: _Site) -> list[Edit]:
        """Find values that break the rule, changing as few as can be, and solve for each."""
        solver.lane = lane
        now = {name: solver.now(machine, value) for name, value in site.names.items()}
        free = [name for name, value in site.names.items() if value.op is not CONST]
        tried = now | {name: self.samples(solver, site, name, now) for name in free}
        if not free or not len(wrong := np.flatnonzero(site.is_wrong(tried))):
            return []
        changes = np.sum([to_words(tried[x]) != to_words(now[x]) for x in free], axis=0)
        best = wrong[changes[wrong].argmin()]
        chosen, edits = now | {name: tried[name][best : best + 1] for name in free}, []

        def test(name: str, guesses: Lanes) -> Lanes:
            return site.is_wrong(chosen | {name: guesses})

        for name in free:
            if to_words(chosen[name]) != to_words(now[name]):
                value, wanted = site.names[name], chosen[name]
                edits += solver.solve(machine, lane, value, wanted, partial(test, name))
        return edits

    def samples(self, solver: Solver, site: _Site, name: str, now: dict[str, Lanes]) -> Lanes:
        """Values for one name. Some give an edge value with the pattern's other operands."""
        kind, rng = site.names[name].type, self.numbers.rng
        edges = to_lanes(EDGES[kinds_of(kind)[0], :AIMS], kind)
        others = [*site.constants(), *[now[other] for other in now if other != name]]
        found = [solver.guesses(kind, [edge, *others]) for edge in edges[:, None]]
        kept = rng.random(AIMS * GUESSES) < (0.3 if len(site.names) > 1 else 0)
        return np.where(kept, now[name], rng.permutation(np.concatenate(found)))
