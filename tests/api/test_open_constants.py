"""Specialisation constants stay open in what is written for a GPU.

Each test writes GLSL at the defaults, and then runs that text with other values, as a host would.
"""

import re

import numpy as np
import pytest

import glslc

HEAD = """#version 450
layout(binding = 0) buffer R { int r[]; };
layout(constant_id = 0) const int N = 1;
"""


def written(text, **options):
    size = "" if "local_size" in text else "layout(local_size_x = 1) in;"
    return glslc.compile(HEAD + size + text, "comp", validate=True, **options).emit("glsl")


def results(text, count, set_by_host, **options):
    shader = glslc.compile(written(text, **options), "comp", constants=set_by_host)
    r = np.zeros(count, np.int32)
    shader.dispatch(1, buffers={0: r}, engine="interpreter", timeout=10)
    return r.tolist()


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("const int M = N * 2 + 1; void main() { r[0] = M; r[1] = N > 1 ? M / 2 : -1; }", [7, 3]),
        ("void main() { for (int i = 0; i < N; i++) r[i] = 5; }", [5, 5, 5, 0]),
        ("void main() { while (N == 1) r[0] = 1; r[1] = 2; }", [0, 2]),
        ("void main() { switch (3) { case N: r[0] = 1; break; default: r[0] = 2; } }", [1]),
        ("const vec2 V = vec2(N, 1) * 1.5; void main() { r[0] = int(max(V.x, V.y)); }", [4]),
        ("const int T[] = {N, 2, 4, 8}; void main() { r[0] = T[r[0]]; r[1] = T[N]; }", [3, 8]),
        ("void main() { int t[N]; t[2] = 7; t[0] = 1; r[0] = t[2]; r[1] = t.length(); }", [7, 3]),
        ("shared int s[N / 2][N]; void main() { s[0][2] = 4; r[0] = s[0][N - 1]; }", [4]),
        (
            """void twice(inout int a[N][N + 1]) { a[N - 1][N] *= 2; }
            void main() { int a[N][N + 1]; a[2][3] = 4; a[1][1] = 5; twice(a);
                r[0] = a[2][3]; r[1] = a[1][1]; }""",
            [8, 5],
        ),
        (
            """struct S { int w[N]; int x; }; S made(int x) { S s; s.w[2] = x; s.x = 1; return s; }
            void main() { S a = made(3), b = r[0] == 0 ? made(4) : a;
                r[0] = b.w[2]; r[1] = int(a == b); r[2] = made(6).w[2]; }""",
            [4, 0, 6],
        ),
        (
            """layout(binding = 0) buffer B { int n; int w[N]; };
            void main() { w[2] = 9; n = w.length(); }""",
            [3, 0, 0, 9],
        ),
        (
            """layout(local_size_x_id = 0) in; shared int s[gl_WorkGroupSize.x * 2u];
            void main() { atomicAdd(r[0], s.length()); r[1] = int(gl_WorkGroupSize.xy); }""",
            [18, 3],
        ),
    ],
    ids=lambda value: "" if isinstance(value, str) else str(value),
)
def test_the_host_can_set_a_constant_afterwards(text, expected, opt):
    assert results(text, len(expected), {0: 3}, opt=opt) == expected


def test_a_constant_that_is_given_is_folded_and_the_others_stay_open():
    text = (
        "layout(constant_id = 1) const int M = 2; void main() { int t[N * M]; r[0] = t.length(); }"
    )
    assert "const int N = 5;" in written(text, constants={"N": 5}).split("// Folded in:")[1]
    assert results(text, 1, {1: 7}, constants={"N": 5}) == [35]


def test_a_constant_whose_value_is_needed_is_fixed_everywhere():
    output = written("void main() { int t[max(N, 2)]; r[0] = t.length() + N; }")
    assert "// Folded in: layout(constant_id = 0) const int N = 1;" in output
    assert "r[0] = 3;" in output


def test_spirv_declares_open_constants_and_computes_lengths_from_them():
    text = "layout(local_size_x_id = 5) in; shared int s[N * 2]; void main() { s[3] = r[0]; }"
    assembly = glslc.compile(HEAD + text, "comp").emit("spirv-asm")
    assert set(re.findall(r"SpecId (\d+)", assembly)) == {"0", "5"}
    (length,) = re.findall(r"(%\w+) = OpSpecConstantOp %\w+ IMul", assembly)
    assert re.search(rf"OpTypeArray %\w+ {length}\n", assembly)
    assert "SpecId" not in glslc.compile(HEAD + text, "comp", constants={0: 2, 5: 8}).emit(
        "spirv-asm"
    )


def test_writing_leaves_the_shader_able_to_run():
    shader = glslc.compile(HEAD + "layout(local_size_x = 1) in; void main() { r[0] = N; }", "comp")
    shader.emit("glsl")
    r = np.zeros(1, np.int32)
    shader.dispatch(1, buffers={0: r})
    assert r.tolist() == [1]
