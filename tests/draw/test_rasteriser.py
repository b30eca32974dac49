"""The rasteriser by itself: coverage, clipping, interpolation and the depth test."""

import numpy as np
import pytest

from glslc.draw import coverage, fragments
from glslc.draw.assembly import Mode, assemble
from glslc.draw.fragments import rasterise
from glslc.draw.framebuffer import Framebuffer, apply_depth_test, write_colors
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Interpolation
from tests.bits import assert_same_bits

SQUARE = [(-1, -1, 0, 1), (1, -1, 0, 1), (-1, 1, 0, 1), (1, 1, 0, 1)]


def batches(positions, size, mode=Mode.TRIANGLES, indices=None, **distances):
    positions = np.array(positions, np.float32)
    indices = np.arange(len(positions)) if indices is None else np.array(indices).ravel()
    return list(rasterise(positions, assemble(mode, indices), size, **distances))


def hits(positions, size, **options):
    counts = np.zeros(size[::-1], int)
    for batch in batches(positions, size, **options):
        quads = batch.quads
        np.add.at(counts, (quads.y[quads.covered], quads.x[quads.covered]), 1)
    return counts


def picture(positions, size, value, **options):
    image = np.full(size[::-1], np.nan)
    for batch in batches(positions, size, **options):
        quads = batch.quads
        image[quads.y[quads.covered], quads.x[quads.covered]] = value(batch)[quads.covered]
    return image


def varying(values, how=Interpolation.SMOOTH):
    bits = np.array(values, np.float32).view(np.uint32)
    return lambda batch: batch.interpolate(bits, how).view(np.float32)


def random_triangles(rng, count):
    """Many of them cross the near plane, the far plane and w = 0."""
    return rng.uniform((-2, -2, -2, -1), (2, 2, 2, 3), (3 * count, 4)).astype(np.float32)


@pytest.mark.parametrize(
    ("mode", "count", "expected"),
    [
        (Mode.TRIANGLES, 7, [[0, 1, 2], [3, 4, 5]]),
        (Mode.STRIP, 5, [[0, 1, 2], [2, 1, 3], [2, 3, 4]]),
        (Mode.FAN, 5, [[0, 1, 2], [0, 2, 3], [0, 3, 4]]),
        (Mode.QUADS, 7, [[0, 1, 3], [1, 2, 3]]),
        (Mode.QUAD_STRIP, 5, [[0, 1, 3], [2, 0, 3]]),
        (Mode.FAN, 2, []),
        (Mode.STRIP, 0, []),
    ],
)
def test_assembly_keeps_winding_and_puts_the_provoking_vertex_last(mode, count, expected):
    assert assemble(mode, np.arange(count)).tolist() == expected


@pytest.mark.parametrize("size", [(1, 1), (7, 5), (8, 8), (300, 251)])
def test_a_full_screen_strip_covers_each_pixel_once(size):
    assert (hits(SQUARE, size, mode=Mode.STRIP) == 1).all()


def test_a_centre_on_an_edge_belongs_to_the_right_and_above():
    low, high = -1 + 1.5 / 4, -1 + 4.5 / 4
    corners = [(x, y, 0, 1) for y in (low, high) for x in (low, high)]
    expected = np.zeros((8, 8), int)
    expected[1:4, 1:4] = 1
    assert (hits(corners, (8, 8), mode=Mode.STRIP) == expected).all()


@pytest.mark.parametrize("seed", range(6))
def test_a_mesh_is_watertight_even_where_it_is_clipped(seed, monkeypatch):
    monkeypatch.setattr(coverage, "BATCH_QUADS", 50)
    monkeypatch.setattr(fragments, "BATCH_TRIANGLES", 17)
    rng = np.random.default_rng(seed)
    lines = np.array([-500, *np.linspace(-1, 1, 7), 500])  # The outer ring leaves the guard band.
    xy = np.stack(np.meshgrid(lines, lines), axis=-1)
    xy[2:-2, 2:-2] += rng.uniform(-0.07, 0.07, (5, 5, 2))
    if seed % 2:
        xy = np.round(xy * 32) / 32  # Corners and edges through pixel centres.
    w = 2.0 ** rng.integers(-2, 3, (81, 1))
    positions = np.hstack([xy.reshape(-1, 2) * w, 0 * w, w])
    cells = [9 * y + x for y in range(8) for x in range(8)]
    indices = [(c, c + 1, c + 10, c + 9, c + 10, c) for c in cells]
    assert (hits(positions, (32, 32), indices=indices) == 1).all()


def test_coverage_and_interpolation_agree_with_casting_rays():
    rng, side, checked = np.random.default_rng(1), 24, 0
    centres = (np.arange(side) + 0.5) / side * 2 - 1
    rays = np.stack([*np.meshgrid(centres, centres), np.ones((side, side))], axis=-1)
    for triangle in random_triangles(rng, 60).reshape(-1, 3, 4).astype(float):
        over_w = rays @ np.linalg.inv(triangle[:, (0, 1, 3)])
        z, values = over_w @ triangle[:, 2], np.array([1.0, 2.0, 4.0])
        inside = (over_w > 0.02).all(axis=-1) & (abs(z) < 0.98)
        outside = (over_w < -0.02).any(axis=-1) | (abs(z) > 1.02)
        expectations = [
            (varying(values), over_w @ values / over_w.sum(axis=-1)),
            (varying(values, Interpolation.NOPERSPECTIVE), over_w * triangle[:, 3] @ values),
            (varying(values, Interpolation.FLAT), np.full_like(z, 4)),
            (lambda batch: batch.depth, z / 2 + 0.5),
            (lambda batch: batch.inverse_w, over_w.sum(axis=-1)),
        ]
        for value, expected in expectations:
            image = picture(triangle, (side, side), value)
            assert np.isnan(image[outside]).all()
            np.testing.assert_allclose(image[inside], expected[inside], atol=0.02, rtol=0.01)
        checked += inside.sum()
    assert checked > 1000


@pytest.mark.parametrize("how", Interpolation)
@pytest.mark.parametrize("word", [0x80000000, 0x7F800000, 0xFF800000, 0x7F800001, 1, 0x3DCCCCCD])
def test_a_value_equal_at_all_three_vertices_keeps_its_bits(word, how):
    rng = np.random.default_rng(2)
    bits = rng.random(120, np.float32).view(np.uint32)
    bits.reshape(-1, 3)[::2] = word
    (batch,) = batches(random_triangles(rng, 40), (16, 16))
    even = batch.primitive % 2 == 0
    assert even.any() and not even.all()
    assert (batch.interpolate(bits, how)[even] == word).all()


def test_fragments_come_in_quads_with_helpers_extrapolated():
    (batch,) = batches(SQUARE[:3], (4, 4))
    assert batch.quads.x[:8].tolist() == [0, 1, 0, 1, 2, 3, 2, 3]
    assert batch.quads.y[:8].tolist() == [0, 0, 1, 1, 0, 0, 1, 1]
    assert batch.quads.covered[:8].tolist() == [1, 1, 1, 1, 1, 0, 0, 0]
    assert varying([0, 4, 0])(batch)[:8].tolist() == (batch.quads.x[:8] + 0.5).tolist()


def test_anticlockwise_is_the_front():
    assert batches(SQUARE[:3], (4, 4))[0].front_facing.all()
    assert not batches(SQUARE[2::-1], (4, 4))[0].front_facing.any()


def test_clip_distances_cut_and_cull_distances_drop():
    x = np.array(SQUARE, np.float32)[:, :1]
    assert hits(SQUARE, (4, 2), mode=Mode.STRIP, clip_distances=x).tolist() == [[0, 0, 1, 1]] * 2
    assert hits(SQUARE, (4, 2), mode=Mode.STRIP, cull_distances=x).all()
    assert not hits(SQUARE, (4, 2), mode=Mode.STRIP, cull_distances=x - 2).any()


@pytest.mark.filterwarnings("error")
def test_extreme_positions_are_harmless():
    edges = np.array([0, -0.0, 1, -1, 1e-45, 3e38, -3e38, np.inf, -np.inf, np.nan], np.float32)
    rng = np.random.default_rng(3)
    positions, distances = rng.choice(edges, (3000, 4)), rng.choice(edges, (3000, 1))
    assert hits(positions, (9, 9), clip_distances=distances).any()
    for batch in batches(positions, (9, 9)):
        assert len(varying(distances[:, 0])(batch)) == len(batch.depth) == len(batch)
    assert not hits([(np.nan, 0, 0, 1), *SQUARE[1:3]], (9, 9)).any()


def test_the_depth_test_acts_as_if_fragments_came_one_by_one():
    rng, target = np.random.default_rng(4), Framebuffer((3, 2))
    pixels, depths = rng.integers(0, 6, 200), rng.integers(0, 40, 200).astype(np.float32) / 32
    nearest, expected = [1.0] * 6, []
    for pixel, depth in zip(pixels, depths, strict=True):
        expected.append(depth < nearest[pixel])
        nearest[pixel] = min(depth, nearest[pixel])
    passed = [
        apply_depth_test(target, pixels[part], depths[part]) for part in (slice(9), slice(9, None))
    ]
    assert np.concatenate(passed).tolist() == expected
    assert target.depth.ravel().tolist() == nearest


def test_the_last_write_to_a_pixel_stays_and_bytes_are_clamped():
    target = Framebuffer((2, 1), {0: np.zeros((1, 2, 4), np.uint8)})
    write_colors(
        target, 0, np.array([1, 1]), np.array([[1, 1, 1, 1], [-1, 0.2, 7, np.nan]], np.float32)
    )
    assert target.color().tolist() == [[[0, 0, 0, 0], [0, 51, 255, 0]]]


@pytest.mark.parametrize("size", [(0, 4), (4,), (2.5, 2), (1 << 20, 1), "44"])
def test_a_wrong_size_is_refused(size):
    with pytest.raises(UsageError, match="width, height"):
        Framebuffer(size)


def test_the_largest_size_is_accepted():
    assert Framebuffer((16384, 1)).size == (16384, 1)


def passes(target, *depths):
    return apply_depth_test(target, np.zeros(len(depths), int), np.float32(depths)).tolist()


def test_a_fragment_at_the_stored_depth_fails():
    """The test is GL_LESS, against a buffer that starts at 1."""
    target = Framebuffer((1, 1))
    assert passes(target, 1) == [False]
    assert passes(target, 0.5, 0.5) == [True, False]
    assert passes(target, 0.5) == [False]
    assert passes(target, np.nextafter(np.float32(0.5), 0)) == [True]


@pytest.mark.parametrize("first", [0.0, -0.0, -1.0, np.nan])
def test_depths_are_clamped_to_zero_before_they_are_compared(first):
    target = Framebuffer((1, 1))
    assert passes(target, first, -0.0, -2, 0) == [True, False, False, False]
    assert_same_bits(target.depth, np.float32([[0]]))


def test_depths_are_clamped_to_one_before_they_are_compared():
    target = Framebuffer((1, 1))
    target.depth[:] = 2
    assert passes(target, 3) == [True]
    assert target.depth.tolist() == [[1]]


def test_bytes_round_to_the_nearest():
    target = Framebuffer((1, 1), {0: np.zeros((1, 1, 4), np.uint8)})
    write_colors(target, 0, np.array([0]), np.float32([[0.4, 0.6, 254.4, 254.6]]) / 255)
    assert target.color().tolist() == [[[0, 1, 254, 255]]]


@pytest.mark.parametrize(("z", "covered"), [(-1.001, 0), (-1, 1), (1, 1), (1.001, 0)])
def test_the_near_and_far_planes_are_inside_the_volume(z, covered):
    """Section 13.7: −w ≤ z ≤ w. The second triangle reaches past both planes, so both cut."""
    level, steep = [(x, y, z, 1) for x, y, _, _ in SQUARE[:3]], [(2, 2, -9, 1), (3, 2, 9, 1)]
    assert hits([*level, *steep, (2, 3, 0, 1)], (4, 4))[0, 0] == covered


def test_a_distance_of_zero_keeps_a_triangle_and_nan_clips_it():
    def covers(**distances):
        given = {name: np.float32([row] * 3) for name, row in distances.items()}
        return hits(SQUARE[:3], (4, 4), **given).any()

    assert covers(clip_distances=[0], cull_distances=[0])
    assert not covers(cull_distances=[1, -1])  # One plane is enough.
    assert not covers(clip_distances=[np.nan])


def test_clipped_triangles_keep_their_place_in_the_order():
    cut = [*SQUARE[:2], (-1, 1, 3, 1)]
    (batch,) = batches([*cut, *SQUARE[:3], *cut], (8, 8))
    assert set(batch.primitive) == {0, 1, 2}
    assert batch.primitive.tolist() == sorted(batch.primitive)


def test_primitives_are_numbered_across_batches_and_a_quad_is_one(monkeypatch):
    monkeypatch.setattr(fragments, "BATCH_TRIANGLES", 3)
    triangles = assemble(Mode.QUADS, np.tile([0, 1, 3, 2], 3))
    found = rasterise(np.float32(SQUARE), triangles, (4, 4), triangles_per_primitive=2)
    numbers = np.concatenate([batch.primitive[batch.quads.covered] for batch in found])
    assert np.bincount(numbers).tolist() == [16, 16, 16]


@pytest.mark.parametrize(("past_centre", "covered"), [(0.4, 1), (0.6, 0)])
def test_corners_snap_to_the_nearest_256th_of_a_pixel(past_centre, covered):
    left = past_centre / 128  # The one pixel is two units wide, and its centre is at 0.
    assert hits([(left, -3, 0, 1), (3, 0, 0, 1), (left, 3, 0, 1)], (1, 1)) == covered


def test_coverage_is_that_of_exact_edge_functions():
    """Each first edge passes through a pixel's centre, or misses it by less than a sub-pixel."""
    rng = np.random.default_rng(5)
    centres = np.stack(np.meshgrid(np.arange(4), np.arange(4)), axis=-1) * 256 + 128
    for _ in range(100):
        reach, miss = rng.integers(100, 500, 2) * rng.choice([-1, 1], 2), rng.integers(-1, 2, 2)
        corners = centres[1, 2] + np.array([-reach, reach + miss, (-reach[1], reach[0])])
        inside = np.ones((4, 4), bool)
        for start, end in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            (dx, dy), to_centre = end - start, centres - start
            side = dx * to_centre[..., 1] - dy * to_centre[..., 0]
            inside &= (side > 0) | (side == 0) & (dy < 0 or (dy == 0 and dx > 0))
        positions = [(x / 512 - 1, y / 512 - 1, 0, 1) for x, y in corners]
        assert (hits(positions, (4, 4)) == inside).all()


@pytest.mark.parametrize("corner", range(3))
def test_a_value_that_differs_at_one_vertex_is_interpolated(corner):
    image = picture(SQUARE[:3], (4, 4), varying(np.eye(3)[corner]))
    assert image[0, 1] == [0.5, 0.375, 0.125][corner]


def test_slivers_that_cover_nothing_can_still_be_interrupted():
    sliver = np.array([[0, -1, 0, 1], [2e-5, -1, 0, 1], [0, 1, 0, 1]], np.float32)
    polls = []
    triangles = np.tile([0, 1, 2], (300, 1))
    assert not list(rasterise(sliver, triangles, (1920, 1080), poll=lambda: polls.append(None)))
    assert len(polls) >= 300 * 540 // (1 << 14)
