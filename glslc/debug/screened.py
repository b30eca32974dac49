"""Runs a screened kernel on the JIT, and works out which items the interpreter has to replay."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import partial
from math import prod

import numpy as np

from glslc.compiler.passes import Phase
from glslc.compiler.pipeline import Pipeline
from glslc.debug.findings import Fault
from glslc.debug.probes import Consumed
from glslc.debug.screen import Screen, Wanted
from glslc.debug.shadows import stamps_name
from glslc.debug.sites import Site
from glslc.debug.tallies import COUNTS, FLAGS, GRID, MARKS, SHARD_BYTES, SHARDS, Suspect
from glslc.ir.layout import WORD
from glslc.ir.ops import Lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import DISCARDED, Launch, Shape, Triple, Units, key_of
from glslc.ir.ssa.nodes import Code
from glslc.ir.ssa.rewrite import PLAIN
from glslc.runtime.executable import MAX_KERNELS, Executable, Settings, with_stripes
from glslc.runtime.jit import Jit
from glslc.runtime.machine_code import host

# The screen flags more than these faults: a race, for one, may turn out to store equal values.
_DOUBTFUL = (Fault.RACE, Fault.BARRIER, Fault.DERIVATIVE)


class Screening:
    """What a screened launch found. Items are numbered as the interpreter numbers them."""

    def __init__(
        self,
        hits: Counter[Site],
        flagged: dict[Suspect, Lanes],
        pixels: Callable[[Collection[Suspect]], Lanes],
    ) -> None:
        self.hits = hits
        self.pixels = pixels  # For an image: whether each pixel has one of these suspects.
        self.flagged = flagged  # The items of each suspect, in order.

    def replays(
        self, step: int, traced: Lanes, found: Collection[tuple[Fault, object]]
    ) -> Iterator[Lanes]:
        """The runs of items to interpret: the `traced` ones, and flagged ones until a fault shows.

        `found` has the interpreter's findings so far, and is read again after each run.

        The interpreter takes `step` items at a time, and reports a fault from the first run that
        has it. So replaying the flagged part of that run gives the very same finding.
        """
        waiting: dict[Suspect | None, Lanes] = dict([*self.flagged.items(), (None, traced)])
        while waiting := {each: items for each, items in waiting.items() if len(items)}:
            end = (min(items[0] for items in waiting.values()) // step + 1) * step
            now = {each: items[: items.searchsorted(end)] for each, items in waiting.items()}
            yield np.unique(np.concatenate(list(now.values())))
            confirmed = {fault for fault, _ in found}
            for each, items in now.items():
                fault = each and each.fault
                is_settled = fault and len(items) and (fault not in _DOUBTFUL or fault in confirmed)
                waiting[each] = items[:0] if is_settled else waiting[each][len(items) :]


class Screened:
    """Probed code, screened and optimised, with a kernel for each kind of launch."""

    def __init__(
        self, probed: Code, ordinary: Executable, wanted: Wanted, consumed: Consumed
    ) -> None:
        self.ordinary, self.code = ordinary, probed
        self.pipeline = pipeline = Pipeline(
            ordinary.pipeline.options._replace(print_after=frozenset())
        )
        self.screen = Screen(self.code, PLAIN, wanted, consumed)
        self.screen.run()
        pipeline.phase(Phase.EXPAND, self.code)
        pipeline.optimise(self.code)
        pipeline.phase(Phase.TARGET, self.code)
        self._kernels: dict[Launch, Jit] = {}

    def kernel(self, launch: Launch) -> Jit:
        """The kernel for the interpreter's `launch`. Its items hold no more invocations."""
        if launch not in self._kernels:
            if len(self._kernels) >= MAX_KERNELS:
                self._kernels.clear()
            own = launch._replace(
                lanes=min(launch.lanes, self.ordinary.lanes(launch, host().lanes))
            )
            own = with_stripes(own, self.code, self.pipeline)
            code = self.pipeline.kernel(self.code, own)
            self._kernels[launch] = Jit(code, own, self.pipeline.options.opt)
        return self._kernels[launch]

    def run(self, launch: Launch, units: Units, extent: Triple, settings: Settings) -> Screening:
        """Launch the kernel with buffers for its flags, counts and stamps, and read those back."""
        kernel, tallies = self.kernel(launch), self.screen.tallies
        grid = kernel.launch.grid(extent)
        flags = np.zeros((len(tallies.flags), prod(grid)), np.uint32)
        counts = np.zeros((len(tallies.counters), SHARDS, SHARD_BYTES // 8), np.uint64)
        units = units | {
            FLAGS: [flags.reshape(-1)],
            COUNTS: [counts.reshape(-1).view(np.uint32)],
            GRID: [np.array([*grid[:2], prod(grid)], np.uint32)],
        }
        shadows = self.screen.shadows
        for buffer, touches in shadows.contested.items() if self.screen.wanted.races else ():
            sizes = [unit.nbytes * shadows.scales[buffer] // WORD for unit in units[key_of(buffer)]]
            for touch in touches:
                units[Storage.BUFFER, stamps_name(buffer, touch)] = [
                    np.zeros(n, np.uint32) for n in sizes
                ]
        lanes = kernel.launch.lanes * (launch.shape is Shape.IMAGE)
        marks = np.zeros((len(tallies.flags), prod(grid), lanes), np.uint32)
        units[MARKS] = [marks.reshape(-1)]
        if launch.shape is Shape.ROWS:  # The optimiser may have proved that nothing is discarded.
            units.setdefault((Storage.OUTPUT, DISCARDED), [np.empty(extent[0], np.uint32)])
        kernel.run(units, extent, settings.threads, settings.deadline)

        totals = counts[:, :, 0].sum(axis=1).tolist()
        hits = Counter(
            {
                site: sum(totals[n] * sign for n, sign in terms)
                for site, terms in self.screen.hits.items()
            }
        )
        raised, flagged = np.bitwise_or.reduce(flags, axis=1).tolist(), {}
        for suspect, number in tallies.suspects.items():
            if raised[number // 32] >> number % 32 & 1:
                items = np.flatnonzero(flags[number // 32] >> number % 32 & 1)
                at = np.unravel_index(items, grid, order="F")
                corners = [n * size for n, size in zip(at, item_size(kernel.launch), strict=True)]
                # A stripe of pixels may cross several of the interpreter's tiles.
                steps = np.arange(0, item_size(kernel.launch)[0], item_size(launch)[0])
                corners[0] = np.minimum(corners[0] + steps[:, None], extent[0] - 1)
                flagged[suspect] = items_at(launch, extent, corners)
        return Screening(hits, flagged, partial(self._pixels, marks, kernel.launch, extent))

    def _pixels(
        self, marks: Lanes, launch: Launch, extent: Triple, suspects: Collection[Suspect]
    ) -> Lanes:
        """Whether each pixel of the image has one of these suspects, as [y][x]."""
        numbers = [self.screen.tallies.suspects[suspect] for suspect in suspects]
        at_fault = np.zeros(marks.shape[1:], bool)
        for word in {number // 32 for number in numbers}:
            at_fault |= marks[word] & sum(1 << n % 32 for n in numbers if n // 32 == word) != 0
        (across, up, _), (width, height) = launch.grid(extent), launch.tile
        tiles = at_fault[:, launch.pixel_lanes()].reshape(up, across, height, width)
        return tiles.swapaxes(1, 2).reshape(up * height, -1)[: extent[1], : extent[0]]


def item_size(launch: Launch) -> Triple:
    """How many rows, pixels or workgroups an item spans along each axis."""
    if launch.shape is Shape.IMAGE:
        return (*launch.tile, 1)
    return (launch.lanes if launch.shape is Shape.ROWS else 1), 1, 1


def items_at(launch: Launch, extent: Triple, points: list[Lanes]) -> Lanes:
    """The items that hold these rows, pixels or workgroups, in order."""
    at = [axis // size for axis, size in zip(points, item_size(launch), strict=True)]
    return np.unique(np.ravel_multi_index(at, launch.grid(extent), order="F"))
