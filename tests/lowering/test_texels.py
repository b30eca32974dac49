"""The shortcuts for loading texels give NumPy's values, whether or not their guesses hold."""

import numpy as np
import pytest

import glslc
from glslc.runtime import jit, machine_code

WIDTH, HEIGHT, SIZE = 37, 5, (45, 7)
TEXELS = np.random.default_rng(0).integers(1, 1000, (HEIGHT, WIDTH)).astype(np.float32)
SOURCE = """#version 450
uniform sampler2D image;
uniform vec2 scale, shift;
uniform float shear;
out vec4 color;
void main() {{
    vec2 at = floor(gl_FragCoord.xy) * scale + shift;
    {}
    color.r = texelFetch(image, ivec2(floor(at)), 0).r;
    color.g = texture(image, (at + 0.5) / vec2(textureSize(image, 0))).r;
}}"""


@pytest.fixture(params=[False, True], ids=["without masks", "with masks"], autouse=True)
def either_kind_of_cpu(request, monkeypatch):
    """Only the IR changes: LLVM still compiles it for the CPU that runs the test."""
    cpu = machine_code.Cpu("", "+avx512f" * request.param)
    monkeypatch.setattr(jit, "host", lambda: cpu)


def bilinear(x, y):
    (left, across), (low, up) = np.divmod(x, 1), np.divmod(y, 1)
    corners = [(i, j, abs(1 - i - across) * abs(1 - j - up)) for i in (0, 1) for j in (0, 1)]
    return sum(
        weight * TEXELS[np.intp(low + j) % HEIGHT, np.intp(left + i) % WIDTH]
        for i, j, weight in corners
    )


@pytest.mark.parametrize("shear", [0, 0.25])
def test_columns_may_be_near_far_mirrored_or_outside(shear):
    shader = glslc.compile(SOURCE.format("at.y += shear * at.x;" if shear else ""), "frag")
    rows, columns = np.mgrid[: SIZE[1], : SIZE[0]]
    for scale in 0, 0.25, 1, 1.25, 3, -1:
        for shift in (0, 0), (-3.5, -1), (30.25, 0.5):
            uniforms = {"image": TEXELS, "scale": (scale, 1), "shift": shift, "shear": shear}
            image = shader.render(SIZE, uniforms=uniforms)
            x = columns * scale + shift[0]
            y = rows + shift[1] + shear * x
            inside = (x >= 0) & (x < WIDTH) & (y >= 0) & (y < HEIGHT)
            fetched = TEXELS[np.intp(y // 1) % HEIGHT, np.intp(x // 1) % WIDTH]
            np.testing.assert_array_equal(image[..., 0], np.where(inside, fetched, 0))
            np.testing.assert_allclose(image[..., 1], bilinear(x, y), atol=0.05)


def test_a_texture_with_mip_levels_still_gets_its_derivatives():
    source = """#version 450
    uniform sampler2D image;
    out vec4 color;
    void main() { color = texture(image, gl_FragCoord.xy * vec2(1, 4) / 16.0); }"""
    levels = [np.full((16 >> n, 16 >> n), n, np.float32) for n in range(5)]
    shader = glslc.compile(source, "frag")
    assert (shader.render((16, 4), uniforms={"image": levels[0]})[..., 0] == 0).all()
    chain = glslc.Texture(levels)
    assert (shader.render((16, 4), uniforms={"image": chain})[..., 0] == 2).all()
