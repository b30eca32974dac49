"""Runs trials of optimised code on the interpreter or the JIT."""

import time
from collections.abc import Callable
from typing import Protocol

import numpy as np

from glslc.compiler.passes import Phase
from glslc.compiler.pipeline import LIBRARY
from glslc.ir.errors import Timeout
from glslc.ir.interpreter import NotUniform
from glslc.ir.ops import Lanes
from glslc.ir.ssa.launch import Launch
from glslc.ir.ssa.nodes import Code, Loop, Value
from glslc.runtime.executable import Executable, jit
from glslc.tools.verifier.trials import SideBySide, Trials

JIT_SECONDS = 20  # For a trial that the interpreter has just finished.


class Runner(Protocol):
    def run_trials(self, trials: Trials) -> None: ...


MakeRunner = Callable[[Executable, Launch], Runner]


class Endless(Exception):
    """The optimised code keeps looping on a trial that the original finished."""

    def __init__(self, trial: int, row: int | None = None, loop: Loop | None = None) -> None:
        self.trial, self.row, self.loop = trial, row, loop


class Split(Exception):
    """A value that divergence analysis marked as uniform differs between two lanes."""

    def __init__(self, trial: int, row: int, value: Value, bits: tuple[int, int]) -> None:
        self.trial, self.row, self.value, self.bits = trial, row, value, bits


class StrictInterpreter(SideBySide):
    """Checks that uniform values agree across lanes, and that loops end in reasonable time."""

    checks_uniformity = True

    def run_trials(self, trials: Trials) -> None:
        self.trips_left = 1000 + 4 * trials.trips
        try:
            super().run_trials(trials)
        except NotUniform as error:
            raise Split(*self.place_of(error.invocation), error.value, error.bits) from None

    def next_trip(self, node: Loop, mask: Lanes) -> Lanes:
        mask = mask & self.needed
        self.trips_left -= 1
        if self.trips_left < 0 and mask.any():
            raise Endless(*self.place_of(int(mask.argmax())), node)
        return np.asarray(mask)


def analysed(executable: Executable, launch: Launch) -> Code:
    """Bound code with the divergence marks that the code generator would be given."""
    pipeline = executable.pipeline
    code = pipeline.bind(executable.code, launch)
    for each in pipeline.passes:
        if each.name == "divergence" and each.phase is Phase.KERNEL:
            pipeline.run(each, code, pipeline.context)
    return code


def interpreted(executable: Executable, launch: Launch) -> StrictInterpreter:
    return StrictInterpreter(analysed(executable, launch), launch, LIBRARY)


class Compiled:
    def __init__(
        self, executable: Executable, launch: Launch, seconds: float = JIT_SECONDS
    ) -> None:
        self.kernel, self.seconds = jit(executable, launch), seconds

    def run_trials(self, trials: Trials) -> None:
        common = trials.joined()
        for trial in range(trials.total):
            try:
                deadline = time.monotonic() + self.seconds
                self.kernel.run(trials.single(trial, common), trials.extent, 1, deadline)
            except Timeout:
                raise Endless(trial) from None
        trials.split(common)
