"""Finds the first rule whose pattern matches an instruction."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from math import isnan
from typing import TypeAlias

from glslc.ir.ops import BOOL, CALL, CONST, FLOATS, INTEGERS, Kind, Op, bits_float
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
from glslc.ir.tuples import NamedTuple

# What an operand is at a glance: its op, or its bits if it is a constant that some pattern spells.
Mark: TypeAlias = Op | int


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


def _possible_marks(term: Term) -> set[Mark] | None:
    """The marks of the operands that a term may match, or None if it may match any."""
    if isinstance(term, Apply):
        return {CALL if term.is_builtin else term.op}
    if isinstance(term, Hole) or term.text == "nan":
        return {CONST} if isinstance(term, Number) or term.constant else None
    kinds = *FLOATS, *INTEGERS, BOOL
    return {bits for kind in kinds if (bits := number_bits(term.text, kind)) is not None}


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
        marks = enumerate(map(_possible_marks, pattern.terms))
        self.needs = [(position, possible) for position, possible in marks if possible is not None]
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


class _RulesOfOp:
    """The candidates for one op, sorted by the marks of the operands that they may match."""

    def __init__(self, op: Op, rules: Iterable[Rule]) -> None:
        self._all = [
            _Candidate(rule, pattern)
            for rule in rules
            if rule.pattern.op is op
            for pattern in _commuted(rule.pattern)
            if isinstance(pattern, Apply)
        ]
        self._named = {mark for each in self._all for _, marks in each.needs for mark in marks}
        self._fitting: dict[tuple[object, ...], list[_Candidate]] = {}

    def fitting(self, operands: Sequence[Value]) -> list[_Candidate]:
        marks: list[object] = []
        for operand in operands:
            is_spelled = operand.op is CONST and operand.payload in self._named
            marks.append(operand.payload if is_spelled else operand.op)
        if (key := tuple(marks)) not in self._fitting:
            given = [{mark, operand.op} for mark, operand in zip(marks, operands, strict=True)]
            self._fitting[key] = [
                each for each in self._all if all(given[n] & possible for n, possible in each.needs)
            ]
        return self._fitting[key]


class Rules:
    """Rules in the order that they are tried. One given as text is parsed when its op is met."""

    def __init__(self, rules: Iterable[Rule | str]) -> None:
        self._rules = list(rules)
        self._by_name: dict[str, list[Rule | str]] = {}
        for rule in self._rules:
            name = outermost_name(rule) if isinstance(rule, str) else rule.pattern.op.name
            self._by_name.setdefault(name, []).append(rule)
        self._by_op: dict[Op, _RulesOfOp] = {}

    def __iter__(self) -> Iterator[Rule]:
        return map(_parsed, self._rules)

    def match(self, op: Op, type: Kind, operands: Sequence[Value]) -> Match | None:
        """The first rule that applies to an instruction. For a call, `op` is its `builtin_op`."""
        if op not in self._by_op:
            self._by_op[op] = _RulesOfOp(op, map(_parsed, self._by_name.get(op.name, ())))
        ranges: dict[Value, Range] = {}
        for candidate in self._by_op[op].fitting(operands):
            pattern = candidate.pattern
            found: dict[str, Value] = {}
            fits = type.width in pattern.widths and _matches(pattern.terms, operands, found)
            if fits and (match := candidate.complete(type, found, ranges)):
                return match
        return None
