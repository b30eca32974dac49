"""Evaluates both sides of a rule, to find out whether the rule is exact.

Values are arrays of numbers, unless the caller gives the ops another meaning. The prover does, to
get polynomials, machine code or formulas from this same evaluator.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np

from glslc.ir.ops import CONST, Kind, Lanes, Op, from_bits, to_lanes, to_words
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.nodes import Callee, Value
from glslc.ir.ssa.rules.language import Hole, Number, Rule, Term, TypedRule, number_bits

V = TypeVar("V")
Bits: TypeAlias = dict[str, int]  # A value for each name of a rule.
Samples: TypeAlias = Callable[[Sequence[Kind]], Lanes]  # A column of bits for each of these types.


class Semantics(Protocol[V]):
    """What constants and ops mean, for one sort of value."""

    def constant(self, bits: int, kind: Kind) -> V: ...

    def apply(self, op: Op, kind: Kind, *operands: V) -> V: ...


class _OpTable:
    def constant(self, bits: int, kind: Kind) -> Lanes:
        return from_bits(bits, kind)

    def apply(self, op: Op, kind: Kind, *operands: Lanes) -> Lanes:
        return op.apply(kind, *operands)


NUMBERS: Semantics[Any] = _OpTable()


def is_refuted(rule: Rule, samples: Samples, library: Library | None = None) -> bool:
    """Whether a rule has a counterexample at any width. Only built-ins need the library."""
    return any(counterexample(case, samples, library) is not None for case in rule.typings())


def counterexample(case: TypedRule, samples: Samples, library: Library | None) -> Bits | None:
    """The first sample that meets the condition, and on which the two sides differ."""
    words = samples(list(case.names.values())).T.copy()
    names = {name: to_lanes(words[i], kind) for i, (name, kind) in enumerate(case.names.items())}
    old, new, applies = sides(case, names, library)
    with np.errstate(all="ignore"):
        wrong = np.flatnonzero(differs(old, new) & applies)
    return {x: int(to_words(names[x])[wrong[0]]) for x in names} if len(wrong) else None


def sides(
    case: TypedRule, names: Mapping[str, V], library: Library | None, by: Semantics[V] = NUMBERS
) -> tuple[V, V, V]:
    """The values of the pattern, the replacement and the condition."""
    terms = case.pattern, case.replacement, case.condition or Number("true", Kind.BOOL)
    with np.errstate(all="ignore"):
        old, new, applies = (evaluate(term, names, library, by) for term in terms)
    return old, new, applies


def differs(old: Lanes, new: Lanes) -> Lanes:
    """Where two results have different bits, and are not both NaN."""
    return np.asarray((to_words(old) != to_words(new)) & ((old == old) | (new == new)))


def evaluate(
    term: Term, names: Mapping[str, V], library: Library | None = None, by: Semantics[V] = NUMBERS
) -> V:
    """The value of a typed term."""
    if isinstance(term, Hole):
        return names[term.name]
    if isinstance(term, Number):
        return by.constant(number_bits(term.text, term.type) or 0, term.type)
    operands = [evaluate(inner, names, library, by) for inner in term.terms]
    if not term.is_builtin:
        return by.apply(term.op, term.type, *operands)
    assert library
    return call(library.named(term.signature), operands, library, by)


def call(callee: Callee, arguments: list[V], library: Library, by: Semantics[V] = NUMBERS) -> V:
    """The result of a built-in. Those that rules can name are plain arithmetic, with no branch."""
    body = library.body(callee, [None] * len(arguments))
    known = dict(zip(body.parameters, arguments, strict=True))

    def meaning(value: Value) -> V:
        return by.constant(value.constant_bits, value.type) if value.op is CONST else known[value]

    for value in body.instructions():
        known[value] = by.apply(value.op, value.type, *map(meaning, value.operands))
    return meaning(body.returns.operands[0])
