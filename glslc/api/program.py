"""A vertex and a fragment shader, linked and ready to draw."""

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
from glslc.draw.assembly import Mode
from glslc.draw.drawing import Draw, Drawable
from glslc.draw.fragment_stage import color_channels
from glslc.draw.framebuffer import Framebuffer
from glslc.frontend.link import merge
from glslc.ir.errors import UsageError
from glslc.runtime.binding.bindings import Buffers, Uniforms
from glslc.runtime.executable import Checks, Engine, Settings
from glslc.runtime.inputs import Inputs


@shielded
def link(vertex: Shader | Sequence[Shader], fragment: Shader | Sequence[Shader]) -> "Program":
    """Check and optimise two stages together, leaving the given shaders as they are.

    A stage may have several sources, and takes the options of the first. Raises `CompileError`.
    """
    joined = [compilation_of(join(sources)) for sources in (vertex, fragment)]
    modules = in_one_language([stage.module for stage in joined])
    stages = [
        Compilation(module, stage.options, stage.warnings)
        for module, stage in zip(modules, joined, strict=True)
    ]
    return Program(Drawable(match_stages(stages)))


def join(sources: Shader | Sequence[Shader]) -> Shader:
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
        self._shaders = [Shader(stage) for stage in drawable.linked.compilations]

    def __repr__(self) -> str:
        files = [stage.module.file for stage in self._drawable.stages]
        return f"<glslc.Program {' + '.join(files)}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (recipes_of(self._drawable.stages[0].compilation),)

    @property
    def vertex(self) -> Shader:
        """The vertex stage, as optimised together with the fragment stage."""
        return self._shaders[0]

    @property
    def fragment(self) -> Shader:
        """The fragment stage, as optimised together with the vertex stage."""
        return self._shaders[-1]

    @property
    def locations(self) -> dict[str, int]:
        """The first location of each colour output, which is its key in `Framebuffer.colors`."""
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
        depth_test: bool = False,
        clip_planes: Mapping[int, Sequence[float]] | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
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
        if not isinstance(mode, str) or mode not in list(Mode):
            raise UsageError(f"mode must be one of {', '.join(Mode)}, not {mode!r}")
        if not isinstance(instances, int | np.integer) or instances < 0:
            raise UsageError(f"instances must be a count, not {instances!r}")
        settings = Settings.of(engine, threads, timeout, check)
        bound = self._drawable.stages[0].bindings.bind(uniforms, buffers)
        call = Draw(inputs, indices, count, Mode(mode), instances, depth_test, clip_planes)
        self._drawable.draw(call, target, bound, settings)
        image = target.color()
        return image if target is size else image.astype(np.float32, copy=False)


@shielded
def _unpickle(recipes: list[Recipe]) -> Program:
    return Program(Drawable(rebuild(recipes)))
