"""Half-float arithmetic that rounds the same on every CPU.

Each op is done in single precision and rounded back. That is as good as rounding once for +, -, ×,
/ and square roots, because a float has more than twice the digits of a half (Figueroa, 1995). Where
it is not, the first rounding is to odd, which keeps the second right (Boldo and Melquiond, 2008).
"""

from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.registers import Reg, integer, zero

# LLVM calls these two on a CPU that cannot convert half floats, and the process may not have them.
_CONVERSIONS = """define internal float @__extendhfsf2(half %half) nounwind {
  %narrow = bitcast half %half to i16
  %bits = sext i16 %narrow to i32
  %sign = and i32 %bits, u0x80000000
  %magnitude = and i32 %bits, u0x7FFF
  %moved = shl i32 %magnitude, 13
  %tiny = bitcast i32 %moved to float
  %rebiased = fmul float %tiny, 0x46F0000000000000  ; 2^112
  %finite = bitcast float %rebiased to i32
  %special = or i32 %moved, u0x7F800000
  %is_special = icmp uge i32 %magnitude, u0x7C00
  %unsigned = select i1 %is_special, i32 %special, i32 %finite
  %signed = or i32 %unsigned, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}
define internal half @__truncsfhf2(float %float) nounwind {
  %bits = bitcast float %float to i32
  %magnitude = and i32 %bits, u0x7FFFFFFF
  %absolute = bitcast i32 %magnitude to float
  %aligned = fadd float %absolute, 0.5  ; Its last digit is now that of a denormal half.
  %denormal = bitcast float %aligned to i32
  %kept = lshr i32 %magnitude, 13
  %odd = and i32 %kept, 1
  %rebiased = add i32 %magnitude, u0xC8000FFF  ; Lowers the exponent by 112, and adds under a half.
  %rounded = add i32 %rebiased, %odd
  %normal = lshr i32 %rounded, 13
  %is_denormal = icmp ult i32 %magnitude, u0x38800000
  %is_finite = icmp ult i32 %magnitude, u0x47800000
  %is_nan = icmp ugt i32 %magnitude, u0x7F800000
  %finite = select i1 %is_denormal, i32 %denormal, i32 %normal
  %special = select i1 %is_nan, i32 u0x7E00, i32 u0x7C00
  %unsigned = select i1 %is_finite, i32 %finite, i32 %special
  %top = lshr i32 %bits, 16
  %sign = and i32 %top, u0x8000
  %signed = or i32 %unsigned, %sign
  %narrow = trunc i32 %signed to i16
  %result = bitcast i16 %narrow to half
  ret half %result
}"""


def widen(out: Emitter, reg: Reg) -> Reg:
    """A half float as a float. Any other value stays as it is."""
    if reg.element != "half":
        return reg
    out.globals[_CONVERSIONS] = None
    return out.cast("fpext", reg, "float")


def narrow(out: Emitter, reg: Reg) -> Reg:
    """The half float nearest to a float or a double."""
    out.globals[_CONVERSIONS] = None
    if reg.element == "double":
        single = out.cast("fptrunc", reg, "float")
        reg = _to_odd(out, single, out.binary("fsub", reg, out.cast("fpext", single, "double")))
    return out.cast("fptrunc", reg, "half")


def fma(out: Emitter, a: Reg, b: Reg, c: Reg) -> Reg:
    """The product of two halves is exact in a float. Knuth's two-sum gives the error of the sum."""
    product, addend = out.binary("fmul", widen(out, a), widen(out, b)), widen(out, c)
    total = out.binary("fadd", product, addend)
    part = out.binary("fsub", total, product)
    first = out.binary("fsub", product, out.binary("fsub", total, part))
    error = out.binary("fadd", first, out.binary("fsub", addend, part))
    return narrow(out, _to_odd(out, total, error))


def _to_odd(out: Emitter, nearest: Reg, error: Reg) -> Reg:
    """Of the two floats around `nearest + error`, the one whose last bit is set."""
    nothing, bits = zero(error.element, 0), out.cast("bitcast", nearest, "i32")
    inexact = out.binary("fcmp one", error, nothing)
    signs = out.binary("fcmp olt", error, nothing), out.binary("icmp slt", bits, integer(0))
    too_far = out.binary("and", inexact, out.binary("xor", *signs))
    truncated = out.binary("add", bits, out.cast("sext", too_far, "i32"))
    return out.cast(
        "bitcast", out.binary("or", truncated, out.cast("zext", inexact, "i32")), "float"
    )
