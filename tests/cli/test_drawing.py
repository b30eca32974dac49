"""`glslc run` draws model files, and has flags for the state."""

import sys
from pathlib import Path

import numpy as np
import pytest

from glslc.cli import main

# Far from the origin: a square that faces +z, with its texture the right way up.
SQUARE = """v 100 50 7\nv 120 50 7\nv 120 70 7\nv 100 70 7
vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"""
FRAGMENT = "layout(location = 0) in vec3 v; layout(location = 0) out vec4 c;"
CAMERAS = {
    "": "p",
    "uniform mat4 whatever;": "whatever * p",
    "uniform mat4 uModel, u_view, projectionMatrix;": "projectionMatrix * u_view * uModel * p",
    "layout(binding = 0) uniform U { mat4 proj, modelView; } u;": "u.proj * u.modelView * p",
}


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("square.obj").write_text(SQUARE)
    Path("a.frag").write_text(f"#version 450\n{FRAGMENT} void main() {{ c = vec4(v, 1); }}")

    def run(*flags, camera=""):
        Path("a.vert").write_text(f"""#version 450
            layout(location = 0) in vec4 p; layout(location = 1) in vec3 aNormal;
            layout(location = 2) in vec2 in_texcoord_0; layout(location = 0) out vec3 v; {camera}
            void main() {{
                v = vec3(in_texcoord_0, aNormal.z); gl_Position = {CAMERAS[camera]};
            }}""")
        common = ["--mesh", "square.obj", "--camera", "0,0", "--size", "24x16", "-o", "out.npy"]
        status = main(["run", "--depth-test", "a.vert", "a.frag", *common, *flags])
        return status or np.load("out.npy")

    return run


def assert_framed(image):
    rows, columns = np.nonzero(image[..., 2] == 1)
    assert (rows.min(), rows.max(), columns.min(), columns.max()) == (3, 12, 7, 16)
    assert image[3, 7, :2].max() < 0.1 and image[12, 16, :2].min() > 0.9


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_camera_frames_the_model(draw, camera):
    assert_framed(draw("--cull", "back", camera=camera))


def test_vulkan_sees_the_same_side_with_row_0_at_the_top(draw):
    assert_framed(draw("--target-env=vulkan", "--cull", "back", camera=list(CAMERAS)[-1])[::-1])


def test_flags_set_the_state(draw):
    assert (draw("--depth-test", "greater", "--clear", "1,0,0,1") == (1, 0, 0, 1)).all()
    assert not draw("--cull", "front").any()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--mesh", "none.obj"], "cannot read none.obj: No such file"),
        (["--mesh", "a.frag"], "cannot read a.frag"),
        (["--camera", "1"], "two angles"),
        (["--blend", "one"], "blend must be"),
    ],
)
def test_mistakes_are_explained(draw, capsys, flags, message):
    assert draw(*flags) == 2
    assert message in capsys.readouterr().err


def test_the_missing_extra_is_named(draw, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "trimesh", None)
    assert draw() == 2
    assert "glslc[mesh]" in capsys.readouterr().err


EVALUATION = """#version 450
layout(triangles) in; layout(location = 0) in vec3 v[]; layout(location = 0) out vec3 w;
void main() {
    w = mat3(v[0], v[1], v[2]) * gl_TessCoord;
    mat3x4 corners = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position);
    gl_Position = corners * gl_TessCoord;
}"""


def test_a_program_that_tessellates_takes_a_model_as_patches(draw):
    Path("a.tese").write_text(EVALUATION)
    assert_framed(draw("a.tese", "--cull", "back"))


def test_without_a_fragment_shader_the_last_stage_is_captured(draw, capsys):
    draw()
    Path("a.tese").write_text(EVALUATION)
    command = ["run", "a.vert", "a.tese", "--mesh", "square.obj"]
    assert main([*command, "-o", "out.npz"]) == 0
    found = np.load("out.npz")
    assert found["gl_Position"].shape == (6, 4)
    assert set(map(tuple, found["w"].tolist())) == {(u, v, 1) for u in (0, 1) for v in (0, 1)}
    for flags, needs in [(["--cull", "back"], "--cull"), (["-o", "out.png"], "a picture")]:
        assert main([*command, *flags]) == 2
        assert f"{needs} needs a fragment shader" in capsys.readouterr().err


def test_a_model_among_the_shaders_is_sent_to_its_flag(draw, capsys):
    assert draw("teapot.OBJ") == 2
    assert "'teapot.OBJ' is a model, not a shader: give it with --mesh" in capsys.readouterr().err
