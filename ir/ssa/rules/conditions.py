"""Decides a rule's condition at a match, from what is known of the matched values."""

from functools import lru_cache

from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.ranges import TRUE, Range, constant_range, range_of, result_range, unknown
from glslc.ir.ssa.rules.language import Apply, Hole, Number, Term, number_bits


class Condition:
    """A typed condition. Most values have the same few ranges, so it remembers its answers."""

    def __init__(self, term: Term) -> None:
        self._term, self._names = term, list(dict.fromkeys(_names_in(term)))
        self._holds = lru_cache(maxsize=256)(self._decide)

    def is_certain(self, names: dict[str, Value], ranges: dict[Value, Range]) -> bool:
        """Whether it holds for all that the values can be. `ranges` keeps those worked out."""
        known = []
        for name in self._names:
            if (value := names[name]) not in ranges:
                ranges[value] = range_of(value)
            known.append(ranges[value])
        return self._holds(*known)

    def _decide(self, *known: Range) -> bool:
        return _range(self._term, dict(zip(self._names, known, strict=True))) == TRUE


def _names_in(term: Term) -> list[str]:
    if isinstance(term, Apply):
        return [name for inner in term.terms for name in _names_in(inner)]
    return [term.name] if isinstance(term, Hole) else []


def _range(term: Term, names: dict[str, Range]) -> Range:
    if isinstance(term, Hole):
        return names[term.name]
    if isinstance(term, Number):
        return constant_range(term.type, number_bits(term.text, term.type) or 0)
    if term.is_builtin:
        return unknown(term.type)
    return result_range(term.op, term.type, *[_range(inner, names) for inner in term.terms])
