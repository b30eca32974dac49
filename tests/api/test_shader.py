"""The Python API."""

import json

import llvmlite.binding as llvm
import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

VERTEX = """#version 450
struct Light { vec3 color; float gain[2]; };
uniform Light lights[2]; uniform mat2x3 m; uniform bool on = true; uniform float unused;
layout(std140, binding = 1) uniform Tint { vec3 base; mat2 turn; };
in vec2 p; in int k; out vec3 c; out Extra { float e; } extra;
void main() {
    c = on ? m * p + lights[k].color * lights[k].gain[1] + base : vec3(-1);
    extra.e = turn[1][0];
}"""
KERNEL = """#version 450
layout(local_size_x = 2) in;
layout(binding = 3) buffer Data { float data[]; };
void main() { data[gl_GlobalInvocationID.x] *= 2.0; }"""
LIGHTS = [{"color": (1, 2, 3), "gain": (0, 1)}, {"color": (1, 1, 1), "gain": (0, 5)}]


@pytest.fixture(scope="module")
def vertex():
    return glslc.compile(VERTEX, "vert")


@pytest.fixture(scope="module")
def kernel():
    return glslc.compile(KERNEL, "comp")


def test_matrices_are_by_column_and_an_input_may_serve_every_row(vertex):
    uniforms = {"m": [[1, 2, 3], [10, 20, 30]], "lights": LIGHTS, "unused": 1.0}
    outputs = vertex.run({"p": (1, 2), "k": [0, 1]}, uniforms)
    assert outputs["c"].tolist() == [[22, 44, 66], [26, 47, 68]]
    assert outputs["c"].dtype == np.float32


def test_paths_reach_parts_and_leave_the_defaults_alone(vertex):
    uniforms = {"lights[1].color": (1, 2, 3), "lights[1].gain[1]": 2, "Tint.turn": [[0, 0], [9, 0]]}
    outputs = vertex.run({"p": (0, 0), "k": 1}, uniforms | {"base": (1, 1, 1)})
    assert (outputs["c"].tolist(), outputs["Extra"]["e"].tolist()) == ([[3, 5, 7]], [9])
    assert vertex.run({"p": (0, 0), "k": 1})["c"].tolist() == [[0, 0, 0]]
    assert vertex.run({"p": (0, 0), "k": 1}, {"on": False})["c"].tolist() == [[-1, -1, -1]]


@pytest.mark.parametrize("name", ["Tint", 1, (0, 1), ("uniform", 1)])
def test_a_block_is_named_by_name_or_binding(vertex, name):
    outputs = vertex.run({"p": (0, 0), "k": 0}, buffers={name: np.arange(12, dtype="f4")})
    assert (outputs["c"].tolist(), outputs["Extra"]["e"].tolist()) == ([[0, 1, 2]], [8])


@pytest.mark.parametrize("rows", [[], np.zeros((0, 2))])
def test_no_rows_give_no_rows(vertex, rows):
    assert vertex.run({"p": rows, "k": 0})["c"].shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"inputs": {"k": 0}}, r"reads 'p' \(vec2\)"),
        ({"inputs": {"pp": 0}}, "no input 'pp'. It has: k, p"),
        ({"inputs": {"p": np.zeros((4, 3)), "k": 0}}, r"'p' is vec2, so it expects shape \(2,\)"),
        ({"inputs": {"p": np.zeros((4, 2)), "k": [0, 1]}}, "p has 4, k has 2"),
        ({"inputs": {"p": (0, 0), "k": 0.5}}, "'k' is int, so it expects whole numbers"),
        ({"uniforms": {"light": 0}}, "Did you mean 'lights'"),
        ({"uniforms": {"m": np.zeros((3, 2))}}, r"mat2x3, so it expects shape \(2, 3\)"),
        ({"uniforms": {"on": "yes"}}, "expects numbers, not str"),
        ({"uniforms": {"unused": [1, 2]}}, "'unused' is one float"),
        ({"uniforms": {"lights": LIGHTS[:1]}}, r"Light\[2\], but was given 1"),
        ({"uniforms": {"lights[2].color": (0, 0, 0)}}, "in range"),
        ({"uniforms": {"lights[0].colour": 0}}, "it has color, gain"),
        ({"buffers": {"Tint": np.zeros(12)}}, "not float64"),
        ({"buffers": {"Tin": np.zeros(12, "f4")}}, "no block 'Tin'"),
        ({"engine": "gpu"}, "'jit' or 'interpreter'"),
        ({"threads": 0}, "positive"),
        ({"count": 2.5}, "count must be"),
    ],
)
def test_a_wrong_argument_is_told_what_the_shader_expects(vertex, arguments, message):
    with pytest.raises(glslc.UsageError, match=message):
        vertex.run(**{"inputs": {"p": (0, 0), "k": 0}} | arguments)


def test_dispatch_writes_into_a_strided_array(kernel):
    whole = np.arange(8, dtype="f4")
    kernel.dispatch(2, buffers={3: whole[::2]})
    assert whole.tolist() == [0, 1, 4, 3, 8, 5, 12, 7]


def test_a_buffer_that_is_written_must_be_given_and_writable(kernel):
    with pytest.raises(glslc.UsageError, match="uses 'Data': give it in `buffers`"):
        kernel.dispatch(1)
    with pytest.raises(glslc.UsageError, match="read-only"):
        kernel.dispatch(1, buffers={"Data": bytes(8)})


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (33, 18)])
def test_an_image_starts_at_the_bottom_and_has_texture_coordinates(everywhere, size):
    source = "in vec2 uv; out vec4 c; void main() { c = vec4(gl_FragCoord.xy, uv); }"
    image = everywhere(source, lambda s, e: s.render(size, engine=e), "frag")
    centres = np.dstack(np.meshgrid(*map(np.arange, size))).astype("f4") + 0.5
    np.testing.assert_array_equal(image, np.dstack([centres, centres / np.float32(size)]))


def test_render_takes_images_as_inputs_and_shows_the_chosen_output(everywhere):
    source = """in float a; in vec2 b; layout(location = 1) out ivec2 second;
        layout(location = 0) out float first; void main() { first = a; second = ivec2(a * b); }"""
    inputs = {"a": [[1, 2, 3], [4, 5, 6]], "b": (1, -1)}

    def action(shader, engine):
        return [
            shader.render((3, 2), inputs=inputs, output=o, engine=engine) for o in (None, "second")
        ]

    first, second = everywhere(source, action, "frag")
    assert (first[1, 0].tolist(), second[0, 2].tolist()) == ([4, 0, 0, 1], [3, -3, 0, 1])


def test_the_number_of_threads_changes_no_bit():
    source = """void main() {
        float s = 0.0; while (s < gl_FragCoord.x) s += sin(s) + 1.1; gl_FragColor = vec4(s); }"""
    shader = glslc.compile(source, "frag")
    images = [shader.render((97, 61), threads=threads) for threads in (1, 2, 7)]
    assert images[0][5, 96, 0] >= 96.5
    for image in images[1:]:
        assert_same_bits(image, images[0])


def test_emitted_llvm_verifies_and_holds_none_of_the_authors_names(vertex):
    text = vertex.emit("llvm")
    llvm.parse_assembly(text).verify()
    assert "x float>" in text
    assert "lights" not in text


def test_the_other_kinds_of_output(vertex):
    assert json.loads(vertex.emit("stats")) == vertex.stats
    assert "lights[" in vertex.emit("tree")
    assert "shader:" in vertex.emit("asm")
    assert b"shader" in vertex.emit("obj")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opt": 3}, "0, 1 or 2"),
        ({"disable": ["unrol"]}, "no pass 'unrol'"),
        ({"disable": ["bind-launch"]}, "cannot be disabled"),
        ({"target": "gpu"}, "gles2"),
        ({"subgroup_size": 4}, "8, 16, 32 or 64"),
        ({"stage": "pixel"}, "stage must be"),
    ],
)
def test_a_wrong_option_is_refused(options, message):
    with pytest.raises(glslc.UsageError, match=message):
        glslc.compile(KERNEL, **{"stage": "comp"} | options)


def test_options_take_the_spellings_of_the_command_line():
    options = {"defines": ["A=2.0", "B"], "target_env": "vulkan1.2", "disable": None, "std": "450"}
    assert glslc.compile("float f() { return A B; }", "fs", **options).call("f") == 2


def test_a_compile_error_carries_every_diagnostic():
    with pytest.raises(glslc.CompileError) as caught:
        glslc.compile("void main() {\n  x = 1;\n  float y = true;\n}", "frag", file="a.frag")
    assert [(d.file, d.line, d.column) for d in caught.value.diagnostics] == [
        ("a.frag", 2, 3),
        ("a.frag", 3, 13),
    ]


def test_every_public_name_resolves_and_every_error_is_an_error():
    values = [getattr(glslc, name) for name in glslc.__all__]
    errors = [each for each in values if isinstance(each, type) and issubclass(each, Exception)]
    assert glslc.Timeout in errors
    assert all(issubclass(each, glslc.Error) for each in errors)
