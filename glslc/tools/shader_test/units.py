"""A texture unit: texels with state that later commands may change."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.runtime.texture import Texture


def _nearest() -> dict[str, Any]:
    return {"filter": "nearest", "mip_filter": None, "wrap": ["clamp_to_edge"] * 3}


@dataclass
class Unit:
    levels: list[NDArray[Any]]
    sampling: dict[str, Any] = field(default_factory=_nearest)  # Arguments for Texture.
    swizzle: list[int] = field(default_factory=lambda: [0, 1, 2, 3])  # 4 is zero and 5 is one.

    def texture(self) -> Texture:
        """A snapshot, since a draw or an image store may change the texels."""
        return Texture([self._swizzled(level) for level in self.levels], **self.sampling)

    def _swizzled(self, level: NDArray[Any]) -> NDArray[Any]:
        if self.swizzle == [0, 1, 2, 3]:
            return level
        one = 255 if level.dtype == np.uint8 else 1
        padded = np.full((*level.shape[:-1], 6), (0, 0, 0, one, 0, one), level.dtype)
        padded[..., : level.shape[-1]] = level
        return padded[..., self.swizzle]
