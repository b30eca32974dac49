import numpy as np
import pytest
from PIL import Image

import glslc
from glslc.cli import main


def toy(body, before=""):
    return f"{before}void mainImage(out vec4 fragColor, in vec2 fragCoord) {{\n{body}\n}}\n"


GRADIENT = toy("fragColor = vec4(fragCoord / iResolution.xy, iTime, 0.25);")


@pytest.mark.parametrize(
    "before",
    [
        "",
        "// void main() is not here\n",
        "#version 300 es\n",
        "#version 120\n",
        "#version 100\nprecision highp float;\n",
        "vec4 fragColor;\n",
        "uniform float iTime;\nuniform vec2 iResolution;\nout vec4 fragColor;\n",
        "#if HW_PERFORMANCE == 0\n#error\n#endif\nfloat buffer, shared;\n",
    ],
)
def test_renders_at_the_size_asked_for(before):
    image = glslc.compile(before + GRADIENT).render((4, 2), {"iTime": 0.5})
    assert image[1, 3].tolist() == [0.875, 0.75, 0.5, 0.25]


def test_a_channel_is_black_until_it_is_bound():
    body = "fragColor = texture(iChannel2, fragCoord); fragColor.b = iChannelResolution[2].x;"
    shader = glslc.compile(toy(body))
    assert shader.render((1, 1))[0, 0].tolist() == [0, 0, 0, 1]
    assert shader.render((1, 1), {"iChannel2": np.ones((2, 8, 3))})[0, 0].tolist() == [1, 1, 8, 1]


def test_has_the_other_uniforms():
    body = "fragColor.rgb = vec3(iMouse.z + iDate.w + iChannelTime[3], iFrame, iFrameRate);"
    uniforms = {"iMouse": (0, 0, 3, 0), "iFrame": 7}
    image = glslc.compile(toy(body)).render((1, 1), uniforms, check=True)  # Alpha may be left out.
    assert image[0, 0].tolist() == [3, 7, 60, 0]


def test_the_old_name_of_the_time_works():
    image = glslc.compile(toy("fragColor = vec4(iGlobalTime);")).render((1, 1), {"iTime": 3})
    assert image[0, 0, 0] == 3


def test_errors_keep_their_lines():
    with pytest.raises(glslc.CompileError) as raised:
        glslc.compile(toy("  fragColor = missing;"), file="toy.glsl")
    assert str(raised.value).startswith("toy.glsl:2:15:")


def test_a_channel_may_be_declared_as_a_cube():
    source = toy("fragColor = texture(iChannel0, vec3(1)) + 0.5;", "uniform samplerCube iChannel0;")
    assert glslc.compile(source).render((1, 1))[0, 0].tolist() == [0.5, 0.5, 0.5, 1.5]


def test_its_functions_can_be_called():
    shader = glslc.compile("float later(float t) { return iTime + t; }\n" + GRADIENT)
    assert shader.call("later", [1, 2], uniforms={"iTime": 10}).tolist() == [11, 12]


def test_a_file_with_its_own_main_gains_nothing():
    with pytest.raises(glslc.CompileError, match="iResolution"):
        glslc.compile(GRADIENT + "void main() {}", "frag")


def test_runs_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    body = "fragColor = texture(iChannel0, fragCoord / iResolution.xy) * iTime;"
    (tmp_path / "toy.glsl").write_text(toy(body))
    Image.fromarray(np.array([[[200, 0, 0]], [[0, 100, 0]]], np.uint8)).save("in.png")
    command = "run toy.glsl --size 1x2 -u iTime=0.5 --texture iChannel0=in.png -o out.png"
    assert not main(command.split())
    assert np.array(Image.open("out.png")).tolist() == [[[100, 0, 0, 255]], [[0, 50, 0, 255]]]


def test_a_trace_shows_only_the_lines_of_the_file():
    with glslc.Trace(0, 0) as trace:
        glslc.compile(GRADIENT, file="toy.glsl").render((1, 1))
    assert [(step.file, step.line) for step in trace.steps] == [("toy.glsl", 1), ("toy.glsl", 2)]


MACRO = "#define mainImage(O, U) O = vec4(U / iResolution.xy, iGlobalTime, 0.25)\n"


@pytest.mark.parametrize(
    "source",
    [
        GRADIENT,
        MACRO,
        "#version 300 es\n" + MACRO,
        "#define mainImage(O, U) { O = vec4(U / R.xy, iTime, .25); }\n#define R iResolution",
        "#define mainImage paint\n" + GRADIENT,
        GRADIENT + "#define mainImage(O, U) O = vec4(0)",
        "#if 0\nvoid main() {}\n#endif\n" + GRADIENT,
        "// No #version, and no float iTime.\nfloat buffer;\n" + MACRO,
    ],
)
@pytest.mark.parametrize("included", [False, True])
def test_main_image_may_be_a_macro_or_be_included(source, included, tmp_path):
    if included:
        (tmp_path / "image.glsl").write_text(source.removeprefix("#version 300 es"))
        source = '/*\nvoid main() {}\n*/\n#include "image.glsl"'
    shader = glslc.compile(source, include_dirs=[tmp_path])
    image = shader.render((4, 2), {"iTime": 0.5}, engine="interpreter")
    assert image[1, 3].tolist() == [0.875, 0.75, 0.5, 0.25]


@pytest.mark.parametrize(
    "mention",
    [
        f"/* {GRADIENT} */",
        f"#if 0\n{GRADIENT}{MACRO}#endif",
        f"{MACRO}#undef mainImage",
        "float mainImage;",
    ],
)
def test_a_mention_of_main_image_adds_nothing(mention):
    with pytest.raises(glslc.CompileError, match="'iTime' is not declared"):
        glslc.compile(f"{mention}\nfloat now() {{ return iTime; }}")


def test_a_mistake_in_the_macro_is_placed_at_its_definition():
    source = "float now() { return iTime; }\n#define mainImage(O, U) O = U"
    with pytest.raises(glslc.CompileError, match=r"^toy.glsl:2:25: .*cannot assign vec2 to vec4"):
        glslc.compile(source, file="toy.glsl")


def test_a_library_whose_macro_cannot_be_called_stays_a_library():
    shader = glslc.compile("#define mainImage(O) O = 1\nint one() { return 1; }")
    assert "takes 1 argument, not 2" in shader.warnings[0].message
    assert shader.call("one", engine="interpreter") == 1
