"""Prepares shaded primitives for the rasteriser: finds their clip distances and their layers.

A `Layer` is what the rasteriser takes, from whichever stage came last. Most draws have only one.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.primitives import Primitives, Shaded
from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import Words

ClipPlanes = Mapping[int, Sequence[float]] | None


class Layer(NamedTuple):
    """Primitives that go to one layer of a framebuffer. The first fields are as in `Shaded`."""

    outputs: Mapping[str, Words]
    primitives: Primitives
    instances: int
    identities: NDArray[np.int32] | None
    positions: NDArray[np.float32]
    distances: NDArray[np.float32]  # For each vertex: those to clip by, and then those to cull by.
    clip_distances: int  # How many of those are to clip by.
    number: int = 0


def by_layer(
    shaded: Shaded, planes: ClipPlanes, layers: int | None, first_provokes: bool
) -> Iterator[Layer]:
    """The primitives of each layer, in their order. Those of a missing layer are dropped."""
    outputs = shaded.outputs
    positions = _floats(outputs, "gl_Position", np.zeros((0, 4), np.float32))
    positions = positions if len(positions) else np.zeros((shaded.rows, 4), np.float32)
    clip = _clip_distances(outputs, positions, planes)
    distances = np.hstack([clip, _floats(outputs, "gl_CullDistance", positions[:, :0])])
    whole = Layer(
        outputs,
        shaded.primitives,
        shaded.instances,
        shaded.identities,
        positions,
        distances,
        clip.shape[1],
    )

    def provoking(name: str, primitives: Primitives) -> NDArray[Any]:
        """An output of one word, at the provoking vertex of each primitive."""
        return outputs[name].ravel().take(primitives[:, 0 if first_provokes else -1])

    if "gl_PrimitiveID" in outputs:
        whole = whole._replace(identities=provoking("gl_PrimitiveID", whole.primitives))
    if not (layers and "gl_Layer" in outputs):
        yield whole
        return
    primitives, identities = shaded._replace(identities=whole.identities).flattened()
    chosen = np.minimum(provoking("gl_Layer", primitives), layers)  # Missing layers sort last.
    order = chosen.astype(np.uint16).argsort(kind="stable")
    starts = chosen.take(order).searchsorted(np.arange(layers + 1, dtype=np.uint32))
    for layer in np.flatnonzero(np.diff(starts)).tolist():
        some = order[starts[layer] : starts[layer + 1]]
        yield whole._replace(
            primitives=primitives.take(some, axis=0),
            instances=1,
            identities=identities[some],
            number=layer,
        )


def _floats(
    outputs: Mapping[str, Words], name: str, default: NDArray[np.float32]
) -> NDArray[np.float32]:
    return outputs[name].view(np.float32) if name in outputs else default


def _clip_distances(
    outputs: Mapping[str, Words],
    positions: NDArray[np.float32],
    planes: ClipPlanes,
) -> NDArray[np.float32]:
    """Each vertex's distance from each enabled plane: as written, or else by the plane itself."""
    written = _floats(outputs, "gl_ClipDistance", positions[:, :0])
    if planes is None:
        return written
    if not isinstance(planes, Mapping) or any(np.shape(plane) != (4,) for plane in planes.values()):
        raise UsageError(
            "clip_planes must be a dict of four numbers for each plane that is enabled"
        )
    if written.size or not planes:
        return written[:, [i for i in range(written.shape[1]) if i in planes]]
    points = _floats(outputs, "gl_ClipVertex", positions)
    with np.errstate(all="ignore"):
        return np.asarray((points[:, None] * list(planes.values())).sum(axis=2), np.float32)
