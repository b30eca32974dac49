"""Generates mip levels, and the borders that make cube maps seamless.

Every array here has the axes (layers and faces, depth, height, width, channels).
"""

from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.runtime import srgb
from glslc.runtime.texture.formats import FACES

_BAND = 1 << 16  # About how many numbers of a level are averaged at once.

# Each face's s, t and outward axes, from table 8.19 of the OpenGL 4.6 specification.
_FACE_AXES = (
    ((0, 0, -1), (0, -1, 0), (1, 0, 0)),
    ((0, 0, 1), (0, -1, 0), (-1, 0, 0)),
    ((1, 0, 0), (0, 0, 1), (0, 1, 0)),
    ((1, 0, 0), (0, 0, -1), (0, -1, 0)),
    ((1, 0, 0), (0, -1, 0), (0, 0, 1)),
    ((-1, 0, 0), (0, -1, 0), (0, 0, -1)),
)


def chained(
    given: Sequence[NDArray[Any]], shapes: Sequence[tuple[int, ...]], is_srgb: bool
) -> tuple[NDArray[Any], list[NDArray[Any]]]:
    """One array with a level of each shape, and views of those. Any not given are generated."""
    ends = list(accumulate(map(prod, shapes)))
    texels = np.empty(ends[-1], given[0].dtype)
    parts = np.split(texels, ends[:-1])
    levels = [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
    for number, level in enumerate(levels):
        if number < len(given):
            level[...] = given[number]
        else:
            next_level(levels[number - 1], is_srgb, level)
    return texels, levels


def next_level(
    level: NDArray[Any], is_srgb: bool = False, out: NDArray[Any] | None = None
) -> NDArray[Any]:
    """The next mip level, by a box filter: each texel is the mean of the area that it covers.

    The means are taken in float64, a band of rows at a time so that little memory is needed.
    """
    layers, depth, height, width, channels = level.shape
    sizes = [max(size // 2, 1) for size in (depth, height, width)]
    result = np.empty((layers, *sizes, channels), level.dtype) if out is None else out
    rows = max(_BAND // (level.size // height), 1)
    for first in range(0, sizes[1], rows):
        band = level[:, :, 2 * first : 2 * (first + rows) + height % 2]
        mean = _linear(band) if is_srgb else band.astype(np.float64)
        for axis, start in (1, 0), (2, first), (3, 0):
            mean = _halve(mean.swapaxes(axis, -1), level.shape[axis], start).swapaxes(axis, -1)
        result[:, :, first : first + rows] = _rounded(mean, level.dtype, is_srgb)
    return result


def _halve(rows: NDArray[np.float64], size: int, start: int) -> NDArray[np.float64]:
    """Halve a part of an axis of this size. The new texels are numbered from `start`."""
    if size == 1:
        return rows
    if size % 2 == 0:
        return (rows[..., 0::2] + rows[..., 1::2]) / 2
    # At an odd size, a new texel covers one old texel and a part of each of its neighbours.
    half, i = size // 2, start + np.arange(rows.shape[-1] // 2)
    shares = rows[..., :-1:2] * (half - i) + rows[..., 1::2] * half + rows[..., 2::2] * (i + 1)
    return np.asarray(shares / size)


def with_seams(level: NDArray[Any], is_srgb: bool = False) -> NDArray[Any]:
    """Surround each face of a cube map with a one-texel border from the adjacent faces.

    Three faces meet at a corner, so the fourth texel there is their mean.
    """
    size = level.shape[2]
    cubes = level.reshape(-1, FACES, size, size, level.shape[-1])
    padded = np.pad(cubes, [(0, 0), (0, 0), (1, 1), (1, 1), (0, 0)])
    along, before, after = np.arange(size), np.full(size, -1), np.full(size, size)
    x = np.concatenate([along, along, before, after])
    y = np.concatenate([before, after, along, along])
    faces, rows, columns = _across_edges(x, y, size)
    padded[:, :, y + 1, x + 1] = cubes[:, faces, rows, columns]
    for row, inner_row in (0, 1), (-1, -2):
        for column, inner_column in (0, 1), (-1, -2):
            met = padded[:, :, [row, inner_row, inner_row], [inner_column, column, inner_column]]
            mean = (_linear(met) if is_srgb else met).mean(axis=2, dtype=np.float64)
            padded[:, :, row, column] = _rounded(mean, level.dtype, is_srgb)
    return padded


def _across_edges(x: NDArray[Any], y: NDArray[Any], size: int) -> tuple[NDArray[Any], ...]:
    """The face, row and column at which a ray through each border texel (x, y) meets the cube."""
    axes = np.array(_FACE_AXES)
    # Texel centres, in half texels from the middle of the cube, so that all are integers.
    on_face = np.stack([2 * x + 1 - size, 2 * y + 1 - size, np.full_like(x, size)], axis=-1)
    directions = on_face @ axes
    faces = np.argmax(directions @ axes[:, 2].T, axis=-1)
    s, t, outward = np.einsum("fnij,fnj->ifn", axes[faces], directions)
    return faces, (t + outward) * size // (2 * outward), (s + outward) * size // (2 * outward)


def _linear(texels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """sRGB bytes in linear light, still on a scale of 255."""
    return np.concatenate([255 * srgb.TABLE[texels[..., :3]], texels[..., 3:]], axis=-1)


def _rounded(values: NDArray[np.float64], dtype: np.dtype[Any], is_srgb: bool) -> NDArray[Any]:
    if is_srgb:
        values = 255 * srgb.encoded(values / 255)
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)
