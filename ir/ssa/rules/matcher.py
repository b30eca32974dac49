"""Finds the first rule whose pattern matches an instruction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from math import isnan
from typing import NamedTuple

from glslc.ir.ops import CALL, CONST, Kind, Op, bits_float
from glslc.ir.ssa.nodes import Callee, Value
from glslc.ir.ssa.ranges import Range
from glslc.ir.ssa.rules.conditions import Condition
from glslc.ir.ssa.rules.language import (
    BUILTINS,
    Apply,
    Hole,
    Number,
    Rule,
    Term,
    number_bits,
    outermost_name,
    parse,
)


@cache
def builtin_op(callee: Callee) -> Op:
    """The row that stands for a built-in in rules, or `call` if they cannot name it."""
    function = callee.function
    op = BUILTINS.get((function.name, len(function.parameters)), CALL)
    is_on_floats = all(p.type is function.result.type for p in function.parameters)
    return op if is_on_floats and callee.results[:1] and callee.results[0].is_float else CALL


def op_in_rules(value: Value) -> Op:
    """What a pattern must name to match this value."""
    return builtin_op(value.callee) if value.op is CALL else value.op


def _commuted(term: Term) -> list[Term]:
    if not isinstance(term, Apply):
        return [term]
    orders = list(product(*map(_commuted, term.terms)))
    if term.op.commutative:
        orders += [(b, a, *rest) for a, b, *rest in orders]
    return [term._replace(terms=terms) for terms in dict.fromkeys(orders)]


def _matches(terms: Sequence[Term], values: Sequence[Value], found: dict[str, Value]) -> bool:
    for position, term in enumerate(terms):
        value = values[position]
        if type(term) is Hole:
            name, is_constant, widths = term
            if found.setdefault(name, value) is not value:
                return False
            if (is_constant and value.op is not CONST) or value.type.width not in widths:
                return False
        elif type(term) is Apply:
            if op_in_rules(value) is not term.op or value.type.width not in term.widths:
                return False
            if not _matches(term.terms, value.operands, found):
                return False
        elif type(term) is Number and not (value.op is CONST and _is_number(value, term.text)):
            return False
    return True


def _is_number(constant: Value, text: str) -> bool:
    if text == "nan":  # It stands for every NaN, whatever its sign and payload.
        return constant.type.is_float and isnan(bits_float(constant.constant_bits, constant.type))
    return constant.payload == number_bits(text, constant.type)


def _needed_op(term: Term) -> Op | None:
    if isinstance(term, Hole):
        return CONST if term.constant else None
    if isinstance(term, Number):
        return CONST
    return CALL if term.is_builtin else term.op


def _parsed(rule: Rule | str) -> Rule:
    return parse(rule) if isinstance(rule, str) else rule


class Match(NamedTuple):
    """A rule that applies: its text, its replacement with types, and the values of its names."""

    text: str
    replacement: Term
    names: dict[str, Value]


class _Candidate:
    """A rule with one order of its commutative operands."""

    def __init__(self, rule: Rule, pattern: Apply) -> None:
        self.rule, self.pattern = rule, pattern
        # The ops that its operands must have, each with its position in a shape.
        self.needs = {(n, op) for n, op in enumerate(map(_needed_op, pattern.terms), 1) if op}
        self._typed: dict[tuple[Kind, ...], tuple[Term | None, Condition | None]] = {}

    def complete(
        self, type: Kind, names: dict[str, Value], ranges: dict[Value, Range]
    ) -> Match | None:
        """The match, if the types fit and the condition holds.

        The types may not: `(ixor a a) -> 0` is not about booleans.
        """
        kinds = type, *[value.type for value in names.values()]
        if kinds not in self._typed:
            typing = dict(zip(names, kinds[1:], strict=True))
            replacement, term = self.rule.typed_for(type, typing) or (None, None)
            self._typed[kinds] = replacement, Condition(term) if term else None
        replacement, condition = self._typed[kinds]
        if replacement is None or (condition and not condition.is_certain(names, ranges)):
            return None
        return Match(self.rule.text, replacement, names)


class Rules:
    """Rules in the order that they are tried. One given as text is parsed when its op is met."""

    def __init__(self, rules: Iterable[Rule | str]) -> None:
        self._rules = list(rules)
        self._by_name: dict[str, list[Rule | str]] = {}
        for rule in self._rules:
            name = outermost_name(rule) if isinstance(rule, str) else rule.pattern.op.name
            self._by_name.setdefault(name, []).append(rule)
        self._candidates: dict[tuple[Op, ...], list[_Candidate]] = {}
        self._patterns: dict[Op, list[_Candidate]] = {}

    def __iter__(self) -> Iterator[Rule]:
        return map(_parsed, self._rules)

    def match(self, op: Op, type: Kind, operands: Sequence[Value]) -> Match | None:
        """The first rule that applies to an instruction. For a call, `op` is its `builtin_op`."""
        shape = (op, *[operand.op for operand in operands])
        candidates = self._candidates.get(shape)
        if candidates is None:
            candidates = self._candidates[shape] = self._fitting(shape)
        ranges: dict[Value, Range] = {}
        for candidate in candidates:
            pattern = candidate.pattern
            found: dict[str, Value] = {}
            fits = type.width in pattern.widths and _matches(pattern.terms, operands, found)
            if fits and (match := candidate.complete(type, found, ranges)):
                return match
        return None

    def _fitting(self, shape: tuple[Op, ...]) -> list[_Candidate]:
        """The patterns that may match. `shape` is an instruction's op, then its operands' ops."""
        op = shape[0]
        if op not in self._patterns:
            self._patterns[op] = [
                _Candidate(rule, pattern)
                for rule in map(_parsed, self._by_name.get(op.name, ()))
                if rule.pattern.op is op
                for pattern in _commuted(rule.pattern)
                if isinstance(pattern, Apply)
            ]
        present = set(enumerate(shape))
        return [candidate for candidate in self._patterns[op] if candidate.needs <= present]
