"""The sequences that replace a multiply, written as rules so that they can be proved."""

from collections.abc import Iterator
from itertools import combinations, product

from glslc.ir.ops import ALL_BITS
from glslc.ir.ssa.passes import multiply_recipes as recipes
from glslc.ir.ssa.passes.multiply_recipes import Input, Recipe, RecipeStep


def general_rules() -> list[str]:
    """The three `xmad` for any product, without and with an addend."""
    return [_rule("b", addend, recipes.general(addend)) for addend in (False, True)]


def constant_rules() -> Iterator[str]:
    """The sequence for each of `factors`, on each kind of target, without and with an addend."""
    for k, addend in product(factors(), (False, True)):
        targets = product((False, True), repeat=2)
        for recipe in dict.fromkeys(recipes.cheapest(k, addend, *each) for each in targets):
            if recipe is not None:
                yield _rule(str(k), addend, recipe)


def factors() -> list[int]:
    """Small numbers, sums of two powers of two, and a spread of others; with their negatives."""
    sparse = [(1 << m) + (1 << n) for m, n in combinations(range(0, 32, 3), 2)]
    spread = [0x9E3779B9 * n & mask for n in range(64) for mask in (ALL_BITS, 0xFFFF, 0xFFFF0007)]
    return sorted(
        {sign * k & ALL_BITS for k in (*range(257), *sparse, *spread) for sign in (1, -1)}
    )


def _rule(factor: str, addend: bool, recipe: Recipe) -> str:
    multiply = f"(imul a@32 {factor})"
    return f"{f'(iadd {multiply} c)' if addend else multiply} -> {_text(recipe)}"


def _text(recipe: Recipe) -> str:
    if isinstance(recipe, RecipeStep):
        return f"({recipe.op} {' '.join(map(_text, recipe.operands))})"
    return recipe.value if isinstance(recipe, Input) else str(int(recipe))
