"""Takes queued quads through the fragment shader to the framebuffer, with `shade.glsl`."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.framebuffer import Framebuffer, layer_of
from glslc.draw.geometry import Geometry
from glslc.draw.kernels import Arrays, Launcher, Macros, compiled, macros_of_tests, source
from glslc.draw.rasteriser import Round
from glslc.draw.splice import INPUT_HEADER, OUTPUT_HEADER
from glslc.draw.state import ONE_MINUS, Blend, Equation, Factor, State, blend_functions
from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import DISCARDED
from glslc.ir.stage import ADVANCED_BLENDS
from glslc.ir.tree.nodes import Module
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Executable, Naming

QUADS_APART = 1 << 14  # About how many go to one launch of a shader that runs on its own.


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
        self.invocations = target.samples if stage.per_sample else 1
        self.target, self.arrays = target, {}
        outputs = stage.ports.outputs
        self.macros = {
            **macros_of_tests(state, target.samples, not self.tests_early),
            "LANES": stage.lanes,
            "PER_SAMPLE": self.invocations > 1,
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

    def shade(self, geometry: Geometry, rounds: Iterable[Round]) -> None:
        """Shade the quads of this geometry, and merge them into the framebuffer."""
        stage, launcher = self.stage, self.launcher
        definitions, sent = stage.glsl(geometry, self.state)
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
            f"Attachment{n}": layer_of(self.target, each.samples, geometry.layer)
            for n, each in enumerate(self.attachments)
        }
        for jobs, found in rounds:
            arrays = {**found, **sent, **images, **self.arrays}
            if stage.is_watched:
                self._shade_apart(jobs, arrays, *kernels)
            else:
                launcher.run(kernels[0], len(jobs), arrays, self.bound)

    def _shade_apart(
        self, jobs: NDArray[Any], arrays: Arrays, interpolate: Executable, merge: Executable
    ) -> None:
        """Run the shader as rows of its own, between the two halves of the kernel."""
        lanes, words = self.stage.lanes, self.stage.ports.input_words
        rows = -(-4 * jobs["quads"] // lanes) * lanes * self.invocations
        parts = (rows.cumsum() - rows) // (4 * QUADS_APART)
        for part in np.unique(parts[rows > 0]):
            some, taken = jobs.copy(), rows * (parts == part)
            some["quads"] *= parts == part
            some["first_row"] = taken.cumsum() - taken
            inputs = np.empty((taken.sum(), INPUT_HEADER + words), np.uint32)
            arrays = {**arrays, "Jobs": some, "FragmentInputs": inputs}
            self.launcher.run(interpolate, len(some), arrays)
            turns = _turns(inputs) if self.stage.colors.fetches else [None]
            for number, waits in enumerate(turns):
                if number:
                    self.launcher.run(interpolate, len(some), arrays)
                if waits is not None:
                    inputs[waits, 0] = 1
                outputs = self._run(inputs)
                self.launcher.run(merge, len(some), {**arrays, "FragmentOutputs": outputs})

    def _run(self, inputs: NDArray[np.uint32]) -> NDArray[np.uint32]:
        """The struct of outputs for each struct of inputs."""
        ports, shader = self.stage.ports, self.stage.shader
        is_helper, piece, pixel = inputs[:, :INPUT_HEADER].T
        order = np.arange(len(inputs))
        if not self.stage.has_subgroups:  # Reports and printing follow the order of the primitives.
            quads = np.lexsort([pixel[::4], piece[::4]])
            is_empty = is_helper.reshape(-1, 4).all(axis=1)
            order = order.reshape(-1, 4)[quads[~is_empty[quads]]].ravel()
        words, pixel = inputs[order, INPUT_HEADER:], pixel[order]
        rows = {name: words[:, port.start : port.stop] for name, port in ports.inputs.items()}
        rows["gl_HelperInvocation"] = is_helper[order, None]
        naming = Naming("pixel", lambda at: [pixel[at] & 0xFFFF, pixel[at] >> 16])
        with self.launcher.launching(shader.executable) as settings:
            results = shader.execute(len(order), rows, self.bound, settings._replace(naming=naming))
        outputs = np.zeros((len(inputs), OUTPUT_HEADER + ports.output_words), np.uint32)
        outputs[:, :OUTPUT_HEADER] = 1  # The rows that were left out are helpers.
        outputs[order, :OUTPUT_HEADER] = results.get(DISCARDED, 0)
        for name, port in ports.outputs.items():
            outputs[order, OUTPUT_HEADER + port.start : OUTPUT_HEADER + port.stop] = results[name]
        return outputs


def _turns(inputs: NDArray[np.uint32]) -> Iterator[NDArray[np.bool_] | None]:
    """For each turn, the rows that are helpers in it. No two of the others have the same pixel."""
    is_helper, _, pixels = inputs[:, :INPUT_HEADER].T.copy()
    left = np.flatnonzero(is_helper == 0)
    while len(left):
        first = np.unique(pixels[left], return_index=True)[1]
        waits = np.ones(len(inputs), np.bool_)
        waits[left[first]] = False
        yield waits
        left = np.delete(left, first)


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
