"""The types of SSA values, and how a number of each type is held.

These are the machine's types: an integer's sign lies in the op, not in the value. A constant is its
bits, as a Python int that is never negative. NumPy holds integers in unsigned arrays.
"""

import struct
from collections.abc import Iterator, Mapping
from enum import StrEnum
from math import copysign, inf, isinf
from typing import TYPE_CHECKING, Any, TypeAlias

from glslc.ir.ops.deferred import np
from glslc.ir.types import Base

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Lanes: TypeAlias = NDArray[Any]  # One value for each invocation, or one for them all.
else:
    Lanes = Any


class Kind(StrEnum):
    """The type of an SSA value."""

    F32 = "f32"
    F16 = "f16"
    F64 = "f64"
    I32 = "i32"
    I8 = "i8"
    I16 = "i16"
    I64 = "i64"
    BOOL = "bool"
    VOID = "void"
    ANY = "any"  # In a row of the op table: one type, the same wherever it stands.

    def __init__(self, name: str) -> None:
        self.width = int(name[1:]) if name[1:].isdigit() else 32  # In memory, a bool is a word.
        self.mask = (1 << self.width) - 1
        self.is_float = name.startswith("f")


F32, F16, F64, I32, I8, I16, I64, BOOL, VOID, ANY = Kind
FLOATS, INTEGERS = (F32, F16, F64), (I32, I8, I16, I64)
KINDS = {
    base: BOOL if base is Base.BOOL else Kind(f"{'f' if base.is_float else 'i'}{base.width}")
    for base in Base
}
ALL_BITS = I32.mask
_NUMPY_NAMES = {kind: f"float{kind.width}" for kind in FLOATS}
_NUMPY_NAMES |= {kind: f"uint{kind.width}" for kind in INTEGERS} | {BOOL: "bool_"}
_STRUCT_FORMATS = {F32: "<f", F16: "<e", F64: "<d"}


class _ScalarTypes(Mapping[Kind, Any]):
    """NumPy's type for each kind of value. Only a look-up imports NumPy."""

    def __getitem__(self, kind: Kind) -> Any:
        return getattr(np, _NUMPY_NAMES[kind])

    def __iter__(self) -> Iterator[Kind]:
        return iter(_NUMPY_NAMES)

    def __len__(self) -> int:
        return len(_NUMPY_NAMES)


DTYPES = _ScalarTypes()


def integer_kind(kind: Kind) -> Kind:
    """The integer type that holds the bits of a value of this type."""
    return Kind(f"i{kind.width}")


def to_bits(number: float, kind: Kind) -> int:
    """The nearest float, or the integer wrapped round. ±inf gives the extreme signed integers."""
    if kind.is_float:
        return float_bits(number, kind)
    if isinstance(number, float) and isinf(number):
        return (kind.mask >> 1) + (number < 0)
    return int(number) & kind.mask


def float_bits(value: float, kind: Kind = F32) -> int:
    """The bits of the float nearest to `value`."""
    if value != value or type(value) not in (float, int):  # `struct` drops a NaN's payload.
        with np.errstate(over="ignore"):
            return int(DTYPES[kind](value).view(f"u{kind.width // 8}"))
    value = float(value)
    try:
        return int.from_bytes(struct.pack(_STRUCT_FORMATS[kind], value), "little")
    except OverflowError:
        return float_bits(copysign(inf, value), kind)


def bits_float(bits: int, kind: Kind = F32) -> float:
    stored = bits.to_bytes(kind.width // 8, "little")
    value: float = struct.unpack(_STRUCT_FORMATS[kind], stored)[0]
    if kind is F16 and value != value:  # `struct` would drop this NaN's payload.
        return float(np.frombuffer(stored, np.float16)[0])
    return value


def bits_signed(bits: int, kind: Kind = I32) -> int:
    return bits - (bits >> kind.width - 1 << kind.width)


def bits_number(bits: int, kind: Kind) -> bool | int | float:
    """A constant as Python's bool, signed int or float."""
    if kind is BOOL:
        return bool(bits)
    return bits_float(bits, kind) if kind.is_float else bits_signed(bits, kind)


def from_bits(bits: int, kind: Kind) -> Lanes:
    """A constant, as an array of one element."""
    return to_lanes(np.array([bits], np.uint64 if kind.width == 64 else np.uint32), kind)


def to_lanes(words: Lanes, kind: Kind) -> Lanes:
    """Read unsigned integers as the bits of values of a type. Any higher bits are ignored."""
    if kind is BOOL:
        return np.asarray(words != 0)
    return np.asarray(words.astype(f"u{kind.width // 8}", copy=False).view(DTYPES[kind]))


def to_words(lanes: Lanes) -> Lanes:
    """The bits of each value: as uint64 for a 64-bit type, and otherwise as uint32."""
    bits = lanes.view(f"u{lanes.itemsize}")
    return bits if lanes.itemsize >= 4 else bits.astype(np.uint32)
