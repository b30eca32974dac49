"""Proof by z3, which looks for values on which the two sides of a rule differ.

Here each arithmetic op gets its meaning in z3's theories of bit vectors and floats. The op table
stays the definition: a test holds each of these meanings to its row, at every width.
"""

import operator
from collections.abc import Callable
from functools import partial, reduce
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import z3

from glslc.compiler.pipeline import LIBRARY
from glslc.ir.ops import BOOL, F16, F32, F64, Kind, Lanes, Op
from glslc.ir.ops.arithmetic import Shladd, Xmad
from glslc.ir.ssa.rules.evaluate import sides
from glslc.ir.ssa.rules.language import TypedRule
from glslc.tools.prover.proof import GAVE_UP, Undecided

# z3's own measure of work, a few seconds' worth. Unlike time, it is the same on every machine.
RESOURCES = 6_000_000
MOST_FLAGS = 3
Expression: TypeAlias = Any
SORTS = {F16: z3.Float16(), F32: z3.Float32(), F64: z3.Float64()}
EVEN = z3.RNE()


class Float(NamedTuple):
    """z3 has only one NaN, so a float's bits are kept beside its value, for the bit casts.

    Its magnitude is kept too. Two products that differ only in their signs then share one
    multiplication, which z3 need not look into.
    """

    value: Expression
    magnitude: Expression
    bits: Expression


def _from_bits(bits: Expression) -> Float:
    value = z3.fpBVToFP(bits, SORTS[Kind(f"f{bits.size()}")])
    return Float(value, z3.fpAbs(value), bits)


def _computed(value: Expression) -> Float:
    """The result of arithmetic. If that is a NaN, it may be any NaN."""
    free = z3.FreshConst(z3.BitVecSort(value.ebits() + value.sbits()))
    quiet_nan = (1 << value.ebits() + 1) - 1 << value.sbits() - 2
    bits = z3.If(z3.fpIsNaN(value), free | quiet_nan, z3.fpToIEEEBV(value))
    return Float(value, z3.fpAbs(value), bits)


def _arithmetic(
    function: Callable[..., Expression], mode: Expression = EVEN
) -> Callable[..., Float]:
    return lambda *operands: _computed(function(mode, *[each.value for each in operands]))


def _commuting(function: Callable[..., Expression]) -> Callable[..., Expression]:
    """Put the first two operands in a fixed order, so that z3 sees a·b and b·a as one term."""
    return lambda mode, a, b, *rest: function(mode, *sorted([a, b], key=z3.AstRef.get_id), *rest)


def _signed_product(function: Callable[..., Expression], a: Float, b: Float) -> Float:
    magnitude = function(EVEN, a.magnitude, b.magnitude)
    is_negative = z3.Xor(z3.fpIsNegative(a.value), z3.fpIsNegative(b.value))
    return _computed(z3.If(is_negative, z3.fpNeg(magnitude), magnitude))._replace(
        magnitude=magnitude
    )


def _select(condition: Expression, a: Any, b: Any) -> Any:
    if z3.is_true(condition) or z3.is_false(condition):
        return a if z3.is_true(condition) else b
    if isinstance(a, Float):
        return Float(*[z3.If(condition, x, y) for x, y in zip(a, b, strict=True)])
    return z3.If(condition, a, b)


def _fmin(a: Float, b: Float) -> Any:
    return _select(z3.fpLT(b.value, a.value), b, a)


def _fmax(a: Float, b: Float) -> Any:
    return _select(z3.fpLT(a.value, b.value), b, a)


def _top_bit(a: Expression) -> int:
    return int(1 << a.size() - 1)


def _resize(a: Expression, width: int, extend: Callable[..., Expression] = z3.ZeroExt) -> Any:
    return extend(width - a.size(), a) if width > a.size() else z3.Extract(width - 1, 0, a)


def _shift(function: Callable[..., Expression]) -> Callable[..., Expression]:
    return lambda a, count: function(a, _resize(count & a.size() - 1, a.size()))


def _high_product(extend: Callable[..., Expression], a: Expression, b: Expression) -> Expression:
    return z3.Extract(2 * a.size() - 1, a.size(), extend(a.size(), a) * extend(a.size(), b))


def _bits(a: Expression) -> list[Expression]:
    return [z3.Extract(n, n, a) for n in range(a.size())]


def _find_msb(a: Expression) -> Expression:
    found = z3.BitVecVal(-1, 32)
    for position, bit in enumerate(_bits(a)):
        found = z3.If(bit == 1, position, found)
    return found


def _shladd(a: Expression, count: Expression, b: Expression, flags: Expression) -> Expression:
    a, b = (z3.If(flags & int(flag) != 0, -x, x) for flag, x in zip(Shladd, (a, b), strict=True))
    return (a << (count & 31)) + b


def _xmad(a: Expression, b: Expression, c: Expression, flags: Expression) -> Expression:
    def pick(flag: Xmad, on: Expression, off: Expression) -> Expression:
        return z3.If(flags & int(flag) != 0, on, off)

    def half(flag: Xmad, x: Expression) -> Expression:
        return pick(flag, z3.LShR(x, 16), x & 0xFFFF)

    product = half(Xmad.HIGH_A, a) * half(Xmad.HIGH_B, b)
    total = pick(Xmad.PSL, product << 16, product) + pick(Xmad.CBCC, c + (b << 16), c)
    return pick(Xmad.MRG, total & 0xFFFF | b << 16, total)


def _saturate(is_signed: bool, a: Float, to: Kind) -> Expression:
    """Floats are compared as doubles, since a half cannot hold the ends of the range."""
    low, high = (-(1 << to.width - 1), 1 << to.width - 1) if is_signed else (0, 1 << to.width)
    wide = z3.fpFPToFP(EVEN, a.value, SORTS[F64])
    convert = z3.fpToSBV if is_signed else z3.fpToUBV
    inside = convert(z3.RTZ(), a.value, z3.BitVecSort(to.width))
    clamped = z3.If(wide >= float(high), high - 1, z3.If(wide <= float(low), low, inside))
    return z3.If(z3.fpIsNaN(a.value), 0, clamped)


def _f2f(a: Float, to: Kind) -> Float:
    return a if a.bits.size() == to.width else _computed(z3.fpFPToFP(EVEN, a.value, SORTS[to]))


def _comparison(function: Callable[..., Expression]) -> Callable[..., Expression]:
    return lambda a, b: function(a.value, b.value)


MEANINGS: dict[str, Callable[..., Any]] = {
    "mov": lambda a: a,
    "bcsel": _select,
    "fadd": _arithmetic(_commuting(z3.fpAdd)),
    "fsub": lambda a, b: MEANINGS["fadd"](a, MEANINGS["fneg"](b)),
    "fmul": partial(_signed_product, _commuting(z3.fpMul)),
    "fdiv": partial(_signed_product, z3.fpDiv),
    "ffma": _arithmetic(_commuting(z3.fpFMA)),
    "fneg": lambda a: Float(z3.simplify(-a.value), a.magnitude, a.bits ^ _top_bit(a.bits)),
    "fabs": lambda a: Float(a.magnitude, a.magnitude, a.bits & _top_bit(a.bits) - 1),
    "fmin": _fmin,
    "fmax": _fmax,
    "fmin_number": lambda a, b: _select(z3.fpIsNaN(a.value), b, _fmin(a, b)),
    "fmax_number": lambda a, b: _select(z3.fpIsNaN(a.value), b, _fmax(a, b)),
    "fsqrt": _arithmetic(z3.fpSqrt),
    "ffloor": _arithmetic(z3.fpRoundToIntegral, z3.RTN()),
    "fceil": _arithmetic(z3.fpRoundToIntegral, z3.RTP()),
    "ftrunc": _arithmetic(z3.fpRoundToIntegral, z3.RTZ()),
    "fround_even": _arithmetic(z3.fpRoundToIntegral),
    # Python's operators on bit vectors are the signed ones.
    "iadd": operator.add,
    "isub": operator.sub,
    "imul": operator.mul,
    "idiv": lambda a, b: z3.If(b == 0, -1, a / b),
    "udiv": z3.UDiv,
    "irem": z3.SRem,
    "umod": z3.URem,
    "ineg": operator.neg,
    "iabs": lambda a: z3.If(a < 0, -a, a),
    "imin": lambda a, b: z3.If(a < b, a, b),
    "imax": lambda a, b: z3.If(a < b, b, a),
    "umin": lambda a, b: z3.If(z3.ULT(a, b), a, b),
    "umax": lambda a, b: z3.If(z3.ULT(a, b), b, a),
    "imul_high": partial(_high_product, z3.SignExt),
    "umul_high": partial(_high_product, z3.ZeroExt),
    "ishl": _shift(operator.lshift),
    "ishr": _shift(operator.rshift),
    "ushr": _shift(z3.LShR),
    "bit_count": lambda a: _resize(reduce(operator.add, [_resize(x, 7) for x in _bits(a)]), 32),
    "ufind_msb": _find_msb,
    "bitfield_reverse": lambda a: z3.Concat(*_bits(a)),
    "shladd": _shladd,
    "xmad": _xmad,
    "iand": operator.and_,
    "ior": operator.or_,
    "ixor": operator.xor,
    "inot": operator.invert,
    "ieq": operator.eq,
    "ine": operator.ne,
    "feq": _comparison(z3.fpEQ),
    "fneu": _comparison(z3.fpNEQ),
    **{f"f{x}": _comparison(getattr(operator, x)) for x in ("lt", "le", "gt", "ge")},
    **{f"i{x}": getattr(operator, x) for x in ("lt", "le", "gt", "ge")},
    **{f"u{x}": getattr(z3, f"U{x.upper()}") for x in ("lt", "le", "gt", "ge")},
    # A conversion is also given the type of its result.
    "i2f": lambda a, to: _computed(z3.fpSignedToFP(EVEN, a, SORTS[to])),
    "u2f": lambda a, to: _computed(z3.fpUnsignedToFP(EVEN, a, SORTS[to])),
    "f2i": partial(_saturate, True),
    "f2u": partial(_saturate, False),
    "f2f": _f2f,
    "i2i": lambda a, to: _resize(a, to.width, z3.SignExt),
    "u2u": lambda a, to: _resize(a, to.width),
    "b2i": lambda a, to: z3.If(a, z3.BitVecVal(1, to.width), 0),
    "b2f": lambda a, to: _computed(z3.If(a, z3.FPVal(1, SORTS[to]), z3.FPVal(0, SORTS[to]))),
    "fround16": lambda a: _f2f(_f2f(a, F16), F32),
    "iwrap16": lambda a: _resize(_resize(a, 16), 32, z3.SignExt),
    "uwrap16": lambda a: a & 0xFFFF,
    "f2bits": lambda a: a.bits,
    "bits2f": _from_bits,
}


class Formulas:
    """Gives an op the meaning of a formula for z3."""

    def of_bits(self, bits: Expression, kind: Kind) -> Any:
        return (
            _from_bits(bits) if kind.is_float else z3.simplify(bits != 0) if kind is BOOL else bits
        )

    def constant(self, bits: int, kind: Kind) -> Any:
        return self.of_bits(z3.BitVecVal(bits, kind.width), kind)

    def apply(self, op: Op, kind: Kind, *operands: Any) -> Any:
        return MEANINGS[op.name](*operands, *[kind] * op.converts)


def suspects(case: TypedRule, effort: float) -> Lanes | None:
    """A row of bits for the names on which the two sides differ, or None if they never do.

    Booleans are tried both ways. A select then vanishes, and often leaves two equal formulas.
    """
    flags = [name for name, kind in case.names.items() if kind is BOOL][:MOST_FLAGS]
    unknowns = {name: z3.BitVec(name, kind.width) for name, kind in case.names.items()}
    for choice in product([z3.BitVecVal(bit, BOOL.width) for bit in (0, 1)], repeat=len(flags)):
        found = _solve(case, unknowns | dict(zip(flags, choice, strict=True)), effort)
        if found is not None:
            return found
    return None


def _solve(case: TypedRule, unknowns: dict[str, Expression], effort: float) -> Lanes | None:
    formulas = Formulas()
    names = {name: formulas.of_bits(unknowns[name], kind) for name, kind in case.names.items()}
    old, new, applies = sides(case, names, LIBRARY, formulas)
    # Unlike `feq`, this equality tells 0.0 from -0.0, and holds between NaNs.
    differ = z3.Not(old.value == new.value if case.type.is_float else old == new)
    solver = z3.SolverFor("QF_FPBV")
    solver.set(rlimit=max(1, round(min(RESOURCES * effort, 2**32 - 1))))
    solver.add(differ, applies)
    if (answer := solver.check()) == z3.unsat:
        return None
    if answer == z3.unknown:
        if "keyboard" in solver.reason_unknown():  # z3 takes Ctrl-C for itself while it works.
            raise KeyboardInterrupt
        raise Undecided(GAVE_UP)
    model = solver.model()
    return np.array([[model.eval(x, True).as_long() for x in unknowns.values()]], np.uint64)
