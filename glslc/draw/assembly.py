"""Group vertices into triangles, each with its provoking vertex last (OpenGL 4.6, section 10.1)."""

from enum import StrEnum

import numpy as np
from numpy.typing import NDArray


class Mode(StrEnum):
    TRIANGLES = "triangles"
    STRIP = "strip"
    FAN = "fan"
    QUADS = "quads"
    QUAD_STRIP = "quad_strip"

    @property
    def triangles_per_primitive(self) -> int:
        return 2 if self in (Mode.QUADS, Mode.QUAD_STRIP) else 1


# The corners of the triangles that one step of each mode adds, and the vertices in a step.
_PATTERNS = {
    Mode.TRIANGLES: ([(0, 1, 2)], 3),
    Mode.STRIP: ([(0, 1, 2), (2, 1, 3)], 2),  # Every other triangle is flipped to keep its winding.
    Mode.FAN: ([(0, 1, 2)], 1),
    Mode.QUADS: ([(0, 1, 3), (1, 2, 3)], 4),
    Mode.QUAD_STRIP: ([(0, 1, 3), (2, 0, 3)], 2),
}


def assemble(mode: Mode, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """The three vertices of each triangle. Vertices left over at the end are ignored."""
    pattern, step = _PATTERNS[mode]
    corners = (np.arange(0, len(indices), step)[:, None, None] + np.array(pattern)).reshape(-1, 3)
    corners = corners[corners[:, 2] < len(indices)]
    if mode is Mode.FAN:
        corners[:, 0] = 0
    return np.asarray(indices[corners])
