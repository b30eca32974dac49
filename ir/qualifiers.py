"""What a declaration says about a variable or a block member, besides its type."""

from collections.abc import Mapping
from enum import StrEnum
from types import MappingProxyType

from glslc.ir.tuples import NamedTuple

FEEDBACK_LAYOUTS = frozenset(["xfb_buffer", "xfb_offset", "xfb_stride"])
BLOCK_WIDE = ("stream", "xfb_buffer")  # The layouts on which an output block's members must agree.


class Storage(StrEnum):
    TEMPORARY = "temporary"  # Locals, parameters and plain globals.
    CONSTANT = "const"  # Its value is known at compile time.
    SPECIALISED = "specialised"  # A constant that is left open: see `formula.py`.
    INPUT = "in"
    OUTPUT = "out"
    UNIFORM = "uniform"  # Plain uniforms, uniform blocks and push constants.
    BUFFER = "buffer"
    SHARED = "shared"


PORTS = (Storage.INPUT, Storage.OUTPUT)  # What passes into a stage and out of it.
PRIVATE = (Storage.TEMPORARY, Storage.CONSTANT)  # What only its own invocation can see.


class Direction(StrEnum):
    """How a parameter is passed."""

    IN = "in"
    OUT = "out"
    INOUT = "inout"


class Interpolation(StrEnum):
    SMOOTH = "smooth"
    FLAT = "flat"
    NOPERSPECTIVE = "noperspective"


class Sampling(StrEnum):
    """The auxiliary storage qualifiers, which say where a varying has its value."""

    CENTROID = "centroid"
    SAMPLE = "sample"
    PATCH = "patch"  # It has one value for a whole patch.


class Precision(StrEnum):
    LOW = "lowp"
    MEDIUM = "mediump"
    HIGH = "highp"


class Qualifiers(NamedTuple):
    """None means that the declaration, and any default in force, said nothing."""

    interpolation: Interpolation | None = None
    sampling: Sampling | None = None
    precision: Precision | None = None
    precise: bool = False
    invariant: bool = False
    memory: frozenset[str] = frozenset()  # readonly, writeonly, coherent, volatile, restrict
    layout: Mapping[str, int | None] = MappingProxyType({})  # {"binding": 2, "std430": None}
