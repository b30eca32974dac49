"""A `switch` as a block of `if`s.

switch (x) {                        Block [
case 1: case 2: a; break;               If (x == 1 | x == 2) [a, Exit]
case 3: b;                   =>         If (x == 3) [b, falls = true]
case 4: c; break;                       If (falls | x == 4) [c, Exit]
default: d;                             d
}                                   ]
"""

from glslc.frontend.check import places
from glslc.frontend.check.conversions import operation
from glslc.ir.records import dataclass, field
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Assign,
    Body,
    Constant,
    Declare,
    Exit,
    Expression,
    If,
    Name,
    Statement,
    Variable,
)
from glslc.ir.tree.walk import walk
from glslc.ir.types import BOOL


@dataclass(slots=True)
class SwitchCase:
    """Adjacent labels, and the statements up to the next label."""

    location: Location
    values: list[Constant] = field(default_factory=list)
    is_default: bool = False
    body: list[Statement] = field(default_factory=list)


def lower_switch(selector: Expression, cases: list[SwitchCase], at: Location) -> Body:
    body: list[Statement] = []
    if not isinstance(selector, Name):  # Once a case has run, no comparison matters.
        selector = places.hold(selector, body)
    _hoist_shared_variables(cases, body)
    falling = [case is not cases[-1] and not _leaves(case.body) for case in cases]
    flag = places.temporary(BOOL, Constant(BOOL, (0,), at), body, at) if any(falling) else None
    for position, case in enumerate(cases):
        at = case.location
        if flag and falling[position]:
            case.body.append(Assign(flag, Constant(BOOL, (1,), at), at))
        if case.is_default and case is cases[-1]:
            return (*body, *case.body)
        if case.is_default:
            later = [value for other in cases[position + 1 :] for value in other.values]
            test = operation(BOOL, "inot", at, _matches(selector, later, at))
        else:
            test = _matches(selector, case.values, at)
        if flag and position and falling[position - 1]:
            test = operation(BOOL, "ior", at, flag, test)
        body.append(If(test, tuple(case.body), (), at))
    return tuple(body)


def _matches(selector: Expression, values: list[Constant], at: Location) -> Expression:
    if not values:
        return Constant(BOOL, (0,), at)
    test, *others = (operation(BOOL, "ieq", value.location, selector, value) for value in values)
    for other in others:
        test = operation(BOOL, "ior", other.location, test, other)
    return test


def _leaves(body: list[Statement] | Body) -> bool:
    """Whether control certainly does not reach the end."""
    last = body[-1] if body else None
    if isinstance(last, If):
        return _leaves(last.then) and _leaves(last.otherwise)
    return isinstance(last, Exit)


def _hoist_shared_variables(cases: list[SwitchCase], body: list[Statement]) -> None:
    """Move before the switch each declaration whose variable a later case uses."""
    owners = {s.variable: case for case in cases for s in case.body if isinstance(s, Declare)}
    shared: set[Variable] = {
        node.variable
        for case in (cases if owners else ())
        for node in walk(case.body)
        if isinstance(node, Name) and owners.get(node.variable, case) is not case
    }
    if shared:
        for case in cases:
            statements, case.body = case.body, []
            for statement in statements:
                if not isinstance(statement, Declare) or statement.variable not in shared:
                    case.body.append(statement)
                    continue
                variable, at = statement.variable, statement.location
                body.append(Declare(variable, None, at))
                if statement.value:
                    case.body.append(Assign(Name(variable, at), statement.value, at))
