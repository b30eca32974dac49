"""Subroutines are checked as section 6.1.2 says, and chosen by name or by index."""

import numpy as np
import pytest

import glslc

SOURCE = """#version 430
subroutine float Ease(float t, inout int calls);
subroutine uniform Ease ease, chain[2];
in float x;
in int pick;
out vec3 y;
void main() {
    int calls = 0;
    y = vec3(ease(x, calls), chain[pick](x, calls), calls + chain.length());
}
subroutine(Ease) float twice(float t, inout int n) { n += 10; return 2.0 * t; }
layout(index = 0) subroutine(Ease) float square(float t, inout int n) { n += 100; return t * t; }
"""
INPUTS = {"x": [3, 5], "pick": [0, 1]}


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_uniforms_choose_by_name_or_index(engine):
    uniforms = {"ease": "square", "chain": [1, "square"]}
    outputs = glslc.compile(SOURCE, "vert").run(INPUTS, uniforms, engine=engine, check=True)
    np.testing.assert_array_equal(outputs["y"], [[9, 6, 112], [25, 25, 202]])


def test_a_wrong_choice_lists_the_right_ones():
    with pytest.raises(glslc.UsageError, match="'ease' is one of the subroutines twice, square"):
        glslc.compile(SOURCE, "vert").run(INPUTS, {"ease": "cube"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subroutine(T) int f() { return 1; }", "does not match 'T'"),
        ("subroutine(U) void f() {}", "'U' is not a subroutine type"),
        ("subroutine(T) void f() { u(); }", "is recursive"),
        ("subroutine(T) void f() {} void f(int x) {}", "cannot be overloaded"),
        ("subroutine(T) void f();", "needs a body"),
        ("subroutine T v;", "subroutine uniform"),
        ("void f() { u == u; }", "can only be called"),
        ("void f() { u(1); }", "T"),
    ],
)
def test_mistakes_are_refused(text, message):
    with pytest.raises(glslc.CompileError, match=message):
        glslc.compile(f"#version 400\nsubroutine void T(); subroutine uniform T u;\n{text}", "vert")
