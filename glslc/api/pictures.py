"""Saves and shows results: an image, a framebuffer, or the frames of an animation."""

import io
import sys
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.api.clock import DEFAULT_FPS, check_fps
from glslc.draw.framebuffer import Framebuffer, upright
from glslc.ir.errors import UsageError
from glslc.runtime.arrays import npy
from glslc.runtime.viewing import (
    ANIMATED,
    MAX_HELD_BYTES,
    animation,
    as_rgba,
    made_opaque,
    visible_png,
)

Image = ArrayLike | Framebuffer


def save(
    result: Image | Iterable[Image],
    path: str | PathLike[str],
    *,
    fps: float = DEFAULT_FPS,
    opaque: bool = False,
    top_first: bool = False,
) -> None:
    """Write an image, a `Framebuffer` or a series of them to a .png, .gif, .webp or .npy file.

    An image is [y][x], or [y][x][channel] with up to four channels. Only .npy keeps values outside
    0 to 1. An image that is transparent everywhere is written opaque, or it would look blank.

    fps        The frames a second of an animation. A GIF plays at most 50.
    opaque     Whether to ignore alpha, as Shadertoy does.
    top_first  Whether row 0 of an array is the top, as it is under `target_env="vulkan"`.
    """
    suffix = Path(path).suffix.lower() if isinstance(path, str | PathLike) else None
    if suffix not in (".png", ".npy", *ANIMATED):
        raise UsageError(f"path must name a .png, .gif, .webp or .npy file, not {path!r}")
    check_fps(fps)
    if suffix == ".npy":
        frames = list(_frames(result, top_first))
        content = npy(np.stack(frames) if _is_series(result) else frames[0])
    elif suffix in ANIMATED:
        content = animation(_colours(result, opaque, top_first), suffix, fps)
    elif _is_series(result):
        raise UsageError("a .png file holds one image; save frames as .gif, .webp or .npy")
    else:
        content = visible_png(next(_colours(result, opaque, top_first)))
    try:
        Path(path).write_bytes(content)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def show(
    result: Image | Iterable[Image],
    *,
    fps: float = DEFAULT_FPS,
    opaque: bool = False,
    top_first: bool = False,
) -> None:
    """Display what `save` takes in a notebook. Elsewhere, open an image in the system's viewer."""
    check_fps(fps)
    colours = _colours(result, opaque, top_first)
    ipython = sys.modules.get("IPython")  # A notebook has imported it already.
    if ipython and hasattr(ipython.get_ipython(), "kernel"):
        if _is_series(result):
            data = b64encode(animation(colours, ".webp", fps)).decode()
            bundle = {"text/html": f'<img src="data:image/webp;base64,{data}">'}
        else:
            bundle = {"image/png": b64encode(visible_png(next(colours))).decode()}
        import_module("IPython.display").display(bundle, raw=True)
        return
    if _is_series(result):
        raise UsageError("only a notebook can show an animation; use `glslc.save`")
    from PIL import Image, ImageShow

    if not ImageShow.show(Image.open(io.BytesIO(visible_png(next(colours))))):
        raise UsageError("there is no notebook or picture viewer here; use `glslc.save`")


def as_image(image: Image, top_first: bool = False) -> NDArray[Any]:
    """The checked values of one image, with row 0 at the bottom."""
    if isinstance(image, Framebuffer):
        return upright(image)
    values = None
    with suppress(ValueError):  # NumPy refuses rows of different lengths.
        values = np.asarray(image)
    if values is None or values.dtype.kind not in "biuf":
        raise UsageError(
            f"an image is a regular array of numbers, which this {type(image).__name__} is not"
        )
    if values.ndim not in (2, 3) or np.atleast_3d(values).shape[2] > 4 or not values.size:
        raise UsageError(f"an image is (height, width), with up to 4 channels: {values.shape}")
    return values[::-1] if top_first else values


def _is_series(result: object) -> bool:
    """An iterator, an array with four axes, or a list of images, as opposed to one of rows."""
    if isinstance(result, list | tuple) and result:
        first = result[0]
        is_image = isinstance(first, np.ndarray) and (
            first.ndim == 3 or (first.ndim == 2 and first.shape[1] > 4)
        )
        return is_image or isinstance(first, Framebuffer)
    return isinstance(result, Iterator) or (isinstance(result, np.ndarray) and result.ndim == 4)


def _frames(result: Any, top_first: bool) -> Iterator[NDArray[Any]]:
    """Copies, since a generator may draw into one framebuffer again and again."""
    shape, count = None, 0
    for count, image in enumerate(result if _is_series(result) else [result], 1):
        frame = as_image(image, top_first).copy()
        if frame.shape != (shape := shape or frame.shape):
            raise UsageError(f"frame {count - 1} has shape {frame.shape}, but frame 0 has {shape}")
        if count > 1 and count * 4 * shape[0] * shape[1] > MAX_HELD_BYTES:
            raise UsageError(f"the frames are past the limit of {MAX_HELD_BYTES >> 30} GB")
        yield frame
    if not count:
        raise UsageError("an animation needs at least one frame")


def _colours(result: Any, opaque: bool, top_first: bool) -> Iterator[NDArray[np.uint8]]:
    colours = map(as_rgba, _frames(result, top_first))
    return map(made_opaque, colours) if opaque else colours
