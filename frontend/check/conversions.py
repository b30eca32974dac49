"""Conversions between scalar types, explicit and implicit (sections 4.1.10 and 5.4.1)."""

from glslc.frontend.check import features
from glslc.frontend.check.context import Analysis
from glslc.ir.ops import OPS
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Constant, Expression, Operation
from glslc.ir.types import Array, Base, Numeric, Type, numeric

_OPS = {
    (Base.INT, Base.FLOAT): "i2f", (Base.UINT, Base.FLOAT): "u2f", (Base.BOOL, Base.FLOAT): "b2f",
    (Base.FLOAT, Base.INT): "f2i", (Base.UINT, Base.INT): "mov", (Base.BOOL, Base.INT): "b2i",
    (Base.FLOAT, Base.UINT): "f2u", (Base.INT, Base.UINT): "mov", (Base.BOOL, Base.UINT): "b2i",
    (Base.FLOAT, Base.BOOL): "fneu", (Base.INT, Base.BOOL): "ine", (Base.UINT, Base.BOOL): "ine",
}  # fmt: skip
_IMPLICIT = {
    (Base.INT, Base.FLOAT): features.TO_FLOAT,
    (Base.UINT, Base.FLOAT): features.TO_FLOAT,
    (Base.INT, Base.UINT): features.TO_UINT,
}


def operation(type: Type, op: str, location: Location, *arguments: Expression) -> Expression:
    return fold(Operation(type, OPS[op], arguments, location))


def with_base(value: Expression, base: Base) -> Expression:
    """Convert each component of a scalar, vector or matrix."""
    type = value.type
    assert isinstance(type, Numeric)
    if type.base is base:
        return value
    zero = [Constant(numeric(type.base), (0,), value.location)] if base is Base.BOOL else []
    return operation(type.with_base(base), _OPS[type.base, base], value.location, value, *zero)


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
    if isinstance(source, Numeric) and isinstance(target, Numeric):
        same_shape = source.with_base(target.base) is target
        return _IMPLICIT.get((source.base, target.base)) if same_shape else None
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
