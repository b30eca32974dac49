"""The ways to name and spell uniforms, buffers and inputs."""

import numpy as np
import pytest
from PIL import Image

import glslc

BLOCKS = """#version 450
struct Light { vec3 color; float gain; };
uniform Light lights[2];
uniform Plain { float x; mat3 m; };
uniform One { float x, y; } one;
uniform Two { float y; } two;
out vec4 c;
void main() { c = vec4(x + m[1][0], one.x, two.y, lights[1].gain); }"""
KERNEL = """#version 450
layout(local_size_x = 1) in;
struct Particle { vec3 position; vec3 velocity; };
buffer Particles { Particle particles[]; };
layout(r32f, binding = 2) uniform image2D image;
void main() { particles[0].velocity.x = 1.0; imageStore(image, ivec2(0), vec4(2)); }"""
OLD = """varying vec3 normal; varying vec4 state;
void main() {
    gl_Position = ftransform();
    normal = gl_NormalMatrix * gl_Normal;
    gl_TexCoord[0] = gl_TextureMatrixInverse[1] * gl_Vertex;
    state = vec4(gl_LightSource[0].diffuse.r, gl_LightSource[1].diffuse.r,
                 gl_FrontMaterial.diffuse.r, gl_DepthRange.far);
}"""


@pytest.fixture(scope="module")
def blocks():
    return glslc.compile(BLOCKS, "frag")


@pytest.fixture(scope="module")
def kernel():
    return glslc.compile(KERNEL, "comp")


@pytest.fixture(scope="module")
def old():
    return glslc.compile(OLD, "vert")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"uniforms": {"x": 1, "one.x": [2], "Two.y": 3}}, [1, 2, 3, 0]),
        ({"uniforms": {"lights[1]": ((0, 0, 0), 4)}}, [0, 0, 0, 4]),
        ({"uniforms": {"lights": {"color": (0, 0, 0), "gain": [3, 4]}}}, [0, 0, 0, 4]),
        ({"uniforms": {"One": np.full(4, 2, "f4")}}, [0, 2, 0, 0]),
        ({"buffers": {"Two": {"y": 3}}}, [0, 0, 3, 0]),
    ],
)
def test_spellings_of_a_value(blocks, given, expected):
    assert blocks.run(**given)["c"].tolist() == [expected]


@pytest.mark.parametrize("argument", ["uniforms", "buffers"])
def test_a_block_takes_an_array_or_a_record_of_its_own_type(blocks, argument):
    array = np.zeros(2, blocks.blocks["Plain"].dtype)
    array["m"][1, 1, 0] = 5
    for value in array[1:], array[1]:
        assert blocks.run(**{argument: {"Plain": value}})["c"][0, 0] == 5


def test_a_member_of_two_blocks_needs_its_block(blocks):
    with pytest.raises(glslc.UsageError, match=r"'One\.y' or 'Two\.y'"):
        blocks.run(uniforms={"y": 1})


def test_an_unknown_block_is_told_which_there_are(blocks):
    with pytest.raises(glslc.UsageError, match="It has: One, Plain, Two"):
        blocks.blocks["Three"]


@pytest.mark.parametrize(("block", "image"), [("Particles", "image"), ("particles", 2)])
def test_an_image_may_come_with_the_buffers(kernel, block, image):
    particles, texels = np.zeros(8, "f4"), np.zeros((1, 1), "f4")
    kernel.dispatch(buffers={block: particles, image: texels})
    assert (particles[4], texels.item()) == (1, 2)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ([("position", "f4", 3), ("velocity", "f4", 3)], "'velocity' is at offset 12 .* at 16"),
        ([("position", "f4", 4), ("velocity", "f4", 3)], "28 bytes in the array, but needs 32"),
        ([("position", "f8", 3), ("velocity", "f8", 3)], "'position' is float64"),
    ],
)
def test_a_structured_array_without_the_padding_is_refused(kernel, fields, message):
    with pytest.raises(glslc.UsageError, match=message):
        kernel.dispatch(buffers={"Particles": np.zeros(4, fields)})


def test_built_in_uniforms_start_as_in_opengl(old):
    outputs = old.run({"gl_Vertex": (1, 2, 3, 1)})
    assert outputs["gl_Position"].tolist() == outputs["gl_TexCoord"][0].tolist() == [[1, 2, 3, 1]]
    assert outputs["normal"].tolist() == [[0, 0, 1]]
    assert outputs["state"][0] == pytest.approx([1, 0, 0.8, 1])


def test_built_in_matrices_follow_those_that_they_derive_from(old):
    moved = np.eye(4)
    moved[3, 0], moved[2, 2] = 10, 4
    uniforms = {"gl_ModelViewMatrix": moved, "gl_ProjectionMatrix": np.diag([2, 1, 1, 1])}
    uniforms |= {"gl_LightSource[1].diffuse": (0.5, 0, 0, 1), "gl_Fog.density": 2}
    outputs = old.run({"gl_Vertex": (1, 2, 3, 1), "gl_Color": (0, 0, 0, 0)}, uniforms)
    assert outputs["gl_Position"].tolist() == [[22, 2, 12, 1]]
    assert outputs["normal"].tolist() == [[0, 0, 0.25]]
    assert outputs["state"][0, :2].tolist() == [1, 0.5]
    assert old.run({"gl_Vertex": (1, 2, 3, 1)})["state"][0, 1] == 0


def test_a_built_in_input_that_is_never_mentioned_still_gives_the_rows(blocks):
    assert blocks.run({"gl_FragCoord": np.zeros((3, 4))})["c"].shape == (3, 4)


@pytest.mark.parametrize(
    "inputs", [{"In": {"a": [1, 2]}}, {"i": {"a": [1, 2]}}, {"In.a": [1, 2]}, {"a": [1, 2]}]
)
def test_spellings_of_an_input_block(inputs):
    source = (
        "#version 450\nin In { float a; } i; in float b; out float c; void main() { c = i.a + b; }"
    )
    assert glslc.compile(source, "frag").run(inputs | {"b": [[10], [20]]})["c"].tolist() == [11, 22]


def test_a_sampler_takes_a_picture_file_upright(tmp_path):
    Image.fromarray(np.array([[255], [0]], np.uint8)).save(path := tmp_path / "top.png")
    library = glslc.compile("float f(sampler2D s, float t) { return texture(s, vec2(t)).r; }")
    assert library.call("f", path, [0.25, 0.75]).tolist() == [0, 1]
    assert library.call("f", glslc.Texture(str(path), wrap="clamp"), 1.25) == 1
