"""Runs a geometry shader, and makes primitives of the vertices that it emits (section 11.3)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glslc.draw.assembly import assemble_emitted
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
            emitted, streams = outputs.pop(EMITTED), outputs.pop(STREAM)
            primitives = assemble_emitted(
                launcher, emitted, streams, stream, self.corners, first_provokes
            )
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
