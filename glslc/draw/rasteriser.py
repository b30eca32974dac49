"""From primitives to the quads that they cover: runs `setup.py`, and then coverage.

The work is cut up twice so that memory follows the mesh and the image, however many fragments there
are. Primitives are set up a chunk at a time, and a tile's quads are queued a round at a time.
Neither cut depends on the number of threads, and each tile sees its primitives in order.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.framebuffer import Framebuffer
from glslc.draw.kernels import (
    TILE_HEIGHT,
    TILE_WIDTH,
    Arrays,
    Launcher,
    arrays_of_tests,
    integers,
    macros_of_tests,
)
from glslc.draw.layers import Layer
from glslc.draw.setup import Setup
from glslc.draw.state import State
from glslc.runtime.executable import Executable

TILE_QUADS = TILE_WIDTH * TILE_HEIGHT // 4
QUEUED_QUADS = 1 << 21  # In all the queues of a round,
LONGEST_QUEUE = 1 << 15  # and in any one.
# The `Job` of `common.glsl`: a tile, with its progress through the list of pieces of its row.
JOB = np.dtype([(name, np.int32) for name in ("tile", "cursor", "end", "quads", "first_row")])
MOST_SPARE_BYTES = 32 << 20  # A larger scratch array is not kept after its draw.

Scratch = dict[str, NDArray[np.int32]]
# Fresh pages take longer to map than to fill, so each draw leaves its scratch memory for the next.
_SPARE: deque[Scratch] = deque(maxlen=1)


class Round(NamedTuple):
    """Quads that are ready for shading. `arrays` has what `shade.glsl` needs to find them."""

    jobs: NDArray[Any]  # A `JOB` for each tile.
    arrays: Arrays


class Rasteriser:
    """Rasterises into one framebuffer under one state.

    With `tests`, it applies the depth and stencil tests. If fragments are `opaque`, it leaves out
    those that a later one of the same round hides.
    """

    def __init__(
        self, state: State, target: Framebuffer, launcher: Launcher, tests: bool, opaque: bool
    ) -> None:
        self.state, self.launcher, self.samples = state, launcher, target.samples
        self.macros = {**macros_of_tests(state, self.samples, tests), "OPAQUE": opaque}
        self.opaque, self.target, self.setup = opaque, target, Setup(state, target, launcher)
        self.columns = -(-target.size[0] // TILE_WIDTH)
        self._scratch: Scratch = {}

    def rounds(self, layer: Layer) -> Iterator[Round]:
        """The quads that the primitives cover, as many at a time as the queues hold.

        Each round must be shaded before the next is asked for, which overwrites it.
        """
        sides = 3 if layer.primitives.shape[1] == 3 else 4  # Of each piece.
        cover = self.launcher.kernel("cover.glsl", {**self.macros, "SIDES": sides})
        with suppress(IndexError):
            self._scratch = _SPARE.pop()
        for arrays, starts in self.setup.chunks(layer, self._room):
            arrays = {**arrays, **arrays_of_tests(self.state, self.target, layer.number)}
            yield from self._cover(cover, self._jobs(starts), arrays, int(np.diff(starts).max()))
        _SPARE.append(
            {name: a for name, a in self._scratch.items() if a.nbytes <= MOST_SPARE_BYTES}
        )
        self._scratch = {}

    def _jobs(self, starts: NDArray[np.int32]) -> NDArray[Any]:
        """A job for each tile of each row whose list has pieces."""
        rows = np.flatnonzero(np.diff(starts))[:, None]
        jobs = np.zeros((len(rows), self.columns), JOB)
        jobs["tile"] = rows << 16 | np.arange(self.columns)
        jobs["cursor"], jobs["end"] = starts[rows], starts[rows + 1]
        return jobs.ravel()

    def _cover(
        self, cover: Executable, waiting: NDArray[Any], arrays: Arrays, pieces: int
    ) -> Iterator[Round]:
        """Run coverage until every job is finished. No row's list has more than `pieces`.

        The tiles that are not finished share the queues, so the busiest get more each round.
        """
        while len(waiting):
            # Take no more tiles than can each queue four times the quads that they have.
            jobs, waiting = np.split(waiting, [max(QUEUED_QUADS // (4 * TILE_QUADS), 1)])
            capacity = min(QUEUED_QUADS // len(jobs), LONGEST_QUEUE, (pieces + 1) * TILE_QUADS)
            if self.opaque:  # Each pixel is queued once at most.
                capacity = min(pieces, 4) * TILE_QUADS
            queues = self._room("Queues", 2 * capacity * len(jobs))
            arrays = {**arrays, "Jobs": jobs, "Queues": queues, "capacity": integers(capacity)}
            self.launcher.run(cover, len(jobs), arrays)
            if jobs["quads"].any():
                yield Round(jobs, arrays)
            waiting = np.concatenate([jobs[jobs["cursor"] < jobs["end"]], waiting])

    def _room(self, name: str, words: int) -> NDArray[np.int32]:
        """Scratch memory, which may hold anything."""
        if name not in self._scratch or len(self._scratch[name]) < words:
            self._scratch[name] = np.empty(words, np.int32)
        return self._scratch[name][:words]
