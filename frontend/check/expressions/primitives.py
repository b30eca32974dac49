"""Rows of the op table as functions, such as `__fadd(a, b)`, for the built-in library alone."""

from glslc.frontend.check.conversions import operation
from glslc.ir.ops import OPS, Kind, Op
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Expression, Swizzle
from glslc.ir.types import VOID, Base, Numeric, Type, numeric


def primitive(name: str, arguments: list[Expression], at: Location) -> Expression | None:
    if name == "__handle":
        return Swizzle(numeric(Base.INT, 4), arguments[0], (0, 1, 2, 3), at)
    op = OPS.get(name[2:]) if name.startswith("__") else None
    return operation(_result(op, arguments), op.name, at, *arguments) if op else None


def _result(op: Op, arguments: list[Expression]) -> Type:
    """An op's result type: shaped like the widest argument, signed like the first integer."""
    types = [type for argument in arguments if isinstance(type := argument.type, Numeric)]
    match op.result:
        case Kind.VOID:
            return VOID
        case Kind.F32:
            base = Base.FLOAT
        case Kind.BOOL:
            base = Base.BOOL
        case Kind.I32:
            base = next((t.base for t in types if t.base in (Base.INT, Base.UINT)), Base.INT)
        case _:  # Kind.ANY: that of the operand that may be of any kind.
            base = types[op.operands.index(Kind.ANY) if op.operands else 0].base
    return max(types, key=lambda type: type.size, default=numeric(base)).with_base(base)
