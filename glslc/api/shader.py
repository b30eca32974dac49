"""A compiled shader, and the ways to run it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glslc.api import shadertoy
from glslc.api.blocks import Blocks, ShaderBlock
from glslc.api.shield import shielded
from glslc.compiler.compilation import Compilation
from glslc.compiler.linking import link_stages
from glslc.compiler.recipes import Recipe, rebuild, recipes_of, with_query
from glslc.debug.debuggable import Debuggable
from glslc.frontend.query import QUERY, Query
from glslc.ir.errors import Diagnostic, UsageError
from glslc.ir.recursion import deep_recursion
from glslc.ir.stage import Stage
from glslc.runtime.binding.bindings import Buffers, Uniforms, as_dict
from glslc.runtime.binding.values import as_partial
from glslc.runtime.executable import Checks, Engine, Settings
from glslc.runtime.inputs import Inputs
from glslc.runtime.region import Region
from glslc.runtime.runnable import Runnable

if TYPE_CHECKING:
    from glslc.api.calling import Functions
    from glslc.api.reflection import Declared, Reflection

MAX_QUERIES = 32  # The expressions that `evaluate` keeps compiled. Each holds a whole shader.


class Shader:
    """One stage, or a library of functions. Make one with `glslc.compile` or `glslc.load`.

    It can be used from several threads at once, and it can be pickled.

    `call`, `run`, `render` and `dispatch` share these arguments:

    uniforms  Values, samplers and images, by name or by a path such as "lights[1].color".
    buffers   Arrays for blocks, by name, binding or (set, binding). They are written in place.
    engine    "jit", or "interpreter", which is slower and gives the same bits.
    threads   How many threads to use. The default is one for each core.
    timeout   Seconds of running after which `glslc.Timeout` is raised.
    check     Whether to report undefined behaviour, as `glslc.CheckError`, or a list of faults.
              "visible", alone or in the list, leaves out the bad values that nothing shows.

    With `ignore_unknown`, they skip the uniforms, members and buffers that the shader lacks, so
    that one dict can serve several shaders.
    """

    def __init__(self, compilation: Compilation) -> None:
        """For glslc's own use: call `glslc.compile` or `glslc.load` instead."""
        self._compilation = compilation
        self._runnable = Debuggable(compilation)

    def __repr__(self) -> str:
        file, level = self._compilation.module.file, self._compilation.options.opt
        return f"<glslc.Shader {file}: {self.stage or 'library'}, -O{level}>"

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickle, (recipes_of(self._compilation), self._compilation.position)

    @property
    def stage(self) -> Stage | None:
        """Equal to "vert", "tesc", "tese", "geom", "frag" or "comp", or None for a library."""
        return self._compilation.module.stage

    @property
    def warnings(self) -> list[Diagnostic]:
        """The warnings from compiling, and from linking if this is a stage of a `Program`."""
        return self._compilation.warnings

    @property
    @shielded
    def remarks(self) -> list[Diagnostic]:
        """What the main optimisations did, or why they declined, in source order."""
        return self._compilation.remarks()

    @property
    @shielded
    def stats(self) -> dict[str, Any]:
        """Figures for the optimised code, such as "instructions", "loops" and "max_live"."""
        return self._compilation.stats()

    @cached_property
    def blocks(self) -> dict[str, ShaderBlock]:
        """The uniform and buffer blocks by name. Each has its binding and its NumPy dtype."""
        return Blocks({n: ShaderBlock(each) for n, each in self._runnable.bindings.blocks.items()})

    @property
    def uniforms(self) -> dict[str, "Declared"]:
        """The uniforms by name, with samplers and the members of uniform blocks.

        Each has a `type` in GLSL's spelling, and a `location`, `set` and `binding` or None.
        """
        return self._reflection.uniforms

    @property
    def samplers(self) -> dict[str, "Declared"]:
        """Those of `uniforms` that are samplers, textures, images or atomic counters."""
        return self._reflection.samplers

    @property
    def inputs(self) -> dict[str, "Declared"]:
        """The inputs that the source declares, by name, described as `uniforms` are."""
        return self._reflection.inputs

    @property
    def outputs(self) -> dict[str, "Declared"]:
        """The outputs that the source declares, by name, described as `uniforms` are."""
        return self._reflection.outputs

    @property
    def constants(self) -> dict[str, "Declared"]:
        """The specialisation constants by name. Each has a `type`, `constant_id` and `value`."""
        return self._reflection.constants

    @property
    def workgroup_size(self) -> tuple[int, int, int] | None:
        """The invocations of a workgroup along x, y and z, or None if it is no compute shader."""
        return self._compilation.module.local_size if self.stage is Stage.COMPUTE else None

    @shielded
    def emit(self, kind: str = "llvm") -> Any:
        """The compiled shader in one of these forms: bytes for obj and spirv, and otherwise text.

        llvm, asm, obj    The kernel for the CPU: LLVM IR, assembly or an object file.
        tree, ssa         The two IRs, after their passes.
        glsl              Optimised GLSL, in the version of the source.
        spirv, spirv-asm  A SPIR-V module, or its assembly.
        stats             `stats`, as JSON.
        """
        from glslc.runtime.emit import emit  # The LLVM generator is slow to import.

        with deep_recursion():
            return emit(self._compilation, kind)

    @shielded
    def call(
        self,
        name: str,
        /,
        *arguments: object,
        inputs: Inputs | None = None,
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
        partial: bool = False,
    ) -> Any:
        """Call a GLSL function. The leading axes of the arguments broadcast, as in NumPy.

        Shapes and dtypes choose among overloads, unless `name` is a signature: "f(vec3, float)".
        An `out` parameter is not passed. It follows the returned value in a tuple, as an `inout`
        one does; a lone result comes by itself. With `partial`, the members that a structure's
        dict leaves out are zero.
        """
        arguments = tuple(map(as_partial, arguments)) if partial else arguments
        entry = self._functions.entry(name, arguments)
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        return entry.call(arguments, inputs or {}, uniforms, buffers, settings)

    @shielded
    def evaluate(
        self, expression: str, variables: Mapping[str, object] | None = None, **options: Any
    ) -> Any:
        """The value of a GLSL expression, in the scope at the end of the source.

        It may name constants, macros, uniforms and functions. `variables` adds more, by their
        declarations, as in `evaluate("saturate(x)", {"float x": array})`. Their values broadcast
        as arguments do, and the `options` are those of `call`.
        """
        given = as_dict(variables, "variables")
        if not all(isinstance(text, str) for text in (expression, *given)):
            raise UsageError("an expression and the declarations of its variables are strings")
        for text in given:
            if len(text.split()) < 2:
                raise UsageError(f"a variable needs a type and a name, as in 'float {text}'")
        shader = self._with_query(Query(expression, tuple(given)))
        return shader.call(QUERY, *given.values(), **options)

    @shielded
    def run(
        self,
        inputs: Inputs | None = None,
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        count: int | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> dict[str, Any]:
        """Run one invocation for each row of the inputs, or `count` of them. Gives the outputs.

        An input without the axis of rows serves every row. In a fragment shader each four rows
        are a 2×2 quad, and if it can discard, `gl_Discarded` says which rows did.
        """
        if self.stage is Stage.COMPUTE:
            raise UsageError("a compute shader has no rows: use `dispatch`")
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        runnable = self._runnable
        count, rows = runnable.rows(inputs, count)
        bound = runnable.bind(uniforms, buffers, settings)
        return runnable.unpacked(count, runnable.execute(count, rows, bound, settings))

    @shielded
    def render(
        self,
        size: Sequence[int],
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        inputs: Inputs | None = None,
        output: str | None = None,
        region: Sequence[int] | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> NDArray[np.float32]:
        """Run a fragment shader for each pixel of a (width, height) image. Gives [y][x][rgba].

        An input is one value or an image of them. A float one that is not given holds texture
        coordinates from 0 to 1. A discarded pixel is zero.

        With `region=(x, y, width, height)`, only that part is run and returned. It has the bits
        that it would have in the whole image.
        """
        if self.stage is not Stage.FRAGMENT:
            raise UsageError(
                "only a fragment shader can render; `glslc.link` draws with two stages"
            )
        width, height = extent_of(size, "size must be (width, height)", 2, 2)[:2]
        uniforms = shadertoy.with_defaults(self._compilation.module, (width, height), uniforms)
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        bound = self._runnable.bind(uniforms, buffers, settings)
        part = None if region is None else Region.of(region, (width, height))
        return self._runnable.render((width, height), inputs, output, bound, settings, part)

    @shielded
    def dispatch(
        self,
        groups: int | Sequence[int] = 1,
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> None:
        """Run a compute shader for (x, y, z) workgroups. It writes into the given arrays."""
        if self.stage is not Stage.COMPUTE:
            raise UsageError("only a compute shader can be dispatched")
        extent = extent_of(groups, "groups must be up to three counts", 1, 3)
        settings = Settings.of(engine, threads, timeout, check, ignore_unknown)
        bound = self._runnable.bind(uniforms, buffers, settings)
        self._runnable.dispatch(extent, bound, settings)

    @cached_property
    def _with_query(self) -> Callable[[Query], "Shader"]:
        """Compiles the source again with an expression added, and keeps the latest results."""
        compilation = self._compilation
        return lru_cache(MAX_QUERIES)(lambda query: Shader(with_query(compilation, query)))

    @cached_property
    def _reflection(self) -> "Reflection":
        from glslc.api.reflection import Reflection  # Deferred, since few commands need it.

        with deep_recursion():
            return Reflection(self._compilation.module.exact or self._compilation.module)

    @cached_property
    def _functions(self) -> "Functions":
        from glslc.api.calling import Functions  # Deferred, since no command needs it.

        return Functions(self._compilation)


@shielded
def _unpickle(recipes: list[Recipe], position: int) -> Shader:
    stages = rebuild(recipes)
    return Shader((link_stages(stages) if len(recipes) > 1 else stages).compilations[position])


def compilation_of(shader: Shader) -> Compilation:
    """The compiler's side of a shader, for glslc's own tools."""
    return shader._compilation


def runnable_of(shader: Shader) -> Runnable:
    """The runtime's side of a shader, for glslc's own tools."""
    return shader._runnable


def extent_of(value: object, expected: str, fewest: int, most: int) -> tuple[int, int, int]:
    """From `fewest` to `most` counts, padded to three with ones. `expected` starts the error."""
    counts: list[Any] = list(value) if isinstance(value, tuple | list | np.ndarray) else [value]
    if not fewest <= len(counts) <= most or not all(
        isinstance(count, int | np.integer) and count >= 0 for count in counts
    ):
        raise UsageError(f"{expected}, not {value!r}")
    x, y, z = [*map(int, counts), 1, 1][:3]
    return x, y, z
