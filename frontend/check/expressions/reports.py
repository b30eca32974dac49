"""`debugPrintfEXT(format, ...)` and `assert(condition, format, ...)`."""

from collections import abc
from typing import NamedTuple

from glslc.frontend.check import expressions
from glslc.frontend.check.context import Context
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.tree.nodes import Body, Construct, Evaluate, Expression, Sequence
from glslc.ir.tree.reports import CONVERSION, FLOAT_LETTERS, Report
from glslc.ir.types import Base, Member, Numeric


class _Message(NamedTuple):
    """A format and its values. `excess` evaluates the arguments that the format has no use for."""

    format: str = ""
    values: abc.Sequence[Expression] = ()
    excess: Body = ()


def debug_printf(cx: Context, node: syntax.Call) -> Expression:
    return _report(node, [], _message(cx, node, node.arguments, "first"))


def assertion(cx: Context, node: syntax.Call) -> Expression:
    if not node.arguments:
        cx.reject(node.location, "assert takes a condition, and perhaps a format and its values")
    condition, rest = expressions.condition(cx, node.arguments[0]), node.arguments[1:]
    return _report(node, [condition], _message(cx, node, rest, "second") if rest else _Message())


def _report(node: syntax.Call, condition: list[Expression], message: _Message) -> Expression:
    arguments, at = (*condition, *message.values), node.location
    members = tuple([Member(f"_{i}", argument.type) for i, argument in enumerate(arguments)])
    type = Report(node.callee.name, members, format=message.format, asserts=bool(condition))
    return Sequence((Evaluate(Construct(type, arguments, at), at), *message.excess), None, at)


def _message(
    cx: Context, call: syntax.Call, arguments: abc.Sequence[syntax.Expression], position: str
) -> _Message:
    if not arguments or not isinstance(format := arguments[0], syntax.String):
        cx.reject(call.location, f"the {position} argument of {call.callee.name} must be a string")
    conversions = [match for match in CONVERSION.finditer(format.value) if not match["percent"]]
    for match in conversions:
        if not match["letter"]:
            found = format.value[match.start() :].split()[0]
            note = "there are %d %i %u %o %x %f %e %g %a, vectors as in %.2v3f, and %%"
            cx.reject(format.location, f"the format has an unknown conversion at '{found}'", note)
    printed, excess = arguments[1:][: len(conversions)], arguments[1:][len(conversions) :]
    values = [expressions.expression(cx, argument) for argument in printed]
    if len(conversions) != len(arguments) - 1:
        wanted = f"{len(conversions)} value{'s' * (len(conversions) != 1)}"
        problem = f"the format takes {wanted}, not {len(arguments) - 1}"
        if not excess:
            cx.reject(format.location, problem)
        cx.diagnostics.warning(excess[0].location, problem, "the rest are not printed")
    for match, value, written in zip(conversions, values, printed, strict=True):
        type, problem = value.type, f"'{match[0]}' cannot print {value.type}"
        if not isinstance(type, Numeric) or type.is_matrix:
            cx.reject(written.location, problem, "print its scalars or vectors one by one")
        is_float = type.base is Base.FLOAT
        if type.size != int(match["count"] or 1) or is_float != (match["letter"] in FLOAT_LETTERS):
            letter = {Base.FLOAT: "f", Base.UINT: "u"}.get(type.base, "d")
            cx.reject(written.location, problem, f"use %{f'v{type.size}' * type.is_vector}{letter}")
    effects = [statement for each in excess for statement in expressions.effects(cx, each)]
    return _Message(format.value, values, tuple(effects))
