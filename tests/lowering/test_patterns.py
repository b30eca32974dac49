"""Indices that follow from the invocation's number must reach the same elements as any others."""

import numpy as np
import pytest

import glslc

SIZE, LENGTH = 32, 200
# Each is GLSL and NumPy at once. `i` is the invocation, `u` a uniform and `n` a loop's counter.
INDICES = [
    "i * 2 + u",
    "i + u",
    "u - i",
    "i / 4 * 17 + u * 8 + i % 4",
    "(i + u) / 4",  # A guess, which is right only if u is a multiple of 4.
    "(i * 8 + u * 128) % 32 + (i + 48) / 32",
    "i * u",
    "(i & 6) * 3 + (i >> 3) + (u & 31)",
    "(i - 5) >> 1",
    "i % 3 + i / 64 + u",
    "n",
    "i * i + u",  # No pattern.
]
UNIFORMS = [0, 1, 3, 40, LENGTH - 20, 2**31 - 3, 2**32 - 9]
SOURCE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = {size}) in;
uniform uint u;
layout(binding = 0) buffer A {{ {type} a[]; }};
layout(binding = 1) buffer Loaded {{ {type} loaded[][{size}]; }};
layout(binding = 2) buffer Stored {{ {type} stored[][{length}]; }};
shared {type} copy[{length}];
void main() {{
    uint i = gl_LocalInvocationID.x, n = i * 3, at;
    for (uint k = i; k < {length}; k += {size}) copy[k] = a[k];
    for (int trip = 0; trip < 2; trip++) {{
        barrier();
        n += u;
    }}
    {body}
}}"""


@pytest.mark.parametrize(
    ("type", "dtype", "components"),
    [("uint", "u4", 1), ("u16vec2", "u2", 2), ("uint8_t", "u1", 1), ("vec4", "f4", 4)],
)
def test_loads_and_stores_reach_the_right_elements(type, dtype, components):
    body = "".join(
        f"""at = {index};
        loaded[{2 * row}][i] = a[at];
        loaded[{2 * row + 1}][i] = copy[at];
        if (i != 9) stored[{row}][at] = a[i];"""
        for row, index in enumerate(INDICES)
    )
    source = SOURCE.format(type=type, size=SIZE, length=LENGTH, body=body)
    shader = glslc.compile(source, "comp", disable=["unroll"])
    a = np.random.default_rng(0).integers(1, 256, (LENGTH, components)).astype(dtype)
    i = np.arange(SIZE, dtype="u4")
    for u in UNIFORMS:
        loaded = np.zeros((len(INDICES), 2, SIZE, components), dtype)
        stored = np.zeros((len(INDICES), LENGTH, components), dtype)
        shader.dispatch(1, {"u": u}, {0: a, 1: loaded, 2: stored})
        each = np.full(SIZE, u, "u4")
        for row, index in enumerate(INDICES):
            at = eval(index.replace("/", "//"), {"i": i, "u": each, "n": i * 3 + each * 2})
            inside = at < LENGTH
            expected = np.where(inside[:, None], a[at % LENGTH], 0)
            assert (loaded[row] == expected).all(), (index, u)
            expected, writers = np.zeros_like(a), i[inside & (i != 9)]
            expected[at[writers]] = a[writers]
            assert (stored[row] == expected).all(), (index, u)


def test_a_pattern_that_is_proved_in_range_needs_no_gather():
    source = """#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { float b[64]; };
    shared float tile[16][17];
    void main() {
        uint i = gl_LocalInvocationID.x;
        tile[i / 8][i % 8] = b[i];
        barrier();
        b[i] = tile[i % 4][i / 4 % 2];
    }"""
    shader, b, i = glslc.compile(source, "comp"), np.arange(64, dtype="f4"), np.arange(64)
    shader.dispatch(1, buffers={0: b})
    assert (b == i % 4 * 8 + i // 4 % 2).all()
    assert "gather" not in shader.emit("llvm")


def test_values_that_swap_in_a_loop_survive_its_barriers():
    source = """#version 450
    layout(local_size_x = 64) in;
    uniform int trips;
    layout(binding = 0) buffer B { uint b[]; };
    void main() {
        uint i = gl_LocalInvocationID.x, x = b[i], y = 7u * x, n = 2u * i;
        for (int trip = 0; trip < trips; trip++, n += 3u) {
            barrier();
            uint old = x;
            x = y, y = old + b[64u + n];
        }
        b[i] = x * 1000u + y;
    }"""
    b, i = np.arange(256, dtype="u4"), np.arange(64)
    x, y = i, 7 * i
    for trip in range(3):
        x, y = y, x + 64 + 2 * i + 3 * trip
    glslc.compile(source, "comp").dispatch(1, {"trips": 3}, {0: b})
    assert (b[:64] == x * 1000 + y).all()


def test_a_shared_value_is_read_again_only_after_a_store_or_a_barrier():
    source = """#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer B { uvec3 b[]; };
    shared uint s[64];
    void main() {
        uint i = gl_LocalInvocationID.x;
        s[i] = i;
        b[i].x = s[i] + s[i];
        s[i] = 5u;
        uint second = s[i];
        barrier();
        s[63u - i] = i;
        barrier();
        b[i].yz = uvec2(second, s[i]);
    }"""
    shader, b = glslc.compile(source, "comp"), np.zeros((64, 4), "u4")
    shader.dispatch(1, buffers={0: b})
    assert b.tolist() == [[2 * i, 5, 63 - i, 0] for i in range(64)]
    assert shader.emit("ssa").count("load.i32 @s+") == 1  # The other loads follow their own stores.


def test_accumulators_keep_their_old_values_for_as_long_as_they_are_read():
    source = """#version 450
    layout(local_size_x = 64) in;
    uniform int trips;
    layout(binding = 0) buffer B { vec4 b[]; };
    void main() {
        uint i = gl_LocalInvocationID.x;
        float x = b[i].x, y = x, z = x, w = x;
        for (int trip = 0; ; trip++) {
            float old_x = x, new_z = z + 2.0;
            x += 1.0;
            w *= 2.0;
            barrier();
            if (trip == trips) break;
            y += old_x + w;
            z = new_z;
        }
        b[i] = vec4(x, y, z, w);
    }"""
    b = np.arange(64, dtype="f4").repeat(4).reshape(64, 4)
    glslc.compile(source, "comp").dispatch(1, {"trips": 2}, {0: b})
    assert b.tolist() == [[i + 3, 9 * i + 1, i + 4, 8 * i] for i in range(64)]
