"""The rules in which Vulkan differs from OpenGL: constants, bindings and shared memory."""

import numpy as np
import pytest

import glslc

HEAD = """#version 450
#extension GL_EXT_shared_memory_block : enable
#extension GL_EXT_null_initializer : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
"""
OUT = "layout(binding = 0) buffer R { uint r[]; };"
N = "layout(constant_id = 0) const uint N = {}u;"


def compute(text, **options):
    return glslc.compile(HEAD + text, "comp", validate=True, **options)


def results(text, count, **options):
    """What `r` holds after one workgroup, on which both engines agree."""
    shader, found = compute(OUT + text, **options), []
    plain = compute(OUT + text, opt=0, **options)
    for each, engine in (shader, "jit"), (plain, "interpreter"):
        r = np.zeros(count, np.uint32)
        each.dispatch((1, 1, 1), buffers={"R": r}, engine=engine)
        found.append(r.tolist())
    assert found[0] == found[1]
    return found[0]


GUARDED = """layout(local_size_x = 1) in;
    void main() { uvec4 s = uvec4(1); if (N > 0u) s[N - 1u] = 2u;
        r[0] = s[0]; r[1] = s[N + 3u]; }"""


@pytest.mark.parametrize(("constants", "expected"), [({}, [1, 1]), ({0: 1}, [2, 0])])
def test_a_specialised_index_may_be_out_of_range(constants, expected):
    assert results(N.format(0) + GUARDED, 2, constants=constants) == expected


@pytest.mark.parametrize(
    ("type", "value", "bits", "expected"),
    [
        ("int8_t", -128, "uint(C)", 0xFFFFFF80),
        ("uint64_t", 2**64 - 3, "uint(C)", 0xFFFFFFFD),
        ("float16_t", 0.1, "float16BitsToUint16(C)", 0x2E66),
        ("double", 0.1, "unpackDouble2x32(C).x", 0x9999999A),
    ],
)
def test_a_sized_constant_keeps_every_bit(type, value, bits, expected):
    text = f"""layout(constant_id = 0) const {type} C = {type}(1); layout(local_size_x = 1) in;
        void main() {{ r[0] = {bits}; }}"""
    assert results(text, 1, constants={0: value}) == [expected]


@pytest.mark.parametrize(
    ("type", "value"), [("uint8_t", 256), ("double", 2**1024)], ids=["8", "64"]
)
def test_a_constant_must_fit_its_type(type, value):
    with pytest.raises(glslc.UsageError, match=f"'C' is {type}, so it cannot be"):
        compute(f"layout(constant_id = 0) const {type} C = {type}(1);", constants={0: value})


def test_a_constant_index_may_be_out_of_a_specialised_range():
    text = """layout(local_size_x_id = 1) in; shared uint s[gl_WorkGroupSize.x];
        void main() { uint t[N]; t[1] = 3u; s[1] = 4u; barrier(); r[0] = t[1]; r[1] = s[1]; }"""
    assert results(N.format(2) + text, 2) == [3, 0]
    assert results(N.format(2) + text, 2, constants={0: 1, 1: 2}) == [0, 4]


def test_an_ordinary_index_must_still_be_in_range():
    with pytest.raises(glslc.CompileError, match="index 2 is out of range"):
        compute(N.format(2) + "void main() { uint t[2]; t[2] = N; }")


@pytest.mark.parametrize("size", ["N / 4u", "N - 4u", "int(N) - 4"])
def test_an_array_with_no_valid_default_size_has_no_elements(size):
    text = f"""{N.format(1)} layout(local_size_x = 1) in; shared uint s[{size}];
        void main() {{ s[r[2]++] = 5u; r[0] = s[0]; r[1] = s.length(); }}"""
    assert "default specialisation constants" in compute(OUT + text).warnings[0].message
    assert results(text, 3) == [0, 0, 1]
    assert results(text, 3, constants={0: 5}) == [5, 1, 1]


def test_constants_that_are_chosen_must_give_a_valid_size():
    with pytest.raises(glslc.CompileError, match="this array size is 0"):
        compute(N.format(4) + "uint a[N / 4u];", constants={0: 2})


def test_block_offsets_come_from_the_default_sizes():
    text = f"""{N.format(2)} const uint M = N * 2u; layout(local_size_x = 1) in;
        layout(binding = 0) buffer B {{ uint w[M]; uint after; uint tail[N]; }};
        void main() {{ after = w.length(); tail[0] = 9u; }}"""
    shader = compute(text, constants={0: 1})
    for each in shader, glslc.compile(shader.emit("glsl"), "comp"):
        b = np.zeros(7, np.uint32)
        each.dispatch((1, 1, 1), buffers={0: b})
        assert b.tolist() == [0, 0, 0, 0, 2, 9, 0]
    assert shader.blocks["B"].dtype.fields["after"][1] == 16
    assert "'w' overlaps 'after'" in compute(text, constants={0: 3}).warnings[0].message


def test_strides_come_from_the_default_sizes():
    text = f"""{N.format(4)} struct S {{ uint w[N]; uint after; }}; layout(local_size_x = 1) in;
        layout(binding = 0) buffer B {{ S s[]; }}; void main() {{ s[1].after = 7u; }}"""
    b = np.zeros(10, np.uint32)
    compute(text, constants={0: 2}).dispatch((1, 1, 1), buffers={0: b})
    assert b.nonzero()[0].tolist() == [9]


def test_the_last_array_of_a_block_may_grow():
    shader = compute(N.format(1) + "buffer B { uint n; uint w[N]; };", constants={0: 3})
    assert (shader.warnings, shader.blocks["B"].dtype.itemsize) == ([], 16)


@pytest.mark.parametrize("key", [0, "N"])
def test_a_workgroup_size_follows_the_constant_with_its_id(key):
    text = "layout(local_size_x_id = 0) in;" + N.format(1) + "void main() { atomicAdd(r[0], N); }"
    assert results(text, 1, constants={key: 6}) == [36]


def test_constants_of_every_width_can_be_chosen():
    text = """layout(constant_id = 0) const float16_t h = 1.0hf; layout(local_size_x = 1) in;
        layout(constant_id = 1) const uint64_t w = 0ul;
        layout(constant_id = 2) const int8_t b = int8_t(0);
        void main() { r[0] = uint(h * 2.0hf); r[1] = uint(w >> 40); r[2] = uint(-int(b)); }"""
    assert results(text, 3, constants={0: 2.5, 1: 3 << 40, 2: -7}) == [5, 3, 7]
    with pytest.raises(glslc.UsageError, match="is int8_t, so it cannot be 256"):
        compute(OUT + text, constants={2: 256})


VIEWS = """layout(local_size_x = 1) in;
    layout(binding = 0) buffer A { uint a[]; };
    layout(binding = 0) buffer Pairs { uvec2 pairs[]; };
    layout(binding = 0) readonly buffer Halves { uint16_t halves[]; };
    void main() { a[3] = halves[0]; pairs[0] = uvec2(7u); a[2] = a[0] + halves[0]; }"""


@pytest.mark.parametrize("step", [1, 2])
def test_blocks_at_one_binding_share_its_buffer(step):
    array = np.ones(4 * step, np.uint32)[::step]
    compute(VIEWS).dispatch((1, 1, 1), buffers={0: array})
    assert array.tolist() == [7, 7, 14, 1]


@pytest.mark.parametrize(
    "other", ["layout(binding = 0) uniform U", "layout(set = 1, binding = 0) buffer U"]
)
def test_a_number_that_means_two_descriptors_is_refused(other):
    shader = compute(OUT + other + "{ uint u; }; void main() { r[0] = u; }")
    with pytest.raises(glslc.UsageError, match="binding 0 is shared by R and U"):
        shader.dispatch((1, 1, 1), buffers={0: np.zeros(4, np.uint32)})


ARRAY = """#version 450
    layout(local_size_x = 1) in;
    layout(binding = 0) buffer A { uint a; } many[2]; layout(binding = 1) buffer B { uint b; };
    void main() { b += 7u; many[1].a += 3u; }"""


def test_an_array_of_blocks_takes_one_binding_in_vulkan():
    a0, a1, b = np.zeros((3, 1), np.uint32)
    shader = glslc.compile(ARRAY, "comp", target_env="vulkan")
    shader.dispatch((1, 1, 1), buffers={0: [a0, a1], 1: b})
    assert (a0[0], a1[0], b[0]) == (0, 3, 7)


def test_an_array_of_blocks_takes_a_binding_for_each_in_opengl():
    a0, b = np.zeros((2, 1), np.uint32)
    glslc.compile(ARRAY, "comp").dispatch((1, 1, 1), buffers={0: a0, 1: b})
    assert (a0[0], b[0]) == (0, 10)


@pytest.mark.parametrize("target_env", [None, "vulkan"])
def test_reading_a_writeonly_buffer_is_a_warning(target_env):
    text = "layout(binding = 0) writeonly buffer B { uint b; }; void main() { b *= 2u; }"
    shader, b = compute(text, target_env=target_env), np.full(1, 4, np.uint32)
    shader.dispatch((1, 1, 1), buffers={0: b})
    assert (b[0], shader.warnings[0].message) == (8, "cannot read 'b', which is writeonly")


OVERLAID = """layout(local_size_x = 4) in;
    shared Words { uint words[4]; };
    shared Bytes { uint8_t bytes[16]; } view;
    layout(std140) shared Spread { uint first[1]; layout(offset = 32) uint far; };
    void main() {
        uint i = gl_LocalInvocationIndex;
        words[i] = 0x01010101u * i; barrier();
        view.bytes[4u * (3u - i) + 1u] = uint8_t(0xFF); barrier();
        if (i == 0u) far = first[0];
        barrier();
        r[i] = words[i]; r[4] = far;
    }"""


def test_shared_blocks_alias_each_other():
    assert results(OVERLAID, 5) == [0xFF00, 0x0101FF01, 0x0202FF02, 0x0303FF03, 0xFF00]


def test_each_workgroup_has_shared_blocks_of_its_own():
    text = """layout(local_size_x = 1) in; shared H { uint16_t h[4]; }; shared W { uint w[2]; };
        void main() { h[3] += uint16_t(gl_WorkGroupID.x + 1u); r[gl_WorkGroupID.x] = w[1]; }"""
    for engine in "jit", "interpreter":
        r = np.zeros(3, np.uint32)
        compute(OUT + text).dispatch((3, 1, 1), buffers={0: r}, engine=engine)
        assert (r >> 16).tolist() == [1, 2, 3]


NULL = """layout(local_size_x = 1) in; struct S { uint a[2]; vec2 b; }; shared S s = {};
    void main() { S t = { {}, vec2(1) }; uint u = {};
        r[0] = s.a[1] + t.a[r[0]] + u + uint(t.b.y); }"""


def test_empty_braces_make_zeros():
    assert results(NULL, 1) == [1]
    assert "s = {};" in compute(OUT + NULL).emit("glsl")
