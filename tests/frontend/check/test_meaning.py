"""What the checker spells out computes what the source says, by the tree evaluator."""

import pytest

from glslc.ir.ops import ALL_BITS, bits_float, bits_signed
from glslc.ir.recursion import deep_recursion
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Call, Constant
from glslc.ir.types import INT


@pytest.fixture
def function(checked):
    """Turns the body of `int f(int x)` into a Python function."""

    def build(body, before=""):
        module = checked(f"{before} int f(int x) {{ {body} }}")
        for defined in module.functions:
            defined.builtin = True  # The evaluator runs only those.

        def call(x):
            with deep_recursion():
                result = fold(Call(INT, module.functions[-1], (Constant(INT, (x & ALL_BITS,)),)))
            return bits_signed(result.bits[0])

        return call

    return build


@pytest.mark.parametrize(
    ("type", "text", "expected"),
    [
        ("mat3x2", "mat3x2(3)", [3, 0, 0, 3, 0, 0]),
        ("mat3", "mat3(mat2(1, 2, 3, 4))", [1, 2, 0, 3, 4, 0, 0, 0, 1]),
        ("mat2", "mat2(mat3(1, 2, 3, 4, 5, 6, 7, 8, 9))", [1, 2, 4, 5]),
        ("mat2", "mat2(ivec3(1, 2, 3), bvec2(true))", [1, 2, 3, 1]),
        ("vec3", "ivec3(mat2(1.5, -2.5, 3.5, 4.5))", [1, -2, 3]),
        ("vec2", "vec4(1, 2, 3, 4).wzyx.yx", [3, 4]),
        ("vec2", "mat2(1, 2, 3, 4) * ivec2(1, 10)", [31, 42]),
        ("vec2", "vec2(1, 10) * mat2(1, 2, 3, 4)", [21, 43]),
        ("vec4", "vec4(-7 / 2, -8 >> 1, 0x80000000u >> 31, 7u % 4)", [-3, -4, 1, 3]),
        ("vec3", "vec3(-1 < 1, -1 < 1u, bool(-0.0))", [1, 0, 0]),
        ("vec2", "vec2(vec2(0.0) == vec2(-0.0), int[](1, 2) != int[](1, 2))", [1, 0]),
        ("float", "clamp(7, 1, 2.5)", [2.5]),
    ],
)
def test_constant_expression(checked, type, text, expected):
    [variable] = checked(f"const {type} k = {text};").variables
    assert [bits_float(word) for word in variable.value.bits] == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("int y = x++; return y * 10 + x;", 12),
        ("int y = --x; return y * 10 + x;", 0),
        ("int a[3] = {1, 2, 3}; a[x++] += 5; return a[1] * 100 + a[2] * 10 + x;", 732),
        ("int a[3] = {1, 2, 3}; int y = a[x] = ++x; return a[1] * 100 + a[2] * 10 + y;", 232),
        ("int a[3] = {1, 2, 3}; int y = a[x++]++; return a[1] * 100 + y * 10 + x;", 322),
        ("ivec4 v = ivec4(0); v.wzyx.xz = ivec2(5, 6); return v.w * 10 + v.y;", 56),
        ("bool b = x == 0 && x++ > 0 || x-- > 5; return x;", 0),
        ("return (x += 2, x * 2);", 6),
        ("x > 0 ? x++ : x--; return x;", 2),
        ("int n = 0; do { n++; continue; } while (n < 3); return n;", 3),
        ("int n = 0; for (; x < 6; x++) { if (x == 2) continue; n += x; } return n;", 13),
        ("int n = 0; while (bool more = x < 4) { x++; n++; } return n;", 3),
        ("int y = 5; { int y = y + 1; x = y; } return x * 10 + y;", 65),
    ],
)
def test_effects_happen_once_and_in_order(function, body, expected):
    assert function(body)(1) == expected


def test_arguments_are_copied_in_and_out(function):
    before = "int g(inout int a, inout int b) { a += 1; b += 10; return a; }"
    assert function("int y = g(x, x); return y * 100 + x;", before)(1) == 211


def test_an_out_argument_is_located_before_the_call_and_converted_after(function):
    before = "void g(inout int i, out int v) { i = 0; v = 7; }"
    assert function("float a[2]; g(x, a[x]); return int(a[1] / 2.0 * 10.0);", before)(1) == 35


def test_arguments_are_evaluated_from_the_left(function):
    before = "int g(int a, out int b) { b = 0; return a; }"
    assert function("int a[3]; return g(x, a[++x]);", before)(1) == 1


def test_switch_falls_through_a_default_in_the_middle(function):
    f = function(
        """int n = 0;
        switch (x) {
        case 0: n += 1; x = 3;
        case 1: case 2: n += 10; break;
        default: n += 100;
        case 3: n += 1000; if (x == 3) break;
        case 4: n += 10000;
        }
        return n;"""
    )
    assert [f(x) for x in range(6)] == [11, 10, 10, 1000, 10000, 11100]


def test_a_variable_of_one_case_is_known_in_the_next(function):
    f = function("switch (x) { case 0: int y = 4; case 1: y += 1; return y; } return -1;")
    assert [f(x) for x in range(3)] == [5, 1, -1]


def test_continue_in_a_switch_goes_to_the_loop(function):
    loop = "for (int i = 0; i < 4; i++) { switch (i) { case 1: continue; case 2: break; } x++; }"
    assert function(f"{loop} return x;")(0) == 3


def test_long_chains(function):
    assert function(f"return {' + '.join(['x'] * 5000)};")(2) == 10000
    chain = " else ".join(f"if (x == {n}) return {2 * n};" for n in range(500))
    assert function(f"{chain} return -1;")(499) == 998
