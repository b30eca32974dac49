"""Sampling at ties, edges and clamps. Both engines share this code, so their agreement proves
nothing: each value is worked out from the section of the OpenGL 4.6 specification that is named.
"""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import glslc
from glslc import Texture
from tests.runtime.texture.textures import ENGINES, dispatch, floats, numbered_levels, sample


def red(type, texture, expression, points):
    return sample(type, texture, f"vec4({expression}).r", points, "float").tolist()


def test_the_nearest_level_at_a_tie_is_the_larger_image():
    """8.14.3: the level is ⌈λ + ½⌉ − 1."""
    texture = Texture(numbered_levels(), mip_filter="nearest")
    lods = [[0.5], [0.501], [1.5], [1.501], [2.5], [2.501]]
    assert red("sampler2D", texture, "textureLod(s, vec2(0), p.x)", lods) == [0, 1, 1, 2, 2, 3]


def test_a_level_of_detail_of_zero_magnifies_and_both_blended_levels_minify():
    """8.15: λ ≤ 0 magnifies. The nearest texel is 2 in both levels, so only filtering shows."""
    texture = Texture([floats([0, 2, 4, 6]), floats([2, 10])], min_filter="nearest")
    points = [[0.3125, 0], [0.3125, 0.25], [0.375, 0.5]]
    assert red("sampler1D", texture, "textureLod(s, p.x, p.y)", points) == [1.5, 2, 2]


def test_integer_levels_are_not_blended():
    texture = Texture([np.int32([10, 10]), np.int32([20])])
    assert red("isampler1D", texture, "textureLod(s, 0.5, p.x)", [[0.25], [1]]) == [10, 20]


def test_the_third_axis_counts_towards_the_level():
    """8.14.1: ρ is the length of the gradient in texels, over all three axes."""
    texture = Texture([np.full((8 >> n,) * 3, n, np.float32) for n in range(4)])
    expression = "textureGrad(s, vec3(0), vec3(0, 0, p.x), vec3(0, 0, p.y))"
    assert red("sampler3D", texture, expression, [[0.25, 0], [0.25, -0.5]]) == [1, 2]


@pytest.mark.parametrize("engine", ENGINES)
def test_the_queried_level_of_detail_is_biased_but_not_clamped(engine):
    """GLSL 4.60, 8.9.1: x is the level that would be read, and y is λ′ of equation 8.5."""
    source = """#version 450
        uniform sampler2D s; out vec2 lod;
        void main() { lod = textureQueryLod(s, gl_FragCoord.xy / 4.0); }"""
    uniforms = {"s": Texture(numbered_levels(), lod_bias=1.5, max_lod=2)}
    found = glslc.compile(source, "frag").render((1, 1), uniforms=uniforms, engine=engine)
    assert found[0, 0, :2].tolist() == [2, 2.5]


def test_an_odd_level_is_halved_downwards_and_a_negative_one_does_not_exist():
    texture = Texture(np.zeros((1, 7), np.float32), mipmaps=True)
    found = sample("sampler2D", texture, "textureSize(s, int(p.x))", [[1], [2], [-1]], "ivec2")
    assert found.tolist() == [[3, 1], [1, 1], [0, 0]]


@pytest.mark.parametrize(("dtype", "expected"), [("uint16", [1, 1]), ("float32", [0, 0])])
def test_the_reference_is_clamped_only_for_a_normalised_depth(dtype, expected):
    """8.23.1. The depths are 0 and 1, and the references lie beyond them."""
    depths = np.array([[0, 65535 if dtype == "uint16" else 1]], dtype)
    texture = Texture(depths, filter="nearest", compare="equal")
    points = [[0.25, 0, -0.5], [0.75, 0, 1.5], [0.25, 0, 0], [0.75, 0, 1]]
    assert red("sampler2DShadow", texture, "texture(s, p.xyz)", points) == [*expected, 1, 1]


def test_projection_divides_the_reference():
    points = [[0, 0, 2, 4], [0, 0, 2.5, 4]]
    assert red("sampler2DShadow", floats([[0.5]]), "textureProj(s, p)", points) == [1, 0]


def test_a_cube_array_takes_its_reference_from_the_last_argument():
    depths = np.repeat(floats([0.25, 0.75]), 6).reshape(2, 6, 1, 1)
    expression = "texture(s, vec4(1, 0, 0, p.x), p.y)"
    points = [[0, 0.25], [0, 0.5], [1, 0.75], [1, 0.8]]
    assert red("samplerCubeArrayShadow", depths, expression, points) == [1, 0, 1, 0]


def test_a_tie_between_cube_faces_goes_to_z_and_then_to_y():
    """OpenGL leaves the order open, and this one is Vulkan's. Each tie is on a face's very edge."""
    texture = Texture(np.arange(6.0).reshape(6, 1, 1), filter="nearest")
    points = [[1, 1, 0], [1, -1, 0], [-1, 1, 0], [1, 0, 1], [0, -1, 1], [-1, 0, -1], [1, 1, 1]]
    assert red("samplerCube", texture, "texture(s, p.xyz)", points) == [2, 3, 2, 4, 4, 5, 4]


def test_the_corner_of_a_cube_is_the_mean_of_three_faces():
    """8.14.2. The faces +x, −x, +y, −y, +z and −z hold 3, 6, 12, 24, 48 and 96."""
    faces = (3 * 2.0 ** np.arange(6)).reshape(6, 1, 1)
    points = [[1, 1, 1], [-1, -1, -1], [1, -1, 1], [1, 0, 1]]
    assert red("samplerCube", faces, "texture(s, p.xyz)", points) == [21, 42, 25, 25.5]


@pytest.mark.parametrize(
    ("type", "shape", "point"),
    [("sampler1DArray", (3, 1), "vec2(0, p.x)"), ("sampler2DArray", (3, 1, 1), "vec3(0, 0, p.x)")],
)
def test_a_layer_at_a_tie_rounds_up(type, shape, point):
    """GLSL 4.60, 8.9: the layer is max(0, min(d − 1, ⌊layer + ½⌋))."""
    layers, points = np.arange(3.0).reshape(shape), [[-0.6], [0.499], [0.5], [1.5], [2.5]]
    assert red(type, layers, f"texture(s, {point})", points) == [0, 0, 1, 2, 2]


def test_repeating_is_exact_at_a_multiple_of_the_size():
    """In 32 bits, 41 × (1 / 41) is less than one."""
    texture = Texture(np.arange(1.0, 42.0), filter="nearest")
    points = [[39.5 / 41], [40.5 / 41], [-1.5 / 41]]
    assert red("sampler1D", texture, "textureOffset(s, p.x, 1)", points) == [41, 1, 41]


def test_mirroring_holds_far_from_the_origin():
    texture = Texture(np.arange(4.0), filter="nearest", wrap="mirrored_repeat")
    points = [[2e6 + 0.375], [2e6 + 1.375], [-2e6 - 0.875]]
    assert red("sampler1D", texture, "texture(s, p.x)", points) == [1, 2, 3]


@pytest.mark.parametrize(
    ("wrap", "expected"),
    [
        (("repeat", "clamp_to_edge", "mirrored_repeat"), [1, 3, 2]),
        (("mirrored_repeat", "clamp_to_edge"), [2, 3, 3]),  # The last mode serves the other axes.
    ],
)
def test_each_axis_has_its_own_wrap_mode(wrap, expected):
    """Table 8.20. Each texel holds its own position, and the point is at texel (5, 5, 5)."""
    positions = np.stack(np.indices((4, 4, 4), np.float32)[::-1], axis=-1)
    texture = Texture(positions, filter="nearest", wrap=wrap)
    found = sample("sampler3D", texture, "texture(s, p.xyz / 4.0).rgb", [[5.5] * 3], "vec3")
    assert found.tolist() == [expected]


@pytest.mark.parametrize(
    ("dtype", "expected"),
    [("uint8", [0, 0, 0.5, 1]), ("int8", [-1, -0.5, 0.5, 1]), ("float32", [-2, -0.5, 0.5, 2])],
)
def test_the_border_is_clamped_to_the_range_of_the_format(dtype, expected):
    """8.14.2."""
    texture = Texture(np.zeros((1, 4), dtype), wrap="clamp_to_border", border=(-2, -0.5, 0.5, 2))
    assert sample("sampler1D", texture, "texture(s, p.x)", [[3]]).tolist() == [expected]


def test_an_unsigned_border_has_all_32_bits():
    border = [2**32 - 1, 2**31, 2**24 + 1, 0]
    texture = Texture(np.zeros((1, 4), np.uint32), wrap="clamp_to_border", border=border)
    assert sample("usampler1D", texture, "texture(s, p.x)", [[3]], "uvec4").tolist() == [border]


@pytest.mark.parametrize(
    "expression",
    [
        "texelFetchOffset(s, ivec2(1), 0, ivec2(2, -1))",
        "textureLodOffset(s, vec2(0.375), 0.0, ivec2(2, -1))",
        "textureGradOffset(s, vec2(0.375), vec2(0), vec2(0), ivec2(2, -1))",
        "textureProjOffset(s, vec3(0.75, 0.75, 2), ivec2(2, -1))",
        "textureProjLodOffset(s, vec4(0.75, 0.75, 9, 2), 0.0, ivec2(2, -1))",
        "textureProjGradOffset(s, vec3(0.75, 0.75, 2), vec2(0), vec2(0), ivec2(2, -1))",
        "textureGatherOffset(s, vec2(0.375), ivec2(2, -1)).w",
    ],
    ids=lambda expression: expression.partition("(")[0],
)
def test_an_offset_moves_from_texel_1_1_to_texel_3_0(expression):
    assert red("sampler2D", np.arange(16.0).reshape(4, 4), expression, [[0]]) == [3]


def test_a_made_level_averages_over_depth_and_rounds_to_the_nearest_value():
    texture = Texture(np.uint8([[[0, 1]], [[2, 8]]]), mipmaps=True)  # The mean is 2.75.
    assert_allclose(red("sampler3D", texture, "texelFetch(s, ivec3(0), 1)", [[0]]), 3 / 255, 1e-7)


@pytest.mark.parametrize(("prefix", "expected"), [("i", [1, -3]), ("u", [-1, 1])])
def test_image_minimum_and_maximum_follow_the_sign_of_the_format(prefix, expected):
    scalar, dtype = ("int", np.int32) if prefix == "i" else ("uint", np.uint32)
    statements = f"""imageAtomicMax(image, 0, {scalar}(-1 - p.x % 3));
                     imageAtomicMin(image, 1, {scalar}(-1 - p.x % 3));"""
    declaration = f"layout(r32{prefix.replace('u', 'ui')}) uniform {prefix}image1D"
    assert dispatch(declaration, statements, np.ones(2, dtype)).view("i4").tolist() == expected


def test_image_exchanges_and_bitwise_atomics():
    statements = """if (p != ivec2(0)) return;
        imageAtomicCompSwap(image, 0, 12u, 10u); imageAtomicCompSwap(image, 1, 10u, 13u);
        imageAtomicAnd(image, 2, 10u); imageAtomicOr(image, 3, 10u); imageAtomicXor(image, 4, 10u);
        imageAtomicAdd(image, 6, imageAtomicExchange(image, 5, 10u));"""
    found = dispatch("layout(r32ui) uniform uimage1D", statements, np.full(7, 12, np.uint32))
    assert found.tolist() == [10, 12, 8, 14, 6, 10, 24]
