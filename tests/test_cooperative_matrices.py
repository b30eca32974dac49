"""GL_KHR_cooperative_matrix, against NumPy."""

import pickle

import numpy as np
import pytest

import glslc

DTYPES = {
    "float": "f4", "float16_t": "f2", "double": "f8", "int": "i4", "uint": "u4", "int8_t": "i1",
    "uint8_t": "u1", "int16_t": "i2", "uint16_t": "u2", "uint64_t": "u8",
    "f16vec2": "f2", "vec4": "f4", "uvec4": "u4", "u8vec4": "u1",
}  # fmt: skip
LAYOUTS = "gl_CooperativeMatrixLayoutRowMajor", "gl_CooperativeMatrixLayoutColumnMajor"


def matrix(type, rows, columns, use="Accumulator"):
    return f"coopmat<{type}, gl_ScopeSubgroup, {rows}, {columns}, gl_MatrixUse{use}>"


def source(body, before="", lanes=32, **arrays):
    blocks = [
        f"layout(binding = {n}) buffer {name.upper()} {{ {type} {name}[]; }};"
        for n, (name, type) in enumerate(arrays.items())
    ]
    return f"""#version 450
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(local_size_x = {lanes}) in;
        const int ROWS = {LAYOUTS[0]}, COLUMNS = {LAYOUTS[1]};
        {" ".join(blocks)} {before}
        void main() {{ {body} }}"""


def run(shader, **arrays):
    """The last array after one workgroup, having checked that both engines give the same bits."""
    results = []
    for engine in "jit", "interpreter":
        buffers = {name.upper(): array.copy() for name, array in arrays.items()}
        shader.dispatch((1, 1, 1), buffers=buffers, engine=engine)
        results.append([*buffers.values()][-1])
    assert results[0].tobytes() == results[1].tobytes()
    return results[0]


def product_source(m, n, k, a, b, c, lanes, flags=""):
    body = f"""
        {matrix(a, m, k, "A")} x; {matrix(b, k, n, "B")} y; {matrix(c, m, n)} z;
        coopMatLoad(x, a, 0, {k}, ROWS); coopMatLoad(y, b, 0, {k}, COLUMNS);
        coopMatLoad(z, c, 0, {n}, ROWS);
        coopMatStore(coopMatMulAdd(x, y, z{flags}), c, 0, {n}, ROWS);"""
    return source(body, lanes=lanes, a=a, b=b, c=c)


def small_integers(type, *shape):
    low = 0 if type[0] == "u" else -7
    return np.random.default_rng(shape).integers(low, 8, shape).astype(DTYPES[type])


@pytest.mark.parametrize(
    ("m", "n", "k", "a", "b", "c", "lanes"),
    [
        (16, 16, 16, "float16_t", "float16_t", "float", 32),
        (16, 8, 16, "float16_t", "float16_t", "float16_t", 64),
        (8, 8, 32, "int8_t", "uint8_t", "int", 16),
        (5, 7, 3, "float", "float", "float", 8),
        (4, 2, 1, "double", "double", "double", 32),
    ],
)
def test_products(m, n, k, a, b, c, lanes):
    x, y, z = small_integers(a, m, k), small_integers(b, n, k), small_integers(c, m, n)
    shader = glslc.compile(product_source(m, n, k, a, b, c, lanes), "comp", subgroup_size=lanes)
    assert run(shader, a=x, b=y, c=z).tolist() == (x.astype(float) @ y.T + z).tolist()


@pytest.mark.parametrize(("type", "total"), [("int8_t", "int"), ("uint8_t", "uint")])
def test_saturation_clamps_the_last_addition(type, total):
    x, y, limits = small_integers(type, 8, 4), small_integers(type, 4, 4), np.iinfo(DTYPES[total])
    z = np.resize(np.array([limits.max - 9, limits.min + 9, 5], DTYPES[total]), (8, 4))
    flags = ", gl_MatrixOperandsSaturatingAccumulation"
    shader = glslc.compile(product_source(8, 4, 4, type, type, total, 32, flags), "comp")
    expected = np.clip(x.astype(np.int64) @ y.T + z, limits.min, limits.max)
    assert run(shader, a=x, b=y, c=z).tolist() == expected.tolist()


def lines_of(array, held, start, stride, shape, type):
    """A view of a matrix's lines, where `start` and `stride` count elements of type `held`."""
    size = array.itemsize * (int(held[-1]) if "vec" in held else 1)
    dtype = np.dtype(DTYPES[type])
    return np.ndarray(shape, dtype, array, start * size, (stride * size, dtype.itemsize))


@pytest.mark.parametrize(
    ("type", "rows", "columns", "read", "written", "layouts"),
    [
        ("float16_t", 16, 16, "f16vec2", "uvec4", (1, 0)),
        ("int8_t", 16, 8, "uint", "uint", (1, 1)),
        ("float", 4, 8, "u8vec4", "uint16_t", (0, 1)),
        ("uint16_t", 3, 5, "uint64_t", "uint", (1, 0)),
        ("uint64_t", 6, 3, "uvec4", "uint64_t", (0, 1)),
    ],
)
def test_memory_of_any_type_is_reinterpreted(type, rows, columns, read, written, layouts):
    body = f"""{matrix(type, rows, columns)} m;
        coopMatLoad(m, a, 3, 17, {layouts[0]}); coopMatStore(m, b, 2, 19, {layouts[1]});"""
    a, b = np.random.default_rng(0).integers(0, 64, (2, 8192), np.uint8)
    a, b = a.view(DTYPES[read]), b.view(DTYPES[written])
    found = run(glslc.compile(source(body, a=read, b=written), "comp"), a=a, b=b)
    shapes = [(columns, rows) if layout else (rows, columns) for layout in layouts]
    loaded = lines_of(a, read, 3, 17, shapes[0], type)
    lines_of(b, written, 2, 19, shapes[1], type)[:] = loaded.T if len(set(layouts)) > 1 else loaded
    assert found.tobytes() == b.tobytes()


EVERYTHING = source(
    """M m; coopMatLoad(m, a, 0, 8, ROWS);
    coopMatStore(m, tile, 0, 8, COLUMNS); barrier();
    Pair pair = Pair(M[2](m, M(2)));
    coopMatLoad(pair.both[int(a[0]) & 1], tile, 0, 8, ROWS);
    m = (-m * pair.both[0] + 3 * m - M(1.0)) / pair.both[1];
    m *= 4.0;
    magnitude(m);
    coopMatStore(coopmat<int, gl_ScopeSubgroup, N, 8, gl_MatrixUseAccumulator>(m), b, 0, 8, ROWS);
    b[64] = m.length();""",
    """layout(constant_id = 0) const uint N = 4;
    \n#define M coopmat<float, gl_ScopeSubgroup, N, 8, gl_MatrixUseAccumulator>
    struct Pair { M both[2]; };
    shared float tile[64];
    void magnitude(inout M m) { for (int i = 0; i < m.length(); i++) m[i] = abs(m[i]); }""",
    a="float",
    b="int",
)


@pytest.mark.parametrize("opt", [0, 2])
def test_arithmetic_aggregates_and_shared_memory(opt):
    shader = glslc.compile(EVERYTHING, "comp", constants={"N": 8}, opt=opt, validate=True)
    a = np.arange(64, dtype="f4").reshape(8, 8)
    expected = [*abs((-a * a.T + 3 * a - 1) * 2).ravel(), 2]
    assert run(shader, a=a, b=np.zeros(65, "i4")).tolist() == expected


def test_an_index_that_needs_a_smaller_subgroup_compiles():
    text = source(f"{matrix('int', 8, 8)} m; m[5] = 7; a[0] = m.length() > 5 ? m[5] : -1;", a="int")
    shaders = [glslc.compile(text, "comp", subgroup_size=size) for size in (8, 32)]
    assert [run(shader, a=np.zeros(1, "i4")) for shader in shaders] == [7, -1]


def test_a_pickle_keeps_the_subgroup_size():
    text = source(f"{matrix('int', 8, 8)} m; a[0] = m.length();", a="int")
    shader = pickle.loads(pickle.dumps(glslc.compile(text, "comp", subgroup_size=8)))
    assert run(shader, a=np.zeros(1, "i4")) == 8


@pytest.mark.parametrize(
    "types", [("float16_t", "float16_t", "float"), ("int8_t", "int8_t", "int")]
)
def test_emitted_glsl_computes_the_same_on_a_larger_subgroup(types):
    text = glslc.compile(product_source(8, 8, 8, *types, 32), "comp", subgroup_size=16).emit("glsl")
    assert "coopmat" not in text
    x, y, z = [small_integers(type, 8, 8) for type in types]
    found = run(glslc.compile(text, "comp"), a=x, b=y, c=z)
    assert found.tolist() == (x.astype(float) @ y.T + z).tolist()


A, B, C = matrix("float", 8, 4, "A"), matrix("float", 4, 8, "B"), matrix("float", 8, 8)


@pytest.mark.parametrize(
    ("body", "before", "message"),
    [
        (f"{matrix('vec2', 8, 8)} m;", "", "must be numbers, not vec2"),
        (f"{matrix('float', 0, 8)} m;", "", "not 0 by 8"),
        (f"{matrix('float', 'int(f[0])', 8)} m;", "", "rows of a coopmat must be a constant"),
        ("coopmat<float, gl_ScopeWorkgroup, 8, 8, 0> m;", "", "not supported: a coopmat whose"),
        ("", f"shared {A} m;", "cannot hold a coopmat"),
        ("c = coopMatMulAdd(b, a, c);", "", "must have gl_MatrixUseA"),
        (f"coopMatMulAdd(a, b, {matrix('float', 4, 4)}(0));", "", "and add a 4 by 4 one"),
        ("a + b;", "", "cannot apply '\\+'"),
        ("a + 1.0;", "", "also takes a float"),
        ("a == a;", "", "cannot apply '=='"),
        (f"{A}(b);", "", "cannot construct"),
        (f"{A} m = {{1.0}};", "", "a list in braces cannot"),
        ("float x[1] = a;", "", "cannot assign coopmat"),
        ("float x[32]; coopMatLoad(a, x, 0, 4, ROWS);", "", "a buffer or shared array"),
        ("coopMatLoad(a, f, 0, 4, int(f[0]));", "", "the layout must be the constant"),
        ("coopMatStore(a, f, 0, 4);", "", "takes 5 arguments"),
    ],
)
def test_mistakes_are_explained(body, before, message):
    with pytest.raises(glslc.CompileError, match=message):
        glslc.compile(source(f"{A} a; {B} b; {C} c; {body}", before, f="float"), "comp")


def test_a_partial_subgroup_is_warned_of():
    shader = glslc.compile(source(f"{A} m;", lanes=16), "comp")
    assert "whole subgroups of 32" in str(shader.warnings[0])
