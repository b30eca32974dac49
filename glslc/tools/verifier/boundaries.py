"""Makes the inputs of each stage of a program from the outputs of the stage before it.

Every stage has the same number of rows, and takes its inputs from the four rows of the same quad.
So the quads of a trial do not depend on each other, and one can be set aside by itself.

    To a primitive or a patch   Each row has the vertices of its quad, starting with its own.
    From a control shader       Each row is a patch, which is evaluated at one invented coordinate.
    To a fragment shader        Three vertices make the triangle of `quads.py`.

The tessellator has no part, since no pass changes it. Stored reproducers depend on all of this.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import EMITTED, STREAM, Words
from glslc.ir.ssa.memory import Memory
from glslc.ir.stage import MAX_PATCH_VERTICES, Stage
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import UINT
from glslc.ir.varyings import Varying
from glslc.runtime.primitives import max_vertices
from glslc.runtime.runnable import Runnable
from glslc.tools.verifier.quads import interpolate
from glslc.tools.verifier.reference import QUAD

# An invented input that no shader reads. It stands for what a draw would decide: the size of the
# row's patch, and which of the vertices that a geometry shader emitted are rasterised.
CHOICE = Memory("gl_Choice", Storage.INPUT, 1, variable=Variable("gl_Choice", UINT, Storage.INPUT))
PATCH_SIZE, HELPER = "gl_PatchVerticesIn", "gl_HelperInvocation"


class Boundary(NamedTuple):
    """Two consecutive stages, and the scalars that pass between them."""

    producer: Runnable
    consumer: Runnable
    varyings: list[Varying]

    @property
    def provides(self) -> set[str]:
        """The consumer's inputs that come from here, and so are not invented."""
        return {PATCH_SIZE, *[route.input for route in self.varyings]}

    @property
    def chooses_patches(self) -> bool:
        """Whether a draw would group the vertices into patches here, of any size."""
        takes_patches = self.consumer.module.stage in (Stage.TESS_CONTROL, Stage.TESS_EVALUATION)
        return takes_patches and self.producer.module.stage is Stage.VERTEX

    def routes(self) -> Iterator[Varying]:
        """The varyings. Those of a per-vertex input are repeated at the words of each vertex."""
        for route in self.varyings:
            if memory := self.consumer.executable.inputs.get(route.input):
                for start in range(0, memory.size or 0, _vertex_words(memory)):
                    yield route._replace(input_word=start + route.input_word)

    def inputs(self, outputs: Mapping[str, Words], choices: Words) -> dict[str, Words]:
        """`outputs` and the result are indexed [trial][row][word], and `choices` [trial][row]."""
        total, rows = choices.shape
        flat = {name: words.reshape(total * rows, -1) for name, words in outputs.items()}
        quads = np.arange(0, total * rows, min(rows, QUAD))[:, None] + np.arange(QUAD) % rows
        if self.consumer.module.stage is not Stage.FRAGMENT:
            inputs = self._primitives(flat, quads, choices.ravel())
        elif self.producer.module.stage is Stage.GEOMETRY:
            inputs = self._fragments_of_emitted(flat, quads, choices.ravel())
        else:
            inputs = interpolate(self.varyings, self.consumer.executable.inputs, flat, quads[:, :3])
        return {
            name: words.reshape(total, -1, words[0].size)[:, :rows].copy()
            for name, words in inputs.items()
        }

    def _primitives(
        self, outputs: Mapping[str, Words], quads: NDArray[np.intp], choices: Words
    ) -> dict[str, Words]:
        reads, count = self.consumer.executable.inputs, len(choices)
        vertices = np.arange(self.consumer.module.vertex_count(Storage.INPUT) or 0)
        row = np.arange(count)[:, None]
        corners = quads[row * len(quads) // count, (row + vertices + vertices // QUAD) % QUAD]
        from_control = self.producer.module.vertex_count(Storage.OUTPUT)
        fixed = np.full(count, from_control or len(vertices), np.uint32)
        sizes = (patch_sizes(choices) if self.chooses_patches else fixed)[:, None]
        inputs = {PATCH_SIZE: sizes} if PATCH_SIZE in reads else {}
        writes = self.producer.executable.outputs
        for route in [each for each in self.varyings if each.input in reads]:
            memory = reads[route.input]
            words = inputs.setdefault(route.input, np.zeros((count, memory.size or 0), np.uint32))
            for word in range(route.base.words if route.output in outputs else 0):
                given, at = outputs[route.output], route.output_word + word
                if from_control:
                    sent = given[:, at :: _vertex_words(writes[route.output])]
                else:
                    sent = given[corners, at] * (vertices < sizes)
                by_vertex = words[:, route.input_word + word :: _vertex_words(memory)]
                by_vertex[:, : sent.shape[1]] = sent
        return inputs

    def _fragments_of_emitted(
        self, outputs: Mapping[str, Words], quads: NDArray[np.intp], choices: Words
    ) -> dict[str, Words]:
        """A quad whose rows emitted nothing has no fragments, so its lanes run as helpers."""
        room = max_vertices(self.producer.module)
        if not room:
            return {HELPER: np.ones((len(choices), 1), np.uint32)}
        vertices = {name: words.reshape(len(choices) * room, -1) for name, words in outputs.items()}
        places = (quads[:, :, None] * room + np.arange(room)).reshape(len(quads), -1)
        is_drawn = ((vertices[EMITTED] > 0) & (vertices[STREAM] == 0)).ravel()[places]
        counts = is_drawn.sum(axis=1, keepdims=True)
        drawn_first = np.take_along_axis(places, np.argsort(~is_drawn, kind="stable"), axis=1)
        chosen = choices[quads[:, :3]] % np.maximum(counts, 1)
        triangles = np.take_along_axis(drawn_first, chosen, axis=1)
        inputs = interpolate(self.varyings, self.consumer.executable.inputs, vertices, triangles)
        return inputs | {HELPER: (counts == 0).repeat(QUAD, 0).astype(np.uint32)}


def patch_sizes(choices: Words) -> Words:
    """Invented numbers are mostly small, so most patches are nearly full."""
    return np.asarray(MAX_PATCH_VERTICES - choices % MAX_PATCH_VERTICES, np.uint32)


def _vertex_words(memory: Memory) -> int:
    return memory.variable.vertex_words if memory.variable else memory.size or 1
