import numpy as np
import pytest

import glslc

PARTICLE = "struct Particle { vec3 position; float mass; vec2 velocity; };"


def kernel(declarations, body=""):
    source = f"#version 450\nlayout(local_size_x = 1) in;\n{declarations}\nvoid main() {{ {body} }}"
    return glslc.compile(source, "comp")


def offsets(dtype):
    return {name: field[1] for name, field in dtype.fields.items()}


@pytest.mark.parametrize(
    ("packing", "expected", "size"),
    [("std140", [0, 16, 28, 32, 80, 112], 144), ("std430", [0, 16, 28, 32, 80, 88], 112)],
)
def test_has_the_offsets_of_its_packing(packing, expected, size):
    members = "float t; vec3 v; bool on; mat3 m; float w[2]; mat2 turn;"
    dtype = kernel(f"layout({packing}) buffer B {{ {members} }};").blocks["B"].dtype
    assert (list(offsets(dtype).values()), dtype.itemsize) == (expected, size)
    assert (dtype["v"].shape, dtype["m"].shape, dtype["w"].shape) == ((3,), (3, 4), (2,))


def test_a_padded_array_of_scalars_takes_one_value_for_each_element():
    body = "sum = w[0] + 10 * w[1] + 100 * w[2] + 1000 * w[3];"
    shader = kernel("layout(std140) buffer B { float w[4]; float sum; };", body)
    array = np.zeros(1, shader.blocks["B"].dtype)
    array["w"] = [1, 2, 3, 4]
    shader.dispatch(1, buffers={"B": array})
    assert array["sum"] == 4321


def test_a_lone_runtime_array_gives_the_type_of_an_element():
    body = "all[gl_WorkGroupID.x].mass = all.length();"
    shader = kernel(f"{PARTICLE} layout(std430) buffer B {{ Particle all[]; }};", body)
    array = np.zeros(3, shader.blocks["B"].dtype)
    shader.dispatch(3, buffers={"B": array})
    assert offsets(array.dtype) == {"position": 0, "mass": 12, "velocity": 16}
    assert (array.itemsize, array["mass"].tolist()) == (32, [3, 3, 3])


def test_a_lone_runtime_array_of_vectors_keeps_its_name():
    shader = kernel("layout(std430) buffer B { vec3 points[]; };", "points[1] = vec3(1, 2, 3);")
    array = np.zeros(2, shader.blocks["B"].dtype)
    shader.dispatch(1, buffers={"B": array})
    assert array["points"].tolist() == [[0, 0, 0], [1, 2, 3]]


@pytest.mark.parametrize("length", [0, 1, 2, 7])
def test_a_final_runtime_array_has_the_length_asked_for(length):
    shader = kernel("layout(std430) buffer B { ivec3 n; float rest[]; };", "n.x = rest.length();")
    array = np.zeros((), shader.blocks["B"].dtype_for(length))
    shader.dispatch(1, buffers={"B": array})
    assert (array["n"][0], array["rest"].shape) == (length, (length,))


def test_a_view_has_the_shapes_of_glsl():
    members = "mat3 m; layout(row_major) mat2x3 rows; vec3 v[2]; Particle all[];"
    body = "v[1] = m[2] + rows[1]; all[1].velocity = v[0].xy;"
    shader = kernel(f"{PARTICLE} layout(std140) buffer B {{ {members} }};", body)
    array = np.zeros(1, shader.blocks["B"].dtype_for(2))
    view = shader.blocks["B"].view(array)
    view["m"][:], view["rows"][:], view["v"][0] = np.eye(3), [[1, 2, 3], [4, 5, 6]], (7, 8, 9)
    shader.dispatch(1, buffers={"B": array})
    assert view["v"].tolist() == [[7, 8, 9], [4, 5, 7]]
    assert view["all"]["velocity"].tolist() == [[0, 0], [7, 8]]
    with pytest.raises(glslc.UsageError, match="128 bytes or more"):
        shader.blocks["B"].view(np.zeros(4, np.float32))


def test_a_row_major_matrix_is_stored_as_its_rows_and_a_bool_as_a_word():
    members = "layout(row_major) mat2x3 m; bvec2 on;"
    dtype = kernel(f"layout(std430) buffer B {{ {members} }};").blocks["B"].dtype
    assert (dtype["m"], dtype["on"]) == (np.dtype(("f4", (3, 2))), np.dtype(("u4", (2,))))


def test_a_lone_runtime_array_keeps_the_gap_before_it():
    shader = kernel("layout(std430) buffer B { layout(offset = 16) float rest[]; };")
    assert offsets(shader.blocks["B"].dtype) == {"rest": 16}


def test_fields_are_in_the_order_of_their_offsets():
    members = "layout(offset = 8) float late; layout(offset = 0) float early;"
    shader = kernel(f"layout(std430, set = 0, binding = 0) buffer B {{ {members} }};")
    assert shader.blocks["B"].dtype.names == ("early", "late")


@pytest.mark.parametrize(
    ("members", "words", "shape"),
    [
        ("vec3 n; float rest[];", 3, (0,)),  # No room for the padding that would follow `n`.
        ("vec2 n; vec2 rest[];", 2, (0, 2)),
        ("vec2 n; vec2 rest[];", 5, (1, 2)),
    ],
)
def test_a_view_has_the_whole_elements_that_fit(members, words, shape):
    block = kernel(f"layout(std430) buffer B {{ {members} }};").blocks["B"]
    assert block.view(np.zeros(words, np.float32))["rest"].shape == shape
