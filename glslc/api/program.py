"""A vertex and a fragment shader, linked and ready to draw."""

import time
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.api.shader import Shader
from glslc.api.shield import shielded
from glslc.api.webgl import in_one_language
from glslc.compiler.linking import link_stages, pack_stages
from glslc.draw.assembly import Mode, assemble
from glslc.draw.fragment_stage import FragmentStage, color_channels
from glslc.draw.fragments import rasterise
from glslc.draw.framebuffer import Framebuffer
from glslc.frontend.link import match, merge
from glslc.ir.errors import Timeout, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Words
from glslc.ir.types import Numeric
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bindings import Buffers, Uniforms
from glslc.runtime.binding.inputs import Inputs
from glslc.runtime.executable import Engine, Naming, Settings


@shielded
def link(vertex: Shader | Sequence[Shader], fragment: Shader | Sequence[Shader]) -> "Program":
    """Check and optimise two stages together, leaving the given shaders as they are.

    A stage may have several sources, and takes the options of the first. Raises `CompileError`.
    """
    stages = join(vertex), join(fragment)
    modules = in_one_language([stage.module for stage in stages])
    producer, consumer = (
        Shader(module, stage.options, stage.warnings)
        for module, stage in zip(modules, stages, strict=True)
    )
    varyings = match(producer.module, consumer.module, warnings=consumer.warnings)
    return Program(*link_stages(producer, consumer, varyings))


def join(sources: Shader | Sequence[Shader]) -> Shader:
    """The sources of one stage as one shader. Raises `CompileError`."""
    shaders = list(sources) if isinstance(sources, list | tuple) else [sources]
    checked = [shader for shader in shaders if isinstance(shader, Shader)]
    if not shaders or len(checked) < len(shaders):
        raise UsageError(
            "a stage is a Shader from `glslc.compile` or `glslc.load`, or a list of them"
        )
    warnings = [warning for shader in checked for warning in shader.warnings]
    module = merge([shader.module for shader in checked], warnings)
    return Shader(module, checked[0].options, warnings)


class Program:
    """Two linked stages. Make one with `glslc.link`.

    Public: `vertex`, `fragment`, `locations` and `draw`. Every other member is internal.
    """

    def __init__(self, vertex: Shader, fragment: Shader, varyings: list[Varying]) -> None:
        self.vertex = vertex
        self.fragment = fragment
        self.varyings = varyings  # The scalars that still pass between the stages.
        self._packed: dict[frozenset[str], tuple[Shader, FragmentStage]] = {}

    def __repr__(self) -> str:
        return f"<glslc.Program {self.vertex.module.file} + {self.fragment.module.file}>"

    @property
    def locations(self) -> dict[str, int]:
        """The first location of each colour output, which is its key in `Framebuffer.colors`."""
        by_location = sorted(color_channels(self.fragment.module).items(), reverse=True)
        return {channel.output: at for at, channels in by_location for channel in channels}

    def _stages(self, aliased: frozenset[str] = frozenset()) -> tuple[Shader, FragmentStage]:
        """The stages as they are drawn with, when these `readonly` blocks may change."""
        if aliased not in self._packed:
            linked = self.vertex, self.fragment, self.varyings
            if aliased and self.vertex.linked_from:
                vertex, fragment, matched = self.vertex.linked_from
                linked = link_stages(vertex.aliasing(aliased), fragment.aliasing(aliased), matched)
            vertex, fragment, varyings = pack_stages(*linked)
            self._packed[aliased] = vertex, FragmentStage(fragment, varyings)
        return self._packed[aliased]

    @cached_property
    def _watched_stages(self) -> tuple[Shader, FragmentStage]:
        from glslc.debug.watched import watched_stages

        vertex, fragment, varyings = watched_stages(self.vertex, self.fragment)
        return vertex, FragmentStage(fragment, varyings)

    @shielded
    def draw(
        self,
        size: Sequence[int] | Framebuffer,
        inputs: Inputs | None = None,
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        indices: ArrayLike | None = None,
        mode: str = "triangles",
        count: int | None = None,
        instances: int = 1,
        depth_test: bool = False,
        clip_planes: Mapping[int, Sequence[float]] | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: bool = False,
    ) -> NDArray[Any]:
        """Draw triangles, and give the image at location 0 as [y][x][rgba].

        `size` is (width, height), for a new float32 image of zeros, or a Framebuffer to draw over,
        which also receives the other outputs and the depths. The inputs have a row for each
        vertex, or there are `count` vertices; a vector with too few components is filled from
        (0, 0, 0, 1). `mode` is triangles, strip, fan, quads or quad_strip. With `depth_test`, a
        fragment is kept only if it is nearer than those before it.

        Each gl_ClipDistance that the shader writes clips, or only those numbered in `clip_planes`
        if that is given. A shader that writes none is clipped by the planes themselves.
        """
        target = size if isinstance(size, Framebuffer) else Framebuffer(size)
        if mode not in list(Mode):
            raise UsageError(f"mode must be one of {', '.join(Mode)}, not {mode!r}")
        if not isinstance(instances, int | np.integer) or instances < 0:
            raise UsageError(f"instances must be a count, not {instances!r}")
        settings = Settings.of(engine, threads, timeout, check)
        watched = self.vertex.is_watched(settings) or self.fragment.is_watched(settings)
        bound = self.vertex.bindings.bind(uniforms, buffers)
        vertices = self._fetch(inputs, indices, count)
        numbers = vertices.rows.get("gl_VertexID", np.arange(vertices.total)).ravel()
        settings = settings._replace(naming=Naming("vertex", lambda rows: [numbers[rows]]))
        triangles, halves = assemble(Mode(mode), vertices.order), Mode(mode).triangles_per_primitive
        stages = self._watched_stages if watched else self._stages(bound.aliased)
        vertex_stage, fragment_stage = stages
        check_time = partial(_check_time, settings)
        for instance in range(instances if len(triangles) else 0):
            number = np.full((1, 1), instance, np.uint32)
            rows = {"gl_InstanceID": number, "gl_InstanceIndex": number, **vertices.rows}
            shaded = vertex_stage.execute(vertices.total, rows, bound, settings)
            positions = _floats(shaded, "gl_Position", np.zeros((vertices.total, 4), np.float32))
            clip = _clip_distances(shaded, positions, clip_planes)
            cull = _floats(shaded, "gl_CullDistance", positions[:, :0])
            batches = rasterise(positions, triangles, target.size, clip, cull, halves, check_time)
            for fragments in batches:
                fragment_stage.shade(fragments, shaded, target, depth_test, bound, settings)
        image = target.color()
        return image if target is size else image.astype(np.float32, copy=False)

    def _fetch(
        self, inputs: Inputs | None, indices: ArrayLike | None, count: int | None
    ) -> "_Vertices":
        """Only the vertices that are drawn are shaded, and each of them once."""
        if isinstance(inputs, Mapping):
            declared = self.vertex.declared(Storage.INPUT)
            inputs = {
                name: _filled(value, declared[name].type) if name in declared else value
                for name, value in inputs.items()
            }
        total, rows = self.vertex.rows(inputs, count)
        if indices is None and count is None and total == 1:
            raise UsageError("no input has a row for each vertex: give their number in `count`")
        if indices is None:
            return _Vertices(total, rows, np.arange(total))
        limit = total if count or any(len(words) > 1 for words in rows.values()) else 1 << 31
        used, order = np.unique(_checked_indices(indices, limit), return_inverse=True)
        rows = {name: words[used] if len(words) > 1 else words for name, words in rows.items()}
        ids = used.astype(np.uint32)[:, None]
        return _Vertices(len(used), {"gl_VertexID": ids, "gl_VertexIndex": ids, **rows}, order)


class _Vertices(NamedTuple):
    total: int
    rows: dict[str, Words]
    order: NDArray[np.intp]  # Rows, as the triangles name them.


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
    """Rows of too few components, as OpenGL's vertex fetch completes them."""
    if not (isinstance(type, Numeric) and type.is_vector):
        return value
    try:
        given = np.asarray(value)
    except ValueError:
        return value  # Packing will say what is wrong with it.
    if given.ndim != 2 or given.shape[1] >= type.rows or given.dtype.kind not in "iuf":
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
    """A draw may be long through many short launches, none of which looks at the clock."""
    if time.monotonic() > settings.deadline:
        raise Timeout("the draw timed out")
