"""Tries an algebraic rule on numbers, apart from any shader."""

import numpy as np

from glslc.ir.arithmetic import Lanes
from glslc.ir.ops import ANY, BOOL, DTYPES, F32, Kind, to_lanes, to_words
from glslc.ir.ssa.rules import Apply, Hole, Rule, Term
from glslc.tools.verifier.invention import Numbers, kinds_of


def is_refuted(rule: Rule, numbers: Numbers) -> bool:
    def evaluate(term: Term, names: dict[str, Lanes]) -> Lanes:
        if isinstance(term, Hole):
            return names[term.name]
        if not isinstance(term, Apply):
            return to_lanes(np.array([term.bits], np.uint32), term.type)
        operands = [evaluate(inner, names) for inner in term.terms]
        return term.op.apply(
            _kind(operands[-1]) if term.op.result is ANY else term.op.result, *operands
        )

    for kind, typing in rule.typings():
        words = numbers.words(kinds_of(*typing.values(), BOOL), (4096,)).T.copy()
        names = {name: to_lanes(words[i], typing[name]) for i, name in enumerate(typing)}
        with np.errstate(all="ignore"):
            old, new = evaluate(rule.pattern, names), evaluate(rule.replacement, names)
        both_nan = np.isnan(old) & np.isnan(new) if kind is F32 else np.False_
        if ((to_words(old) != to_words(new)) & ~both_nan).any():
            return True
    return False


def _kind(lanes: Lanes) -> Kind:
    return next(kind for kind, dtype in DTYPES.items() if dtype == lanes.dtype)
