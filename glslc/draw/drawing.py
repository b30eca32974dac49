"""A draw call: shades the vertices, then rasterises the triangles and shades their fragments."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.compiler.compilation import Stages
from glslc.compiler.linking import link_stages, link_with_aliasing, pack_stages
from glslc.debug.debuggable import Debuggable
from glslc.draw.assembly import Mode, assemble
from glslc.draw.fragment_stage import FragmentStage
from glslc.draw.fragments import rasterise
from glslc.draw.framebuffer import Framebuffer
from glslc.ir.errors import Timeout, UsageError
from glslc.ir.ssa.launch import Words
from glslc.ir.types import Numeric
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.values import exact_array
from glslc.runtime.executable import Naming, Settings
from glslc.runtime.inputs import Inputs
from glslc.runtime.runnable import Runnable


class Draw(NamedTuple):
    """The arguments of `Program.draw` that say which triangles to draw, and how."""

    inputs: Inputs | None
    indices: ArrayLike | None
    vertex_count: int | None
    mode: Mode
    instances: int
    depth_test: bool
    clip_planes: Mapping[int, Sequence[float]] | None


class _Shaders(NamedTuple):
    vertex: Runnable
    fragment: FragmentStage


class Drawable:
    """The stages of a program, linked, and the variants of them that its draws have needed."""

    def __init__(self, matched: Stages) -> None:
        self.matched = matched
        self.linked = link_stages(matched)
        self.stages = [Debuggable(stage) for stage in self.linked.compilations]
        self._variants: dict[frozenset[str], _Shaders] = {}  # By the blocks that are aliased.

    def _packed(self, aliased: frozenset[str]) -> _Shaders:
        """The stages with their varyings packed, for when other names may write these blocks."""
        if aliased not in self._variants:
            linked = link_with_aliasing(self.matched, aliased) if aliased else self.linked
            (vertex, fragment), (varyings,) = pack_stages(linked)
            shaders = _Shaders(Runnable(vertex), FragmentStage(Runnable(fragment), varyings))
            self._variants[aliased] = shaders
        return self._variants[aliased]

    @cached_property
    def _watched(self) -> _Shaders:
        from glslc.debug.watched import watched_stages  # The debugger is slow to import.

        vertex, fragment = watched_stages(self.matched, self.linked, self.stages[-1].consumed)
        return _Shaders(vertex, FragmentStage(fragment, self.matched.varyings[-1]))

    def draw(self, call: Draw, target: Framebuffer, bound: Bound, settings: Settings) -> None:
        """Draw every instance into `target`."""
        watched = any(stage.is_watched(settings) for stage in self.stages)
        vertices = _fetch(self.stages[0], call.inputs, call.indices, call.vertex_count)
        numbers = vertices.rows.get("gl_VertexID", np.arange(vertices.total)).ravel()
        settings = settings._replace(naming=Naming("vertex", lambda rows: [numbers[rows]]))
        triangles, halves = assemble(call.mode, vertices.order), call.mode.triangles_per_primitive
        vertex_stage, fragment_stage = self._watched if watched else self._packed(bound.aliased)
        check_time = partial(_check_time, settings)
        for instance in range(call.instances if len(triangles) else 0):
            number = np.full((1, 1), instance, np.uint32)
            rows = {"gl_InstanceID": number, "gl_InstanceIndex": number, **vertices.rows}
            shaded = vertex_stage.execute(vertices.total, rows, bound, settings)
            positions = _floats(shaded, "gl_Position", np.zeros((vertices.total, 4), np.float32))
            clip = _clip_distances(shaded, positions, call.clip_planes)
            cull = _floats(shaded, "gl_CullDistance", positions[:, :0])
            batches = rasterise(positions, triangles, target.size, clip, cull, halves, check_time)
            for fragments in batches:
                fragment_stage.shade(fragments, shaded, target, call.depth_test, bound, settings)


class _Vertices(NamedTuple):
    total: int
    rows: dict[str, Words]
    order: NDArray[np.intp]  # The row of each vertex, in the order of drawing.


def _fetch(
    vertex: Runnable, inputs: Inputs | None, indices: ArrayLike | None, count: int | None
) -> _Vertices:
    """Gather the inputs of the vertices that are drawn, so that each is shaded only once."""
    if isinstance(inputs, Mapping):
        declared = vertex.inputs
        inputs = {
            name: _filled(value, declared[name].type) if name in declared else value
            for name, value in inputs.items()
        }
    total, rows = vertex.rows(inputs, count)
    if indices is None and count is None and total == 1:
        raise UsageError("no input has a row for each vertex: give their number in `count`")
    if indices is None:
        return _Vertices(total, rows, np.arange(total))
    limit = total if count or any(len(words) > 1 for words in rows.values()) else 1 << 31
    used, order = np.unique(_checked_indices(indices, limit), return_inverse=True)
    rows = {name: words[used] if len(words) > 1 else words for name, words in rows.items()}
    ids = used.astype(np.uint32)[:, None]
    return _Vertices(len(used), {"gl_VertexID": ids, "gl_VertexIndex": ids, **rows}, order)


def _checked_indices(indices: ArrayLike, limit: int) -> NDArray[np.intp]:
    wrong = UsageError(f"indices must be an array of integers from 0 to {limit - 1}")
    try:
        numbers = np.asarray(indices).ravel()
    except ValueError:
        raise wrong from None
    if numbers.size and not (
        numbers.dtype.kind in "iu" and 0 <= numbers.min() <= numbers.max() < limit
    ):
        raise wrong
    return numbers.astype(np.intp)


def _filled(value: object, type: object) -> object:
    """Complete vectors that have too few components from (0, 0, 0, 1), as OpenGL does."""
    if not (isinstance(type, Numeric) and type.is_vector):
        return value
    try:
        given = exact_array(value, type.base)
    except ValueError:
        return value  # Packing will say what is wrong with it.
    if given.ndim != 2 or given.shape[1] >= type.rows or given.dtype.kind not in "iufO":
        return given
    rows = np.full((len(given), type.rows), (0, 0, 0, 1)[: type.rows], given.dtype)
    rows[:, : given.shape[1]] = given
    return rows


def _floats(
    shaded: Mapping[str, Words], name: str, default: NDArray[np.float32]
) -> NDArray[np.float32]:
    return shaded[name].view(np.float32) if name in shaded else default


def _clip_distances(
    shaded: Mapping[str, Words],
    positions: NDArray[np.float32],
    planes: Mapping[int, Sequence[float]] | None,
) -> NDArray[np.float32]:
    written = _floats(shaded, "gl_ClipDistance", positions[:, :0])
    if planes is None:
        return written
    if not isinstance(planes, Mapping) or any(np.shape(plane) != (4,) for plane in planes.values()):
        raise UsageError(
            "clip_planes must be a dict of four numbers for each plane that is enabled"
        )
    if written.size or not planes:
        return written[:, [i for i in range(written.shape[1]) if i in planes]]
    points = _floats(shaded, "gl_ClipVertex", positions)
    with np.errstate(all="ignore"):
        return np.asarray((points[:, None] * list(planes.values())).sum(axis=2), np.float32)


def _check_time(settings: Settings) -> None:
    """Enforce the timeout between launches, since each may be too short to check it."""
    if time.monotonic() > settings.deadline:
        raise Timeout("the draw timed out")
