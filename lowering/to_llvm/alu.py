"""The LLVM for each arithmetic row of the op table, on scalars or on vectors.

Nothing here may trap or make poison, whatever an inactive lane holds.
"""

from collections.abc import Callable
from functools import partial
from math import inf

from glslc.ir import ops
from glslc.ir.ops import Kind
from glslc.ir.ops.arithmetic import Shladd, Xmad
from glslc.lowering.to_llvm import halves, patterns
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.registers import TYPES, Reg, constant, integer, zero

Lowering = Callable[..., Reg]


def operate(out: Emitter, name: str, *operands: Reg, to: Kind | None = None) -> Reg:
    """Apply an op. `to` is the type that a conversion gives.

    The result remembers what `patterns.py` can tell about it.
    """
    if any(map(_is_flat, operands)):
        width = max([reg.width for reg in operands])
        plainer = [patterns.in_lane(out, reg, 0) if _is_flat(reg) else reg for reg in operands]
        return out.splat(operate(out, name, *plainer, to=to), width)
    result = _CONVERSIONS[name](out, *operands, to) if to else LOWERINGS[name](out, *operands)
    if result.element == "i32":
        patterns.follow(out, name, operands, result)
    result.quadwise = all(reg.is_same_in_quads for reg in operands)
    return result


def _is_flat(reg: Reg) -> bool:
    """Whether a vector is known to have the same value in every lane."""
    return bool(reg.pattern and reg.pattern.base and reg.pattern.is_flat)


def _binary(instruction: str) -> Lowering:
    return lambda out, a, b: out.binary(instruction, a, b)


def _intrinsic(name: str, *flags: Reg) -> Lowering:
    return lambda out, *operands: out.intrinsic(name, *out.alike(*operands), *flags)


def _through_floats(lowering: Lowering) -> Lowering:
    """Extend a lowering to half floats, by computing in single precision and rounding back."""

    def lower(out: Emitter, *operands: Reg) -> Reg:
        result = lowering(out, *[halves.widen(out, each) for each in operands])
        is_half = operands[0].element == "half" and result.element == "float"
        return halves.narrow(out, result) if is_half else result

    return lower


def _resize(out: Emitter, a: Reg, to: Kind, extend: str = "zext") -> Reg:
    """An integer or a boolean as an integer of another width."""
    if a.kind is to:
        return a
    is_wider = a.kind is ops.BOOL or to.width > a.kind.width
    return out.cast(extend if is_wider else "trunc", a, TYPES[to])


def _shift(instruction: str) -> Lowering:
    def lower(out: Emitter, a: Reg, count: Reg) -> Reg:
        most = a.kind.width - 1
        if count.bits is not None:
            return out.binary(instruction, a, a.like(count.bits & most))
        count = _resize(out, out.binary("and", count, integer(most)), a.kind)
        return out.binary(instruction, a, count)

    return lower


def _quotient(sign: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        if b.bits not in (None, 0, b.kind.mask):
            return out.binary(f"{sign}div", a, b)  # LLVM multiplies instead.
        unsafe = by_zero = out.binary("icmp eq", b, b.like(0))
        if sign == "s":
            overflow = out.binary("icmp eq", a, a.like(-inf)), out.binary("icmp eq", b, b.like(-1))
            unsafe = out.binary("or", by_zero, out.binary("and", *overflow))
        divisor = out.select(unsafe, b.like(1), b)
        if a.kind is ops.I64 or not (a.width or b.width):
            return out.select(by_zero, a.like(-1), out.binary(f"{sign}div", a, divisor))
        # No CPU divides vectors of integers, but doubles hold these quotients exactly enough.
        ratio = out.binary("fdiv", *[out.cast(f"{sign}itofp", x, "double") for x in (a, divisor)])
        return out.select(by_zero, a.like(-1), out.cast(f"fpto{sign}i", ratio, a.element))

    return lower


def _remainder(sign: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        if b.bits not in (None, 0, b.kind.mask):
            return out.binary(f"{sign}rem", a, b)
        return out.binary("sub", a, out.binary("mul", _quotient(sign)(out, a, b), b))

    return lower


def _high_product(extend: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        wide = f"i{2 * a.kind.width}"
        product = out.binary("mul", out.cast(extend, a, wide), out.cast(extend, b, wide))
        high = out.binary("lshr", product, Reg(wide, 0, str(a.kind.width)))
        return out.cast("trunc", high, a.element)

    return lower


def _fmin(out: Emitter, x: Reg, y: Reg) -> Reg:
    return out.select(LOWERINGS["flt"](out, y, x), y, x)


def _fmax(out: Emitter, x: Reg, y: Reg) -> Reg:
    return out.select(LOWERINGS["flt"](out, x, y), y, x)


def _ffma(out: Emitter, *operands: Reg) -> Reg:
    return (halves.fma if operands[0].element == "half" else _intrinsic("fma"))(out, *operands)


def _f2i(out: Emitter, x: Reg, to: Kind) -> Reg:
    x, limit = halves.widen(out, x), 1 << to.width - 1
    ordered = out.select(out.binary("fcmp ord", x, x), x, x.like(0.0))
    whole = out.cast("fptosi", _fmax(out, ordered, x.like(-limit)), TYPES[to])
    return out.select(out.binary("fcmp oge", x, x.like(limit)), whole.like(inf), whole)


def _f2u(out: Emitter, x: Reg, to: Kind) -> Reg:
    x = halves.widen(out, x)
    whole = out.cast("fptoui", _fmax(out, x.like(0.0), x), TYPES[to])
    return out.select(out.binary("fcmp oge", x, x.like(1 << to.width)), whole.like(-1), whole)


def _f2f(out: Emitter, x: Reg, to: Kind) -> Reg:
    if to is ops.F16:
        return x if x.kind is to else halves.narrow(out, x)
    if (x := halves.widen(out, x)).kind is to:
        return x
    return out.cast("fpext" if to is ops.F64 else "fptrunc", x, TYPES[to])


def _to_float(instruction: str) -> Lowering:
    """An integer that a float cannot hold exactly is beyond the range of a half anyway."""

    def lower(out: Emitter, a: Reg, to: Kind) -> Reg:
        is_natural = a.kind is ops.I32 and a.most < 1 << 31  # x86 converts signed ones faster.
        element = "double" if to is ops.F64 else "float"
        return _f2f(out, out.cast("sitofp" if is_natural else instruction, a, element), to)

    return lower


def _b2f(out: Emitter, a: Reg, to: Kind) -> Reg:
    return out.select(a, constant(to, ops.to_bits(1.0, to)), constant(to, 0))


def _inot(out: Emitter, a: Reg) -> Reg:
    return out.invert(a) if a.element == "i1" else out.binary("xor", a, a.like(-1))


def _ineg(out: Emitter, a: Reg) -> Reg:
    return out.binary("sub", a.like(0), a)


def _find_msb(out: Emitter, a: Reg) -> Reg:
    zeros = _resize(out, out.intrinsic("ctlz", a, _DEFINED), ops.I32)
    return out.binary("sub", integer(a.kind.width - 1), zeros)


def _pick(out: Emitter, flags: Reg, flag: int, change: Callable[[], Reg], otherwise: Reg) -> Reg:
    if flags.bits is not None:
        return change() if flags.bits & flag else otherwise
    is_set = out.binary("icmp ne", out.binary("and", flags, integer(flag)), integer(0))
    return out.select(is_set, change(), otherwise)


def _shladd(out: Emitter, a: Reg, count: Reg, b: Reg, flags: Reg) -> Reg:
    shifted = _pick(out, flags, Shladd.NEGATE_SHIFTED.value, lambda: _ineg(out, a), a)
    addend = _pick(out, flags, Shladd.NEGATE_ADDEND.value, lambda: _ineg(out, b), b)
    return out.binary("add", _shift("shl")(out, shifted, count), addend)


def _xmad(out: Emitter, a: Reg, b: Reg, c: Reg, flags: Reg) -> Reg:
    def up(x: Reg) -> Reg:
        return out.binary("shl", x, integer(16))

    def low(x: Reg) -> Reg:
        return out.binary("and", x, integer(0xFFFF))

    def half(x: Reg, flag: Xmad) -> Reg:
        return _pick(out, flags, flag.value, lambda: out.binary("lshr", x, integer(16)), low(x))

    product = out.binary("mul", half(a, Xmad.HIGH_A), half(b, Xmad.HIGH_B))
    placed = _pick(out, flags, Xmad.PSL.value, lambda: up(product), product)
    addend = _pick(out, flags, Xmad.CBCC.value, lambda: out.binary("add", c, up(b)), c)
    total = out.binary("add", placed, addend)
    return _pick(out, flags, Xmad.MRG.value, lambda: out.binary("or", low(total), up(b)), total)


_DEFINED = zero("i1", 0)  # The flag that keeps `abs` and `ctlz` from making poison.
_INSTRUCTIONS = {
    "fadd": "fadd", "fsub": "fsub", "fmul": "fmul", "fdiv": "fdiv",
    "iadd": "add", "isub": "sub", "imul": "mul", "iand": "and", "ior": "or", "ixor": "xor",
    "feq": "fcmp oeq", "fneu": "fcmp une", "ieq": "icmp eq", "ine": "icmp ne",
    **{
        f"{prefix}{test}": f"{instruction}{test}"
        for prefix, instruction in (("f", "fcmp o"), ("i", "icmp s"), ("u", "icmp u"))
        for test in ("lt", "le", "gt", "ge")
    },
}  # fmt: skip
_INTRINSICS = {
    "fsqrt": "sqrt",
    "ffloor": "floor", "fceil": "ceil", "ftrunc": "trunc", "fround_even": "rint",
    "imin": "smin", "imax": "smax", "umin": "umin", "umax": "umax",
    "bitfield_reverse": "bitreverse",
}  # fmt: skip

LOWERINGS: dict[str, Lowering] = {
    **{name: _through_floats(_binary(text)) for name, text in _INSTRUCTIONS.items()},
    **{name: _through_floats(_intrinsic(text)) for name, text in _INTRINSICS.items()},
    "mov": lambda out, a: a,
    "bcsel": Emitter.select,
    "fneg": lambda out, a: out.value(a.element, a.width, f"fneg {a}"),
    "fabs": _intrinsic("fabs"),
    "ffma": _ffma,
    "fmin": _fmin,
    "fmax": _fmax,
    "fmin_number": lambda out, x, y: out.select(LOWERINGS["fneu"](out, x, x), y, _fmin(out, x, y)),
    "fmax_number": lambda out, x, y: out.select(LOWERINGS["fneu"](out, x, x), y, _fmax(out, x, y)),
    "idiv": _quotient("s"),
    "udiv": _quotient("u"),
    "irem": _remainder("s"),
    "umod": _remainder("u"),
    "ineg": _ineg,
    "inot": _inot,
    "iabs": _intrinsic("abs", _DEFINED),
    "imul_high": _high_product("sext"),
    "umul_high": _high_product("zext"),
    "ishl": _shift("shl"),
    "ishr": _shift("ashr"),
    "ushr": _shift("lshr"),
    "bit_count": lambda out, a: _resize(out, out.intrinsic("ctpop", a), ops.I32),
    "ufind_msb": _find_msb,
    "shladd": _shladd,
    "xmad": _xmad,
    "fround16": lambda out, a: halves.widen(out, halves.narrow(out, a)),
    "iwrap16": lambda out, a: out.cast("sext", out.cast("trunc", a, "i16"), "i32"),
    "uwrap16": lambda out, a: out.binary("and", a, integer(0xFFFF)),
    "f2bits": lambda out, a: out.cast("bitcast", a, f"i{a.kind.width}"),
    "bits2f": lambda out, a: out.cast("bitcast", a, TYPES[Kind(f"f{a.kind.width}")]),
}
# These are also given the type of their result.
_CONVERSIONS: dict[str, Lowering] = {
    "i2f": _to_float("sitofp"),
    "u2f": _to_float("uitofp"),
    "f2i": _f2i,
    "f2u": _f2u,
    "f2f": _f2f,
    "i2i": partial(_resize, extend="sext"),
    "u2u": _resize,
    "b2i": _resize,
    "b2f": _b2f,
}
