"""The helpers that fill up a quad never keep a valid shader from ending."""

import numpy as np
import pytest

STRIDES = "in float stride; out vec4 o; void main() { float x = 0.0; while (x < 5.0) x += stride;"


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([1], [[5, 0, 0]]),
        ([1, 2], [[5, 1, 0], [6, 1, 0]]),
        ([1, 2, 4], [[5, 1, 3], [6, 1, 0], [8, -2, 3]]),
    ],
)
@pytest.mark.parametrize("check", [False, True])
def test_a_missing_row_repeats_a_neighbour(everywhere, rows, expected, check):
    def run(shader, engine):
        return shader.run({"stride": rows}, engine=engine, timeout=20, check=check)["o"][:, :3]

    source = f"{STRIDES} o = vec4(x, dFdx(x), dFdy(x), 0); }}"
    assert everywhere(source, run, "frag").tolist() == expected


def test_a_missing_pixel_repeats_a_neighbour(everywhere):
    def render(shader, engine):
        return shader.render((3, 1), inputs={"stride": [[1, 2, 4]]}, engine=engine, timeout=20)

    image = everywhere(f"{STRIDES} o = vec4(x, dFdx(x), dFdy(x), 0); }}", render, "frag")
    assert image[0, :, :3].tolist() == [[5, 1, 0], [6, 1, 0], [8, 0, 0]]


def test_a_helper_skips_a_loop_that_no_derivative_depends_on(everywhere):
    source = """out vec4 o; void main() {
        float x = 0.0;
        while (x < 5.0) x += 3.5 - gl_FragCoord.x;  // It never ends in the fourth column.
        o = vec4(x * dFdx(gl_FragCoord.x));
    }"""
    image = everywhere(source, lambda s, e: s.render((3, 1), engine=e, timeout=20), "frag")
    assert image[0, :, 0].tolist() == [6, 6, 5]


@pytest.mark.parametrize(
    "use",
    [
        "dFdx(x)",
        "dFdx(x > 3.0 ? 1.0 : 0.0)",
        "dFdx(kept[zero])",
        "x > 0.0 ? dFdx(gl_FragCoord.x) : 0.0",
    ],
)
def test_a_helper_finishes_a_loop_that_a_derivative_depends_on(everywhere, use):
    source = f"""uniform int zero; out vec4 o; void main() {{
        float x = 0.0, kept[2];
        while (x < gl_FragCoord.x) kept[zero] = ++x;
        o = vec4({use});
    }}"""
    image = everywhere(source, lambda shader, engine: shader.render((3, 1), engine=engine), "frag")
    assert image[0, 2, 0] == np.float32(1)
