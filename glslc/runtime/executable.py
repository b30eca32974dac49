"""Optimised SSA, and the kernels that have been made of it for each kind of launch."""

import time
from collections.abc import Callable, Collection, Sequence, Set
from math import inf, prod
from numbers import Integral, Real
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from glslc.compiler.pipeline import LIBRARY, Pipeline
from glslc.ir import ops
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import (
    EXTENT,
    REFERENCED,
    RESOURCES,
    Key,
    Launch,
    Shape,
    Triple,
    Units,
    key_of,
    needs_quads,
    uses_subgroups,
)
from glslc.ir.ssa.library import reads_other_lanes
from glslc.ir.ssa.nodes import Code
from glslc.ir.types import Opaque, innermost
from glslc.lowering.to_llvm.width import batch_width, gains_from_stripes
from glslc.runtime.binding.bound import Bound
from glslc.runtime.threads import cores

MAX_ITEMS = 1 << 30  # The kernel counts them in 32 bits.
MAX_KERNELS = 64
LARGE_IMAGE = 1 << 16  # In pixels. Tests mostly render less, and spend their time compiling.


class Kernel(Protocol):
    def run(self, units: Units, extent: Triple, threads: int, deadline: float) -> None: ...


Engine = Callable[["Executable", Launch], Kernel]


def jit(executable: "Executable", launch: Launch) -> Kernel:
    from glslc.runtime.jit import Jit
    from glslc.runtime.machine_code import host

    launch = launch._replace(lanes=executable.lanes(launch, host().lanes))
    pipeline = executable.pipeline
    launch = with_stripes(launch, executable.code, pipeline)
    return Jit(pipeline.kernel(executable.code, launch), launch, pipeline.options.opt)


def with_stripes(launch: Launch, code: Code, pipeline: Pipeline) -> Launch:
    """The launch with a line of pixels in each batch, if that is quicker and no quad is needed."""
    if not (
        launch.shape is Shape.IMAGE and pipeline.options.opt and gains_from_stripes(code, launch)
    ):
        return launch
    has_quads = needs_quads(code) and reads_other_lanes(pipeline.bind(code, launch), LIBRARY)
    return launch._replace(is_striped=not has_quads)


def interpreter(executable: "Executable", launch: Launch) -> Kernel:
    from glslc.ir.interpreter import Interpreter

    launch = launch._replace(lanes=executable.pipeline.options.subgroup_size)
    return Interpreter(executable.pipeline.bind(executable.code, launch), launch, LIBRARY)


ENGINES: dict[str, Engine] = {"jit": jit, "interpreter": interpreter}


Checks = bool | str | Collection[str]  # All or none, or those with these names.


class Naming(NamedTuple):
    """What a message calls the rows of a launch: a noun, and the coordinates of given rows."""

    noun: str = "row"
    coordinates: Callable[[NDArray[np.intp]], Sequence[NDArray[Any]]] = lambda rows: [rows]


class Settings(NamedTuple):
    """The options that every way of running a shader takes. They never change the result."""

    engine: Engine = jit
    threads: int = 1
    deadline: float = inf
    check: bool = False
    naming: Naming = Naming()
    faults: tuple[str, ...] = ()  # The names of the checks that are wanted, unless all are.
    ignore_unknown: bool = False  # Whether to skip the uniforms and buffers that a shader lacks.

    @classmethod
    def of(
        cls,
        engine: str | Engine,
        threads: int | None,
        timeout: float | None,
        check: Checks = False,
        ignore_unknown: bool = False,
    ) -> "Settings":
        """Check the user's values, and start the clock for the timeout. Raises `UsageError`."""
        if not callable(engine) and not (isinstance(engine, str) and engine in ENGINES):
            raise UsageError(f"engine must be 'jit' or 'interpreter', not {engine!r}")
        if threads is not None and not (isinstance(threads, Integral) and threads > 0):
            raise UsageError(f"threads must be a positive integer, not {threads!r}")
        if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
            raise UsageError(f"timeout must be a positive number of seconds, not {timeout!r}")
        check = [check] if isinstance(check, str) and check else check
        faults = tuple(map(str, check)) if isinstance(check, list | tuple | Set) else ()
        if getattr(check, "size", 1) != 1:
            raise UsageError(f"check must be True, False or a list of names, not {check!r}")
        deadline = inf if timeout is None else time.monotonic() + float(min(timeout, 1e300))
        engine = engine if callable(engine) else ENGINES[engine]
        threads = int(threads or cores())
        return cls(engine, threads, deadline, bool(check), Naming(), faults, ignore_unknown)


def check_extent(extent: Sequence[int]) -> None:
    """Refuse a launch that is too large. Call it before making arrays of that size."""
    if prod(extent) > MAX_ITEMS:
        raise UsageError(f"a launch is limited to {MAX_ITEMS:,} rows, pixels or work groups")


class Executable:
    """Optimised SSA, with a kernel for each engine and kind of launch that has been asked for."""

    def __init__(self, code: Code, pipeline: Pipeline) -> None:
        self.code = code
        self.pipeline = pipeline
        self.kernels: dict[tuple[Engine, Launch], Kernel] = {}
        instructions, memories = code.instructions(), code.memories()
        self.compile_seconds = 0.0  # Spent so far on making kernels. No timeout counts that.
        self.memories = [key_of(memory) for memory in memories]
        self.inputs = {m.name: m for m in memories if m.storage is Storage.INPUT}
        self.outputs = {m.name: m for m in memories if m.storage is Storage.OUTPUT}
        self.needs_quads = needs_quads(code)
        self.discards = any(value.op is ops.DISCARD_IF for value in instructions)
        self.written = {key_of(v.memory) for v in instructions if v.op.effect and v.memory}
        self.required: dict[Key, str] = {}  # What has no sensible default, and where it is given.
        for memory in memories:
            if memory.storage is Storage.BUFFER and key_of(memory) not in (RESOURCES, REFERENCED):
                self.required[key_of(memory)] = "buffers"
            elif (
                memory.storage is Storage.UNIFORM
                and memory.variable
                and isinstance(innermost(memory.variable.type), Opaque)
            ):
                self.required[key_of(memory)] = "uniforms"

    def lanes(self, launch: Launch, native: int) -> int:
        """How many invocations to keep in flight, if a register holds `native` of them."""
        options = self.pipeline.options
        if uses_subgroups(self.code):
            return options.subgroup_size
        return batch_width(self.code, launch, native) if options.opt else native

    def launch(self, launch: Launch, extent: Triple, bound: Bound, settings: Settings) -> None:
        for (storage, name), argument in self.required.items():
            if (storage, name) not in bound.given:
                raise UsageError(f"the shader uses '{name}': give it in `{argument}`")
        if protected := self.written & bound.read_only:
            raise UsageError(f"the shader writes '{min(protected)[1]}', but its array is read-only")
        bound.refuse_lost_writes(self.written)
        check_extent(extent)
        if not prod(extent):
            return
        while launch.referenced < len(bound.units.get(REFERENCED, ())):
            launch = launch._replace(referenced=launch.referenced * 8)
        if launch.shape is Shape.IMAGE and prod(extent) >= LARGE_IMAGE:
            launch = launch._replace(is_large=True)
        if bound.handles:
            launch = launch._replace(handles=tuple(bound.handles))
        kernel, deadline = self.kernels.get((settings.engine, launch)), settings.deadline
        if kernel is None:
            started = time.monotonic()
            if len(self.kernels) >= MAX_KERNELS:
                self.kernels.clear()
            with deep_recursion():
                kernel = self.kernels[settings.engine, launch] = settings.engine(self, launch)
            deadline += (seconds := time.monotonic() - started)
            self.compile_seconds += seconds
        bound.units[EXTENT] = [np.array(extent, np.uint32)]
        try:
            kernel.run(bound.units, extent, settings.threads, deadline)
        finally:
            bound.copy_back(self.written)
