"""What happens to a shaded fragment: the stencil and depth tests, blending and formats."""

import operator
from functools import cache

import numpy as np
import pytest

import glslc
from glslc import Blend, Framebuffer, Stencil
from tests.bits import assert_same_bits
from tests.draw.scenes import ADD, VERTEX, WHOLE, at_depth, draw, hits, program

COMPARISONS = {
    "never": lambda a, b: False, "less": operator.lt, "equal": operator.eq,
    "less_equal": operator.le, "greater": operator.gt, "not_equal": operator.ne,
    "greater_equal": operator.ge, "always": lambda a, b: True,
}  # fmt: skip
WRITES_DEPTH = "layout(location = 0) in vec4 v; void main() { o = vec4(1); gl_FragDepth = v.x; }"


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("name", COMPARISONS)
def test_the_depth_test_acts_as_if_fragments_came_one_by_one(name, is_late):
    depths = np.random.default_rng(4).integers(0, 5, 40) / 4
    stored, passed = 0.5, 0
    for depth in depths:
        if COMPARISONS[name](depth, stored):
            stored, passed = depth, passed + 1
    target = Framebuffer((1, 1))
    target.clear(depth=0.5)
    positions = np.concatenate([at_depth(depth) for depth in depths])
    colors, using = depths.repeat(3)[:, None], program(WRITES_DEPTH)
    late = {"colors": colors, "using": using} if is_late else {}
    image = draw(target, positions, depth_test=name, blend=ADD, **late)
    assert (image[0, 0, 0], target.depth[0, 0]) == (passed, stored)


@pytest.mark.parametrize(("written", "stored"), [(-0.0, 0), (-1, 0), (np.nan, 0), (3, 1)])
def test_depths_are_clamped_before_they_are_compared(written, stored):
    target = Framebuffer((1, 1))
    target.depth[:] = 2
    draw(target, WHOLE, [written] * 4, program(WRITES_DEPTH), depth_test=True, blend=ADD)
    assert_same_bits(target.depth, np.float32([[stored]]))


def test_depth_is_written_only_if_it_is_tested_and_allowed():
    target = Framebuffer((1, 1))
    hits(at_depth(0.25), target)
    assert hits(at_depth(0.25), target, depth_test=True, depth_write=False) == 2
    assert target.depth[0, 0] == 1


def test_the_bias_is_a_multiple_of_the_slope_plus_one_of_the_smallest_step():
    target, sloping = Framebuffer((4, 1)), [(x, y, x / 4, 1) for x, y, _, _ in WHOLE]
    hits(sloping, target, depth_test=True, depth_bias=(2, 8))
    assert target.depth[0].tolist() == [0.40625 + (n + 2) / 16 + 8 * 2**-24 for n in range(4)]


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("keep", [0, 5, 255]), ("zero", [0, 0, 0]), ("replace", [9, 9, 9]), ("incr", [1, 6, 255]),
     ("incr_wrap", [1, 6, 0]), ("decr", [0, 4, 254]), ("decr_wrap", [255, 4, 254]),
     ("invert", [255, 250, 0])],
)  # fmt: skip
def test_each_stencil_operation(operation, expected):
    target = Framebuffer((3, 1))
    target.stencil[:] = 0, 5, 255
    hits(WHOLE, target, depth_test=True, stencil=Stencil(reference=9, depth_pass=operation))
    assert target.stencil[0].tolist() == expected


@pytest.mark.parametrize("using", [program, lambda: program(WRITES_DEPTH)])
def test_the_stencil_test_masks_both_sides_and_chooses_an_operation_by_what_failed(using):
    target = Framebuffer((3, 1))
    target.stencil[:], target.depth[:] = (0x11, 0x13, 0x13), (1, 0, 1)
    back = Stencil("less", 0x22, "invert", "incr", "replace", read_mask=0x0F, write_mask=0x0F)
    state = {"stencil": (Stencil("never"), back), "depth_test": True, "blend": ADD}
    image = draw(target, WHOLE[::-1], (0.5, 1, 1, 1), using(), **state)
    assert target.stencil[0].tolist() == [0x1E, 0x14, 0x12]
    assert image[0, :, 3].tolist() == [0, 0, 1]


S, D, C = np.array([[0.5, 0.25, 1, 0.75], [0.125, 2, 0.5, 0.5], [1, 0.5, 0.25, 0.125]])


@pytest.mark.parametrize(
    ("blend", "expected"),
    [
        (("src_alpha", "one_minus_src_alpha"), S * S[3] + D * (1 - S[3])),
        (Blend("dst_color", "one_minus_constant_color", "subtract", None, None, "max", C),
         [*(S * D - D * (1 - C))[:3], S[3]]),
        (Blend("src_alpha_saturate", "constant_alpha", "func_reverse_subtract",
               source_alpha="zero", destination_alpha="dst_alpha", constant=C),
         [*(D * C[3] - S * 0.5)[:3], D[3] * D[3]]),
    ],
)  # fmt: skip
def test_blending_follows_its_equation_and_factors(blend, expected):
    target = Framebuffer((1, 1))
    target.clear(D)
    assert draw(target, WHOLE, S, blend=blend)[0, 0].tolist() == list(expected)


def test_a_masked_channel_keeps_its_value():
    target = Framebuffer((1, 1))
    target.clear(D)
    image = draw(target, WHOLE, S, color_mask=(True, False, False, True))
    assert image[0, 0].tolist() == [S[0], D[1], D[2], S[3]]


@pytest.mark.parametrize(
    ("format", "color", "stored", "read"),
    [
        ("rgba8", [-1, 0.6 / 255, 254.4 / 255, np.nan], [0, 1, 254, 0], [0, 1 / 255, 254 / 255, 0]),
        ("srgb8_alpha8", [0.5, 0.002, 7, 0.5], [188, 7, 255, 128],
         [188 / 255, 7 / 255, 1, 128 / 255]),
        ("rg16f", [1 + 2**-11, 7e4, 5, 5], [1, np.inf], [1, np.inf, 0, 1]),
    ],
)  # fmt: skip
def test_a_format_rounds_and_clamps_a_fragment_as_it_does_a_clear(format, color, stored, read):
    target = Framebuffer((1, 1), format=format)
    assert_same_bits(draw(target, WHOLE, color, blend=ADD)[0, 0], np.float32(read))
    assert target.color()[0, 0].tolist() == stored
    target.clear(color)
    assert target.color()[0, 0].tolist() == stored


def test_every_normalised_value_is_read_as_its_exact_quotient_and_written_back():
    fetch = """#version 450
    #extension GL_EXT_shader_framebuffer_fetch : require
    layout(location = 0) inout vec4 o; buffer Seen { float seen[256][256]; };
    void main() { seen[int(gl_FragCoord.y)][int(gl_FragCoord.x)] = o.r; o = o; }"""
    using = glslc.link(
        glslc.compile("#version 450\n" + VERTEX, "vert"), glslc.compile(fetch, "frag")
    )
    for format, dtype in [("r8", np.uint8), ("r16", np.uint16)]:
        stored, seen = np.arange(1 << 16).astype(dtype), np.zeros(1 << 16, np.float32)
        target = Framebuffer((256, 256), {0: stored.reshape(256, 256, 1).copy()}, format=format)
        draw(target, WHOLE, using=using, buffers={"Seen": seen})
        assert_same_bits(seen, np.float32(stored) / np.float32(np.iinfo(dtype).max))
        assert_same_bits(target.color().ravel(), stored)


@pytest.mark.parametrize("engine", ["jit", "interpreter"])
@pytest.mark.parametrize(
    ("dtype", "channels", "samples"), [("u1", 4, 4), ("u1", 3, 2), ("f2", 4, 8), ("f8", 1, 2)]
)
def test_each_pixel_of_each_layer_gets_the_mean_of_its_samples(dtype, channels, samples, engine):
    """The sums are exact. A layer is more than one workgroup's, and ends inside a batch."""
    image = np.zeros((2, 61, 71, channels), dtype)
    target = Framebuffer((71, 61), {0: image}, samples=samples, layers=2)
    given = target.color_samples()
    given[:] = np.random.default_rng(0).integers(0, 256, given.shape)
    mean = given.mean(axis=-2, dtype=float)
    draw(target, WHOLE, cull="front_and_back", engine=engine)
    assert np.abs(image - mean).max() == (0.5 if dtype == "u1" else 0)


def test_srgb_samples_are_averaged_in_linear_light_and_integers_not_at_all():
    for format, expected in [("srgb8_alpha8", [188, 188, 188, 128]), ("rgba8ui", [255] * 4)]:
        target = Framebuffer((1, 1), samples=2, format=format)
        target.color_samples()[0, 0, 0] = 255
        draw(target, WHOLE, cull="front_and_back")
        assert target.color()[0, 0].tolist() == expected


def test_srgb_is_blended_in_linear_light():
    target = Framebuffer((1, 1), format="srgb8_alpha8")
    draw(target, WHOLE * 2, [0.25] * 4, blend=ADD)
    assert target.color()[0, 0].tolist() == [188, 188, 188, 128]


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"depth_test": "lequal"}, "less_equal"),
        ({"cull": True}, "front, back"),
        ({"front_face": None}, "ccw, cw"),
        ({"blend": "add"}, "source, destination"),
        ({"blend": ("one", "GL_ONE")}, "one_minus_src_alpha"),
        ({"stencil": "always"}, "glslc.Stencil"),
        ({"viewport": (0, 0, -1, 1)}, "negative"),
        ({"viewport": (0, 0, np.nan, 1)}, "finite"),
        ({"scissor": (1, 2)}, "x, y, width, height"),
        ({"color_mask": "rgba"}, "four bools"),
        ({"depth_bias": 1}, "factor, units"),
        ({"line_width": 0}, "positive"),
        ({"instance_inputs": {"p": WHOLE}}, "in both"),
    ],
)
def test_wrong_state_says_what_is_expected(state, message):
    with pytest.raises(glslc.UsageError, match=message):
        draw((1, 1), WHOLE, **state)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        *[(lambda size=size: Framebuffer(size), "width, height")
          for size in [(0, 4), (4,), (2.5, 2), (1 << 20, 1), "44"]],
        (lambda: Framebuffer((1, 1), samples=3), "1, 2, 4 or 8"),
        (lambda: Framebuffer((1, 1), format="rgba9"), "format"),
        (lambda: Framebuffer((1, 1), {0: np.zeros((1, 1, 4))}, format="rgba8"), "uint8"),
        (lambda: Framebuffer((1, 1)).clear(1), "r, g, b, a"),
        (lambda: Stencil(fail="increment"), "incr_wrap"),
        (lambda: Blend(equation="plus"), "func_add"),
    ],
)  # fmt: skip
def test_a_wrong_object_is_refused_when_it_is_made(make, message):
    with pytest.raises(glslc.UsageError, match=message):
        make()


G_BUFFER = """layout(location = 1) out vec4 albedo; layout(location = 2) out uint id;
layout(location = 3) out vec4 rest;
void main() { o = albedo = rest = vec4(0.5, 0.1, 2.0, 0.5); id = 70000u; }"""


@pytest.mark.parametrize("samples", [1, 4])
def test_each_location_may_have_a_format_of_its_own(samples):
    formats = {0: "rg16f", 1: "srgb8_alpha8", 2: "r32ui"}
    target = Framebuffer((1, 1), samples=samples, format=formats)
    image = draw(target, WHOLE, using=program(G_BUFFER))
    assert_same_bits(image[0, 0], np.float32([0.5, np.float16(0.1), 0, 1]))
    assert target.color(1)[0, 0].tolist() == [188, 89, 255, 128]
    assert target.color(2)[0, 0].tolist() == [70000]
    assert_same_bits(target.color(3)[0, 0], np.float32([0.5, 0.1, 2, 0.5]))
    target.clear(color=(0.5, 0, 0, 1))
    assert [target.color(n)[0, 0, 0] for n in range(4)] == [0.5, 188, 0, 0.5]


@pytest.mark.parametrize(
    "mistake, message",
    [
        (lambda: Framebuffer((1, 1), format="RGBA8"), "followed by one of 8, .*not 'RGBA8'"),
        (lambda: Framebuffer((1, 1), format={0: "depth24"}), "a format is .*not 'depth24'"),
        (lambda: Framebuffer((1, 1), format={"albedo": "r8"}), "location, not by 'albedo'"),
        (lambda: Framebuffer((1, 1), [np.zeros((1, 1, 4))]), "dict of arrays by location"),
        (lambda: Framebuffer((1, 1), {"o": np.zeros((1, 1, 4))}), "location, not by 'o'"),
        (lambda: Framebuffer((1, 1)).color("albedo"), "see `program.locations`"),
        (lambda: glslc.Texture(Framebuffer((1, 1))), "picture's path, not Framebuffer"),
        (lambda: Blend(equation="screen", alpha_equation="max"), "leave out alpha_equation"),
        (lambda: Blend(alpha_equation="screen"), "leave out alpha_equation"),
        (
            lambda: draw((1, 1), WHOLE, blend=Blend(equation="screen")),
            r"needs 'layout\(blend_support_screen\) out;'",
        ),
    ],
)
def test_a_mistake_about_attachments_is_named(mistake, message):
    with pytest.raises(glslc.UsageError, match=message):
        mistake()


def test_framebuffers_can_share_a_depth_buffer_of_the_right_kind():
    first, second = Framebuffer((2, 2)), Framebuffer((2, 2))
    second.depth = first.depth
    draw(first, at_depth(0.25), depth_test=True)
    assert not draw(second, at_depth(0.5), depth_test=True).any()
    for wrong in (np.ones((2, 2)), np.ones((1, 2), np.float32), None):
        second.depth = wrong
        with pytest.raises(glslc.UsageError, match=r"depth must .* float32 and shape \(2, 2\)"):
            draw(second, WHOLE, depth_test=True)


# What llvmpipe 22.3 gives for (0.6, 0.2, 0.4, 0.8) over (0.1, 0.4, 0.3, 0.5).
ADVANCED = {
    "multiply": (0.38, 0.26, 0.38), "screen": (0.64, 0.52, 0.58), "overlay": (0.44, 0.46, 0.5),
    "darken": (0.4, 0.28, 0.46), "lighten": (0.62, 0.5, 0.5), "colordodge": (0.64, 0.58, 0.66),
    "colorburn": (0.32, 0.26, 0.34), "hardlight": (0.56, 0.34, 0.5),
    "softlight": (0.4496, 0.468, 0.5), "difference": (0.54, 0.4, 0.3),
    "exclusion": (0.58, 0.44, 0.46), "hsl_hue": (0.714, 0.334, 0.534),
    "hsl_saturation": (0.42653, 0.48653, 0.49987), "hsl_color": (0.6882, 0.3482, 0.5282),
    "hsl_luminosity": (0.3318, 0.4318, 0.4318),
}  # fmt: skip


@cache
def blending_program():
    fragment = """precision highp float; layout(blend_support_all_equations) out;
    in vec4 v; out vec4 o; void main() { o = v; }"""
    stages = [(VERTEX.replace("layout(location = 0) out", "out"), "vert"), (fragment, "frag")]
    return glslc.link(*[glslc.compile(f"#version 320 es\n{text}", kind) for text, kind in stages])


@pytest.mark.parametrize("equation", ADVANCED)
def test_advanced_equations_blend_premultiplied_colours(equation):
    source = (0.6, 0.2, 0.4, 0.8)
    target = Framebuffer((2, 1), {0: np.float32([[(0.1, 0.4, 0.3, 0.5), (0, 0, 0, 0)]])})
    image = draw(target, WHOLE, source, blending_program(), blend=Blend(equation=equation))
    np.testing.assert_allclose(image[0], [(*ADVANCED[equation], 0.9), source], atol=1e-5)
