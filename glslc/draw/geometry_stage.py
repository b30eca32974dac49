"""Runs a geometry shader, and makes primitives of the vertices that it emits (section 11.3)."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from glslc.draw.kernels import Arrays, Launcher, integers
from glslc.draw.primitive_stage import PrimitiveStage, column
from glslc.draw.primitives import Primitives, Shaded
from glslc.ir.ssa.launch import EMITTED, OWNER, STREAM, Words
from glslc.ir.stage import OUTPUT_PRIMITIVES
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming
from glslc.runtime.primitives import addressed_outputs, max_vertices

PER_GROUP = 4096  # The rows of outputs that one workgroup of `strips.glsl` takes.


class GeometryStage(PrimitiveStage):
    """A linked geometry shader.

    Each invocation has rows of output for all the vertices that it may emit. The rows that it does
    not use stay as gaps, which no primitive refers to.
    """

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
        for inputs, identities in self.in_parts(shaded, words):
            outputs = self._invoke(inputs, identities, invocations, bound, launcher)
            if not (rows := len(identities) * invocations * max_vertices(module)):
                continue
            outputs = {name: each.reshape(rows, -1) for name, each in outputs.items()}
            emitted, streams = outputs.pop(EMITTED), outputs.pop(STREAM)
            primitives = _assemble_strips(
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
        """Run the shader `invocations` times for each primitive."""
        count = len(identities) * invocations
        inputs["gl_PrimitiveIDIn"] = column(identities)
        naming = Naming("primitive", lambda rows: [identities[rows]])
        if invocations > 1:
            owners, numbers = np.divmod(np.arange(count, dtype=np.int32), invocations)
            inputs |= {OWNER: column(owners), "gl_InvocationID": column(numbers)}
            naming = Naming(
                "primitive and invocation", lambda rows: [identities[owners[rows]], numbers[rows]]
            )
        return launcher.execute(self.shader, count, inputs, naming, bound)


def _assemble_strips(
    launcher: Launcher,
    emitted: Words,
    streams: Words,
    stream: int,
    corners: int,
    first_provokes: bool,
) -> Primitives:
    """The primitives of one stream of a geometry shader, given its `EMITTED` and `STREAM` rows."""
    kernel = launcher.kernel("strips.glsl", {"PER_GROUP": PER_GROUP, "CORNERS": corners})
    arrays: Arrays = {
        "stream": integers(stream),
        "first_provokes": integers(first_provokes),
        "Emitted": emitted,
        "Streams": streams,
    }
    # With no room for primitives, the kernel only counts them.
    counts, no_room = np.empty(-(-len(emitted) // PER_GROUP), np.int32), np.empty(0, np.int32)
    launcher.run(kernel, len(counts), {**arrays, "Places": counts, "Assembled": no_room})
    primitives = np.empty((counts.sum(), corners), np.int32)
    places = counts.cumsum(dtype=np.int32) - counts
    launcher.run(kernel, len(counts), {**arrays, "Places": places, "Assembled": primitives})
    return primitives
