"""What one pass leaves for the next: textures, input attachments and framebuffer fetch."""

import tracemalloc

import numpy as np
import pytest
from PIL import Image

import glslc
from glslc.cli import main
from glslc.runtime.texture import levels

COVER = {"p": [[-1, -1], [3, -1], [-1, 3]]}
VERTEX = "#version 450\nlayout(location = 0) in vec4 p; void main() { gl_Position = p; }"


def fragment(declarations, value, **options):
    body = f"layout(location = 0) out vec4 c; void main() {{ c = vec4({value}); }}"
    return glslc.compile(f"#version 450\n{declarations}\n{body}", "frag", **options)


def program(shader, **options):
    return glslc.link(glslc.compile(VERTEX, "vert", **options), shader)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_srgb_is_decoded_before_filtering_and_alpha_is_not(dtype):
    texels = np.array([[[0, 10, 128, 128], [255, 10, 128, 128]]], dtype)
    texture = glslc.Texture(texels * dtype(np.iinfo(dtype).max // 255), srgb=True)
    image = fragment("uniform sampler2D t;", "texture(t, vec2(0.5))").render((1, 1), {"t": texture})
    np.testing.assert_allclose(image[0, 0], [0.5, 0.00303527, 0.2158605, 128 / 255], rtol=1e-5)


def test_srgb_mipmaps_average_light():
    level = np.array([0, 255], np.uint8).repeat(4).reshape(1, 1, 1, 2, 4)
    assert levels.next_level(level, is_srgb=True).ravel().tolist() == [188, 188, 188, 128]


@pytest.mark.parametrize("shape", [(2, 3, 11, 7, 2), (1, 1, 12, 5, 4), (1, 1, 1, 9, 1)])
def test_mipmaps_do_not_depend_on_the_bands(shape, monkeypatch):
    level = np.random.default_rng(0).random(shape, np.float32)
    whole = levels.next_level(level)
    monkeypatch.setattr(levels, "_BAND", 1)
    assert levels.next_level(level).tobytes() == whole.tobytes()


def test_a_mipmap_needs_less_memory_than_its_source():
    level = np.zeros((1, 1, 2048, 1024, 4), np.uint8)
    tracemalloc.start()
    levels.next_level(level)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < level.nbytes


def test_multisample_textures_give_each_sample_and_zero_past_the_last():
    samples = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    fetch = "texelFetch(t, ivec2(gl_FragCoord), {}).r".format
    value = f"{fetch(2)}, {fetch(4)}, textureSamples(t), textureSize(t).x"
    image = fragment("uniform sampler2DMS t;", value).render((3, 2), {"t": samples})
    np.testing.assert_array_equal(image[..., 0], samples[..., 2])
    assert (image[..., 1:] == (0, 4, 3)).all()


def test_multisample_images_are_written_by_sample():
    text = """#version 450
    layout(local_size_x = 1) in; layout(r32i) uniform iimage2DMSArray m;
    void main() {
        imageStore(m, ivec3(2, 0, 1), 3, ivec4(7));
        imageAtomicAdd(m, ivec3(0, 1, 0), 1, imageLoad(m, ivec3(2, 0, 1), 3).x + imageSamples(m));
    }"""
    image = np.zeros((2, 2, 3, 4), np.int32)
    glslc.compile(text, "comp").dispatch(1, {"m": image})
    assert (image[1, 0, 2, 3], image[0, 1, 0, 1], image.sum()) == (7, 11, 18)


@pytest.mark.parametrize("check", [False, True])
def test_a_subpass_input_may_be_the_attachment_that_is_drawn_to(check):
    declared = "layout(input_attachment_index = 0, binding = 0) uniform subpassInput last;"
    shader = fragment(declared, "2.0 * subpassLoad(last)", target_env="vulkan")
    before = np.arange(48, dtype=np.float32).reshape(3, 4, 4)
    target = glslc.Framebuffer((4, 3), {0: before.copy()})
    uniforms = {"last": target.color()}
    np.testing.assert_array_equal(shader.render((4, 3), uniforms, check=check), 2 * before)
    program(shader, target_env="vulkan").draw(target, COVER, uniforms, instances=2, check=check)
    np.testing.assert_array_equal(target.color(), 2 * before)
    assert "SubpassData" in shader.emit("spirv-asm")
    assert "subpassLoad(last)" in shader.emit("glsl")


@pytest.mark.parametrize(("check", "samples"), [(False, 1), (True, 1), (False, 4)])
def test_framebuffer_fetch_sees_every_earlier_primitive(check, samples):
    text = """#version 450
    #extension GL_EXT_shader_framebuffer_fetch : require
    inout vec4 c; void main() { c = 10.0 * c + float(gl_PrimitiveID + 1); }"""
    draw = program(glslc.compile(text, "frag")).draw
    image = draw(glslc.Framebuffer((3, 3), samples=samples), {"p": COVER["p"] * 5}, check=check)
    assert (image == 12345).all()


@pytest.mark.parametrize("said", ["", "layout(origin_upper_left) in vec4 gl_FragCoord;"])
def test_vulkan_has_row_0_at_the_top_of_pictures(said, tmp_path):
    Image.fromarray(np.array([[200], [50]], np.uint8)).save(given := tmp_path / "in.png")
    declared = f"{said} layout(binding = 0) uniform sampler2D t;"
    value = "gl_FragCoord.y < 1.0, texelFetch(t, ivec2(gl_FragCoord), 0).r, 0, 1"
    expected = [[255, 200, 0, 255], [0, 50, 0, 255]]
    for texture in given, glslc.Texture(given):
        image = fragment(declared, value, target_env="vulkan").render((1, 2), {"t": texture})
        assert np.rint(255 * image[:, 0]).tolist() == expected
    body = f"layout(location = 0) out vec4 c; void main() {{ c = vec4({value}); }}"
    (source := tmp_path / "a.frag").write_text(f"#version 450\n{declared}\n{body}")
    flags = ["--target-env=vulkan", "--size", "1x2", "--texture", f"t={given}"]
    assert main(["run", str(source), *flags, "-o", str(tmp_path / "out.png")]) == 0
    assert np.asarray(Image.open(tmp_path / "out.png"))[:, 0].tolist() == expected
