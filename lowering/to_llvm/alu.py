"""The LLVM for each arithmetic row of the op table, on scalars or on vectors.

Nothing here may trap or make poison, whatever an inactive lane holds.
"""

from collections.abc import Callable

from glslc.ir import ops
from glslc.ir.ops.arithmetic import Shladd, Xmad
from glslc.lowering.to_llvm.emitter import Emitter, Reg, constant, integer, zero

Lowering = Callable[..., Reg]
INT_MIN = -(1 << 31)


def operate(out: Emitter, name: str, *operands: Reg) -> Reg:
    """Apply an op. The result remembers if it rises evenly from lane to lane, as addresses do."""
    result = LOWERINGS[name](out, *operands)
    if result.width and name in _LINEAR:
        a, b = [reg.linear if reg.width else (reg, 0) for reg in operands]
        if a and b and (step := _LINEAR[name](a[1], b[1], b[0].bits, a[0].bits)):
            result.linear = LOWERINGS[name](out, a[0], b[0]), step
    return result


# The step of the result, from those of the operands and their values if they are constants.
_LINEAR: dict[str, Callable[[int, int, int | None, int | None], int | None]] = {
    "iadd": lambda a, b, _j, _k: a + b,
    "isub": lambda a, b, _j, _k: a - b,
    "imul": lambda a, b, j, k: a * j if j and not b else b * k if k and not a else None,
    "ishl": lambda a, b, j, _k: a << (j & 31) if j is not None and not b else None,
}


def _float(value: float) -> Reg:
    return constant(ops.F32, ops.float_bits(value))


def _binary(instruction: str) -> Lowering:
    return lambda out, a, b: out.binary(instruction, a, b)


def _intrinsic(name: str, *flags: Reg) -> Lowering:
    return lambda out, *operands: out.intrinsic(name, *out.alike(*operands), *flags)


def _cast(instruction: str, element: str) -> Lowering:
    return lambda out, a: out.cast(instruction, a, element)


def _shift(instruction: str) -> Lowering:
    def lower(out: Emitter, a: Reg, count: Reg) -> Reg:
        if count.bits is not None:
            return out.binary(instruction, a, integer(count.bits & 31))
        return out.binary(instruction, a, out.binary("and", count, integer(31)))

    return lower


def _quotient(sign: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        if b.bits not in (None, 0, ops.ALL_BITS):
            return out.binary(f"{sign}div", a, b)  # LLVM multiplies instead.
        by_zero = out.binary("icmp eq", b, integer(0))
        unsafe = by_zero
        if sign == "s":
            overflow = (
                out.binary("icmp eq", a, integer(INT_MIN)),
                out.binary("icmp eq", b, integer(-1)),
            )
            unsafe = out.binary("or", by_zero, out.binary("and", *overflow))
        # No CPU divides vectors of integers, but doubles hold these quotients exactly enough.
        divisor = out.select(unsafe, integer(1), b)
        ratio = out.binary("fdiv", *[out.cast(f"{sign}itofp", x, "double") for x in (a, divisor)])
        return out.select(by_zero, integer(-1), out.cast(f"fpto{sign}i", ratio, "i32"))

    return lower


def _remainder(sign: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        if b.bits not in (None, 0, ops.ALL_BITS):
            return out.binary(f"{sign}rem", a, b)
        return out.binary("sub", a, out.binary("mul", _quotient(sign)(out, a, b), b))

    return lower


def _high_product(extend: str) -> Lowering:
    def lower(out: Emitter, a: Reg, b: Reg) -> Reg:
        product = out.binary("mul", out.cast(extend, a, "i64"), out.cast(extend, b, "i64"))
        return out.cast("trunc", out.binary("lshr", product, Reg("i64", 0, "32")), "i32")

    return lower


def _fmin(out: Emitter, x: Reg, y: Reg) -> Reg:
    return out.select(out.binary("fcmp olt", y, x), y, x)


def _fmax(out: Emitter, x: Reg, y: Reg) -> Reg:
    return out.select(out.binary("fcmp olt", x, y), y, x)


def _f2i(out: Emitter, x: Reg) -> Reg:
    ordered = out.select(out.binary("fcmp ord", x, x), x, _float(0.0))
    whole = out.cast("fptosi", _fmax(out, ordered, _float(INT_MIN)), "i32")
    return out.select(out.binary("fcmp oge", x, _float(1 << 31)), integer(~INT_MIN), whole)


def _f2u(out: Emitter, x: Reg) -> Reg:
    whole = out.cast("fptoui", _fmax(out, _float(0.0), x), "i32")
    return out.select(out.binary("fcmp oge", x, _float(1 << 32)), integer(-1), whole)


def _inot(out: Emitter, a: Reg) -> Reg:
    return out.invert(a) if a.element == "i1" else out.binary("xor", a, integer(-1))


def _ineg(out: Emitter, a: Reg) -> Reg:
    return out.binary("sub", integer(0), a)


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
    "ffma": "fma", "fabs": "fabs", "fsqrt": "sqrt",
    "ffloor": "floor", "fceil": "ceil", "ftrunc": "trunc", "fround_even": "rint",
    "imin": "smin", "imax": "smax", "umin": "umin", "umax": "umax",
    "bit_count": "ctpop", "bitfield_reverse": "bitreverse",
}  # fmt: skip

LOWERINGS: dict[str, Lowering] = {
    **{name: _binary(instruction) for name, instruction in _INSTRUCTIONS.items()},
    **{name: _intrinsic(intrinsic) for name, intrinsic in _INTRINSICS.items()},
    "mov": lambda out, a: a,
    "bcsel": Emitter.select,
    "fneg": lambda out, a: out.value("float", a.width, f"fneg {a}"),
    "fmin": _fmin,
    "fmax": _fmax,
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
    "ufind_msb": lambda out, a: out.binary("sub", integer(31), out.intrinsic("ctlz", a, _DEFINED)),
    "shladd": _shladd,
    "xmad": _xmad,
    "i2f": _cast("sitofp", "float"),
    "u2f": _cast("uitofp", "float"),
    "f2i": _f2i,
    "f2u": _f2u,
    "b2i": _cast("zext", "i32"),
    "b2f": lambda out, a: out.select(a, _float(1.0), _float(0.0)),
    "f2bits": _cast("bitcast", "i32"),
    "bits2f": _cast("bitcast", "float"),
}
