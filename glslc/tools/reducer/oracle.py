"""Decides whether an edited shader still fails because of the same culprit."""

from typing import NamedTuple

import numpy as np

from glslc.compiler.options import Options
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import EXTENT, RESOURCES, Shape
from glslc.tools.verifier.blame import CODE_GENERATION, blame
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.comparison import TrialCase
from glslc.tools.verifier.result import Finding
from glslc.tools.verifier.runners import Compiled, MakeRunner, interpreted
from glslc.tools.verifier.search import Search, handle_places
from glslc.tools.verifier.trials import Trials

SLACK = 2000  # The instructions that an edited shader may run, beyond twice the original's.


class Failure(NamedTuple):
    """A shader, and one trial on which the optimised code goes wrong."""

    subject: Subject
    trial: Trials


class _Rerun(Search):
    """Compares given trials, and keeps the first that differs without asking why it does."""

    def __init__(self, subject: Subject, engines: list[MakeRunner], longest: int) -> None:
        super().__init__(subject, 0, 1)
        self.engines, self.longest = engines, longest
        self.failed: tuple[TrialCase, MakeRunner] | None = None

    def long_round(self, trials: Trials) -> Lanes:
        return np.zeros(0, np.intp)  # An edit has probably made a loop endless.

    def compare(self, case: TrialCase) -> None:
        build = self.builds(self.subject.for_overlap(case.trials))[1]
        for engine in self.engines:
            if mismatch := case.mismatch(build, engine):
                self.failed = case.take(np.array([mismatch.trial])), engine
                return

    def around(self, old: Trials) -> Trials:
        """Fresh trials, of which the first has the old values, and half have some of them.

        An edit changes the values that reach the fault, so the old ones alone would often miss it.
        """
        shape, size = old.launch.shape, (old.extent, old.alone)
        if shape is not self.subject.shape is Shape.GROUPS:  # Only a control shader is left.
            shape, size = Shape.GROUPS, self.sizes()[0]
        new = self.inventor.trials(shape, *size, 0)
        old = old.take(np.zeros(new.total, np.intp))
        has_textures = handle_places(old) >= handle_places(new)
        textures = {RESOURCES, *[(Storage.UNIFORM, each.uniform) for each in new.launch.handles]}
        for key, arrays in new.units.items():
            before = old.units.get(key, [])
            if key in textures:
                new.units[key] = before if has_textures else arrays
            elif key != EXTENT and [x.shape for x in arrays] == [x.shape for x in before]:
                kept = self.inventor.rng.random(new.total) < np.linspace(1, -1, new.total)
                for fresh, words in zip(arrays, before, strict=True):
                    fresh[kept] = words[kept]
        new = new._replace(launch=old.launch._replace(shape=shape)) if has_textures else new
        overlapped = new._replace(overlap=old.overlap)
        return overlapped if self.overlapper.fits(overlapped.take(np.array([0]))) else new


class Oracle:
    """Finding the culprit takes twenty compilations, so the oracle has a quick test as well.

    A failure passes that test if it goes away when the culprit is switched off.
    """

    def __init__(self, finding: Finding, failure: Failure, steps: int) -> None:
        self.culprit = finding.culprit, finding.rule
        self.longest = 2 * steps + SLACK
        self.engines: list[MakeRunner] = [interpreted]
        self.cured = _without_culprit(failure.subject.options, finding)
        if finding.culprit == CODE_GENERATION or not self.test(*failure):
            self.engines.append(Compiled)
            self.cured = self.cured if self.test(*failure) else None

    def test(self, subject: Subject, trial: Trials, vary: bool = False) -> Failure | None:
        """The shader with a trial on which it fails: this one or, with `vary`, another like it."""
        rerun = _Rerun(subject, self.engines, self.longest)
        rerun.unusual_round(rerun.around(trial) if vary else trial)
        if not rerun.failed:
            return None
        case, engine = rerun.failed
        if self.cured:
            cured = subject._replace(options=self.cured).for_overlap(trial)
            is_same = not case.mismatch(cured.build(cured.options), engine)
        else:
            is_same = self._agrees(blame(subject.for_overlap(trial), case, engine))
        return Failure(subject, case.trials) if is_same else None

    def confirm(self, failure: Failure) -> Finding | None:
        """What `verify` says about a failure, if it names the same culprit."""
        findings = Search(failure.subject, 0, 1).replay(failure.trial).findings
        return next(filter(self._agrees, findings), None)

    def _agrees(self, finding: Finding) -> bool:
        return (finding.culprit, finding.rule) == self.culprit


def _without_culprit(options: Options, finding: Finding) -> Options | None:
    others = tuple(rule for rule in options.rewrites if rule.text != finding.rule)
    if others != options.rewrites:
        return options._replace(rewrites=others)
    if any(finding.culprit in (p.name, *p.parts) and not p.required for p in options.passes):
        return options._replace(disable=options.disable | {finding.culprit})
    return None
