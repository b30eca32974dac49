"""What the fragment shader is given, and that it runs alike however the draw is executed."""

import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits
from tests.draw.scenes import ADD, SQUARE, VERTEX, WHOLE, draw, in_pixels, program, random_triangles

KINDS = """in vec4 p, c; out float a; noperspective out float b; flat out float f;
void main() { gl_Position = p; a = c.x; b = c.y; f = c.z; }"""
READS_KINDS = """in float a; noperspective in float b; flat in float f;
void main() { o = vec4(a, b, f, gl_FragCoord.w); }"""


def test_coverage_and_interpolation_agree_with_casting_rays():
    rng, side, checked = np.random.default_rng(1), 24, 0
    centres = (np.arange(side) + 0.5) / side * 2 - 1
    rays = np.stack([*np.meshgrid(centres, centres), np.ones((side, side))], axis=-1)
    values = np.array([1.0, 2.0, 4.0])
    for triangle in random_triangles(rng, 60).reshape(-1, 3, 4).astype(float):
        over_w = rays @ np.linalg.inv(triangle[:, (0, 1, 3)])
        z, inverse_w = over_w @ triangle[:, 2], over_w.sum(axis=-1)
        inside = (over_w > 0.02).all(axis=-1) & (abs(z) < 0.98)
        outside = (over_w < -0.02).any(axis=-1) | (abs(z) > 1.02)
        target, colors = glslc.Framebuffer((side, side)), values[:, None].repeat(4, axis=1)
        image = draw(target, triangle, colors, program(READS_KINDS, KINDS), depth_test=True)
        smooth, linear = over_w @ values / inverse_w, over_w * triangle[:, 3] @ values
        expected = np.dstack([smooth, linear, 0 * z + 4, inverse_w, z / 2 + 0.5])
        found = np.dstack([image, target.depth])
        assert not image[outside].any()
        np.testing.assert_allclose(found[inside], expected[inside], atol=0.02, rtol=0.01)
        checked += inside.sum()
    assert checked > 1000


@pytest.mark.parametrize("word", [0x80000000, 0x7F800000, 0xFF800000, 0x7F800001, 1, 0x3DCCCCCD])
def test_a_value_equal_at_all_three_vertices_keeps_its_bits(word):
    colors = np.full((120, 4), word, np.uint32).view(np.float32)
    triangles = random_triangles(np.random.default_rng(2), 40)
    image = draw((16, 16), triangles, colors, program(READS_KINDS, KINDS), depth_test=True)
    drawn = image[image[..., 3] > 0]
    assert len(drawn) and (drawn.view(np.uint32)[:, :3] == word).all()


def test_a_constant_keeps_its_bits_beside_a_triangle_in_which_it_varies():
    colors = np.float32([-0.0, -0.0, -0.0, 1, 2, 3]).repeat(4).reshape(6, 4)
    corners = np.float32(SQUARE)[[0, 1, 2, 2, 1, 3]]
    apart = [draw((8, 8), corners[some], colors[some]) for some in (slice(3), slice(3, 6))]
    assert np.signbit(apart[0][0, 0]).all()
    assert_same_bits(draw((8, 8), corners, colors), np.where(apart[1] > 0, apart[1], apart[0]))


def test_the_weights_of_a_triangle_and_of_a_line_are_exact():
    assert draw((4, 4), SQUARE[:3], np.eye(3, 4))[0, 1, :3].tolist() == [0.5, 0.375, 0.125]
    line = draw((4, 1), in_pixels([(0, 0.5), (4, 0.5)], (4, 1)), np.eye(2, 4), mode="lines")
    assert line[0, :, 1].tolist() == [0.125, 0.375, 0.625, 0.875]


def test_engines_levels_threads_and_checks_give_the_same_bits():
    """The quads of many small triangles share the lanes, discard, loop and take derivatives."""
    fragment = """layout(location = 0) in vec4 v; void main() {
        if (v.x < 0.3) discard;
        o = vec4(fwidth(v.xy), gl_FrontFacing, v.w);
        for (float f = v.y; f < 1.0; f += 0.25) o.x += f * gl_PrimitiveID;
    }"""
    rng = np.random.default_rng(7)
    positions = rng.uniform(-1, 1, (60, 1, 3)) + rng.uniform(-0.3, 0.3, (60, 3, 3))
    scene = (70, 9), positions.reshape(-1, 3), rng.random((180, 4))
    state = {"depth_test": True, "blend": ("src_alpha", "one_minus_src_alpha")}
    expected = draw(*scene, program(fragment), threads=1, **state)
    assert len(np.unique(expected)) > 400
    assert_same_bits(draw(*scene, program(fragment, opt=0), threads=3, **state), expected)
    assert_same_bits(draw(*scene, program(fragment), engine="interpreter", **state), expected)
    assert_same_bits(draw(*scene, program(fragment), check=True, **state), expected)


def test_a_subgroup_holds_the_same_quads_when_it_is_checked():
    source = """#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    out vec4 o; void main() { o = vec4(subgroupAdd(1)); }"""
    fragment = glslc.compile(source, "frag", subgroup_size=32)
    using = glslc.link(glslc.compile("#version 450\n" + VERTEX, "vert"), fragment)
    for check in (False, True):  # Eight quads fill one subgroup, and the other two are left over.
        counts = draw((10, 4), WHOLE, using=using, check=check)[..., 0]
        assert sorted(counts.ravel()) == [8] * 8 + [32] * 32


def test_each_instance_takes_its_own_row_and_they_are_drawn_in_order(monkeypatch):
    monkeypatch.setattr("glslc.draw.vertex_stage.ROWS_AT_ONCE", 7)
    vertex = """in vec4 p, c; layout(location = 0) out vec4 v;
    void main() { gl_Position = p; v = c + vec4(0, gl_InstanceID, gl_VertexID == 3, 0); }"""
    rows = {"c": [(n, 0, 0, 0) for n in (1, 2, 4, 8, 16)]}
    arguments = {"inputs": {"p": WHOLE}, "instance_inputs": rows}
    linked = program(vertex=vertex)
    assert linked.draw((1, 1), blend=ADD, **arguments).tolist() == [[[31, 10, 0, 0]]]
    assert linked.draw((1, 1), instances=4, **arguments).tolist() == [[[8, 3, 0, 0]]]
    with pytest.raises(glslc.UsageError, match="6 instances, but 'c' has 5 rows"):
        linked.draw((1, 1), instances=6, **arguments)


def test_vulkan_has_its_own_depths_facing_origin_and_provoking_vertex():
    fragment = """layout(origin_upper_left) in vec4 gl_FragCoord;
    layout(location = 0) flat in vec4 v;
    void main() { o = vec4(gl_FragCoord.yz, gl_FrontFacing, v.x); }"""
    using, colors = program(fragment, target_env="vulkan"), np.arange(1, 13).reshape(3, 4)

    def first_pixel(z, **state):
        return draw((2, 2), [(x, y, z, 1) for x, y, _, _ in WHOLE], colors, using, **state)[0, 0]

    assert first_pixel(0.25).tolist() == [0.5, 0.25, 0, 1]
    assert first_pixel(0.25, viewport=(0, 2, 2, -2)).tolist() == [0.5, 0.25, 1, 1]
    assert not first_pixel(-0.5).any()


def test_samples_are_covered_one_by_one_and_then_averaged():
    """The edge is upright at x = 0.5. The samples are at 3/8, 7/8, 1/8 and 5/8."""
    target = glslc.Framebuffer((1, 1), samples=4)
    left = in_pixels([(0.5, -9), (0.5, 9), (-9, 0)], (1, 1))
    assert draw(target, left, depth_test=True)[0, 0].tolist() == [0.5] * 4
    assert target.color_samples()[0, 0, :, 0].tolist() == [1, 0, 1, 0]
    assert target.depth[0, 0].tolist() == [0.5, 1, 0.5, 1]
    assert draw(target, WHOLE, (3, 3, 3, 3), depth_test=True)[0, 0, 0] == 2


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        ("centroid in vec4 v; void main() { o = vec4(v.x, gl_SampleMaskIn[0], gl_NumSamples, 1); }",
         [[0.375, 5, 4, 1], [0] * 4] * 2),
        ("""in vec4 v; void main() { o = vec4(interpolateAtSample(v, 1).xy,
            interpolateAtCentroid(v.y), interpolateAtOffset(v.x, vec2(0.25))); }""",
         [[0.875, 0.375, 0.125, 0.75], [0] * 4] * 2),
        ("""sample in vec4 v; void main() {
            o = vec4(v.x, gl_SamplePosition.y, gl_SampleID, gl_SampleMaskIn[0]);
            gl_SampleMask[0] = ~1; }""",
         [[0] * 4, [0] * 4, [0.125, 0.625, 2, 4], [0] * 4]),
    ],
)  # fmt: skip
def test_the_sample_qualifiers_and_built_ins(fragment, expected):
    corners, target = [(0.5, -8), (0.5, 8), (-7.5, 0)], glslc.Framebuffer((1, 1), samples=4)
    draw(target, in_pixels(corners, (1, 1)), corners, program("layout(location = 0) " + fragment))
    assert target.color_samples()[0, 0].tolist() == expected
