"""The images that a draw writes."""

from collections.abc import Mapping, Sequence
from copy import copy
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glslc.draw.formats import FORMATS, Format, checked_name
from glslc.ir.errors import UsageError
from glslc.runtime.runnable import allocate
from glslc.runtime.viewing import as_rgba, visible_png

MAX_SIDE = 16384
MAX_LAYERS = 2048
# Vulkan's standard sample locations, in sixteenths of a pixel from its corner.
SAMPLE_POSITIONS = {
    1: [(8, 8)],
    2: [(12, 12), (4, 4)],
    4: [(6, 2), (14, 6), (2, 10), (10, 14)],
    8: [(9, 5), (7, 11), (13, 9), (5, 3), (3, 13), (1, 7), (11, 15), (15, 1)],
}


class Framebuffer:
    """Colour attachments by output location, a depth buffer and a stencil buffer.

    All are indexed [y][x], from the bottom; under Vulkan's conventions, from the top.

    size     (width, height).
    colors   Images to draw over in place, by location. uint8 holds floats as "rgba8" does.
             Any other image starts as zeros.
    samples  1, 2, 4 or 8 for each pixel. `colors` then has their mean after each draw.
    format   Of every colour image: "rgba8", "srgb8_alpha8", "rgba16f", "r32f" or another of
             OpenGL's names. Or a dict of them by location. An image without one has four channels
             of its output's type.
    layers   How many, for gl_Layer to choose from. Every array then begins with an axis for them.
    """

    def __init__(
        self,
        size: Sequence[int],
        colors: Mapping[int, NDArray[Any]] | None = None,
        *,
        samples: int = 1,
        format: str | Mapping[int, str] | None = None,
        layers: int | None = None,
    ) -> None:
        sides = list(size) if isinstance(size, tuple | list | np.ndarray) else []
        if len(sides) != 2 or not all(
            isinstance(n, int | np.integer) and 0 < n <= MAX_SIDE for n in sides
        ):
            raise UsageError(f"a size is (width, height), each from 1 to {MAX_SIDE}, not {size!r}")
        if not (isinstance(samples, int | np.integer) and samples in SAMPLE_POSITIONS):
            raise UsageError(f"samples must be 1, 2, 4 or 8, not {samples!r}")
        if not isinstance(colors, Mapping | None):
            raise UsageError(
                f"colors must be a dict of arrays by location, not {type(colors).__name__}"
            )
        if not (
            layers is None or (isinstance(layers, int | np.integer) and 0 < layers <= MAX_LAYERS)
        ):
            raise UsageError(f"layers must be None or from 1 to {MAX_LAYERS}, not {layers!r}")
        self.layers: int | None = None if layers is None else int(layers)
        self.size: tuple[int, int] = int(sides[0]), int(sides[1])
        self.samples: int = int(samples)
        self.format: str | dict[int, str] | None = _checked_format(format)
        self.colors: dict[int, NDArray[Any]] = dict(colors or {})
        self._shape: tuple[int, ...] = (*self.size, *filter(None, [self.layers]))[::-1]
        self._sample_shape: tuple[int, ...] = self._shape + (self.samples,) * (self.samples > 1)
        self._samples: dict[int, NDArray[Any]] = {}
        self._background: NDArray[Any] | None = None  # The colour of the last `clear`.
        self._top_first = False  # Whether the last draw followed Vulkan's conventions.
        for location in self.colors:
            self.color(location)

    def _repr_png_(self) -> bytes:
        """A notebook calls this to show the framebuffer."""
        return visible_png(as_rgba(upright(self)))

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """The depth at each pixel, or [y][x][sample] if there are several. It starts as ones."""
        return allocate(self._sample_shape, np.float32, np.ones)

    @cached_property
    def stencil(self) -> NDArray[np.uint8]:
        """The stencil values, in the shape of `depth`. They start as zeros."""
        return allocate(self._sample_shape, np.uint8, np.zeros)

    def color(self, location: int = 0, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """The image at a location. `dtype` matters only if there is neither one nor a format."""
        name = format_name(self, _checked_location(location))
        named = FORMATS[name] if name else None
        if location not in self.colors:
            made = named or Format(np.dtype(dtype))
            self.colors[location] = allocate((*self._shape, made.channels), made.dtype, np.zeros)
            if self._background is not None:
                _fill(self.colors[location], made, self._background)
        image = self.colors[location]
        is_numeric = isinstance(image, np.ndarray) and image.dtype.kind in "iuf"
        fits = is_numeric and image.itemsize <= 8 and image.flags.carray
        if not fits or image.shape not in [(*self._shape, n) for n in (1, 2, 3, 4)]:
            sides = ", ".join(map(str, self._shape))
            wanted = f"a contiguous, writable array of shape ({sides}, 1 to 4)"
            raise UsageError(f"the image for location {location} must be {wanted}")
        if named and (image.dtype, image.shape[-1]) != (named.dtype, named.channels):
            wanted = f"{named.channels} channels of {named.dtype}, as {name} has"
            raise UsageError(f"the image for location {location} must have {wanted}")
        return image

    def color_samples(self, location: int = 0) -> NDArray[Any]:
        """The colours at a location before they are resolved, as [y][x][sample][channel]."""
        pixels = self.color(location)[..., None, :]
        if self.samples == 1:
            return pixels
        if location not in self._samples:
            self._samples[location] = pixels.repeat(self.samples, axis=-2)
        return self._samples[location]

    def clear(
        self,
        color: Sequence[float] | None = (0, 0, 0, 0),
        depth: float | None = 1.0,
        stencil: int | None = 0,
    ) -> None:
        """Fill the colour images, the depth buffer and the stencil buffer. None leaves one be."""
        items = list(color) if isinstance(color, tuple | list | np.ndarray) else []
        if color is not None and not (len(items) == 4 and all(isinstance(n, Real) for n in items)):
            raise UsageError(f"color must be (r, g, b, a) or None, not {color!r}")
        if not (isinstance(depth, Real | None) and isinstance(stencil, int | np.integer | None)):
            raise UsageError(
                f"depth is a number and stencil an integer, not {depth!r} and {stencil!r}"
            )
        if color is not None:
            self._background = np.array(items, np.float64)
            for location in self.colors:
                _fill(self.color(location), format_of(self, location), self._background)
            self._samples.clear()
        if depth is not None and (depth != 1 or "depth" in vars(self)):
            self.depth.fill(min(max(0.0, depth), 1.0))
        if stencil is not None and (stencil or "stencil" in vars(self)):
            self.stencil.fill(int(stencil) & 0xFF)


def _checked_location(location: object) -> int:
    if not (isinstance(location, int | np.integer) and location >= 0):
        raise UsageError(
            f"a colour image goes by its location, not by {location!r}: see `program.locations`"
        )
    return int(location)


def _checked_format(format: object) -> str | dict[int, str] | None:
    if isinstance(format, Mapping):
        return {_checked_location(at): checked_name(name) for at, name in format.items()}
    return None if format is None else checked_name(format)


def check_depth_and_stencil(target: Framebuffer) -> None:
    """The host may have replaced either buffer, as it does to share another framebuffer's."""
    for name, dtype in (("depth", np.float32), ("stencil", np.uint8)):
        if name in vars(target):
            array, shape = vars(target)[name], target._sample_shape
            is_usable = isinstance(array, np.ndarray) and array.flags.carray
            if not is_usable or (array.dtype, array.shape) != (dtype, shape):
                wanted = f"a contiguous, writable array of {np.dtype(dtype)} and shape {shape}"
                raise UsageError(f"the framebuffer's {name} must be {wanted}")


def format_name(target: Framebuffer, location: int) -> str | None:
    """The format that was asked for at a location, if one was."""
    return target.format.get(location) if isinstance(target.format, dict) else target.format


def format_of(target: Framebuffer, location: int, holds_floats: bool = True) -> Format:
    """How the image at a location is stored."""
    if name := format_name(target, location):
        return FORMATS[name]
    return Format.of(target.color(location), holds_floats)


def read_back(target: Framebuffer, location: int) -> NDArray[Any]:
    """The image at a location as four floats a pixel if it has a named format, or else itself."""
    image = target.color(location)
    return FORMATS[name].as_floats(image) if (name := format_name(target, location)) else image


def upright(target: Framebuffer) -> NDArray[np.float32]:
    """The colour image at the lowest location, as floats, with row 0 at the bottom."""
    if not target.colors:
        target = copy(target)  # Making the image now would fix its type before the first draw.
        target.colors = {}
    location = min(target.colors, default=0)
    image = format_of(target, location).as_floats(target.color(location))
    if target.layers:
        image = np.concatenate(list(image), axis=1)  # They are shown side by side.
    return image[::-1] if target._top_first else image


def layer_of(target: Framebuffer, image: NDArray[Any], layer: int) -> NDArray[Any]:
    """One layer of an array of this framebuffer, or all of it if there are no layers."""
    return image[layer] if target.layers else image


def _fill(image: NDArray[Any], format: Format, color: NDArray[Any]) -> None:
    image = image.reshape(-1, *image.shape[-2:])
    image[0] = format.encode(color)[: format.channels]
    image[1:] = image[0]  # Whole rows copy much faster than single pixels.


def as_stored(colors: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Colours as an image of this type holds them, if it has no named format."""
    return Format.of(np.empty(4, dtype), colors.dtype.kind == "f").encode(colors)
