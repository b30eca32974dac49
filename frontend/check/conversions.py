"""Conversions between scalar types, explicit and implicit (sections 4.1.10 and 5.4.1)."""

from glslc.frontend.check import features
from glslc.frontend.check.context import Analysis
from glslc.ir.ops import KINDS, OPS, to_bits
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Constant, Expression, Operation
from glslc.ir.types import Array, Base, CooperativeMatrix, Numeric, Reference, Type, numeric

_IMPLICIT = {
    (Base.INT, Base.FLOAT): features.TO_FLOAT,
    (Base.UINT, Base.FLOAT): features.TO_FLOAT,
    (Base.INT, Base.UINT): features.TO_UINT,
    (Base.UINT, Base.INT64): features.UINT_TO_INT64,
}


def operation(type: Type, op: str, location: Location, *arguments: Expression) -> Expression:
    return fold(Operation(type, OPS[op], arguments, location))


def scalar(base: Base, value: float, location: Location) -> Constant:
    """A constant of a scalar type, rounded or wrapped to fit."""
    return Constant(numeric(base), (to_bits(value, KINDS[base]),), location)


def with_base(value: Expression, base: Base) -> Expression:
    """Convert each component of a scalar, vector or matrix."""
    type = value.type
    assert isinstance(type, Numeric | CooperativeMatrix)
    if type.base is base:
        return value
    zero = [Constant(numeric(type.base), (0,), value.location)] if base is Base.BOOL else []
    return operation(type.with_base(base), _op(type.base, base), value.location, value, *zero)


def _op(source: Base, target: Base) -> str:
    """The op that converts a scalar. An integer is extended by its own sign, not the target's."""
    if target is Base.BOOL:
        return "fneu" if source.is_float else "ine"
    if source is Base.BOOL:
        return "b2f" if target.is_float else "b2i"
    letter = _letter(source)
    if source.is_integer and target.is_integer:
        return "mov" if source.width == target.width else f"{letter}2{letter}"
    return f"{letter}2{_letter(target)}"


def _letter(base: Base) -> str:
    return "f" if base.is_float else "i" if base.is_signed else "u"


def rank(base: Base) -> tuple[bool, int, bool]:
    """Orders the scalar types so that every implicit conversion goes upwards."""
    return base.is_float, base.width, not base.is_signed


def convert(value: Expression, type: Type) -> Expression:
    """Convert `value` to a type for which `converts` is true."""
    return with_base(value, type.base) if isinstance(type, Numeric) else value


def converts(cx: Analysis, source: Type, target: Type) -> bool:
    """Whether a value of one type may stand, as it is or converted, for one of another."""
    if source is target or source == target:
        return True
    feature = _implicit(source, target)
    return feature is not None and cx.has(feature)


def _implicit(source: Type, target: Type) -> features.Feature | None:
    """The feature that allows a conversion, if any does. None goes to a type of fewer bits."""
    if not isinstance(source, Numeric) or not isinstance(target, Numeric):
        return None
    if isinstance(source, Reference):
        return None
    old, new = source.base, target.base
    if source.with_base(new) is not target or Base.BOOL in (old, new):
        return None
    if rank(old) < rank(new) and old.width <= new.width:
        usual = features.FROM_SMALL if old.width < 32 else features.WIDENING
        return _IMPLICIT.get((old, new), usual)
    return None


def coerce(
    cx: Analysis, value: Expression, type: Type, location: Location, complaint: str
) -> Expression:
    """Convert implicitly or reject. In `complaint`, {0} is the type found and {1} the one asked."""
    if not converts(cx, value.type, type):
        cx.reject(location, complaint.format(value.type, type), advice(cx, value.type, type))
    return convert(value, type)


def common_base(cx: Analysis, left: Base, right: Base) -> Base | None:
    """The scalar type to which both operands of an operator convert."""
    if converts(cx, numeric(left), numeric(right)):
        return right
    return left if converts(cx, numeric(right), numeric(left)) else None


def advice(cx: Analysis, source: Type, target: Type) -> str:
    """A note that tells the author how to convert `source` to `target`."""
    if feature := _implicit(source, target):
        return f"{cx.lacks(feature)}; write {target}(...)"
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        if source.is_vector and source.size > target.size:
            count = ("one component", "two components", "three components")[target.size - 1]
            return f"take {count} with .{'xyz'[: target.size]} or .{'rgb'[: target.size]}"
        if source.is_vector and target.is_vector and source.size < target.size:
            return f"supply the missing components, as in {target}(v, ...)"
        return f"convert it with {target}(...)"
    if isinstance(source, Array) and source.element == target:
        return "pick one element with [...]"
    if str(source) == str(target):
        return "these are different structs with the same name"
    return ""
