"""Settles a rule at each of its widths, by the first method that can."""

from collections.abc import Sequence
from importlib.util import find_spec
from math import inf

import numpy as np

from glslc.api.shield import shielded
from glslc.compiler.pipeline import LIBRARY
from glslc.ir.errors import UsageError
from glslc.ir.ops import BOOL, Kind, Lanes, bits_number, from_bits, to_words
from glslc.ir.ssa.rules.evaluate import Bits, counterexample, sides
from glslc.ir.ssa.rules.language import Rule, TypedRule, parse_checked
from glslc.tools.prover import exhaustive, polynomials
from glslc.tools.prover.proof import GAVE_UP, Proof, Undecided, Verdict, spelling
from glslc.tools.verifier.entry import check_settings
from glslc.tools.verifier.numbers import EDGES, kinds_of

SAMPLES = 1024
ALL_INPUTS = "on all inputs"
GLANCE = 0.02  # z3's effort on a case that the JIT could settle. Most take it only milliseconds.


@shielded
def prove(rule: str, *, effort: float = 1.0) -> Proof:
    """Prove that both sides of a rule have the same bits for all values, or refute it.

    The result is true if the rule is proved. All NaNs count as equal. `effort` scales how long
    z3 may work. Without z3, which the extra `glslc[prove]` installs, more rules stay unknown.
    """
    if not isinstance(rule, str):
        raise UsageError(f"a rule is a string such as '(fmul a 1.0) -> a', not {rule!r}")
    check_settings(0, effort)
    return settle(parse_checked(rule), effort)


def settle(rule: Rule, effort: float) -> Proof:
    """`prove`, for a rule that has been parsed."""
    cases = list(rule.typings())
    unproved = [case for case in cases if not polynomials.are_equal(case)]
    for case in unproved:
        if (found := counterexample(case, _samples, LIBRARY)) is not None:
            return _refutation(rule, case, found)
    methods = ["as polynomials"] * (len(unproved) < len(cases))
    undecided: dict[str, list[str]] = {}
    hopeless = inf  # Once z3 has given up, it is not asked about cases with more bits.
    for case in unproved:
        try:
            if exhaustive.input_bits(case) > hopeless:
                raise Undecided(GAVE_UP)
            method, found = _decide(case, effort)
        except Undecided as reason:
            undecided.setdefault(str(reason), []).append(_types(case))
            if str(reason) == GAVE_UP:
                hopeless = min(hopeless, exhaustive.input_bits(case))
            continue
        if found is not None:
            return _refutation(rule, case, found)
        methods.append(method)
    if undecided:
        reasons = [f"for {', '.join(dict.fromkeys(at))}, {why}" for why, at in undecided.items()]
        return Proof(rule.text, Verdict.UNKNOWN, "; ".join(reasons))
    return Proof(rule.text, Verdict.PROVED, ", ".join(dict.fromkeys(methods)))


def _decide(case: TypedRule, effort: float) -> tuple[str, Bits | None]:
    """The method that decided a case, and its counterexample if there is one."""
    bits = exhaustive.input_bits(case)
    if bits <= exhaustive.BLOCK_BITS:  # The op table runs through these before LLVM could start.
        return ALL_INPUTS, counterexample(case, lambda kinds: exhaustive.rows(case, 0), LIBRARY)
    fits = bits <= exhaustive.MOST_BITS
    if find_spec("z3"):
        from glslc.tools.prover import smt

        try:
            return "by z3", _confirmed(case, smt.suspects(case, GLANCE if fits else effort))
        except Undecided:
            if not fits:
                raise
    elif not fits:
        raise Undecided("the inputs have over 32 bits, which needs z3: pip install 'glslc[prove]'")
    return ALL_INPUTS, _confirmed(case, exhaustive.suspects(case))


def _confirmed(case: TypedRule, suspects: Lanes | None) -> Bits | None:
    """The op table has the last word. It differs from the methods only in the bits of a NaN."""
    if suspects is None:
        return None
    if (found := counterexample(case, lambda kinds: suspects, LIBRARY)) is None:
        raise Undecided("it depends on the bits of a computed NaN")
    return found


def _samples(kinds: Sequence[Kind]) -> Lanes:
    """Rows of edge values, the plainest first, and then random bits at every magnitude."""
    rng, shape = np.random.default_rng(0), (SAMPLES, len(kinds))
    choices = rng.integers(0, np.linspace(2, EDGES.shape[1], SAMPLES, dtype=int)[:, None], shape)
    bits = rng.integers(0, 2**64, shape, np.uint64)
    small = bits >> rng.integers(0, 64, shape, np.uint64)
    rows = np.concatenate([EDGES[kinds_of(*kinds), choices], bits, small])
    rows[:, [kind is BOOL for kind in kinds]] &= 1
    return rows


def _types(case: TypedRule) -> str:
    return " and ".join(dict.fromkeys([*case.names.values()] or [case.type]))


def _refutation(rule: Rule, case: TypedRule, found: Bits) -> Proof:
    names = {name: from_bits(bits, case.names[name]) for name, bits in found.items()}
    old, new = (int(to_words(side)[0]) for side in sides(case, names, LIBRARY)[:2])
    given = [
        f"{name} = {spelling(found[name], kind)} ({kind})" for name, kind in case.names.items()
    ]
    detail = (
        f"{', '.join(given) or 'always'}: the pattern gives {spelling(old, case.type)}, "
        f"but the replacement gives {spelling(new, case.type)}"
    )
    values = {name: bits_number(found[name], kind) for name, kind in case.names.items()}
    results = bits_number(old, case.type), bits_number(new, case.type)
    return Proof(rule.text, Verdict.REFUTED, detail, values, results)
