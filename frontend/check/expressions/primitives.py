"""Rows of the op table as functions, such as `__fadd(a, b)`, for the built-in library alone."""

from glslc.frontend.check.conversions import operation
from glslc.ir.ops import KINDS, OPS, Kind, Op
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
    if op.result is Kind.VOID:
        return VOID
    types = [type for argument in arguments if isinstance(type := argument.type, Numeric)]
    if op.is_atomic:  # Images are stored as words, whatever the type of their texels.
        base = types[-1].base
    elif op.result is Kind.ANY:
        base = types[op.operands.index(Kind.ANY) if op.operands else 0].base
    else:
        kind = op.type_for([KINDS[type.base] for type in types])
        is_signed = next((type.base.is_signed for type in types if type.base.is_integer), True)
        fitting = [base for base in Base if KINDS[base] is kind]
        base = next((base for base in fitting if base.is_signed == is_signed), fitting[0])
    return max(types, key=lambda type: type.size, default=numeric(base)).with_base(base)
