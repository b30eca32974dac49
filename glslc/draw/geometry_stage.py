"""Runs a geometry shader, and makes primitives of the vertices that it emits (section 11.3)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glslc.draw.assembly import Primitives
from glslc.draw.kernels import Launcher
from glslc.draw.primitives import PrimitiveStage, Shaded, column
from glslc.ir.ssa.launch import EMITTED, OWNER, STREAM, Words
from glslc.ir.stage import OUTPUT_PRIMITIVES
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming
from glslc.runtime.primitives import addressed_outputs, max_vertices


class GeometryStage(PrimitiveStage):
    """Every invocation has room for all the vertices that it may emit. Unused rows stay as gaps."""

    @property
    def corners(self) -> int:
        """How many vertices each of the primitives that it makes has."""
        layout = self.shader.module.output_layout
        return next(n for n, name in enumerate(OUTPUT_PRIMITIVES, 1) if name in layout)

    def shade(
        self, shaded: Shaded, stream: int, first_provokes: bool, bound: Bound, launcher: Launcher
    ) -> Iterator[Shaded]:
        """What the shader emits to one stream, primitive by primitive and then by invocation."""
        module = self.shader.module
        invocations = module.layout.get("invocations") or 1
        words = invocations * sum(addressed_outputs(self.shader.executable, module).values())
        for inputs, identities in self.batches(shaded, words):
            outputs = self._invoke(inputs, identities, invocations, bound, launcher)
            if not (rows := len(identities) * invocations * max_vertices(module)):
                continue
            outputs = {name: each.reshape(rows, -1) for name, each in outputs.items()}
            in_strip, streams = outputs.pop(EMITTED).ravel(), outputs.pop(STREAM).ravel()
            if self.corners == 1:  # Only points may go to several streams.
                in_strip = in_strip * (streams == stream)
            primitives = _from_strips(in_strip, self.corners, first_provokes)
            if stream and self.corners > 1:
                primitives = primitives[:0]
            yield Shaded(outputs, rows, primitives)

    def _invoke(
        self,
        inputs: dict[str, Words],
        identities: NDArray[np.int32],
        invocations: int,
        bound: Bound,
        launcher: Launcher,
    ) -> dict[str, Words]:
        count = len(identities) * invocations
        inputs["gl_PrimitiveIDIn"] = column(identities)
        naming = Naming("primitive", lambda rows: [identities[rows]])
        if invocations > 1:
            owners, numbers = np.divmod(np.arange(count, dtype=np.int32), invocations)
            inputs |= {OWNER: column(owners), "gl_InvocationID": column(numbers)}
            naming = Naming(
                "primitive and invocation", lambda rows: [identities[owners[rows]], numbers[rows]]
            )
        return self.run(count, inputs, naming, bound, launcher)


def _from_strips(in_strip: Words, corners: int, first_provokes: bool) -> Primitives:
    """The primitives, given each row's place in its strip, which counts from 1."""
    ends = np.flatnonzero(in_strip >= corners).astype(np.int32)
    primitives = np.empty((len(ends), corners), np.int32)
    for corner in range(corners):
        primitives[:, corner] = ends - (corners - 1 - corner)
    if corners == 3:  # Every other triangle swaps the two vertices that do not provoke.
        is_flipped = (~in_strip.take(ends) & 1).view(np.int32)
        primitives[:, int(first_provokes)] += is_flipped
        primitives[:, int(first_provokes) + 1] -= is_flipped
    return primitives
