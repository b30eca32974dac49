"""Tessellation (OpenGL 4.6, section 11.2), which divides each patch into primitives.

patches ─ control shader ─▶ levels of detail ─ tessellator ─▶ coordinates and primitives
        ─ evaluation shader, once for each coordinate ─▶ shaded primitives
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from glslc.draw.kernels import Launcher
from glslc.draw.primitive_stage import PrimitiveStage, column
from glslc.draw.primitives import Shaded
from glslc.draw.tessellator import Domain, Spacing, Tessellator
from glslc.ir.ssa.launch import OWNER, Words
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming

_LEVELS = {"gl_TessLevelOuter": 4, "gl_TessLevelInner": 2}  # The length of each.


class Tessellation:
    """The linked tessellation shaders. With no control shader, patches go through as they are."""

    def __init__(self, control: PrimitiveStage | None, evaluation: PrimitiveStage) -> None:
        self.control, self.evaluation = control, evaluation
        module = evaluation.shader.module
        # Vulkan lets either shader declare these.
        layout = {**(control.shader.module.output_layout if control else {}), **module.layout}
        self.tessellator = Tessellator(
            next(each for each in Domain if each.name.lower() in layout),
            next((each for each in Spacing if each.name.lower() in layout), Spacing.EQUAL_SPACING),
            ("cw" in layout) != module.follows_vulkan,  # There the domain's v points down.
            "point_mode" in layout,
        )

    def shade(
        self, shaded: Shaded, levels: Sequence[Sequence[float]], bound: Bound, launcher: Launcher
    ) -> Iterator[Shaded]:
        """The primitives that these patches become, some at a time.

        `levels` are the outer and inner levels of detail for when there is no control shader.
        """
        first, vertices = self.control or self.evaluation, shaded.primitives.shape[1]
        words = sum(memory.size or 0 for memory in first.shader.executable.outputs.values())
        for inputs, identities in first.in_parts(shaded, words):
            inputs |= _builtin_inputs(identities, vertices)
            if self.control:
                inputs = self._controlled(self.control, inputs, identities, bound, launcher)
            else:
                for name, given in zip(_LEVELS, levels, strict=True):
                    rows = np.full((len(identities), len(given)), given, np.float32)
                    inputs[name] = rows.view(np.uint32)
            yield from self._evaluated(inputs, identities, bound, launcher)

    def _controlled(
        self,
        control: PrimitiveStage,
        inputs: dict[str, Words],
        identities: NDArray[np.int32],
        bound: Bound,
        launcher: Launcher,
    ) -> dict[str, Words]:
        """Run the control shader, and give the inputs of the evaluation shader."""
        count, vertices = len(identities), control.shader.module.local_size[0]
        naming = Naming("patch", lambda rows: [identities[rows]])
        outputs = launcher.execute(control.shader, count, inputs, naming, bound)
        declared = control.shader.executable.outputs
        by_vertex = {
            name: outputs[name].reshape(count * vertices, -1)
            for name, memory in declared.items()
            if memory.variable and memory.variable.per_vertex
        }
        return {
            **{n: w.reshape(count, -1) for n, w in self.evaluation.receive(by_vertex).items()},
            **self.evaluation.receive(outputs, per_vertex=False),
            **{
                n: outputs.get(n, np.zeros((count, size), np.uint32)) for n, size in _LEVELS.items()
            },
            **_builtin_inputs(identities, vertices),
        }

    def _evaluated(
        self,
        inputs: dict[str, Words],
        identities: NDArray[np.int32],
        bound: Bound,
        launcher: Launcher,
    ) -> Iterator[Shaded]:
        """Run the tessellator on these patches, and the evaluation shader on what it makes."""
        outer, inner = [inputs[name].view(np.float32) for name in _LEVELS]
        for made in self.tessellator.run(outer, inner, identities, launcher):
            count, naming = len(made.owners), _by_patch(identities, made.owners)
            own = {"gl_TessCoord": made.coordinates.view(np.uint32), OWNER: column(made.owners)}
            outputs = launcher.execute(self.evaluation.shader, count, inputs | own, naming, bound)
            yield Shaded(outputs, count, made.primitives, identities=made.sources)


def _builtin_inputs(identities: NDArray[np.int32], vertices: int) -> dict[str, Words]:
    """What both shaders are told about each patch."""
    return {"gl_PrimitiveID": column(identities), "gl_PatchVerticesIn": column([vertices])}


def _by_patch(identities: NDArray[np.int32], owners: NDArray[np.int32]) -> Naming:
    """A message names a vertex by its patch, and by its place among that patch's vertices."""
    return Naming(
        "patch and vertex",
        lambda rows: [identities[owners[rows]], rows - owners.searchsorted(owners[rows])],
    )
