"""Generates mip levels, and the borders that make cube maps seamless.

Every array here has the axes (layers and faces, depth, height, width, channels).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.runtime.texture.formats import FACES

# Each face's s, t and outward axes, from table 8.19 of the OpenGL 4.6 specification.
_FACE_AXES = (
    ((0, 0, -1), (0, -1, 0), (1, 0, 0)),
    ((0, 0, 1), (0, -1, 0), (-1, 0, 0)),
    ((1, 0, 0), (0, 0, 1), (0, 1, 0)),
    ((1, 0, 0), (0, 0, -1), (0, -1, 0)),
    ((1, 0, 0), (0, -1, 0), (0, 0, 1)),
    ((-1, 0, 0), (0, -1, 0), (0, 0, -1)),
)


def next_level(level: NDArray[Any]) -> NDArray[Any]:
    """The next mip level, by a box filter: each texel is the mean of the area that it covers."""
    mean = level.astype(np.float64)
    for axis in (1, 2, 3):
        mean = _halve(mean.swapaxes(axis, -1)).swapaxes(axis, -1)
    return _rounded(mean, level.dtype)


def _halve(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    size = rows.shape[-1]
    if size == 1:
        return rows
    if size % 2 == 0:
        return (rows[..., 0::2] + rows[..., 1::2]) / 2
    # At an odd size, a new texel covers one old texel and a part of each of its neighbours.
    half, i = size // 2, np.arange(size // 2)
    shares = rows[..., :-1:2] * (half - i) + rows[..., 1::2] * half + rows[..., 2::2] * (i + 1)
    return np.asarray(shares / size)


def with_seams(level: NDArray[Any]) -> NDArray[Any]:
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
            padded[:, :, row, column] = _rounded(met.mean(axis=2, dtype=np.float64), level.dtype)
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


def _rounded(values: NDArray[np.float64], dtype: np.dtype[Any]) -> NDArray[Any]:
    return (values if dtype.kind == "f" else np.rint(values)).astype(dtype)
