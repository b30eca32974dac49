"""LLVM's values and constants as they are written, with what is known about each integer."""

import math
from collections.abc import Sequence

from glslc.ir import ops
from glslc.ir.ops import Kind
from glslc.ir.tuples import NamedTuple

TYPES = {kind: str(kind) for kind in ops.INTEGERS}
TYPES |= {ops.F16: "half", ops.F32: "float", ops.F64: "double", ops.BOOL: "i1"}
_KINDS = {element: kind for kind, element in TYPES.items()}
_MANGLED = {"half": "f16", "float": "f32", "double": "f64", "ptr": "p0"}
EVERYWHERE = -1  # The segment of constants and of the preamble.


class Pattern(NamedTuple):
    """A vector of integers as a scalar plus a constant for each lane. See `patterns.py`."""

    base: "Reg | None"  # None if the offsets are only a guess. A constant base is always zero.
    offsets: tuple[int, ...]

    @property
    def is_flat(self) -> bool:
        return len(set(self.offsets)) == 1

    @property
    def is_consecutive(self) -> bool:
        return self.offsets == tuple(range(self.offsets[0], self.offsets[0] + len(self.offsets)))


class Reg:
    """An LLVM value: a scalar, or a vector of `width` of them. It prints with its type."""

    __slots__ = (
        "bits",
        "element",
        "factor",
        "line",
        "most",
        "name",
        "pattern",
        "quadwise",
        "segment",
        "terms",
        "type",
        "width",
        "within",
    )  # fmt: skip

    def __init__(self, element: str, width: int, name: str, segment: int = EVERYWHERE) -> None:
        self.element = element  # Such as "i32" or "float".
        self.width = width  # 0 for a scalar.
        self.type = type_of(element, width)
        self.name = name
        self.segment = segment  # Which stretch between barriers defines it: see `Emitter`.
        self.line = 0  # Where its definition is among the emitter's lines.
        self.bits: int | None = None  # Of a scalar constant.
        # What is known of a 32-bit integer, taken as unsigned.
        self.most = ops.ALL_BITS  # An upper bound.
        self.factor = 1  # A power of two that divides it.
        self.pattern: Pattern | None = None
        self.terms: tuple[Reg, Reg] | None = None  # A vector and a scalar whose sum it is.
        self.quadwise = False  # Whether it is known to be the same in each four adjacent lanes.
        self.within: object = None  # The memory in which it is known to be a valid index.

    @property
    def is_same_in_quads(self) -> bool:
        if self.pattern and self.pattern.base and not self.quadwise:
            return all(self.pattern.offsets[n::4] == self.pattern.offsets[::4] for n in (1, 2, 3))
        return self.quadwise or not self.width

    def as_pattern(self, width: int) -> Pattern | None:
        """Its pattern, or for a scalar the one that it has when it is in every lane."""
        if self.width or self.element != "i32":
            return self.pattern
        if self.bits is None:
            return Pattern(self, (0,) * width)
        return Pattern(_ZERO, (ops.bits_signed(self.bits),) * width)

    @property
    def mangled(self) -> str:
        return (f"v{self.width}" if self.width else "") + _MANGLED.get(self.element, self.element)

    @property
    def kind(self) -> Kind:
        return _KINDS[self.element]

    def like(self, number: float) -> "Reg":
        """A scalar constant of this register's type."""
        return constant(self.kind, ops.to_bits(number, self.kind))

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def type_of(element: str, width: int) -> str:
    return f"<{width} x {element}>" if width else element


def constant(kind: Kind, bits: int) -> Reg:
    if not kind.is_float:
        name = ("false", "true")[bits] if kind is ops.BOOL else str(ops.bits_signed(bits, kind))
    elif kind is not ops.F32:
        name = f"0xH{bits:04X}" if kind is ops.F16 else f"0x{bits:016X}"
    elif math.isfinite(number := ops.bits_float(bits)):
        name = repr(number) if "." in repr(number) else f"{number:.1e}"
    else:
        name = f"bitcast (i32 {ops.bits_signed(bits)} to float)"
    reg = Reg(TYPES[kind], 0, name)
    reg.bits = reg.most = bits
    reg.factor = bits & -bits or 1 << 32
    return reg


def integer(value: int) -> Reg:
    return constant(ops.I32, value & ops.ALL_BITS)


_ZERO = integer(0)


def integers(values: Sequence[int]) -> Reg:
    return Reg("i32", len(values), f"<{', '.join([f'i32 {value}' for value in values])}>")


def zero(element: str, width: int) -> Reg:
    return Reg(element, width, "zeroinitializer")
