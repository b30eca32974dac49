"""A compiled shader, and the ways to run it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from glslc.api import shadertoy
from glslc.api.shield import shielded
from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline
from glslc.debug import OBSERVERS
from glslc.ir import ops
from glslc.ir.builtin_variables import is_color_output
from glslc.ir.errors import Diagnostic, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import DISCARDED, NARROW, PIXEL, Launch, Shape, Words
from glslc.ir.ssa.nodes import Code
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Operation, Variable
from glslc.ir.tree.reports import has_reports
from glslc.ir.tree.walk import walk
from glslc.ir.types import Numeric, innermost
from glslc.ir.varyings import Varying
from glslc.runtime.binding.bindings import Bindings, Buffers, Uniforms
from glslc.runtime.binding.blocks import Block
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.inputs import Inputs, as_rows, packed, supply
from glslc.runtime.binding.values import unpack
from glslc.runtime.executable import ENGINES, Engine, Executable, Settings, check_extent

if TYPE_CHECKING:
    from glslc.api.calling import Functions
    from glslc.debug.watched import Watched


class Shader:
    """One stage, or a library of functions. Make one with `glslc.compile` or `glslc.load`.

    Public: `stage`, `warnings`, `remarks`, `stats`, `blocks`, `emit`, `call`, `run`, `render` and
    `dispatch`. Every other member is internal, and may change.
    """

    def __init__(
        self, module: Module, options: Options, warnings: Sequence[Diagnostic] = ()
    ) -> None:
        self.module = module  # As checked: no pass has touched it.
        self.options = options
        self.warnings = list(warnings)
        self.pipeline = Pipeline(options)
        self.linked_from: tuple[Shader, Shader, Sequence[Varying]] | None = None
        self._variants: dict[frozenset[str], Shader] = {}

    @property
    def stage(self) -> Stage | None:
        return self.module.stage

    def __repr__(self) -> str:
        return f"<glslc.Shader {self.module.file}: {self.stage or 'library'}, -O{self.options.opt}>"

    # Looking at it.

    @property
    def remarks(self) -> list[Diagnostic]:
        """What the headline passes did, or why they declined, in source order."""
        from glslc.ir.ssa.passes.divergence import remark_on_branches

        code, context = self.code, self.pipeline.context
        if context.enabled("divergence"):
            remark_on_branches(code, context)
        return sorted(context.remarks, key=lambda r: r.location[:3])

    @property
    def stats(self) -> dict[str, Any]:
        from glslc.ir.ssa.statistics import statistics

        with deep_recursion():
            return statistics(self.code, self.pipeline.context)

    @property
    def blocks(self) -> dict[str, Block]:
        return self.bindings.blocks

    @shielded
    def emit(self, kind: str = "llvm") -> Any:
        """The shader as text: llvm, tree, ssa, asm, glsl or stats. For obj it is bytes."""
        from glslc.compiler.emit import emit

        with deep_recursion():
            return emit(self, kind)

    # Running it.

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
        check: bool = False,
    ) -> Any:
        """Call a GLSL function. The leading axes of the arguments broadcast, as in NumPy.

        Shapes and dtypes choose among overloads, unless `name` is a signature: "f(vec3, float)".
        An `out` parameter is not passed. It follows the returned value in a tuple, as an `inout`
        one does; a lone result comes by itself.
        """
        entry = self._functions.entry(name, arguments)
        settings = Settings.of(engine, threads, timeout, check)
        return entry.call(arguments, inputs or {}, uniforms, buffers, settings)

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
        check: bool = False,
    ) -> dict[str, Any]:
        """Run one invocation for each row of the inputs, or `count` of them. Gives the outputs.

        An input without the axis of rows serves every row. In a fragment shader each four rows
        are a 2×2 quad, and if it can discard, `gl_Discarded` says which rows did.
        """
        if self.stage is Stage.COMPUTE:
            raise UsageError("a compute shader has no rows: use `dispatch`")
        settings = Settings.of(engine, threads, timeout, check)
        count, rows = self.rows(inputs, count)
        outputs = self.execute(count, rows, self.bindings.bind(uniforms, buffers), settings)
        if self._can_discard:  # Even if optimisation has found that it never does.
            outputs.setdefault(DISCARDED, np.zeros((count, 1), np.uint32))
        declared = self._outputs
        return {
            name: unpack(declared[name].type, each) if name in declared else each[:, 0] != 0
            for name, each in outputs.items()
            if name in declared or name == DISCARDED
        }

    @shielded
    def render(
        self,
        size: Sequence[int],
        uniforms: Uniforms | None = None,
        buffers: Buffers | None = None,
        *,
        inputs: Inputs | None = None,
        output: str | None = None,
        engine: str | Engine = "jit",
        threads: int | None = None,
        timeout: float | None = None,
        check: bool = False,
    ) -> NDArray[np.float32]:
        """Run a fragment shader for each pixel of a (width, height) image. Gives [y][x][rgba].

        An input is one value or an image of them. A float one that is not given holds texture
        coordinates from 0 to 1. A discarded pixel is zero.
        """
        if self.stage is not Stage.FRAGMENT:
            raise UsageError(
                "only a fragment shader can render; `glslc.link` draws with two stages"
            )
        width, height = extent_of(size, "size must be (width, height)", 2, 2)[:2]
        uniforms = shadertoy.with_defaults(self.module, (width, height), uniforms)
        settings = Settings.of(engine, threads, timeout, check)
        bound = self.bindings.bind(uniforms, buffers)
        check_extent((width, height))
        executable = self._runner(bound, settings)
        launch = supply(executable, packed(self._inputs, inputs, axes=2), bound, (height, width))
        launch = launch._replace(colour=self.colour(output))
        image = allocate((height, width, 4))
        bound.units[PIXEL] = [image.reshape(-1)]
        executable.launch(launch, (width, height, 1), bound, settings)
        return image.view(np.float32)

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
        check: bool = False,
    ) -> None:
        """Run a compute shader for (x, y, z) work groups. It writes into the given arrays."""
        if self.stage is not Stage.COMPUTE:
            raise UsageError("only a compute shader can be dispatched")
        extent = extent_of(groups, "groups must be up to three counts", 1, 3)
        settings = Settings.of(engine, threads, timeout, check)
        bound = self.bindings.bind(uniforms, buffers)
        self._runner(bound, settings).launch(Launch(Shape.GROUPS), extent, bound, settings)

    # Internal: what the runtime, the verifier and the command line build on.

    @cached_property
    @shielded
    def code(self) -> Code:
        with deep_recursion():
            return self.pipeline.compile(self.module)

    @cached_property
    def executable(self) -> Executable:
        if self.module.main is None:
            raise UsageError(f"{self.module.file} has no main(): use `call` to run its functions")
        return Executable(self.code, self.pipeline)

    @cached_property
    def watched(self) -> "Watched":
        from glslc.debug.watched import Watched

        return Watched(self)

    def is_watched(self, settings: Settings) -> bool:
        """Whether a run must check, print or be observed. A tool's own engine is left alone."""
        wanted = OBSERVERS or self._has_reports
        return settings.check or (bool(wanted) and settings.engine in ENGINES.values())

    def consumes(self, output: Variable, word: int) -> bool:
        """Whether it is a fault to leave this word of an output unwritten."""
        return not (word == 3 and shadertoy.is_completed(self.module))  # The site ignores alpha.

    @cached_property
    def _has_reports(self) -> bool:
        return has_reports(self.module)

    def _runner(self, bound: Bound, settings: Settings) -> Executable:
        if self.is_watched(settings):
            return self.watched
        return (self.aliasing(bound.aliased) if bound.aliased else self).executable

    def aliasing(self, blocks: frozenset[str]) -> "Shader":
        """This shader, compiled for a call in which these `readonly` blocks may change."""
        from glslc.compiler.linking import link_stages

        if blocks <= self.options.aliased:
            return self
        if blocks not in self._variants:
            if self.linked_from:
                vertex, fragment, varyings = self.linked_from
                stages = link_stages(vertex.aliasing(blocks), fragment.aliasing(blocks), varyings)
                variant = stages[0] if self.module is vertex.module else stages[1]
            else:
                options = self.options._replace(aliased=blocks, print_after=frozenset())
                variant = Shader(self.module, options)
            self._variants[blocks] = variant
        return self._variants[blocks]

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.module.variables)

    def declared(self, storage: Storage) -> dict[str, Variable]:
        return {v.interface_name: v for v in self.module.variables if v.storage is storage}

    @cached_property
    def _functions(self) -> "Functions":
        from glslc.api.calling import Functions

        return Functions(self)

    @cached_property
    def _can_discard(self) -> bool:
        bodies = [function.body or () for function in self.module.functions]
        nodes = (node for body in bodies for node in walk(body))
        return any(type(node) is Operation and node.op is ops.DISCARD for node in nodes)

    def rows(self, inputs: Inputs | None, count: int | None) -> tuple[int, dict[str, Words]]:
        """The number of rows and the raw words that `execute` takes."""
        return as_rows(self.executable, packed(self._inputs, inputs, axes=1), count)

    def execute(
        self, count: int, inputs: Mapping[str, Words], bound: Bound, settings: Settings
    ) -> dict[str, Words]:
        """`run` on raw words: each input is (count, words), or (1, words) to serve every row."""
        executable = self._runner(bound, settings)
        launch = supply(executable, inputs, bound, (count,))
        sizes = {name: memory.size or 0 for name, memory in executable.outputs.items()}
        outputs = {}
        for name, size in (sizes | {DISCARDED: 1} if executable.discards else sizes).items():
            make = np.zeros if size > NARROW else np.empty  # A narrow output is written whole.
            outputs[name] = allocate((count, size), np.uint32, make)
            bound.units[Storage.OUTPUT, name] = [outputs[name].reshape(-1)]
        executable.launch(launch, (count, 1, 1), bound, settings)
        return outputs

    @cached_property
    def colours(self) -> dict[str, Variable]:
        """The outputs that an image can show."""
        return {
            name: variable
            for name, variable in self._outputs.items()
            if isinstance(innermost(variable.type), Numeric) and is_color_output(variable)
        }

    def colour(self, output: str | None = None) -> tuple[str, int]:
        """The output that an image shows, and its first word: by default, that at location 0."""
        colours = self.colours
        if output is None:
            return min(colours, key=lambda name: _location_order(colours[name]), default=""), 0
        name, _, index = output.removesuffix("]").partition("[")
        if name not in colours or not (index or "0").isdecimal():
            raise UsageError.unknown("colour output", output, colours)
        return name, int(index or 0) * innermost(colours[name].type).size

    @cached_property
    def _inputs(self) -> dict[str, Variable]:
        return self.declared(Storage.INPUT)

    @cached_property
    def _outputs(self) -> dict[str, Variable]:
        return self.declared(Storage.OUTPUT)


def _location_order(output: Variable) -> tuple[int, bool]:
    """An output with no location takes the first free one, so only location 0 comes before it."""
    location = output.qualifiers.layout.get("location")
    return location or 0, location is None


def extent_of(value: object, expected: str, fewest: int, most: int) -> tuple[int, int, int]:
    counts: list[Any] = list(value) if isinstance(value, tuple | list | np.ndarray) else [value]
    if not fewest <= len(counts) <= most or not all(
        isinstance(count, int | np.integer) and count >= 0 for count in counts
    ):
        raise UsageError(f"{expected}, not {value!r}")
    x, y, z = [*map(int, counts), 1, 1][:3]
    return x, y, z


def allocate(
    shape: tuple[int, ...], dtype: DTypeLike = np.uint32, make: Callable[..., Any] = np.empty
) -> NDArray[Any]:
    try:
        return np.asarray(make(shape, dtype))
    except (MemoryError, ValueError):
        raise UsageError(f"there is not enough memory for a result of shape {shape}") from None
