"""The language of algebraic rules: how a rule is parsed and typed.

    (iadd (iadd a #j) #k) -> (iadd a (iadd j k))

A name matches any value, and `#name` any constant. `1.0`, `-1`, `0xff` and `true` are constants of
their type. Operands of a commutative op match in either order.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from glslc.ir.errors import UsageError
from glslc.ir.ops import ALL_BITS, ANY, BOOL, F32, I32, OPS, Kind, Op, float_bits

MAX_TOKENS = 60  # Each commutative op in a pattern doubles the orders to be matched.


class Hole(NamedTuple):
    name: str
    constant: bool


class TypedLiteral(NamedTuple):
    type: Kind
    bits: int


class Apply(NamedTuple):
    op: Op
    terms: "tuple[Term, ...]"


Term: TypeAlias = Hole | TypedLiteral | Apply
Typing: TypeAlias = dict[str, Kind]


class Rule(NamedTuple):
    text: str
    pattern: Apply
    replacement: Term

    def typings(self) -> Iterator[tuple[Kind, Typing]]:
        """Each way to give types to the result and the names on both sides."""
        for kind in F32, I32, BOOL:
            for typing in term_typings(self.pattern, kind, {}):
                if any(both == typing for both in term_typings(self.replacement, kind, typing)):
                    yield kind, typing


def parse(text: str) -> Rule:
    """Parse a rule without checking its types."""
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
    """Parse a rule from a user, and also check that its two sides have the same type."""
    rule = parse(text)
    if next(rule.typings(), None) is None:
        why = "its types disagree, or the replacement uses a name that the pattern lacks"
        raise UsageError(f"bad rule '{text}': {why}")
    return rule


def atom(token: str) -> Term:
    if token in ("true", "false"):
        return TypedLiteral(BOOL, token == "true")
    if re.fullmatch(r"#?[A-Za-z_]\w*", token):
        return Hole(token.removeprefix("#"), token.startswith("#"))
    if re.fullmatch(r"-?(0x[0-9a-fA-F]+|\d+)", token):
        if abs(value := int(token, 16 if "x" in token else 10)) > ALL_BITS:
            raise ValueError(f"{token} does not fit in 32 bits")
        return TypedLiteral(I32, value & ALL_BITS)
    if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", token):
        return TypedLiteral(F32, float_bits(float(token)))
    raise ValueError(f"unexpected '{token}'")


def term_typings(term: Term, kind: Kind, known: Typing) -> Iterator[Typing]:
    """Each way to extend the `known` types of names so that the term has the type `kind`."""
    match term:
        case Hole(name) if known.get(name, kind) is kind:
            yield known | {name: kind}
        case TypedLiteral(type) if type is kind:
            yield known
        case Apply(op, terms):
            assert op.operands
            for any_kind in op.any_kinds if ANY in op.operands else [ANY]:
                result, *wanted = [any_kind if k is ANY else k for k in (op.result, *op.operands)]
                found = [known] if result is kind else []
                for inner, inner_kind in zip(terms, wanted, strict=True):
                    found = [new for old in found for new in term_typings(inner, inner_kind, old)]
                yield from found
