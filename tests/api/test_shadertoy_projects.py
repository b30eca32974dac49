import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import glslc
from glslc.cli import main

IDS = {"A": "4dXGR8", "B": "XsXGR8"}
COMMON = "#define AT(c) texelFetch(c, ivec2(p), 0)\nconst float STEP = 2.0;"
COUNT = "c = AT(iChannel0) + STEP;"
SHOW = "c = texture(iChannel0, p / iResolution.xy);"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def code(body):
    return f"void mainImage(out vec4 c, in vec2 p) {{\n{body}\n}}"


def tab(name, body, *inputs):
    return {
        "name": name,
        "type": name.split()[0].lower(),
        "code": body if name == "Common" else code(body),
        "inputs": [{"channel": number} | each for number, each in enumerate(inputs)],
        "outputs": [{"id": IDS.get(name[-1], "4dfGRr"), "channel": 0}],
    }


def buffer(letter):
    return {"type": "buffer", "id": IDS[letter], "sampler": {"vflip": "true", "srgb": "true"}}


def media(type="texture", file="/media/a/f7.png", **sampler):
    return {"type": type, "id": "Xsf3zn", "filepath": file, "sampler": sampler}


def export(*tabs):
    Path("toy.json").write_text(json.dumps({"ver": "0.1", "renderpass": tabs}))
    return "toy.json"


def counter():
    """A counts by twos. B reads this frame's A, and A reads the previous frame's B into green."""
    return [
        tab("Image", "c = vec4(AT(iChannel0).rg, iTime, iFrame);", buffer("A")),
        tab("Buffer B", "c = 10.0 * AT(iChannel0);", buffer("A")),
        tab("Common", COMMON),
        tab("Buffer A", COUNT + "c.g = AT(iChannel1).r;", buffer("A"), buffer("B")),
        {"name": "Sound", "type": "sound", "code": "never compiled"},
    ]


def test_buffers_run_in_order_and_remember_the_previous_frame():
    toy = glslc.load_shadertoy(export(*counter()))
    frames = [frame[1, 2].tolist() for frame in toy.frames((3, 2), 3, fps=4)]
    assert frames == [[2, 0, 0, 0], [4, 20, 0.25, 1], [6, 40, 0.5, 2]]
    assert toy.render((3, 2), frame=1, tab="buffer_b")[0, 0, 0] == 40
    assert toy.render((3, 2), {"iTime": 5}, frame=1, fps=2)[0, 0, 2] == 5.5
    with pytest.raises(glslc.UsageError, match="Did you mean 'iMouse'"):
        toy.render((3, 2), {"iMose": (0, 0, 0, 0)})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_form_that_the_api_gives(encoding):
    feedback = {"ctype": "buffer", "id": 257, "src": "/media/previz/buffer00.png"}
    tabs = [tab("Image", SHOW, feedback), tab("Buffer A", COUNT, feedback), tab("Common", COMMON)]
    tabs[1] |= {"name": "", "outputs": [{"id": 257}]}
    Path("api.json").write_text(json.dumps({"Shader": {"renderpass": tabs}}), encoding)
    assert glslc.load_shadertoy("api.json").render((2, 2), frame=2)[0, 0, 0] == 6


def test_the_command_line_writes_frames_of_every_tab():
    assert main(f"run {export(*counter())} --size 3x2 --skip 1 --frames 2 -o o.npz".split()) == 0
    stored = np.load("o.npz")
    assert stored["Image"][:, 0, 0, 0].tolist() == [4, 6]
    assert stored["Buffer B"][:, 0, 0, 0].tolist() == [40, 60]
    assert main(["run", "toy.json", "--size", "3x2", "-o", "o.png"]) == 0
    assert Image.open("o.png").getpixel((0, 0)) == (255, 0, 0, 255)


def test_a_folder_is_wired_in_order_or_by_its_table():
    Path("toy").mkdir()
    Path("toy/step.h").write_text(COMMON)
    Path("toy/common.glsl").write_text('#include "step.h"', "utf-8-sig")
    Path("toy/Buffer A.frag").write_text(code(COUNT))
    Path("toy/image.glsl").write_text(code(SHOW))
    assert glslc.load_shadertoy("toy").render((1, 1), frame=1)[0, 0, 0] == 4
    Path("toy/channels.toml").write_text('[image]\niChannel0 = "buffer_a"')  # No feedback now.
    assert glslc.load_shadertoy("toy").render((1, 1), frame=1)[0, 0, 0] == 2
    Path("toy/channels.toml").write_text('[image]\niChannel0 = {source = "BufA", wrap = "x"}')
    with pytest.raises(glslc.UsageError, match="iChannel0: wrap must be one of clamp, repeat"):
        glslc.load_shadertoy("toy")


@pytest.mark.parametrize(
    ("at", "sampler", "expected"),
    [
        ("0.25, 0.25", {}, 0),
        ("0.25, 0.25", {"vflip": "false"}, 200 / 255),
        ("0.375, 0.25", {"filter": "nearest"}, 0),
        ("0.375, 0.25", {"filter": "linear"}, 25 / 255),
        ("1.25, 0.25", {"wrap": "repeat"}, 0),
        ("1.25, 0.25", {"wrap": "clamp"}, 100 / 255),
        ("0.75, 0.25", {"srgb": True}, ((100 / 255 + 0.055) / 1.055) ** 2.4),
    ],
)
def test_a_channel_has_its_own_sampler_state(at, sampler, expected):
    Image.fromarray(np.uint8([[200, 20], [0, 100]])).save("f7.png")
    path = export(tab("Image", f"c = textureLod(iChannel0, vec2({at}), 0.0);", media(**sampler)))
    image = glslc.load_shadertoy(path).render((1, 1), engine="interpreter")
    assert image[0, 0, 0] == pytest.approx(expected, abs=1e-5)


def test_a_buffer_has_mipmaps_if_its_reader_asks():
    reader = buffer("A") | {"sampler": {"filter": "mipmap"}}
    image = tab("Image", "c = textureLod(iChannel0, vec2(0.1), 9.0);", reader)
    toy = glslc.load_shadertoy(export(image, tab("Buffer A", "c = p.xxxx;")))
    assert toy.render((4, 4), engine="interpreter")[0, 0, 0] == 2


def test_cube_maps_volumes_keys_and_sound():
    for face in range(6):
        Image.new("L", (2, 2), 51 * face).save(f"f7_{face}.png" if face else "f7.png")
    body = """c = vec4(texture(iChannel0, vec3(0, 1, 0)).r, texture(iChannel1, vec3(0.5)).r,
        iChannelResolution[1].z + texture(iChannel2, p).r, texture(iChannel3, vec2(0.75)).r);"""
    inputs = media("cubemap"), media("volume", "v.bin"), media("keyboard"), media("music")
    volume = np.full((4, 2, 2, 1), 7, np.float32)
    toy = glslc.load_shadertoy(export(tab("Image", body, *inputs)), {"v.bin": volume})
    assert toy.render((1, 1), engine="interpreter")[0, 0] == pytest.approx([0.4, 7, 4, 128 / 255])
    assert "iChannel3 is a sound" in toy.warnings[0].message


def test_missing_textures_are_named_with_flags_that_work(capsys):
    export(
        tab("Image", SHOW + "c += texture(iChannel1, p);", media(), buffer("A"), media("webcam")),
        tab("Buffer A", SHOW, media(file="../outside/stone.jpg")),
    )
    assert main(["run", "toy.json", "--size", "1x1"]) == 2
    message = capsys.readouterr().err
    assert "'/media/a/f7.png': supply it with --texture image.iChannel0=FILE" in message
    assert "stone.jpg': supply it with --texture buffer_a.iChannel0=FILE" in message
    assert "webcam" not in message  # The code never reads it.
    np.save("1.npy", np.ones((1, 1, 4), np.float32))
    np.save("5.npy", np.full((1, 1, 4), 5, np.float32))
    flags = "--texture buffer_a.iChannel0=5.npy --texture iChannel0=1.npy"
    assert main(f"run toy.json --size 1x1 {flags} -o o.npy".split()) == 0
    assert np.load("o.npy")[0, 0, 0] == 6


def test_messages_keep_the_name_and_lines_of_each_tab():
    common = tab("Common", "\n\nfloat f() { return x; }")
    with pytest.raises(glslc.CompileError) as raised:
        glslc.load_shadertoy(export(common, tab("Image", "c = y;"), tab("Buffer A", "\nc = z;")))
    places = [(each.file, each.line) for each in raised.value.diagnostics]
    assert places == [("toy.json#Common", 3), ("toy.json#Buffer A", 3), ("toy.json#Image", 2)]
    with pytest.raises(glslc.CheckError, match=r"toy\.json#Image:2:"):
        glslc.load_shadertoy(export(tab("Image", "c = sqrt(-p.xxxx);"))).render((1, 1), check=True)
    with pytest.raises(glslc.CompileError, match=r"Image:1:\d+: error: 'Q' is not declared"):
        glslc.load_shadertoy(export(tab("Image", "") | {"code": "#define mainImage(O, U) O = Q"}))
    with pytest.raises(glslc.CompileError, match="Image tab must define mainImage"):
        glslc.load_shadertoy(export(tab("Image", "") | {"code": ""}))


def shader(*tabs):
    return json.dumps({"renderpass": tabs})


IMAGE = tab("Image", SHOW)
REFUSALS = {
    "toy.json:1:2: bad JSON": "{",
    "too deep": "[" * 100_000,
    "no 'renderpass'": "[]",
    "Shader not found": '{"Error": "Shader not found"}',
    "holds 2 shaders": f'{{"shaders": [{shader(IMAGE)}, {shader(IMAGE)}]}}',
    "no Image tab": shader(),
    "must be an object, not 3": shader(3),
    "a second Image tab": shader(IMAGE, IMAGE),
    "code must be a string": shader(IMAGE | {"code": None}),
    "not supported: the Cube A tab": shader(IMAGE, {"type": "cubemap"}),
    "its name must be one of": shader(IMAGE, tab("Buffer E", "")),
    "channel must be one of 0, 1, 2, 3": shader(tab("Image", "", media() | {"channel": 4})),
    "iChannel0: filter must be one of": shader(tab("Image", "", media(filter="cubic"))),
    "which no tab writes": shader(tab("Image", "", {"type": "buffer", "id": "?"})),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_bad_export_is_refused_with_its_cause(message):
    Path("toy.json").write_text(REFUSALS[message])
    with pytest.raises(glslc.UsageError, match=message):
        glslc.load_shadertoy("toy.json")
