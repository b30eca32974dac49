"""A plugin: `x / 8.0` becomes `x * 0.125`, since a multiply is cheaper than a division.

    glslc shader.frag --plugin examples/plugins/reciprocal.py --disable algebraic --remarks

glslc has an algebraic rule that does the same, and would otherwise get there first.
Only a power of two has an exact reciprocal. Drop that test and `glslc verify` names this pass.
"""

import math

from glslc.plugin import Builder, Code, Context, Value, number, rewrite, ssa_pass

LARGEST_EXPONENT = {"f16": 15, "f32": 127, "f64": 1023}


@ssa_pass("reciprocal", after="simplify")
def multiply_by_reciprocal(code: Code, context: Context) -> bool:
    """Turn division by a power of two into multiplication."""

    def visit(builder: Builder, value: Value) -> Value | None:
        if value.op.name != "fdiv":
            return None
        dividend, divisor = value.operands[0], number(value.operands[1])
        if divisor is None or not has_exact_reciprocal(divisor, value.type):
            return None
        context.remark(value.location, f"division by {divisor} became a multiply")
        return builder.emit("fmul", dividend, 1 / divisor)

    return rewrite(code, context, visit)


def has_exact_reciprocal(x: float, type: str) -> bool:
    return abs(math.frexp(x)[0]) == 0.5 and abs(x) >= 2.0 ** -LARGEST_EXPONENT[type]
