"""Runs one texture function or image statement on both engines."""

import numpy as np

import glslc
from tests.bits import assert_same_bits

ENGINES = ("jit", "interpreter")


def sample(type, texture, expression, points, result="vec4"):
    """The expression of `s` and `p` at each point, on which both engines must agree."""
    points = np.array([[*point, 0, 0, 0][:4] for point in points], np.float32)
    shader = glslc.compile(
        f"""#version 460
        uniform {type} s; in vec4 p; out {result} result;
        void main() {{ result = {expression}; }}""",
        stage="vert",
    )
    found = [shader.run({"p": points}, uniforms={"s": texture}, engine=e) for e in ENGINES]
    assert_same_bits(found[0]["result"], found[1]["result"])
    return found[0]["result"]


def floats(values):
    return np.array(values, np.float32)


def numbered_levels(size=8):
    """Each level is filled with its own number."""
    return [np.full((size >> n, size >> n), n, np.float32) for n in range(size.bit_length())]


def dispatch(declaration, statements, image):
    """What 4 × 4 invocations leave in a copy of the image, on which both engines must agree."""
    shader = glslc.compile(
        f"""#version 450
        layout(local_size_x = 4, local_size_y = 4) in;
        {declaration} image;
        void main() {{ ivec2 p = ivec2(gl_GlobalInvocationID); {statements} }}""",
        stage="comp",
    )
    copies = [image.copy() for _ in ENGINES]
    for engine, copy in zip(ENGINES, copies, strict=True):
        shader.dispatch((1, 1, 1), uniforms={"image": copy}, engine=engine)
    assert_same_bits(*copies)
    return copies[0]
