"""From primitives to the quads that they cover: runs set-up, binning and coverage.

The work is cut up twice so that memory follows the mesh and the image, however many fragments there
are. Primitives are set up a chunk at a time, and a tile's quads are queued a round at a time.
Neither cut depends on the number of threads, and each tile sees its primitives in order.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from math import ceil, floor, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.framebuffer import Framebuffer
from glslc.draw.geometry import Geometry
from glslc.draw.kernels import (
    TILE_HEIGHT,
    TILE_WIDTH,
    Arrays,
    Launcher,
    arrays_of_tests,
    integers,
    macros_of_tests,
)
from glslc.draw.state import MAX_BREADTH, State

SPAN = 512  # The primitives that one workgroup sets up.
CHUNK = 256 * SPAN
PIECE_WORDS = 36
LISTED_PIECES = 1 << 20  # The lists of all rows share this much room, unless they prove longer.
TILE_QUADS = TILE_WIDTH * TILE_HEIGHT // 4
QUEUED_QUADS = 1 << 21  # In all the queues of a round,
LONGEST_QUEUE = 1 << 15  # and in any one.
DEPTH_UNIT = 2.0**-24  # The smallest step that a float resolves at every depth from 0 to 1.
JOB = np.dtype([(name, np.int32) for name in ("tile", "cursor", "end", "quads", "first_row")])
MOST_SPARE_BYTES = 32 << 20  # A larger scratch array is not kept after its draw.

Scratch = dict[str, NDArray[np.int32]]
# Fresh pages take longer to map than to fill, so each draw leaves its scratch memory for the next.
_SPARE: deque[Scratch] = deque(maxlen=1)


class Round(NamedTuple):
    """Quads that are ready for shading. `arrays` has what `shade.glsl` needs to find them."""

    jobs: NDArray[Any]  # The tiles.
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
        macros = {**macros_of_tests(state, self.samples, tests), "OPAQUE": opaque}
        self.cover = launcher.kernel("cover.glsl", macros)
        self.target, self.arrays = target, _settings(state, target.size)
        self.columns, self.rows = (
            -(-target.size[0] // TILE_WIDTH),
            -(-target.size[1] // TILE_HEIGHT),
        )
        self._scratch: Scratch = {}

    def rounds(self, geometry: Geometry) -> Iterator[Round]:
        """Each round must be shaded before the next is asked for, which overwrites it."""
        total = len(geometry.primitives) * geometry.instances
        with suppress(IndexError):
            self._scratch = _SPARE.pop()
        for start in range(0, total, CHUNK):
            arrays = self._set_up(geometry, start, min(start + CHUNK, total))
            if pieces := int(arrays["Counts"].sum()):
                yield from self._cover(self._bin(arrays, pieces), arrays, pieces)
        _SPARE.append(
            {name: a for name, a in self._scratch.items() if a.nbytes <= MOST_SPARE_BYTES}
        )
        self._scratch = {}

    def _set_up(self, geometry: Geometry, start: int, end: int) -> dict[str, NDArray[Any]]:
        count, corners = geometry.primitives.shape
        macros = {
            "SPAN": SPAN,
            "CORNERS": corners,
            "CLIP_DISTANCES": geometry.clip_distances,
            "CULL_DISTANCES": geometry.distances.shape[1] - geometry.clip_distances,
            "MULTISAMPLED": self.samples > 1,
            "VULKAN": self.state.vulkan,
            "MAX_BREADTH": MAX_BREADTH,
            "CHOOSES_VIEWPORT": "gl_ViewportIndex" in geometry.outputs,
        }
        kernel, groups = self.launcher.kernel("setup.glsl", macros), -(-(end - start) // SPAN)
        breadth = self.state.line_width if corners == 2 else self.state.point_size
        arrays = {
            **self.arrays,
            **arrays_of_tests(self.state, self.target, geometry.layer),
            "primitives": integers(start, end),
            "instance": integers(count, len(geometry.positions) // geometry.instances),
            "breadth": np.array([breadth], np.float32),
            "Indices": geometry.primitives,
            "Positions": geometry.positions,
            "Distances": geometry.distances,
            "PointSizes": geometry.outputs.get("gl_PointSize", integers()),
            "ViewportIndices": geometry.outputs.get("gl_ViewportIndex", integers()),
            "Identities": integers() if geometry.identities is None else geometry.identities,
            "Counts": np.empty(groups, np.int32),
        }
        room = min(end - start, SPAN) * (1 if corners == 3 else 2) + SPAN // 4  # Some are clipped.
        while True:
            arrays["room"] = integers(room)
            arrays["Pieces"] = self._room("Pieces", groups * room * PIECE_WORDS)
            arrays["Boxes"] = self._room("Boxes", groups * room * 2)
            self.launcher.run(kernel, groups, arrays)
            if (needed := int(arrays["Counts"].max())) <= room:
                return arrays
            room = needed

    def _bin(self, arrays: dict[str, NDArray[Any]], pieces: int) -> NDArray[Any]:
        """Add the lists to `arrays`, and give a job for each tile of each row that has pieces."""
        kernel = self.launcher.kernel("bin.glsl", {})
        arrays["Lengths"] = lengths = np.empty(self.rows, np.int32)
        room = np.full(self.rows, min(pieces, LISTED_PIECES // self.rows))
        while True:
            arrays["Starts"] = starts = np.concatenate([[0], room]).cumsum().astype(np.int32)
            arrays["Lists"] = self._room("Lists", 2 * int(starts[-1]))
            self.launcher.run(kernel, self.rows, arrays)
            if (lengths <= room).all():
                break
            room = lengths.copy()
        rows = np.flatnonzero(lengths)[:, None]
        jobs = np.zeros((len(rows), self.columns), JOB)
        jobs["tile"] = rows << 16 | np.arange(self.columns)
        jobs["cursor"], jobs["end"] = starts[rows], starts[rows] + lengths[rows]
        return jobs.ravel()

    def _cover(self, waiting: NDArray[Any], arrays: Arrays, pieces: int) -> Iterator[Round]:
        """The tiles that are not finished share the queues, so the busiest get more each round."""
        while len(waiting):
            jobs, waiting = np.split(waiting, [max(QUEUED_QUADS // (4 * TILE_QUADS), 1)])
            capacity = min(QUEUED_QUADS // len(jobs), LONGEST_QUEUE, (pieces + 1) * TILE_QUADS)
            queues = self._room("Queues", 2 * capacity * len(jobs))
            arrays = {**arrays, "Jobs": jobs, "Queues": queues, "capacity": integers(capacity)}
            self.launcher.run(self.cover, len(jobs), arrays)
            if jobs["quads"].any():
                yield Round(jobs, arrays)
            waiting = np.concatenate([jobs[jobs["cursor"] < jobs["end"]], waiting])

    def _room(self, name: str, words: int) -> NDArray[np.int32]:
        """Scratch memory, which may hold anything."""
        if name not in self._scratch or len(self._scratch[name]) < words:
            self._scratch[name] = np.empty(words, np.int32)
        return self._scratch[name][:words]


def _settings(state: State, size: tuple[int, int]) -> Arrays:
    """The uniforms of `setup.glsl` that hold for a whole draw."""
    viewports, scissors = state.viewports or [(0, 0, *size)], state.scissors or [(0, 0, *size)]
    pairs = np.stack(np.broadcast_arrays(np.array(viewports, float), scissors), axis=1)
    widest = max(np.abs(pairs[:, 0, 2:]).max(), 1)
    # A power of two scales exactly. This one keeps corners within 2¹⁶ pixels of the viewport.
    guard_band = 2.0 ** min(5, floor(17 - log2(widest)))
    factor, units = state.depth_bias
    return {
        "Viewports": pairs[:, 0] * (256, 256, 128, 128),
        "Regions": np.array([_region(boxes, size) for boxes in pairs.tolist()], np.int32),
        "first_provokes": integers(state.assembly.first_provokes),
        "guard_band": np.array([guard_band], np.float32),
        "depth_bias": np.array([factor, units * DEPTH_UNIT]),
        # Vulkan's y points down, which reverses the sign of every area.
        "facing": integers(
            -state.front_face if state.vulkan else state.front_face, state.cull or 0
        ),
        "triangles_per_primitive": integers(state.assembly.mode.triangles_per_primitive),
    }


def _region(boxes: list[list[float]], size: tuple[int, int]) -> list[int]:
    """The pixels whose centres are in all the boxes: the lowest, and one past the highest."""
    low, high = [0, 0], list(size)
    for box in boxes:
        for axis in (0, 1):
            first, last = sorted([box[axis], box[axis] + box[axis + 2]])
            low[axis] = min(max(low[axis], ceil(first - 0.5)), size[axis])
            high[axis] = max(min(high[axis], ceil(last - 0.5)), 0)
    return low + high
