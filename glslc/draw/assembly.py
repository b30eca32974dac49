"""Group vertices into points, lines, triangles or patches (OpenGL 4.6, section 10.1)."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from glslc.draw.kernels import Arrays, Launcher, integers
from glslc.draw.state import Mode
from glslc.ir.ssa.launch import Words

Primitives: TypeAlias = NDArray[np.int32]  # The row of each vertex, as [primitive, corner].

SPAN = 4096  # The primitives or vertices that one workgroup takes.


class _Pattern(NamedTuple):
    """The primitives that one step of a mode adds, as places from the first vertex of the step."""

    corners: list[tuple[int, ...]]
    step: int


_HUB = -1  # Stands for the first vertex of a fan, here and in `assemble.glsl`.
# OpenGL's provoking vertex, which gives flat varyings their value, is the last of each primitive.
_PATTERNS = {
    Mode.POINTS: _Pattern([(0,)], 1),
    Mode.LINES: _Pattern([(0, 1)], 2),
    Mode.LINE_STRIP: _Pattern([(0, 1)], 1),
    Mode.LINE_LOOP: _Pattern([(0, 1)], 1),
    Mode.TRIANGLES: _Pattern([(0, 1, 2)], 3),
    Mode.STRIP: _Pattern([(0, 1, 2), (2, 1, 3)], 2),  # Every other one is flipped, for its winding.
    Mode.FAN: _Pattern([(_HUB, 1, 2)], 1),
    Mode.QUADS: _Pattern([(0, 1, 3), (1, 2, 3)], 4),
    Mode.QUAD_STRIP: _Pattern([(0, 1, 3), (2, 0, 3)], 2),
    Mode.LINES_ADJACENCY: _Pattern([(0, 1, 2, 3)], 4),
    Mode.LINE_STRIP_ADJACENCY: _Pattern([(0, 1, 2, 3)], 1),
    Mode.TRIANGLES_ADJACENCY: _Pattern([(0, 1, 2, 3, 4, 5)], 6),
    Mode.TRIANGLE_STRIP_ADJACENCY: _Pattern([(0, -2, 2, 6, 4, 3), (4, 0, 2, 5, 6, 8)], 4),
}
# Vulkan's is the first.
_FIRST_PROVOKES = _PATTERNS | {
    Mode.STRIP: _Pattern([(0, 1, 2), (1, 3, 2)], 2),
    Mode.FAN: _Pattern([(1, 2, _HUB)], 1),
    Mode.QUADS: _Pattern([(0, 1, 2), (0, 2, 3)], 4),
    Mode.QUAD_STRIP: _Pattern([(0, 1, 3), (0, 3, 2)], 2),
    Mode.TRIANGLE_STRIP_ADJACENCY: _Pattern([(0, -2, 2, 6, 4, 3), (2, 5, 6, 8, 4, 0)], 4),
}


def corners_of(mode: Mode) -> int:
    """How many vertices a primitive has, with any neighbours. That of a patch may be any number."""
    return len(_PATTERNS[mode].corners[0])


def assemble(
    launcher: Launcher,
    mode: Mode,
    indices: NDArray[np.int32],
    restarts: NDArray[np.intp] | None = None,
    first_provokes: bool = False,
    patch_vertices: int = 3,
    with_adjacency: bool = True,
) -> Primitives:
    """The vertices of each primitive. Those left over at the end of a run are ignored.

    A new run, such as a new strip, begins at each of the places in `restarts`. Only a geometry
    shader sees the neighbours of a primitive, so they are left out unless `with_adjacency`.
    """
    patch = _Pattern([tuple(range(patch_vertices))], patch_vertices)
    pattern, step = (_FIRST_PROVOKES if first_provokes else _PATTERNS).get(mode, patch)
    if mode.endswith("adjacency") and not with_adjacency:
        pattern = [each[1:3] if len(each) == 4 else each[::2] for each in pattern]
    if restarts is None and pattern == [tuple(range(step))]:  # The indices serve as they are.
        return indices[: len(indices) // step * step].reshape(-1, step)
    if len(pattern) == 1:  # The kernel takes two primitives to a step.
        second = tuple([place if place == _HUB else place + step for place in pattern[0]])
        pattern, step = [pattern[0], second], 2 * step

    edges = np.concatenate([[0], [] if restarts is None else restarts, [len(indices)]])
    starts, lengths = edges[:-1].astype(np.int32), np.diff(edges).astype(np.int32)
    if mode is Mode.TRIANGLE_STRIP_ADJACENCY:
        lengths &= ~1
    counts = _counts(mode, lengths, step, patch_vertices)
    (runs,), total = counts.nonzero(), int(counts.sum())
    firsts = (counts.cumsum(dtype=np.int32) - counts)[runs]
    leading = firsts.searchsorted(np.arange(0, total, SPAN, dtype=np.int32), "right") - 1
    primitives = np.empty((total, len(pattern[0])), np.int32)
    arrays = {
        "pattern": np.array(pattern, np.int32),
        "step": integers(step),
        "is_loop": integers(mode is Mode.LINE_LOOP),
        "Order": indices,
        "Starts": starts[runs],
        "Lengths": lengths[runs],
        "Firsts": firsts,
        "Leading": leading.astype(np.int32),
        "Assembled": primitives,
    }
    kernel = launcher.kernel("assemble.glsl", {"SPAN": SPAN, "CORNERS": len(pattern[0])})
    launcher.run(kernel, len(leading), arrays)
    return primitives


def _counts(
    mode: Mode, lengths: NDArray[np.int32], step: int, patch_vertices: int
) -> NDArray[np.int32]:
    """The primitives in runs of these lengths, if every `step` vertices add two."""
    if mode is Mode.LINE_LOOP:
        return lengths * (lengths > 1)
    least = patch_vertices if mode is Mode.PATCHES else corners_of(mode)
    if (together := mode.triangles_per_primitive) > 1:
        least = 4  # Half a quad is not drawn.
    steps = (lengths - least) // (step * together // 2) + 1
    return np.array(together * steps.clip(0), np.int32)


def assemble_emitted(
    launcher: Launcher,
    emitted: Words,
    streams: Words,
    stream: int,
    corners: int,
    first_provokes: bool,
) -> Primitives:
    """The primitives of one stream of a geometry shader, given its `EMITTED` and `STREAM` rows."""
    kernel = launcher.kernel("strips.glsl", {"SPAN": SPAN, "CORNERS": corners})
    counts, primitives = (
        np.empty(-(-len(emitted) // SPAN), np.int32),
        np.empty((0, corners), np.int32),
    )
    arrays: Arrays = {
        "stream": integers(stream),
        "first_provokes": integers(first_provokes),
        "Emitted": emitted,
        "Streams": streams,
    }
    launcher.run(kernel, len(counts), {**arrays, "Places": counts, "Assembled": primitives})
    primitives = np.empty((counts.sum(), corners), np.int32)
    places = counts.cumsum(dtype=np.int32) - counts
    launcher.run(kernel, len(counts), {**arrays, "Places": places, "Assembled": primitives})
    return primitives
