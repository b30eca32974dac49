"""Takes queued quads through the fragment shader to the framebuffer, with `shade.glsl`."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.framebuffer import Framebuffer, layer_of
from glslc.draw.kernels import Launcher, Macros, compiled, macros_of_tests, source
from glslc.draw.layers import Layer
from glslc.draw.rasteriser import Round
from glslc.draw.shading_apart import ShadingApart
from glslc.draw.state import ONE_MINUS, Blend, Equation, Factor, State, blend_functions
from glslc.ir.errors import UsageError
from glslc.ir.stage import ADVANCED_BLENDS
from glslc.ir.tree.nodes import Module
from glslc.runtime.binding.bound import Bound


class Shading:
    """Shades the rounds of one draw."""

    def __init__(
        self,
        stage: FragmentStage,
        state: State,
        target: Framebuffer,
        bound: Bound,
        launcher: Launcher,
    ) -> None:
        self.stage, self.state, self.bound, self.launcher = stage, state, bound, launcher
        self.attachments = stage.colors.attach(target)
        self.tests_early = stage.tests_early(state, target.samples)
        # Whether a fragment that passes the tests leaves no trace of those before it.
        self.is_opaque = self.tests_early and target.samples == 1 and state.blend is None
        self.is_opaque &= stage.is_unobserved and not stage.may_drop_samples
        self.is_opaque &= not stage.colors.fetches
        invocations = target.samples if stage.per_sample else 1
        self.apart = ShadingApart(stage, invocations, bound, launcher)
        self.target, self.arrays = target, {}
        outputs = stage.ports.outputs
        self.macros = {
            **macros_of_tests(state, target.samples, not self.tests_early),
            "LANES": stage.lanes,
            "PER_SAMPLE": invocations > 1,
            "OPAQUE": self.is_opaque,
            "FETCHES": stage.colors.fetches,
            "INPUT_WORDS": stage.ports.input_words,
            "OUTPUT_WORDS": stage.ports.output_words,
            "COLOR_MASK": sum([on << n for n, on in enumerate(state.color_mask)]),
        }
        if "gl_FragDepth" in outputs:
            self.macros["DEPTH_WORD"] = outputs["gl_FragDepth"].start
        if "gl_SampleMask" in outputs and target.samples > 1:
            self.macros["SAMPLE_MASK_WORD"] = outputs["gl_SampleMask"].start
        if state.blend:
            self.macros |= _blend_macros(state.blend, stage.shader.module)
            self.arrays["blend_constant"] = np.array(state.blend.constant, np.float32)

    def shade(self, layer: Layer, rounds: Iterable[Round]) -> None:
        """Shade the quads of this layer, and merge them into the framebuffer."""
        stage, launcher = self.stage, self.launcher
        definitions, sent = stage.inputs.glsl(layer, self.state)
        definitions += stage.colors.glsl(self.attachments, self.state)

        def text(interpolates: bool, merges: bool) -> str:
            halves = {"INTERPOLATES": interpolates, "MERGES": merges}
            return source("shade.glsl", self.macros | halves) + definitions

        if stage.is_watched:
            makers = [partial(compiled, text(n, not n), stage.lanes) for n in (True, False)]
        else:
            makers = [partial(stage.kernel, text(True, True))]
        kernels = [launcher.build(make) for make in makers]
        images = {
            f"Attachment{n}": layer_of(self.target, each.samples, layer.number)
            for n, each in enumerate(self.attachments)
        }
        for jobs, found in rounds:
            arrays = {**found, **sent, **images, **self.arrays}
            if stage.is_watched:
                self.apart.shade(jobs, arrays, *kernels)
            else:
                launcher.run(kernels[0], len(jobs), arrays, self.bound)


def _blend_macros(blend: Blend, shader: Module) -> Macros:
    color, alpha = [", ".join(each.name for each in f) for f in blend_functions(blend)]
    names = {**Factor.__members__, **Equation.__members__, "ONE_MINUS": ONE_MINUS}
    macros = {**names, "COLOR_BLEND": color, "ALPHA_BLEND": alpha}
    if blend.equation not in ADVANCED_BLENDS:
        return macros
    wanted = f"blend_support_{blend.equation}"
    if shader.output_layout.keys().isdisjoint([wanted, "blend_support_all_equations"]):
        raise UsageError(f"this equation needs 'layout({wanted}) out;' in the fragment shader")
    return {**macros, "ADVANCED_BLEND": blend.equation.upper()}
