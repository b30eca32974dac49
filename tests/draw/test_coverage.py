"""Which pixels a primitive covers: assembly, the fill rule, clipping, points and lines."""

import numpy as np
import pytest

from glslc.draw import rasteriser
from glslc.draw.assembly import assemble
from glslc.draw.kernels import Launcher
from glslc.draw.state import Mode
from glslc.runtime.executable import Settings
from tests.bits import assert_same_bits
from tests.draw.scenes import (
    ADD,
    SQUARE,
    VERTEX,
    WHOLE,
    draw,
    hits,
    in_pixels,
    program,
    random_triangles,
)


@pytest.mark.parametrize(
    ("mode", "count", "restarts", "expected"),
    [
        (Mode.TRIANGLES, 7, None, [[0, 1, 2], [3, 4, 5]]),
        (Mode.STRIP, 5, None, [[0, 1, 2], [2, 1, 3], [2, 3, 4]]),
        (Mode.FAN, 5, None, [[0, 1, 2], [0, 2, 3], [0, 3, 4]]),
        (Mode.QUADS, 7, None, [[0, 1, 3], [1, 2, 3]]),
        (Mode.QUAD_STRIP, 5, None, [[0, 1, 3], [2, 0, 3]]),
        (Mode.LINE_LOOP, 3, None, [[0, 1], [1, 2], [2, 0]]),
        (Mode.FAN, 2, None, []),
        (Mode.STRIP, 0, None, []),
        (Mode.STRIP, 7, [3], [[0, 1, 2], [3, 4, 5], [5, 4, 6]]),
        (Mode.FAN, 7, [0, 3, 3], [[0, 1, 2], [3, 4, 5], [3, 5, 6]]),
        (Mode.LINE_LOOP, 3, [1], [[1, 2], [2, 1]]),
        (Mode.TRIANGLES, 5, [2], [[2, 3, 4]]),
    ],
)
def test_assembly_keeps_winding_and_puts_the_provoking_vertex_last(mode, count, restarts, expected):
    launcher, indices = Launcher(Settings()), np.arange(count, dtype=np.int32)
    assert assemble(launcher, mode, indices, restarts).tolist() == expected


@pytest.mark.parametrize(
    ("restart", "indices"),
    [(True, np.uint16([0, 1, 2, 0xFFFF, 2, 1, 3])), (9, [0, 1, 2, 9, 2, 1, 3])],
)
def test_an_index_restarts_a_strip(restart, indices):
    found = hits(SQUARE, (4, 4), mode="strip", indices=indices, primitive_restart=restart)
    assert (found == 1).all()


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (300, 251), (16384, 1)])
def test_a_full_screen_strip_covers_each_pixel_once(size):
    assert (hits(SQUARE, size, mode="strip") == 1).all()


def test_a_centre_on_an_edge_belongs_to_the_right_and_above():
    corners = in_pixels([(x, y) for y in (1.5, 4.5) for x in (1.5, 4.5)], (8, 8))
    expected = np.zeros((8, 8), int)
    expected[1:4, 1:4] = 1
    assert (hits(corners, (8, 8), mode="strip") == expected).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_mesh_is_watertight_even_where_it_is_clipped(seed):
    rng = np.random.default_rng(seed)
    lines = np.array([-500, *np.linspace(-1, 1, 7), 500])  # The outer ring leaves the guard band.
    xy = np.stack(np.meshgrid(lines, lines), axis=-1)
    xy[2:-2, 2:-2] += rng.uniform(-0.07, 0.07, (5, 5, 2))
    if seed % 2:
        xy = np.round(xy * 128) / 128  # Corners and edges through pixel centres.
    w = 2.0 ** rng.integers(-2, 3, (81, 1))
    positions = np.hstack([xy.reshape(-1, 2) * w, 0 * w, w])
    cells = [9 * y + x for y in range(8) for x in range(8)]
    indices = [(c, c + 1, c + 10, c + 9, c + 10, c) for c in cells]
    assert (hits(positions, (128, 128), indices=indices) == 1).all()


@pytest.mark.parametrize(("past_centre", "covered"), [(0.4, 1), (0.6, 0)])
def test_corners_snap_to_the_nearest_256th_of_a_pixel(past_centre, covered):
    left = past_centre / 128  # The one pixel is two units wide, and its centre is at 0.
    assert hits([(left, -3, 0, 1), (3, 0, 0, 1), (left, 3, 0, 1)], (1, 1)) == covered


@pytest.mark.parametrize("reaches", [[500, 9000], [18_000, 40_000]], ids=["small", "large"])
def test_coverage_is_that_of_exact_edge_functions(reaches):
    """Each first edge passes through a pixel's centre, or misses it by less than a subpixel."""
    rng, side = np.random.default_rng(5), 128
    centres = np.stack(np.meshgrid(np.arange(side), np.arange(side)), axis=-1) * 256 + 128
    expected, positions = np.zeros((side, side), int), []
    for longest in reaches * 50:
        reach, miss = rng.integers(100, longest, 2) * rng.choice([-1, 1], 2), rng.integers(-1, 2, 2)
        corners = centres[*rng.integers(0, side, 2)] + [-reach, reach + miss, (-reach[1], reach[0])]
        inside = np.ones((side, side), bool)
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            (dx, dy), to_centre = end - start, centres - start
            edge = dx * to_centre[..., 1] - dy * to_centre[..., 0]
            inside &= (edge > 0) | (edge == 0) & (dy < 0 or (dy == 0 and dx > 0))
        expected += inside
        positions += in_pixels(corners[:: rng.choice([-1, 1])] / 256, (side, side))
    assert (hits(positions, (side, side)) == expected).all()


@pytest.mark.parametrize(("z", "covered"), [(-1.001, 0), (-1, 1), (1, 1), (1.001, 0)])
def test_the_near_and_far_planes_are_inside_the_volume(z, covered):
    assert hits([(x, y, z, 1) for x, y, _, _ in WHOLE], (1, 1)) == covered


@pytest.mark.parametrize(
    ("clip", "cull", "row"),
    [([-1, 1], [0, 0], [0, 0, 1, 1]), ([0, 0], [-1, 1], [1] * 4), ([1, 1], [-1, -2], [0] * 4),
     ([np.nan] * 2, [0, 0], [0] * 4)],
)  # fmt: skip
def test_clip_distances_cut_and_cull_distances_drop(clip, cull, row):
    vertex = VERTEX.replace(
        "v = c;", "v = vec4(1); gl_ClipDistance[0] = c.x; gl_CullDistance[0] = c.y;"
    )
    distances = np.transpose([clip * 2, cull * 2])
    image = draw((4, 2), SQUARE, distances, program(vertex=vertex), mode="strip", blend=ADD)
    assert image[..., 0].tolist() == [row] * 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", ["triangles", "lines", "points"])
def test_extreme_positions_are_harmless(mode):
    edges = np.array([0, -0.0, 1, -1, 1e-45, 3e38, -3e38, np.inf, -np.inf, np.nan], np.float32)
    assert hits(np.random.default_rng(3).choice(edges, (3000, 4)), (9, 9), mode=mode).any()
    assert not hits([(np.nan, 0, 0, 1)] * 2 + [(0, np.inf, 0, 1)], (9, 9), mode=mode).any()


def test_the_picture_does_not_depend_on_how_the_work_is_cut_up(monkeypatch):
    rng = np.random.default_rng(6)
    scene = (150, 70), random_triangles(rng, 1500), rng.random((4500, 4))
    states = [{"blend": ("src_alpha", "one_minus_src_alpha")}, {"depth_test": True}, {}]
    expected = [draw(*scene, threads=1, **state) for state in states]
    monkeypatch.setattr("glslc.draw.setup.CHUNK", 512)
    monkeypatch.setattr(rasteriser, "QUEUED_QUADS", 4096)
    for state, picture in zip(states, expected, strict=True):
        assert_same_bits(draw(*scene, threads=3, **state), picture)


@pytest.mark.parametrize(
    ("state", "rows", "columns"),
    [
        ({"viewport": (2, 1, 4, 2)}, slice(1, 3), slice(2, 6)),
        ({"scissor": (-5, 3, 8, 99)}, slice(3, 8), slice(0, 3)),
        ({"viewport": (4, 4, 99, 99), "scissor": (0, 0, 5, 6)}, slice(4, 6), slice(4, 5)),
        ({"scissor": (1, 1, 0, 0)}, slice(0), slice(0)),
    ],
)
def test_the_viewport_and_the_scissor_confine_a_draw(state, rows, columns):
    expected = np.zeros((8, 8))
    expected[rows, columns] = 1
    assert (hits(WHOLE, (8, 8), **state) == expected).all()


@pytest.mark.parametrize(
    ("cull", "front_face", "drawn"),
    [
        (None, "cw", 1),
        ("back", "ccw", 1),
        ("back", "cw", 0),
        ("front", "ccw", 0),
        ("front", "cw", 1),
    ],
)
def test_culling_drops_one_side_of_an_anticlockwise_triangle(cull, front_face, drawn):
    assert hits(WHOLE, (1, 1), cull=cull, front_face=front_face) == drawn


def test_a_point_is_a_square_whose_coordinates_start_at_its_top_left():
    sized = VERTEX.replace("v = c;", "gl_PointSize = c.x;")
    using = program("void main() { o = vec4(gl_PointCoord, 0, 1); }", sized)
    image = draw((8, 8), in_pixels([(3, 4), (8.5, 1)], (8, 8)), (4, 0, 0, 0), using, mode="points")
    assert image[..., 3].sum() == 16  # The second point's centre is outside, so it is clipped.
    assert image[2, 1:5, 0].tolist() == image[5:1:-1, 1, 1].tolist() == [0.125, 0.375, 0.625, 0.875]


@pytest.mark.parametrize(
    ("ends", "pixels"),
    [
        ([(0.5, 0.5), (3.5, 0.5)], [(0, 0), (1, 0), (2, 0)]),
        ([(3.5, 0.5), (0.5, 0.5)], [(1, 0), (2, 0), (3, 0)]),
        ([(0.7, 0.5), (3.7, 0.5)], [(0, 0), (1, 0), (2, 0)]),  # Both ends are inside a diamond.
        ([(0.5, 0.5), (1.5, 3.5)], [(0, 0), (0, 1), (1, 2)]),
        ([(-900, 1.5), (900, 1.5)], [(0, 1), (1, 1), (2, 1), (3, 1)]),
    ],
)
def test_a_line_lights_the_pixels_whose_diamonds_it_leaves(ends, pixels):
    found = hits(in_pixels(ends, (4, 4)), (4, 4), mode="lines")
    assert [tuple(each) for each in np.argwhere(found.T)] == pixels and found.max() == 1


def test_a_loop_lights_each_corner_once_and_a_wide_line_is_a_column_of_pixels():
    corners = in_pixels([(0.5, 0.5), (3.5, 0.5), (3.5, 3.5), (0.5, 3.5)], (4, 4))
    assert (
        hits(corners, (4, 4), mode="line_loop") == np.pad(np.zeros((2, 2)), 1, constant_values=1)
    ).all()
    slanted = in_pixels([(0, 2.2), (8, 5.2)], (8, 8))
    assert hits(slanted, (8, 8), mode="lines", line_width=3).sum(axis=0).tolist() == [3] * 8
