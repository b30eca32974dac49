"""Cut triangles down to the view volume (OpenGL 4.6, section 13.7).

Varyings are never clipped. Each corner of a piece instead carries its weights in the triangle that
it came from, so a fragment's value is always made from the three original values.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# The sides of the volume are this many half-screens out. `coverage.py` skips pixels that are off
# the screen, so these planes only have to keep its integers from overflowing.
GUARD_BAND = 32.0


class Pieces(NamedTuple):
    """Triangles wholly inside the volume, in drawing order."""

    source: NDArray[np.intp]  # The triangle that each is a piece of.
    positions: NDArray[np.float64]  # [piece, corner, xyzw], with w > 0.
    weights: NDArray[np.float64]  # [piece, corner, corner of the source]


def clip(positions: NDArray[np.float64], distances: NDArray[np.float64]) -> Pieces:
    """Clip triangles, and drop non-finite ones. Both arrays are indexed [triangle, corner]."""
    source = np.flatnonzero(np.isfinite(positions).all(axis=(1, 2)))
    positions = positions[source]
    xyz, reach = positions[..., :3], positions[..., 3:] * (GUARD_BAND, GUARD_BAND, 1.0)
    largest = float(np.finfo(np.float32).max)
    own = np.nan_to_num(distances[source], nan=-largest, posinf=largest, neginf=-largest)
    weights = np.broadcast_to(np.eye(3), (len(source), 3, 3))
    corners = np.concatenate([positions, weights, reach + xyz, reach - xyz, own], axis=2)
    for plane in 7 + np.flatnonzero((corners[..., 7:] < 0).any(axis=(0, 1))):
        source, corners = _cut(source, corners, int(plane))
    in_front = (corners[..., 3] > 0).all(axis=1)
    return Pieces(source[in_front], corners[in_front, :, :4], corners[in_front, :, 4:7])


def _cut(
    source: NDArray[np.intp], corners: NDArray[np.float64], plane: int
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Keep the parts where column `plane` of a corner is not negative."""
    inside = corners[..., plane] >= 0
    whole, tips, stumps = (np.flatnonzero(inside.sum(axis=1) == count) for count in (3, 1, 2))

    def starting_at(rows: NDArray[np.intp], first: NDArray[np.intp]) -> list[NDArray[np.float64]]:
        return [corners[rows, (first + i) % 3] for i in range(3)]

    def crossing(kept: NDArray[np.float64], lost: NDArray[np.float64]) -> NDArray[np.float64]:
        # Always from the inner end, so that two triangles get the same point on a shared edge.
        near, far = kept[:, plane, None], lost[:, plane, None]
        return (kept * -far + lost * near) / (near - far)

    a, b, c = starting_at(tips, inside[tips].argmax(axis=1))
    parts = [corners[whole], np.stack([a, crossing(a, b), crossing(a, c)], axis=1)]
    a, b, c = starting_at(stumps, inside[stumps].argmin(axis=1))
    ab, ac = crossing(b, a), crossing(c, a)
    parts += [np.stack([ab, b, c], axis=1), np.stack([ab, c, ac], axis=1)]
    rows = np.concatenate([whole, tips, stumps, stumps])
    order = np.argsort(rows, kind="stable")
    return source[rows[order]], np.concatenate(parts)[order]
