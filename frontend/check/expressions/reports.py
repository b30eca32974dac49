"""`debugPrintfEXT(format, ...)` and `assert(condition, format, ...)`."""

import re
from collections import abc

from glslc.frontend.check.context import Analysis
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Construct, Evaluate, Expression
from glslc.ir.tree.reports import CONVERSION, FLOAT_LETTERS, Report
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Member, Numeric


class Format(NamedTuple):
    """A format string, the arguments that it prints, and the `excess` ones that it does not."""

    text: str
    conversions: abc.Sequence[re.Match[str]]
    printed: abc.Sequence[syntax.Expression]
    excess: abc.Sequence[syntax.Expression]
    location: Location


def read_format(cx: Analysis, call: syntax.Call, position: int) -> Format:
    """Parse the format at `position`: 0 for debugPrintfEXT, or 1 for assert, which may omit it."""
    arguments = call.arguments[position:]
    if position and not arguments:
        return Format("", (), (), (), call.location)
    if not arguments or not isinstance(format := arguments[0], syntax.String):
        ordinal = ("first", "second")[position]
        cx.reject(call.location, f"the {ordinal} argument of {call.callee.name} must be a string")
    conversions = [match for match in re.finditer(CONVERSION, format.value) if not match["percent"]]
    for match in conversions:
        if not match["letter"]:
            found = format.value[match.start() :].split()[0]
            note = "there are %d %i %u %o %x %f %e %g %a %lu, vectors as in %.2v3f, and %%"
            cx.reject(format.location, f"the format has an unknown conversion at '{found}'", note)
    printed, excess = arguments[1:][: len(conversions)], arguments[1:][len(conversions) :]
    return Format(format.value, conversions, printed, excess, format.location)


def check_values(cx: Analysis, format: Format, values: list[Expression]) -> None:
    """Check that each conversion in the format has one value, of a type that it can print."""
    count, given = len(format.conversions), len(values) + len(format.excess)
    if count != given:
        problem = f"the format takes {count} value{'s' * (count != 1)}, not {given}"
        if not format.excess:
            cx.reject(format.location, problem)
        cx.diagnostics.warning(format.excess[0].location, problem, "the rest are not printed")
    for match, value, written in zip(format.conversions, values, format.printed, strict=True):
        type, problem = value.type, f"'{match[0]}' cannot print {value.type}"
        if not isinstance(type, Numeric) or type.is_matrix:
            cx.reject(written.location, problem, "print its scalars or vectors one by one")
        base = type.base
        is_long = base.is_integer and base.width == 64
        letter = "f" if base.is_float else "u" if base.is_integer and not base.is_signed else "d"
        advice = f"use %{f'v{type.size}' * type.is_vector}{'l' * is_long}{letter}"
        is_same_kind = base.is_float == (match["letter"] in FLOAT_LETTERS)
        if type.size != int(match["count"] or 1) or not is_same_kind:
            cx.reject(written.location, problem, advice)


def report(call: syntax.Call, format: Format, values: list[Expression], asserts: bool) -> Evaluate:
    """Build the statement that reports `values`. An assertion's condition is the first of them."""
    members = tuple([Member(f"_{i}", value.type) for i, value in enumerate(values)])
    type = Report(call.callee.name, members, format=format.text, asserts=asserts)
    return Evaluate(Construct(type, tuple(values), call.location), call.location)
