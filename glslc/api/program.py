"""The shaders of a graphics pipeline, linked and ready to draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from glslc.api.shader import Shader, compilation_of
from glslc.api.shield import shielded
from glslc.compiler.compilation import Compilation
from glslc.compiler.linking import match_stages
from glslc.compiler.recipes import Recipe, rebuild, recipes_of
from glslc.compiler.webgl import in_one_language
from glslc.draw.attachments import color_channels
from glslc.draw.drawing import Drawable
from glslc.draw.framebuffer import Framebuffer, check_depth_and_stencil, read_back
from glslc.draw.mesh import Mesh
from glslc.draw.state import Assembly, Blend, State, Stencil
from glslc.frontend.link.merging import merge
from glslc.frontend.link.stages import check_stage
from glslc.frontend.link.usage import start_of
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.stage import GRAPHICS, MAX_STREAMS, Stage
from glslc.runtime.binding.bindings import Buffers, Uniforms, as_dict
from glslc.runtime.executable import Checks, Engine, Settings
from glslc.runtime.inputs import Inputs

Sources = Shader | Sequence[Shader]


@shielded
def link(
    vertex: Sources,
    fragment: Sources | None,
    *,
    geometry: Sources | None = None,
    tess_control: Sources | None = None,
    tess_evaluation: Sources | None = None,
) -> "Program":
    """Check and optimise stages together, leaving the given shaders as they are.

    A stage may have several sources, and takes the options of the first. A program without a
    fragment shader can only `capture`. Raises `CompileError`.
    """
    given = zip(Stage, [vertex, tess_control, tess_evaluation, geometry, fragment], strict=False)
    joined = []
    for stage, sources in given:
        if sources is not None or stage is Stage.VERTEX:
            _check_stages(sources, stage)
            joined.append(compilation_of(join(sources or [])))
            if (module := joined[-1].module).stage is None:
                raise CompileError.at(start_of(module), f"expected a {stage.noun} shader")
    if len(joined) == 1:
        check_stage(joined[0].module)
    modules = in_one_language([stage.module for stage in joined])
    stages = [
        Compilation(module, stage.options, stage.warnings)
        for module, stage in zip(modules, joined, strict=True)
    ]
    return Program(Drawable(match_stages(stages)))


def _check_stages(sources: object, stage: Stage) -> None:
    """Refuse a shader that was given in the place of another stage, and say where it belongs."""
    for shader in sources if isinstance(sources, list | tuple) else [sources]:
        module = compilation_of(shader).module if isinstance(shader, Shader) else None
        if module and module.stage and module.stage is not stage:
            message = f"expected a {stage.noun} shader, but this is a {module.stage.noun} shader"
            advice = f": give it as `{module.stage.name.lower()}=`" * (module.stage in GRAPHICS)
            raise CompileError.at(start_of(module), message + advice)


def link_by_stage(sources: Mapping[Stage, Sequence[Shader]]) -> "Program":
    """`link`, for the tools. A stage that has no sources is left out."""
    return link(
        sources[Stage.VERTEX],
        sources.get(Stage.FRAGMENT) or None,
        geometry=sources.get(Stage.GEOMETRY) or None,
        tess_control=sources.get(Stage.TESS_CONTROL) or None,
        tess_evaluation=sources.get(Stage.TESS_EVALUATION) or None,
    )


def join(sources: Sources) -> Shader:
    """The sources of one stage as one shader. Raises `CompileError`."""
    shaders = list(sources) if isinstance(sources, list | tuple) else [sources]
    checked = [compilation_of(shader) for shader in shaders if isinstance(shader, Shader)]
    if not shaders or len(checked) < len(shaders):
        raise UsageError(
            "a stage is a Shader from `glslc.compile` or `glslc.load`, or a list of them"
        )
    warnings = [warning for shader in checked for warning in shader.warnings]
    module = merge([shader.module.exact or shader.module for shader in checked], warnings)
    return Shader(Compilation(module, checked[0].options, warnings))


class Program:
    """Linked stages that can draw. Make one with `glslc.link`. It can be pickled."""

    def __init__(self, drawable: Drawable) -> None:
        """For glslc's own use: call `glslc.link` instead."""
        self._drawable = drawable
        self._shaders = {each.module.stage: Shader(each) for each in drawable.linked.compilations}

    def __repr__(self) -> str:
        files = [stage.module.file for stage in self._drawable.stages]
        return f"<glslc.Program {' + '.join(files)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (recipes_of(self._drawable.stages[0].compilation),)

    @property
    def stages(self) -> list[Shader]:
        """All its stages, in the order in which they run."""
        return list(self._shaders.values())

    @property
    def vertex(self) -> Shader:
        """The vertex stage, as optimised together with the others."""
        return self._shaders[Stage.VERTEX]

    @property
    def tess_control(self) -> Shader | None:
        """The tessellation control stage, as optimised together with the others."""
        return self._shaders.get(Stage.TESS_CONTROL)

    @property
    def tess_evaluation(self) -> Shader | None:
        """The tessellation evaluation stage, as optimised together with the others."""
        return self._shaders.get(Stage.TESS_EVALUATION)

    @property
    def geometry(self) -> Shader | None:
        """The geometry stage, as optimised together with the others."""
        return self._shaders.get(Stage.GEOMETRY)

    @property
    def fragment(self) -> Shader:
        """The fragment stage, as optimised together with the others. Raises if there is none."""
        if Stage.FRAGMENT not in self._shaders:
            raise UsageError("this program has no fragment shader")
        return self._shaders[Stage.FRAGMENT]

    @property
    def locations(self) -> dict[str, int]:
        """The first location of each colour output, which is its key in `Framebuffer.colors`."""
        if not self._drawable.has_fragment:
            return {}
        by_location = sorted(color_channels(self._drawable.stages[-1].module).items(), reverse=True)
        return {channel.output: at for at, channels in by_location for channel in channels}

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
        instance_inputs: Inputs | None = None,
        primitive_restart: bool | int = False,
        patch_vertices: int = 3,
        patch_default_outer_level: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
        patch_default_inner_level: Sequence[float] = (1.0, 1.0),
        cull: str | None = None,
        front_face: str = "ccw",
        depth_test: bool | str = False,
        depth_write: bool = True,
        depth_bias: Sequence[float] | None = None,
        blend: Sequence[str] | Blend | None = None,
        stencil: Stencil | Sequence[Stencil] | None = None,
        viewport: Sequence[float] | Sequence[Sequence[float]] | None = None,
        scissor: Sequence[int] | Sequence[Sequence[int]] | None = None,
        color_mask: Sequence[bool] = (True, True, True, True),
        point_size: float = 1.0,
        line_width: float = 1.0,
        provoking_vertex: str | None = None,
        shade_model: str = "smooth",
        two_sided: bool = False,
        clip_planes: Mapping[int, Sequence[float]] | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> NDArray[Any]:
        """Draw primitives in order, and give the image at location 0 as [y][x][rgba].

        `size` is (width, height), for a new float32 image of zeros, or a Framebuffer to draw over,
        which also receives the other outputs, the depths and the stencil values. The inputs have a
        row for each vertex, or there are `count` vertices; a vector with too few components is
        filled from (0, 0, 0, 1). The state has OpenGL's names, in lower case, and its defaults.

        mode               points, lines, line_strip, line_loop, triangles, strip, fan, quads,
                           quad_strip, patches, or one with adjacency such as lines_adjacency.
        patch_vertices     How many vertices make a patch. With no control shader, patches are
                           divided by `patch_default_outer_level` and `patch_default_inner_level`.
        instances          How many times to draw. If it is 1, the rows of `instance_inputs` say.
        primitive_restart  The index that ends a strip, or True for the one that has all bits set.
        cull, front_face   None, "back", "front" or "front_and_back"; and "ccw" or "cw".
        depth_test         A comparison such as "less_equal", or True for "less".
        depth_write        Whether a fragment that passes the depth test stores its depth.
        depth_bias         (factor, units), added to the depths of triangles.
        blend              (source, destination) factors, or a Blend.
        stencil            A Stencil, or two for front and back faces.
        viewport, scissor  (x, y, width, height), or a list for gl_ViewportIndex to choose from.
        color_mask         Which of the four channels are written.
        point_size         In pixels, if the shader does not write gl_PointSize.
        line_width         In pixels.
        provoking_vertex   "first" or "last": the one that gives flat varyings their values.
        shade_model        "flat" makes gl_Color flat, unless it is declared otherwise.
        two_sided          Whether back faces get gl_BackColor as their gl_Color.

        Each gl_ClipDistance that the shader writes clips, or only those numbered in `clip_planes`
        if that is given. A shader that writes none is clipped by the planes themselves.
        """
        if isinstance(size, Mapping):
            raise UsageError("`draw` takes a size or a Framebuffer first, and then the inputs")
        target = size if isinstance(size, Framebuffer) else Framebuffer(size)
        check_depth_and_stencil(target)
        vulkan, levels = (
            self._drawable.vulkan,
            (patch_default_outer_level, patch_default_inner_level),
        )
        state = State.of(
            Assembly.of(mode, provoking_vertex, patch_vertices, *levels, vulkan),
            cull, front_face, depth_test, depth_write, depth_bias, blend, stencil, viewport,
            scissor, color_mask, point_size, line_width, shade_model, two_sided, vulkan,
        )  # fmt: skip
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        if target.samples > 1:
            uniforms = {"gl_NumSamples": target.samples, **as_dict(uniforms, "uniforms")}
        bound = self._drawable.stages[0].bind(uniforms, buffers, settings)
        mesh = Mesh(inputs, indices, count, instances, instance_inputs, primitive_restart)
        self._drawable.draw(mesh, state, clip_planes, target, bound, settings)
        image = read_back(target, 0)
        return image if target is size else image.astype(np.float32, copy=False)

    @shielded
    def capture(
        self,
        inputs: Inputs | None = None,
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        indices: ArrayLike | None = None,
        mode: str = "triangles",
        count: int | None = None,
        instances: int = 1,
        instance_inputs: Inputs | None = None,
        primitive_restart: bool | int = False,
        patch_vertices: int = 3,
        patch_default_outer_level: Sequence[float] = (1.0, 1.0, 1.0, 1.0),
        patch_default_inner_level: Sequence[float] = (1.0, 1.0),
        provoking_vertex: str | None = None,
        stream: int = 0,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> dict[str, Any]:
        """Run the stages before the rasteriser, and give the outputs of the last one by name.

        Each has a row for every vertex of every primitive, in the order of drawing, so strips come
        apart into separate lines or triangles. Nothing is clipped or culled. `stream` chooses among
        the vertex streams of a geometry shader. The other arguments are those of `draw`.
        """
        if isinstance(inputs, Framebuffer | tuple):
            raise UsageError("`capture` takes the inputs first, with no size or Framebuffer")
        if not (isinstance(stream, int | np.integer) and 0 <= stream < MAX_STREAMS):
            raise UsageError(f"stream must be from 0 to {MAX_STREAMS - 1}, not {stream!r}")
        levels = patch_default_outer_level, patch_default_inner_level
        how = Assembly.of(mode, provoking_vertex, patch_vertices, *levels, self._drawable.vulkan)
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        bound = self._drawable.stages[0].bind(uniforms, buffers, settings)
        mesh = Mesh(inputs, indices, count, instances, instance_inputs, primitive_restart)
        return self._drawable.capture(mesh, how, int(stream), bound, settings)


@shielded
def _unpickle(recipes: list[Recipe]) -> Program:
    return Program(Drawable(rebuild(recipes)))
