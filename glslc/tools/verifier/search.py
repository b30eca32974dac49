"""The verifier's main loop.

Each round invents trials, runs the original, compares the optimised code, and steers the next round
towards branches not yet reached. If nothing differs, a few more rounds try unusual launches: odd
sizes, and buffers that overlap.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil, prod
from typing import NamedTuple, cast

import numpy as np

from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import UsageError
from glslc.ir.ops import Lanes
from glslc.ir.ssa.launch import EXTENT, RESOURCES, Launch, Shape, Triple
from glslc.ir.stage import Stage
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Executable
from glslc.tools.verifier import long_runs
from glslc.tools.verifier.added_rules import RuleSteering
from glslc.tools.verifier.blame import blame
from glslc.tools.verifier.builds import Build, Subject
from glslc.tools.verifier.comparison import TrialCase
from glslc.tools.verifier.invention import Inventor
from glslc.tools.verifier.overlap import Overlapper
from glslc.tools.verifier.reference import PATIENCE, QUAD, TRIAL, Reason, Reference, in_any
from glslc.tools.verifier.result import Result
from glslc.tools.verifier.runners import Compiled, interpreted
from glslc.tools.verifier.steering import Steering
from glslc.tools.verifier.trials import Trials

# At an effort of 1. Work is counted in instructions, not seconds, so that a seed decides the run.
ROUNDS, MOST_ROUNDS = 4, 16  # The extra rounds run only while steering has something to try.
WORK = 100_000
HEAVY = 15_000  # After a round of more work than this, the number of trials is divided by THRIFT.
THRIFT = 4
COSTLY = 80_000  # After this much work in such rounds, fewer odd sizes are tried.
VISIT = 100  # What one step of the solver costs.
LONGEST_RUN, LONGEST_UNUSUAL_RUN = 300_000, 50_000
MAX_EFFORT = 1e300  # Past this, scaling the figures above overflows a float.
ROUNDS_PER_STATE = 16  # How often the textures get new formats and samplers.
# Sizes that end within a quad, and within a batch or tile. Stored reproducers need them all.
ODD_ROWS = (3, 5, 7, 9, 17, 33)
ODD_IMAGES = ((5, 3), (3, 5), (9, 3), (5, 7))
TILED_IMAGES = ((19, 9), (17, 11))  # At any number of lanes: whole tiles, then parts, on both axes.
WIDE_IMAGES = ((35, 5), (37, 3))  # The same for the kernel of a large image: see `Build.launched`.


class TrialSize(NamedTuple):
    extent: Triple
    alone: bool = False


ALONE = TrialSize((1, 1, 1), alone=True)  # A single invocation cannot race.


class Search:
    """One verification of one subject. The same seed gives the same rounds."""

    def __init__(self, subject: Subject, seed: int, effort: float) -> None:
        self.subject, self.effort = subject, effort
        self._builds: dict[frozenset[str], tuple[Build, Build]] = {}
        self.original, _ = self.builds(subject)
        modules = [stage.module for stage in self.original.stages]
        bindings = Bindings([v for module in modules for v in module.variables], modules[0].vulkan)
        is_dispatched = subject.shape is Shape.GROUPS and modules[0].stage is Stage.COMPUTE
        inputs = [] if is_dispatched else self.original.inputs
        self.inventor = Inventor(self.original.codes, inputs, bindings, seed)
        self.steering = Steering(self.original.routes, self.inventor.numbers)
        self.overlapper = Overlapper(
            self.original.codes, self.inventor.variables, self.inventor.rng
        )
        self.result = Result(subject.name)
        self.work, self.longest = 0, LONGEST_RUN
        self.plain: dict[frozenset[str], Build] = {}
        self.has_waited = False  # For the interpreter to finish a long run, which is done once.

    @cached_property
    def rule_steering(self) -> RuleSteering | None:
        has_rules = self.subject.options.rewrites and self.subject.options.opt
        return RuleSteering(self.subject, self.inventor.numbers) if has_rules else None

    def builds(self, subject: Subject) -> tuple[Build, Build]:
        """The original and the optimised code. Overlapping buffers can need their own."""
        if (aliased := subject.options.aliased) not in self._builds:
            both = subject.build(subject.unoptimised), subject.build(subject.options)
            self._builds[aliased] = both
        return self._builds[aliased]

    def run(self) -> Result:
        """Run rounds until one finds a difference, or coverage or the work allowed runs out."""
        sizes, result = self.sizes(), self.result
        for number in range(max(2, round(MOST_ROUNDS * self.effort))):
            state = number // ROUNDS_PER_STATE
            trials = self.inventor.trials(self.subject.shape, *sizes[0], state)
            races = result.set_aside[Reason.RACE]
            trials = self.steering.breed(trials)
            if number == 0:
                self.count_firings(trials)
            interpolates = any(boundary.varyings for boundary in self.original.boundaries)
            offered = self.round(_with_flat_quads(trials) if interpolates else trials)
            if result.findings:
                break
            if len(sizes) > 1 and result.set_aside[Reason.RACE] - races > offered / 2:
                del sizes[0]
                continue
            is_done = number + 1 >= ROUNDS * self.effort and not self.steering.parents
            if is_done or self.work + VISIT * self.steering.visited > WORK * self.effort:
                break
        if not result.invocations and not result.findings and result.set_aside[Reason.LONG]:
            self.last_resort(sizes[0])
        elif result.ok:
            self.longest = LONGEST_UNUSUAL_RUN
            for trials in self.unusual_trials(sizes[0]):
                self.unusual_round(trials)
                if result.findings:
                    break
        return result

    def last_resort(self, size: TrialSize) -> None:
        """Every trial ran too long. Try ordinary values alone, on the JIT."""
        self.inventor.thrift, self.inventor.numbers.is_tame = 1, True
        agreed = self.long_round(self.inventor.trials(self.subject.shape, *size, 0))
        local = 1 if size.alone else prod(self.original.codes[0].local_size)
        self.result.compiled_only += len(agreed) * prod(size.extent) * local
        self.result.invocations += self.result.compiled_only

    def count_firings(self, trials: Trials) -> None:
        """Count what the user's rules and passes do in compiling the shader and one kernel."""
        options, build = self.subject.options, self.builds(self.subject)[1]
        added = [rule.text for rule in options.rewrites if not (rule.inexact and options.fast_math)]
        added += [each.name for each in options.passes if each.plugin]
        self.result.fired = dict.fromkeys(added, 0)
        for stage in build.stages if added else ():
            pipeline = stage.executable.pipeline
            pipeline.kernel(stage.executable.code, build.launched(stage, trials).launch)
            for name in self.result.fired:
                self.result.fired[name] += pipeline.context.fired[name]

    def unusual_trials(self, usual: TrialSize) -> Iterator[Trials]:
        """Overlap makes most launches race, so it is also tried on one invocation alone.

        Each odd size costs a kernel, so a shader with long runs gets only the last kind.
        """
        invent, rng = self.inventor.trials, self.inventor.rng
        is_costly = self.work > COSTLY * max(1, self.effort) and self.inventor.thrift > 1
        for _ in range(ceil(self.effort)):
            for shape, extents in self.odd_extents()[-1 if is_costly else 0 :]:
                yield invent(shape, extents[rng.integers(len(extents))], False, 0)
            for size in dict.fromkeys([self.sizes()[-1], usual]):
                trials = invent(self.subject.shape, *size, 0)
                if overlapped := self.overlapper.overlapped(trials):
                    yield overlapped

    def replay(self, trial: Trials) -> Result:
        """Check one trial from a file. The JIT trusts the sizes of its memories, so test those."""
        shape, self.longest = trial.launch.shape, 2 * LONGEST_RUN  # Older releases allowed more.
        is_usual = shape is self.subject.shape and (trial.extent, trial.alone) in self.sizes()
        if not is_usual and not any(
            shape is x and trial.extent in e for x, e in self.odd_extents()
        ):
            raise UsageError("the reproducer's launch is not one that the verifier makes")
        model = self.inventor.trials(shape, trial.extent, trial.alone, 0)
        for key, arrays in model.units.items():
            shapes = [[x.shape[1:] for x in each] for each in (arrays, trial.units.get(key, []))]
            if key not in trial.units or (key != RESOURCES and shapes[0] != shapes[1]):
                raise UsageError(f"the reproducer's memory for '{key[1]}' does not fit its shader")
        if not handle_places(trial) >= handle_places(model):
            raise UsageError("the reproducer's textures do not fit its shader")
        if not self.overlapper.fits(trial):
            raise UsageError("the reproducer's overlapping buffers do not fit its shader")
        units = {key: trial.units[key] for key in model.units}
        trial = trial._replace(units=units | {EXTENT: [model.units[EXTENT][0][:1]]})
        if is_usual and not trial.overlap:
            self.round(trial)
        else:
            self.unusual_round(trial)
        return self.result

    def sizes(self) -> list[TrialSize]:
        """The usual size of a trial, then smaller ones to fall back on if the shader races."""
        if (
            self.subject.modules[0].stage is Stage.TESS_CONTROL
            and self.subject.shape is Shape.GROUPS
        ):
            return [TrialSize((1, 1, 1)), ALONE]  # One patch.
        if self.subject.shape is Shape.GROUPS:
            is_flat = self.original.codes[0].local_size[1] == 1
            return [TrialSize((2, 1 if is_flat else 2, 1)), TrialSize((1, 1, 1)), ALONE]
        rows = max(32, self.subject.options.subgroup_size) - QUAD  # The last batch is not full.
        return [TrialSize((rows, 1, 1)), ALONE]

    def odd_extents(self) -> list[tuple[Shape, list[Triple]]]:
        """Odd sizes for `run` and `render`. Workgroups and drawn quads are always whole."""
        modules = self.subject.modules
        if self.subject.shape is Shape.GROUPS or len(modules) > 1:
            return []
        extents = [(Shape.ROWS, [(rows, 1, 1) for rows in ODD_ROWS])]
        if modules[0].stage is Stage.FRAGMENT and not self.subject.function:
            for sizes in ODD_IMAGES, WIDE_IMAGES, TILED_IMAGES:
                extents.append((Shape.IMAGE, [(*size, 1) for size in sizes]))
        return extents

    def reference(self, executable: Executable, launch: Launch) -> Reference:
        code = executable.pipeline.bind(executable.code, launch)
        interpolated = len(self.subject.modules) > 1 and code.stage is Stage.FRAGMENT
        return Reference(code, launch, interpolated, PATIENCE + round(self.longest * self.effort))

    def patient_reference(self, executable: Executable, launch: Launch) -> Reference:
        machine = self.reference(executable, launch)
        machine.patient, machine.limit = True, max(machine.limit, LONGEST_RUN)
        return machine

    def round(self, trials: Trials) -> int:
        """Check these trials, and return how many invocations they have."""
        expected, kernels = self.original.run(trials, self.reference)
        machines = cast(list[Reference], kernels)
        self.work += (steps := sum(machine.steps + machine.turns // 2 for machine in machines))
        if steps > HEAVY * max(1, self.effort):
            self.inventor.thrift = THRIFT
        each = prod(trials.extent) * prod(machines[0].code.local_size) // trials.rows
        good = self.sift(trials, machines, each)
        long = good & self.rows_of([machine.cut_short for machine in machines], trials, machines)
        good &= ~long
        checked = good | self.take_over(trials, long, self.span(machines), each)
        self.steering.observe(trials, machines, checked)
        if self.rule_steering:
            self.steering.parents[:0] = self.rule_steering.parents(trials, checked)
        self.result._branches = self.steering.branches
        if len(kept := np.flatnonzero(good.any(axis=1))) and not self.result.findings:
            case = TrialCase(trials._replace(trips=sum(m.trips for m in machines)), expected)
            self.compare(case.take(kept, _stand_ins(good[kept], self.span(machines))))
        self.result.invocations += int(good.sum()) * each
        self.result.alone += int(good.sum()) * trials.alone
        return good.size * each

    def take_over(self, trials: Trials, long: Lanes, span: int, each: int) -> Lanes:
        """Check and count the rows that the reference cut short, and return those that pass."""
        passed = np.zeros_like(long)
        if len(kept := np.flatnonzero(long.any(axis=1))):
            agreed = kept[self.long_round(trials.take(kept, _stand_ins(long[kept], span)))]
            passed[agreed] = long[agreed]
        self.result.invocations += (count := int(passed.sum()) * each)
        self.result.compiled_only += count
        self.result.set_aside += Counter({Reason.LONG: int(long.sum()) * each - count})
        return passed

    def long_round(self, trials: Trials) -> Lanes:
        """Check trials that are too long to interpret, and return those that pass, by number."""
        subject = self.subject.for_overlap(trials)
        if (aliased := subject.options.aliased) not in self.plain:
            self.plain[aliased] = long_runs.plain_build(subject)
        agreed = long_runs.agreement(
            self.plain[aliased], self.builds(subject)[1], trials, self.effort
        )
        if (suspects := [n for n in agreed if not agreed[n]]) and not self.has_waited:
            self.has_waited = True
            self.unusual_round(trials.take(np.array(suspects[:1])), patient=True)
        return np.array([number for number in agreed if agreed[number]], np.intp)

    def unusual_round(self, trials: Trials, patient: bool = False) -> None:
        """Check trials that are each compared whole or not at all.

        Those set aside are not reported, since a race that overlap creates is not the shader's
        fault.
        """
        subject = self.subject.for_overlap(trials)
        reference = self.patient_reference if patient else self.reference
        expected, kernels = self.builds(subject)[0].run(trials, reference)
        machines = cast(list[Reference], kernels)
        aside = in_any((m, lanes) for m in machines for lanes in m.aside.values()).any(axis=1)
        long = in_any((machine, machine.cut_short) for machine in machines).any(axis=1)
        if len(kept := np.flatnonzero(~aside & ~long)):
            case = TrialCase(trials._replace(trips=sum(m.trips for m in machines)), expected)
            self.compare(case.take(kept))
        agreed = 0
        if patient and long.any():
            self.result.notes.append(
                "one launch differs on the JIT, but is too long to find out why"
            )
        elif (long := long & ~aside).any() and not self.result.findings:
            agreed = len(self.long_round(trials.take(np.flatnonzero(long))))
        each = prod(trials.extent) * prod(machines[0].code.local_size)
        invocations = (len(kept) + agreed) * each
        self.result.compiled_only += agreed * each
        self.result.invocations += invocations
        self.result.overlapping += invocations * bool(trials.overlap)

    def span(self, machines: Sequence[Reference]) -> int:
        """How many neighbouring rows affect each other, and so are set aside together."""
        names = [name for stage in self.original.stages for name in stage.executable.inputs]
        if any(builtin(name).describes_subgroup for name in names):
            return TRIAL
        return max(QUAD if len(machines) > 1 else 1, *[machine.span for machine in machines])

    def sift(self, trials: Trials, machines: Sequence[Reference], each: int) -> Lanes:
        """For each trial and row, whether it can be compared. Counts those that are set aside."""
        good = np.ones((trials.total, trials.rows), bool)
        for reason in Reason:
            rows = good & self.rows_of([m.aside[reason] for m in machines], trials, machines)
            self.result.set_aside += Counter({reason: int(rows.sum()) * each})
            good &= ~rows
        return good

    def rows_of(self, masks: list[Lanes], trials: Trials, machines: Sequence[Reference]) -> Lanes:
        """For each trial and row, whether a lane that is in any of the masks affects it."""
        lanes = in_any(zip(machines, masks, strict=True))
        size = min(self.span(machines), lanes.shape[1])
        rows = lanes.reshape(trials.total, -1, size).any(axis=2).repeat(size, axis=1)
        return np.asarray(rows[:, : trials.rows])

    def compare(self, case: TrialCase) -> None:
        """Compare on the interpreter first, so that the JIT gets no trial that loops for ever."""
        subject = self.subject.for_overlap(case.trials)
        for engine in interpreted, Compiled:
            if mismatch := case.mismatch(self.builds(subject)[1], engine):
                witness = case.take(np.array([mismatch.trial]))
                self.result.findings.append(blame(subject, witness, engine))
                return


def handle_places(trials: Trials) -> set[tuple[str, int, int]]:
    return {(name, offset, len(words)) for name, offset, words in trials.launch.handles}


def _with_flat_quads(trials: Trials) -> Trials:
    """Give every other triangle equal vertices, or no edge value would reach a fragment whole."""
    rows = np.arange(trials.rows)
    rows = np.where(rows & QUAD, rows - rows % QUAD, rows)
    return trials.take(np.arange(trials.total), np.tile(rows, (trials.total, 1)))


def _stand_ins(good: Lanes, span: int) -> Lanes:
    """Row indices that replace each row set aside with a good row of the same trial."""
    rows = np.arange(good.shape[1])
    return np.where(good, rows, good.argmax(axis=1, keepdims=True) + rows % span)
