"""Follows what is known about 32-bit integers, so that memory accesses can be made cheaper.

    gl_LocalInvocationID.x / 4 * 17      is      base + (0, 0, 0, 0, 17, 17, 17, 17)

Most indices in a compute shader come from the number of the invocation, and so are one scalar plus
a constant for each lane: a *pattern*. `windows.py` turns such an access into a few plain loads. An
upper bound removes bounds checks, and a known factor lets a pattern pass through a division.

Where a pattern is likely but cannot be proved, it is kept as a guess, to be tested at run time.
All of this holds in every lane, active or not, since arithmetic ignores the mask.
"""

import operator
from collections.abc import Callable, Sequence

from glslc.ir.ops import ALL_BITS, bits_signed
from glslc.lowering.to_llvm.emitter import Emitter
from glslc.lowering.to_llvm.registers import Pattern, Reg, integer

_MODULUS = ALL_BITS + 1
_AS_UNSIGNED = {"idiv": "udiv", "irem": "umod", "ishr": "ushr", "imul_high": "umul_high"}
# The LLVM instruction and the meaning of each op that a pattern can pass through.
_FOLLOWED: dict[str, tuple[str, Callable[[int, int], int]]] = {
    "iadd": ("add", operator.add),
    "isub": ("sub", operator.sub),
    "imul": ("mul", operator.mul),
    "iand": ("and", operator.and_),
    "ushr": ("lshr", operator.rshift),
}


def follow(out: Emitter, name: str, operands: Sequence[Reg], result: Reg) -> None:
    """Note on the result of an op whatever follows from its operands."""
    if name == "u2u" and operands[0].element in ("i8", "i16"):
        result.most = operands[0].kind.mask
    elif name in ("umin", "umax"):
        result.most = (min if name == "umin" else max)([each.most for each in operands])
    elif len(operands) == 2 and operands[0].element == "i32":
        name, a, b = _plainest(name, *operands)
        _bound(name, a, b, result)
        if name == "iadd" and a.width != b.width and a.bits is None and b.bits is None:
            result.terms = (a, b) if a.width else (b, a)
        if result.width and not result.most:  # As is the sign of an index, in a signed division.
            result.pattern = _wrapped(integer(0), [0] * result.width)
        elif name in _FOLLOWED and result.width and (left := a.as_pattern(result.width)):
            right = b.as_pattern(result.width)
            result.pattern = right and _combine(out, name, left, right)


def constant_vector(out: Emitter, numbers: Sequence[int]) -> Reg:
    vector = out.spread(_wrapped(integer(0), numbers))
    vector.most = max(numbers)
    return vector


def lane_numbers(out: Emitter) -> Reg:
    return constant_vector(out, range(out.lanes))


def in_lane(out: Emitter, reg: Reg, lane: int) -> Reg:
    """The value in one lane, by scalar arithmetic if the pattern is known."""
    if not (reg.pattern and reg.pattern.base):
        return out.extract(reg, integer(lane))
    return _scalar(out, "iadd", reg.pattern.base, integer(reg.pattern.offsets[lane]))


def _plainest(name: str, a: Reg, b: Reg) -> tuple[str, Reg, Reg]:
    """The same op, with any scalar factor last, and unsigned or bitwise if it can be."""
    if name in ("imul", "iand") and not a.width and b.bits is None:
        a, b = b, a
    if b.bits is None:
        return name, a, b
    if max(a.most, b.bits) < _MODULUS // 2:
        name = _AS_UNSIGNED.get(name, name)
    if name == "ishl":
        return "imul", a, integer(1 << (b.bits & 31))
    if name == "ushr":
        return name, a, integer(b.bits & 31)
    if name == "udiv" and b.bits.bit_count() == 1:
        return "ushr", a, integer(b.bits.bit_length() - 1)
    if name == "umod" and b.bits.bit_count() == 1:
        return "iand", a, integer(b.bits - 1)
    return name, a, b


def _bound(name: str, a: Reg, b: Reg, result: Reg) -> None:
    """Set the largest value that the result can have, and a power of two that divides it."""
    most, factor = ALL_BITS, 1
    match name:
        case "iadd":
            most, factor = a.most + b.most, min(a.factor, b.factor)
        case "isub":
            most, factor = ALL_BITS if b.most else a.most, min(a.factor, b.factor)
        case "umul_high":
            most = a.most * b.most >> 32
        case "imul":
            most, factor = a.most * b.most, a.factor * b.factor
        case "iand":
            most, factor = min(a.most, b.most), max(a.factor, b.factor)
        case "ushr" if b.bits is not None:
            most, factor = a.most >> b.bits, a.factor >> b.bits or 1
        case "udiv" if b.bits:
            most = a.most // b.bits
        case "umod" if b.bits:
            most = min(a.most, b.bits - 1)
    result.factor = min(factor, _MODULUS)
    result.most = min(most, ALL_BITS) & -result.factor


def _scalar(out: Emitter, name: str, a: Reg, b: Reg) -> Reg:
    """An op on the bases of patterns. Any shift count is a constant below 32."""
    if a.bits == 0 and name != "isub":
        return b if name == "iadd" else a
    if b.bits == 0 and name in ("iadd", "isub"):
        return a
    result = out.binary(_FOLLOWED[name][0], a, b)
    _bound(name, a, b, result)
    return result if result.most else integer(0)


def _combine(out: Emitter, name: str, a: Pattern, b: Pattern) -> Pattern | None:
    meaning, number = _FOLLOWED[name][1], b.offsets[0] & ALL_BITS
    if name in ("iadd", "isub"):
        base = a.base and b.base and _scalar(out, name, a.base, b.base)
        return _wrapped(base, list(map(meaning, a.offsets, b.offsets)))
    if not b.base or not b.is_flat:
        return None
    if b.base.bits != 0:
        # A stride that is only known at run time is most often 1.
        return Pattern(None, a.offsets) if name == "imul" and a.is_consecutive else None
    if name == "imul":
        base = a.base and _scalar(out, name, a.base, integer(number))
        return _wrapped(base, [offset * number for offset in a.offsets])
    # A mask or a shift acts on the base and the offsets separately, if they have no bit in common.
    low, base = min(a.offsets), None
    if a.base and a.base.bits == 0:
        low, base = 0, a.base
    elif a.base and max(a.offsets) - (low & -a.base.factor) < a.base.factor:
        low &= -a.base.factor
        base = _scalar(out, name, _scalar(out, "iadd", a.base, integer(low)), integer(number))
    elif name == "iand" and number & (number + 1) and (-number & ALL_BITS).bit_count() != 1:
        return None  # Only the low or the high bits of an index are likely to keep its pattern.
    return _wrapped(base, [meaning((offset - low) & ALL_BITS, number) for offset in a.offsets])


def _wrapped(base: Reg | None, offsets: Sequence[int]) -> Pattern:
    return Pattern(base, tuple([bits_signed(offset & ALL_BITS) for offset in offsets]))
