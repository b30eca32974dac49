"""A large image gets wider batches, and of another shape. Its pixels must not change."""

import numpy as np
import pytest

import glslc
from glslc.runtime.executable import LARGE_IMAGE

WIDTH, HEIGHT = 333, LARGE_IMAGE // 333 + 1  # Neither is a whole number of tiles.
Y, X = np.mgrid[:HEIGHT, :WIDTH]
SOURCE = """#version 450
out vec4 color;
void main() {{
    int x = int(gl_FragCoord.x), y = int(gl_FragCoord.y), n = 0;
    {}
    color = vec4(x, y, n, 1);
}}"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (y % 3 == 0) n = x * y;", np.where(Y % 3 == 0, X * Y, 0)),
        ("for (int i = x % 5; i < 4; i++) n += y;", (4 - X % 5) * Y),
        ("n = int(dFdyFine(float(x * y)));", X),
    ],
    ids=["stripes", "a divergent loop", "quads"],
)
def test_each_pixel_gets_its_own_result(body, expected):
    image = glslc.compile(SOURCE.format(body), "frag").render((WIDTH, HEIGHT))
    np.testing.assert_array_equal(image, np.stack([X, Y, expected, np.ones_like(X)], -1))


@pytest.mark.parametrize("column", [0, 31, 77, WIDTH - 1])
def test_a_check_finds_a_fault_anywhere_in_a_stripe(column):
    shader = glslc.compile(SOURCE.format(f"n = 9 / (abs(x - {column}) + abs(y - 50));"), "frag")
    with pytest.raises(glslc.CheckError, match=rf"\({column}, 50\)"):
        shader.render((WIDTH, HEIGHT), check=True)
