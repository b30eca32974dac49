"""Feeds a shader that reads whole primitives: a control, evaluation or geometry shader."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.draw.primitives import Shaded
from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import CORNERS, Words
from glslc.ir.ssa.memory import MAX_BYTES
from glslc.ir.varyings import Varying
from glslc.runtime.runnable import Runnable

WORDS_AT_ONCE = 1 << 23  # About the most that one launch writes, if it can be divided.


class PrimitiveStage:
    """A linked shader that reads whole primitives, and the varyings that feed it."""

    def __init__(self, shader: Runnable, varyings: Sequence[Varying]) -> None:
        self.shader, self.reads = shader, shader.executable.inputs
        # For each input and each output that feeds it, the words of the two that correspond.
        self._routes: dict[str, dict[str, list[tuple[int, int]]]] = {}
        for each in varyings:
            if each.input in self.reads:
                pairs = self._routes.setdefault(each.input, {}).setdefault(each.output, [])
                words = range(each.base.words)
                pairs += [(each.input_word + n, each.output_word + n) for n in words]

    def receive(self, outputs: Mapping[str, Words], per_vertex: bool = True) -> dict[str, Words]:
        """The inputs that these outputs of the earlier stage feed, with the same rows.

        Gives either the `per_vertex` inputs, or those of the whole patch.
        """
        inputs = {}
        for name, sources in self._routes.items():
            variable = self.reads[name].variable
            given = [(outputs[n], pairs) for n, pairs in sources.items() if n in outputs]
            if variable and variable.per_vertex == per_vertex and given:
                inputs[name] = _rearranged(given, variable.vertex_words)
        return inputs

    def in_parts(
        self, shaded: Shaded, output_words: int
    ) -> Iterator[tuple[dict[str, Words], NDArray[np.int32]]]:
        """The inputs of some primitives at a time, and their gl_PrimitiveID.

        The vertices stay where they are, and `CORNERS` says which make each primitive. The stage
        writes `output_words` for each primitive.
        """
        (primitives, identities), vertices = shaded.flattened(), self.receive(shaded.outputs)
        if any(each.nbytes >= MAX_BYTES for each in vertices.values()):
            raise UsageError("a draw is limited to 4 GB for each varying")
        step = max(WORDS_AT_ONCE // max(output_words, 1), 1)
        for start in range(0, len(primitives), step):
            some = slice(start, start + step)
            yield {**vertices, CORNERS: primitives[some].view(np.uint32)}, identities[some]


def column(numbers: NDArray[Any] | Sequence[int]) -> Words:
    """Integers as the rows of an input."""
    return np.asarray(numbers, np.int32).view(np.uint32)[:, None]


def _rearranged(given: list[tuple[Words, list[tuple[int, int]]]], size: int) -> Words:
    """Rows of `size` words, copied from outputs by (to, from) pairs unless one already fits."""
    (first, pairs), *others = given
    if not others and first.shape[1] == size and all(to == source for to, source in pairs):
        return first
    rows = np.zeros((len(first), size), np.uint32)
    for words, pairs in given:
        for to, source in pairs:
            rows[:, to] = words[:, source]
    return rows
