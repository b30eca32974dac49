"""The language of algebraic rules: how a rule is parsed and typed.

    (iadd (iadd a #j) #k) -> (iadd a (iadd j k))

A name matches any value, and `#name` any constant. `1.0`, `-1`, `0xff` and `true` are float,
integer and boolean constants of whatever width their place needs, so one rule serves every width.
Operands of a commutative op match in either order. A name or an op can be limited to some widths,
as in `(f2f@32|64 a@16)`.

    (udiv a #k) -> (ushr a (ufind_msb k)) if (ieq (bit_count k) 1)
    ~(pow a 0.5) -> (fsqrt a)

A condition is one more term, and the rule applies only where it is certain to be true. A leading
`~` marks a rule that is not exact. `docs/rules.md` is the reference.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeAlias

from glslc.ir.errors import UsageError
from glslc.ir.ops import ANY, BOOL, F16, F32, FLOATS, I64, INTEGERS, OPS, Kind, Op, to_bits
from glslc.ir.tuples import NamedTuple

MAX_TOKENS = 100  # Each commutative op in a pattern doubles the orders to be matched.
_INTEGER = r"-?(0x[0-9a-fA-F]+|\d+)"
_FLOAT = r"-?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf)|nan"
_WORDS = "true", "false", "inf", "nan"  # These are constants, though they look like names.
WIDTHS = 8, 16, 32, 64


def _builtins(count: int, names: str, kinds: tuple[Kind, ...]) -> dict[tuple[str, int], Op]:
    return {(x, count): Op(x, (ANY,) * count, ANY, any_kinds=kinds) for x in names.split()}


# The built-in functions that a rule can name, by name and number of arguments. Each gets a row
# like an op's, so that it is typed in the same way. Its meaning is its body in the library.
BUILTINS = {
    **_builtins(1, "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", (F32, F16)),
    **_builtins(1, "exp exp2 log log2 radians degrees", (F32, F16)),
    **_builtins(2, "pow atan", (F32, F16)),
    **_builtins(1, "inversesqrt fract sign", FLOATS),
    **_builtins(2, "mod step", FLOATS),
    **_builtins(3, "clamp mix smoothstep", FLOATS),
}


class Hole(NamedTuple):
    name: str
    constant: bool
    widths: tuple[int, ...] = WIDTHS


class Number(NamedTuple):
    """A constant as it is written. In a typed term it also has a type."""

    text: str
    type: Kind = ANY


class Apply(NamedTuple):
    """An op or a built-in function, with its operands."""

    op: Op
    terms: "tuple[Term, ...]"
    type: Kind = ANY
    widths: tuple[int, ...] = WIDTHS  # Those that its result may have.

    @property
    def is_builtin(self) -> bool:
        return self.op.meaning is None

    @property
    def signature(self) -> str:
        """Which overload a typed built-in is, in the spelling of `Function.signature`."""
        scalar = {F16: "float16_t", F32: "float"}.get(self.type, "double")
        return f"{self.op.name}({', '.join([scalar] * len(self.terms))})"


Term: TypeAlias = Hole | Number | Apply
Typing: TypeAlias = dict[str, Kind]


class TypedRule(NamedTuple):
    """A rule at one choice of widths."""

    type: Kind
    names: Typing
    pattern: Term
    replacement: Term
    condition: Term | None = None


class Rule(NamedTuple):
    text: str
    pattern: Apply
    replacement: Term
    condition: Term | None = None
    inexact: bool = False  # It may change a result, so only fast math applies it.

    def typings(self) -> Iterator[TypedRule]:
        """Each way in which the rule can apply. Those with 32-bit types come first."""
        for kind in *FLOATS, *INTEGERS, BOOL:
            for pattern, names in typed(self.pattern, kind, {}):
                if found := self.typed_for(kind, names):
                    yield TypedRule(kind, names, pattern, *found)

    def typed_for(self, kind: Kind, names: Typing) -> tuple[Term, Term | None] | None:
        """The replacement and the condition, typed for one match, or None if they cannot be."""
        replacement, needed = next(typed(self.replacement, kind, names), (None, None))
        if replacement is None or needed != names:
            return None
        if self.condition is None:
            return replacement, None
        condition, needed = next(typed(self.condition, BOOL, names), (None, None))
        return (replacement, condition) if needed == names else None


def outermost_name(text: str) -> str:
    """The name of the op that a valid rule rewrites, without parsing the rule."""
    return text.lstrip("~( ").partition(" ")[0].partition("@")[0]


def parse(text: str) -> Rule:
    """Parse a rule without checking its types."""
    tokens = re.findall(r"[()]|->|[^\s()]+", text)[::-1]

    def accept(token: str) -> bool:
        return tokens[-1:] == [token] and bool(tokens.pop())

    def take() -> str:
        if not tokens:
            raise ValueError("it ends too early")
        return str(tokens.pop())

    def term() -> Term:
        token = take()
        if token != "(":
            return atom(token)
        (name, widths), terms = _with_widths(take()), []
        while not accept(")"):
            terms.append(term())
        return Apply(_operation(name, len(terms)), tuple(terms), widths=widths)

    try:
        if len(tokens) > MAX_TOKENS:
            raise ValueError(f"it is longer than {MAX_TOKENS} tokens")
        inexact = accept("~")
        pattern, arrow, replacement = term(), take(), term()
        condition = term() if accept("if") else None
        if not isinstance(pattern, Apply) or arrow != "->" or tokens:
            raise ValueError("write it as (op operand…) -> replacement [if condition]")
    except ValueError as error:
        raise UsageError(f"bad rule '{text}': {error}") from None
    return Rule(text, pattern, replacement, condition, inexact)


@cache
def _operation(name: str, count: int) -> Op:
    """The op or the built-in function that has this name and takes this many operands."""
    if name in OPS and OPS[name].meaning:
        rows = {len(OPS[name].operands or ()): OPS[name]}
    else:
        rows = {wanted: op for (each, wanted), op in BUILTINS.items() if each == name}
    if not rows:
        raise ValueError(f"'{name}' is not an arithmetic op, or a built-in that rules can name")
    if count not in rows:
        raise ValueError(f"'{name}' takes {' or '.join(map(str, rows))} operands, not {count}")
    return rows[count]


def parse_checked(text: str) -> Rule:
    """Parse a rule from a user, and also check that its two sides have the same type."""
    rule = parse(text)
    if next(rule.typings(), None) is None:
        why = "its types disagree, or the replacement uses a name that the pattern lacks"
        if next(rule._replace(condition=None).typings(), None):
            why = "its condition is not a boolean, or uses a name that the pattern lacks"
        raise UsageError(f"bad rule '{text}': {why}")
    return rule


@cache
def _with_widths(token: str) -> tuple[str, tuple[int, ...]]:
    """Split `a@8|16` into the name and its widths."""
    name, at, text = token.partition("@")
    if at and not set(text.split("|")) <= set(map(str, WIDTHS)):
        raise ValueError(f"in '{token}', a width must be 8, 16, 32 or 64")
    return name, tuple(map(int, text.split("|"))) if at else WIDTHS


@cache
def atom(token: str) -> Hole | Number:
    name, widths = _with_widths(token)
    if name not in _WORDS and re.fullmatch(r"#?[A-Za-z_]\w*", name):
        return Hole(name.removeprefix("#"), name.startswith("#"), widths)
    if all(number_bits(token, kind) is None for kind in (BOOL, I64, FLOATS[0])):
        is_integer = re.fullmatch(_INTEGER, token)
        raise ValueError(
            f"{token} does not fit in 64 bits" if is_integer else f"unexpected '{token}'"
        )
    return Number(token)


@cache
def number_bits(text: str, kind: Kind) -> int | None:
    """The bits of a constant in this type, or None if it cannot have the type."""
    if kind is BOOL:
        return {"true": 1, "false": 0}.get(text)
    if re.fullmatch(_INTEGER, text):
        value = int(text, 16 if "x" in text else 10)
        return to_bits(value, kind) if kind in INTEGERS and abs(value) <= kind.mask else None
    return to_bits(float(text), kind) if kind.is_float and re.fullmatch(_FLOAT, text) else None


def typed(term: Term, kind: Kind, known: Typing) -> Iterator[tuple[Term, Typing]]:
    """Each way for a term to have the type `kind`, with the types of its names added to `known`."""
    match term:
        case Hole(name) if known.get(name, kind) is kind and kind.width in term.widths:
            yield term, known | {name: kind}
        case Number(text) if number_bits(text, kind) is not None:
            yield Number(text, kind), known
        case Apply(op, terms) if kind.width in term.widths:
            for result, *wanted in op.signatures():
                if result is kind:
                    for inner, names in _all_typed(terms, wanted, known):
                        yield Apply(op, inner, kind), names


def _all_typed(
    terms: tuple[Term, ...], kinds: list[Kind], known: Typing
) -> Iterator[tuple[tuple[Term, ...], Typing]]:
    if not terms:
        yield (), known
        return
    for first, names in typed(terms[0], kinds[0], known):
        for rest, all_names in _all_typed(terms[1:], kinds[1:], names):
            yield (first, *rest), all_names
