"""Compiles the GLSL of `frontend/library/drawing` for one state, and launches the results."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline
from glslc.compiler.ssa_text import parse_ssa
from glslc.draw.framebuffer import SAMPLE_POSITIONS, Framebuffer, layer_of
from glslc.draw.state import Operation, State
from glslc.frontend import cache as disk
from glslc.frontend.driver import compile_module
from glslc.frontend.library.drawing import FOLDER
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import Timeout, UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.ssa.launch import RESOURCES, Launch, Shape, Words
from glslc.ir.ssa.memory import MAX_BYTES
from glslc.ir.ssa.printer import print_code
from glslc.ir.stage import Stage
from glslc.runtime.binding.bound import Bound
from glslc.runtime.executable import Executable, Naming, Settings
from glslc.runtime.runnable import Runnable

Macros = Mapping[str, object]
Arrays = Mapping[str, NDArray[Any]]  # By the name of a uniform or a block.

LANES = 16  # The same on every CPU, so that quads are always queued in the same order.
TILE_WIDTH, TILE_HEIGHT = 64, 32  # A row of blocks of 4 × 4 pixels has one for each lane.
# A prefix for the kernels' uniforms and blocks. It keeps them apart from those of a fragment shader
# that is pasted in, since no name in GLSL has a space.
OWN = "draw "
# No result depends on what is read or written past the end of blocks whose names begin like this.
# So their indices are clamped, which is cheaper than a bounds check.
CLAMPED = (
    "Indices", "Positions", "Pieces", "Boxes", "Lists", "Queues",
    "Sent", "Attachment", "Depths", "Stencils",
)  # fmt: skip


def defines(macros: Macros) -> str:
    """The lines that define these macros. A bool or an enum becomes its number."""
    values = {name: int(each) if isinstance(each, int) else each for name, each in macros.items()}
    return "".join(f"#define {name} {value}\n" for name, value in values.items())


def source(file: str, macros: Macros) -> str:
    """A compute shader that is a file of the library, under these macros."""
    common = {"LANES": LANES, "TILE_WIDTH": TILE_WIDTH, "TILE_HEIGHT": TILE_HEIGHT}
    return f'#version 460\n{defines({**common, **macros})}#include "{file}"\n'


@lru_cache(maxsize=256)
def compiled(text: str, lanes: int = LANES) -> Executable:
    """A kernel of the library. Programs share these, so its code must not be changed."""
    # Few lanes ever clip, so it is better to gather from their polygons than to search them.
    pipeline = Pipeline(Options(subgroup_size=lanes, disable=frozenset(["lower-indirect"])))
    key = (_compiler_stamp() + text).encode()
    # Optimising a kernel takes several times as long as reading its SSA back from the disk.
    if stored := disk.get(key):
        (code,) = parse_ssa(stored.decode(), "<draw>")
    else:
        options = SourceOptions(Stage.COMPUTE, include_dirs=[FOLDER])
        module, _ = compile_module(text, "<draw>", options)
        with deep_recursion():
            code = pipeline.compile(module)
            disk.put(key, print_code(code).encode())
    for memory in code.memories():
        if memory.storage in (Storage.UNIFORM, Storage.BUFFER):
            memory.may_clamp = memory.name.startswith(CLAMPED)
            memory.name = OWN + memory.name
    return Executable(code, pipeline)


@cache
def _compiler_stamp() -> str:
    """Text that changes whenever a file of the library or of the compiler does."""
    package = Path(__file__).parents[1]
    folders = [package / name for name in ("frontend", "ir", "lowering", "compiler", "draw")]
    files = [Path(at, name) for each in folders for at, _, names in os.walk(each) for name in names]
    found = [(file.name, file.stat()) for file in files if file.suffix in (".py", ".glsl")]
    return repr(sorted([(name, status.st_size, status.st_mtime_ns) for name, status in found]))


def macros_of_tests(state: State, samples: int, applies: bool) -> Macros:
    """What `depth_stencil.glsl` is specialised on.

    Both coverage and shading include that file, and only one of them `applies` the tests.
    """
    offsets = [f"dvec2({x / 16 - 0.5}, {y / 16 - 0.5})" for x, y in SAMPLE_POSITIONS[samples]]
    return {
        "SAMPLES": samples,
        "SAMPLE_OFFSETS": ", ".join(offsets),
        "READS_DEPTH": applies and state.depth_test is not None,
        "DEPTH_COMPARISON": (applies and state.depth_test) or 0,
        "WRITES_DEPTH": applies and state.depth_write,
        "STENCIL_TEST": applies and bool(state.stencil),
        **Operation.__members__,
    }


def arrays_of_tests(state: State, target: Framebuffer, layer: int) -> Arrays:
    """What `common.glsl` and `depth_stencil.glsl` read. A buffer is made when first needed."""
    arrays = {"size": integers(*target.size)}
    if state.depth_test is not None:
        arrays["Depths"] = layer_of(target, target.depth, layer)
    if state.stencil:
        arrays |= {
            "Stencils": layer_of(target, target.stencil, layer),
            "faces": np.array(state.stencil, np.int32),
        }
    return arrays


def integers(*numbers: int) -> NDArray[Any]:
    """The value of an `int`, `bool` or `ivec` uniform. With no numbers, an empty buffer."""
    return np.array(numbers, np.int32)


def slices_within(sizes: NDArray[np.int32], limit: int) -> list[slice]:
    """Cut a list into slices whose sizes add up to about `limit`, without those of size zero."""
    starts = sizes.cumsum(dtype=np.int64) - sizes
    cuts = [0, *(np.flatnonzero(np.diff(starts // limit)) + 1).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(cuts) if sizes[start:end].any()]


class Launcher:
    """Runs the many launches of one draw against one deadline. Compiling does not count."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def build(self, make: Callable[[], Executable]) -> Executable:
        """Call `make`, and put the deadline back by the time that it takes."""
        started = time.monotonic()
        executable = make()
        self._allow(time.monotonic() - started)
        return executable

    def kernel(self, file: str, macros: Macros, lanes: int = LANES) -> Executable:
        """A file of the library, compiled under these macros."""
        return self.build(lambda: compiled(source(file, {**macros, "LANES": lanes}), lanes))

    @contextmanager
    def _launching(self, executable: Executable) -> Iterator[Settings]:
        """The settings for a launch. This checks the deadline, which a short launch never does."""
        if time.monotonic() > self.settings.deadline:
            raise Timeout("the draw timed out")
        before = executable.compile_seconds
        yield self.settings
        self._allow(executable.compile_seconds - before)

    def run(
        self, kernel: Executable, groups: int, arrays: Arrays, bound: Bound | None = None
    ) -> None:
        """Launch workgroups of a kernel. `bound` is for a fragment shader that is pasted in."""
        bound = bound or Bound({RESOURCES: []})
        for key in kernel.memories:
            if (array := arrays.get(key[1].removeprefix(OWN))) is not None and OWN in key[1]:
                if array.nbytes >= MAX_BYTES:
                    raise UsageError("a draw is limited to 4 GB for each attachment and varying")
                bound.units[key] = [bound.words(key, array)]
                bound.given.add(key)
        with self._launching(kernel) as settings:
            kernel.launch(Launch(Shape.GROUPS), (groups, 1, 1), bound, settings)

    def execute(
        self,
        shader: Runnable,
        rows: int,
        inputs: Mapping[str, Words],
        naming: Naming,
        bound: Bound,
    ) -> dict[str, Words]:
        """Run one of the program's own shaders on rows of inputs, and give its outputs."""
        with self._launching(shader.executable) as settings:
            return shader.execute(rows, inputs, bound, settings._replace(naming=naming))

    def _allow(self, seconds: float) -> None:
        self.settings = self.settings._replace(deadline=self.settings.deadline + seconds)
