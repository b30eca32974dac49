"""Decides a comparison from others that are known, as `n < 4` decides `n < 8`.

A comparison with a constant changes its answer only next to that constant, or where the bit
patterns wrap around, change sign or become NaNs. So it is enough to evaluate the comparisons at
those few points. That needs no table of implications, and is right for NaN, for −0.0, and for a
mix of signed and unsigned tests.
"""

from functools import lru_cache
from itertools import product
from math import inf

from glslc.ir.ops import BOOL, CONST, Kind, Op, fold, to_bits
from glslc.ir.ssa.nodes import Value
from glslc.ir.tuples import NamedTuple


class Test(NamedTuple):
    """A comparison. Each operand is a constant's bits, or -1 or -2 for one of two unknowns."""

    op: Op
    left: int
    right: int

    @classmethod
    def of(cls, comparison: Value) -> tuple[tuple[Value, ...], "Test"]:
        """The values that a comparison tests, in a fixed order, and the test."""
        unknowns = sorted({x for x in comparison.operands if x.op is not CONST}, key=id)
        left, right = (
            x.constant_bits if x.op is CONST else -1 - unknowns.index(x)
            for x in comparison.operands
        )
        return tuple(unknowns), cls(comparison.op, left, right)

    def holds(self, kind: Kind, point: tuple[int, ...]) -> bool:
        operands = [x if x >= 0 else point[-1 - x] for x in (self.left, self.right)]
        return bool(fold(self.op, (BOOL, kind, kind), *operands))


@lru_cache(maxsize=1 << 10)
def decide(test: Test, known: tuple[tuple[Test, bool], ...], kind: Kind) -> bool | None:
    """The answer to a test, if the known answers to others on the same values leave only one."""
    answers = {
        test.holds(kind, point)
        for point in _points([test, *[each for each, _ in known]], kind)
        if all(each.holds(kind, point) == truth for each, truth in known)
    }
    return answers.pop() if len(answers) == 1 else None


def _points(tests: list[Test], kind: Kind) -> list[tuple[int, ...]]:
    """Values of the unknowns that give every possible combination of answers."""
    sign = kind.mask // 2 + 1
    if -2 in tests[0][1:]:  # Two values are equal, or in either order, or one is negative or NaN.
        return list(product((0, sign >> 1, kind.mask), repeat=2))
    edges = {0, *[x for test in tests for x in test[1:] if x >= 0]}
    edges |= {to_bits(inf, kind)} if kind.is_float else set()
    edges |= {edge ^ sign for edge in edges}
    return [((edge + step) & kind.mask,) for edge in edges for step in (-1, 0, 1)]
