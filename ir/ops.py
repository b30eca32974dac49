"""The op table: every primitive of both IRs, with its types, properties and meaning.

Names are NIR's. Types are those of the machine: an integer's sign lies in the op, not the value.
A constant of any type is its 32 bits, as a Python int.
"""

import struct
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import lru_cache
from typing import Any

import numpy as np

from glslc.ir import arithmetic
from glslc.ir.arithmetic import Lanes, Meaning, signed
from glslc.ir.types import Base


class Kind(StrEnum):
    """The type of an SSA value."""

    F32 = "f32"
    I32 = "i32"
    BOOL = "bool"
    VOID = "void"
    ANY = "any"  # In a row: one type, the same wherever it stands.


F32, I32, BOOL, VOID, ANY = Kind
KINDS = {Base.FLOAT: F32, Base.INT: I32, Base.UINT: I32, Base.BOOL: BOOL}
DTYPES: dict[Kind, Any] = {F32: np.float32, I32: np.uint32, BOOL: np.bool_}
ALL_BITS = 0xFFFFFFFF


class Divergence(Enum):
    """When a result can differ between the active lanes of a subgroup."""

    NEVER = "never"
    OPERANDS = "if any operand does"
    LAST_OPERAND = "if the last operand does"
    ALWAYS = "always"


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    name: str
    operands: tuple[Kind, ...] | None  # None if the instruction decides, as for a call.
    result: Kind
    meaning: Meaning | None = None  # Only ALU ops have one; the engines know the rest by name.
    commutative: bool = False
    divergence: Divergence = Divergence.OPERANDS
    convergent: bool = False  # Reads other lanes, so it stays under the control flow it is in.
    effect: bool = False  # Is kept though unused, and is never merged or moved.
    combines: "Op | None" = None  # What an atomic, a reduction or a scan applies.

    def apply(self, kind: Kind, *operands: Lanes) -> Lanes:
        """The result, of type `kind`, on arrays. The caller silences NumPy's warnings."""
        assert self.meaning
        result: Lanes = self.meaning(*operands)
        return result.astype(DTYPES[kind], copy=False)

    @property
    def any_kinds(self) -> tuple[Kind, ...]:
        """The types that ANY may stand for: the `i` of `iand` rules floats out."""
        return (I32, BOOL) if self.name.startswith("i") else (F32, I32, BOOL)

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)

    def __repr__(self) -> str:
        return self.name


F1, F2, I1, I2 = (F32,), (F32, F32), (I32,), (I32, I32)
NEVER, ALWAYS = Divergence.NEVER, Divergence.ALWAYS

ALU = [
    Op("mov", (ANY,), ANY, lambda a: a),
    Op("bcsel", (BOOL, ANY, ANY), ANY, np.where),
    # Floats.
    Op("fadd", F2, F32, np.add, commutative=True),
    Op("fsub", F2, F32, np.subtract),
    Op("fmul", F2, F32, np.multiply, commutative=True),
    Op("fdiv", F2, F32, np.divide),
    Op("ffma", (F32, F32, F32), F32, arithmetic.fma, commutative=True),
    Op("fneg", F1, F32, np.negative),
    Op("fabs", F1, F32, np.abs),
    Op("fmin", F2, F32, arithmetic.minimum),
    Op("fmax", F2, F32, arithmetic.maximum),
    Op("fsqrt", F1, F32, np.sqrt),
    Op("ffloor", F1, F32, np.floor),
    Op("fceil", F1, F32, np.ceil),
    Op("ftrunc", F1, F32, np.trunc),
    Op("fround_even", F1, F32, np.rint),
    # Integers.
    Op("iadd", I2, I32, np.add, commutative=True),
    Op("isub", I2, I32, np.subtract),
    Op("imul", I2, I32, np.multiply, commutative=True),
    Op("idiv", I2, I32, signed(arithmetic.quotient)),
    Op("udiv", I2, I32, lambda a, b: arithmetic.quotient(a.astype(np.int64), b)),
    Op("irem", I2, I32, signed(arithmetic.remainder)),
    Op("umod", I2, I32, lambda a, b: arithmetic.remainder(a.astype(np.int64), b)),
    Op("ineg", I1, I32, np.negative),
    Op("iabs", I1, I32, signed(np.abs)),
    Op("imin", I2, I32, signed(np.minimum), commutative=True),
    Op("imax", I2, I32, signed(np.maximum), commutative=True),
    Op("umin", I2, I32, np.minimum, commutative=True),
    Op("umax", I2, I32, np.maximum, commutative=True),
    Op("imul_high", I2, I32, signed(arithmetic.high_product), commutative=True),
    Op("umul_high", I2, I32, arithmetic.high_product, commutative=True),
    Op("ishl", I2, I32, lambda a, n: a << (n & 31)),
    Op("ishr", I2, I32, signed(lambda a, n: a >> (n & 31))),
    Op("ushr", I2, I32, lambda a, n: a >> (n & 31)),
    Op("bit_count", I1, I32, np.bitwise_count),
    Op("ufind_msb", I1, I32, arithmetic.find_msb),
    Op("bitfield_reverse", I1, I32, arithmetic.reverse_bits),
    Op("shladd", I2 + I2, I32, arithmetic.shladd),
    Op("xmad", I2 + I2, I32, arithmetic.xmad),
    # Logic, on integers and on booleans.
    Op("iand", (ANY, ANY), ANY, np.bitwise_and, commutative=True),
    Op("ior", (ANY, ANY), ANY, np.bitwise_or, commutative=True),
    Op("ixor", (ANY, ANY), ANY, np.bitwise_xor, commutative=True),
    Op("inot", (ANY,), ANY, np.invert),
    Op("ieq", (ANY, ANY), BOOL, np.equal, commutative=True),
    Op("ine", (ANY, ANY), BOOL, np.not_equal, commutative=True),
    # Comparisons. With a NaN, only `fneu` holds.
    Op("feq", F2, BOOL, np.equal, commutative=True),
    Op("fneu", F2, BOOL, np.not_equal, commutative=True),
    Op("flt", F2, BOOL, np.less),
    Op("fle", F2, BOOL, np.less_equal),
    Op("fgt", F2, BOOL, np.greater),
    Op("fge", F2, BOOL, np.greater_equal),
    Op("ilt", I2, BOOL, signed(np.less)),
    Op("ile", I2, BOOL, signed(np.less_equal)),
    Op("igt", I2, BOOL, signed(np.greater)),
    Op("ige", I2, BOOL, signed(np.greater_equal)),
    Op("ult", I2, BOOL, np.less),
    Op("ule", I2, BOOL, np.less_equal),
    Op("ugt", I2, BOOL, np.greater),
    Op("uge", I2, BOOL, np.greater_equal),
    # Conversions.
    Op("i2f", I1, F32, signed(lambda a: a)),
    Op("u2f", I1, F32, lambda a: a),
    Op("f2i", F1, I32, arithmetic.saturate(-(1 << 31), (1 << 31) - 1)),
    Op("f2u", F1, I32, arithmetic.saturate(0, ALL_BITS)),
    Op("b2i", (BOOL,), I32, lambda a: a),
    Op("b2f", (BOOL,), F32, lambda a: a),
    Op("f2bits", F1, I32, lambda a: a.view(np.uint32)),
    Op("bits2f", I1, F32, lambda a: a.view(np.float32)),
]
OPS = {op.name: op for op in ALU}

# What a reduction puts in place of an inactive lane. -0.0 is the float that changes no sum.
IDENTITIES = {
    "iadd": 0, "imul": 1, "imin": 0x7FFFFFFF, "imax": 0x80000000, "umin": ALL_BITS, "umax": 0,
    "iand": ALL_BITS, "ior": 0, "ixor": 0,
    "fadd": 0x80000000, "fmul": 0x3F800000,
}  # fmt: skip


def _collectives(op: Op) -> list[Op]:
    kind = F32 if op.result is F32 else I32
    rows = [
        ("reduce", (kind,), NEVER),
        ("cluster", (kind, I32), ALWAYS),  # The second operand is the cluster's constant size.
        ("inclusive", (kind,), ALWAYS),
        ("exclusive", (kind,), ALWAYS),
    ]
    return [
        Op(f"{name}_{op.name}", operands, kind, divergence=rule, convergent=True, combines=op)
        for name, operands, rule in rows
    ]


SUBGROUP = [
    Op("subgroup_size", (), I32),
    Op("subgroup_invocation", (), I32, divergence=ALWAYS),
    Op("ballot", (BOOL, I32), I32, divergence=NEVER, convergent=True),  # Word 0 or 1, a constant.
    Op("vote_any", (BOOL,), BOOL, divergence=NEVER, convergent=True),
    Op("read_first", (ANY,), ANY, divergence=NEVER, convergent=True),
    # The value in the given lane, or zero if that lane is inactive or does not exist.
    Op("shuffle", (ANY, I32), ANY, divergence=Divergence.LAST_OPERAND, convergent=True),
    *[row for name in IDENTITIES for row in _collectives(OPS[name])],
]

DERIVATIVES = [
    Op(name, F1, F32, convergent=True)
    for name in ("fddx_fine", "fddy_fine", "fddx_coarse", "fddy_coarse")
]

# An access names a memory; its operands are the dynamic indices, then any values to write.
ATOMICS = [
    *[
        Op(f"atomic_{name}", None, I32, divergence=ALWAYS, effect=True, combines=OPS[name])
        for name in ("iadd", "imin", "imax", "umin", "umax", "iand", "ior", "ixor")
    ],
    Op("atomic_exchange", None, ANY, divergence=ALWAYS, effect=True),
    Op("atomic_comp_swap", None, I32, divergence=ALWAYS, effect=True),  # Compare, then data.
]
MEMORY = [
    Op("load", None, ANY),
    Op("store", None, VOID, effect=True),
    Op("clear", (), VOID, effect=True),  # Zeroes a private array where it is declared.
    Op("array_length", None, I32),  # Of the runtime-sized array that starts at the access.
    *ATOMICS,
]

OTHERS = [
    Op("const", (), ANY, divergence=NEVER),
    Op("parameter", (), ANY),
    Op("phi", None, ANY),
    Op("call", None, ANY),  # A built-in, kept whole. With several results it has no type itself.
    Op("result", None, ANY),  # One result of a call.
    Op("discard", (), VOID, effect=True),  # Demotes the lane to a helper.
    Op("discard_if", (BOOL,), VOID, effect=True),  # The form that it takes in SSA.
    Op("is_helper", (), BOOL, divergence=ALWAYS, effect=True),
    Op("barrier", (), VOID, convergent=True, effect=True),
    Op("clock", (), I32, divergence=NEVER, convergent=True, effect=True),
    Op("batch", I1, I32),  # A coordinate of the lanes in flight, as a launch counts them.
]
OPS |= {op.name: op for op in (*SUBGROUP, *DERIVATIVES, *MEMORY, *OTHERS)}


def named(name: str) -> Op:
    return OPS[name]


def float_bits(value: float) -> int:
    """The bits of the float32 nearest to `value`."""
    with np.errstate(over="ignore"):
        return int(np.float32(value).view(np.uint32))


def bits_float(bits: int) -> float:
    return float(struct.unpack("<f", bits.to_bytes(4, "little"))[0])


def bits_signed(bits: int) -> int:
    return bits - (bits >> 31 << 32)


def to_lanes(words: Lanes, kind: Kind) -> Lanes:
    """Read uint32 words as values of a type."""
    return np.asarray(words != 0) if kind is BOOL else words.view(DTYPES[kind])


def to_words(lanes: Lanes) -> Lanes:
    return lanes.astype(np.uint32) if lanes.dtype == np.bool_ else lanes.view(np.uint32)


@lru_cache(maxsize=1 << 12)
def fold(op: Op, any_kind: Kind, *operands: int) -> int:
    """Evaluate an ALU op on constants. `any_kind` is what ANY stands for in its row."""
    assert op.operands
    words = np.array(operands, np.uint32)
    kinds = [any_kind if kind is ANY else kind for kind in op.operands]
    lanes = [to_lanes(words[i : i + 1], kind) for i, kind in enumerate(kinds)]
    with np.errstate(all="ignore"):
        return int(to_words(op.apply(any_kind if op.result is ANY else op.result, *lanes))[0])
