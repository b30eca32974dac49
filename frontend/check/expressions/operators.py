"""Operators on values that have been checked (sections 5.8 to 5.10)."""

from typing import NoReturn

from glslc.frontend.check import features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import (
    advice,
    coerce,
    common_base,
    convert,
    converts,
    operation,
    rank,
    scalar,
    with_base,
)
from glslc.frontend.check.expressions import cooperative, references
from glslc.frontend.check.storage_only import require_arithmetic
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Assign,
    Body,
    Conditional,
    Constant,
    Equal,
    Evaluate,
    Expression,
    If,
    Name,
    Sequence,
    Statement,
)
from glslc.ir.types import (
    BOOL,
    VOID,
    Base,
    CooperativeMatrix,
    Numeric,
    Reference,
    Type,
    numeric,
    parts,
)


def _ops(floats: str, signed: str, unsigned: str, booleans: str = "") -> dict[Base, str]:
    """An operator's op for each scalar type that it takes."""
    names = {
        base: floats if base.is_float else signed if base.is_signed else unsigned for base in Base
    }
    return {base: name for base, name in (names | {Base.BOOL: booleans}).items() if name}


_UNARY = {
    "+": _ops("mov", "mov", "mov"),
    "-": _ops("fneg", "ineg", "ineg"),
    "~": _ops("", "inot", "inot"),
    "!": _ops("", "", "", "inot"),
}
_BINARY = {
    "+": _ops("fadd", "iadd", "iadd"),
    "-": _ops("fsub", "isub", "isub"),
    "*": _ops("fmul", "imul", "imul"),
    "/": _ops("fdiv", "idiv", "udiv"),
    "%": _ops("", "irem", "umod"),
    "&": _ops("", "iand", "iand"),
    "|": _ops("", "ior", "ior"),
    "^": _ops("", "ixor", "ixor"),
    "<<": _ops("", "ishl", "ishl"),
    ">>": _ops("", "ishr", "ushr"),
    "<": _ops("flt", "ilt", "ult"),
    "<=": _ops("fle", "ile", "ule"),
    ">": _ops("fgt", "igt", "ugt"),
    ">=": _ops("fge", "ige", "uge"),
    "==": _ops("feq", "ieq", "ieq", "ieq"),
    "!=": _ops("fneu", "ine", "ine", "ine"),
}
_PER_COMPONENT = {
    "<": "lessThan",
    "<=": "lessThanEqual",
    ">": "greaterThan",
    ">=": "greaterThanEqual",
}
_ON_FLOATS = {"%": "mod(x, y) works on floats", "^": "pow(x, y) raises to a power"}
_ON_BOOLEANS = {"&": "&&", "|": "||", "^": "^^"}


def unary(cx: Analysis, operator: str, operand: Expression, at: Location) -> Expression:
    type = operand.type
    if isinstance(type, Reference):
        cx.reject(at, f"cannot apply '{operator}' to the reference {type}")
    if isinstance(type, CooperativeMatrix) and operator in "+-":
        return operation(type, _UNARY[operator][type.base], at, operand)
    if not isinstance(type, Numeric) or type.base not in _UNARY[operator]:
        note = "compare it with zero" * (operator == "!" and isinstance(type, Numeric))
        cx.reject(at, f"cannot apply '{operator}' to {type}", note)
    if operator == "!" and type is not BOOL:
        cx.reject(at, f"cannot apply '!' to {type}", "not(v) negates each component")
    if operator == "~":
        cx.require(features.INTEGER_OPERATORS, at)
    require_arithmetic(cx, "arithmetic on", type, at)
    if operator == "+":
        return operand
    return operation(type, _UNARY[operator][type.base], at, operand)


def binary(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location
) -> Expression:
    if references.is_reference(left, right):
        return references.arithmetic(cx, operator, left, right, at)
    if operator in ("==", "!="):
        return _equality(cx, operator, left, right, at)
    if isinstance(left.type, CooperativeMatrix) or isinstance(right.type, CooperativeMatrix):
        return _cooperative(cx, operator, left, right, at)
    if operator in _BINARY:
        return _arithmetic(cx, operator, left, right, at)
    if left.type is not BOOL or right.type is not BOOL:
        _refuse(cx, operator, left, right, at, "both sides must be bool")
    if operator == "^^":
        return operation(BOOL, "ixor", at, left, right)
    if operator == "&&":
        return fold(Conditional(BOOL, left, right, Constant(BOOL, (0,), at), at))
    return fold(Conditional(BOOL, left, Constant(BOOL, (1,), at), right, at))


def comma(cx: Analysis, values: list[Expression], at: Location) -> Expression:
    *earlier, last = values
    if all(isinstance(value, Constant) for value in earlier) and cx.has(features.CONSTANT_COMMA):
        return last
    return Sequence(tuple([step for value in earlier for step in effects(value)]), last, at)


def _refuse(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location, note: str = ""
) -> NoReturn:
    cx.reject(at, f"cannot apply '{operator}' to {left.type} and {right.type}", note)


def _arithmetic(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location
) -> Expression:
    a, b, ops = left.type, right.type, _BINARY[operator]
    if not isinstance(a, Numeric) or not isinstance(b, Numeric):
        _refuse(cx, operator, left, right, at)
    if a.base not in ops or b.base not in ops:
        _refuse(cx, operator, left, right, at, _other_operator(operator, a, b))
    for type in dict.fromkeys((a, b)):
        require_arithmetic(cx, "arithmetic on", type, at)
    if Base.FLOAT not in ops:
        cx.require(features.INTEGER_OPERATORS, at)
    if operator in ("<<", ">>"):
        if b.size not in (1, a.size):
            _refuse(cx, operator, left, right, at, "give one count, or one for each component")
        count = with_base(right, Base.INT if b.base.is_signed else Base.UINT)
        return operation(a, ops[a.base], at, left, count)
    base = a.base if a.base is b.base else common_base(cx, a.base, b.base)
    if base is None:
        narrow, wide = sorted((a.base, b.base), key=rank)
        _refuse(cx, operator, left, right, at, advice(cx, numeric(narrow), numeric(wide)))
    x, y = with_base(left, base), with_base(right, base)
    if operator in _PER_COMPONENT:
        if a.size > 1 or b.size > 1:
            _refuse(cx, operator, left, right, at, f"{_PER_COMPONENT[operator]}() compares vectors")
        return operation(BOOL, ops[base], at, x, y)
    if operator == "*" and (a.is_matrix or b.is_matrix) and a.size > 1 and b.size > 1:
        if a.length != b.rows:
            note = f"the left has {a.length} columns, but the right has {b.rows} rows"
            if (a.length, b.size) == (4, 3):
                note += "; write vec4(v, 1.0) for a point, or vec4(v, 0.0) for a direction"
            _refuse(cx, operator, left, right, at, note)
        return fold(cx.bodies.product(x, y, at))
    if a.size > 1 and b.size > 1 and x.type is not y.type:
        _refuse(cx, operator, left, right, at, "the sizes must agree, or one side be a scalar")
    return operation(y.type if a.size == 1 else x.type, ops[base], at, x, y)


def _cooperative(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location
) -> Expression:
    """Arithmetic on cooperative matrices. All of it, even `*`, goes component by component."""
    type = left.type if isinstance(left.type, CooperativeMatrix) else right.type
    assert isinstance(type, CooperativeMatrix)
    if operator not in ("+", "-", "*", "/"):
        _refuse(cx, operator, left, right, at)
    operands = [left, right]
    for side, value in enumerate(operands):
        if operator == "*" and converts(cx, value.type, type.element):
            operands[side] = convert(value, type.element)
        elif value.type != type:
            note = f"both sides must have one type, except that '*' also takes a {type.element}"
            _refuse(cx, operator, left, right, at, note)
    return operation(type, _BINARY[operator][type.base], at, *operands)


def _other_operator(operator: str, a: Numeric, b: Numeric) -> str:
    if Base.BOOL not in (a.base, b.base):
        return _ON_FLOATS.get(operator, "both sides must be integers")
    if operator in _PER_COMPONENT and b is not BOOL:
        return f"comparisons do not chain: write 'a {operator} b && b {operator} c'"
    if a is BOOL and b is BOOL and operator in _ON_BOOLEANS:
        return f"the operator for bool is '{_ON_BOOLEANS[operator]}'"
    return "convert a bool with int(...) or float(...)"


def _common_type(cx: Analysis, a: Type, b: Type) -> Type | None:
    return b if converts(cx, a, b) else a if converts(cx, b, a) else None


def _equality(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location
) -> Expression:
    type = _common_type(cx, left.type, right.type)
    if type is None:
        _refuse(cx, operator, left, right, at, advice(cx, right.type, left.type))
    if type is VOID or places.opaque_in(type) or cooperative.matrix_in(type):
        _refuse(cx, operator, left, right, at)
    if any(isinstance(part, Reference) for part in parts(type)):
        _refuse(cx, operator, left, right, at, "references cannot be compared")
    places.require_array_values(cx, type, at)
    require_arithmetic(cx, "comparing values of", type, at)
    left, right = convert(left, type), convert(right, type)
    if isinstance(type, Numeric) and type.is_scalar:
        return operation(BOOL, _BINARY[operator][type.base], at, left, right)
    equal = fold(Equal(BOOL, left, right, at))
    return equal if operator == "==" else operation(BOOL, "inot", at, equal)


def select(
    cx: Analysis, condition: Expression, then: Expression, otherwise: Expression, at: Location
) -> Expression:
    type = _common_type(cx, then.type, otherwise.type)
    if type is None:
        message = f"the results of '?:' have different types, {then.type} and {otherwise.type}"
        cx.reject(at, message, advice(cx, otherwise.type, then.type))
    if opaque := places.opaque_in(type):
        cx.reject(at, f"'?:' cannot choose between values of the opaque type {opaque}")
    if type is VOID:
        return Sequence((If(condition, effects(then), effects(otherwise), at),), None, at)
    places.require_array_values(cx, type, at)
    return fold(Conditional(type, condition, convert(then, type), convert(otherwise, type), at))


def assign(
    cx: Analysis, operator: str, target: Expression, value: Expression, at: Location, used: bool
) -> Expression:
    """`target = value`, or with an `operator` the compound form. `used` asks for the result."""
    body: list[Statement] = []
    if used or (operator and places.has_effects(target)):
        target = places.pin(target, body)
    if operator:
        value = binary(cx, operator, target, value, at)
    value = coerce(cx, value, target.type, value.location, "cannot assign {0} to {1}")
    places.require_array_values(cx, target.type, at)
    if not isinstance(target.type, Numeric):
        require_arithmetic(cx, "assigning the whole of", target.type, at)
    result = None
    if used and isinstance(target, Name):
        result = Name(target.variable, at)
    elif used:
        return Sequence(_store(target, held := places.hold(value, body), body, at), held, at)
    return Sequence(_store(target, value, body, at), result, at)


def _store(target: Expression, value: Expression, before: list[Statement], at: Location) -> Body:
    return (*before, Assign(target, value, at))


def step(
    cx: Analysis, operator: str, target: Expression, at: Location, used: bool, postfix: bool
) -> Expression:
    """`++` or `--`."""
    type = target.type
    if not isinstance(type, Numeric) or type.base is Base.BOOL or isinstance(type, Reference):
        cx.reject(at, f"cannot apply '{operator}' to {type}")
    one = scalar(type.base, 1, at)
    if not (used and postfix):
        return assign(cx, operator[0], target, one, at, used)
    body: list[Statement] = []
    target = places.pin(target, body)
    old = places.hold(target, body)
    return Sequence(_store(target, binary(cx, operator[0], old, one, at), body, at), old, at)


def effects(value: Expression | None) -> Body:
    """The statements that evaluate an expression whose result nobody wants."""
    if isinstance(value, Sequence):
        return (*value.body, *effects(value.value))
    if value is None or isinstance(value, Constant | Name):
        return ()
    return (Evaluate(value, value.location),)
