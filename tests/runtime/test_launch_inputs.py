"""The built-in inputs that `bind-launch` works out for both engines (GLSL 4.60, section 7.1)."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import glslc

BALLOT = "#extension GL_KHR_shader_subgroup_ballot : require\n"


def render(everywhere, source, size, **options):
    return everywhere(source, lambda s, engine: s.render(size, engine=engine), "frag", **options)


@pytest.mark.parametrize(
    ("layout", "columns", "rows"),
    [
        ("origin_upper_left", [0.5, 1.5], [2.5, 1.5, 0.5]),
        ("pixel_center_integer", [0, 1], [0, 1, 2]),
        ("origin_upper_left, pixel_center_integer", [0, 1], [2, 1, 0]),
    ],
)
def test_layout_qualifiers_move_the_fragment_coordinate(everywhere, layout, columns, rows):
    source = (
        f"layout({layout}) in vec4 gl_FragCoord; out vec4 c; void main() {{ c = gl_FragCoord; }}"
    )
    image = render(everywhere, source, (2, 3))
    assert_array_equal(image[..., :2], np.dstack(np.meshgrid(columns, rows)))


def test_an_unsigned_output_is_shown_as_a_positive_number(everywhere):
    image = render(everywhere, "out uint c; void main() { c = 0x80000000u; }", (1, 1))
    assert image.tolist() == [[[2**31, 0, 0, 1]]]


def test_every_set_of_texture_coordinates_covers_the_image():
    shader = glslc.compile("void main() { gl_FragColor = gl_TexCoord[1]; }", "frag")
    assert shader.render((2, 1)).tolist() == [[[0.25, 0.5, 0, 1], [0.75, 0.5, 0, 1]]]


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("gl_Color", [1, 1, 1, 1]),
        ("vec4(gl_Normal, 0.0)", [0, 0, 1, 0]),
        ("gl_MultiTexCoord0", [0, 0, 0, 1]),
    ],
)
def test_attributes_start_as_in_a_new_context(value, expected):
    shader = glslc.compile(f"void main() {{ gl_Position = {value}; }}", "vert")
    assert shader.run()["gl_Position"].tolist() == [expected]


def test_the_largest_subgroup_fills_its_tile_in_z_order(everywhere):
    source = f"""{BALLOT}out vec3 c;
        void main() {{ c = vec3(gl_FragCoord.xy, gl_SubgroupInvocationID); }}"""
    y, x = np.mgrid[:8, :8]
    lanes = sum((x >> n & 1) << 2 * n | (y >> n & 1) << 2 * n + 1 for n in range(3))
    image = render(everywhere, source, (8, 8), subgroup_size=64)
    assert_array_equal(image[..., :3], np.dstack([x + 0.5, y + 0.5, lanes]))


def dispatch(everywhere, source, shape, **options):
    def action(shader, engine):
        found = np.zeros(shape, np.uint32)
        shader.dispatch(1, buffers={"Found": found}, engine=engine)
        return found

    return everywhere(source, action, "comp", **options)


@pytest.mark.parametrize("size", [8, 64])
def test_subgroup_masks_end_with_the_subgroup(everywhere, size):
    masks = ", ".join(f"gl_Subgroup{name}Mask" for name in ("Lt", "Le", "Eq", "Ge", "Gt"))
    source = f"""{BALLOT}layout(local_size_x = {size}) in; buffer Found {{ uvec4 found[][5]; }};
        void main() {{ found[gl_LocalInvocationIndex] = uvec4[]({masks}); }}"""
    found = dispatch(everywhere, source, (size, 5, 4), subgroup_size=size)
    bit, lane = np.arange(128), np.arange(size)[:, None]
    expected = np.stack([bit < lane, bit <= lane, bit == lane, bit >= lane, bit > lane], axis=1)
    bits = np.unpackbits(found.view(np.uint8), axis=-1, bitorder="little")
    assert_array_equal(bits, expected & (bit < size))


def test_local_ids_where_subgroups_straddle_rows_and_planes(everywhere):
    source = f"""{BALLOT}layout(local_size_x = 9, local_size_y = 3, local_size_z = 2) in;
        buffer Found {{ uvec4 found[]; }};
        void main() {{
            uint place = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
            found[place] = uvec4(gl_LocalInvocationID, gl_NumSubgroups); }}"""
    found = dispatch(everywhere, source, (56, 4), subgroup_size=8)
    z, y, x = np.indices((2, 3, 9)).reshape(3, -1)
    assert_array_equal(found[:54].T, [x, y, z, np.full(54, 7)])
    assert not found[54:].any()
