"""Small programs and helpers that the tests of drawing share, so that few kernels are compiled."""

from functools import cache

import numpy as np

import glslc

SQUARE = [(-1, -1, 0, 1), (1, -1, 0, 1), (-1, 1, 0, 1), (1, 1, 0, 1)]
WHOLE = [(-1, -1, 0, 1), (3, -1, 0, 1), (-1, 3, 0, 1)]
VERTEX = """layout(location = 0) in vec4 p; layout(location = 1) in vec4 c;
layout(location = 0) out vec4 v; void main() { gl_Position = p; v = c; }"""
FRAGMENT = "layout(location = 0) in vec4 v; void main() { o = v; }"
ADD = ("one", "one")
NUMBERED = "out int id; void main() { id = gl_VertexID + 100 * gl_InstanceID; }"
KINDS = {"geometry": "geom", "tess_control": "tesc", "tess_evaluation": "tese"}
HOW = [{}, {"engine": "interpreter"}, {"check": True}]


@cache
def program(fragment=FRAGMENT, vertex=VERTEX, **options):
    fragment = "layout(location = 0) out vec4 o;\n" + fragment
    stages = zip((vertex, fragment), ("vert", "frag"), strict=True)
    return glslc.link(*[glslc.compile("#version 450\n" + s, kind, **options) for s, kind in stages])


def draw(size, positions, colors=(1, 1, 1, 1), using=None, **state):
    inputs = {"p": np.float32(positions), "c": np.float32(colors)}
    return (using or program()).draw(size, inputs, **state)


def hits(positions, size, **state):
    """How many fragments each pixel gets."""
    return draw(size, positions, blend=ADD, **state)[..., 0].astype(int)


def in_pixels(points, size):
    """Clip-space positions for points that are given in pixels."""
    return [(2 * x / size[0] - 1, 2 * y / size[1] - 1, 0, 1) for x, y in points]


def at_depth(depth):
    return [(x, y, 2 * depth - 1, 1) for x, y, _, _ in WHOLE]


def random_triangles(rng, count):
    """Many of them cross the near plane, the far plane and w = 0."""
    return rng.uniform((-2, -2, -2, -1), (2, 2, 2, 3), (3 * count, 4)).astype(np.float32)


@cache
def linked(vertex=NUMBERED, fragment=None, **others):
    def compiled(text, kind):
        return text and glslc.compile("#version 450\n" + text, kind)

    others = {name: compiled(text, KINDS[name]) for name, text in others.items()}
    return glslc.link(compiled(vertex, "vert"), compiled(fragment, "frag"), **others)


def echo(primitive):
    """A program that emits a point for each vertex that its geometry shader is given."""
    return linked(
        geometry=f"""layout({primitive}) in; layout(points, max_vertices = 6) out;
        in int id[]; out int seen;
        void main() {{ for (int i = 0; i < id.length(); i++) {{ seen = id[i]; EmitVertex(); }} }}"""
    )
