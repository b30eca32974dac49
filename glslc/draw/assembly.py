"""Group vertices into points, lines, triangles or patches (OpenGL 4.6, section 10.1)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.draw.kernels import Launcher, integers
from glslc.draw.primitives import Primitives
from glslc.draw.state import Mode

PER_GROUP = 4096  # The primitives that one workgroup takes.


class _Pattern(NamedTuple):
    """The primitives that one step of a mode adds, as places from the first vertex of the step."""

    corners: list[tuple[int, ...]]
    step: int  # How many vertices further on the next step begins.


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
    return _assemble_runs(launcher, mode, indices, restarts, _Pattern(pattern, step))


def _assemble_runs(
    launcher: Launcher,
    mode: Mode,
    indices: NDArray[np.int32],
    restarts: NDArray[np.intp] | None,
    two_primitives: _Pattern,
) -> Primitives:
    """Count the primitives of each run, and have `assemble.glsl` list them."""
    pattern, step = two_primitives
    edges = np.concatenate([[0], [] if restarts is None else restarts, [len(indices)]])
    starts, lengths = edges[:-1].astype(np.int32), np.diff(edges).astype(np.int32)
    if mode is Mode.TRIANGLE_STRIP_ADJACENCY:
        lengths &= ~1  # An odd vertex at the end is ignored.
    counts = _counts(mode, lengths, step)
    (runs,), total = counts.nonzero(), int(counts.sum())
    firsts = (counts.cumsum(dtype=np.int32) - counts)[runs]
    leading = firsts.searchsorted(np.arange(0, total, PER_GROUP, dtype=np.int32), "right") - 1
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
    kernel = launcher.kernel("assemble.glsl", {"PER_GROUP": PER_GROUP, "CORNERS": len(pattern[0])})
    launcher.run(kernel, len(leading), arrays)
    return primitives


def _counts(mode: Mode, lengths: NDArray[np.int32], step: int) -> NDArray[np.int32]:
    """The primitives in runs of these lengths, if every `step` vertices add two."""
    if mode is Mode.LINE_LOOP:
        return lengths * (lengths > 1)
    least = step // 2 if mode is Mode.PATCHES else corners_of(mode)  # For the first primitive.
    if (together := mode.triangles_per_primitive) > 1:
        least = 4  # Half a quad is not drawn.
    steps = (lengths - least) // (step * together // 2) + 1
    return np.array(together * steps.clip(0), np.int32)
