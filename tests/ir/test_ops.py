"""The op table's meanings, and the code generator's agreement with every row."""

from fractions import Fraction

import numpy as np
import pytest

from glslc.ir import ops
from glslc.ir.ops import ALU, ANY, F32, I32, OPS, float_bits, fold

INT_MIN = 1 << 31
ROWS = [(op, kind) for op in ALU for kind in (op.any_kinds if ANY in op.operands else [ANY])]


def signature(op, free):
    return [free if kind is ANY else kind for kind in (op.result, *op.operands)]


def program(op, free):
    """One op on the words of @a."""
    _, *kinds = signature(op, free)
    loads = "".join(f"%{i} = load.{kind} @a+{i}\n" for i, kind in enumerate(kinds))
    operands = ", ".join(f"%{i}" for i in range(len(kinds)))
    return (
        f"stage vert\n@a = in[{len(kinds)}] readonly\n@r = out[1]\n"
        f"{loads}%r = {op.name} {operands}\nstore @r+0, %r"
    )


@pytest.mark.parametrize(("op", "free"), ROWS, ids=str)
def test_machine_code_gives_each_rows_meaning_on_edge_values(ssa, op, free):
    result, *kinds = signature(op, free)
    rows = ssa.edge_rows(kinds)
    with np.errstate(all="ignore"):
        columns = [ops.to_lanes(rows[:, i].copy(), kind) for i, kind in enumerate(kinds)]
        expected = ssa.canonical(ops.to_words(op.apply(result, *columns)), result)
    found = ssa.run(ssa.parse(program(op, free)), {"a": rows}, "jit")["r"][:, 0]
    np.testing.assert_array_equal(ssa.canonical(found, result), expected)


@pytest.mark.parametrize("name", ["idiv", "irem", "udiv", "umod", "ishl", "ishr", "ushr"])
def test_a_constant_second_operand_changes_no_result(ssa, name):
    rows = ssa.edge_rows([I32])
    constants = [ops.bits_signed(int(bits)) for bits in rows[:, 0]]
    body = "".join(
        f"%r{i} = {name} %a, {k}\nstore @r+{i}, %r{i}\n" for i, k in enumerate(constants)
    )
    text = f"stage vert\n@a = in[1] readonly\n@r = out[{len(rows)}]\n%a = load.i32 @a+0\n{body}"
    expected = [[fold(OPS[name], I32, int(a), int(b)) for b in rows[:, 0]] for a in rows[:, 0]]
    assert ssa.run(ssa.parse(text), {"a": rows}, "jit")["r"].tolist() == expected


@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("idiv", (7, 0), -1),
        ("udiv", (7, 0), -1),
        ("irem", (7, 0), 7),
        ("umod", (7, 0), 7),
        ("idiv", (INT_MIN, -1), INT_MIN),
        ("irem", (INT_MIN, -1), 0),
        ("idiv", (-7, 2), -3),
        ("irem", (-7, 2), -1),
        ("udiv", (-1, 2), INT_MIN - 1),
        ("ishl", (1, 33), 2),
        ("ishr", (-8, 1), -4),
        ("iabs", (INT_MIN,), INT_MIN),
        ("imul_high", (-1, 1), -1),
        ("umul_high", (-1, -1), -2),
        ("ufind_msb", (0,), -1),
        ("bitfield_reverse", (6,), 0x60000000),
        ("f2i", (3e9,), INT_MIN - 1),
        ("f2i", (-3e9,), INT_MIN),
        ("f2i", (np.nan,), 0),
        ("f2u", (-1.5,), 0),
        ("f2u", (5e9,), -1),
        ("fmin", (np.nan, 1.0), np.nan),
        ("fmin", (1.0, np.nan), 1.0),
        ("fmax", (-0.0, 0.0), -0.0),
        ("fround_even", (2.5,), 2.0),
        ("fmul", (1e-38, 0.01), float(np.float32(1e-38) * np.float32(0.01))),
    ],
)
def test_what_glsl_leaves_open_has_the_documented_value(name, operands, expected):
    def bits(x):
        return float_bits(x) if isinstance(x, float) else x & ops.ALL_BITS

    assert fold(OPS[name], I32, *map(bits, operands)) == bits(expected)


def test_fma_rounds_once():
    # The product is just below a tie between two floats, by less than float64 can hold.
    a, b, c = np.float32([1 + 2**-23, 2**-24 - 2**-47, 1 + 2**-23])
    assert np.float32(float(a) * float(b) + float(c)) != c
    assert fold(OPS["ffma"], F32, *map(float_bits, (a, b, c))) == float_bits(c)


def test_fma_is_the_float_nearest_to_the_exact_result():
    a, b = np.random.default_rng(1).standard_normal((2, 500)).astype(np.float32)
    c = -(a * b) * np.float32(1 + 2**-20)
    for *operands, found in zip(a, b, c, OPS["ffma"].apply(F32, a, b, c), strict=True):
        x, y, z = (Fraction(float(each)) for each in operands)
        errors = [
            abs(Fraction(float(near)) - (x * y + z))
            for near in (found, np.nextafter(found, np.inf), np.nextafter(found, -np.inf))
        ]
        assert errors[0] == min(errors)
