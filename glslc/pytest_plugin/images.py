"""Compares an image with a stored PNG file."""

import os
import re
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn
from zlib import crc32

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

from glslc.ir.errors import UsageError
from glslc.runtime.pictures import png, read_picture, to_bytes

_HOW_TO_STORE = "If the actual picture is right, store it with --glsl-update-images."
# A wholly transparent image would look blank, so its file is opaque and has this text chunk.
_ALPHA_KEY, _ALPHA_IS_ZERO = "glslc alpha", "0"


class ImageCheck:
    def __init__(self, test: pytest.Item) -> None:
        self.test = test
        # Files to write: a path, whether it is a stored image, and the content in hexadecimal.
        self.pictures: list[tuple[str, bool, str]] = []

    def __call__(
        self,
        image: ArrayLike,
        stored: str | Path,
        *,
        tolerance: float = 1 / 255,
        outliers: int = 0,
        top_first: bool = False,
    ) -> None:
        """Fail if more than `outliers` pixels have a channel that is off by over `tolerance`.

        `top_first` says that row 0 is the top, as it is under `target_env="vulkan"`.
        """
        __tracebackhide__ = True
        _check_arguments(stored, tolerance, outliers)
        values, path = _as_numbers(image), self.test.path.parent / stored
        values = values[::-1] if top_first and values.ndim else values
        is_updating = self.test.config.option.glsl_update_images
        actual = _as_rgba(values)
        pictures = {"actual": actual}
        if len(invalid := np.argwhere(np.isnan(values))):
            problem = f"pixel ({invalid[0][1]}, {invalid[0][0]}) is NaN"
            self._fail(stored, problem, pictures, "Render with check=True to find its origin.")
        expected = _read_stored(path) if path.exists() else None
        if expected is None:
            problem = "there is no such picture yet"
        elif expected.shape != actual.shape:
            problem = f"the image is {_size(actual)}, but the stored one is {_size(expected)}"
        else:
            distance = np.abs(actual.astype(np.int16) - expected).max(axis=2) / 255
            if (wrong := distance > tolerance).sum() <= outliers:
                if is_updating and not read_picture(str(path))[..., 3].any():
                    self._store(path, expected)  # The same picture, in the form that can be seen.
                return
            y, x = np.unravel_index(distance.argmax(), distance.shape)
            problem = (
                f"{wrong.sum()} of {wrong.size} pixels differ by more than {tolerance:.3g}\n"
                f"The worst is ({x}, {y}), by {distance.max():.3g}: "
                f"it is {actual[y, x].tolist()}, not {expected[y, x].tolist()}"
            )
            pictures["difference"] = _difference(expected, distance, wrong)
        if not is_updating:
            self._fail(stored, problem, pictures, _HOW_TO_STORE)
        self._store(path, actual)

    def _store(self, path: Path, image: NDArray[Any]) -> None:
        self._send(os.path.relpath(path, self.test.config.rootpath), True, image)

    def _fail(
        self, stored: str | Path, problem: str, pictures: dict[str, NDArray[Any]], advice: str
    ) -> NoReturn:
        __tracebackhide__ = True
        # Tests in different files, or with different parameters, may share a stored picture.
        unique = crc32(f"{self.test.nodeid} {stored}".encode(errors="replace"))
        stem = re.sub(r"\W+", "-", f"{self.test.name[:60]}-{Path(stored).stem[:40]}", flags=re.A)
        lines = [f"{stored}: {problem}"]
        for kind, picture in pictures.items():
            self._send(name := f"{stem}-{unique:08x}.{kind}.png", False, picture)
            lines.append(f"{kind}: {Path(self.test.config.option.glsl_failures, name)}")
        raise AssertionError("\n".join([*lines, advice]))

    def _send(self, path: str, is_stored: bool, image: NDArray[Any]) -> None:
        self.pictures.append((path, is_stored, _visible_png(image).hex()))


def _visible_png(image: NDArray[Any]) -> bytes:
    if image[..., 3:].any() or image.shape[2] == 3:
        return png(image)
    opaque = image.copy()
    opaque[..., 3] = 255
    return png(opaque, {_ALPHA_KEY: _ALPHA_IS_ZERO})


def _read_stored(path: Path) -> NDArray[np.uint8]:
    """The image that was stored, with the alpha that it had."""
    image = to_bytes(read_picture(str(path)))
    if f"tEXt{_ALPHA_KEY}\0{_ALPHA_IS_ZERO}".encode() in path.read_bytes():
        image[..., 3] = 0
    return image


def _check_arguments(stored: object, tolerance: object, outliers: object) -> None:
    if not isinstance(stored, str | os.PathLike):
        raise UsageError(f"the stored picture must be a path, not {stored!r}")
    if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
        raise UsageError(f"tolerance is a share of the range from 0 to 1, not {tolerance!r}")
    if not isinstance(outliers, Real):
        raise UsageError(f"outliers is a number of pixels, not {outliers!r}")


def _as_numbers(image: ArrayLike) -> NDArray[Any]:
    with suppress(ValueError):  # NumPy refuses rows of different lengths.
        if (values := np.asarray(image)).dtype.kind in "biuf":
            return values
    raise UsageError(
        f"an image is a regular array of numbers, which this {type(image).__name__} is not"
    )


def _as_rgba(image: NDArray[Any]) -> NDArray[np.uint8]:
    colours = np.dstack([image] * 3) if image.ndim == 2 else image
    if colours.ndim != 3 or colours.shape[2] not in (3, 4) or not colours.size:
        raise UsageError(
            f"an image is (height, width), with 3 or 4 channels or none: {image.shape}"
        )
    padding = (0, 0), (0, 0), (0, 4 - colours.shape[2])
    return np.pad(to_bytes(colours), padding, constant_values=255)


def _size(image: NDArray[Any]) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"


def _difference(
    expected: NDArray[Any], distance: NDArray[Any], wrong: NDArray[Any]
) -> NDArray[Any]:
    """The stored picture in dim grey, with wrong pixels from red to yellow for the worst."""
    picture = np.dstack([expected[..., :3].mean(axis=2) / 255 / 3] * 3)
    picture[wrong] = np.outer(distance[wrong] / distance.max(), (0, 1, 0)) + np.array((1, 0, 0))
    return picture
