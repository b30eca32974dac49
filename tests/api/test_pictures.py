import io
import sys
from base64 import b64decode
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import glslc

RAMP = np.array([[0.0], [2.0]])  # Black at the bottom, and too bright above it.


def pixels(file):
    return np.array(Image.open(io.BytesIO(file) if isinstance(file, bytes) else file).convert("L"))


@pytest.mark.parametrize("suffix", ["png", "gif", "webp"])
def test_a_picture_is_saved_upright_and_clamped(tmp_path, suffix):
    glslc.save(RAMP, path := tmp_path / f"a.{suffix}")
    assert pixels(path).tolist() == [[255], [0]]
    glslc.save(RAMP, path, top_first=True)
    assert pixels(path).tolist() == [[0], [255]]


def test_frames_drawn_into_one_framebuffer_are_each_kept(tmp_path):
    def frames(target):
        for red in (5, 10):
            target.clear((red, 0, 0, 1))
            yield target

    glslc.save(frames(glslc.Framebuffer((2, 1))), tmp_path / "a.npy")
    assert np.load(tmp_path / "a.npy")[:, 0, 0, 0].tolist() == [5, 10]


@pytest.mark.parametrize("target_env", [None, "vulkan"])
def test_a_framebuffer_shows_itself_the_right_way_up(target_env):
    vertex = "layout(location = 0) in vec2 p; void main() { gl_Position = vec4(p, 0, 1); }"
    fragment = "layout(location = 0) out vec4 c; void main() { c = vec4(gl_FragCoord.y < 1); }"
    stages = [
        glslc.compile(f"#version 450\n{text}", stage, target_env=target_env)
        for text, stage in [(vertex, "vert"), (fragment, "frag")]
    ]
    target = glslc.Framebuffer((1, 2))
    assert pixels(target._repr_png_()).tolist() == [[0], [0]]
    assert not target.colors
    glslc.link(*stages).draw(target, {"p": [(-1, -1), (3, -1), (-1, 3)]})
    assert pixels(target._repr_png_()).tolist() == ([[255], [0]] if target_env else [[0], [255]])


def test_show_hands_a_notebook_the_picture(monkeypatch):
    shown = []
    notebook = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None),
        display=lambda bundle, raw: shown.append(bundle),
    )
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    monkeypatch.setitem(sys.modules, "IPython.display", notebook)
    glslc.show(RAMP)
    glslc.show(iter([RAMP, 1 - RAMP]))
    assert pixels(b64decode(shown[0]["image/png"])).tolist() == [[255], [0]]
    assert Image.open(io.BytesIO(b64decode(shown[1]["text/html"].split(",")[1]))).n_frames == 2


@pytest.mark.parametrize(
    ("result", "name", "message"),
    [
        (RAMP, "a.bmp", "must name a .png"),
        (RAMP, "absent/a.png", "cannot write"),
        (np.zeros(3), "a.png", "an image is"),
        (np.zeros((2, 1, 1, 3)), "a.png", "holds one image"),
        (iter([]), "a.gif", "at least one frame"),
        (iter([RAMP, RAMP.T]), "a.gif", "frame 1 has shape"),
    ],
)
def test_what_cannot_be_saved_is_explained(tmp_path, result, name, message):
    with pytest.raises(glslc.UsageError, match=message):
        glslc.save(result, tmp_path / name)
