"""Turn triangles into batches of fragments, and interpolate (OpenGL 4.6, section 14.6)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.clipping import clip
from glslc.draw.coverage import HALF, SUBPIXELS, Quads, cover, doubled_area, snap
from glslc.ir.qualifiers import Interpolation

BATCH_TRIANGLES = 1 << 14


@dataclass
class Fragments:
    """A batch of fragments in drawing order. Each four are a quad: (0,0), (1,0), (0,1), (1,1).

    Each quantity is computed only if it is asked for. The fields after `quads` have an entry for
    each piece of a triangle that the batch draws from.
    """

    quads: Quads
    numbers: NDArray[np.intp]  # The position of the piece's primitive in the whole draw.
    vertices: NDArray[np.intp]  # [piece, corner of that triangle]
    vertex_w: NDArray[np.float64]  # The clip-space w of each of those vertices.
    corners: NDArray[np.int64]  # [piece, corner, xy] in sub-pixels.
    positions: NDArray[np.float64]  # [piece, corner, xyzw]
    weights: NDArray[np.float64]  # [piece, corner, corner of the triangle]

    def __len__(self) -> int:
        return len(self.quads.x)

    @property
    def primitive(self) -> NDArray[np.intp]:
        return self._spread(self.numbers)

    @property
    def front_facing(self) -> NDArray[np.bool_]:
        return self._spread(doubled_area(self.corners) > 0)

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        z = self.positions[..., 2] / self.positions[..., 3]
        return self._blend(z * 0.5 + 0.5, *self._screen).astype(np.float32)

    @cached_property
    def inverse_w(self) -> NDArray[np.float64]:
        return self._blend(1 / self.positions[..., 3], *self._screen)

    def interpolate(
        self, bits: NDArray[np.uint32], how: Interpolation, is_half: bool = False
    ) -> NDArray[np.uint32]:
        """One word at each fragment, given its bits at every vertex of the draw.

        Where a triangle's three values have the same bits, exactly those bits are returned.
        """
        corners = bits[self.vertices]
        constant = (corners[:, 0] == corners[:, 2]) & (corners[:, 1] == corners[:, 2])
        if how is Interpolation.FLAT or constant.all():
            return self._spread(corners[:, 2])
        with np.errstate(all="ignore"):
            weights = self._perspective if how is Interpolation.SMOOTH else self._linear
            unsigned, real = ("u2", "f2") if is_half else ("u4", "f4")
            values = corners.astype(unsigned, copy=False).view(real).astype(np.float64)
            rounded = self._blend(values, *weights).astype(real)
            blended = rounded.view(unsigned).astype(np.uint32, copy=False)
        if constant.any():
            return np.where(self._spread(constant), self._spread(corners[:, 2]), blended)
        return blended

    @cached_property
    def _screen(self) -> list[NDArray[np.float64]]:
        """The barycentric weights of each piece's second and third corners."""
        origin = self.corners[:, 0]
        area = doubled_area(self.corners)[:, None] / SUBPIXELS
        u, v = (self.corners[:, 1] - origin) / area, (self.corners[:, 2] - origin) / area
        x = self.quads.x - self._spread((origin[:, 0] - HALF) / SUBPIXELS)
        y = self.quads.y - self._spread((origin[:, 1] - HALF) / SUBPIXELS)
        return [
            x * self._spread(v[:, 1]) - y * self._spread(v[:, 0]),
            y * self._spread(u[:, 0]) - x * self._spread(u[:, 1]),
        ]

    @cached_property
    def _over_w(self) -> list[NDArray[np.float64]]:
        """The weights of the triangle's second and third vertices, over w: linear on the screen."""
        w = self.positions[..., 3]
        return [self._blend(self.weights[..., i] / w, *self._screen) for i in (1, 2)]

    @cached_property
    def _perspective(self) -> list[NDArray[np.float64]]:
        return [weight / self.inverse_w for weight in self._over_w]

    @cached_property
    def _linear(self) -> list[NDArray[np.float64]]:
        return [self._over_w[i - 1] * self._spread(self.vertex_w[:, i]) for i in (1, 2)]

    def _blend(
        self, values: NDArray[np.float64], second: NDArray[np.float64], third: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        first = values[:, 0]
        result: NDArray[np.float64] = self._spread(values[:, 1] - first) * second
        result += self._spread(values[:, 2] - first) * third
        result += self._spread(first)
        return result

    def _spread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Repeat the value of each piece for each of its fragments."""
        return np.repeat(values, self.quads.counts)


def rasterise(
    positions: NDArray[np.float32],
    triangles: NDArray[np.intp],
    size: tuple[int, int],
    clip_distances: NDArray[np.float32] | None = None,
    cull_distances: NDArray[np.float32] | None = None,
    triangles_per_primitive: int = 1,
    poll: Callable[[], None] = lambda: None,
) -> Iterator[Fragments]:
    """The fragments of `triangles`, whose entries are rows of `positions` and of the distances.

    `poll` is called after each short stretch of work, even one that finds no fragment.
    """
    if clip_distances is None:
        clip_distances = positions[:, :0]
    for start in range(0, len(triangles), BATCH_TRIANGLES):
        numbers = np.arange(start, min(start + BATCH_TRIANGLES, len(triangles)))
        if cull_distances is not None:
            farthest = cull_distances[triangles[numbers]].max(axis=1)
            numbers = numbers[~np.any(farthest < 0, axis=1)]
        vertices = triangles[numbers]
        with np.errstate(all="ignore"):
            whole = positions[vertices].astype(np.float64)
            source, pieces, weights = clip(whole, clip_distances[vertices].astype(np.float64))
            corners = snap(pieces, size)
        visible = doubled_area(corners) != 0
        source, corners = source[visible], corners[visible]
        primitives = numbers[source] // triangles_per_primitive
        columns = (primitives, vertices[source], whole[source, :, 3], corners)
        fields: list[Any] = [*columns, pieces[visible], weights[visible]]
        for quads in cover(corners, size, poll):
            yield Fragments(quads, *(field[quads.triangles] for field in fields))
        poll()
