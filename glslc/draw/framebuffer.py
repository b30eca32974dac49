"""The images that a draw writes, and the depth test (OpenGL 4.6, section 17.3)."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError

MAX_SIDE = 16384


class Framebuffer:
    """Colour attachments by output location, and a depth buffer. All are [y][x], from the bottom.

    A colour image that is not given starts as zeros of its output's type. One that is given is
    drawn over in place; uint8 holds floats clamped to 0..1, as RGBA8 does.

    `size` is (width, height), and `colors` is a dict of the images by location.
    """

    def __init__(
        self, size: Sequence[int], colors: Mapping[int, NDArray[Any]] | None = None
    ) -> None:
        sides = list(size) if isinstance(size, tuple | list | np.ndarray) else []
        if len(sides) != 2 or not all(
            isinstance(n, int | np.integer) and 0 < n <= MAX_SIDE for n in sides
        ):
            raise UsageError(f"a size is (width, height), each from 1 to {MAX_SIDE}, not {size!r}")
        self.size = width, height = int(sides[0]), int(sides[1])
        self.colors = dict(colors or {})
        self._shape = height, width
        for location, image in self.colors.items():
            fits = (
                isinstance(image, np.ndarray) and image.dtype.kind in "iuf" and image.flags.carray
            )
            if not fits or image.shape not in [(height, width, n) for n in (1, 2, 3, 4)]:
                wanted = f"a contiguous, writable array of shape ({height}, {width}, 1 to 4)"
                raise UsageError(f"the image for location {location} must be {wanted}")

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """The depth of the nearest fragment at each pixel, from 0 to 1. It starts as ones."""
        return np.ones(self._shape, np.float32)

    def color(self, location: int = 0, dtype: type[np.generic] = np.float32) -> NDArray[Any]:
        """The image at a location. `dtype` matters only if there is none yet."""
        if location not in self.colors:
            self.colors[location] = np.zeros((*self._shape, 4), dtype)
        return self.colors[location]


def apply_depth_test(
    target: Framebuffer, pixels: NDArray[Any], depths: NDArray[np.float32]
) -> NDArray[np.bool_]:
    """Which fragments are nearer than all before them at their pixel. Stores their depths."""
    depths = np.fmin(np.fmax(depths, 0), 1) + np.float32(0)  # No NaN and no −0 remain,
    order = np.argsort(pixels, kind="stable")  # so depths compare as their bits do.
    # Each pixel's keys are below the previous pixel's, so the running minimum restarts there.
    keys = depths[order].view(np.int32) - (pixels[order].astype(np.int64) << 32)
    passed = np.ones(len(pixels), np.bool_)
    passed[order[1:]] = keys[1:] < np.minimum.accumulate(keys)[:-1]
    passed &= depths < target.depth.take(pixels)
    target.depth.put(pixels[passed], depths[passed])
    return passed


def write_colors(
    target: Framebuffer, location: int, pixels: NDArray[Any], colors: NDArray[Any]
) -> None:
    """Store one colour at each of `pixels`. Where a pixel repeats, the last colour wins."""
    image = target.color(location, colors.dtype.type)
    with np.errstate(all="ignore"):
        rows = np.ascontiguousarray(as_stored(colors[:, : image.shape[2]], image.dtype))
    whole = np.dtype((np.void, image.shape[2] * image.itemsize))  # A pixel moves in one piece.
    image.view(whole).put(pixels, rows.view(whole))


def as_stored(colors: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Colours as an image of this type holds them."""
    if dtype == np.uint8 and colors.dtype.kind == "f":
        colors = np.rint(np.fmin(np.fmax(colors, 0), 1) * np.float32(255))
    return colors.astype(dtype, copy=False)
