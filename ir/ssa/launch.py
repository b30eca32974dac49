"""How the invocations of one run are assigned to SIMD lanes, in the JIT and the interpreter.

A launch is a three-dimensional grid of *items*, which threads share. An item is one or more
*batches*, and a batch has one invocation in each lane. The op `batch` gives an item's three
coordinates and, fourth, the number of the batch in it.
"""

from enum import StrEnum
from math import prod
from typing import TYPE_CHECKING, TypeAlias

from glslc.ir.builtin_variables import builtin
from glslc.ir.ops import CALL, SUBGROUP
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple

if TYPE_CHECKING:  # Compiling does without NumPy, which is slow to import.
    import numpy as np
    from numpy.typing import NDArray

Words: TypeAlias = "NDArray[np.uint32]"
Key: TypeAlias = tuple[Storage, str]
# Flat arrays, under the key of their memory. A buffer that ends inside a word is given as bytes,
# and the rest of that word must be there to be read.
Units: TypeAlias = dict[Key, list[Words]]
Triple: TypeAlias = tuple[int, int, int]

EXTENT = (Storage.UNIFORM, "gl_Extent")  # The rows, the width and height, or the workgroups.
REGION = (Storage.UNIFORM, "gl_Region")  # See `runtime/region.py`.
PERIOD = (Storage.UNIFORM, "gl_Period")  # How many vertices an instance has.
RESOURCES = (Storage.BUFFER, "__units")  # The descriptors and texels that handles number.
REFERENCED = (Storage.BUFFER, "gl_Referenced")  # The arrays that addresses number.
PIXEL = (Storage.OUTPUT, "gl_Pixel")  # The one output of an image: four floats.
DISCARDED = "gl_Discarded"
OWNER = "gl_Owner"  # For each invocation, the row of the primitive that it works on.
CORNERS = "gl_Corners"  # For each primitive, the rows of its vertices in the per-vertex inputs.
EMITTED = "gl_Emitted"  # For each vertex, its place in its strip from 1, or 0 if it is unused.
STREAM = "gl_Stream"  # For each emitted vertex.
NARROW = 4  # Rows of up to this many words move as whole vectors and are shuffled.


class Shape(StrEnum):
    ROWS = "rows"  # An item is consecutive rows of the inputs and outputs.
    IMAGE = "image"  # An item is a tile of pixels.
    GROUPS = "groups"  # An item is a workgroup.


class BoundHandle(NamedTuple):
    """The value of one sampler or image, and where it lies in a uniform."""

    uniform: str
    offset: int  # In words.
    words: tuple[int, ...]


class Strided(NamedTuple):
    """An input of a vertex shader that is read where it lies, as [instance][vertex][word]."""

    name: str
    words: int  # How many are given. The rest of a vector comes from (0, 0, 0, 1).
    vertex_stride: int  # In bytes. It is 0 if all the vertices share a value.
    instance_stride: int


class Launch(NamedTuple):
    """What a kernel is specialised on. An input that it does not name has its default."""

    shape: Shape
    per_lane: frozenset[str] = frozenset()  # Inputs with a value for each row or pixel.
    common: frozenset[str] = frozenset()  # Inputs with one value for all.
    handles: tuple[BoundHandle, ...] = ()
    colour: tuple[str, int] = ("", 0)  # The output, and its first word, that an image shows.
    lanes: int = 0
    ragged: bool = False  # Whether the shader needs whole quads, but the last is incomplete.
    referenced: int = 256  # How many units there is room for under `REFERENCED`.
    vertices: int = 0  # How many the per-vertex inputs are given for.
    max_vertices: int = 0  # How many an invocation of a geometry shader has room to emit.
    has_region: bool = False  # Whether the extent is only a window on a larger image.
    is_large: bool = False  # Whether it is an image big enough to repay a longer compilation.
    is_striped: bool = False  # Whether a tile is one line of pixels, and so has no quads.
    strided: tuple[Strided, ...] = ()  # Inputs that are not plain rows.
    instanced: bool = False  # Whether the rows go through several instances, `PERIOD` to each.

    @property
    def tile(self) -> tuple[int, int]:
        """The width and height of a tile. Lanes fill it in Z order, so each four are a quad."""
        height = 1 if self.is_striped else 1 << (self.lanes.bit_length() - 1) // 2
        return self.lanes // height, height

    def pixel_lanes(self) -> list[int]:
        """The lane of each pixel of a tile, row by row."""

        def spread(n: int) -> int:
            return n & 1 | (n & 2) << 1 | (n & 4) << 2

        if self.is_striped:
            return list(range(self.lanes))
        width, height = self.tile
        return [spread(x) | spread(y) << 1 for y in range(height) for x in range(width)]

    def grid(self, extent: Triple) -> Triple:
        """How many items there are along each axis."""
        if self.shape is Shape.GROUPS:
            return extent
        width, height = self.tile if self.shape is Shape.IMAGE else (self.lanes, 1)
        return -(-extent[0] // width), -(-extent[1] // height), 1

    def batches(self, code: Code) -> int:
        """How many batches make up one item."""
        return -(-prod(code.local_size) // self.lanes) if self.shape is Shape.GROUPS else 1


def key_of(memory: Memory) -> Key:
    """The key under which the host's arrays for a memory are found."""
    if memory.is_referenced:
        return REFERENCED
    return RESOURCES if memory.is_unit_table else (memory.storage, memory.name)


def input_key(name: str) -> Key:
    """The key of an input that the kernel loads by address, as it does a uniform."""
    return Storage.UNIFORM, f"in {name}"


def output_key(name: str) -> Key:
    """The key of an output that the kernel stores by address, as it does a buffer."""
    return Storage.BUFFER, f"out {name}"


def is_addressed_output(memory: Memory) -> bool:
    """Whether this buffer has such a key, and so stands for an output."""
    return memory.storage is Storage.BUFFER and memory.name.startswith(output_key("")[1])


def uses_subgroups(code: Code) -> bool:
    """Whether results depend on the subgroup, so that a batch must be exactly one."""

    def uses(value: Value) -> bool:
        if value.op is CALL:
            return value.callee.crosses_lanes
        if memory := value.memory:
            return builtin(memory.name).describes_subgroup
        return value.op in SUBGROUP

    return any(uses(value) for value in code.instructions() if not value.op.meaning)


def writes_memory(code: Code) -> bool:
    """Whether it may change a buffer, an image or a counter."""
    effects = [value for value in code.instructions() if value.has_effect]
    return any(v.op is CALL or (v.memory and v.memory.storage is Storage.BUFFER) for v in effects)


def needs_quads(code: Code) -> bool:
    """Whether lanes read each other, so that a helper must go on computing for its quad."""
    if code.stage is not Stage.FRAGMENT:
        return False
    return any(value.is_convergent for value in code.instructions() if not value.op.meaning)
