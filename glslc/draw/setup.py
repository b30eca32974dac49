"""From primitives to a list of pieces for each row of tiles: runs culling, set-up and binning.

A *piece* is a primitive, or one triangle of a clipped one, in the coordinates of the screen. Each
kernel gives a workgroup to a *span* of consecutive primitives. Between kernels, a running sum gives
each span its own part of the next array, so the order is kept without atomics:

    cull.glsl    says how many pieces each span may need     ─▶ its part of `Pieces`
    setup.glsl   counts the span's pieces in each row        ─▶ its part of that row's list
    bin.glsl     fills in the lists
"""

from collections.abc import Callable, Iterator
from math import ceil, floor, log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.framebuffer import MAX_SIDE, Framebuffer
from glslc.draw.kernels import TILE_HEIGHT, Arrays, Launcher, Macros, integers, slices_within
from glslc.draw.layers import Layer
from glslc.draw.state import MAX_BREADTH, State

DOUBLE_LANES = 8  # Culling and set-up work in doubles, and more would not fit the registers.
SPAN = 1024  # The primitives that one workgroup takes.
CHUNK = 220 * SPAN  # About the most pieces that exist at once. They fit a scratch array of 32 MB.
PIECE_WORDS = 36  # The size of a `Piece` in `common.glsl`.
DEPTH_UNIT = 2.0**-24  # The smallest step that a float resolves at every depth from 0 to 1.

Room = Callable[[str, int], NDArray[np.int32]]  # Gives scratch memory, by its name and its words.
_SIZES = {"SPAN": SPAN, "MAX_ROWS": MAX_SIDE // TILE_HEIGHT}


class Chunk(NamedTuple):
    """The pieces of some consecutive primitives."""

    arrays: Arrays  # Among them are the `Pieces` and the `Lists`.
    starts: NDArray[np.int32]  # Where the list of each row starts, and where the last ends.


class Setup:
    """Sets up primitives for one framebuffer under one state."""

    def __init__(self, state: State, target: Framebuffer, launcher: Launcher) -> None:
        self.state, self.launcher, self.samples = state, launcher, target.samples
        self.rows = -(-target.size[1] // TILE_HEIGHT)
        self.arrays = {**_uniforms(state, target.size), "rows": integers(self.rows)}

    def chunks(self, layer: Layer, room: Room) -> Iterator[Chunk]:
        """Each chunk must be drawn before the next is asked for, which overwrites it."""
        macros, arrays = self._macros(layer), self._arrays(layer)
        needs = self._cull(macros, arrays)
        for some in slices_within(needs, CHUNK):
            counts = self._set_up(macros, arrays, some.start, needs[some], room)
            if counts.any():
                yield self._bin(arrays, counts, room)

    def _cull(self, macros: Macros, arrays: dict[str, NDArray[Any]]) -> NDArray[np.int32]:
        """Add to `arrays` which primitives are kept, and give the most pieces of each span."""
        spans = -(-int(arrays["total"][0]) // SPAN)
        arrays["Kept"] = np.zeros(spans * SPAN // 32, np.uint32)
        needs = np.empty(spans, np.int32)
        kernel = self.launcher.kernel("cull.glsl", macros, DOUBLE_LANES)
        self.launcher.run(kernel, spans, {**arrays, "Needs": needs})
        return needs

    def _set_up(
        self,
        macros: Macros,
        arrays: dict[str, NDArray[Any]],
        first_span: int,
        needs: NDArray[np.int32],
        room: Room,
    ) -> NDArray[np.int32]:
        """Add the pieces to `arrays`, and give how many touch each row, as [span][row]."""
        (used,), ends = needs.nonzero(), needs.cumsum()
        arrays["Spans"] = spans = np.empty((len(used), 3), np.int32)  # Each is a `Span`.
        spans[:, 0], spans[:, 1] = first_span + used, (ends - needs)[used]
        arrays["Pieces"] = room("Pieces", int(ends[-1]) * PIECE_WORDS)
        arrays["Boxes"] = room("Boxes", int(ends[-1]) * 2)
        counts = np.empty((len(spans), self.rows), np.int32)
        kernel = self.launcher.kernel("setup.glsl", macros, DOUBLE_LANES)
        self.launcher.run(kernel, len(spans), {**arrays, "Counts": counts})
        return counts

    def _bin(self, arrays: Arrays, counts: NDArray[np.int32], room: Room) -> Chunk:
        """List the pieces of each row of tiles, given their `counts` as [span][row]."""
        ends = counts.T.cumsum(dtype=np.int32).reshape(self.rows, -1)  # Row by row, span by span.
        arrays = {**arrays, "Lists": room("Lists", 2 * int(ends[-1, -1]))}
        places = np.subtract(ends.T, counts, order="C")
        kernel = self.launcher.kernel("bin.glsl", _SIZES)
        self.launcher.run(kernel, len(counts), {**arrays, "Places": places})
        return Chunk(arrays, np.append(places[0], ends[-1, -1]))

    def _macros(self, layer: Layer) -> Macros:
        return {
            **_SIZES,
            "CORNERS": layer.primitives.shape[1],
            "CLIP_DISTANCES": layer.clip_distances,
            "CULL_DISTANCES": layer.distances.shape[1] - layer.clip_distances,
            "INSTANCED": layer.instances > 1,
            "MULTISAMPLED": self.samples > 1,
            "VULKAN": self.state.vulkan,
            "MAX_BREADTH": MAX_BREADTH,
            "CHOOSES_VIEWPORT": "gl_ViewportIndex" in layer.outputs,
        }

    def _arrays(self, layer: Layer) -> dict[str, NDArray[Any]]:
        count, corners = layer.primitives.shape
        breadth = self.state.line_width if corners == 2 else self.state.point_size
        return {
            **self.arrays,
            "total": integers(count * layer.instances),
            "instance": integers(count, len(layer.positions) // layer.instances),
            "breadth": np.array([breadth], np.float32),
            "Indices": layer.primitives,
            "Positions": layer.positions,
            "Distances": layer.distances,
            "PointSizes": layer.outputs.get("gl_PointSize", integers()),
            "ViewportIndices": layer.outputs.get("gl_ViewportIndex", integers()),
            "Identities": integers() if layer.identities is None else layer.identities,
        }


def _uniforms(state: State, size: tuple[int, int]) -> Arrays:
    """The uniforms of culling and set-up that hold for a whole draw."""
    viewports, scissors = state.viewports or [(0, 0, *size)], state.scissors or [(0, 0, *size)]
    pairs = np.stack(np.broadcast_arrays(np.array(viewports, float), scissors), axis=1)
    widest = max(np.abs(pairs[:, 0, 2:]).max(), 1)
    # A power of two scales exactly. This one keeps corners within 2¹⁶ pixels of the viewport.
    guard_band = 2.0 ** min(5, floor(17 - log2(widest)))
    factor, units = state.depth_bias
    return {
        # The corner and half the size, in subpixels.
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
