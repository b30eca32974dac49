"""A compiled shader, and the ways to run it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from glslc import shadertoy
from glslc.debug import OBSERVERS
from glslc.ir.limits import deep_recursion
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Diagnostic, UsageError
from glslc.ir.ssa.launch import DISCARDED, PIXEL, Launch, Shape, Words, input_key
from glslc.ir.ssa.nodes import Code
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Operation, Variable
from glslc.ir.tree.reports import has_reports
from glslc.ir.tree.walk import walk
from glslc.ir.types import Numeric, innermost
from glslc.ir.varyings import Varying
from glslc.options import Options
from glslc.pipeline import Pipeline
from glslc.runtime.bindings import Bindings, Bound, Buffers, Uniforms, unknown
from glslc.runtime.blocks import Block
from glslc.runtime.executable import ENGINES, Engine, Executable, Settings
from glslc.runtime.values import pack, unpack

if TYPE_CHECKING:
    from glslc.calling import Functions
    from glslc.debug.watched import Watched

Inputs = Mapping[str, object]


class Shader:
    """One stage, or a library of functions. Make one with `glslc.compile` or `glslc.load`."""

    def __init__(
        self, module: Module, options: Options, warnings: Sequence[Diagnostic] = ()
    ) -> None:
        self.module = module  # As checked: no pass has touched it.
        self.options = options
        self.warnings = list(warnings)
        self.pipeline = Pipeline(options)
        self.linked_from: tuple[Shader, Shader, Sequence[Varying]] | None = None

    @property
    def stage(self) -> Stage | None:
        return self.module.stage

    @cached_property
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
        return True

    @cached_property
    def _has_reports(self) -> bool:
        return has_reports(self.module)

    def _runner(self, settings: Settings) -> Executable:
        return self.watched if self.is_watched(settings) else self.executable

    @cached_property
    def bindings(self) -> Bindings:
        return Bindings(self.module.variables)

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
        variables = self.bindings.variables.values()
        return {v.interface_name: Block.of(v) for v in variables if v.block}

    def emit(self, kind: str = "llvm") -> Any:
        """The shader as text: llvm, tree, ssa, asm, glsl or stats. For obj it is bytes."""
        from glslc.emit import emit

        with deep_recursion():
            return emit(self, kind)

    def declared(self, storage: Storage) -> dict[str, Variable]:
        return {v.interface_name: v for v in self.module.variables if v.storage is storage}

    # Running it.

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

    @cached_property
    def _functions(self) -> "Functions":
        from glslc.calling import Functions

        return Functions(self)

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

    @cached_property
    def _can_discard(self) -> bool:
        bodies = [function.body or () for function in self.module.functions]
        nodes = (node for body in bodies for node in walk(body))
        return any(type(node) is Operation and node.op.name == "discard" for node in nodes)

    def rows(self, inputs: Inputs | None, count: int | None) -> tuple[int, dict[str, Words]]:
        """The number of rows and the raw words that `execute` takes."""
        words = self._pack(inputs, axes=1)
        for name, memory in self.executable.inputs.items():
            if name not in words and memory.variable and not memory.is_builtin:
                raise UsageError(
                    f"the shader reads '{name}' ({memory.variable.type}): give it in `inputs`"
                )
        lengths = {name: len(rows) for name, rows in words.items() if rows.ndim > 1}
        lengths |= {} if count is None else {"count": count}
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
            raise UsageError(f"the inputs must have the same number of rows: {found}")
        rows = {name: np.atleast_2d(each) for name, each in words.items()}
        return max(lengths.values(), default=1), rows

    def execute(
        self, count: int, inputs: Mapping[str, Words], bound: Bound, settings: Settings
    ) -> dict[str, Words]:
        """`run` on raw words: each input is (count, words), or (1, words) to serve every row."""
        executable = self._runner(settings)
        varying, common = self._supply(executable, inputs, bound, (count,), Shape.ROWS)
        sizes = {name: memory.size or 0 for name, memory in executable.outputs.items()}
        outputs = {}
        for name, size in (sizes | {DISCARDED: 1} if executable.discards else sizes).items():
            outputs[name] = (
                np.zeros((count, size), np.uint32)
                if size > 4
                else np.empty((count, size), np.uint32)
            )
            bound.units[Storage.OUTPUT, name] = [outputs[name].reshape(-1)]
        executable.launch(Launch(Shape.ROWS, varying, common), (count, 1, 1), bound, settings)
        return outputs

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
        settings, bound = (
            Settings.of(engine, threads, timeout, check),
            self.bindings.bind(uniforms, buffers),
        )
        executable, words = self._runner(settings), self._pack(inputs, 2)
        varying, common = self._supply(executable, words, bound, (height, width), Shape.IMAGE)
        launch = Launch(Shape.IMAGE, varying, common, colour=self.colour(output))
        image = allocate((height, width, 4))
        bound.units[PIXEL] = [image.reshape(-1)]
        executable.launch(launch, (width, height, 1), bound, settings)
        return image.view(np.float32)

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
        settings, bound = (
            Settings.of(engine, threads, timeout, check),
            self.bindings.bind(uniforms, buffers),
        )
        self._runner(settings).launch(Launch(Shape.GROUPS), extent, bound, settings)

    def colour(self, output: str | None = None) -> tuple[str, int]:
        """The output that an image shows, and its first word: by default, that at location 0."""
        colours = {
            name: variable
            for name, variable in self._outputs.items()
            if isinstance(innermost(variable.type), Numeric)
            and (not variable.builtin or name in ("gl_FragColor", "gl_FragData"))
        }
        if output is None:
            order = {name: v.qualifiers.layout.get("location") for name, v in colours.items()}
            return min(
                order, key=lambda name: 0.5 if order[name] is None else order[name] or 0, default=""
            ), 0
        name, _, index = output.removesuffix("]").partition("[")
        if name not in colours or not (index or "0").isdecimal():
            raise unknown("colour output", output, colours)
        return name, int(index or 0) * innermost(colours[name].type).size

    @cached_property
    def _inputs(self) -> dict[str, Variable]:
        return self.declared(Storage.INPUT)

    @cached_property
    def _outputs(self) -> dict[str, Variable]:
        return self.declared(Storage.OUTPUT)

    def _pack(self, inputs: Inputs | None, axes: int) -> dict[str, Words]:
        if inputs is not None and not isinstance(inputs, Mapping):
            raise UsageError(f"inputs must be a dict, not {type(inputs).__name__}")
        packed = {}
        for name, value in (inputs or {}).items():
            if name not in self._inputs:
                raise unknown("input", name, self._inputs)
            words = packed[name] = pack(self._inputs[name].type, value, name)
            if words.ndim - 1 not in (0, axes):
                each = "row" if axes == 1 else "pixel"
                raise UsageError(
                    f"'{name}' expects one {self._inputs[name].type}, or one for each {each}, "
                    f"not an array of {words.shape[:-1]} of them"
                )
        return packed

    def _supply(
        self,
        executable: Executable,
        inputs: Mapping[str, Words],
        bound: Bound,
        shape: tuple[int, ...],
        kind: Shape,
    ) -> tuple[frozenset[str], frozenset[str]]:
        """Bind the inputs that the code reads. Returns the names of the varying and common ones."""
        varying, common = [], []
        for name, words in inputs.items():
            memory = executable.inputs.get(name)
            if memory is None and name != "gl_HelperInvocation":
                continue
            size = memory.size if memory else 1
            if words.shape == (*shape, size):
                varying.append(name)
            elif words.size == size:
                common.append(name)
            else:
                raise UsageError(f"'{name}' expects {shape} values, not {words.shape[:-1]}")
            by_row = kind is Shape.ROWS and name in varying
            key = (Storage.INPUT, name) if by_row else input_key(name)
            bound.units[key] = [words.ravel() if words.flags.aligned else words.flatten()]
        return frozenset(varying), frozenset(common)


def extent_of(value: object, expected: str, fewest: int, most: int) -> tuple[int, int, int]:
    counts: list[Any] = list(value) if isinstance(value, tuple | list | np.ndarray) else [value]
    if not fewest <= len(counts) <= most or not all(
        isinstance(count, int | np.integer) and count >= 0 for count in counts
    ):
        raise UsageError(f"{expected}, not {value!r}")
    x, y, z = [*map(int, counts), 1, 1][:3]
    return x, y, z


def allocate(shape: tuple[int, ...]) -> Words:
    try:
        return np.empty(shape, np.uint32)
    except (MemoryError, ValueError):
        raise UsageError(f"there is not enough memory for a result of shape {shape}") from None
