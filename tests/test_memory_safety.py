"""No shader touches memory outside its arrays. They lie against a page that faults if it does."""

import ctypes
import mmap
import sys

import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")

# Those near 2³⁰ and 2³² / 3 come back into range if an address is multiplied before it is checked.
WILD = [-1, -2, -(2**31), 2**31 - 1, 2**30, 2**30 + 1, 2**29, 2**28, 2**26, 0x55555556, 4, 5, 1024]
INDICES = np.array([0, 3, *WILD, 1, 2], np.int32)
IN_RANGE = (INDICES >= 0) & (INDICES < 4)
FOUR = np.float32([1, 2, 3, 4])
EXPECTED = np.where(IN_RANGE, INDICES + np.float32(1), 0)
COMPUTE = "layout(local_size_x = 17) in; buffer I { int at[]; }; buffer O { float o[]; };"


def guarded(values, at_end=True):
    """A copy that ends where a forbidden page begins, or begins where one ends."""
    values, page = np.asarray(values), mmap.PAGESIZE
    room = -(-values.nbytes // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    for start in 0, page + room:
        address = ctypes.c_void_p(memory.ctypes.data + start)
        assert ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), 0) == 0
    start = page + (room - values.nbytes) * at_end
    array = memory[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    array[...] = values
    return array


def place(value, at_end):
    if isinstance(value, list):
        return [place(each, at_end) for each in value]
    return guarded(value, at_end) if isinstance(value, np.ndarray) else value


@pytest.fixture
def dispatch(everywhere):
    """Runs `body` with a wild `i` in each invocation, and gives every array afterwards."""

    def run(declarations, body, uniforms=(), index="at[gl_LocalInvocationIndex]", **buffers):
        def action(shader, engine):
            results = []
            for at_end in True, False:
                given = {"I": INDICES, "O": np.zeros(len(INDICES), np.float32), **buffers}
                arrays = {name: place(value, at_end) for name, value in given.items()}
                values = {name: place(value, at_end) for name, value in dict(uniforms).items()}
                shader.dispatch(1, values, arrays, engine=engine)
                results.append(arrays | values)
            assert_same_bits(*results)
            return results[0]

        main = f"void main() {{ uint n = gl_LocalInvocationIndex; int i = {index}; {body} }}"
        return everywhere(f"{COMPUTE} {declarations} {main}", action, "comp")

    return run


SINGLES = [FOUR[i : i + 1] for i in range(4)]
TEXELS = np.repeat(FOUR, 4).reshape(1, 4, 4)
PADDED = np.stack([FOUR] * 4, axis=1)
READS = {
    "private": ("", "float a[] = {1, 2, 3, 4}; a[n + 9] = 0; o[n] = a[i];", {}),
    "constant": ("const float a[] = {1, 2, 3, 4};", "o[n] = a[i];", {}),
    "vector": ("", "o[n] = vec4(1, 2, 3, 4)[i];", {}),
    "matrix": ("uniform mat4 m;", "o[n] = m[i][i];", {"uniforms": {"m": np.diag(FOUR)}}),
    "shared": ("shared float a[4];", "a[n] = n + 1; barrier(); o[n] = a[i];", {}),
    "uniform": ("uniform float a[4];", "o[n] = a[i];", {"uniforms": {"a": FOUR}}),
    "uniform block": ("uniform B { vec4 a[4]; };", "o[n] = a[i].w;", {"B": PADDED}),
    "short block": ("uniform B { vec4 a[2000]; };", "o[n] = a[i].w;", {"B": PADDED}),
    "runtime array": ("buffer B { float a[]; };", "o[n] = a[i];", {"B": FOUR}),
    "structs": (
        "struct S { float x, y, z; }; buffer B { S a[]; };",
        "S s = a[i]; o[n] = s.x + s.y - s.z;",
        {"B": np.repeat(FOUR, 3)},
    ),
    "arrays of arrays": ("buffer B { float a[][4]; };", "o[n] = a[i][i];", {"B": np.diag(FOUR)}),
    "blocks": ("buffer B { float a; } b[4];", "o[n] = b[i].a;", {"B": SINGLES}),
    "missing blocks": ("buffer B { float a; } b[9];", "o[n] = b[i].a;", {"B": SINGLES}),
    "texels": (
        "uniform sampler2D s;",
        "o[n] = texelFetch(s, ivec2(i, 0), 0).a;",
        {"uniforms": {"s": TEXELS}},
    ),
    "samplers": (
        "uniform sampler2D s[4];",
        "o[n] = texelFetch(s[i], ivec2(0), 0).r;",
        {"uniforms": {"s": [TEXELS[:, i : i + 1].copy() for i in range(4)]}},
    ),
    "image": (
        "layout(rgba32f) uniform image2D s;",
        "o[n] = imageLoad(s, ivec2(i, 0)).r;",
        {"uniforms": {"s": TEXELS}},
    ),
}


@pytest.mark.parametrize("storage", READS)
def test_a_wild_read_gives_zero(dispatch, storage):
    declarations, body, arrays = READS[storage]
    np.testing.assert_equal(dispatch(declarations, body, **arrays)["O"], EXPECTED)


@pytest.mark.parametrize("storage", READS)
def test_a_wild_read_that_all_lanes_share_gives_zero(dispatch, storage):
    declarations, body, arrays = READS[storage]
    body = f"for (int k = 0; k < at.length(); k++) {{ i = at[k]; {body.replace('o[n]', 'o[k]')} }}"
    np.testing.assert_equal(dispatch(declarations, body, **arrays)["O"], EXPECTED)


ZEROS = np.zeros(4, np.int32)
WRITES = {
    "buffer": ("buffer B { int a[]; };", "a[i] = i + 1;", {"B": ZEROS}),
    "vector": ("buffer B { ivec4 a; };", "a[i] = i + 1;", {"B": ZEROS}),
    "atomic": ("buffer B { int a[]; };", "atomicAdd(a[i], i + 1);", {"B": ZEROS}),
    "swap": ("buffer B { int a[]; };", "atomicCompSwap(a[i], 0, i + 1);", {"B": ZEROS}),
    "blocks": ("buffer B { int a; } b[4];", "b[i].a = i + 1;", {"B": list(ZEROS[:, None])}),
    "consecutive": ("buffer B { int a[]; };", "a[n - 7] = int(n) - 6;", {"B": ZEROS}),
    "shared": (
        "shared int s[4], t[4]; buffer B { int a[]; };",
        "t[i] = 0; atomicAdd(s[i], i + 1); barrier(); a[n] = s[n] + t[n];",
        {"B": ZEROS},
    ),
    "private": (
        "buffer B { int a[]; };",
        "int s[4], t[4]; s[i] = i + 1; t[i] = 0; for (i = 0; i < 9; i++) atomicOr(a[i], s[i]);",
        {"B": ZEROS},
    ),
    "image": (
        "layout(r32i) uniform iimage2D B;",
        "imageStore(B, ivec2(i, 0), ivec4(i)); barrier(); imageAtomicAdd(B, ivec2(i, 0), 1);",
        {"uniforms": {"B": ZEROS.reshape(1, 4, 1)}},
    ),
}


@pytest.mark.parametrize("storage", WRITES)
def test_a_wild_write_is_dropped(dispatch, storage):
    declarations, body, arrays = WRITES[storage]
    assert np.ravel(dispatch(declarations, body, **arrays)["B"]).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("words", [0, 1, 6, 67])
@pytest.mark.parametrize("index", ["int(n)", "at[n]", "at[0] + 1", "16 - int(n)"])
def test_a_buffer_may_end_inside_a_vector(dispatch, index, words):
    start = np.arange(words, dtype=np.float32)
    body = "vec4 v = a[i]; barrier(); a[i] = v + 1.0;"
    result = dispatch("buffer B { vec4 a[]; };", body, index=index, B=start)["B"]
    touched = {"at[n]": [0, 1, 2, 3, 4, 5], "at[0] + 1": [1]}.get(index, range(17))
    np.testing.assert_equal(result, start + np.isin(start // 4, touched))


def test_inactive_lanes_touch_nothing(dispatch):
    body = "if (i == 2) a[i] = a[i - 1] + 5; if (i == 77) { a[0] = 9; atomicAdd(a[1], 9); }"
    assert dispatch("buffer B { int a[]; };", body, B=ZEROS)["B"].tolist() == [0, 0, 5, 0]


def test_helper_lanes_and_pixels_past_the_edge_write_nothing(everywhere):
    source = """buffer B { int a[]; }; out vec4 c;
        void main() {
            ivec2 p = ivec2(gl_FragCoord.xy);
            if (p == ivec2(1)) discard;
            atomicAdd(a[p.y * 3 + p.x], 1);
            c = vec4(dFdx(float(a[p.x << 28] * 0)));
        }"""

    def action(shader, engine):
        shader.render((3, 3), buffers={"B": (counts := guarded(np.zeros(9, "i")))}, engine=engine)
        return counts

    assert everywhere(source, action, "frag").tolist() == [1, 1, 1, 1, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("rows", [0, 1, 7, 17, 33])
def test_no_row_is_read_past_the_last(everywhere, rows):
    source = """in float x; in vec3 v; in mat3 m; in float a[4]; in int i; out float y[4];
        void main() { y[i] = x + v.z + m[2][2] + a[i]; }"""
    shapes = {"x": (), "v": (3,), "m": (3, 3), "a": (4,)}
    inputs = {name: guarded(np.ones((rows, *shape), "f")) for name, shape in shapes.items()}
    inputs["i"] = guarded(np.resize(INDICES, rows))
    result = everywhere(source, lambda shader, engine: shader.run(inputs, engine=engine)["y"])
    np.testing.assert_equal(result, 4.0 * (inputs["i"][:, None] == np.arange(4)))


SAMPLES = {
    "2D": ((5, 3), "textureLod(s, p.xy, p.z) + textureGather(s, p.xy)"),
    "3D": ((2, 5, 3), "textureLodOffset(s, p, p.x, ivec3(-8, 7, -8))"),
    "2DArray": ((2, 5, 3), "textureLod(s, p, p.y)"),
    "Cube": ((6, 3, 3), "textureLod(s, p, p.y)"),
}


@pytest.mark.parametrize(
    ("kind", "dtype", "state"),
    [
        ("2D", "uint8", None),
        ("2D", "float32", None),
        ("2D", "uint8", {"wrap": "mirrored_repeat", "mipmaps": True}),
        ("2D", "float32", {"wrap": "clamp_to_edge", "filter": "nearest"}),
        ("3D", "uint8", None),
        ("2DArray", "float32", None),
        ("Cube", "uint8", {"mipmaps": True}),
    ],
)
def test_any_coordinate_samples_inside_the_texture(kind, dtype, state):
    shape, sample = SAMPLES[kind]
    source = f"#version 450\nuniform sampler{kind} s; in vec3 p; out vec4 c;"
    shader = glslc.compile(f"{source} void main() {{ c = {sample}; }}", "vert")
    edges = np.float32([np.nan, np.inf, -np.inf, 3e38, -3e9, 2**31, 1 - 2**-24, -1e-30, 0, 1])
    points = np.stack(np.meshgrid(edges, edges, edges), axis=-1).reshape(-1, 3)
    for at_end in True, False:
        texels = guarded(np.full((*shape, 4), 51 if dtype == "uint8" else 0.2, dtype), at_end)
        uniforms = {"s": glslc.Texture(texels, **state) if state else texels}
        jit, other = [shader.run({"p": points}, uniforms, engine=e)["c"] for e in ENGINES]
        assert_same_bits(jit, other)
        np.testing.assert_allclose(jit[~np.isnan(jit)], 0.4 if kind == "2D" else 0.2, rtol=1e-5)


ENGINES = "jit", "interpreter"
ADD_ONE = """#version 450
    layout(local_size_x = 8) in; buffer B { float a[]; };
    void main() { a[gl_LocalInvocationIndex] += 1.0; }"""


def misaligned(values):
    return guarded(np.frombuffer(b"\0" + values.tobytes(), np.uint8), False)[1:].view(values.dtype)


AWKWARD = {
    "strided": lambda values: guarded(np.repeat(values, 3, axis=0))[2::3],
    "reversed": lambda values: guarded(values[::-1])[::-1],
    "misaligned": misaligned,
    "byte-swapped": lambda values: guarded(values.astype(values.dtype.newbyteorder())),
}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", AWKWARD)
def test_an_awkward_buffer_is_read_and_written_back(form, engine):
    array = AWKWARD[form](FOUR)
    glslc.compile(ADD_ONE, "comp").dispatch(buffers={"B": array}, engine=engine)
    assert array.tolist() == [2, 3, 4, 5]


@pytest.mark.parametrize("form", AWKWARD)
def test_awkward_inputs_uniforms_and_textures_are_read(form):
    source = """#version 450
        in vec4 x; uniform float u[4]; uniform sampler2D s; out vec4 y;
        void main() { y = x + u[3] + texelFetch(s, ivec2(0, 3), 0); }"""
    make, shader = AWKWARD[form], glslc.compile(source, "vert")
    texels = make(PADDED.ravel()).reshape(4, 1, 4)
    y = shader.run({"x": make(FOUR)}, {"u": make(FOUR), "s": texels})["y"]
    assert y.tolist() == [[9, 10, 11, 12]]


@pytest.mark.parametrize("engine", ENGINES)
def test_read_only_memory_is_never_written(engine):
    frozen = np.frombuffer(bytes(16), np.float32)
    with pytest.raises(glslc.UsageError, match="read-only"):
        glslc.compile(ADD_ONE, "comp").dispatch(buffers={"B": frozen}, engine=engine)
    source = """#version 450
        layout(local_size_x = 1) in; layout(r32f) QUALIFIER uniform image2D s;
        void main() { imageStore(s, ivec2(0), vec4(1)); }"""
    shader = glslc.compile(source, "comp", defines={"QUALIFIER": "writeonly"})
    with pytest.raises(glslc.UsageError, match=r"read-only|writable"):
        shader.dispatch(uniforms={"s": frozen.reshape(2, 2)}, engine=engine)
    assert not frozen.any()


@pytest.mark.parametrize("engine", ENGINES)
def test_empty_work_does_nothing(engine):
    glslc.compile(ADD_ONE, "comp").dispatch((5, 0), buffers={"B": FOUR}, engine=engine)
    assert FOUR.tolist() == [1, 2, 3, 4]
    shader = glslc.compile("void main() { gl_FragColor = vec4(1); }", "frag")
    assert shader.render((0, 3), engine=engine).shape == (3, 0, 4)
    assert shader.run(count=0, engine=engine)["gl_FragColor"].shape == (0, 4)


def test_an_empty_texture_is_refused():
    source = "uniform sampler2D s; void main() { gl_FragColor = texture2D(s, vec2(0)); }"
    with pytest.raises(glslc.UsageError, match="'s'"):
        glslc.compile(source, "frag").render((1, 1), {"s": np.zeros((0, 4, 4), np.uint8)})
