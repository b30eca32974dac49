"""Compares an image with a stored PNG file."""

import os
import re
from pathlib import Path
from typing import Any, NoReturn
from zlib import crc32

import numpy as np
import pytest
from numpy.typing import ArrayLike, NDArray

from glslc.ir.source import UsageError
from glslc.runtime.pictures import png, read_picture, to_bytes

_HOW_TO_STORE = "If the actual picture is right, store it with --glsl-update-images."


class ImageCheck:
    def __init__(self, test: pytest.Item) -> None:
        self.test = test
        # Files to write: a path, whether it is a stored image, and the content in hexadecimal.
        self.pictures: list[tuple[str, bool, str]] = []

    def __call__(
        self, image: ArrayLike, stored: str | Path, *, tolerance: float = 1 / 255, outliers: int = 0
    ) -> None:
        """Fail if more than `outliers` pixels have a channel that is off by over `tolerance`."""
        __tracebackhide__ = True
        if not 0 <= tolerance < 1:
            raise UsageError(f"tolerance is a share of the range from 0 to 1, not {tolerance}")
        values, path = np.asarray(image), self.test.path.parent / stored
        actual = _as_rgba(values)
        pictures = {"actual": actual}
        if len(invalid := np.argwhere(np.isnan(values))):
            problem = f"pixel ({invalid[0][1]}, {invalid[0][0]}) is NaN"
            self._fail(stored, problem, pictures, "Render with check=True to find its origin.")
        expected = read_picture(str(path)) if path.exists() else None
        if expected is None:
            problem = "there is no such picture yet"
        elif expected.shape != actual.shape:
            problem = f"the image is {_size(actual)}, but the stored one is {_size(expected)}"
        else:
            expected = to_bytes(expected)
            distance = np.abs(actual.astype(np.int16) - expected).max(axis=2) / 255
            if (wrong := distance > tolerance).sum() <= outliers:
                return
            y, x = np.unravel_index(distance.argmax(), distance.shape)
            problem = (
                f"{wrong.sum()} of {wrong.size} pixels differ by more than {tolerance:.3g}\n"
                f"The worst is ({x}, {y}), by {distance.max():.3g}: "
                f"it is {actual[y, x].tolist()}, not {expected[y, x].tolist()}"
            )
            pictures["difference"] = _difference(expected, distance, wrong)
        if not self.test.config.option.glsl_update_images:
            self._fail(stored, problem, pictures, _HOW_TO_STORE)
        self._send(os.path.relpath(path, self.test.config.rootpath), True, actual)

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
        self.pictures.append((path, is_stored, png(image).hex()))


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
