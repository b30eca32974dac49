"""Choosing among the functions that share a name (section 6.1)."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from glslc.frontend.check import features
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import advice, converts
from glslc.frontend.library import BuiltinParameter, Overload
from glslc.ir.qualifiers import Direction
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Expression, Function, Variable
from glslc.ir.types import Opaque, Type

Candidate: TypeAlias = Function | Overload
SHOWN_CANDIDATES = 4


def parameters(candidate: Candidate) -> Sequence[Variable | BuiltinParameter]:
    return candidate.parameters


def parameter_types(candidate: Candidate) -> list[Type]:
    return [parameter.type for parameter in candidate.parameters]


def choose(
    cx: Analysis, candidates: Sequence[Candidate], arguments: list[Expression], at: Location
) -> Candidate:
    """The first exact match, or else the one that implicit conversions fit best."""
    types = [argument.type for argument in arguments]
    fitting = [candidate for candidate in candidates if len(candidate.parameters) == len(types)]
    for candidate in fitting:
        if parameter_types(candidate) == types:
            return candidate
    by_signature = {c.signature: c for c in reversed(fitting) if not _misfits(cx, c, types)}
    viable = best = list(by_signature.values())
    if not viable:
        _explain(cx, candidates, fitting, arguments, at)
    if len(viable) > 1 and cx.has(features.BEST_OVERLOAD):
        # With no doubles, all conversions rank alike, and only an exact argument is better.
        exact = {c: {i for i, p in enumerate(parameter_types(c)) if p == types[i]} for c in viable}
        best = [c for c in viable if all(exact[c] > exact[d] for d in viable if d is not c)]
    if len(best) != 1:
        message = f"the call {_call(candidates[0].name, types)} is ambiguous"
        cx.reject(at, message, f"it could mean {_list(viable[::-1], ' or ')}")
    return best[0]


def _misfits(cx: Analysis, candidate: Candidate, types: list[Type]) -> list[int]:
    """The positions of the arguments that cannot be passed."""
    return [
        position
        for position, (parameter, type) in enumerate(zip(parameters(candidate), types, strict=True))
        if (parameter.direction is not Direction.OUT and not converts(cx, type, parameter.type))
        or (parameter.direction is not Direction.IN and not converts(cx, parameter.type, type))
    ]


def _explain(
    cx: Analysis,
    candidates: Sequence[Candidate],
    fitting: list[Candidate],
    arguments: list[Expression],
    at: Location,
) -> None:
    name, types = candidates[0].name, [argument.type for argument in arguments]
    if types and isinstance(types[0], Opaque):  # The other kinds of sampler are beside the point.
        candidates = [c for c in candidates if parameter_types(c)[:1] == types[:1]] or candidates
        fitting = [candidate for candidate in fitting if candidate in candidates]
    if not fitting:
        counts = " or ".join(map(str, sorted({len(c.parameters) for c in candidates})))
        message = f"'{name}' takes {counts} argument{'s' * (counts != '1')}, not {len(types)}"
        cx.reject(at, message, f"there is {_list(candidates, ', ')}")
    if len(fitting) == 1:
        position = _misfits(cx, fitting[0], types)[0]
        found, wanted = types[position], fitting[0].parameters[position].type
        message = f"argument {position + 1} of '{name}' must be {wanted}, not {found}"
        cx.reject(arguments[position].location, message, advice(cx, found, wanted))
    nearest = min(fitting, key=lambda candidate: _distance(cx, candidate, types))
    note = f"the nearest is {nearest.signature}"
    position, *others = _misfits(cx, nearest, types)
    if not others and (cure := advice(cx, types[position], nearest.parameters[position].type)):
        note += f"; for argument {position + 1}, {cure}"
    cx.reject(at, f"no overload matches the call {_call(name, types)}", note)


def _distance(cx: Analysis, candidate: Candidate, types: list[Type]) -> tuple[int, ...]:
    """Rank an overload that does not fit by how likely it is that the author meant it."""
    wanted, misfits = parameter_types(candidate), _misfits(cx, candidate, types)
    return (
        Counter(wanted) != Counter(types),
        len(misfits),
        sum([types[position].size > wanted[position].size for position in misfits]),
        -misfits[0],
        sum([mine != theirs for mine, theirs in zip(wanted, types, strict=True)]),
    )


def _call(name: str, types: list[Type]) -> str:
    return f"{name}({', '.join(map(str, types))})"


def _list(candidates: Sequence[Candidate], separator: str) -> str:
    shown = separator.join(candidate.signature for candidate in candidates[:SHOWN_CANDIDATES])
    hidden = len(candidates) - SHOWN_CANDIDATES
    return f"{shown} and {hidden} more" if hidden > 0 else shown
