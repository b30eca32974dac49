"""Finds the first rule whose pattern matches an instruction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from glslc.ir.ops import CONST, Kind, Op
from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.rules.language import Apply, Hole, Number, Rule, Term, number_bits, typed


def _commuted(term: Term) -> list[Term]:
    if not isinstance(term, Apply):
        return [term]
    orders = list(product(*map(_commuted, term.terms)))
    if term.op.commutative:
        orders += [(b, a, *rest) for a, b, *rest in orders]
    return [term._replace(terms=terms) for terms in dict.fromkeys(orders)]


def _matches(terms: Sequence[Term], values: Sequence[Value], found: dict[str, Value]) -> bool:
    for term, value in zip(terms, values, strict=True):
        if type(term) is Hole:
            if found.setdefault(term.name, value) is not value:
                return False
            if (term.constant and value.op is not CONST) or value.type.width not in term.widths:
                return False
        elif type(term) is Apply:
            if value.op is not term.op or value.type.width not in term.widths:
                return False
            if not _matches(term.terms, value.operands, found):
                return False
        elif type(term) is Number and (
            value.op is not CONST or value.payload != number_bits(term.text, value.type)
        ):
            return False
    return True


def _needed_op(term: Term) -> Op | None:
    if isinstance(term, Hole):
        return CONST if term.constant else None
    return term.op if isinstance(term, Apply) else CONST


class Match(NamedTuple):
    """A rule that applies: its text, its replacement with types, and the values of its names."""

    text: str
    replacement: Term
    names: dict[str, Value]


class Rules:
    """Rules in the order that they are tried."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._candidates: dict[tuple[Op, ...], list[Rule]] = {}
        self._patterns: dict[Op, list[Rule]] = {}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def match(self, op: Op, type: Kind, operands: Sequence[Value]) -> Match | None:
        """The first rule that applies to an instruction."""
        shape = (op, *[operand.op for operand in operands])
        candidates = self._candidates.get(shape)
        if candidates is None:
            candidates = self._candidates[shape] = self._fitting(shape)
        for text, pattern, replacement in candidates:
            found: dict[str, Value] = {}
            if type.width in pattern.widths and _matches(pattern.terms, operands, found):
                names = [(name, value.type) for name, value in found.items()]
                if typed_replacement := _with_types(replacement, type, *names):
                    return Match(text, typed_replacement, found)
        return None

    def _fitting(self, shape: tuple[Op, ...]) -> list[Rule]:
        """The patterns that may match. `shape` is an instruction's op, then its operands' ops."""
        op, *inner = shape
        if op not in self._patterns:
            self._patterns[op] = [
                rule._replace(pattern=pattern)
                for rule in self._rules
                if rule.pattern.op is op
                for pattern in _commuted(rule.pattern)
                if isinstance(pattern, Apply)
            ]
        return [
            rule
            for rule in self._patterns[op]
            if all(
                _needed_op(term) in (None, found)
                for term, found in zip(rule.pattern.terms, inner, strict=True)
            )
        ]


@cache
def _with_types(term: Term, type: Kind, *names: tuple[str, Kind]) -> Term | None:
    """A replacement typed for its place, if it can be: `(ixor a a) -> 0` is not about booleans."""
    return next((found for found, _ in typed(term, type, dict(names))), None)
