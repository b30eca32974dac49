"""Check mul-immediate's sequences, and compare their lengths with the two methods it comes from.

    python benchmarks/multiply.py

It covers every 16-bit constant, its negation and 10,000 seeded 32-bit ones, with and without an
addend, and exits with 1 if any sequence is wrong or longer than either author's.
"""

import random
import sys
from collections import Counter
from collections.abc import Iterable

import numpy as np

from glslc.ir.ops import ALL_BITS, I32, OPS, Lanes
from glslc.ir.ssa.passes.multiply_recipes import A, C, Recipe, RecipeStep, cheapest, steps

GENERAL = 3  # xmad instructions, with or without an addend.
EDGES = [0, 1, 2, 0xFFFF, 0x10000, 0x7FFFFFFF, 0x80000000, ALL_BITS]


def perry(k: int, addend: bool) -> int:
    """The instructions that Rhys Perry's patch emits: shift and add, or subtract from 2ⁿ."""
    if k <= 1:
        return k * addend
    rest = (1 << (k - 1).bit_length()) - k
    adding, subtracting = (k >> 1).bit_count(), (rest >> 1).bit_count() + 1 + addend
    if min(adding, subtracting) > GENERAL:
        return GENERAL
    # The patch's price for adding leaves out the instruction that joins the addend to bit 0.
    return adding + (addend and k & 1) if adding <= subtracting else subtracting


def herbst(k: int) -> int:
    """Karol Herbst's review: ±2ⁿ is one shladd, and a 16-bit constant two xmad."""
    if k.bit_count() == 1 or (-k & ALL_BITS).bit_count() == 1:
        return 1
    return 2 if k <= 0xFFFF else GENERAL


def evaluate(term: Recipe, inputs: dict[Recipe, Lanes]) -> Lanes:
    if isinstance(term, RecipeStep):
        return OPS[term.op].apply(I32, *[evaluate(x, inputs) for x in term.operands])
    return np.array([term], np.uint32) if isinstance(term, int) else inputs[term]


def sweep(constants: Iterable[int]) -> Counter[str]:
    generator = np.random.default_rng(1)
    a = np.array([*EDGES, *generator.integers(0, 1 << 32, 24)], np.uint32)
    c = generator.integers(0, 1 << 32, len(a), np.uint32)
    counts: Counter[str] = Counter()
    for k in constants:
        for addend in False, True:
            recipe = cheapest(k, addend, shladd=True, xmad=True)
            assert recipe is not None
            length, theirs = len(steps(recipe)), (perry(k, addend), herbst(k))
            expected = a * np.uint32(k) + c * addend
            counts["sequences"] += 1
            counts["wrong"] += not (evaluate(recipe, {A: a, C: c}) == expected).all()
            counts["longer than either"] += length > min(theirs)
            counts["shorter than Perry's"] += length < theirs[0]
            counts["shorter than Herbst's"] += length < theirs[1]
            counts["shorter than both"] += length < min(theirs)
    return counts


def main() -> int:
    generator = random.Random(2018)
    small = range(1 << 16)
    large = [generator.getrandbits(32) for _ in range(10_000)]
    counts = sweep([*small, *[-k & ALL_BITS for k in small[1:]], *large])
    for name, count in counts.items():
        print(f"{name:24}{count:10,}")
    return int(counts["wrong"] + counts["longer than either"] > 0)


if __name__ == "__main__":
    sys.exit(main())
