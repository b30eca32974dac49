"""Divide by a constant with a multiply and shifts (after Granlund and Montgomery, 1994).

    %2 = udiv %1, 10      =>      %3 = umul_high %1, 0xcccccccd;  %2 = ushr %3, 3

The multiplier is 2ᵖ / d, rounded up. The rounding adds less than 1 / d to any quotient if p is
large enough, and so never carries it to the next integer. `reciprocal` finds the least such p.
A remainder is what the quotient leaves. Dividing by zero has its own meaning, and stays.
"""

from glslc.ir.ops import OPS, bits_signed
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.ranges import Integers, range_of
from glslc.ir.ssa.rewrite import rewrite

UDIV, UMOD, IDIV, IREM = _DIVISIONS = [OPS[name] for name in ("udiv", "umod", "idiv", "irem")]


def div_immediate(code: Code, context: Context) -> bool:
    if not any(map(_is_by_constant, code.instructions())):
        return False
    rewrite(code, context, _divide)
    remove_dead_code(code, context)  # The rules may have made some of the steps needless.
    return True


def reciprocal(divisor: int, largest: int, width: int) -> tuple[int, int]:
    """A multiplier and a shift: `n * multiplier >> width + shift` divides n up to `largest`."""
    shift = 0
    while (-(1 << width + shift) % divisor) * largest >= 1 << width + shift:
        shift += 1
    return -(-(1 << width + shift) // divisor), shift


def _is_by_constant(value: Value) -> bool:
    return value.op in _DIVISIONS and bool(value.operands[1].bits)


def _divide(builder: Builder, value: Value) -> Value | None:
    if not _is_by_constant(value):
        return None
    dividend, divisor = value.operands
    known, bits = range_of(dividend), divisor.constant_bits
    assert isinstance(known, Integers)
    number = bits_signed(bits, value.type) if value.op in (IDIV, IREM) else bits
    size, is_remainder = abs(number), value.op in (UMOD, IREM)
    if value.op in (UDIV, UMOD) or known.is_natural:
        if is_remainder and size.bit_count() == 1:
            return builder.emit("iand", dividend, size - 1)
        quotient = _unsigned(builder, dividend, size, known.high)
    elif size.bit_count() == 1:
        # A shift rounds down, so a negative dividend is first raised by all but one of the divisor.
        bias = builder.emit("iand", builder.emit("ishr", dividend, value.type.width - 1), size - 1)
        raised = builder.emit("iadd", dividend, bias)
        if is_remainder:
            return builder.emit("isub", builder.emit("iand", raised, size - 1), bias)
        quotient = builder.emit("ishr", raised, size.bit_length() - 1)
    else:
        quotient = _signed(builder, dividend, size)
    if is_remainder:
        return builder.emit("isub", dividend, builder.emit("imul", quotient, size))
    return builder.emit("ineg", quotient) if number < 0 else quotient


def _unsigned(builder: Builder, dividend: Value, divisor: int, largest: int) -> Value:
    emit, kind = builder.emit, dividend.type
    if divisor.bit_count() == 1:
        return emit("ushr", dividend, divisor.bit_length() - 1)
    multiplier, shift = reciprocal(divisor, largest, kind.width)
    high = emit("umul_high", dividend, multiplier & kind.mask)
    if multiplier <= kind.mask:
        return emit("ushr", high, shift)
    # The multiplier has one bit too many, which adds the dividend. Averaging avoids the overflow.
    average = emit("iadd", emit("ushr", emit("isub", dividend, high), 1), high)
    return emit("ushr", average, shift - 1)


def _signed(builder: Builder, dividend: Value, divisor: int) -> Value:
    """The divisor is positive. The product rounds down, so a negative quotient gets one back."""
    emit, width = builder.emit, dividend.type.width
    multiplier, shift = reciprocal(divisor, 1 << width - 1, width)
    high = emit("imul_high", dividend, multiplier)
    if multiplier >> width - 1:  # It was read as negative, which took the dividend away.
        high = emit("iadd", high, dividend)
    return emit("iadd", emit("ishr", high, shift), emit("ushr", dividend, width - 1))
