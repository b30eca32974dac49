"""What passes from each stage before the rasteriser to the next."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glslc.ir.ssa.launch import Words

Primitives: TypeAlias = NDArray[np.int32]  # The row of each vertex, as [primitive, corner].


class Shaded(NamedTuple):
    """Some primitives, and the outputs of their vertices."""

    outputs: Mapping[str, Words]  # Each has a row for every vertex of every instance.
    rows: int  # How many rows that is.
    primitives: Primitives  # Those of the first instance.
    instances: int = 1  # Each has the same primitives, made of the rows after the previous one's.
    identities: NDArray[np.int32] | None = None  # Their gl_PrimitiveID, if that is not their place.

    def flattened(self) -> tuple[Primitives, NDArray[np.int32]]:
        """The primitives of all the instances, and the gl_PrimitiveID of each."""
        count, corners = self.primitives.shape
        identities = (
            np.arange(count, dtype=np.int32) if self.identities is None else self.identities
        )
        if self.instances == 1:
            return self.primitives, identities
        starts = np.arange(self.instances, dtype=np.int32) * (self.rows // self.instances)
        primitives = (starts[:, None, None] + self.primitives).reshape(-1, corners)
        return primitives, np.tile(identities, self.instances)
