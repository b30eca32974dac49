"""The op table's meanings, and the code generator's agreement with every row."""

import platform
from fractions import Fraction

import numpy as np
import pytest

from glslc.ir import ops
from glslc.ir.ops import ALU, DTYPES, F16, F32, F64, I32, INTEGERS, OPS, float_bits, fold
from glslc.runtime import machine_code

INT_MIN = 1 << 31


def operands_for(ssa, kinds):
    """Edge values, and then random bits at every magnitude."""
    rng = np.random.default_rng(0)
    random = rng.integers(0, 2**64, (3000, len(kinds)), np.uint64)
    random[:1000] >>= rng.integers(0, 64, (1000, len(kinds)), np.uint64)
    random[:, [kind is ops.BOOL for kind in kinds]] &= 1
    return np.concatenate([ssa.edge_rows(kinds, 3000).astype(np.uint64), random])


def run_on_machine(ssa, body, kinds, rows, results=1):
    """Each operand and each result has two words, which is enough for any type."""
    loads = "".join(f"%{i} = load.{kind} @a+{2 * i}\n" for i, kind in enumerate(kinds))
    text = f"stage vert\n@a = in[{2 * len(kinds)}] readonly\n@r = out[{2 * results}]\n{loads}{body}"
    return ssa.run(ssa.parse(text), {"a": rows.view(np.uint32)}, "jit")["r"].view(np.uint64)


def check_row(ssa, op, result, *kinds):
    rows = operands_for(ssa, kinds)
    with np.errstate(all="ignore"):
        columns = [ops.to_lanes(rows[:, i].copy(), kind) for i, kind in enumerate(kinds)]
        expected = ssa.canonical(ops.to_words(op.apply(result, *columns)), result)
    name = f"{op}.{result}" if op.converts else op.name
    body = f"%r = {name} {', '.join(f'%{i}' for i in range(len(kinds)))}\nstore @r+0, %r"
    found = run_on_machine(ssa, body, kinds, rows)[:, 0]
    np.testing.assert_array_equal(ssa.canonical(found, result), expected, f"{result} {kinds}")


@pytest.mark.parametrize("op", ALU, ids=str)
def test_machine_code_gives_each_rows_meaning_at_every_width(ssa, op):
    for signature in op.signatures():
        check_row(ssa, op, *signature)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names an x86-64 CPU")
@pytest.mark.parametrize("name", ["fadd", "fdiv", "ffma", "fneg", "fmin", "f2f", "i2f", "bcsel"])
def test_half_floats_round_the_same_without_hardware_for_them(ssa, name, monkeypatch):
    machine_code.host()
    monkeypatch.setattr(machine_code, "host", lambda: machine_code.Cpu("x86-64-v2", ""))
    for signature in OPS[name].signatures():
        if F16 in signature:
            check_row(ssa, OPS[name], *signature)


@pytest.mark.parametrize("name", ["idiv", "irem", "udiv", "umod", "ishl", "ishr", "ushr"])
def test_a_constant_second_operand_changes_no_result(ssa, name):
    for signature in OPS[name].signatures():
        kind, second = signature[1:]
        rows, constants = ssa.edge_rows([kind]).astype(np.uint64), ssa.edge_rows([second])[:, 0]
        body = "".join(
            f"%r{i} = {name} %0, {k}:{second}\nstore @r+{2 * i}, %r{i}\n"
            for i, k in enumerate(constants)
        )
        expected = [
            [fold(OPS[name], signature, int(a), int(b)) for b in constants] for (a,) in rows
        ]
        assert run_on_machine(ssa, body, [kind], rows, len(constants)).tolist() == expected


@pytest.mark.parametrize("kind", INTEGERS)
def test_integer_meanings_are_those_of_unbounded_integers(ssa, kind):
    for a, b in ssa.edge_rows([kind, kind]).tolist():
        x, y = ops.bits_signed(a, kind), ops.bits_signed(b, kind)
        quotient = int(Fraction(x, y)) if y else -1
        expected = {
            "idiv": quotient,
            "irem": x - quotient * y,
            "udiv": a // b if b else -1,
            "imul_high": x * y >> kind.width,
            "umul_high": a * b >> kind.width,
        }
        for name, number in expected.items():
            assert fold(OPS[name], (kind,) * 3, a, b) == number & kind.mask, (name, a, b)
        assert fold(OPS["ufind_msb"], (I32, kind), a) == a.bit_length() - 1 & I32.mask
        assert fold(OPS["bitfield_reverse"], (kind,) * 2, a) == int(f"{a:0{kind.width}b}"[::-1], 2)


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

    assert fold(OPS[name], OPS[name].signatures()[0], *map(bits, operands)) == bits(expected)


def test_fma_rounds_once():
    # The product is just below a tie between two floats, by less than float64 can hold.
    a, b, c = np.float32([1 + 2**-23, 2**-24 - 2**-47, 1 + 2**-23])
    assert np.float32(float(a) * float(b) + float(c)) != c
    assert fold(OPS["ffma"], (F32,) * 4, *map(float_bits, (a, b, c))) == float_bits(c)


@pytest.mark.parametrize("kind", [F16, F32, F64])
def test_fma_is_the_float_nearest_to_the_exact_result(kind):
    a, b = np.random.default_rng(1).standard_normal((2, 500)).astype(DTYPES[kind])
    c = -np.nextafter(a * b, 0)
    for *operands, found in zip(a, b, c, OPS["ffma"].apply(kind, a, b, c), strict=True):
        x, y, z = (Fraction(float(each)) for each in operands)
        errors = [
            abs(Fraction(float(near)) - (x * y + z))
            for near in (found, np.nextafter(found, np.inf), np.nextafter(found, -np.inf))
        ]
        assert errors[0] == min(errors)
