"""Jumps of every kind, with neighbouring lanes going different ways."""

import numpy as np
import pytest

import glslc

XS = range(37)  # Not a whole number of batches.


def each_row(everywhere, body, functions=""):
    source = f"in int x; out int r; uniform int n; {functions} void main() {{ {body} }}"
    return everywhere(source, lambda s, e: s.run({"x": XS}, {"n": 5}, engine=e)["r"].tolist())


def test_each_lane_keeps_the_values_of_its_own_break(everywhere):
    body = (
        "int i = 0; for (;; i++) { if (i * i >= x) break; if (i == n) { i = -1; break; } } r = i;"
    )
    expected = [next((i for i in range(6) if i * i >= x), -1) for x in XS]
    assert each_row(everywhere, body) == expected


def test_return_from_two_loops_deep(everywhere):
    function = """int find(int x) {
        for (int i = 1; i <= n; i++) {
            for (int j = i; j <= n; j++) {
                if (i * j == x) return 10 * i + j;
                if (i * j > x) break;
            }
            if (i > x) return -2;
        }
        return -1; }"""

    def find(x):
        for i in range(1, 6):
            if x % i == 0 and i <= x // i <= 5:
                return 10 * i + x // i
            if i > x:
                return -2
        return -1

    assert each_row(everywhere, "r = find(x);", function) == [find(x) for x in XS]


def test_continue_inside_a_switch_reaches_the_loop(everywhere):
    body = """for (int i = 0; i < n; i++) {
        switch ((x + i) % 3) {
            case 0: continue; case 1: r += 100; break; default: if (i > 2) return;
        }
        r += 1; }"""

    def expected(x):
        total = 0
        for i in range(5):
            if (x + i) % 3 == 2 and i > 2:
                break
            total += (0, 101, 1)[(x + i) % 3]
        return total

    assert each_row(everywhere, body) == [expected(x) for x in XS]


def test_a_uniform_break_after_a_divergent_continue(everywhere):
    body = "int i = 0; while (true) { i++; if (i < x % 9) continue; if (i >= n) break; } r = i;"
    assert each_row(everywhere, body) == [max(5, x % 9) for x in XS]


def test_a_loop_that_no_lane_enters_is_not_run(everywhere):
    assert each_row(everywhere, "if (x > 99) { while (n > 0) r++; } r += x;") == list(XS)


def test_lanes_past_the_end_do_not_keep_a_loop_going(everywhere):
    source = "in int x; out int r; void main() { for (int i = x; i != 1; i /= 2) r++; }"
    assert everywhere(source, lambda s, e: s.run({"x": [8]}, engine=e, timeout=20)["r"][0]) == 3


def test_a_loop_that_only_discard_ends(everywhere):
    source = """in float x; out float r;
        void main() { while (x > 1.0) { if (x > 1.0) discard; } r = 7.0; }"""
    outputs = everywhere(source, lambda s, e: s.run({"x": [0, 2]}, engine=e, timeout=20), "frag")
    np.testing.assert_equal(outputs, {"r": [7, 0], "gl_Discarded": [False, True]})


def test_a_discarded_pixel_still_serves_its_neighbours_derivative(everywhere):
    source = """out vec4 c; uniform int n; void main() {
        if (gl_FragCoord.x < 1.0) discard;
        float s = 0.0; for (int i = 0; i < n; i++) s += gl_FragCoord.x;
        c = vec4(dFdx(s)); }"""
    image = everywhere(source, lambda s, e: s.render((3, 1), {"n": 4}, engine=e), "frag")
    assert image[0, :, 0].tolist() == [0, 4, 4]


@pytest.mark.parametrize(
    "disabled", ["divergence", "inline", "simplify", "dead-code", "expand-builtins"]
)
def test_disabling_a_pass_changes_no_result(disabled):
    source = """#version 450
        in int x; out float r; uniform int n;
        float f(int k) {
            float a[4]; for (int i = 0; i < n; i++) a[(k + i) & 3] += i; return a[n & 3];
        }
        void main() { r = x > 3 ? clamp(f(x), 0.0, 3.5) : f(n); }"""
    shader = glslc.compile(source, "vert", disable=[disabled], validate=True)
    assert shader.run({"x": range(8)}, {"n": 5})["r"].tolist() == [4, 4, 4, 4, 1, 3.5, 3, 2]
    assert (shader.stats["uniform_values"] == 0) == (disabled == "divergence")


def test_remarks_say_why_a_branch_is_divergent():
    source = (
        "varying vec4 color;\nuniform bool on;\nvoid main() {\n"
        "if (color.a < 0.5) discard;\nif (on) discard; }"
    )
    assert [(r.line, r.message) for r in glslc.compile(source, "frag").remarks] == [
        (4, "branch is divergent because of `color.a`"),
        (5, "branch is uniform, so it needs no mask"),
    ]


@pytest.mark.parametrize("trips", [3, 3_000_000])
def test_a_small_call_finishes_however_long_its_loop_is(trips):
    shader = glslc.compile(
        "uint f(int n) { uint s = 0u; for (int i = 0; i < n; i++) s += i; return s; }"
    )
    assert shader.call("f", [trips]).tolist() == [trips * (trips - 1) // 2 % 2**32]


def test_an_axis_along_which_a_workgroup_is_flat_is_uniform():
    def remarks(axis):
        source = f"""#version 450
        layout(local_size_x = 8) in; buffer B {{ uint r; }};
        void main() {{ if (gl_LocalInvocationID.{axis} == 0u) atomicAdd(r, 1u); }}"""
        return " ".join(map(str, glslc.compile(source, "comp").remarks))

    assert "branch is divergent" in remarks("x")
    assert "branch is uniform" in remarks("y")
