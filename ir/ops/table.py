"""The op table: every primitive of both IRs, with its types, properties and meaning.

Names are NIR's. As there, one row serves every width: `fadd` adds half floats and doubles too.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from functools import lru_cache, partial
from math import inf

from glslc.ir.ops import arithmetic, shortcuts
from glslc.ir.ops.arithmetic import Meaning, as_signed, shift_count, signed
from glslc.ir.ops.deferred import functions as np
from glslc.ir.ops.kinds import (
    ANY,
    BOOL,
    DTYPES,
    F32,
    FLOATS,
    I16,
    I32,
    I64,
    INTEGERS,
    VOID,
    Kind,
    Lanes,
    from_bits,
    to_words,
)
from glslc.ir.records import dataclass

Signature = tuple[Kind, ...]  # The type of a result, and then those of the operands.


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
    any_kinds: tuple[Kind, ...] = (*FLOATS, *INTEGERS, BOOL)  # What ANY may stand for here.
    converts: bool = False  # The instruction chooses its result's width; `result` is the default.
    reinterprets: bool = False  # Its result has the width of its operand, and the same bits.
    commutative: bool = False  # In its first two operands.
    idempotent: bool = False  # Applied to a value and itself, it gives that value.
    identity: float | None = None  # The operand that leaves the other unchanged, for `to_bits`.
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

    def signatures(self) -> list[Signature]:
        """Every way to type an instruction of this op. Those with 32-bit types come first."""
        operands, found = self.operands or (), []
        for free in self.any_kinds if ANY in operands else [ANY]:
            given = [free if kind is ANY else kind for kind in operands]
            results = FLOATS if self.result.is_float else INTEGERS
            found += [(to, *given) for to in (results if self.converts else [self.type_for(given)])]
        return found

    def type_for(self, operands: Sequence[Kind]) -> Kind:
        """The type of the result, given those of the operands."""
        if self.reinterprets:
            return Kind(f"{self.result[0]}{operands[0].width}")
        return operands[(self.operands or ()).index(ANY)] if self.result is ANY else self.result

    def apply(self, kind: Kind, *operands: Lanes) -> Lanes:
        """The result, of type `kind`, on arrays. The caller silences NumPy's warnings."""
        assert self.meaning
        dtype = DTYPES[kind]
        result: Lanes = self.meaning(*operands, dtype) if self.converts else self.meaning(*operands)
        return result.astype(dtype, copy=False)

    def __reduce__(self) -> tuple[object, ...]:
        return named, (self.name,)

    def __repr__(self) -> str:
        return self.name


A1, LOGIC = (ANY,), (*INTEGERS, BOOL)
NEVER, ALWAYS = Divergence.NEVER, Divergence.ALWAYS


def _on(kinds: tuple[Kind, ...], result: Kind = ANY) -> Callable[..., Op]:
    """Makes rows whose operands are all of one type, which is any of `kinds`."""
    return lambda name, count, meaning, **properties: Op(
        name, A1 * count, result, meaning, kinds, **properties
    )


_float, _integer, _logic = _on(FLOATS), _on(INTEGERS), _on(LOGIC)
_float_test, _integer_test, _logic_test = _on(FLOATS, BOOL), _on(INTEGERS, BOOL), _on(LOGIC, BOOL)
_lattice = partial(_integer, commutative=True, idempotent=True)

ALU = [
    Op("mov", A1, ANY, lambda a: a),
    Op("bcsel", (BOOL, ANY, ANY), ANY, np.where),
    # Floats.
    _float("fadd", 2, np.add, commutative=True, identity=-0.0),  # 0.0 would turn -0.0 into 0.0.
    _float("fsub", 2, np.subtract),
    _float("fmul", 2, np.multiply, commutative=True, identity=1.0),
    _float("fdiv", 2, np.divide, cost=4),
    _float("ffma", 3, arithmetic.fma, commutative=True),
    _float("fneg", 1, np.negative),
    _float("fabs", 1, np.abs),
    _float("fmin", 2, arithmetic.minimum),
    _float("fmax", 2, arithmetic.maximum),
    _float("fmin_number", 2, arithmetic.minimum_number),
    _float("fmax_number", 2, arithmetic.maximum_number),
    _float("fsqrt", 1, np.sqrt, cost=4),
    _float("ffloor", 1, np.floor),
    _float("fceil", 1, np.ceil),
    _float("ftrunc", 1, np.trunc),
    _float("fround_even", 1, np.rint),
    # Integers.
    _integer("iadd", 2, np.add, commutative=True, identity=0),
    _integer("isub", 2, np.subtract),
    _integer("imul", 2, np.multiply, commutative=True, identity=1),
    _integer("idiv", 2, arithmetic.signed_quotient, cost=8),
    _integer("udiv", 2, arithmetic.quotient, cost=8),
    _integer("irem", 2, arithmetic.remainder(arithmetic.signed_quotient), cost=8),
    _integer("umod", 2, arithmetic.remainder(arithmetic.quotient), cost=8),
    _integer("ineg", 1, np.negative),
    _integer("iabs", 1, signed(np.abs)),
    _lattice("imin", 2, signed(np.minimum), identity=inf),
    _lattice("imax", 2, signed(np.maximum), identity=-inf),
    _lattice("umin", 2, np.minimum, identity=-1),
    _lattice("umax", 2, np.maximum, identity=0),
    _integer("imul_high", 2, arithmetic.signed_high_product, commutative=True),
    _integer("umul_high", 2, arithmetic.high_product, commutative=True),
    # A shift count and a bit's position have 32 bits, whatever the width of the value.
    Op("ishl", (ANY, I32), ANY, lambda a, n: a << shift_count(a, n), INTEGERS),
    Op("ishr", (ANY, I32), ANY, signed(lambda a, n: a >> shift_count(a, n)), INTEGERS),
    Op("ushr", (ANY, I32), ANY, lambda a, n: a >> shift_count(a, n), INTEGERS),
    Op("bit_count", A1, I32, np.bitwise_count, INTEGERS),
    Op("ufind_msb", A1, I32, arithmetic.find_msb, INTEGERS),
    _integer("bitfield_reverse", 1, arithmetic.reverse_bits),
    Op("shladd", (I32,) * 4, I32, arithmetic.shladd),
    Op("xmad", (I32,) * 4, I32, arithmetic.xmad),
    # Logic, on integers and on booleans.
    _logic("iand", 2, np.bitwise_and, commutative=True, idempotent=True, identity=-1),
    _logic("ior", 2, np.bitwise_or, commutative=True, idempotent=True, identity=0),
    _logic("ixor", 2, np.bitwise_xor, commutative=True, identity=0),
    _logic("inot", 1, np.invert),
    _logic_test("ieq", 2, np.equal, commutative=True, inverse="ine"),
    _logic_test("ine", 2, np.not_equal, commutative=True, inverse="ieq"),
    # Comparisons. With a NaN only `fneu` holds, so an ordering of floats has no inverse.
    _float_test("feq", 2, np.equal, commutative=True, inverse="fneu"),
    _float_test("fneu", 2, np.not_equal, commutative=True, inverse="feq"),
    _float_test("flt", 2, np.less, mirror="fgt"),
    _float_test("fle", 2, np.less_equal, mirror="fge"),
    _float_test("fgt", 2, np.greater, mirror="flt"),
    _float_test("fge", 2, np.greater_equal, mirror="fle"),
    _integer_test("ilt", 2, signed(np.less), inverse="ige", mirror="igt"),
    _integer_test("ile", 2, signed(np.less_equal), inverse="igt", mirror="ige"),
    _integer_test("igt", 2, signed(np.greater), inverse="ile", mirror="ilt"),
    _integer_test("ige", 2, signed(np.greater_equal), inverse="ilt", mirror="ile"),
    _integer_test("ult", 2, np.less, inverse="uge", mirror="ugt"),
    _integer_test("ule", 2, np.less_equal, inverse="ugt", mirror="uge"),
    _integer_test("ugt", 2, np.greater, inverse="ule", mirror="ult"),
    _integer_test("uge", 2, np.greater_equal, inverse="ult", mirror="ule"),
    # Conversions. The meaning is also given the dtype of the result, to which it is then cast.
    Op("i2f", A1, F32, lambda a, _: as_signed(a), INTEGERS, converts=True),
    Op("u2f", A1, F32, lambda a, _: a, INTEGERS, converts=True),
    Op("f2i", A1, I32, arithmetic.saturate("i"), FLOATS, converts=True),
    Op("f2u", A1, I32, arithmetic.saturate("u"), FLOATS, converts=True),
    Op("f2f", A1, F32, lambda a, _: a, FLOATS, converts=True),
    Op("i2i", A1, I32, lambda a, _: as_signed(a), INTEGERS, converts=True),
    Op("u2u", A1, I32, lambda a, _: a, INTEGERS, converts=True),
    Op("b2i", (BOOL,), I32, lambda a, _: a, converts=True),
    Op("b2f", (BOOL,), F32, lambda a, _: a, converts=True),
    # What a 32-bit value becomes in the 16 bits of `mediump`.
    Op("fround16", (F32,), F32, lambda a: a.astype("float16")),
    Op("iwrap16", (I32,), I32, lambda a: a.astype("int16")),
    Op("uwrap16", (I32,), I32, lambda a: a.astype("uint16")),
    # Bit casts.
    Op("f2bits", A1, I32, lambda a: a.view(f"u{a.itemsize}"), FLOATS, reinterprets=True),
    Op("bits2f", A1, F32, lambda a: a.view(f"f{a.itemsize}"), (I32, I16, I64), reinterprets=True),
]
OPS = {op.name: op for op in ALU}


def _collectives(op: Op) -> list[Op]:
    """The subgroup ops that combine values with `op`. An inactive lane holds its identity."""
    kinds = tuple(kind for kind in op.any_kinds if kind is not BOOL)
    row = partial(Op, result=ANY, any_kinds=kinds, divergence=ALWAYS, convergent=True, combines=op)
    return [
        row(f"reduce_{op}", A1, scan=Scan.ALL, divergence=NEVER),
        row(f"cluster_{op}", (ANY, I32), scan=Scan.ALL),  # The cluster's size is a constant.
        row(f"inclusive_{op}", A1, scan=Scan.INCLUSIVE),
        row(f"exclusive_{op}", A1, scan=Scan.EXCLUSIVE),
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
    _float(f"fdd{letter}_{grain}", 1, None, convergent=True, quad=(axis, grain == "fine"))
    for grain in ("fine", "coarse")
    for axis, letter in enumerate("xy")
]

# An op on memory carries an Access. Its operands are the dynamic indices, then its `values`.
_COMBINED = "iadd", "imin", "imax", "umin", "umax", "iand", "ior", "ixor", "fadd"
_atomic = partial(Op, operands=None, result=ANY, divergence=ALWAYS, effect=True, values=1)
MEMORY = [
    Op("load", None, ANY, values=0),
    Op("store", None, VOID, effect=True, values=1),
    Op("clear", (), VOID, effect=True, values=0),  # Zeroes a private array where it is declared.
    Op("array_length", None, I32, values=1),  # Of the runtime-sized array, given its stride.
    *[_atomic(f"atomic_{name}", combines=OPS[name]) for name in _COMBINED],
    _atomic("atomic_fmin", combines=OPS["fmin_number"]),
    _atomic("atomic_fmax", combines=OPS["fmax_number"]),
    _atomic("atomic_exchange"),
    _atomic("atomic_comp_swap", values=2),  # What to compare with, then what to write.
]

OTHERS = [
    Op("const", (), ANY, divergence=NEVER),
    Op("parameter", (), ANY),
    Op("phi", None, ANY),
    Op("call", None, ANY),  # A built-in, kept whole. With several results it has no type itself.
    Op("result", None, ANY),  # One result of a call.
    Op("discard", (), VOID, effect=True),  # Demotes the lane to a helper.
    Op("discard_if", (BOOL,), VOID, effect=True),  # The form that it takes in SSA.
    Op("promote", (), VOID, effect=True),  # Undoes every demotion, between the quads of a draw.
    Op("is_helper", (), BOOL, divergence=ALWAYS, effect=True),
    Op("barrier", (), VOID, convergent=True, effect=True),
    Op("emit_vertex", (I32,), VOID, effect=True),  # To a stream: see `stage.py`.
    Op("end_primitive", (I32,), VOID, effect=True),
    Op("fence", (), VOID, effect=True),  # No access to shared memory or a buffer moves past it.
    Op("clock", (), I32, divergence=NEVER, convergent=True, effect=True),
    Op("batch", (I32,), I32),  # A coordinate of the lanes in flight, as a launch counts them.
]
OPS |= {op.name: op for op in (*SUBGROUP, *DERIVATIVES, *MEMORY, *OTHERS)}


def named(name: str) -> Op:
    return OPS[name]


def _rows(names: str) -> list[Op]:
    return [OPS[name] for name in names.split()]


# The ops that some pass or engine treats in a way of their own.
MOV, BCSEL, FMUL, IADD, ISUB, IMUL, IAND, IOR = _rows("mov bcsel fmul iadd isub imul iand ior")
INOT, IEQ, INE, FEQ, SUBGROUP_SIZE = _rows("inot ieq ine feq subgroup_size")
SUBGROUP_INVOCATION, BALLOT, VOTE_ANY, SHUFFLE = _rows(
    "subgroup_invocation ballot vote_any shuffle"
)
READ_FIRST, LOAD, STORE, CLEAR, ARRAY_LENGTH = _rows("read_first load store clear array_length")
ATOMIC_EXCHANGE, ATOMIC_COMP_SWAP, CONST = _rows("atomic_exchange atomic_comp_swap const")
PARAMETER, PHI, CALL, RESULT, DISCARD = _rows("parameter phi call result discard")
DISCARD_IF, IS_HELPER, BARRIER, CLOCK, BATCH = _rows("discard_if is_helper barrier clock batch")
REDUCE_IADD, FENCE = _rows("reduce_iadd fence")
PROMOTE, EMIT_VERTEX, END_PRIMITIVE = _rows("promote emit_vertex end_primitive")


@lru_cache(maxsize=1 << 12)
def fold(op: Op, signature: Signature, *operands: int) -> int:
    """Evaluate an arithmetic op on the bits of constants."""
    result, *kinds = signature
    if (bits := shortcuts.fold(op.name, result, kinds, operands)) is not None:
        return bits
    with np.errstate(all="ignore"):
        return int(to_words(op.apply(result, *map(from_bits, operands, kinds)))[0])
