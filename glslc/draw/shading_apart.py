"""Runs a fragment shader that is checked, printing or traced as a launch of its own.

Its probes need the rows of an ordinary launch, so it cannot be pasted into `shade.glsl`. One half
of that kernel interpolates its inputs into an array, and the other merges its outputs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.kernels import Arrays, Launcher
from glslc.draw.splice import INPUT_HEADER, OUTPUT_HEADER
from glslc.ir.ssa.launch import DISCARDED
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Executable, Naming

QUADS_APART = 1 << 14  # About how many go to one launch of the shader.


@dataclass(frozen=True, slots=True)
class ShadingApart:
    stage: FragmentStage
    invocations: int  # For each pixel.
    bound: Bound
    launcher: Launcher

    def shade(
        self, jobs: NDArray[Any], arrays: Arrays, interpolate: Executable, merge: Executable
    ) -> None:
        """Shade the queues of these jobs, a bounded number of quads at a time."""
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
                    inputs[waits, 0] = 1  # The word `is_helper`.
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
        results = self.launcher.execute(shader, len(order), rows, naming, self.bound)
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
