"""Texture functions and images, against values worked out by hand or by a plain model."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import glslc
from glslc import Sampler, Texture
from tests.runtime.texture.textures import ENGINES, dispatch, floats, numbered_levels, sample

RNG = np.random.default_rng(5)


def wrapped(i, size, mode):
    mirrored = np.where(i < 0, -1 - i, i)
    return {
        "repeat": i % size,
        "mirrored_repeat": np.where(mirrored // size % 2, -1 - mirrored, mirrored) % size,
        "clamp_to_edge": np.clip(i, 0, size - 1),
        "clamp_to_border": np.where((i < 0) | (i >= size), size, i),
        "mirror_clamp_to_edge": np.minimum(mirrored, size - 1),
    }[mode]


def linear_model(texels, points, mode, border):
    sizes = np.array(texels.shape[-2::-1])
    padded = np.broadcast_to(border, [*sizes[::-1] + 1, 4]).copy()
    padded[tuple(map(slice, texels.shape))] = texels
    u = points * sizes - 0.5
    total = 0
    for corner in itertools.product((0, 1), repeat=len(sizes)):
        i = np.floor(u).astype(int) + corner
        index = [wrapped(i[:, axis], size, mode) for axis, size in enumerate(sizes)]
        total += np.prod(1 - np.abs(u - i), axis=1, keepdims=True) * padded[*index[::-1]]
    return total


@pytest.mark.parametrize(
    ("mode", "shape"),
    [
        ("repeat", (4, 8)),
        ("repeat", (3, 5)),
        ("repeat", (7,)),
        ("mirrored_repeat", (4, 2)),
        ("mirrored_repeat", (2, 3, 5)),
        ("clamp_to_edge", (3, 5)),
        ("clamp_to_border", (2, 3, 5)),
        ("mirror_clamp_to_edge", (3, 5)),
    ],
)
def test_linear_filtering_wraps(mode, shape):
    texels, border = RNG.integers(0, 256, (*shape, 4), np.uint8), (0.1, 0.2, 0.3, 0.4)
    points = floats(RNG.uniform(-3, 3, (500, len(shape))))
    texture = Texture(texels, wrap=mode, border=border)
    found = sample(f"sampler{len(shape)}D", texture, f"texture(s, p.{'xyz'[: len(shape)]})", points)
    assert_allclose(found, linear_model(texels / 255, points, mode, border), atol=2e-6)


def test_nearest_filtering_with_far_and_wild_coordinates():
    texture = Texture(floats([[1, 2, 3]]), filter="nearest")
    points = [[0.0], [0.34], [-1e-9], [3e6 + 0.5], [np.nan], [np.inf]]
    found = sample("sampler2D", texture, "textureOffset(s, p.xy, ivec2(1, 0)).r", points, "float")
    assert found[:4].tolist() == [2, 3, 1, 3]
    assert set(found[4:]) <= {1, 2, 3}


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "float16", "float32"])
def test_formats_fetch_exactly(dtype, channels):
    if dtype.startswith("float"):
        texels = expected = RNG.normal(size=(257, channels)).astype(dtype)
    else:
        texels = (np.arange(257 * channels) * 251).astype(dtype).reshape(257, channels)
        expected = np.maximum(texels / np.float32(np.iinfo(dtype).max), -1)
    points = np.arange(-1, 258)[:, None]
    found = sample("samplerBuffer", texels, "texelFetch(s, int(p.x))", points)
    assert_array_equal(found[1:-1, :channels], expected)
    assert (found[1:-1, channels:] == [0, 0, 0, 1][channels:]).all()
    assert not found[[0, -1]].any()


@pytest.mark.parametrize(
    ("prefix", "dtype", "value"),
    [("i", "int8", -128), ("i", "int32", -1), ("u", "uint16", 65535), ("u", "uint32", 0xFF800001)],
)
def test_integers_are_not_filtered(prefix, dtype, value):
    texture = Texture(np.array([[value, 7]], dtype), wrap="clamp_to_border", border=(9, 0, 0, 0))
    points = [[0.45, 0.5], [0.55, 0.5], [2, 0.5]]
    found = sample(f"{prefix}sampler2D", texture, "texture(s, p.xy)", points, f"{prefix}vec4")
    assert found.tolist() == [[value, 0, 0, 1], [7, 0, 0, 1], [9, 0, 0, 1]]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [0, 0.25, 1.75, 3]),
        ({"mip_filter": "nearest"}, [0, 0, 2, 3]),
        ({"mip_filter": None}, [0, 0, 0, 0]),
        ({"min_lod": 0.5, "max_lod": 2, "lod_bias": -0.5}, [0.5, 0.5, 1.25, 2]),
        ({"base_level": 1, "max_level": 2}, [1, 1.25, 2, 2]),
    ],
)
def test_level_selection(options, expected):
    texture, lods = Texture(numbered_levels(), **options), [[-1], [0.25], [1.75], [9]]
    found = sample("sampler2D", texture, "textureLod(s, vec2(0.3), p.x).r", lods, "float")
    assert found.tolist() == expected


def test_gradients_choose_the_level_and_the_filter():
    expression = "textureGrad(s, vec2(0.375, 0), p.xy, p.zw).r"
    gradients = [[0.25, 0, 0, 0.125], [0, 0, 0.3, 0.4]]
    found = sample("sampler2D", Texture(numbered_levels()), expression, gradients, "float")
    assert_allclose(found, [1, 2], atol=1e-6)
    texture = Texture(floats([[0, 1]]), min_filter="nearest")
    assert sample("sampler2D", texture, expression, [[0.1], [2]], "float").tolist() == [0.25, 0]


@pytest.mark.parametrize("engine", ENGINES)
def test_fragments_take_their_level_from_neighbours(engine):
    shader = glslc.compile(
        """#version 450
        uniform sampler2D s; out vec4 color;
        void main() {
            vec2 uv = gl_FragCoord.xy / 4.0;
            color = vec4(texture(s, uv).r, texture(s, uv, 0.5).r, textureQueryLod(s, uv * 8.0));
        }""",
        stage="frag",
    )
    found = shader.render((3, 3), uniforms={"s": Texture(numbered_levels())}, engine=engine)
    assert (found == [1, 1.5, 3, 4]).all()


def test_sizes_levels_and_layers():
    texture = Texture(np.arange(3 * 4 * 10, dtype=np.float32).reshape(3, 4, 10), mipmaps=True)
    expression = "ivec4(textureSize(s, int(p.x)), textureQueryLevels(s))"
    found = sample("sampler2DArray", texture, expression, [[0], [1], [3], [4]], "ivec4")
    assert found.tolist() == [[10, 4, 3, 4], [5, 2, 3, 4], [1, 1, 3, 4], [0, 0, 0, 4]]
    expression = "vec2(textureLod(s, p.xxx, 3.0).r, texelFetch(s, ivec3(1, 1, p.x), 1).r)"
    found = sample("sampler2DArray", texture, expression, [[-1], [1.4], [2], [3]], "vec2")
    assert_allclose(found, [[19.5, 0], [59.5, 67.5], [99.5, 107.5], [99.5, 0]], rtol=1e-6)


def test_projection_and_rectangles():
    texels = floats([[0, 1], [2, 3]])
    expression = "textureProj(s, p.xyz).r"
    assert sample("sampler2D", texels, expression, [[1.5, 0.5, 2]], "float") == 1
    found = sample("sampler2DRect", texels, expression, [[2, 2, 2], [9, 0, 1]], "float")
    assert found.tolist() == [1.5, 1]


def test_gather_order():
    texels = np.arange(32, dtype=np.float32).reshape(4, 4, 2)
    assert sample("sampler2D", texels, "textureGather(s, p.xy, 1)", [[0.25, 0.25]]).tolist() == [
        [9, 11, 3, 1]
    ]
    offsets = "ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 2), ivec2(-1))"
    found = sample("sampler2D", texels, f"textureGatherOffsets(s, p.xy, {offsets})", [[0.25, 0.25]])
    assert found.tolist() == [[0, 2, 16, 30]]


@pytest.mark.parametrize(
    ("compare", "expected"),
    [("less_equal", [1, 1, 0.25, 0]), ("greater", [0, 0, 0.75, 1]), ("equal", [0, 0.75, 0, 0])],
)
def test_shadows_compare_before_filtering(compare, expected):
    texture = Texture(floats([[0.25, 0.75]]), compare=compare)
    points = [[0.375, 0, reference] for reference in (0, 0.25, 0.5, 1)]
    found = sample("sampler2DShadow", texture, "texture(s, p.xyz)", points, "float")
    assert found.tolist() == expected


def cube_of_directions(size):
    t, s = (np.mgrid[:size, :size] + 0.5) * 2 / size - 1
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    directions = np.moveaxis(np.array(faces), 1, -1)
    return directions / np.linalg.norm(directions, axis=-1, keepdims=True)


def test_cube_maps_are_seamless():
    directions = np.concatenate([RNG.normal(size=(2000, 3)), RNG.choice([-1, 1], (30, 3))])
    found = sample("samplerCube", cube_of_directions(16), "texture(s, p.xyz)", directions)
    unit = directions / np.linalg.norm(directions, axis=1, keepdims=True)
    assert_allclose(found[:, :3], unit, atol=0.012)


def test_cube_gradients_are_measured_on_the_face():
    texture = Texture([np.stack([level] * 6) for level in numbered_levels()])
    expression = "textureGrad(s, vec3(1, 0, -2), p.xyz, vec3(0)).r"
    gradients = [[0, 2, 0], [0, 0, 4], [4, 0, -8]]  # Across, outwards, and along the direction.
    found = sample("samplerCube", texture, expression, gradients, "float")
    assert found.tolist() == [2, 2, 0]


def test_cube_arrays_select_the_cube_and_face():
    texture = Texture(np.arange(12.0).reshape(2, 6, 1, 1), filter="nearest")
    points = [[1, 0.9, 0, 0], [0, -1, 0.2, 1], [1, 1, -1, 5]]
    found = sample("samplerCubeArray", texture, "texture(s, p).r", points, "float")
    assert found.tolist() == [0, 9, 11]


def test_samplers_in_an_array_may_differ_in_state():
    textures = [floats([[0, 1]]), Texture(np.array([[51, 255]], np.uint8), filter="nearest")]
    expression = "texture(s[int(p.x)], vec2(0.375))"
    found = sample("sampler2D[2]", textures, expression, [[0], [1], [2], [-1]])
    assert_array_equal(found, floats([[0.25, 0, 0, 1], [0.2, 0, 0, 1], [0] * 4, [0] * 4]))


@pytest.mark.parametrize("engine", ENGINES)
def test_separate_textures_and_samplers(engine):
    shader = glslc.compile(
        """#version 450
        #extension GL_EXT_samplerless_texture_functions : require
        layout(binding = 0) uniform texture2D t;
        layout(binding = 1) uniform sampler edge;
        layout(location = 0) out vec4 color;
        void main() {
            color = vec4(texture(sampler2D(t, edge), vec2(2)).r, texelFetch(t, ivec2(0), 0).r,
                         textureSize(t, 0));
        }""",
        stage="frag",
    )
    uniforms = {"t": floats([[5, 6]]), "edge": Sampler(wrap="clamp_to_border", border=[7] * 4)}
    assert shader.render((1, 1), uniforms=uniforms, engine=engine).tolist() == [[[7, 5, 2, 1]]]


@pytest.mark.parametrize("mip_filter", ["linear", "nearest"])
def test_an_integer_texture_reads_the_nearest_level(mip_filter):
    texture = Texture([np.full((2, 2), 1, "i4"), np.full((1, 1), 2, "i4")], mip_filter=mip_filter)
    lods = [[0.1], [0.5], [0.51], [0.9]]
    found = sample("isampler2D", texture, "textureLod(s, vec2(0.5), p.x).x", lods, "int")
    assert found.tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("layout", "dtype", "channels", "before", "after"),
    [
        ("rgba8", "uint8", 4, [0, 100, 127, 200], [0, 200, 254, 255]),
        ("r8", "uint8", 1, [0, 100, 127, 200], [0, 200, 254, 255]),
        ("rg8_snorm", "int8", 2, [-100, -3, 5, 100], [-127, -6, 10, 127]),
        ("r16f", "float16", 1, [-1.5, 0, 1e-7, 6e4], [-3, 0, 2.4e-7, np.inf]),
        ("rgba16i", "int16", 4, [-20000, -3, 5, 20000], [-32768, -6, 10, 32767]),
        ("r16ui", "uint16", 1, [0, 3, 5, 40000], [0, 6, 10, 65535]),
        ("rgba32f", "float32", 4, [-1.5, 0, 3, 1e9], [-3, 0, 6, 2e9]),
    ],
)
def test_images_are_written_in_place(layout, dtype, channels, before, after):
    prefix = "u" if layout.endswith("ui") else "i" if layout.endswith("i") else ""
    image = np.resize(np.array(before, dtype), (2, 2, channels))
    statement = "imageStore(image, p - 1, imageLoad(image, p - 1) * 2);"
    found = dispatch(f"layout({layout}) uniform {prefix}image2D", statement, image)
    assert_array_equal(found, np.resize(np.array(after, dtype), image.shape))


def test_image_atomics_and_cube_faces():
    statements = """imageAtomicAdd(image, ivec3(0, 0, p.x), imageSize(image).x);
                    imageAtomicMin(image, ivec3(0, 0, 5 + p.y), -p.x);"""
    found = dispatch("layout(r32i) uniform iimageCube", statements, np.zeros((6, 1, 1), np.int32))
    assert found.ravel().tolist() == [4, 4, 4, 4, 0, -3]
