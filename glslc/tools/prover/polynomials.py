"""Proof by multiplying out both sides, for rules that only add, multiply and shift left.

    (imul a 45)   and   (shladd (shladd a 2 a 0) 3 (shladd a 2 a 0) 0)   are both   45·a

Integers that wrap round form a ring, so equal polynomials mean equal results. This settles at once
the identities between products on which a solver that works bit by bit never finishes. The halves
that `xmad` multiplies fit in too: the high half of x is a new variable h, and the low is x − 2¹⁶·h.
"""

from collections import Counter
from typing import NamedTuple, TypeAlias

from glslc.compiler.pipeline import LIBRARY
from glslc.ir.ops import INTEGERS, Kind, Op
from glslc.ir.ops.arithmetic import Shladd, Xmad
from glslc.ir.ssa.rules.evaluate import evaluate
from glslc.ir.ssa.rules.language import Term, TypedRule
from glslc.tools.prover.proof import Undecided

HALF = 1 << 16
MOST_TERMS = 1000
Monomial: TypeAlias = tuple[str, ...]  # Its variables, in order.


class Word(NamedTuple):
    """A polynomial, and what is known about the high half of its value."""

    terms: dict[Monomial, int]
    high: "Word | None" = None


def _sum(kind: Kind, *products: tuple[Word | int, ...]) -> Word:
    """The sum of several products."""
    total = Counter[Monomial]()
    for factors in products:
        terms = Counter[Monomial]({(): 1})
        for factor in factors:
            before, terms = terms, Counter()
            for right, k in ({(): factor} if isinstance(factor, int) else factor.terms).items():
                terms.update({tuple(sorted(left + right)): j * k for left, j in before.items()})
            if len(terms) > MOST_TERMS:
                raise Undecided
        total.update(terms)
    return Word({monomial: k & kind.mask for monomial, k in total.items() if k & kind.mask})


def _variable(name: str) -> Word:
    return Word({(name,): 1})


def _number(word: Word) -> int:
    if any(word.terms):
        raise Undecided
    return word.terms.get((), 0)


def _half(kind: Kind, word: Word, is_high: int) -> Word:
    if any(word.terms):
        high = word.high or _variable(f"high {sorted(word.terms.items())}")
    else:
        high = _sum(kind, (_number(word) // HALF,))
    return high if is_high else _sum(kind, (word,), (-HALF, high))


class Ring:
    """Gives an op the meaning of a polynomial, or raises `Undecided` if it has none."""

    def constant(self, bits: int, kind: Kind) -> Word:
        return _sum(kind, (bits,))

    def apply(self, op: Op, kind: Kind, *operands: Word) -> Word:
        match op.name, operands:
            case "iadd", [a, b]:
                return _sum(kind, (a,), (b,))
            case "isub", [a, b]:
                return _sum(kind, (a,), (-1, b))
            case "imul", [a, b]:
                return _sum(kind, (a, b))
            case "ineg", [a]:
                return _sum(kind, (-1, a))
            case "ishl", [a, count]:
                return _sum(kind, (a, 1 << _number(count) % kind.width))
            case "shladd", [a, count, b, flags]:
                first, second = (-1 if _number(flags) & int(flag) else 1 for flag in Shladd)
                return _sum(kind, (first, a, 1 << _number(count) % kind.width), (second, b))
            case "xmad", [a, b, c, flags]:
                return _xmad(kind, a, b, c, _number(flags))
        raise Undecided


def _xmad(kind: Kind, a: Word, b: Word, c: Word, flags: int) -> Word:
    halves = _half(kind, a, flags & Xmad.HIGH_A), _half(kind, b, flags & Xmad.HIGH_B)
    product = *halves, HALF if flags & Xmad.PSL else 1
    total = _sum(kind, product, (c,), (b, HALF if flags & Xmad.CBCC else 0))
    if not flags & Xmad.MRG:
        return total
    merged = _sum(kind, (_half(kind, total, False),), (b, HALF))
    return merged._replace(high=_half(kind, b, False))


def are_equal(case: TypedRule) -> bool:
    """Whether both sides are the same polynomial. If not, the rule may still be true."""
    names = {name: _variable(name) for name in case.names}

    def polynomial(side: Term) -> dict[Monomial, int]:
        return evaluate(side, names, LIBRARY, Ring()).terms

    try:
        return case.type in INTEGERS and polynomial(case.pattern) == polynomial(case.replacement)
    except Undecided:
        return False
