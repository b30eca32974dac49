"""Algebraic rules as data: how one is read, typed and matched.

    (iadd (iadd a #j) #k) -> (iadd a (iadd j k))

A name matches any value, and `#name` any constant. `1.0`, `-1`, `0xff` and `true` are constants of
their type. Operands of a commutative op match in either order.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple, TypeAlias

from glslc.ir.errors import UsageError
from glslc.ir.ops import ALL_BITS, ANY, BOOL, F32, I32, OPS, Kind, Op, float_bits
from glslc.ir.ssa.nodes import CONST, Value

MAX_TOKENS = 60  # Commuting doubles a pattern for each op in it.


class Hole(NamedTuple):
    name: str
    constant: bool


class Literal(NamedTuple):
    type: Kind
    bits: int


class Apply(NamedTuple):
    op: Op
    terms: "tuple[Term, ...]"


Term: TypeAlias = Hole | Literal | Apply
Typing: TypeAlias = dict[str, Kind]


class Rule(NamedTuple):
    text: str
    pattern: Apply
    replacement: Term

    def typings(self) -> Iterator[tuple[Kind, Typing]]:
        """Each way to give types to the result and the names on both sides."""
        for kind in F32, I32, BOOL:
            for typing in _typings(self.pattern, kind, {}):
                if any(both == typing for both in _typings(self.replacement, kind, typing)):
                    yield kind, typing


def parse(text: str) -> Rule:
    tokens = re.findall(r"[()]|->|[^\s()]+", text)[::-1]

    def take() -> str:
        if not tokens:
            raise ValueError("it ends too early")
        return str(tokens.pop())

    def term() -> Term:
        token = take()
        if token != "(":
            return atom(token)
        name, terms = take(), []
        if name not in OPS or not OPS[name].meaning:
            raise ValueError(f"'{name}' is not an arithmetic op")
        while tokens[-1:] != [")"]:
            terms.append(term())
        take()
        if len(terms) != (wanted := len(OPS[name].operands or ())):
            raise ValueError(f"'{name}' takes {wanted} operands, not {len(terms)}")
        return Apply(OPS[name], tuple(terms))

    try:
        if len(tokens) > MAX_TOKENS:
            raise ValueError(f"it is longer than {MAX_TOKENS} tokens")
        pattern, arrow, replacement = term(), take(), term()
        if not isinstance(pattern, Apply) or arrow != "->" or tokens:
            raise ValueError("write it as (op operand…) -> replacement")
    except ValueError as error:
        raise UsageError(f"bad rule '{text}': {error}") from None
    return Rule(text, pattern, replacement)


def parse_checked(text: str) -> Rule:
    """Read a rule that no test has vouched for."""
    rule = parse(text)
    if next(rule.typings(), None) is None:
        why = "its types disagree, or the replacement uses a name that the pattern lacks"
        raise UsageError(f"bad rule '{text}': {why}")
    return rule


def atom(token: str) -> Term:
    if token in ("true", "false"):
        return Literal(BOOL, token == "true")
    if re.fullmatch(r"#?[A-Za-z_]\w*", token):
        return Hole(token.removeprefix("#"), token.startswith("#"))
    if re.fullmatch(r"-?(0x[0-9a-fA-F]+|\d+)", token):
        if abs(value := int(token, 16 if "x" in token else 10)) > ALL_BITS:
            raise ValueError(f"{token} does not fit in 32 bits")
        return Literal(I32, value & ALL_BITS)
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", token):
        return Literal(F32, float_bits(float(token)))
    raise ValueError(f"unexpected '{token}'")


def _typings(term: Term, kind: Kind, known: Typing) -> Iterator[Typing]:
    match term:
        case Hole(name) if known.get(name, kind) is kind:
            yield known | {name: kind}
        case Literal(type) if type is kind:
            yield known
        case Apply(op, terms):
            assert op.operands
            for any_kind in op.any_kinds if ANY in op.operands else [ANY]:
                result, *wanted = [any_kind if k is ANY else k for k in (op.result, *op.operands)]
                found = [known] if result is kind else []
                for inner, inner_kind in zip(terms, wanted, strict=True):
                    found = [new for old in found for new in _typings(inner, inner_kind, old)]
                yield from found


def _commuted(term: Term) -> list[Term]:
    if not isinstance(term, Apply):
        return [term]
    orders = list(product(*map(_commuted, term.terms)))
    if term.op.commutative:
        orders += [(b, a, *rest) for a, b, *rest in orders]
    return [Apply(term.op, terms) for terms in dict.fromkeys(orders)]


def _matches(terms: Sequence[Term], values: Sequence[Value], found: dict[str, Value]) -> bool:
    for term, value in zip(terms, values, strict=True):
        if type(term) is Hole:
            if found.setdefault(term.name, value) is not value:
                return False
            if term.constant and value.op is not CONST:
                return False
        elif type(term) is Apply:
            if value.op is not term.op or not _matches(term.terms, value.operands, found):
                return False
        elif value.op is not CONST or (value.type, value.payload) != term:
            return False
    return True


def _needed_op(term: Term) -> Op | None:
    if isinstance(term, Hole):
        return CONST if term.constant else None
    return term.op if isinstance(term, Apply) else CONST


class Rules:
    """Rules in the order that they are tried."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._rules = list(rules)
        self._candidates: dict[tuple[Op, ...], list[tuple[Apply, Term]]] = {}
        self._patterns: dict[Op, list[tuple[Apply, Term]]] = {}

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def match(
        self, op: Op, type: Kind, operands: Sequence[Value]
    ) -> tuple[Term, dict[str, Value]] | None:
        """The first replacement that applies, and the values of its names."""
        shape = (op, *[operand.op for operand in operands])
        candidates = self._candidates.get(shape)
        if candidates is None:
            candidates = self._candidates[shape] = self._fitting(shape)
        for pattern, replacement in candidates:
            found: dict[str, Value] = {}
            if _matches(pattern.terms, operands, found) and _is_well_typed(
                replacement, type, *[(name, value.type) for name, value in found.items()]
            ):
                return replacement, found
        return None

    def _fitting(self, shape: tuple[Op, ...]) -> list[tuple[Apply, Term]]:
        """The few patterns that an op with these ops as operands can match."""
        op, *inner = shape
        if op not in self._patterns:
            self._patterns[op] = [
                (pattern, rule.replacement)
                for rule in self._rules
                if rule.pattern.op is op
                for pattern in _commuted(rule.pattern)
                if isinstance(pattern, Apply)
            ]
        return [
            (pattern, replacement)
            for pattern, replacement in self._patterns[op]
            if all(_needed_op(t) in (None, o) for t, o in zip(pattern.terms, inner, strict=True))
        ]


@cache
def _is_well_typed(term: Term, type: Kind, *names: tuple[str, Kind]) -> bool:
    """`(ixor a a) -> 0` is not about booleans."""
    return next(_typings(term, type, dict(names)), None) is not None
