"""All the stages before the rasteriser, from the arrays of a mesh to shaded primitives."""

from collections.abc import Iterator, Sequence

from glslc.draw.assembly import assemble, corners_of
from glslc.draw.geometry_stage import GeometryStage
from glslc.draw.kernels import Launcher
from glslc.draw.mesh import Mesh, fetch
from glslc.draw.primitive_stage import PrimitiveStage
from glslc.draw.primitives import Shaded
from glslc.draw.state import Assembly, Mode
from glslc.draw.tessellation import Tessellation
from glslc.draw.vertex_stage import VertexStage
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.stage import INPUT_PRIMITIVES, Stage
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.runnable import Runnable

_PRIMITIVE_NAMES = {corners: name for name, corners in INPUT_PRIMITIVES.items()}


class VertexProcessing:
    """Linked shaders in their order. Item n of `varyings` goes from shader n to the next."""

    def __init__(
        self, shaders: Sequence[Runnable], varyings: Sequence[list[Varying]], is_watched: bool
    ) -> None:
        self.vertex = VertexStage(shaders[0], is_watched)
        fed = {each.module.stage: (each, v) for each, v in zip(shaders[1:], varyings, strict=False)}
        control, evaluation = [
            PrimitiveStage(*fed[stage]) if stage in fed else None
            for stage in (Stage.TESS_CONTROL, Stage.TESS_EVALUATION)
        ]
        self.tessellation = evaluation and Tessellation(control, evaluation)
        self.geometry = GeometryStage(*fed[Stage.GEOMETRY]) if Stage.GEOMETRY in fed else None

    def run(
        self,
        mesh: Mesh,
        assembly: Assembly,
        plain: Runnable,
        bound: Bound,
        launcher: Launcher,
        stream: int = 0,
    ) -> Iterator[Shaded]:
        """The points, lines or triangles that the last of these stages makes, some at a time.

        `plain` is the vertex shader as it was linked, never instrumented. It decides which inputs
        the mesh must give, so that a draw needs the same ones whether or not it is watched.
        """
        self._check(assembly.mode)
        vertices = fetch(
            mesh, self.vertex.shader.inputs, plain.executable, self.vertex.may_shade_unused
        )
        # OpenGL, unlike Vulkan, shows a geometry shader one order whichever vertex provokes.
        first_provokes = plain.module.follows_vulkan if self.geometry else assembly.first_provokes
        primitives = assemble(
            launcher, assembly.mode, vertices.order, vertices.restarts, first_provokes,
            assembly.patch_vertices, with_adjacency=bool(self.geometry),
        )  # fmt: skip
        parts = self.vertex.shade(vertices, primitives, bound, launcher)
        if tessellation := self.tessellation:
            parts = (
                made
                for part in parts
                for made in tessellation.shade(part, assembly.levels, bound, launcher)
            )
        if geometry := self.geometry:
            parts = (
                made
                for part in parts
                for made in geometry.shade(part, stream, assembly.first_provokes, bound, launcher)
            )
        return parts

    def _check(self, mode: Mode) -> None:
        """Refuse primitives of a kind that the next stage does not take."""
        if self.tessellation and mode is not Mode.PATCHES:
            raise UsageError(f'a program that tessellates needs mode="patches", not "{mode}"')
        if mode is Mode.PATCHES and not self.tessellation:
            raise UsageError('mode="patches" needs a tessellation evaluation shader')
        if not self.geometry:
            return
        if self.tessellation:
            source, given = (
                "the tessellator makes",
                _PRIMITIVE_NAMES[self.tessellation.tessellator.corners],
            )
        else:
            source, given = f'mode="{mode}" makes', _PRIMITIVE_NAMES[corners_of(mode)]
            given = "quads" if mode.triangles_per_primitive > 1 else given
        wanted = _PRIMITIVE_NAMES[self.geometry.shader.module.vertex_count(Storage.INPUT) or 1]
        if given != wanted:
            raise UsageError(f"the geometry shader takes {wanted}, but {source} {given}")
