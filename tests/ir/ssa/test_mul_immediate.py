import random
import runpy
from pathlib import Path

import numpy as np
import pytest

import glslc

A = np.array([0, 1, -1, 77, 0xFFFF, 0x12345678, -(1 << 31), -99999], np.int32)
C = A[::-1].copy()
PLUMBING = ("load", "store")


def arithmetic(expression, **options):
    """The ops that an expression in `a` and `c` becomes, once its value has been checked."""
    text = f"#version 450\nin int a, c; out int r; void main() {{ r = {expression}; }}"
    shader = glslc.compile(text, "vert", validate=True, **{"target": "maxwell"} | options)
    expected = eval(expression, {"a": A.astype(np.int64), "c": C.astype(np.int64)})
    for engine in "interpreter", "jit":
        result = shader.run({"a": A, "c": C}, engine=engine)["r"]
        assert result.tolist() == expected.astype(np.int32).tolist()
    return {op: count for op, count in shader.stats["ops"].items() if op not in PLUMBING}


@pytest.mark.parametrize(
    ("expression", "ops"),
    [
        ("a * 0", {}),
        ("a * 1", {}),
        ("a * -1", {"ineg": 1}),
        ("8 * a", {"ishl": 1}),
        ("a * (-2147483647 - 1)", {"ishl": 1}),
        ("a * -8", {"shladd": 1}),
        *[(f"a * {k}", {"shladd": 1}) for k in (3, 7, 9, -3, -5, -7, -9)],
        ("a * 45", {"shladd": 2}),
        ("a * 143", {"shladd": 2}),
        ("a * 8 + c", {"shladd": 1}),
        ("c - a * 8", {"shladd": 1}),
        ("a * 23 + c", {"xmad": 2}),
        ("a * 12345", {"xmad": 2}),
        ("a * 0x12340000 + c", {"xmad": 1}),
        ("a * 0x12345679 + c", {"xmad": 3}),
        ("a * c", {"xmad": 3}),
        ("a * c + a", {"xmad": 3}),
        ("a * 12345 + c * 54321", {"xmad": 4}),
        ("(a * 9) ^ (a * 9 + c)", {"shladd": 1, "iadd": 1, "ixor": 1}),
    ],
)
def test_cheapest_sequence_on_maxwell(expression, ops):
    assert arithmetic(expression) == ops


def test_other_targets_only_shift_for_a_power_of_two():
    assert arithmetic("a * 16", target="i965") == {"ishl": 1}
    assert arithmetic("a * 9", target="cpu") == {"imul": 1}


@pytest.mark.parametrize("expression", ["a * 9", "a * -3 + c", "a * 8"])
def test_without_the_pass_every_multiply_is_three_xmad(expression):
    assert arithmetic(expression, disable=["mul-immediate"]) == {"xmad": 3}


def test_factor_that_becomes_constant_meanwhile():
    assert arithmetic("(a * 0) * 9 + c", disable=["algebraic"]) == {"iadd": 1, "shladd": 1}


def test_remark_names_the_sequence():
    text = "#version 450\nin int a; out int r;\nvoid main() { r = a * 45; }"
    remarks = glslc.compile(text, "vert", target="maxwell").remarks
    assert (3, "multiply by 45 became shladd, shladd") in [(r.line, r.message) for r in remarks]


def test_sample_is_right_and_no_longer_than_either_author():
    sweep = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "multiply.py"))["sweep"]
    generator = random.Random(5)
    small = [*range(300), *[generator.getrandbits(16) for _ in range(200)]]
    large = [generator.getrandbits(32) for _ in range(200)]
    near = [(1 << n) + d for n in range(32) for d in (-1, 0, 1)]
    counts = sweep([sign * k % (1 << 32) for k in small + large + near for sign in (1, -1)])
    assert counts["wrong"] == counts["longer than either"] == 0
    assert counts["shorter than both"] > 0
