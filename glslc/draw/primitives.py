"""What passes from each stage before the rasteriser to the next."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.assembly import Primitives
from glslc.draw.kernels import MAX_BYTES, Launcher
from glslc.ir.errors import UsageError
from glslc.ir.ssa.launch import CORNERS, Words
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Naming
from glslc.runtime.runnable import Runnable

WORDS_AT_ONCE = 1 << 23  # About the most that one launch writes, if it can be divided.


class Shaded(NamedTuple):
    """Some primitives, and the outputs of their vertices."""

    outputs: Mapping[str, Words]  # Each has a row for every vertex of every instance.
    rows: int
    primitives: Primitives  # Those of the first instance.
    instances: int = 1  # Each has the same primitives, made of the rows after the previous one's.
    identities: NDArray[np.int32] | None = None  # Their gl_PrimitiveID, if that is not their place.

    def flattened(self) -> tuple[Primitives, NDArray[np.int32]]:
        """The primitives of all the instances, and the gl_PrimitiveID of each."""
        count, corners = self.primitives.shape
        identities = (
            np.arange(count, dtype=np.int32) if self.identities is None else self.identities
        )
        if self.instances == 1:
            return self.primitives, identities
        starts = np.arange(self.instances, dtype=np.int32) * (self.rows // self.instances)
        primitives = (starts[:, None, None] + self.primitives).reshape(-1, corners)
        return primitives, np.tile(identities, self.instances)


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
        """The earlier stage's outputs, row for row, as the per-vertex inputs or as the others."""
        inputs = {}
        for name, sources in self._routes.items():
            variable = self.reads[name].variable
            given = [(outputs[n], pairs) for n, pairs in sources.items() if n in outputs]
            if variable and variable.per_vertex == per_vertex and given:
                inputs[name] = _rearranged(given, variable.vertex_words)
        return inputs

    def batches(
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

    def run(
        self,
        count: int,
        inputs: Mapping[str, Words],
        naming: Naming,
        bound: Bound,
        launcher: Launcher,
    ) -> dict[str, Words]:
        with launcher.launching(self.shader.executable) as settings:
            return self.shader.execute(count, inputs, bound, settings._replace(naming=naming))


def column(numbers: NDArray[Any] | Sequence[int]) -> Words:
    """Integers as the rows of an input."""
    return np.asarray(numbers, np.int32).view(np.uint32)[:, None]


def _rearranged(given: list[tuple[Words, list[tuple[int, int]]]], size: int) -> Words:
    (first, pairs), *others = given
    if not others and first.shape[1] == size and all(to == source for to, source in pairs):
        return first
    rows = np.zeros((len(first), size), np.uint32)
    for words, pairs in given:
        for to, source in pairs:
            rows[:, to] = words[:, source]
    return rows
