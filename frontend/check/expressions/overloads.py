"""Choosing among the functions that share a name (section 6.1)."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from glslc.frontend import library
from glslc.frontend.check import features
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import advice, converts
from glslc.frontend.library import BuiltinParameter, Overload
from glslc.ir.qualifiers import Direction
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Expression, Function, Variable
from glslc.ir.types import Base, Numeric, Opaque, Type

Candidate: TypeAlias = Function | Overload
Conversion: TypeAlias = tuple[Base, Base]  # From the first type to the second.
SHOWN_CANDIDATES = 4
_PROMOTIONS = {
    (Base.FLOAT, Base.DOUBLE),
    (Base.FLOAT16, Base.DOUBLE),
    *[(base, Base.INT) for base in Base if base.is_integer and base.width < 32],
}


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
    viable = list(by_signature.values())
    if not viable:
        _explain(cx, candidates, fitting, arguments, at)
    viable = best = [c for c in viable if not _widens_builtin(c, types)] or viable
    if len(viable) > 1 and cx.has(features.BEST_OVERLOAD):
        best = [c for c in viable if all(_beats(c, d, types) for d in viable if d is not c)]
    if len(best) != 1:
        message = f"the call {_call(candidates[0].name, types)} is ambiguous"
        cx.reject(at, message, f"it could mean {_list(viable[::-1], ' or ')}")
    return best[0]


def _widens_builtin(candidate: Candidate, types: list[Type]) -> bool:
    """Whether this is a built-in on 64-bit types, in a call that has none. It is a last resort."""
    is_wide = isinstance(candidate, Overload) and any(map(_is_wide, parameter_types(candidate)))
    return is_wide and not any(map(_is_wide, types))


def _is_wide(type: Type) -> bool:
    return isinstance(type, Numeric) and type.base.width == 64


def _beats(first: Candidate, second: Candidate, types: list[Type]) -> bool:
    """Whether `first` fits some argument better than `second` does, and none worse."""
    pairs = [
        (_conversion(mine, type), _conversion(theirs, type))
        for mine, theirs, type in zip(parameters(first), parameters(second), types, strict=True)
        if mine.type != theirs.type
    ]
    wins = any(_is_better(mine, theirs) for mine, theirs in pairs)
    return wins and not any(_is_better(theirs, mine) for mine, theirs in pairs)


def _conversion(parameter: Variable | BuiltinParameter, argument: Type) -> Conversion:
    given, wanted = argument.bases[0], parameter.type.bases[0]
    return (wanted, given) if parameter.direction is Direction.OUT else (given, wanted)


def _is_better(first: Conversion, second: Conversion) -> bool:
    """An exact match beats a promotion, which beats the rest. Then a narrower float is better."""
    mine, theirs = [(old is new, (old, new) in _PROMOTIONS) for old, new in (first, second)]
    if mine != theirs:
        return mine > theirs
    return first[1].is_float and second[1].is_float and first[1].width < second[1].width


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
    is_builtin = isinstance(candidates[-1], Overload)
    if is_builtin and (requirement := library.overload_requirement(name, types, cx.language)):
        cx.reject(at, f"{_call(name, types)} {requirement}")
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
