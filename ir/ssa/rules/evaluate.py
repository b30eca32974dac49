"""Evaluates both sides of a rule on numbers, to find out whether the rule is exact."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from glslc.ir.ops import ANY, DTYPES, F32, Kind, to_lanes, to_words
from glslc.ir.ops.arithmetic import Lanes
from glslc.ir.ssa.rules.language import Apply, Hole, Rule, Term


def is_refuted(rule: Rule, samples: Callable[[list[Kind]], NDArray[np.uint32]]) -> bool:
    """Whether the two sides differ on any sample. All NaNs count as equal.

    `samples` is given the types of the rule's names, and returns a column of words for each.
    """
    for kind, typing in rule.typings():
        words = samples(list(typing.values())).T.copy()
        names = {name: to_lanes(words[i], typing[name]) for i, name in enumerate(typing)}
        with np.errstate(all="ignore"):
            old, new = _evaluate(rule.pattern, names), _evaluate(rule.replacement, names)
        both_nan = np.isnan(old) & np.isnan(new) if kind is F32 else np.False_
        if ((to_words(old) != to_words(new)) & ~both_nan).any():
            return True
    return False


def _evaluate(term: Term, names: dict[str, Lanes]) -> Lanes:
    if isinstance(term, Hole):
        return names[term.name]
    if not isinstance(term, Apply):
        return to_lanes(np.array([term.bits], np.uint32), term.type)
    operands = [_evaluate(inner, names) for inner in term.terms]
    last = next(kind for kind, dtype in DTYPES.items() if dtype == operands[-1].dtype)
    return term.op.apply(last if term.op.result is ANY else term.op.result, *operands)
