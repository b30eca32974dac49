"""How a colour attachment stores its channels (OpenGL 4.6, table 8.12)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.runtime import srgb


class Format(NamedTuple):
    dtype: np.dtype[Any]
    channels: int = 4
    largest: int = 0  # What stands for 1.0 if the format is normalised, and otherwise 0.
    srgb: bool = False

    @classmethod
    def of(cls, image: NDArray[Any], holds_floats: bool = True) -> "Format":
        """The format of an array that has no named one. Floats in uint8 are held as in RGBA8."""
        largest = 255 if image.dtype == np.uint8 and holds_floats else 0
        return cls(image.dtype.newbyteorder("="), image.shape[-1], largest)

    def encode(self, colors: NDArray[Any]) -> NDArray[Any]:
        """Colours as the format stores them. `attachment.glsl` does the same for fragments."""
        with np.errstate(all="ignore"):
            if self.largest:
                colors = np.fmin(np.fmax(colors, 0), 1)
                if self.srgb:
                    colors = srgb.encoded(colors)
                colors = np.rint(colors * np.float32(self.largest))
            return colors.astype(self.dtype, copy=False)

    def as_floats(self, image: NDArray[Any]) -> NDArray[np.float32]:
        """Four floats for each pixel, as reading the pixels back gives. sRGB stays encoded."""
        floats = image.astype(np.float32, copy=False)
        if self.largest:
            floats /= np.float32(self.largest)
        if self.channels == 4:
            return floats
        filled = np.full((*image.shape[:-1], 4), (0, 0, 0, 1), np.float32)
        filled[..., : self.channels] = floats
        return filled


_CHANNELS = {
    "8": ("u1", 0xFF), "16": ("u2", 0xFFFF), "16f": ("f2", 0), "32f": ("f4", 0),
    "8i": ("i1", 0), "16i": ("i2", 0), "32i": ("i4", 0),
    "8ui": ("u1", 0), "16ui": ("u2", 0), "32ui": ("u4", 0),
}  # fmt: skip
FORMATS = {
    "rgba"[:channels] + suffix: Format(np.dtype(dtype), channels, largest)
    for suffix, (dtype, largest) in _CHANNELS.items()
    for channels in (1, 2, 3, 4)
}
FORMATS["srgb8"] = FORMATS["rgb8"]._replace(srgb=True)
FORMATS["srgb8_alpha8"] = FORMATS["rgba8"]._replace(srgb=True)


def checked_name(name: object) -> str:
    """The name of a format. Any other value raises UsageError."""
    if not (isinstance(name, str) and name in FORMATS):
        raise UsageError(
            f"a format is r, rg, rgb or rgba followed by one of {', '.join(_CHANNELS)}; "
            f"or srgb8 or srgb8_alpha8; not {name!r}"
        )
    return name
