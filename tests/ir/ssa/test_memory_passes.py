"""Forwarding, promotion and dead stores on whole shaders: what stays, and what is computed."""

import numpy as np
import pytest

import glslc

HEAD = """#version 450
#extension GL_KHR_shader_subgroup_basic : enable
layout(local_size_x = 4) in;
layout(std430, binding = 0) QUALIFIER buffer V { int v[]; };
layout(std430, binding = 1) buffer W { int w[]; };
shared int s[4];
uniform int n;
"""


def compiled(body, qualifier=""):
    main = f"void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"
    return glslc.compile(HEAD.replace("QUALIFIER", qualifier) + main, "comp", validate=True)


def check(body, v, w, expected, n=3):
    """`w` is a list, or None to bind the array of `v` again. `expected` is `v` and then `w`."""
    shader = compiled(body)
    for engine in "interpreter", "jit":
        first = np.int32(v)
        second = first if w is None else np.int32(w)
        shader.dispatch(1, buffers={"V": first, "W": second}, uniforms={"n": n}, engine=engine)
        assert [*first, *second] == expected


@pytest.mark.parametrize(
    ("body", "qualifier", "loads", "stores"),
    [
        ("v[i] += 1; v[i] *= 3; v[i] *= v[i];", "", 1, 1),
        ("v[i] += 1; v[i] *= 3;", "coherent", 2, 2),
        ("v[i] += 1; v[i] *= 3;", "volatile", 2, 2),
        ("v[i] += 1; w[i] = 0; v[i + 4u] = 0; v[i] *= 3;", "", 1, 2),
        ("v[i] += 1; v[n] = 0; v[i] *= 3;", "", 2, 3),
        ("v[i] += 1; barrier(); v[i] *= 3;", "", 2, 2),
        ("v[i] += 1; subgroupBarrier(); v[i] *= 3;", "", 2, 2),
        ("v[i] += 1; memoryBarrierBuffer(); v[i] *= 3;", "", 2, 2),
        ("v[i] += 1; atomicAdd(w[0], 1); v[i] *= 3;", "", 2, 2),
    ],
)
def test_which_accesses_stay(body, qualifier, loads, stores):
    text = compiled(body, qualifier).emit("ssa")
    assert (text.count("load.i32 @V"), text.count("store @V")) == (loads, stores)


def test_a_store_past_the_end_is_not_forwarded():
    check("v[i] = 7; w[i] = v[i] + 1;", [0, 0], [0] * 4, [7, 7, 8, 8, 1, 1])


def test_a_promoted_cell_past_the_end_reads_zero():
    body = "for (int k = 0; k < n; k++) { v[i] += 2; w[i] += v[i]; }"
    check(body, [1, 2], [0] * 4, [7, 8, 15, 18, 0, 0])


def test_blocks_that_share_an_array_see_each_other():
    check("v[i] = 1; w[i] = 2; v[i] += 3;", [0] * 4, None, [5] * 8)
    check("for (int k = 0; k < n; k++) { v[i] += 1; w[i] *= 2; }", [0] * 4, None, [14] * 8)


def test_only_an_invocation_that_stored_in_the_loop_stores_after_it():
    body = "for (int k = 0; k < n; k++) if (i == 1u) v[0] += 5;"
    check(body, [1], [0], [16, 0])
    check(body, [1], [0], [1, 0], n=0)


def test_a_subgroup_barrier_lets_a_neighbour_write():
    body = "s[i] = 1; subgroupBarrier(); if (i == 0u) s[3] = 9; subgroupBarrier(); v[i] = s[i];"
    check(body, [0] * 4, [0], [1, 1, 1, 9, 0])
