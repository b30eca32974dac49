"""The reducer's main loop: edit the sources for as long as that helps, and then zero the inputs."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from glslc.api.shield import shielded
from glslc.compiler.front_end import check_source
from glslc.compiler.options import Options
from glslc.frontend.link.merging import merge
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import Error, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import EXTENT, RESOURCES
from glslc.ir.tree.nodes import Module, SourceFile
from glslc.tools.reducer.edits import EDITS, Edit
from glslc.tools.reducer.oracle import Failure, Oracle
from glslc.tools.reducer.outline import Outline, Tokens, text_of, tokens_of, without_unused
from glslc.tools.verifier import reproducer
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.result import Finding
from glslc.tools.verifier.search import Search

SECONDS = 100.0
PARTS = 16  # The most parts of one array that are zeroed separately.


class Reduced(NamedTuple):
    before: Subject
    after: Subject
    finding: Finding
    is_finished: bool  # False if the time ran out while there were edits left to try.


@shielded
def reduce(
    path: str | Path, source: SourceOptions, options: Options, seconds: float = SECONDS
) -> Reduced:
    """The smallest failure that can be found in this time, starting from a reproducer."""
    deadline = time.monotonic() + seconds
    subject, trial, notes = reproducer.load(path, source, options)
    with deep_recursion():
        search = Search(subject, 0, 1)
        if not (findings := search.replay(trial).findings):
            raise UsageError("; ".join([f"{path} shows no difference to reduce", *notes]))
        assert findings[0]._witness
        failure = Failure(subject, findings[0]._witness)
        oracle = Oracle(findings[0], failure, search.work or search.longest)
        reduction = _Reduction(failure, findings[0], oracle, deadline)
        reduction.run()
    return Reduced(subject, reduction.confirmed.subject, reduction.finding, reduction.has_time)


class _Reduction:
    def __init__(self, failure: Failure, finding: Finding, oracle: Oracle, deadline: float) -> None:
        self.best = self.confirmed = failure
        self.finding, self.oracle, self.deadline = finding, oracle, deadline
        self.tried: set[tuple[int, int, Tokens]] = set()

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self.deadline

    def run(self) -> None:
        """If the oracle's quick test turns out to have drifted to another culprit, go back."""
        start = self.best
        self.shrink_sources()
        if not self.confirm():
            self.best, self.oracle.cured = start, None
            self.tried.clear()
            self.shrink_sources()
            self.confirm()
        self.shrink_inputs()
        self.confirm()

    def confirm(self) -> bool:
        with suppress(UsageError):  # The edited shader has no launch of this shape.
            if finding := self.oracle.confirm(self.best):
                self.confirmed, self.finding = self.best, finding
        self.best, is_confirmed = self.confirmed, self.best is self.confirmed
        return is_confirmed

    def shrink_sources(self) -> None:
        before = None
        while self.best is not before and self.has_time:
            before, modules = self.best, self.best.subject.modules
            for fewer in [c for n in range(1, len(modules)) for c in combinations(modules, n)]:
                if self.has_time and self.attempt(fewer):
                    break
            for stage, module in enumerate(self.best.subject.modules):
                for number in range(len(module.sources)):
                    self.shrink_source(stage, number)

    def shrink_source(self, stage: int, number: int) -> None:
        tokens = tokens_of(self.best.subject.modules[stage].sources[number])

        def accepts(edited: Tokens) -> bool:
            if (key := (stage, number, edited)) in self.tried:
                return False
            self.tried.add(key)
            modules = list(self.best.subject.modules)
            sources = list(modules[stage].sources)
            options = sources[number].options._replace(prelude=())  # The tokens include it.
            sources[number] = sources[number]._replace(text=text_of(edited), options=options)
            try:
                modules[stage] = _compiled(sources)
            except Error:
                return False
            return self.attempt(tuple(modules))

        # What looks unused may have a side effect, or be used by another source.
        self.tried.discard((stage, number, without_unused(tokens)))
        is_changed = text_of(without_unused(tokens)) != self.text(stage, number)
        prunes = not is_changed or accepts(without_unused(tokens))
        tokens = without_unused(tokens) if prunes else tokens

        def candidates(edit: Edit, tokens: Tokens, skipped: int) -> Iterator[tuple[int, Tokens]]:
            for position, edited in islice(enumerate(edit(Outline(tokens))), skipped, None):
                if not self.has_time:
                    return
                with suppress(IndexError, KeyError):  # The edit has left it with no outline.
                    if len(edited := without_unused(edited) if prunes else edited) < len(tokens):
                        yield position, edited

        for edit in EDITS:
            position = 0  # After a success, go on from the same place among the new candidates.
            while found := next(
                (x for x in candidates(edit, tokens, position) if accepts(x[1])), None
            ):
                position, tokens = found

    def text(self, stage: int, number: int) -> str:
        return self.best.subject.modules[stage].sources[number].text

    def attempt(self, modules: tuple[Module, ...]) -> bool:
        """Make these modules the best so far, if they still fail."""
        subject = self.best.subject._replace(modules=modules)
        if wanted := subject.function:
            same = [f for f in modules[0].functions if f.signature == wanted.signature and f.body]
            subject = subject._replace(function=same[0] if same else None)
        if not subject.function and not all(module.main for module in modules):
            return False
        with suppress(Error):
            if failure := self.oracle.test(subject, self.best.trial, vary=True):
                self.best = failure
                return True
        return False

    def shrink_inputs(self) -> None:
        """Zero each input, uniform and buffer, or else as many of its parts as can be."""
        trial = self.best.trial
        textures = {(Storage.UNIFORM, each.uniform) for each in trial.launch.handles}
        for key, arrays in trial.units.items():
            for unit, words in enumerate(
                arrays if key not in {EXTENT, RESOURCES, *textures} else ()
            ):
                parts = [np.arange(words.shape[-1])]
                for part in parts:
                    edited = self.best.trial.take(np.array([0]))
                    if not edited.units[key][unit][..., part].any() or not self.has_time:
                        continue
                    edited.units[key][unit][..., part] = 0
                    if failure := self.oracle.test(self.best.subject, edited):
                        self.best = failure
                    elif len(part) > 1 and len(parts) < 2 * PARTS:
                        parts += np.array_split(part, 2)


def _compiled(sources: list[SourceFile]) -> Module:
    modules = [check_source(*source)[0] for source in sources]
    return merge(modules) if len(modules) > 1 else modules[0]
