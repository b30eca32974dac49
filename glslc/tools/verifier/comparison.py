"""Runs optimised code on some trials, and finds the first difference from the original."""

from typing import NamedTuple, TypeAlias

import numpy as np

from glslc.ir.ops import Lanes
from glslc.ir.ssa.launch import Key, Words
from glslc.tools.verifier.builds import Build
from glslc.tools.verifier.nans import differing_bytes
from glslc.tools.verifier.runners import Endless, MakeRunner, Split
from glslc.tools.verifier.trials import Trials


class Wrong(NamedTuple):
    """The first byte of an output or a buffer that differs."""

    trial: int
    row: int | None
    key: Key
    unit: int
    offset: int
    contents: tuple[Words, Words]  # The unit or row: the original's, then the optimised code's.


Mismatch: TypeAlias = Wrong | Split | Endless


class TrialCase(NamedTuple):
    """Some trials, and the results that the unoptimised shader gave for them."""

    trials: Trials
    expected: Trials

    def take(self, trials: Lanes, rows: Lanes | None = None) -> "TrialCase":
        return TrialCase(self.trials.take(trials, rows), self.expected.take(trials, rows))

    def mismatch(self, build: Build, engine: MakeRunner) -> Mismatch | None:
        try:
            results, _ = build.run(self.trials, engine)
        except (Split, Endless) as stopped:
            return stopped
        # A wrong word also shows in the blocks that overlap it. Name the one that wrote it.
        written = {key for stage in build.stages for key in stage.executable.written}
        onlookers = {key for key, _ in self.trials.overlap} - written
        for key, arrays in sorted(self.expected.units.items(), key=lambda x: x[0] in onlookers):
            for unit, expected in enumerate(arrays):
                actual = results.units[key][unit] if key in results.units else 0 * expected
                if np.array_equal(expected, actual):
                    continue
                if (wrong := differing_bytes(expected, actual)).any():
                    at = np.unravel_index(wrong.argmax(), wrong.shape)
                    trial, *row, offset = map(int, at)
                    contents = expected[at[:-1]], actual[at[:-1]]
                    return Wrong(trial, row[0] if row else None, key, unit, offset, contents)
        return None
