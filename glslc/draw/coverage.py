"""Find the pixels whose centres each triangle covers, as 2×2 quads.

Corners are snapped to a grid of sub-pixels and all the rest is exact integer arithmetic. A centre
that lies on an edge belongs to the triangle on its right, or above it if the edge is level, so
triangles that share an edge leave no gap and no overlap. Each row's span is solved for directly,
and the work is proportional to the quads found.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SUBPIXELS = 256
HALF = SUBPIXELS // 2
BATCH_QUADS = 1 << 14  # Enough to hide the cost of a call, and few enough to stay in the cache.
_QUAD_X, _QUAD_Y = np.array([0, 1, 0, 1], np.int32), np.array([0, 0, 1, 1], np.int32)


class Quads(NamedTuple):
    """One entry per pixel, four per quad, in the order of the triangles."""

    triangles: slice  # The triangles that this batch is drawn from,
    counts: NDArray[np.intp]  # and how many of its pixels each has.
    x: NDArray[np.int32]
    y: NDArray[np.int32]
    covered: NDArray[np.bool_]


def snap(positions: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.int64]:
    """Clip-space positions as window x and y, in sub-pixels."""
    window = (positions[..., :2] / positions[..., 3:] + 1) * (size[0] * HALF, size[1] * HALF)
    # Rounding in a cut may leave a corner far outside the guard band, where products overflow.
    return np.asarray(np.rint(window.clip(-(1 << 29), 1 << 29)), np.int64)


def doubled_area(corners: NDArray[np.int64]) -> NDArray[np.int64]:
    """Twice each triangle's area, which is positive if its corners run anticlockwise."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]


def cover(
    corners: NDArray[np.int64], size: tuple[int, int], poll: Callable[[], None]
) -> Iterator[Quads]:
    """Yield batches of covered quads. `corners` is [triangle, corner, xy], and no area is zero."""
    width, height = size
    corners = np.where((doubled_area(corners) > 0)[:, None, None], corners, corners[:, ::-1])
    bottom = _first_centre(corners[..., 1].min(axis=1)).clip(0, height)
    top = _first_centre(corners[..., 1].max(axis=1)).clip(0, height)
    pairs = np.where(top > bottom, (top + 1) // 2 - bottom // 2, 0)
    for some in _batches(pairs):
        triangle, pair = _expand(bottom[some] // 2, pairs[some])
        triangle += some.start
        rows = 2 * pair[:, None] + (0, 1)
        left, right = _spans(corners[triangle], rows, width)
        empty = (left >= right) | (rows < bottom[triangle, None]) | (rows >= top[triangle, None])
        left[empty], right[empty] = width + 1, 0
        first = left.min(axis=1) // 2
        quads = np.maximum((right.max(axis=1) + 1) // 2 - first, 0)
        for part in _batches(quads):
            if quads[part].any():
                yield _quads(
                    triangle[part], pair[part], first[part], quads[part], left[part], right[part]
                )
            poll()


def _first_centre(coordinate: NDArray[np.int64]) -> NDArray[np.int64]:
    """The first pixel whose centre is at or past a coordinate."""
    return (coordinate + HALF - 1) // SUBPIXELS


def _spans(
    corners: NDArray[np.int64], rows: NDArray[np.int64], width: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first pixel inside each anticlockwise triangle on its rows, and the first past it."""
    start = corners[:, None]  # These are indexed [triangle, row, edge].
    step = corners[:, None, (1, 2, 0)] - start
    dx, dy = step[..., 0], step[..., 1]
    rise = rows[..., None] * SUBPIXELS + HALF - start[..., 1]
    crossing = _first_centre(start[..., 0] - (-dx * rise) // np.where(dy, dy, 1))
    left, right = np.where(dy < 0, crossing, 0), np.where(dy > 0, crossing, width)
    return left.max(axis=2).clip(0, width), right.min(axis=2).clip(0, width)


def _quads(
    triangle: NDArray[np.intp],
    pair: NDArray[np.intp],
    first: NDArray[np.int64],
    count: NDArray[np.int64],
    left: NDArray[np.int64],
    right: NDArray[np.int64],
) -> Quads:
    """List the pixels of runs of `count` quads, each run along one pair of rows."""
    run, column = _expand(first, count)
    x = np.repeat(2 * column.astype(np.int32), 4) + np.tile(_QUAD_X, len(run))
    y = np.repeat((2 * pair[:, None] + _QUAD_Y).astype(np.int32), count, axis=0).ravel()
    low, high = (
        np.repeat(e[:, _QUAD_Y].astype(np.int32), count, axis=0).ravel() for e in (left, right)
    )
    counts = 4 * np.bincount(triangle - triangle[0], count).astype(np.intp)
    return Quads(slice(triangle[0], triangle[-1] + 1), counts, x, y, (low <= x) & (x < high))


def _expand(
    firsts: NDArray[np.int64], counts: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Join the ranges `first` to `first + count`. Returns each item's range, and its value."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) + (firsts - (np.cumsum(counts) - counts))[owner]


def _batches(counts: NDArray[np.int64]) -> Iterator[slice]:
    """Consecutive slices whose counts add up to about one batch."""
    totals, start = np.cumsum(counts), 0
    while start < len(counts):
        room = totals[start] - counts[start] + BATCH_QUADS
        end = max(int(np.searchsorted(totals, room, side="right")), start + 1)
        yield slice(start, end)
        start = end
