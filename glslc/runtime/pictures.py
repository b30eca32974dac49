"""Picture files, which are flipped on the way in and out: row 0 of an array is the bottom."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.source import UsageError


def read_picture(path: str) -> NDArray[Any]:
    from PIL import Image

    try:
        with Image.open(path) as picture:
            if picture.mode.startswith("I"):  # 16-bit grey, which `convert` would clip.
                grey = np.asarray(picture, np.float32)[::-1] / 0xFFFF
                return np.dstack([grey, grey, grey, np.ones_like(grey)])
            return np.array(picture.convert("RGBA"))[::-1].copy()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise UsageError(
            f"cannot read {path}: {getattr(error, 'strerror', None) or error}"
        ) from None


def png(image: NDArray[Any]) -> bytes:
    from PIL import Image

    if image.ndim != 3 or image.shape[2] not in (3, 4):
        raise UsageError(f"a picture has shape (height, width, 3 or 4), not {image.shape}")
    Image.fromarray(to_bytes(image)[::-1]).save(file := io.BytesIO(), "png")
    return file.getvalue()


def to_bytes(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Any other type is clamped to the range from 0 to 1."""
    if image.dtype == np.uint8:
        return image
    return np.asarray(np.rint(np.nan_to_num(image).clip(0, 1) * 255), np.uint8)
