"""Checks trials whose loops count too far for the interpreter.

Such a trial is compiled without optimisation, and the machine code of the two builds is compared.
That cannot tell a fault from a race or from the bits of a NaN. So it only picks out a suspect, on
which the interpreter then takes the time that it needs.
"""

import numpy as np

from glslc.compiler.options import Options
from glslc.ir.ops import Lanes
from glslc.ir.ssa.launch import Launch, Words
from glslc.runtime.executable import Executable
from glslc.tools.verifier.builds import Build, Subject
from glslc.tools.verifier.runners import Compiled, Endless
from glslc.tools.verifier.trials import Trials

TRIALS = 8  # The most to take from one round.
SECONDS = 2  # For one trial without optimisation, which may never end.


def plain_build(subject: Subject) -> Build:
    size, aliased = subject.options.subgroup_size, subject.options.aliased
    return subject.build(Options(opt=0, subgroup_size=size, aliased=aliased))


def agreement(plain: Build, optimised: Build, trials: Trials) -> Lanes:
    """Whether the two builds agree on each trial, up to the first that the plain one cannot end."""
    agreed = []
    for number in range(min(trials.total, TRIALS)):
        trial = trials.take(np.array([number]))
        try:
            expected = plain.run(trial, _impatient)[0].units
        except Endless:
            break
        try:
            actual = optimised.run(trial, Compiled)[0].units
        except Endless:
            agreed.append(False)
            break
        pairs = [
            x
            for key in expected.keys() & actual
            for x in zip(expected[key], actual[key], strict=True)
        ]
        lost = [words for key in expected.keys() - actual for words in expected[key]]
        agreed.append(all(_alike(*pair) for pair in pairs) and not any(map(np.any, lost)))
    return np.array(agreed, bool)


def _impatient(executable: Executable, launch: Launch) -> Compiled:
    return Compiled(executable, launch, SECONDS)


def _alike(one: Words, other: Words) -> bool:
    both_nan = np.isnan(one.view(np.float32)) & np.isnan(other.view(np.float32))
    return bool(((one == other) | both_nan).all())
