"""Renders a part of an image, with the bits that the whole would have.

The launch covers a *window*: the region, widened to whole tiles so that quads and subgroups keep
their members. The kernel adds the window's corner to each pixel's position.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import round_up
from glslc.ir.ssa.launch import REGION, Units

TILE = 8  # The side of the largest tile.


class Region(NamedTuple):
    """The words of the `REGION` uniform, in order."""

    window_x: int
    window_y: int
    whole_width: int
    whole_height: int
    x: int
    y: int
    width: int
    height: int

    @classmethod
    def of(cls, region: object, size: tuple[int, int]) -> "Region":
        """Check a caller's (x, y, width, height) against the size of the whole image."""
        given = list(region) if isinstance(region, tuple | list | np.ndarray) else []
        if len(given) != 4 or not all(isinstance(n, int | np.integer) and n >= 0 for n in given):
            raise UsageError(f"region must be (x, y, width, height), not {region!r}")
        x, y, width, height = map(int, given)
        if x + width > size[0] or y + height > size[1]:
            whole = f"{size[0]}x{size[1]}"
            raise UsageError(f"region {x, y, width, height} is not inside the {whole} image")
        return cls(x - x % TILE, y - y % TILE, *size, x, y, width, height)

    @classmethod
    def bound_in(cls, units: Units) -> "Region":
        """The region of a launch. Without one, its window starts at (0, 0) and nothing is cut."""
        return cls(*units[REGION][0].tolist()) if REGION in units else _EVERYTHING

    @property
    def window(self) -> tuple[int, int]:
        """The width and height of the launch."""
        right = min(round_up(self.x + self.width, TILE), self.whole_width)
        top = min(round_up(self.y + self.height, TILE), self.whole_height)
        return right - self.window_x, top - self.window_y

    def crop(self, window: NDArray[Any]) -> NDArray[Any]:
        left, bottom = self.x - self.window_x, self.y - self.window_y
        return np.ascontiguousarray(window[bottom : bottom + self.height, left : left + self.width])


_EVERYTHING = Region(0, 0, 1 << 31, 1 << 31, 0, 0, 1 << 31, 1 << 31)
