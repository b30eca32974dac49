"""Each example does nothing undefined, and gives the result that it should."""

import numpy as np

import glslc

SIZE = 64, 48


def test_sunset(load_shader, assert_image):
    image = load_shader("sunset.frag").render(SIZE, {"resolution": SIZE}, check=True)
    assert_image(image, "images/sunset.png")


def test_rings(load_shader, assert_image):
    image = load_shader("rings.glsl").render(SIZE, {"iTime": 1}, check=True)
    assert_image(image, "images/rings.png")


def test_knot(load_shader, assert_image):
    program = glslc.link(load_shader("knot.vert"), load_shader("knot.frag"))
    uniforms = {"resolution": SIZE}
    image = program.draw(SIZE, uniforms=uniforms, count=36864, depth_test=True, check=True)
    assert_image(image, "images/knot.png")


def test_prefix_sum_starts_again_in_each_group(load_shader):
    values = np.arange(100, dtype=np.uint32)
    expected = [*values[:64].cumsum(), *values[64:].cumsum()]
    load_shader("prefix_sum.comp").dispatch(2, buffers={"Values": values}, check=True)
    assert values.tolist() == expected
