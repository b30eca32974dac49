"""Finds the first step of compilation after which a trial gives a wrong result.

A step is lowering, or one run of a pass. The shader is compiled again with only its first n steps,
and n is bisected. Within most steps the SSA builder also folds, applies rules and numbers values,
so the guilty step is then repeated without each of those, and the rules are bisected too.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np

from glslc.compiler.passes import Pass, Phase
from glslc.compiler.pipeline import LIBRARY, LOWERING, show
from glslc.ir.ops import BOOL
from glslc.ir.ssa.builder import BUILDER_PARTS
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.launch import Launch
from glslc.ir.ssa.printer import print_code
from glslc.ir.ssa.rules import algebra
from glslc.ir.ssa.rules.evaluate import is_refuted
from glslc.ir.ssa.rules.language import Rule
from glslc.ir.ssa.rules.matcher import Rules
from glslc.runtime.emit import emit
from glslc.runtime.executable import Executable
from glslc.tools.verifier.builds import Subject
from glslc.tools.verifier.comparison import Mismatch, TrialCase
from glslc.tools.verifier.explanation import explain
from glslc.tools.verifier.numbers import Numbers, kinds_of
from glslc.tools.verifier.result import Finding
from glslc.tools.verifier.runners import Compiled, MakeRunner, Split, StrictInterpreter

CODE_GENERATION, DIVERGENCE, REWRITE = "code generation", "divergence", "--rewrite"
BUILT_INS = "optimising the built-in functions"  # This happens once, before any step.
# The steps that do little but send code through the builder.
_CARRIERS = (LOWERING, "simplify", "expand-builtins", "bind-launch", "expand-late-builtins")


class Suspicion(IntEnum):
    """How likely a rule is to be wrong."""

    BUILT_IN = 0
    ADDED = 1
    REFUTED = 2


class Attempt:
    """A compilation that stops after `steps` steps. `without` and `rules` restrict the last."""

    def __init__(
        self,
        subject: Subject,
        case: TrialCase,
        engine: MakeRunner,
        steps: float,
        without: Sequence[str] = (),
        rules: Sequence[Rule] | None = None,
    ) -> None:
        self.steps, self.without, self.rules = steps, without, rules
        self.taken, self.before, self.after = 0, "", ""
        passes = [self.metered(each) for each in subject.options.passes]
        tree = [each for each in passes if each.phase is Phase.TREE]
        lowering = self.metered(Pass(LOWERING, Phase.TREE, 0, lambda ir, context: False))
        lowered = Pass("", Phase.EXPAND, 0, self.see_lowered)
        table = (*tree, lowering, lowered, *[each for each in passes if each not in tree])
        self.last: Pass | None = None
        self.build = subject.build(subject.options.without_dumps()._replace(passes=table))
        self.mismatch = case.mismatch(self.build, engine)

    def metered(self, each: Pass) -> Pass:
        """Wrap a pass so that its runs are counted, and skipped once the steps are used up."""

        def run(ir: Any, context: Context) -> bool:
            self.taken += 1
            if self.taken > self.steps:
                context.disabled |= set(BUILDER_PARTS)
                return each.phase is Phase.BIND and each.required and each.run(ir, context)
            if self.taken < self.steps:
                return each.run(ir, context)
            context.disabled |= set(self.without)
            context.rules = context.rules if self.rules is None else Rules(self.rules)
            self.last, self.before = each, show(ir)
            progress = each.run(ir, context)
            self.after = show(ir) if each.name != LOWERING else ""
            return progress

        return each if each.name == DIVERGENCE else each._replace(run=run)

    def see_lowered(self, ir: Any, context: Context) -> bool:
        if self.last and not self.after:
            self.after = show(ir)
        return False


def _kernel_interpreted(executable: Executable, launch: Launch) -> StrictInterpreter:
    return StrictInterpreter(executable.pipeline.kernel(executable.code, launch), launch, LIBRARY)


def blame(subject: Subject, case: TrialCase, engine: MakeRunner) -> Finding:
    """Find what is at fault for `case`, a single trial that goes wrong on this engine."""
    # A difference on the JIT alone may come from the kernel passes, so interpret their output.
    attempt = partial(Attempt, subject, case, _kernel_interpreted if engine is Compiled else engine)
    whole = attempt(np.inf)
    if not whole.mismatch:
        return _blame_code_generation(subject, case, engine)
    steps = bisect_left(range(whole.taken), True, key=lambda n: bool(attempt(n).mismatch))
    guilty = attempt(steps)
    innocent = attempt(steps - 1)
    step, rule, before, after = guilty.last, None, guilty.before, guilty.after
    culprit = name = step.name if step else BUILT_INS
    assert guilty.mismatch
    if isinstance(guilty.mismatch, Split):
        culprit = name = DIVERGENCE
        before = "".join(print_code(code) for code in guilty.build.codes)
        after = "".join(print_code(k.code) for k in guilty.build.kernels.values())  # type: ignore[attr-defined]
    elif step and (found := _blame_builder(subject, partial(attempt, steps), step)):
        culprit, rule, innocent = found
        before = innocent.after
    finding = Finding(culprit, name, rule and rule.text, step.plugin if step else "", before, after)
    return explain(finding, case, guilty.mismatch, innocent.build, guilty.build)


def _blame_builder(
    subject: Subject, attempt: Callable[..., Attempt], step: Pass
) -> tuple[str, Rule | None, Attempt] | None:
    """The part of the builder at fault, if any, with its rule and the attempt without it.

    A correct rule may merely expose a wrong pass. So the built-in rules are enabled first, then the
    user's, and last those that have a counterexample.
    """
    if attempt(BUILDER_PARTS).mismatch:
        return None
    own, rules = subject.options.rewrites, list(algebra.rules(subject.options.rewrites))
    numbers = Numbers([], np.random.default_rng(0))
    ranks = {rule.text: _suspicion(rule, own, numbers) for rule in rules}
    ranked = sorted(ranks, key=ranks.__getitem__)

    def with_first(count: int) -> Attempt:
        return attempt(rules=[r for r in rules if r.text in ranked[:count]])

    count = bisect_left(range(len(ranked)), True, key=lambda n: bool(with_first(n).mismatch))
    rule = next(each for each in rules if each.text == ranked[count - 1]) if count else None
    if rule and ranks[rule.text] >= (Suspicion.REFUTED if step.plugin else Suspicion.ADDED):
        return REWRITE if rule in own else "algebraic", rule, with_first(count - 1)
    if step.name in _CARRIERS:
        for part in ("value-numbering", "constant-fold"):
            if not (without := attempt([part])).mismatch:
                return part, None, without
    return ("algebraic", rule, with_first(count - 1)) if rule and step.name in _CARRIERS else None


def _suspicion(rule: Rule, added: Sequence[Rule], numbers: Numbers) -> Suspicion:
    if is_refuted(rule, lambda kinds: numbers.bits(kinds_of(*kinds, BOOL), (4096,)), LIBRARY):
        return Suspicion.REFUTED
    return Suspicion.ADDED if rule in added else Suspicion.BUILT_IN


def _blame_code_generation(subject: Subject, case: TrialCase, engine: MakeRunner) -> Finding:
    build = subject.build(subject.options)
    mismatch: Mismatch | None = case.mismatch(build, engine)
    assert mismatch, "the difference did not come back"
    before, after = (
        "".join(str(emit(s.compilation, kind)) for s in build.stages) for kind in ("ssa", "llvm")
    )
    finding = Finding(CODE_GENERATION, CODE_GENERATION, None, "", before, after)
    return explain(finding, case, mismatch, build, None)
