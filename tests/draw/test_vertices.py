"""From the arrays of a mesh to pieces: fetching, assembly and culling."""

from itertools import pairwise

import numpy as np
import pytest

import glslc
from tests.draw.scenes import HOW, echo, hits, in_pixels, linked

COPIED = """in vec4 p; in ivec3 k; in dvec2 d; out vec4 q; out ivec3 l; out dvec2 e; out ivec2 id;
void main() { q = p; l = k; e = d; id = ivec2(gl_InstanceID, gl_VertexID); }"""
LAYOUTS = {
    "interleaved": lambda rows: np.hstack([rows, rows, rows[:, :1]])[:, : rows.shape[1]],
    "reversed": lambda rows: rows[::-1].copy()[::-1],
    "by column": np.asfortranarray,
    "far apart": lambda rows: rows.repeat(400, axis=0)[::400],
}


@pytest.mark.parametrize("how", HOW)
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_inputs_may_lie_anywhere_and_short_vectors_are_completed(layout, how):
    numbers = np.arange(2, 2 + 19 * 3).reshape(19, 3)
    inputs = {"p": layout(np.float32(numbers[:, :2])), "k": layout(np.int32(numbers))}
    own = {"d": layout(np.float64(numbers[:5, :1]))}
    found = linked(COPIED).capture(inputs, instance_inputs=own, mode="points", **how)
    assert found["q"].tolist() == [[x, y, 0, 1] for x, y, _ in numbers.tolist()] * 5
    assert found["l"].tolist() == numbers.tolist() * 5
    assert found["e"].tolist() == [[x, 0] for x in numbers[:5, 0].tolist() for _ in range(19)]
    assert found["id"].tolist() == [[copy, n] for copy in range(5) for n in range(19)]


@pytest.mark.parametrize("dtype", ["i1", ">i2", "i4", "i8"])
def test_a_negative_index_is_refused_whatever_its_type(dtype):
    with pytest.raises(glslc.UsageError, match="indices must be"):
        linked().capture(indices=np.array([0, -2], dtype), mode="points")
    found = linked().capture(indices=np.array([127, 1], dtype), mode="points")
    assert found["id"].tolist() == [127, 1]


# The primitives of a run of vertices `v`, from section 10.1.
DEFINITIONS = {
    "strip": lambda v: [(v[i + i % 2], v[i + 1 - i % 2], v[i + 2]) for i in range(len(v) - 2)],
    "fan": lambda v: [(v[0], *pair) for pair in pairwise(v[1:])],
    "line_loop": lambda v: list(pairwise([*v, *v[:1]])) * (len(v) > 1),
    "triangles": lambda v: list(zip(v[::3], v[1::3], v[2::3], strict=False)),
    "triangle_strip_adjacency": lambda v: DEFINITIONS["strip"](v[: len(v) // 2 * 2 : 2]),
}


@pytest.mark.parametrize("mode", DEFINITIONS)
def test_runs_of_any_length_are_assembled_in_order(mode):
    lengths = [*np.random.default_rng(0).integers(0, 8, 3000), 13_000, *[3] * 40, 0]
    runs = np.split(np.arange(sum(lengths)), np.cumsum(lengths))
    indices = np.concatenate([[*run, -1] for run in runs])
    found = linked().capture(indices=indices, mode=mode, primitive_restart=True)["id"]
    assert found.tolist() == [n for run in runs for each in DEFINITIONS[mode](run) for n in each]


@pytest.mark.parametrize("provoking_vertex", ["first", "last"])
def test_an_incomplete_quad_is_ignored(provoking_vertex):
    corners = [(-1, -1, 0, 1), (1, -1, 0, 1), (1, 1, 0, 1)]
    assert not hits(corners, (4, 4), mode="quads", provoking_vertex=provoking_vertex).any()


def test_a_geometry_shader_gets_the_vertices_of_every_primitive():
    indices = np.random.default_rng(1).integers(0, 5000, 9000)
    assert (echo("triangles").capture(indices=indices)["seen"] == indices).all()


@pytest.mark.parametrize("how", HOW[:2])
def test_a_vertex_that_a_primitive_lacks_reads_as_zero(how):
    geometry = """layout(lines) in; layout(points, max_vertices = 1) out; in int id[]; out int seen;
    void main() { seen = id[gl_PrimitiveIDIn - 1]; EmitVertex(); }"""
    found = linked(geometry=geometry).capture(indices=range(10, 20), mode="lines", **how)
    assert found["seen"].tolist() == [0, 12, 15, 0, 0]


@pytest.mark.parametrize("reach", [(3, 3), (8, 1), (1, 8), (7, 7)])
@pytest.mark.parametrize("cull", [None, "back"])
def test_culling_keeps_every_small_triangle_that_covers_a_sample(reach, cull):
    """Corners are whole quarters of a pixel, so many edges pass exactly through a centre."""
    rng, side, count = np.random.default_rng(7), 16, 3000
    spread = np.array(reach) + 1
    corners = rng.integers(0, 4 * side, (count, 1, 2)) + rng.integers(
        -spread, spread, (count, 3, 2)
    )
    centres = np.stack(np.meshgrid(np.arange(side), np.arange(side)), axis=-1) * 4 + 2
    steps = np.roll(corners, -1, axis=1) - corners
    winding = np.sign(steps[:, 0, 0] * steps[:, 1, 1] - steps[:, 0, 1] * steps[:, 1, 0])
    dx, dy = (steps * winding[:, None, None]).transpose(2, 0, 1)
    to_centre = centres[:, :, None, None] - corners
    edges = dx * to_centre[..., 1] - dy * to_centre[..., 0]
    inside = ((edges > 0) | (edges == 0) & ((dy < 0) | (dy == 0) & (dx > 0))).all(axis=-1)
    expected = (inside & (winding > 0 if cull else winding != 0)).sum(axis=-1)
    found = hits(in_pixels(corners.reshape(-1, 2) / 4, (side, side)), (side, side), cull=cull)
    assert expected.any() and (found == expected).all()
