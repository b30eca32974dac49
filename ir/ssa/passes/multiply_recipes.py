"""Find the shortest sequence for `a * k` or `a * k + c`, as pure functions on small terms.

Everything is modulo 2³², so a negative `k` needs no case of its own. Three `xmad` make any product,
so the search has only to find the sequences of one or two steps; it also prefers three shifts to
three multiplies.
"""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import TypeAlias

from glslc.ir.ops import ALL_BITS
from glslc.ir.ops.arithmetic import Shladd, Xmad
from glslc.ir.tuples import NamedTuple


class Input(Enum):
    A = "a"
    B = "b"
    C = "c"


class RecipeStep(NamedTuple):
    """One instruction. Equal steps are emitted once."""

    op: str
    operands: tuple["Recipe", ...]


Recipe: TypeAlias = RecipeStep | Input | int
Digit: TypeAlias = tuple[int, int]  # A sign and a position: ±2ⁿ.
A, B, C = Input


def steps(term: Recipe) -> list[RecipeStep]:
    """The instructions that a term really emits, in order. Their number is its cost."""
    if not isinstance(term, RecipeStep):
        return []
    return list(dict.fromkeys([*[step for x in term.operands for step in steps(x)], term]))


@lru_cache(maxsize=1 << 10)
def cheapest(k: int, addend: bool, shladd: bool, xmad: bool) -> Recipe | None:
    """The best recipe on a machine with these ops, or None if its own multiply is as good."""
    c = C if addend else 0
    digits = signed_digits(k)
    recipes = [_sum_of_shifts(A, digits, c)] if len(digits) <= 4 else []
    if shladd and not addend:
        recipes += _factored(k)
    if xmad:
        recipes += _with_xmad(k, c)
    else:
        recipes = [recipe for recipe in recipes if len(steps(recipe)) <= 1 + addend]
    if not shladd:
        recipes = [r for r in recipes if all(step.op != "shladd" for step in steps(r))]
    return min(recipes, key=lambda recipe: len(steps(recipe)), default=None)


def general(addend: bool) -> Recipe:
    """`a * b` or `a * b + c` in three `xmad`."""
    low = _xmad(B, A, C if addend else 0)
    cross = _xmad(B, A, 0, Xmad.HIGH_B | Xmad.MRG)
    return _xmad(B, cross, low, Xmad.HIGH_A | Xmad.HIGH_B | Xmad.PSL | Xmad.CBCC)


def signed_digits(k: int) -> list[Digit]:
    """The fewest powers of two that sum to `k`, lowest first: 143 = −1 + 16 + 128.

    This is the non-adjacent form (Reitwiesner, 1960), less what falls off the top of the word.
    """
    digits = []
    while k := k & ALL_BITS:
        position = (k & -k).bit_length() - 1
        sign = -1 if k >> position & 2 else 1
        digits.append((sign, position))
        k -= sign << position
    return digits


def _sum_of_shifts(x: Recipe, digits: list[Digit], total: Recipe) -> Recipe:
    """`total` plus `x` times the digits. With nothing to add to, a digit ±1 takes no step."""
    sign = 1
    if total == 0 and len(digits) > 1 and digits[0][1] == 0:
        total, sign, digits = x, digits[0][0], digits[1:]
    for digit in digits:
        total, sign = _shift_and_add(x, digit, total, sign), 1
    return total


def _shift_and_add(x: Recipe, digit: Digit, y: Recipe, y_sign: int) -> Recipe:
    """±(x << n) ± y, by the plainest op that does it."""
    sign, n = digit
    if y == 0 and sign > 0:
        return RecipeStep("ishl", (x, n)) if n else x
    if n == 0:
        return (
            RecipeStep("ineg", (x,))
            if y == 0
            else RecipeStep("iadd" if sign > 0 else "isub", (y, x))
        )
    flags = Shladd.NEGATE_SHIFTED * (sign < 0) | Shladd.NEGATE_ADDEND * (y_sign < 0)
    return RecipeStep("shladd", (x, n, y, flags))


def _factored(k: int) -> Iterator[Recipe]:
    """Two steps for k = (±2ᵐ ± 1)(2ⁿ ± 1), as 45 = 5 × 9. An odd number has an inverse."""
    if k & 1:
        for n in range(1, 32):
            for sign in 1, -1:
                digits = signed_digits(k * pow((1 << n) + sign, -1, 1 << 32))
                if len(digits) == 2:
                    factor = _sum_of_shifts(A, digits, 0)
                    yield _shift_and_add(factor, (1, n), factor, sign)


def _with_xmad(k: int, c: Recipe) -> Iterator[Recipe]:
    """One `xmad` for the high half of `k`, and two, or a shift, for the low half."""
    high, low = k >> 16, k & 0xFFFF
    by_low = _xmad(A, low, _xmad(A, low, c), Xmad.HIGH_A | Xmad.PSL)
    yield _xmad(A, high, by_low, Xmad.PSL) if high else by_low
    for upper, rest in (high, low), ((high + 1) & 0xFFFF, low - 0x10000):
        if len(digits := signed_digits(rest)) <= 2:
            yield _xmad(A, upper, _sum_of_shifts(A, digits, c), Xmad.PSL)


def _xmad(a: Recipe, b: Recipe, c: Recipe, flags: int = 0) -> RecipeStep:
    return RecipeStep("xmad", (a, b, c, int(flags)))
