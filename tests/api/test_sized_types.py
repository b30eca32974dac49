"""Sized types come and go as the NumPy dtype of their width."""

import numpy as np
import pytest

import glslc

HEAD = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
TYPES = {
    "int8_t": "i1", "uint8_t": "u1", "int16_t": "i2", "uint16_t": "u2",
    "int64_t": "i8", "uint64_t": "u8", "float16_t": "f2", "double": "f8",
}  # fmt: skip
each_type = pytest.mark.parametrize(("type", "dtype"), TYPES.items())
each_engine = pytest.mark.parametrize("engine", ["jit", "interpreter"])


def shader(text, stage="comp", **options):
    return glslc.compile(HEAD + text, stage, **options)


def edges(dtype):
    if np.dtype(dtype).kind == "f":
        info = np.finfo(dtype)
        return np.array([info.min, -0.0, info.smallest_subnormal, 1 + info.eps, np.inf], dtype)
    info = np.iinfo(dtype)
    return np.array([info.min, 0, 1, info.max - 1, info.max], dtype)


def same(found, expected):
    return (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())


@each_type
def test_call_returns_the_dtype_and_takes_it_or_a_list(type, dtype):
    library, values = shader(f"{type} f({type} x) {{ return x; }}"), edges(dtype)
    assert same(library.call("f", values), values)
    assert same(library.call("f", values.tolist()), values)


def test_an_arrays_dtype_chooses_the_overload():
    library = shader("".join(f"int f({t} x) {{ return {n}; }}" for n, t in enumerate(TYPES)))
    chosen = [library.call("f", np.ones(1, d), engine="interpreter")[0] for d in TYPES.values()]
    assert chosen == list(range(len(TYPES)))


@each_engine
def test_a_structure_of_mixed_widths_goes_in_and_out(engine):
    library = shader(
        "struct S { int8_t a; dvec2 b; float16_t c[2]; uint64_t d; };"
        "S f(S s) { s.a--; s.b = s.b.yx; s.c[1] *= 2.0hf; s.d++; return s; }"
    )
    given = {"a": -128, "b": (0.1, 1e300), "c": (1, 40000), "d": 2**64 - 2}
    result = library.call("f", given, engine=engine)
    found = {name: value.tolist() for name, value in result.items()}
    assert found == {"a": 127, "b": [1e300, 0.1], "c": [1, np.inf], "d": 2**64 - 1}


@each_type
def test_run_passes_inputs_uniforms_and_block_members(type, dtype):
    vertex = shader(
        f"in {type} a; uniform {type} u; uniform B {{ uint8_t pad; {type} m; }};"
        f"out {type} x, y, z; void main() {{ x = a; y = u; z = m; }}",
        "vert",
    )
    values = edges(dtype)
    outputs = vertex.run({"a": values}, {"u": values[0].item(), "m": values[3].item()})
    assert same(outputs["x"], values)
    assert same(outputs["y"], values[[0] * 5])
    assert same(outputs["z"], values[[3] * 5])


@pytest.mark.parametrize(
    ("type", "value"),
    [("int8_t", 128), ("uint16_t", -1), ("int64_t", 2**63), ("uint64_t", 2**64), ("int16_t", 0.5)],
)
def test_an_integer_that_does_not_fit_is_refused(type, value):
    with pytest.raises(glslc.UsageError, match=f"{type}.*whole numbers that fit"):
        shader(f"{type} f({type} x) {{ return x; }}").call("f", [1, value])


@pytest.mark.parametrize(
    ("layout", "offsets"),
    [("std430", [0, 8, 32, 56, 58]), ("scalar", [0, 2, 8, 32, 34]), ("std140", [0, 8, 32, 56, 64])],
)
def test_a_blocks_dtype_has_the_specified_offsets(layout, offsets):
    kernel = shader(
        "#extension GL_EXT_scalar_block_layout : require\n"
        f"layout({layout}) buffer B {{ uint8_t a; f16vec3 b; dvec3 c; int16_t d; int8_t e[3]; }};"
        "void main() { a++; b = f16vec3(1, 2, 3); c.z = 0.1lf; d = -2s; e[2] = int8_t(-3); }"
    )
    block = kernel.blocks["B"]
    assert [block.dtype.fields[name][1] for name in "abcde"] == offsets
    view = block.view(array := np.zeros(1, block.dtype))
    kernel.dispatch(1, buffers={"B": array})
    assert [view[name].dtype for name in "abcde"] == ["u1", "f2", "f8", "i2", "i1"]
    assert [view[n].tolist() for n in "abcde"] == [1, [1, 2, 3], [0, 0, 0.1], -2, [0, 0, -3]]


@each_engine
@pytest.mark.parametrize(("type", "dtype"), [("uint8_t", "u1"), ("float16_t", "f2")])
def test_a_ragged_buffer_has_its_own_length_and_nothing_past_it_changes(type, dtype, engine):
    kernel = shader(
        f"layout(local_size_x = 16) in; buffer B {{ {type} v[]; }};"
        f"void main() {{ v[gl_LocalInvocationID.x] += {type}(v.length()); }}"
    )
    memory = np.ones(12, dtype)
    kernel.dispatch(1, buffers={"B": memory[1:8]}, engine=engine)
    assert memory.tolist() == [1, *[8] * 7, 1, 1, 1, 1]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_that_were_not_converted_for_a_buffer_of_halves_are_refused(dtype):
    kernel = shader("buffer B { float16_t v[]; }; void main() { v[1] = 1.0hf; }")
    with pytest.raises(glslc.UsageError, match=f"not {dtype}: convert it .* float16"):
        kernel.dispatch(1, buffers={"B": np.zeros(4, dtype)})
    kernel.dispatch(1, buffers={"B": (words := np.zeros(1, np.uint32))}, engine="interpreter")
    assert words[0] == 0x3C000000


@pytest.mark.parametrize("options", [{"threads": 4}, {"check": True}])
def test_workgroups_that_write_neighbouring_bytes_do_not_disturb_each_other(options):
    kernel = shader(
        "layout(local_size_x = 64) in; buffer B { uint8_t v[]; };"
        "void main() { v[gl_LocalInvocationID.x * gl_NumWorkGroups.x + gl_WorkGroupID.x]++; }"
    )
    groups = 3 if "check" in options else 4001
    before = np.arange(64 * groups).astype(np.uint8)
    kernel.dispatch(groups, buffers={"B": (after := before.copy())}, **options)
    assert same(after, before + np.uint8(1))


TRIANGLE = [(-1, -1), (3, -1), (-1, 3)]


def program(vertex, assignments, fragment, color, **options):
    return glslc.link(
        shader(
            f"in vec2 p; {vertex} void main() {{ gl_Position = vec4(p, 0, 1); {assignments} }}",
            "vert",
            **options,
        ),
        shader(f"{fragment} out vec4 c; void main() {{ c = vec4({color}); }}", "frag", **options),
    )


@pytest.mark.parametrize("opt", [0, 2])
def test_flat_varyings_of_every_width_reach_the_fragment_shader(opt):
    varyings = "flat out V { int8_t b; dvec3 d; float16_t h; uint64_t u; };"
    linked = program(
        f"in dvec3 inD; in uint64_t inU; in int8_t inB; {varyings}",
        "b = inB; d = inD; h = float16_t(inB); u = inU;",
        varyings.replace("out", "in"),
        "b, d == dvec3(0.1lf, 1e300lf, 3), h, u == 0xfffffffffffffffeul",
        opt=opt,
    )
    inputs = {"p": TRIANGLE, "inD": [(0.1, 1e300, 3)] * 3, "inU": [1, 1, 2**64 - 2], "inB": -7}
    assert linked.draw((2, 2), inputs)[0, 0].tolist() == [-7, 1, -7, 1]


def test_a_half_varying_is_interpolated_and_then_rounded():
    linked = program("out float16_t h;", "h = float16_t(p.x);", "in float16_t h;", "h")
    row = linked.draw((3, 1), {"p": TRIANGLE})[0, :, 0]
    assert row.tolist() == np.float16([-2 / 3, 0, 2 / 3]).tolist()


def test_a_dvec3_takes_two_locations():
    with pytest.raises(glslc.CompileError, match="location 1"):
        program("layout(location = 0) out dvec3 a; layout(location = 1) out vec4 b;", "", "", "0")


def test_a_narrow_colour_output_fills_the_image():
    fragment = "out i8vec2 c; void main() { c = i8vec2(-5, 100); }"
    vertex = shader("in f16vec2 p; void main() { gl_Position = vec4(p, 0, 1); }", "vert")
    image = glslc.link(vertex, shader(fragment, "frag")).draw((1, 1), {"p": TRIANGLE})
    assert image.tolist() == [[[-5, 100, 0, 1]]]
