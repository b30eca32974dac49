"""The fragment half of a draw: from shaded vertices, through the fragment shader, to pixels."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.fragments import Fragments
from glslc.draw.framebuffer import Framebuffer, apply_depth_test, write_colors
from glslc.frontend.link.locations import assign_slots
from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Interpolation
from glslc.ir.ssa.launch import DISCARDED, Words
from glslc.ir.tree.fragment_variables import PixelConvention, is_color_output
from glslc.ir.tree.nodes import Module
from glslc.ir.types import Base
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.values import DTYPES, from_words
from glslc.runtime.executable import Naming, Settings
from glslc.runtime.runnable import Runnable


class Channel(NamedTuple):
    """The scalar of a fragment output that fills one component at a location."""

    output: str
    word: int
    component: int
    base: Base


def color_channels(module: Module) -> dict[int, list[Channel]]:
    """The channels at each location. Outputs of index 1 only feed blending, which is absent."""
    outputs = [
        variable
        for variable in module.variables
        if is_color_output(variable) and not variable.qualifiers.layout.get("index")
    ]
    found: dict[int, list[Channel]] = {}
    for variable, slots in assign_slots(outputs).items():
        for word, (slot, base) in enumerate(zip(slots, variable.type.bases, strict=True)):
            channel = Channel(variable.name, word, slot.component, base)
            found.setdefault(slot.location, []).append(channel)
    return found


class FragmentStage:
    """A linked fragment shader, with where its inputs come from and its outputs go."""

    def __init__(self, shader: Runnable, varyings: Sequence[Varying]) -> None:
        self.shader = shader
        self.reads, writes = shader.executable.inputs, shader.executable.outputs
        self.routes = [varying for varying in varyings if varying.input in self.reads]
        self.colors = {
            location: written
            for location, channels in color_channels(shader.module).items()
            if (written := [channel for channel in channels if channel.output in writes])
        }
        # OpenGL 4.6, section 17.4.1. GLSL ES has a second draw buffer only with the extension.
        self.writes_every_color = "gl_FragColor" in writes and (
            not shader.module.es or "GL_EXT_draw_buffers" in shader.module.extensions
        )
        self.early_test = "early_fragment_tests" in shader.module.layout

    def shade(
        self,
        fragments: Fragments,
        vertices: Mapping[str, Words],
        target: Framebuffer,
        depth_test: bool,
        bound: Bound,
        settings: Settings,
    ) -> None:
        """Run the shader on a batch of fragments, test their depths and write their colours."""
        quads = fragments.quads
        pixels, live = quads.y * target.size[0] + quads.x, quads.covered.copy()
        if depth_test and self.early_test:
            live[live] = apply_depth_test(target, pixels[live], fragments.depth[live])
        inputs = self.interpolate(fragments, vertices) | self._builtins(fragments, target.size[1])
        inputs["gl_HelperInvocation"] = _column(~live)
        settings = settings._replace(naming=Naming("pixel", lambda at: [quads.x[at], quads.y[at]]))
        outputs = self.shader.execute(len(fragments), inputs, bound, settings)
        if DISCARDED in outputs:
            live &= outputs[DISCARDED][:, 0] == 0
        if depth_test and not self.early_test:
            own = outputs.get("gl_FragDepth")
            depth = fragments.depth if own is None else own.view(np.float32)[:, 0]
            live[live] = apply_depth_test(target, pixels[live], depth[live])
        rows = np.flatnonzero(live)
        for location, channels in self.colors.items():
            colors = _colors(channels, outputs).take(rows, axis=0)
            for each in {location, *target.colors} if self.writes_every_color else [location]:
                write_colors(target, each, pixels[rows], colors)

    def interpolate(self, fragments: Fragments, vertices: Mapping[str, Words]) -> dict[str, Words]:
        """The fragment shader's inputs, interpolated from the vertex shader's outputs."""
        inputs: dict[str, Words] = {}
        for route in self.routes:
            if route.input not in inputs:
                size = self.reads[route.input].size or 0
                inputs[route.input] = np.zeros((len(fragments), size), np.uint32)
            is_half, words = route.base is Base.FLOAT16, route.base.words
            how = route.interpolation if words == 1 else Interpolation.FLAT
            for word in range(words if route.output in vertices else 0):
                bits = vertices[route.output][:, route.output_word + word]
                if builtin(route.input).clamped:
                    bits = np.fmin(np.fmax(bits.view(np.float32), 0), 1).view(np.uint32)
                values = fragments.interpolate(bits, how, is_half)
                inputs[route.input][:, route.input_word + word] = values
        return inputs

    def _builtins(self, fragments: Fragments, height: int) -> dict[str, Words]:
        inputs = {}
        if memory := self.reads.get("gl_FragCoord"):
            from_top, centre = PixelConvention.of(memory.variable)
            x, y = fragments.quads.x, fragments.quads.y
            y = height - 1 - y if from_top else y
            with np.errstate(over="ignore"):
                columns = [x + centre, y + centre, fragments.depth, fragments.inverse_w]
                inputs["gl_FragCoord"] = np.stack(columns, axis=1, dtype=np.float32).view(np.uint32)
        if "gl_FrontFacing" in self.reads:
            inputs["gl_FrontFacing"] = _column(fragments.front_facing)
        if "gl_PrimitiveID" in self.reads:
            inputs["gl_PrimitiveID"] = _column(fragments.primitive)
        return inputs


def _column(values: NDArray[Any]) -> Words:
    return values.astype(np.uint32)[:, None]


def _colors(channels: list[Channel], outputs: Mapping[str, Words]) -> NDArray[Any]:
    """Four components for each fragment. Those that no output fills are (0, 0, 0, 1)."""
    first = channels[0]

    def values(channel: Channel, count: int) -> NDArray[Any]:
        return from_words(channel.base, outputs[channel.output][:, channel.word :][:, :count])

    if sum(channel.output == first.output for channel in channels) == 4:
        return values(first, 4)
    colors = np.full((len(outputs[first.output]), 4), (0, 0, 0, 1), DTYPES[first.base])
    for channel in channels:
        colors[:, channel.component] = values(channel, 1)[:, 0]
    return colors
