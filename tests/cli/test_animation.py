import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence


@pytest.fixture(autouse=True)
def shaders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("toy.glsl").write_text(
        "void mainImage(out vec4 c, vec2 p) { c = vec4(iFrame / 5.0, iTime, iTimeDelta, 0); }"
    )
    Path("a.frag").write_text("uniform float time; void main() { gl_FragColor = vec4(time); }")


@pytest.mark.parametrize(("name", "durations"), [("a.gif", [30, 40, 30]), ("a.webp", [33, 34, 33])])
def test_an_animation_has_every_frame_and_keeps_time(glslc, name, durations):
    assert glslc(f"run toy.glsl --size 2x2 --frames 3 --fps 30 -o {name}").err == ""
    frames = [
        (frame.convert("RGBA").getpixel((0, 0)), frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open(name))
    ]
    assert [(pixel[0], pixel[3]) for pixel, _ in frames] == [(0, 255), (51, 255), (102, 255)]
    assert [duration for _, duration in frames] == durations


def test_png_files_are_numbered(glslc):
    glslc("run toy.glsl --size 1x1 --frames 2 --fps 5 -o a.png")
    glslc("run toy.glsl --size 1x1 --frames 1 --skip 3 -o b%02d.png")
    assert sorted(map(str, Path().glob("*.png"))) == ["a-0000.png", "a-0001.png", "b03.png"]
    assert Image.open("a-0001.png").getpixel((0, 0)) == (51, 51, 51, 255)


def test_a_given_time_is_where_the_clock_starts(glslc):
    glslc("run a.frag --size 1x1 -u time=7 --frames 3 --fps 4 -o a.npy")
    assert np.load("a.npy")[:, 0, 0, 0].tolist() == [7, 7.25, 7.5]


def test_a_buffer_carries_over_from_skipped_frames(glslc):
    Path("a.comp").write_text(
        "#version 430\nlayout(local_size_x = 1) in; buffer B { int n; }; void main() { n *= 2; }"
    )
    np.save("in.npy", np.ones(1, np.int32))
    glslc("run a.comp --buffer B=in.npy --skip 2 --frames 2 -o a.npy")
    assert np.load("a.npy").tolist() == [[8], [16]]


def test_the_frame_that_goes_wrong_is_named(glslc):
    Path("a.frag").write_text("uniform float time; void main() { gl_FragColor.r = sqrt(-time); }")
    command = "run a.frag --size 1x1 -u time=-1.5 --frames 4 --fps 1 -o a.gif"
    assert glslc(command).err.count("has pixels that are NaN") == 1
    assert glslc(command + " --checks domain", 1).err.startswith("In frame 2:\na.frag:1:")


def test_a_terminal_gets_a_progress_bar(glslc, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "0/2" in glslc("run a.frag --size 1x1 --frames 2 -o a.gif").err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--frames 0 -o a.gif", "--frames must be from 1"),
        ("--frames 2 -o absent/a.gif", "there is no folder absent"),
        ("--frames 2", "--frames needs -o"),
        ("--frames 2 --fps nan -o a.gif", "--fps must be from"),
        ("--frames 1000000 -o a.webp", "past the limit"),
    ],
)
def test_bad_flags_are_refused(glslc, flags, message):
    assert message in glslc(f"run a.frag {flags}", 2).err
