"""Evaluates both sides of a rule on numbers, to find out whether the rule is exact."""

from collections.abc import Callable, Sequence

import numpy as np

from glslc.ir.ops import CONST, Kind, Lanes, from_bits, to_lanes, to_words
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.nodes import Callee, Value
from glslc.ir.ssa.rules.language import Hole, Number, Rule, Term, number_bits


def is_refuted(
    rule: Rule, samples: Callable[[Sequence[Kind]], Lanes], library: Library | None = None
) -> bool:
    """Whether the two sides differ, at any width, on a sample that meets the condition.

    `samples` is given the types of the rule's names, and returns a column of bits for each.
    Only a rule that names a built-in needs the library.
    """
    for _, typing, pattern, replacement, condition in rule.typings():
        words = samples(list(typing.values())).T.copy()
        names = {name: to_lanes(words[i], typing[name]) for i, name in enumerate(typing)}
        with np.errstate(all="ignore"):
            old, new = evaluate(pattern, names, library), evaluate(replacement, names, library)
            applies = evaluate(condition, names, library) if condition else True
        if (differs(old, new) & applies).any():
            return True
    return False


def differs(old: Lanes, new: Lanes) -> Lanes:
    """Where two results have different bits, and are not both NaN."""
    return np.asarray((to_words(old) != to_words(new)) & ((old == old) | (new == new)))


def evaluate(term: Term, names: dict[str, Lanes], library: Library | None = None) -> Lanes:
    """The value of a typed term."""
    if isinstance(term, Hole):
        return names[term.name]
    if isinstance(term, Number):
        return from_bits(number_bits(term.text, term.type) or 0, term.type)
    operands = [evaluate(inner, names, library) for inner in term.terms]
    if not term.is_builtin:
        return term.op.apply(term.type, *operands)
    assert library
    return call(library.named(term.signature), operands, library)


def call(callee: Callee, arguments: list[Lanes], library: Library) -> Lanes:
    """The result of a built-in. Those that rules can name are plain arithmetic, with no branch."""
    body = library.body(callee, [None] * len(arguments))
    known = dict(zip(body.parameters, arguments, strict=True))

    def lanes(value: Value) -> Lanes:
        return from_bits(value.constant_bits, value.type) if value.op is CONST else known[value]

    for value in body.instructions():
        known[value] = value.op.apply(value.type, *map(lanes, value.operands))
    return lanes(body.returns.operands[0])
