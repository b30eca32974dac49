"""Compares an image with a stored one: a PNG file, or a .npy file of unclamped floats."""

import math
import os
import re
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn
from zlib import crc32

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

from glslc.api.pictures import as_image
from glslc.draw.framebuffer import Framebuffer
from glslc.ir.errors import UsageError
from glslc.pytest_plugin.paths import portable_path
from glslc.runtime.arrays import npy, read_array
from glslc.runtime.pictures import png, read_picture
from glslc.runtime.viewing import as_rgba, read_visible_png, visible_png

_HOW_TO_STORE = "If the actual picture is right, store it with --glsl-update-images."


class ImageCheck:
    """The `assert_image` of one test. Call it with an image and the path of the stored one."""

    def __init__(self, test: pytest.Item) -> None:
        self.test = test
        # Files to write: a path, whether it is a stored image, and the content in hexadecimal.
        self.pictures: list[tuple[str, bool, str]] = []

    def __call__(
        self,
        image: ArrayLike | Framebuffer,
        stored: str | Path,
        *,
        tolerance: float = 1 / 255,
        outliers: int = 0,
        top_first: bool = False,
    ) -> None:
        """Fail if more than `outliers` pixels have a channel that is off by over `tolerance`.

        A PNG file holds 8 bits from 0 to 1, and a .npy file holds the values themselves.
        `top_first` says that row 0 is the top, as it is under `target_env="vulkan"`.
        """
        __tracebackhide__ = True
        _check_arguments(stored, tolerance, outliers)
        values, path = as_image(image, top_first), self.test.path.parent / stored
        is_updating, is_unclamped = self.test.config.option.glsl_update_images, _is_unclamped(path)
        if not is_unclamped and values.shape[2:] in ((1,), (2,)):
            raise UsageError(
                f"a PNG image has 3 or 4 channels or none, not shape {values.shape}; use .npy"
            )
        actual = _as_floats(values) if is_unclamped else as_rgba(values)
        pictures = {"actual.png": actual} | ({"actual.npy": actual} if is_unclamped else {})
        if len(invalid := np.argwhere(np.isnan(values))):
            problem = f"pixel ({invalid[0][1]}, {invalid[0][0]}) is NaN"
            self._fail(stored, problem, pictures, "Render with check=True to find its origin.")
        expected = _read_stored(path) if path.exists() else None
        if expected is None:
            problem = "there is no such picture yet"
        elif expected.shape != actual.shape:
            problem = _mismatch(actual, expected)
        else:
            distance = _distance(actual, expected)
            if (wrong := distance > tolerance).sum() <= outliers:
                if is_updating and not is_unclamped and not read_picture(str(path))[..., 3].any():
                    self._store(path, expected)  # The same picture, in the form that can be seen.
                return
            y, x = np.unravel_index(distance.argmax(), distance.shape)
            problem = (
                f"{wrong.sum()} of {wrong.size} pixels differ by more than {tolerance:.3g}\n"
                f"The worst is ({x}, {y}), by {distance.max():.3g}: "
                f"it is {_pixel(actual[y, x])}, not {_pixel(expected[y, x])}"
            )
            pictures["difference.png"] = _difference(expected, distance, wrong)
        if not is_updating:
            self._fail(stored, problem, pictures, _HOW_TO_STORE)
        self._store(path, actual)

    def _store(self, path: Path, image: NDArray[Any]) -> None:
        self._send(portable_path(path, self.test.config.rootpath), True, image)

    def _fail(
        self, stored: str | Path, problem: str, pictures: dict[str, NDArray[Any]], advice: str
    ) -> NoReturn:
        __tracebackhide__ = True
        # Tests in different files, or with different parameters, may share a stored picture.
        unique = crc32(f"{self.test.nodeid} {stored}".encode(errors="replace"))
        stem = re.sub(r"\W+", "-", f"{self.test.name[:60]}-{Path(stored).stem[:40]}", flags=re.A)
        lines = [f"{stored}: {problem}"]
        for kind, picture in pictures.items():
            self._send(name := f"{stem}-{unique:08x}.{kind}", False, picture)
            shown = Path(self.test.config.option.glsl_failures, name)
            lines.append(f"{Path(kind).stem}: {shown}")
        raise AssertionError("\n".join([*lines, advice]))

    def _send(self, path: str, is_stored: bool, image: NDArray[Any]) -> None:
        if _is_unclamped(path):
            content = npy(image)
        else:
            content = png(image) if image.shape[2:] == (3,) else visible_png(as_rgba(image))
        self.pictures.append((path, is_stored, content.hex()))


def _read_stored(path: Path) -> NDArray[Any]:
    if not _is_unclamped(path):
        return read_visible_png(path)
    array = read_array(str(path))
    try:
        return _as_floats(as_image(array))
    except UsageError as error:
        raise UsageError(f"cannot read {path}: {error}") from None


def _as_floats(image: NDArray[Any]) -> NDArray[Any]:
    """Bytes stand for 0 to 1, as in a picture. Any other number keeps its value."""
    floats = image.astype(np.promote_types(image.dtype, np.float32))
    return floats / 255 if image.dtype == np.uint8 else floats


def _pixel(channels: NDArray[Any]) -> str:
    return f"[{', '.join(map(str, np.ravel(channels)))}]"


def _check_arguments(stored: object, tolerance: object, outliers: object) -> None:
    if not isinstance(stored, str | os.PathLike):
        raise UsageError(f"the stored picture must be a path, not {stored!r}")
    if _is_unclamped(stored):
        if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
            raise UsageError(f"tolerance is a distance of 0 or more, not {tolerance!r}")
    elif not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
        raise UsageError(f"tolerance is a share of the range from 0 to 1, not {tolerance!r}")
    if not isinstance(outliers, Real):
        raise UsageError(f"outliers is a number of pixels, not {outliers!r}")


def _is_unclamped(stored: str | os.PathLike[str]) -> bool:
    return Path(stored).suffix.lower() == ".npy"


def _distance(actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[Any]:
    """How far off each pixel's worst channel is. An infinity is near only to itself."""
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(actual == expected, 0, np.abs(actual.astype(np.float64) - expected))
    gaps[np.isnan(gaps)] = np.inf
    return np.asarray(np.atleast_3d(gaps).max(axis=2) / (255 if actual.dtype == np.uint8 else 1))


def _size(image: NDArray[Any]) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def _mismatch(actual: NDArray[Any], expected: NDArray[Any]) -> str:
    if _size(actual) != _size(expected):
        return f"the image is {_size(actual)}, but the stored one is {_size(expected)}"
    return f"the image has shape {actual.shape}, but the stored one has {expected.shape}"


def _difference(
    expected: NDArray[Any], distance: NDArray[Any], wrong: NDArray[Any]
) -> NDArray[Any]:
    """The stored picture in dim grey, with wrong pixels from red to yellow for the worst."""
    picture = np.dstack([as_rgba(expected)[..., :3].mean(axis=2) / 255 / 3] * 3)
    errors = np.nan_to_num(distance[wrong])
    picture[wrong] = np.outer(errors / errors.max(initial=0), (0, 1, 0)) + np.array((1, 0, 0))
    return picture
