"""The sRGB curve (OpenGL 4.6, sections 8.24 and 17.3.7). A fourth channel is alpha, and linear."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def decoded(colors: NDArray[Any]) -> NDArray[Any]:
    """sRGB colours from 0 to 1, in linear light."""
    rgb = colors[..., :3]
    curved = ((np.abs(rgb) + 0.055) / 1.055) ** 2.4
    return np.concatenate([np.where(rgb <= 0.04045, rgb / 12.92, curved), colors[..., 3:]], -1)


def encoded(colors: NDArray[Any]) -> NDArray[Any]:
    """The inverse of `decoded`."""
    rgb = colors[..., :3]
    curved = 1.055 * np.abs(rgb) ** (1 / 2.4) - 0.055
    return np.concatenate([np.where(rgb < 0.0031308, 12.92 * rgb, curved), colors[..., 3:]], -1)


TABLE = decoded(np.arange(256)[:, None] / 255).ravel()  # The linear value of each byte.
