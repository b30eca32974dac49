"""Many small launches at once. Each is a *trial*, with its own inputs, uniforms and buffers.

The interpreter takes about as long for two thousand lanes as for one, so it runs all trials side
by side. The JIT takes them one by one.
"""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from glslc.ir.arithmetic import Lanes
from glslc.ir.interpreter import Interpreter
from glslc.ir.interpreter.memory import Memories
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape, Triple, Units, Words, key_of
from glslc.ir.ssa.memory import Memory

BY_ROW = (Storage.INPUT, Storage.OUTPUT)


class Trials(NamedTuple):
    """Each unit is indexed [trial][word], or for an input or output [trial][row][word]."""

    total: int
    launch: Launch
    extent: Triple
    alone: bool  # Whether a work group is cut down to its first invocation.
    units: Units
    trips: int = 0  # How often the original went round its loops, once it has run.

    @property
    def rows(self) -> int:
        return self.extent[0] if self.launch.shape is Shape.ROWS else 1

    def take(self, trials: Lanes, rows: Lanes | None = None) -> "Trials":
        """Some of the trials, with `rows[t][r]` as the row that is put at `r` of the t-th."""

        def pick(words: Words) -> Words:
            return words[trials] if rows is None or words.ndim < 3 else words[trials[:, None], rows]

        units = {key: [pick(each) for each in arrays] for key, arrays in self.units.items()}
        return self._replace(total=len(trials), units=units)

    def single(self, trial: int) -> Units:
        """One trial's memory, as a kernel takes it."""
        return {key: [x[trial].reshape(-1) for x in each] for key, each in self.units.items()}


class SideBySide(Interpreter):
    """Lanes `t × width` to `(t + 1) × width` are trial `t`."""

    def run_trials(self, trials: Trials) -> None:
        across, down, _ = self.launch.grid(trials.extent)
        self.width = across * down * self.batches * self.launch.lanes
        self.deadline = inf
        self.start({}, (across, down, trials.total), np.arange(trials.total * self.width))
        self.coordinates[2] = np.zeros(1, np.intp)
        items = self.invocations // (self.batches * self.launch.lanes)
        self.memories = _Memories(trials, self.invocations, items)
        with np.errstate(all="ignore"):
            self.block(self.code.body, np.ones(len(self.invocations), bool))
        for memory, words in self.memories.outputs.items():
            for target in trials.units.get(key_of(memory), ()):
                target[:] = words.reshape(trials.total, self.width, -1)[:, : trials.rows]


class _Memories(Memories):
    """What the host provides has a copy for each trial."""

    def __init__(self, trials: Trials, lanes: Lanes, items: Lanes) -> None:
        self.width = len(lanes) // trials.total
        self.trial = lanes // self.width
        self.total = trials.total
        units: Units = {}
        for key, arrays in trials.units.items():
            if key[0] is Storage.INPUT:  # The lanes past the last row read zeros.
                padded = np.zeros((trials.total, self.width, arrays[0].shape[2]), np.uint32)
                padded[:, : trials.rows] = arrays[0]
                arrays = [padded]
            units[key] = [words.reshape(-1) for words in arrays]
        super().__init__(units, lanes, items)

    def bounds(self, memory: Memory, words: Words) -> tuple[Any, Any]:
        if not is_bound(memory):
            return super().bounds(memory, words)
        size = len(words) // self.total
        return self.trial * size, size


def is_bound(memory: Memory) -> bool:
    return memory.storage is Storage.UNIFORM or memory.storage is Storage.BUFFER
