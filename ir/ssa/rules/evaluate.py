"""Evaluates both sides of a rule on numbers, to find out whether the rule is exact."""

from collections.abc import Callable, Sequence

import numpy as np

from glslc.ir.ops import Kind, Lanes, from_bits, to_lanes, to_words
from glslc.ir.ssa.rules.language import Hole, Number, Rule, Term, number_bits


def is_refuted(rule: Rule, samples: Callable[[Sequence[Kind]], Lanes]) -> bool:
    """Whether the two sides differ on any sample, at any width. All NaNs count as equal.

    `samples` is given the types of the rule's names, and returns a column of bits for each.
    """
    for _, typing, pattern, replacement in rule.typings():
        words = samples(list(typing.values())).T.copy()
        names = {name: to_lanes(words[i], typing[name]) for i, name in enumerate(typing)}
        with np.errstate(all="ignore"):
            old, new = evaluate(pattern, names), evaluate(replacement, names)
        if differs(old, new).any():
            return True
    return False


def differs(old: Lanes, new: Lanes) -> Lanes:
    """Where two results have different bits, and are not both NaN."""
    return np.asarray((to_words(old) != to_words(new)) & ((old == old) | (new == new)))


def evaluate(term: Term, names: dict[str, Lanes]) -> Lanes:
    """The value of a typed term."""
    if isinstance(term, Hole):
        return names[term.name]
    if isinstance(term, Number):
        return from_bits(number_bits(term.text, term.type) or 0, term.type)
    return term.op.apply(term.type, *[evaluate(inner, names) for inner in term.terms])
