"""Expressions: one function for each kind of syntax node.

Constants are folded as the tree is built, and nothing else is, so an expression is a constant
expression (section 4.3.3) exactly when it comes out as a `Constant`.
"""

from collections.abc import Callable
from typing import Any

from glslc.frontend import habits, library
from glslc.frontend.check import bounds, features, names, places, specialisation
from glslc.frontend.check.context import Analysis, Rejected
from glslc.frontend.check.conversions import scalar
from glslc.frontend.check.expressions import (
    calls,
    constructors,
    cooperative,
    operators,
    reports,
    selections,
)
from glslc.frontend.check.scopes import BlockMember, Marker
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Body, Constant, Expression, Name, Sequence, Variable
from glslc.ir.types import BOOL, Array, Base, Numeric, Struct, Type, is_integer

_PLACES = (syntax.Name, syntax.Index, syntax.Field)


def expression(cx: Analysis, node: syntax.Expression) -> Expression:
    """An expression whose value is read."""
    result = _CHECKERS[type(node)](cx, node)
    if type(node) in _PLACES:
        places.check_readable(cx, result, node.location)
    return result


def operand(cx: Analysis, node: syntax.Expression) -> Expression:
    """Check an expression that is written to or selected from, so need not be readable."""
    return _CHECKERS[type(node)](cx, node)


def effects(cx: Analysis, node: syntax.Expression) -> Body:
    """An expression whose value is not wanted."""
    if len(parts := _between_commas(node)) > 1:
        return tuple([statement for part in parts for statement in effects(cx, part)])
    if isinstance(node, syntax.Assignment):
        return operators.effects(_assignment(cx, node, used=False))
    if isinstance(node, syntax.Unary):
        return operators.effects(_unary(cx, node, used=False))
    return operators.effects(expression(cx, node))


def _between_commas(node: syntax.Expression) -> list[syntax.Expression]:
    later = []
    while isinstance(node, syntax.Binary) and node.operator == ",":
        later.append(node.right)
        node = node.left
    return [node, *reversed(later)]


def _each(
    cx: Analysis,
    nodes: list[syntax.Expression],
    check: Callable[[Analysis, syntax.Expression], Expression] = expression,
) -> list[Expression]:
    """Check every expression, so that a mistake in one does not hide those in the others."""
    values = []
    for node in nodes:
        try:  # noqa: SIM105 (a context manager would slow every operand down)
            values.append(check(cx, node))
        except Rejected:
            pass
    if len(values) < len(nodes):
        raise Rejected
    return values


def condition(cx: Analysis, node: syntax.Expression) -> Expression:
    result = expression(cx, node)
    if result.type is not BOOL:
        note = ""
        if isinstance(node, syntax.Assignment) and node.operator == "=":
            note = "did you mean '=='?"
        elif isinstance(result.type, Numeric):
            note = "compare it with zero" if result.type.is_scalar else "use any() or all()"
        cx.reject(node.location, f"a condition must be bool, not {result.type}", note)
    return result


def constant_integer(cx: Analysis, node: syntax.Expression, role: str) -> int:
    """Evaluate a constant integer. `role` names it in messages, as in "an array size"."""
    value = _integer(cx, node, role)
    cx.settle(value, role)
    return selections.integer_value(value)


def _integer(cx: Analysis, node: syntax.Expression, role: str) -> Constant:
    result = expression(cx, node)
    if not is_integer(result.type):
        cx.reject(node.location, f"{role} must be an integer, not {result.type}")
    if not isinstance(result, Constant):
        is_plain = isinstance(result, Name) and result.variable.storage is Storage.TEMPORARY
        note = f"declare {places.describe(result)} const, with a constant value" * is_plain
        cx.reject(node.location, f"{role} must be a constant expression", note)
    return result


def named_type(cx: Analysis, node: syntax.TypeSpecifier) -> Type:
    """The type that a specifier names, without its array sizes."""
    if not isinstance(node, syntax.MatrixSpecifier):
        return names.type(cx, node.name, node.location)
    component = array_of(cx, named_type(cx, node.component), node.component.sizes, node)
    roles = "scope", "number of rows", "number of columns", "use"
    scope, rows, columns, use = [
        constant_integer(cx, parameter, f"the {role} of a coopmat")
        for role, parameter in zip(roles, node.parameters, strict=True)
    ]
    return cooperative.matrix_type(cx, component, scope, rows, columns, use, node.location)


def array_of(cx: Analysis, type: Type, sizes: syntax.ArraySizes, at: syntax.Node) -> Type:
    for size in reversed(sizes):
        if isinstance(type, Array):
            cx.require(features.ARRAYS_OF_ARRAYS, at.location)
        type = _sized_array(cx, type, size) if size else Array(type, None)
        bounds.check_type(cx, type, at.location)
    return type


def _sized_array(cx: Analysis, element: Type, node: syntax.Expression) -> Array:
    size = _integer(cx, node, "an array size")
    length = selections.integer_value(size)
    if size.default:
        default = selections.integer_value(Constant(size.type, size.default))
        return specialisation.sized_array(cx, element, size, length, default, node.location)
    if length < 1:
        cx.reject(node.location, f"an array size must be positive, not {length}")
    if isinstance(node, syntax.Binary) and node.operator == ",":
        cx.require(features.COMMA_IN_SIZES, node.location)
    return Array(element, length)


def initializer(cx: Analysis, node: syntax.Expression, type: Type) -> Expression:
    """An expression, or a list in braces that builds a value of `type` (section 4.1.11)."""
    if not isinstance(node, syntax.InitializerList):
        return expression(cx, node)
    if not node.items:
        check_null_initializer(cx, type, node)
        bounds.charge_constant(cx, type, node.location)
        return Constant(type, (0,) * type.size, node.location)
    cx.require(features.INITIALIZER_LISTS, node.location, f"write {type}(...)")
    is_scalar = isinstance(type, Numeric) and type.is_scalar
    if not isinstance(type, Array | Struct | Numeric) or is_scalar or cooperative.is_matrix(type):
        cx.reject(node.location, f"a list in braces cannot initialize {type}")
    constructors.check_count(cx, type, len(node.items), node.location)
    items = [
        initializer(cx, item, type.members[i].type if isinstance(type, Struct) else type.element)
        for i, item in enumerate(node.items)
    ]
    return constructors.aggregate(cx, type, items, node.location)


def check_null_initializer(cx: Analysis, type: Type, node: syntax.InitializerList) -> None:
    """Empty braces make every scalar of a value zero."""
    cx.require(features.NULL_INITIALIZERS, node.location)
    if places.is_unsized(type) or places.opaque_in(type):
        cx.reject(node.location, f"an empty list cannot initialize {type}")


def _literal(cx: Analysis, node: syntax.Literal) -> Expression:
    return scalar(Base(node.kind), node.value, node.location)


def _misplaced(cx: Analysis, node: syntax.String | syntax.InitializerList) -> Expression:
    if isinstance(node, syntax.String):
        cx.reject(node.location, "a string cannot be used here", habits.advice("printf"))
    cx.reject(node.location, "a list in braces cannot be used here")


def _name(cx: Analysis, node: syntax.Name) -> Expression:
    return names.value(cx, node.name, node.location)


def _unary(cx: Analysis, node: syntax.Unary, used: bool = True) -> Expression:
    value = expression(cx, node.operand)
    if node.operator not in ("++", "--"):
        return operators.unary(cx, node.operator, value, node.location)
    places.check_writable(cx, value, node.operand)
    return operators.step(cx, node.operator, value, node.location, used, node.postfix)


def _binary(cx: Analysis, node: syntax.Binary) -> Expression:
    if node.operator == ",":
        return operators.comma(cx, _each(cx, _between_commas(node)), node.location)
    left, right = _each(cx, [node.left, node.right])
    return operators.binary(cx, node.operator, left, right, node.location)


def _assignment(cx: Analysis, node: syntax.Assignment, used: bool = True) -> Expression:
    operator = node.operator.removesuffix("=")
    target = expression(cx, node.target) if operator else operand(cx, node.target)
    value = expression(cx, node.value)
    places.check_writable(cx, target, node.target)
    return operators.assign(cx, operator, target, value, node.location, used)


def _conditional(cx: Analysis, node: syntax.Conditional) -> Expression:
    test = condition(cx, node.condition)
    then, otherwise = _each(cx, [node.then, node.otherwise])
    return operators.select(cx, test, then, otherwise, node.location)


def _index(cx: Analysis, node: syntax.Index) -> Expression:
    return selections.index(cx, operand(cx, node.base), expression(cx, node.index), node.location)


def _field(cx: Analysis, node: syntax.Field) -> Expression:
    return selections.field(cx, operand(cx, node.base), node.name, node.location)


def _method_call(cx: Analysis, node: syntax.MethodCall) -> Expression:
    base = operand(cx, node.base)
    if node.name != "length":
        note = habits.advice(node.name) or "the only one is length()"
        if node.name in cx.functions or library.overloads(node.name, cx.language):
            note = f"call it as a function: {node.name}(...)"
        cx.reject(node.location, f"there is no method '{node.name}'", note)
    if node.arguments:
        cx.reject(node.location, "length() takes no arguments")
    return selections.length(cx, base, node.location)


def _call(cx: Analysis, node: syntax.Call) -> Expression:
    callee, name = node.callee, node.callee.name
    if callee.members is not None:
        cx.reject(callee.location, "a struct cannot be defined inside an expression")
    if name == "nonuniformEXT" and len(node.arguments) == 1 and cx.has(features.NONUNIFORM):
        return expression(cx, node.arguments[0])
    if name == "debugPrintfEXT" and cx.symbols.find(name) is None:
        cx.require(features.DEBUG_PRINTF, callee.location)
        return _report(cx, node, [])
    if name == "assert" and cx.symbols.find(name) is None:
        cx.require(features.ASSERT, callee.location)
        if not node.arguments:
            message = "assert takes a condition, and perhaps a format and its values"
            cx.reject(node.location, message)
        return _report(cx, node, [condition(cx, node.arguments[0])])
    if isinstance(symbol := cx.symbols.find(name), Variable) and symbol.subroutines is not None:
        return _subroutine_call(cx, node, symbol)
    if callee.sizes or names.is_constructor(cx, name):
        type = array_of(cx, named_type(cx, callee), callee.sizes, callee)
        return constructors.construct(cx, type, _each(cx, node.arguments), node.location)
    if symbol is Marker.BROKEN:
        raise Rejected
    if isinstance(symbol, Variable | BlockMember) and not cx.functions_stand_apart:
        cx.reject(callee.location, f"'{name}' is a variable here, so it cannot be called")
    check = cooperative.call if cooperative.is_function(cx, name) else calls.call
    return check(cx, node, _each(cx, node.arguments, operand))


def _subroutine_call(cx: Analysis, node: syntax.Call, uniform: Variable) -> Expression:
    """The parser has taken the indices in `uniform[i](x)` for the sizes of a type."""
    written: syntax.Expression = syntax.Name(node.callee.location, uniform.name)
    for index in node.callee.sizes:
        if index is None:
            cx.reject(node.callee.location, "expected an index between the brackets")
        written = syntax.Index(node.callee.location, written, index)
    if isinstance((which := operand(cx, written)).type, Array):
        cx.reject(written.location, f"'{uniform.name}' is an array: call one of its elements")
    return calls.call_subroutine(cx, node, uniform, which, _each(cx, node.arguments, operand))


def _report(cx: Analysis, node: syntax.Call, asserted: list[Expression]) -> Expression:
    format = reports.read_format(cx, node, len(asserted))
    values = [expression(cx, argument) for argument in format.printed]
    reports.check_values(cx, format, values)
    report = reports.report(node, format, [*asserted, *values], bool(asserted))
    excess = [statement for argument in format.excess for statement in effects(cx, argument)]
    return Sequence((report, *excess), None, node.location)


_CHECKERS: dict[type, Callable[[Analysis, Any], Expression]] = {
    syntax.Literal: _literal,
    syntax.String: _misplaced,
    syntax.InitializerList: _misplaced,
    syntax.Name: _name,
    syntax.Unary: _unary,
    syntax.Binary: _binary,
    syntax.Assignment: _assignment,
    syntax.Conditional: _conditional,
    syntax.Index: _index,
    syntax.Field: _field,
    syntax.MethodCall: _method_call,
    syntax.Call: _call,
}
