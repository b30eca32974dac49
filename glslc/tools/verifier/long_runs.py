"""Checks trials whose loops count too far for the interpreter.

Such a trial is compiled without optimisation, and the machine code of the two builds is compared.
That cannot tell a fault from a race or from the bits of a NaN. So it only picks out a suspect, on
which the interpreter then takes the time that it needs.
"""

from functools import cache, partial
from math import prod

import numpy as np

from glslc.compiler.options import Options
from glslc.ir.ssa.launch import Words
from glslc.tools.verifier.builds import Build, Subject
from glslc.tools.verifier.runners import Compiled, Endless, MakeRunner
from glslc.tools.verifier.trials import Trials

INVOCATIONS = 2048  # No trial of a round is started after this many have run.
SECONDS = 0.5  # For one trial without optimisation, which may never end, at an effort of 1.
TIMEOUTS = 2  # After this many, the rest of the round is given up.


def plain_build(subject: Subject) -> Build:
    size, aliased = subject.options.subgroup_size, subject.options.aliased
    return subject.build(Options(opt=0, subgroup_size=size, aliased=aliased))


def agreement(plain: Build, optimised: Build, trials: Trials, effort: float) -> dict[int, bool]:
    """For each trial that the plain build finishes, by number: whether the two builds agree."""
    agreed: dict[int, bool] = {}
    impatient, endless = _impatient(max(SECONDS * effort, SECONDS / 2)), 0
    each = prod(trials.extent) * (1 if trials.alone else prod(plain.codes[0].local_size))
    for number in range(min(trials.total, -(-INVOCATIONS // each))):
        trial = trials.take(np.array([number]))
        try:
            expected = plain.run(trial, impatient)[0].units
        except Endless:
            if (endless := endless + 1) == TIMEOUTS:
                break
            continue
        try:
            actual = optimised.run(trial, Compiled)[0].units
        except Endless:
            return agreed | {number: False}
        agreed[number] = all(
            _alike(words, actual[key][unit] if key in actual else 0 * words)
            for key, arrays in expected.items()
            for unit, words in enumerate(arrays)
        )
    return agreed


@cache  # A build keeps its kernels by what made them.
def _impatient(seconds: float) -> MakeRunner:
    return partial(Compiled, seconds=seconds)


def _alike(one: Words, other: Words) -> bool:
    both_nan = np.isnan(one.view(np.float32)) & np.isnan(other.view(np.float32))
    return bool(((one == other) | both_nan).all())
