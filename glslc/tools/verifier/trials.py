"""A *trial* is one test case: a small launch with its own inputs, uniforms and buffers.

The interpreter takes about as long for two thousand lanes as for one, so it runs all trials side
by side. The JIT takes them one by one.
"""

from collections.abc import Iterator, Mapping
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from glslc.ir.interpreter import Interpreter
from glslc.ir.interpreter.memory import Memories
from glslc.ir.layout import WORD
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Key, Launch, Shape, Triple, Units, Words, key_of
from glslc.ir.ssa.memory import Memory
from glslc.ir.stage import Stage

BY_ROW = (Storage.INPUT, Storage.OUTPUT)


class Trials(NamedTuple):
    """Each array is indexed [trial][word], or for an input or output [trial][row][word].

    The rows of an image are its pixels.
    """

    total: int
    launch: Launch
    extent: Triple
    alone: bool  # Whether a work group is cut down to its first invocation.
    units: Units
    trips: int = 0  # How often the original went round its loops, once it has run.
    # For each unit that is a view of one common array: the word at which it starts, by trial.
    overlap: Mapping[tuple[Key, int], Lanes] = {}

    @property
    def rows(self) -> int:
        return rows_in(self.launch.shape, self.extent)

    def take(self, trials: Lanes, rows: Lanes | None = None) -> "Trials":
        """Select some trials. With `rows`, row `r` of the t-th is copied from row `rows[t][r]`."""

        def pick(words: Words) -> Words:
            return words[trials] if rows is None or words.ndim < 3 else words[trials[:, None], rows]

        units = {key: [pick(each) for each in arrays] for key, arrays in self.units.items()}
        overlap = {view: starts[trials] for view, starts in self.overlap.items()}
        return self._replace(total=len(trials), units=units, overlap=overlap)

    def single(self, trial: int, common: Words) -> Units:
        """One trial's memory, as a kernel takes it. `common` comes from `joined`."""
        units = {key: [x[trial].reshape(-1) for x in each] for key, each in self.units.items()}
        for (key, unit), starts in self.overlap.items():
            units[key][unit] = common[trial, starts[trial] :][: len(units[key][unit])]
        return units

    def joined(self) -> Words:
        """The common array of each trial, filled from the units that overlap in it."""
        views = list(self._views())
        size = max([int(places.max(initial=0)) + 1 for _, places in views], default=0)
        common = np.zeros((self.total, size + size % 2), np.uint32)  # Each is aligned for doubles.
        for words, places in views:
            np.put_along_axis(common, places, words, axis=1)
        return common

    def split(self, common: Words) -> None:
        """Copy the common arrays back into the units that overlap in them."""
        for words, places in self._views():
            words[:] = np.take_along_axis(common, places, axis=1)

    def _views(self) -> Iterator[tuple[Words, Lanes]]:
        for (key, unit), starts in self.overlap.items():
            words = self.units[key][unit]
            yield words, starts[:, None] + np.arange(words.shape[1])


def rows_in(shape: Shape, extent: Triple) -> int:
    """How many rows the inputs and outputs of one trial have."""
    return 1 if shape is Shape.GROUPS else prod(extent)


def lanes_of_rows(launch: Launch, extent: Triple) -> Lanes:
    """Which of a trial's lanes computes each row or pixel."""
    rows = np.arange(rows_in(launch.shape, extent))
    if launch.shape is not Shape.IMAGE:
        return rows
    (width, height), (y, x) = launch.tile, np.divmod(rows, extent[0])
    tiles = y // height * launch.grid(extent)[0] + x // width
    within = np.array(launch.pixel_lanes())[y % height * width + x % width]
    return np.asarray(tiles * launch.lanes + within)


class SideBySide(Interpreter):
    """Interprets all trials at once: trial `t` has the `width` lanes from `t * width` on."""

    memories: "TrialMemories"

    @property
    def has_patches(self) -> bool:
        """Whether each row is a patch, which takes a whole workgroup of a control shader."""
        return self.code.stage is Stage.TESS_CONTROL and self.launch.shape is Shape.GROUPS

    @property
    def lanes_per_row(self) -> int:
        return self.batches * self.launch.lanes if self.has_patches else 1

    def run_trials(self, trials: Trials) -> None:
        across, down, _ = self.launch.grid(trials.extent)
        self.width = across * down * self.batches * self.launch.lanes
        self.deadline = inf
        self.start({}, (across, down, trials.total), np.arange(trials.total * self.width))
        self.coordinates[2] = np.zeros(1, np.intp)
        items = self.invocations // (self.batches * self.launch.lanes)
        self.row_lanes = lanes_of_rows(self.launch, trials.extent)
        self.memories = TrialMemories(trials, self.invocations, items)
        with np.errstate(all="ignore"):
            self.block(self.code.body, np.ones(len(self.invocations), bool))
        for memory, words in self.memories.outputs.items():
            for target in trials.units.get(key_of(memory), ()):
                target[:] = words.reshape(trials.total, self.width, -1)[:, self.row_lanes]
        trials.split(self.memories.common)

    def place_of(self, invocation: int) -> tuple[int, int]:
        """The trial and row of an invocation. A lane with no row counts as the nearest row."""
        trial, lane = divmod(invocation, self.width)
        if self.has_patches:
            return trial, lane // self.lanes_per_row
        return trial, int(abs(self.row_lanes - lane).argmin())


class TrialMemories(Memories):
    """The interpreter's memory, with a copy of every uniform and buffer for each trial."""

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
        self.common = trials.joined()
        # Each overlapping unit gets all the common arrays, as an object of its own with its bounds.
        self.views: dict[int, tuple[Lanes, int]] = {}
        self.narrow: dict[tuple[int, int], Lanes] = {}  # The same, read in smaller grains.
        for (key, unit), starts in trials.overlap.items():
            view = units[key][unit] = self.common.reshape(-1)
            first = self.trial * self.common.shape[1] + starts[self.trial]
            self.views[id(view)] = first, trials.units[key][unit].shape[1]
        super().__init__(units, lanes, items)

    def in_grains(self, unit: Lanes, grain: int) -> Lanes:
        if id(unit) not in self.views or grain == WORD:
            return super().in_grains(unit, grain)
        if (id(unit), grain) not in self.narrow:
            view = self.narrow[id(unit), grain] = super().in_grains(unit, grain)
            first, size = self.views[id(unit)]
            self.views[id(view)] = first * WORD // grain, size * WORD // grain
        return self.narrow[id(unit), grain]

    def bounds(self, memory: Memory, words: Words) -> tuple[Any, Any]:
        if id(words) in self.views:
            return self.views[id(words)]
        if not is_bound(memory):
            return super().bounds(memory, words)
        size = len(words) // self.total
        return self.trial * size, size


def is_bound(memory: Memory) -> bool:
    return memory.storage is Storage.UNIFORM or memory.storage is Storage.BUFFER
