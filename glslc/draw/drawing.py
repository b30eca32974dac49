"""A draw call: shades the vertices, then rasterises the primitives and shades their fragments."""

from functools import cached_property
from typing import NamedTuple

from glslc.compiler.compilation import Stages
from glslc.compiler.linking import link_stages, link_with_aliasing, pack_stages
from glslc.debug.debuggable import Debuggable
from glslc.draw.assembly import assemble
from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.framebuffer import Framebuffer
from glslc.draw.kernels import Launcher
from glslc.draw.rasteriser import Rasteriser
from glslc.draw.shading import Shading
from glslc.draw.state import State
from glslc.draw.vertices import Mesh, VertexStage
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Settings
from glslc.runtime.runnable import Runnable


class _Shaders(NamedTuple):
    vertex: VertexStage
    fragment: FragmentStage


class Drawable:
    """The stages of a program, linked, and the variants of them that its draws have needed."""

    def __init__(self, matched: Stages) -> None:
        self.matched = matched
        self.linked = link_stages(matched)
        self.stages = [Debuggable(stage) for stage in self.linked.compilations]
        self.vulkan = any(stage.module.follows_vulkan for stage in self.stages)
        self._variants: dict[frozenset[str], _Shaders] = {}  # By the blocks that are aliased.

    def _packed(self, aliased: frozenset[str]) -> _Shaders:
        """The stages with their varyings packed, for when other names may write these blocks."""
        if aliased not in self._variants:
            linked = link_with_aliasing(self.matched, aliased) if aliased else self.linked
            (vertex, fragment), (varyings,) = pack_stages(linked)
            last = FragmentStage(Runnable(fragment), varyings, self.matched.varyings[-1])
            self._variants[aliased] = _Shaders(VertexStage(Runnable(vertex)), last)
        return self._variants[aliased]

    @cached_property
    def _watched(self) -> _Shaders:
        from glslc.debug.watched import watched_stages  # The debugger is slow to import.

        vertex, fragment = watched_stages(self.matched, self.linked, self.stages[-1].consumed)
        varyings = self.matched.varyings[-1]
        last = FragmentStage(fragment, varyings, varyings, is_watched=True)
        return _Shaders(VertexStage(vertex, is_watched=True), last)

    def draw(
        self, mesh: Mesh, state: State, target: Framebuffer, bound: Bound, settings: Settings
    ) -> None:
        """Draw every instance into `target`."""
        target._top_first = self.vulkan
        watched = any(stage.is_watched(settings) for stage in self.stages)
        vertex, fragment = self._watched if watched else self._packed(bound.aliased)
        vertices, launcher = vertex.fetch(mesh, self.stages[0]), Launcher(settings)
        primitives = assemble(state.mode, vertices.order, vertices.restarts, state.first_provokes)
        shading = Shading(fragment, state, target, bound, launcher)
        written_depth = [target.depth] if state.depth_write else []
        bound.snapshot_textures([*shading.arrays.values(), *written_depth])
        rasteriser = Rasteriser(state, target, launcher, shading.tests_early, shading.is_opaque)
        try:
            for geometry in vertex.shade(vertices, primitives, mesh, bound, launcher):
                shading.shade(geometry, rasteriser.rounds(geometry))
        finally:
            for each in shading.attachments if target.samples > 1 else ():
                target.color(each.location)[:] = each.format.resolve(each.samples)
