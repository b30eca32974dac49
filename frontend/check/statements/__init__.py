"""Statements (chapter 6). Each gives a list of the tree's statements, empty if it is wrong."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import Any

from glslc.frontend.check import expressions, features, places
from glslc.frontend.check.context import Analysis, Frame, Rejected, recovering
from glslc.frontend.check.conversions import coerce, common_base, with_base
from glslc.frontend.check.declarations import qualifiers, specifiers, subroutines
from glslc.frontend.check.declarations.blocks import declare_block
from glslc.frontend.check.declarations.defaults import qualification
from glslc.frontend.check.declarations.functions import declare_function, signature
from glslc.frontend.check.declarations.variables import declare_variables
from glslc.frontend.check.expressions import operators
from glslc.frontend.check.expressions.selections import integer_value
from glslc.frontend.check.statements.switches import SwitchCase, lower_switch
from glslc.frontend.query import QUERY
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax.nodes import JumpKind, LoopKind
from glslc.ir.ops import OPS
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Body,
    Constant,
    Evaluate,
    Exit,
    Expression,
    Function,
    Hint,
    If,
    Label,
    Loop,
    Name,
    Operation,
    Statement,
)
from glslc.ir.types import BOOL, VOID, Base, is_integer

_HINTS = {"unroll": Hint.UNROLL, "dont_unroll": Hint.DONT_UNROLL, "loop": Hint.DONT_UNROLL}
_TRUE = Constant(BOOL, (1,))


def statement(cx: Analysis, node: syntax.Statement) -> Body:
    """Check one statement, and return the tree statements for it."""
    try:
        return _CHECKERS[type(node)](cx, node) or ()
    except Rejected:
        return ()


def statements(cx: Analysis, nodes: Iterable[syntax.Statement]) -> Body:
    body: list[Statement] = []
    for node in nodes:
        body += statement(cx, node)
    return tuple(body)


def define(cx: Analysis, function: Function, body: syntax.Compound) -> None:
    """The parameters and the outermost statements share one scope, except in GLSL ES 1.00."""
    cx.frames.append(Frame(function))
    errors = cx.diagnostics.error_count
    with cx.scope():
        for parameter in function.parameters:
            if parameter.name:
                cx.declare(parameter.name, parameter, parameter.location)
            else:
                cx.require(features.UNNAMED_PARAMETERS, parameter.location)
        with cx.scope() if cx.language.version == features.NESTED_BODIES else nullcontext():
            function.body = statements(cx, body.statements)
    is_sound = cx.diagnostics.error_count == errors  # Else its `return` may be what is wrong.
    if function.result.type is not VOID and function.label not in cx.frame.exited and is_sound:
        message = f"'{function.name}' must return {function.result.type}, but never does"
        cx.error(function.location, message)


def _define_query(cx: Analysis, node: syntax.Function) -> None:
    """Define the function that returns the value of a host's expression: see `query.py`."""
    if not (node.body and node.body.statements):  # The parser has reported why.
        return
    only, *others = node.body.statements
    if others or not (isinstance(only, syntax.ExpressionStatement) and only.expression):
        cx.reject(node.location, "expected one expression")
    function = signature(cx, node)
    cx.frames.append(Frame(function))
    with cx.scope():
        for parameter in function.parameters:
            cx.declare(parameter.name, parameter, parameter.location)
        value = expressions.expression(cx, only.expression)
    if value.type is VOID or places.opaque_in(value.type) or places.is_unsized(value.type):
        cx.reject(node.location, f"an expression of type {value.type} has no value to give")
    function.result.type = value.type
    function.body = (Assign(Name(function.result), value, node.location),)
    cx.module.functions.append(function)


def _function(cx: Analysis, node: syntax.Function) -> None:
    if node.name == QUERY:
        _define_query(cx, node)
        return
    is_subroutine = subroutines.is_declared_by(node)
    function = (subroutines.declare_function if is_subroutine else declare_function)(cx, node)
    if function and node.body:
        define(cx, function, node.body)


def _variables(cx: Analysis, node: syntax.Variables) -> Body | None:
    if not subroutines.is_declared_by(node):
        return declare_variables(cx, node)
    subroutines.declare_uniforms(cx, node)
    return None


def _precision(cx: Analysis, node: syntax.Precision) -> None:
    type = specifiers.specified(cx, node.type)
    qualifiers.set_default_precision(cx, node.precision, type, node.type.location)


def _unscoped(cx: Analysis, node: syntax.Statement) -> Body:
    return statements(cx, node.statements if isinstance(node, syntax.Compound) else [node])


def _scoped(cx: Analysis, node: syntax.Statement) -> Body:
    with cx.scope():
        return _unscoped(cx, node)


def _expression(cx: Analysis, node: syntax.ExpressionStatement) -> Body:
    return expressions.effects(cx, node.expression) if node.expression else ()


def _condition(cx: Analysis, node: syntax.Expression) -> Expression:
    """Check a condition. A wrong one is replaced, so that the body is still checked."""
    with recovering():
        return expressions.condition(cx, node)
    return _TRUE


def _if(cx: Analysis, node: syntax.If) -> Body:
    with cx.governed(node.location):
        condition, then = _condition(cx, node.condition), _scoped(cx, node.then)
    otherwise = _scoped(cx, node.otherwise) if node.otherwise else ()
    return (If(condition, then, otherwise, node.location),)


def _loop(cx: Analysis, node: syntax.Loop) -> Body:
    label, next_turn, frame, at = Label("loop"), Label("next"), cx.frame, node.location
    is_do = node.kind is LoopKind.DO
    step: Body = ()
    with cx.scope(), cx.governed(at):
        start = statement(cx, node.initializer) if node.initializer else ()
        test = _loop_test(cx, node.condition, label)
        with recovering():
            step = expressions.effects(cx, node.step) if node.step else ()
        frame.breaks.append(label)
        frame.continues.append(next_turn)
        body = _scoped(cx, node.body) if is_do else _unscoped(cx, node.body)
        del frame.breaks[-1], frame.continues[-1]
    if next_turn in frame.exited:
        body = (Block(next_turn, body, at),)
    hint = next((_HINTS[option.name] for option in node.attributes if option.name in _HINTS), None)
    return (*start, Loop(label, body + test if is_do else test + body + step, hint, at))


def _loop_test(
    cx: Analysis, node: syntax.Expression | syntax.Variables | None, loop: Label
) -> Body:
    if node is None:
        return ()
    declaration: Body = ()
    if isinstance(node, syntax.Variables):
        declaration = declare_variables(cx, node)
        node = syntax.Name(node.declarators[0].location, node.declarators[0].name)
    condition, at = _condition(cx, node), node.location
    if isinstance(condition, Constant) and condition.bits[0] and not condition.unfolded:
        return declaration
    return (*declaration, If(condition, (), (Exit(loop, at),), at))


def _switch(cx: Analysis, node: syntax.Switch) -> Body:
    selector, label = None, Label("switch")
    with recovering():
        selector = _selector(cx, node.selector)
    cases: list[SwitchCase] = []
    seen: dict[int | None, Location] = {}
    previous = None
    cx.frame.breaks.append(label)
    with cx.scope():
        for item in node.body.statements:
            if isinstance(item, syntax.CaseLabel):
                if not isinstance(previous, syntax.CaseLabel):
                    cases.append(SwitchCase(item.location))
                with recovering():
                    _add_label(cx, cases[-1], item, selector, seen)
            elif cases:
                cases[-1].body += statement(cx, item)
            else:
                if previous is None:
                    cx.error(item.location, "a switch must start with 'case' or 'default'")
                statement(cx, item)
            previous = item
    cx.frame.breaks.pop()
    if isinstance(previous, syntax.CaseLabel):
        cx.error(previous.location, "a switch cannot end with a label", "add 'break;' after it")
    if selector is None or cx.diagnostics.error_count:
        raise Rejected
    return (Block(label, lower_switch(selector, cases, node.location), node.location),)


def _selector(cx: Analysis, node: syntax.Expression) -> Expression:
    value = expressions.expression(cx, node)
    if not is_integer(value.type):
        cx.reject(node.location, f"a switch needs an int or a uint, not {value.type}")
    return value


def _add_label(
    cx: Analysis,
    case: SwitchCase,
    node: syntax.CaseLabel,
    selector: Expression | None,
    seen: dict[int | None, Location],
) -> None:
    key, name = None, "default"
    if node.value is None:
        case.is_default = True
    else:
        value, at = _selector(cx, node.value), node.value.location
        if not isinstance(value, Constant):
            cx.reject(at, "a case label must be a constant expression")
        key = integer_value(value)
        name = f"case {key}"
        if selector:
            base = selector.type.bases[0]
            if not common_base(cx, base, value.type.bases[0]):
                cx.reject(at, f"this label is {value.type}, but the switch is on {selector.type}")
            key = _add_value(case, value, base)
    if key in seen:
        cx.reject(node.location, f"'{name}' appears twice", f"the first is at {seen[key]}")
    seen[key] = node.location


def _add_value(case: SwitchCase, label: Constant, base: Base) -> int:
    """Compare the selector with a label, unless no value of its type converts to that label.

    Returns a number that is the same for two labels if they match the same value.
    """
    value = with_base(label, base)
    assert isinstance(value, Constant)
    if base.width < label.type.bases[0].width:
        widened = with_base(value, label.type.bases[0])
        assert isinstance(widened, Constant)
        if widened.bits != label.bits:
            return integer_value(label)
    case.values.append(value)
    return integer_value(value)


def _stray_label(cx: Analysis, node: syntax.CaseLabel) -> None:
    cx.error(node.location, "a label must stand directly inside a switch")


def _jump(cx: Analysis, node: syntax.Jump) -> Body:
    frame, at = cx.frame, node.location
    if node.kind is JumpKind.RETURN:
        frame.exited.add(frame.function.label)
        return (*_result(cx, frame.function, node), Exit(frame.function.label, at))
    if node.kind in (JumpKind.BREAK, JumpKind.CONTINUE):
        labels = frame.breaks if node.kind is JumpKind.BREAK else frame.continues
        if not labels:
            or_switch = " or a switch" * (node.kind is JumpKind.BREAK)
            cx.reject(at, f"'{node.kind}' must be inside a loop{or_switch}")
        frame.exited.add(labels[-1])
        return (Exit(labels[-1], at),)
    if cx.language.stage not in (Stage.FRAGMENT, None):
        cx.reject(at, f"'{node.kind}' is only for fragment shaders")
    return (Evaluate(Operation(VOID, OPS["discard"], (), at), at),)


def _result(cx: Analysis, function: Function, node: syntax.Jump) -> Body:
    name, type, at = function.name, function.result.type, node.location
    if node.value is None:
        if type is not VOID:
            cx.reject(at, f"'{name}' must return {type}")
        return ()
    value, where = expressions.expression(cx, node.value), node.value.location
    if type is VOID:
        if not (cx.private and value.type is VOID):
            cx.reject(where, f"'{name}' is void, so it cannot return a value")
        return operators.effects(value)
    converted = coerce(cx, value, type, where, f"'{name}' must return {{1}}, not {{0}}")
    if value.type != type:
        cx.require(features.RETURN_CONVERSIONS, where, f"write {type}(...)")
    return (Assign(Name(function.result, at), converted, at),)


_CHECKERS: dict[type, Callable[[Analysis, Any], Body | None]] = {
    syntax.Variables: _variables,
    syntax.InterfaceBlock: declare_block,
    syntax.Qualification: qualification,
    syntax.Precision: _precision,
    syntax.Function: _function,
    syntax.Compound: _scoped,
    syntax.ExpressionStatement: _expression,
    syntax.If: _if,
    syntax.Switch: _switch,
    syntax.CaseLabel: _stray_label,
    syntax.Loop: _loop,
    syntax.Jump: _jump,
}
