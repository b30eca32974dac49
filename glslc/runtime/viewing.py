"""Turns images into files that people look at: a PNG that is never blank, a GIF or a WebP.

Row 0 of every image here is the bottom. Pillow is slow to import, so that waits until it is needed.
"""

import io
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.runtime.pictures import png, read_picture, to_bytes

ANIMATED = (".gif", ".webp")
FASTEST_GIF = 50  # Frames a second. Browsers stretch a frame of under 20 ms to 100 ms.
MAX_HELD_BYTES = 4 << 30  # An animation's frames all stay in memory until its file is written.
_MAX_SIDE = {".gif": 65535, ".webp": 16383}
_TICK_MS = {".gif": 10, ".webp": 1}  # The unit in which each format times its frames.
# A wholly transparent image would look blank, so its file is opaque and has this text chunk.
_ALPHA_KEY, _ALPHA_IS_ZERO = "glslc alpha", "0"


def as_rgba(image: NDArray[Any]) -> NDArray[np.uint8]:
    """Four bytes for each pixel. One channel is grey, and two are red and green."""
    channels = to_bytes(np.atleast_3d(image))
    rgba = np.full((*channels.shape[:2], 4), (0, 0, 0, 255), np.uint8)
    rgba[..., : 3 if channels.shape[2] == 1 else channels.shape[2]] = channels
    return rgba


def made_opaque(rgba: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return rgba | np.array((0, 0, 0, 255), np.uint8)


def visible_png(rgba: NDArray[np.uint8]) -> bytes:
    if rgba[..., 3].any():
        return png(rgba)
    return png(made_opaque(rgba), {_ALPHA_KEY: _ALPHA_IS_ZERO})


def read_visible_png(path: Path) -> NDArray[np.uint8]:
    """The image that `visible_png` was given, with the alpha that it had."""
    image = to_bytes(read_picture(str(path)))
    if f"tEXt{_ALPHA_KEY}\0{_ALPHA_IS_ZERO}".encode() in path.read_bytes():
        image[..., 3] = 0
    return image


def animation(frames: Iterable[NDArray[np.uint8]], suffix: str, fps: float) -> bytes:
    """A looping GIF or lossless WebP, from RGBA frames of one size."""
    from PIL import Image

    pictures, is_visible = [], False
    for frame in frames:
        if max(frame.shape) > _MAX_SIDE[suffix]:
            raise UsageError(f"a {suffix} file has at most {_MAX_SIDE[suffix]} pixels on a side")
        pictures.append(Image.fromarray(frame[::-1]))
        is_visible = is_visible or bool(frame[..., 3].any())
    if suffix == ".gif" or not is_visible:  # A GIF has no degrees of transparency.
        for index, picture in enumerate(pictures):
            pictures[index] = picture.convert("RGB")
    if suffix == ".gif":
        fps = min(fps, FASTEST_GIF)
    # Rounding each frame's start, and not its length, keeps the whole from drifting.
    tick = _TICK_MS[suffix]
    starts = [tick * round(1000 * frame / fps / tick) for frame in range(len(pictures) + 1)]
    durations = [end - start for start, end in pairwise(starts)]
    pictures[0].save(
        file := io.BytesIO(),
        suffix[1:],
        save_all=True,
        append_images=pictures[1:],
        duration=durations if len(durations) > 1 else durations[0],
        loop=0,
        lossless=True,
    )
    return file.getvalue()
