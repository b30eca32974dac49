"""Group vertices into points, lines, triangles or patches (OpenGL 4.6, section 10.1)."""

from enum import StrEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Primitives: TypeAlias = NDArray[np.int32]  # The row of each vertex, as [primitive, corner].


class Mode(StrEnum):
    POINTS = "points"
    LINES = "lines"
    LINE_STRIP = "line_strip"
    LINE_LOOP = "line_loop"
    TRIANGLES = "triangles"
    STRIP = "strip"
    FAN = "fan"
    QUADS = "quads"
    QUAD_STRIP = "quad_strip"
    LINES_ADJACENCY = "lines_adjacency"
    LINE_STRIP_ADJACENCY = "line_strip_adjacency"
    TRIANGLES_ADJACENCY = "triangles_adjacency"
    TRIANGLE_STRIP_ADJACENCY = "triangle_strip_adjacency"
    PATCHES = "patches"

    @property
    def triangles_per_primitive(self) -> int:
        return 2 if self in (Mode.QUADS, Mode.QUAD_STRIP) else 1


class _Pattern(NamedTuple):
    """The primitives that one step of a mode adds, as places from the first vertex of the step."""

    corners: list[tuple[int, ...]]
    step: int


_HUB = -1  # Stands for the first vertex of a fan.
# OpenGL's provoking vertex, which gives flat varyings their value, is the last of each primitive.
_PATTERNS = {
    Mode.POINTS: _Pattern([(0,)], 1),
    Mode.LINES: _Pattern([(0, 1)], 2),
    Mode.LINE_STRIP: _Pattern([(0, 1)], 1),
    Mode.LINE_LOOP: _Pattern([(0, 1)], 1),
    Mode.TRIANGLES: _Pattern([(0, 1, 2)], 3),
    Mode.STRIP: _Pattern([(0, 1, 2), (2, 1, 3)], 2),  # Every other one is flipped, for its winding.
    Mode.FAN: _Pattern([(_HUB, 1, 2)], 1),
    Mode.QUADS: _Pattern([(0, 1, 3), (1, 2, 3)], 4),
    Mode.QUAD_STRIP: _Pattern([(0, 1, 3), (2, 0, 3)], 2),
    Mode.LINES_ADJACENCY: _Pattern([(0, 1, 2, 3)], 4),
    Mode.LINE_STRIP_ADJACENCY: _Pattern([(0, 1, 2, 3)], 1),
    Mode.TRIANGLES_ADJACENCY: _Pattern([(0, 1, 2, 3, 4, 5)], 6),
    Mode.TRIANGLE_STRIP_ADJACENCY: _Pattern([(0, -2, 2, 6, 4, 3), (4, 0, 2, 5, 6, 8)], 4),
}
# Vulkan's is the first.
_FIRST_PROVOKES = _PATTERNS | {
    Mode.STRIP: _Pattern([(0, 1, 2), (1, 3, 2)], 2),
    Mode.FAN: _Pattern([(1, 2, _HUB)], 1),
    Mode.QUADS: _Pattern([(0, 1, 2), (0, 2, 3)], 4),
    Mode.QUAD_STRIP: _Pattern([(0, 1, 3), (0, 3, 2)], 2),
    Mode.TRIANGLE_STRIP_ADJACENCY: _Pattern([(0, -2, 2, 6, 4, 3), (2, 5, 6, 8, 4, 0)], 4),
}


def assemble(
    mode: Mode,
    indices: NDArray[np.int32],
    restarts: NDArray[np.intp] | None = None,
    first_provokes: bool = False,
    patch_vertices: int = 3,
) -> Primitives:
    """The vertices of each primitive. Those left over at the end of a run are ignored.

    A new run, such as a new strip, begins at each of the places in `restarts`.
    """
    patch = _Pattern([tuple(range(patch_vertices))], patch_vertices)
    pattern, step = (_FIRST_PROVOKES if first_provokes else _PATTERNS).get(mode, patch)
    if restarts is None and pattern == [tuple(range(step))]:
        return indices[: len(indices) // step * step].reshape(-1, step)
    edges = np.concatenate([[0], [] if restarts is None else restarts, [len(indices)]])
    starts, lengths = edges[:-1].astype(np.intp), np.diff(edges).astype(np.intp)
    steps = -(-lengths // step)
    run = np.repeat(np.arange(len(steps)), steps)
    first = (np.arange(len(run)) - (np.cumsum(steps) - steps)[run]) * step
    places = np.where(np.equal(pattern, _HUB), 0, first[:, None, None] + pattern)
    length = lengths[run, None, None]
    if mode is Mode.LINE_LOOP:
        places %= np.maximum(length, 2)  # A lone vertex makes no line.
    elif mode is Mode.TRIANGLE_STRIP_ADJACENCY:
        # Table 10.1. The first and last triangles have no neighbour in the strip to borrow from.
        length = length & ~1
        places[places < 0] = 1
        places[..., 3] -= places[..., 3] == length[..., 0]
        places[..., 5] -= places[..., 5] == length[..., 0]
    return np.asarray(indices[(places + starts[run, None, None])[(places < length).all(axis=2)]])


def without_adjacency(mode: Mode, primitives: Primitives) -> Primitives:
    """The lines or triangles themselves. Only a geometry shader sees their neighbours."""
    if not mode.endswith("adjacency"):
        return primitives
    return np.ascontiguousarray(
        primitives[:, 1:3] if primitives.shape[1] == 4 else primitives[:, ::2]
    )
