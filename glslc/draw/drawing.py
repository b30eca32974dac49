"""A draw call: shades the vertices, then rasterises the primitives and shades their fragments."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from numpy.typing import NDArray

from glslc.compiler.compilation import Stages
from glslc.compiler.linking import link_stages, link_with_aliasing, pack_stages
from glslc.debug.debuggable import Debuggable
from glslc.draw.capture import captured
from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.framebuffer import Framebuffer
from glslc.draw.kernels import Launcher
from glslc.draw.layers import ClipPlanes, by_layer
from glslc.draw.mesh import Mesh
from glslc.draw.rasteriser import Rasteriser
from glslc.draw.resolving import resolve
from glslc.draw.shading import Shading
from glslc.draw.state import Assembly, State
from glslc.draw.vertex_processing import VertexProcessing
from glslc.ir.errors import UsageError
from glslc.ir.stage import Stage
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Settings
from glslc.runtime.runnable import Runnable


class _Shaders(NamedTuple):
    """One variant of a program's stages: those before the rasteriser, and the one after it."""

    processing: VertexProcessing
    fragment: FragmentStage | None


class Drawable:
    """The stages of a program, and the variants of them that its draws have needed.

    `matched` are the stages with their varyings paired up, and `linked` the same stages optimised
    together. A draw runs a variant: normally one with its varyings packed, or else a *watched* one,
    which has probes for checks, printing, traces and coverage.
    """

    def __init__(self, matched: Stages) -> None:
        self.matched = matched
        self.linked = link_stages(matched)
        self.stages = [Debuggable(stage) for stage in self.linked.compilations]
        self.vulkan = any(stage.module.follows_vulkan for stage in self.stages)
        self.has_fragment = self.stages[-1].module.stage is Stage.FRAGMENT
        self._variants: dict[frozenset[str], _Shaders] = {}  # By the blocks that are aliased.

    def draw(
        self,
        mesh: Mesh,
        state: State,
        planes: ClipPlanes,
        target: Framebuffer,
        bound: Bound,
        settings: Settings,
    ) -> None:
        """Draw every instance into `target`."""
        target._top_first = self.vulkan
        processing, fragment = self._shaders_for(bound, settings)
        launcher = Launcher(settings)
        if not fragment:
            raise UsageError("this program has no fragment shader: use `capture`")
        parts = processing.run(mesh, state.assembly, self.stages[0], bound, launcher)
        shading = Shading(fragment, state, target, bound, launcher)
        # A texture that is also drawn into is read as it was before the draw.
        written_depth = [target.depth] if state.depth_write else []
        bound.snapshot_textures([*[each.samples for each in shading.attachments], *written_depth])
        rasteriser = Rasteriser(state, target, launcher, shading.tests_early, shading.is_opaque)
        first_provokes = state.assembly.first_provokes
        try:
            for part in parts:  # Each step does its work only when the next one asks for more.
                for layer in by_layer(part, planes, target.layers, first_provokes):
                    shading.shade(layer, rasteriser.rounds(layer))
        finally:
            for each in shading.attachments if target.samples > 1 else ():
                resolve(each.samples, target.color(each.location), each.format, settings)

    def capture(
        self, mesh: Mesh, assembly: Assembly, stream: int, bound: Bound, settings: Settings
    ) -> dict[str, NDArray[Any]]:
        """The outputs of the last stage before the rasteriser."""
        if self.has_fragment:
            return self._without_fragment.capture(mesh, assembly, stream, bound, settings)
        processing = self._shaders_for(bound, settings).processing
        parts = processing.run(mesh, assembly, self.stages[0], bound, Launcher(settings), stream)
        return captured(parts, self.stages[-1], stream)

    def _shaders_for(self, bound: Bound, settings: Settings) -> _Shaders:
        watched = any(stage.is_watched(settings) for stage in self.stages)
        return self._watched if watched else self._packed(bound.aliased)

    def _packed(self, aliased: frozenset[str]) -> _Shaders:
        """The stages with their varyings packed. The `aliased` blocks share memory with others."""
        if aliased not in self._variants:
            linked = link_with_aliasing(self.matched, aliased) if aliased else self.linked
            packed = pack_stages(linked)
            shaders = [Runnable(stage) for stage in packed.compilations]
            self._variants[aliased] = self._shaders(shaders, packed.varyings, is_watched=False)
        return self._variants[aliased]

    @cached_property
    def _watched(self) -> _Shaders:
        from glslc.debug.watched import watched_stages  # The debugger is slow to import.

        shaders = watched_stages(self.matched, self.linked, self.stages[-1].consumed)
        return self._shaders(shaders, self.matched.varyings, is_watched=True)

    def _shaders(
        self, shaders: Sequence[Runnable], varyings: Sequence[list[Varying]], is_watched: bool
    ) -> _Shaders:
        if not self.has_fragment:
            return _Shaders(VertexProcessing(shaders, varyings, is_watched), None)
        last = FragmentStage(shaders[-1], varyings[-1], self.matched.varyings[-1], is_watched)
        return _Shaders(VertexProcessing(shaders[:-1], varyings, is_watched), last)

    @cached_property
    def _without_fragment(self) -> "Drawable":
        """The other stages linked again, so that no output is lost to the fragment shader."""
        return Drawable(Stages(self.matched.compilations[:-1], self.matched.varyings[:-1]))
