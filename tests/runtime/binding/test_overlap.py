"""Arrays that share memory give what one invocation, run in order, would."""

import numpy as np
import pytest

import glslc

HEAD = "layout(local_size_x = 1) in;"
RUNNING_SUM = """buffer B { int b[]; };
void main() { for (int i = 1; i < 8; i++) b[i] = a[i - 1] + a[i]; }"""


def in_place(shader, engine, read=lambda x: x, written=lambda x: x, size=8, dtype="i4", **how):
    x = np.arange(size).astype(dtype)
    shader.dispatch(1, buffers={"A": read(x), "B": written(x)}, engine=engine, **how)
    return x.astype("i4")


@pytest.mark.parametrize("qualifiers", ["readonly", "readonly restrict", ""])
def test_a_write_is_seen_through_another_block(everywhere, qualifiers):
    source = f"{HEAD} {qualifiers} buffer A {{ int a[]; }}; {RUNNING_SUM}"
    assert everywhere(source, in_place, "comp").tolist() == np.arange(8).cumsum().tolist()


def test_one_shader_serves_overlapping_and_separate_arrays_in_turn():
    source = f"#version 450\n{HEAD} readonly buffer A {{ int a[]; }}; {RUNNING_SUM}"
    shader = glslc.compile(source, "comp")
    for _ in range(2):
        assert in_place(shader, "jit")[-1] == in_place(shader, "jit", check=True)[-1] == 28
        assert in_place(shader, "jit", read=np.copy)[-1] == 13


@pytest.mark.parametrize(("step", "dtype"), [(1, "i4"), (2, "i4"), (-1, "i4"), (1, ">i4")])
def test_shifted_views_share_their_elements(everywhere, step, dtype):
    source = f"""{HEAD} readonly buffer A {{ int a[]; }}; buffer B {{ int b[]; }};
    void main() {{ for (int i = 0; i < 7; i++) b[i] = a[i] + 100; }}"""

    def shifted(shader, engine):
        views = (lambda x: x[::step][:-1]), (lambda x: x[::step][1:])
        return in_place(shader, engine, *views, 8 * abs(step), dtype)[::step]

    first = 7 if step < 0 else 0
    assert everywhere(source, shifted, "comp").tolist() == list(range(first, 800, 100))


BOTH = f"""#version 450\n{HEAD} buffer A {{ int a[]; }}; buffer B {{ int b[]; }};
void main() {{ a[0] += 10; b[1] += 20; }}"""


@pytest.mark.parametrize("view", [lambda x: x[::2], lambda x: memoryview(x[::2])])
def test_a_strided_array_given_twice_keeps_both_writes(view):
    assert in_place(glslc.compile(BOTH, "comp"), "jit", view, view)[:3].tolist() == [10, 1, 22]


def test_interleaved_views_do_not_overlap():
    x = in_place(glslc.compile(BOTH, "comp"), "jit", lambda x: x[::2], lambda x: x[1::2])
    assert x[:4].tolist() == [10, 1, 2, 23]


def test_written_arrays_that_overlap_with_other_strides_are_refused():
    with pytest.raises(glslc.UsageError, match="overlap with different strides"):
        in_place(glslc.compile(BOTH, "comp"), "jit", read=lambda x: x[::2])


def test_an_image_is_seen_through_a_readonly_block(everywhere):
    source = f"""{HEAD} readonly buffer A {{ int a[]; }}; layout(r32i) uniform iimage1D B;
    void main() {{ for (int i = 1; i < 8; i++) imageStore(B, i, ivec4(a[i - 1] + a[i])); }}"""
    assert everywhere(source, in_place, "comp")[-1] == 28


@pytest.mark.parametrize(
    ("declaration", "element"),
    [
        ("uniform int A[8];", "A[{}]"),
        ("layout(std140) uniform A { ivec4 a[2]; };", "a[({0}) / 4][({0}) % 4]"),
        ("uniform isamplerBuffer A;", "texelFetch(A, {}).x"),
    ],
)
def test_uniforms_and_textures_are_read_as_they_were(everywhere, declaration, element):
    total = f"{element.format('i - 1')} + {element.format('i')}"
    source = f"{HEAD} {declaration} {RUNNING_SUM.replace('a[i - 1] + a[i]', total)}"
    assert everywhere(source, in_place, "comp").tolist() == [0, 1, 3, 5, 7, 9, 11, 13]


def test_inputs_are_read_as_they_were(everywhere):
    source = """in int v; buffer B { int b[]; }; void main() { b[gl_VertexID + 64] = v + 1; }"""

    def run(shader, engine):
        x = np.zeros(320, np.int32)
        shader.run({"v": x[:256]}, buffers={"B": x}, engine=engine)
        return x

    assert everywhere(source, run).tolist() == [0] * 64 + [1] * 256


def test_a_draw_sees_its_own_writes():
    vertex = "#version 450\nin vec2 p; void main() { gl_Position = vec4(p, 0, 1); }"
    fragment = f"#version 450\nreadonly buffer A {{ int a[]; }}; {RUNNING_SUM}"
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    x, y = np.arange(8, dtype=np.int32), np.arange(8, dtype=np.int32)
    program.draw((1, 1), {"p": [[-1, -1], [3, -1], [-1, 3]]}, buffers={"A": x, "B": x})
    program.fragment.run(buffers={"A": y, "B": y})
    assert x[-1] == y[-1] == 28
