"""Launches `tessellate.glsl`, which turns levels of detail into coordinates and primitives."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.kernels import LANES, Launcher, integers, slices_within
from glslc.draw.primitives import Primitives

MAX_LEVEL = 64  # The value of gl_MaxTessGenLevel.
VERTICES_AT_ONCE = 1 << 18

Domain = IntEnum("Domain", "TRIANGLES QUADS ISOLINES")
Spacing = IntEnum("Spacing", "EQUAL_SPACING FRACTIONAL_EVEN_SPACING FRACTIONAL_ODD_SPACING")


class Tessellated(NamedTuple):
    """What some consecutive patches have become. Patches are numbered as they were given."""

    coordinates: NDArray[np.float32]  # The gl_TessCoord of each vertex.
    owners: NDArray[np.int32]  # The patch of each vertex.
    primitives: Primitives
    sources: NDArray[np.int32]  # The gl_PrimitiveID of the patch of each primitive.


class Tessellator(NamedTuple):
    """What the layout qualifiers of an evaluation shader ask for."""

    domain: Domain
    spacing: Spacing = Spacing.EQUAL_SPACING
    clockwise: bool = False
    point_mode: bool = False

    @property
    def corners(self) -> int:
        """How many vertices each of the primitives that it makes has."""
        return 1 if self.point_mode else 2 if self.domain is Domain.ISOLINES else 3

    def run(
        self,
        outer: NDArray[np.float32],
        inner: NDArray[np.float32],
        identities: NDArray[np.int32],
        launcher: Launcher,
    ) -> Iterator[Tessellated]:
        """Divide the patches that have these rows of levels, a limited amount at a time."""
        macros = {**Domain.__members__, **Spacing.__members__, "MAX_LEVEL": MAX_LEVEL}
        macros |= {"DOMAIN": self.domain}
        uniforms = {"spacing": integers(self.spacing), "clockwise": integers(self.clockwise)}
        count, write = [launcher.kernel("tessellate.glsl", macros | {"WRITES": n}) for n in (0, 1)]
        sizes = np.empty((len(outer), 2), np.int32)  # The vertices and primitives of each patch.
        arrays: dict[str, NDArray[Any]] = {
            **uniforms,
            "Outer": outer,
            "Inner": inner,
            "Identities": identities,
            "Places": sizes,
        }
        launcher.run(count, -(-len(outer) // LANES), arrays)
        for some in slices_within(sizes[:, 0], VERTICES_AT_ONCE):
            ends = sizes[some].cumsum(axis=0, dtype=np.int32)
            vertices, primitives = ends[-1]
            coordinates, owners = np.empty((vertices, 3), np.float32), np.empty(vertices, np.int32)
            indices = np.empty((primitives, 2 if self.domain is Domain.ISOLINES else 3), np.int32)
            sources = np.empty(primitives, np.int32)
            arrays |= {"first_patch": integers(some.start), "Places": ends - sizes[some]}
            arrays |= {"Coordinates": coordinates, "Owners": owners}
            launcher.run(write, len(ends), arrays | {"Indices": indices, "Sources": sources})
            if self.point_mode:
                indices, sources = np.arange(vertices, dtype=np.int32)[:, None], identities[owners]
            yield Tessellated(coordinates, owners, indices, sources)
