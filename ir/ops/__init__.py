"""The op table: every primitive of both IRs, with its types, properties and meaning.

Names are NIR's. Types are those of the machine: an integer's sign lies in the op, not the value.
A constant of any type is its 32 bits, as a Python int.
"""

import struct
from dataclasses import dataclass
from enum import Enum, StrEnum
from functools import lru_cache, partial
from typing import Any

import numpy as np

from glslc.ir.ops import arithmetic
from glslc.ir.ops.arithmetic import Lanes, Meaning, signed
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


class Scan(Enum):
    """Whose values a subgroup op combines for each lane."""

    ALL = "those of the whole subgroup, or of the lane's cluster"
    INCLUSIVE = "those up to and including its own"
    EXCLUSIVE = "those before its own"


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """A row of the table. Passes ask for these properties, and never look at the name."""

    name: str
    operands: tuple[Kind, ...] | None  # None if the instruction decides, as for a call.
    result: Kind
    meaning: Meaning | None = None  # Only arithmetic has one. Each engine implements the others.
    any_kinds: tuple[Kind, ...] = (F32, I32, BOOL)  # What ANY may stand for in this row.
    commutative: bool = False  # In its first two operands.
    idempotent: bool = False  # Applied to a value and itself, it gives that value.
    identity: int | None = None  # The bits of the operand that leaves the other one unchanged.
    inverse: str = ""  # The comparison that holds exactly when this one does not.
    mirror: str = ""  # For an ordering, the same one with its operands swapped.
    cost: int = 1  # Roughly, in additions.
    divergence: Divergence = Divergence.OPERANDS
    convergent: bool = False  # It reads other lanes, so it stays under the control flow it is in.
    effect: bool = False  # It is kept though unused, and is never merged or moved.
    values: int | None = None  # For an op on memory, how many operands follow its indices.
    combines: "Op | None" = None  # What an atomic, a reduction or a scan applies.
    scan: Scan | None = None
    quad: tuple[int, bool] | None = None  # A derivative's axis, and whether it is a fine one.

    @property
    def is_atomic(self) -> bool:
        return self.values is not None and self.effect and self.result is not VOID

    @property
    def is_comparison(self) -> bool:
        return bool(self.inverse or self.mirror)

    def apply(self, kind: Kind, *operands: Lanes) -> Lanes:
        """The result, of type `kind`, on arrays. The caller silences NumPy's warnings."""
        assert self.meaning
        result: Lanes = self.meaning(*operands)
        return result.astype(DTYPES[kind], copy=False)

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)

    def __repr__(self) -> str:
        return self.name


F1, F2, I1, I2 = (F32,), (F32, F32), (I32,), (I32, I32)
A2, LOGIC = (ANY, ANY), (I32, BOOL)
NEVER, ALWAYS = Divergence.NEVER, Divergence.ALWAYS

ALU = [
    Op("mov", (ANY,), ANY, lambda a: a),
    Op("bcsel", (BOOL, ANY, ANY), ANY, np.where),
    # Floats.
    Op("fadd", F2, F32, np.add, commutative=True, identity=0x80000000),  # -0.0 changes no sum.
    Op("fsub", F2, F32, np.subtract),
    Op("fmul", F2, F32, np.multiply, commutative=True, identity=0x3F800000),
    Op("fdiv", F2, F32, np.divide, cost=4),
    Op("ffma", (F32, F32, F32), F32, arithmetic.fma, commutative=True),
    Op("fneg", F1, F32, np.negative),
    Op("fabs", F1, F32, np.abs),
    Op("fmin", F2, F32, arithmetic.minimum),
    Op("fmax", F2, F32, arithmetic.maximum),
    Op("fsqrt", F1, F32, np.sqrt, cost=4),
    Op("ffloor", F1, F32, np.floor),
    Op("fceil", F1, F32, np.ceil),
    Op("ftrunc", F1, F32, np.trunc),
    Op("fround_even", F1, F32, np.rint),
    # Integers.
    Op("iadd", I2, I32, np.add, commutative=True, identity=0),
    Op("isub", I2, I32, np.subtract),
    Op("imul", I2, I32, np.multiply, commutative=True, identity=1),
    Op("idiv", I2, I32, signed(arithmetic.quotient), cost=8),
    Op("udiv", I2, I32, lambda a, b: arithmetic.quotient(a.astype(np.int64), b), cost=8),
    Op("irem", I2, I32, signed(arithmetic.remainder), cost=8),
    Op("umod", I2, I32, lambda a, b: arithmetic.remainder(a.astype(np.int64), b), cost=8),
    Op("ineg", I1, I32, np.negative),
    Op("iabs", I1, I32, signed(np.abs)),
    Op("imin", I2, I32, signed(np.minimum), commutative=True, idempotent=True, identity=0x7FFFFFFF),
    Op("imax", I2, I32, signed(np.maximum), commutative=True, idempotent=True, identity=0x80000000),
    Op("umin", I2, I32, np.minimum, commutative=True, idempotent=True, identity=ALL_BITS),
    Op("umax", I2, I32, np.maximum, commutative=True, idempotent=True, identity=0),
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
    Op(
        "iand", A2, ANY, np.bitwise_and, LOGIC, commutative=True, idempotent=True, identity=ALL_BITS
    ),
    Op("ior", A2, ANY, np.bitwise_or, LOGIC, commutative=True, idempotent=True, identity=0),
    Op("ixor", A2, ANY, np.bitwise_xor, LOGIC, commutative=True, identity=0),
    Op("inot", (ANY,), ANY, np.invert, LOGIC),
    Op("ieq", A2, BOOL, np.equal, LOGIC, commutative=True, inverse="ine"),
    Op("ine", A2, BOOL, np.not_equal, LOGIC, commutative=True, inverse="ieq"),
    # Comparisons. With a NaN only `fneu` holds, so an ordering of floats has no inverse.
    Op("feq", F2, BOOL, np.equal, commutative=True, inverse="fneu"),
    Op("fneu", F2, BOOL, np.not_equal, commutative=True, inverse="feq"),
    Op("flt", F2, BOOL, np.less, mirror="fgt"),
    Op("fle", F2, BOOL, np.less_equal, mirror="fge"),
    Op("fgt", F2, BOOL, np.greater, mirror="flt"),
    Op("fge", F2, BOOL, np.greater_equal, mirror="fle"),
    Op("ilt", I2, BOOL, signed(np.less), inverse="ige", mirror="igt"),
    Op("ile", I2, BOOL, signed(np.less_equal), inverse="igt", mirror="ige"),
    Op("igt", I2, BOOL, signed(np.greater), inverse="ile", mirror="ilt"),
    Op("ige", I2, BOOL, signed(np.greater_equal), inverse="ilt", mirror="ile"),
    Op("ult", I2, BOOL, np.less, inverse="uge", mirror="ugt"),
    Op("ule", I2, BOOL, np.less_equal, inverse="ugt", mirror="uge"),
    Op("ugt", I2, BOOL, np.greater, inverse="ule", mirror="ult"),
    Op("uge", I2, BOOL, np.greater_equal, inverse="ult", mirror="ule"),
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


def _collectives(op: Op) -> list[Op]:
    """The subgroup ops that combine values with `op`. An inactive lane holds its identity."""
    kind = F32 if op.result is F32 else I32
    row = partial(Op, result=kind, divergence=ALWAYS, convergent=True, combines=op)
    return [
        row(f"reduce_{op}", (kind,), scan=Scan.ALL, divergence=NEVER),
        row(f"cluster_{op}", (kind, I32), scan=Scan.ALL),  # The cluster's size is a constant.
        row(f"inclusive_{op}", (kind,), scan=Scan.INCLUSIVE),
        row(f"exclusive_{op}", (kind,), scan=Scan.EXCLUSIVE),
    ]


SUBGROUP = [
    Op("subgroup_size", (), I32),
    Op("subgroup_invocation", (), I32, divergence=ALWAYS),
    Op("ballot", (BOOL, I32), I32, divergence=NEVER, convergent=True),  # Word 0 or 1, a constant.
    Op("vote_any", (BOOL,), BOOL, divergence=NEVER, convergent=True),
    Op("read_first", (ANY,), ANY, divergence=NEVER, convergent=True),
    # The value in the given lane, or zero if that lane is inactive or does not exist.
    Op("shuffle", (ANY, I32), ANY, divergence=Divergence.LAST_OPERAND, convergent=True),
    *[row for op in ALU if op.identity is not None for row in _collectives(op)],
]

DERIVATIVES = [
    Op(f"fdd{letter}_{grain}", F1, F32, convergent=True, quad=(axis, grain == "fine"))
    for grain in ("fine", "coarse")
    for axis, letter in enumerate("xy")
]

# An op on memory carries an Access. Its operands are the dynamic indices, then its `values`.
_atomic = partial(Op, operands=None, divergence=ALWAYS, effect=True, values=1)
MEMORY = [
    Op("load", None, ANY, values=0),
    Op("store", None, VOID, effect=True, values=1),
    Op("clear", (), VOID, effect=True, values=0),  # Zeroes a private array where it is declared.
    Op("array_length", None, I32, values=1),  # Of the runtime-sized array, given its stride.
    *[
        _atomic(f"atomic_{name}", result=I32, combines=OPS[name])
        for name in ("iadd", "imin", "imax", "umin", "umax", "iand", "ior", "ixor")
    ],
    _atomic("atomic_exchange", result=ANY),
    _atomic("atomic_comp_swap", result=I32, values=2),  # What to compare with, then what to write.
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


def _rows(names: str) -> list[Op]:
    return [OPS[name] for name in names.split()]


# The ops that some pass or engine treats in a way of their own.
MOV, BCSEL, FMUL, IADD, ISUB, IMUL, IAND, IOR = _rows("mov bcsel fmul iadd isub imul iand ior")
INOT, IEQ, INE, FEQ, SUBGROUP_SIZE = _rows("inot ieq ine feq subgroup_size")
SUBGROUP_INVOCATION, BALLOT, VOTE_ANY = _rows("subgroup_invocation ballot vote_any")
READ_FIRST, LOAD, STORE, CLEAR, ARRAY_LENGTH = _rows("read_first load store clear array_length")
ATOMIC_EXCHANGE, ATOMIC_COMP_SWAP, CONST = _rows("atomic_exchange atomic_comp_swap const")
PARAMETER, PHI, CALL, RESULT, DISCARD = _rows("parameter phi call result discard")
DISCARD_IF, IS_HELPER, BARRIER, CLOCK, BATCH = _rows("discard_if is_helper barrier clock batch")
REDUCE_IADD = OPS["reduce_iadd"]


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
