"""Multiply by a constant with shifts and adds (after Rhys Perry and Karol Herbst, Mesa, 2018).

    %2 = imul %1, 45      =>      %3 = shladd %1, 2, %1;  %2 = shladd %3, 3, %3

A power of two is a shift on every target. Where a multiply costs three `xmad` instructions, longer
sequences pay too, and can absorb an add that is the product's only user. `lower_multiply` then
expands the multiplies that are left. Those sequences use 32-bit instructions, so at other widths
only the shift applies.
"""

from collections.abc import Callable

from glslc.ir.ops import ALL_BITS, I32, IADD, IMUL, ISUB, Op, bits_signed
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value, blocks_in
from glslc.ir.ssa.passes import multiply_recipes as recipes
from glslc.ir.ssa.passes.multiply_recipes import Input, Recipe, RecipeStep
from glslc.ir.ssa.rewrite import PLAIN, rewrite
from glslc.ir.target import Multiply
from glslc.ir.tuples import NamedTuple


class Product(NamedTuple):
    """`multiply` alone, or with the add or subtraction that is its only user."""

    multiply: Value
    result: Value

    @property
    def has_addend(self) -> bool:
        return self.result is not self.multiply


def mul_immediate(code: Code, context: Context) -> bool:
    target = context.target
    xmad = target.multiply is Multiply.XMAD

    def choose(product: Product) -> Recipe | None:
        k, at = product.multiply.operands[1].bits, product.multiply.location
        if k is None:
            return None
        signed = -k & ALL_BITS if product.result.op is ISUB else k
        recipe = recipes.cheapest(signed, product.has_addend, target.shladd, xmad)
        what = f"multiply by {bits_signed(k)}{' and add' * product.has_addend}"
        if recipe is not None:
            emitted = ", ".join(step.op for step in recipes.steps(recipe)) or "no instruction"
            context.remark(at, f"{what} became {emitted}")
        elif not product.has_addend:
            context.remark(at, f"{what} stays: nothing is cheaper on {target.name}")
        return recipe

    shifted = _shift_other_widths(code, context)
    return _expand(code, choose, fuse=(IADD, ISUB) if xmad or target.shladd else ()) or shifted


def _shift_other_widths(code: Code, context: Context) -> bool:
    """Turn an 8-, 16- or 64-bit multiply by a power of two into a shift."""

    def visit(builder: Builder, value: Value) -> Value | None:
        if _is_sized_multiply(value):
            for factor, other in value.operands, value.operands[::-1]:
                if (k := factor.bits) and k.bit_count() == 1:
                    context.remark(value.location, f"multiply by {k} became ishl")
                    return builder.emit("ishl", other, k.bit_length() - 1)
        return None

    return any(map(_is_sized_multiply, code.instructions())) and rewrite(code, PLAIN, visit)


def _is_sized_multiply(value: Value) -> bool:
    return value.op is IMUL and value.type is not I32


def lower_multiply(code: Code, context: Context) -> bool:
    """Turn every multiply into three `xmad`, on a target that has nothing better."""
    if context.target.multiply is not Multiply.XMAD:
        return False
    return _expand(code, lambda product: recipes.general(product.has_addend), fuse=(IADD,))


def _expand(code: Code, choose: Callable[[Product], Recipe | None], fuse: tuple[Op, ...]) -> bool:
    plans: dict[Value, tuple[Product, Recipe]] = {}
    blocks = blocks_in(code)
    for block in blocks:
        here = {node: None for node in block if type(node) is Value}
        for multiply in [value for value in here if value.op is IMUL and value.type is I32]:
            multiply.operands.sort(key=lambda factor: factor.bits is not None)  # A constant last.
            add = _only_add(multiply, fuse)
            # An add in another block may be in a loop, and one add takes only one product.
            adds = [add] if add and add in here and add not in plans else []
            for result in *adds, multiply:
                if (recipe := choose(product := Product(multiply, result))) is not None:
                    plans[result] = product, recipe
                    break
    if not plans:
        return False
    # Rules are off here, since one of them might turn the steps back into a multiply.
    rewrite(code, PLAIN, lambda builder, v: _build(builder, *plans[v]) if v in plans else None)
    fused = {product.multiply for product, _ in plans.values() if product.has_addend}
    for block in blocks:
        block[:] = [node for node in block if node not in fused]
    for multiply in fused:
        multiply.set_operands(())
    return True


def _only_add(multiply: Value, fuse: tuple[Op, ...]) -> Value | None:
    """The `c + product` or `c - product` that is the product's one use, if there is one."""
    match list(multiply.users):
        case [Value() as user] if user.op in fuse:
            left, right = user.operands
            if left is not right and (user.op is IADD or right is multiply):
                return user
    return None


def _build(builder: Builder, product: Product, recipe: Recipe) -> Value:
    addends = [x for x in product.result.operands if x is not product.multiply]
    inputs = product.multiply.operands + addends * product.has_addend
    values: dict[Recipe, Value] = dict(zip(Input, inputs, strict=False))

    def value(term: Recipe) -> Value:
        if isinstance(term, RecipeStep) and term not in values:
            values[term] = builder.emit(term.op, *[value(x) for x in term.operands])
        return builder.constant(term) if isinstance(term, int) else values[term]

    return value(recipe)
