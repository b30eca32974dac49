"""`glslc-spirv` stands in for shaderc. The expected names and numbers are those that it gives."""

import re
import struct
from pathlib import Path

import pytest

from glslc import compile as compile_glsl
from glslc.cli import spirv_main

MAGIC = struct.pack("<I", 0x07230203)
NAME, DECORATE, EXTENDED = 5, 71, 12
SPEC_ID, LOCATION, BINDING = 1, 30, 33
RESOURCES = """#version 450
uniform First { float a; } first;
uniform sampler2D unused;
layout(binding = 1) uniform sampler2D given;
uniform sampler2D several[3];
uniform texture2D picture;
uniform sampler filtering;
layout(set = 1) uniform Second { float b; } second;
layout(rgba8) readonly uniform image2D image;
buffer Third { float c; } third;
in mat2 turn;
in vec2 at;
out vec3 pair[2];
out Block { vec4 p, q; } block;
out float last;
void main() {
    last = third.c * second.b * first.a;
    gl_Position = imageLoad(image, ivec2(0)) + texture(sampler2D(picture, filtering), turn * at)
        + texture(several[1], at) + texture(given, at);
}"""
AUTO = "r.vert -fauto-bind-uniforms -fauto-map-locations"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "e.vert", "e.frag", "s.glsl":
        Path(name).write_text("#version 450\nvoid main() {}\n")
    Path("r.vert").write_text(RESOURCES)


@pytest.fixture
def shaderc(capsys):
    def run(line, status=0):
        assert spirv_main(line.split() if isinstance(line, str) else line) == status
        return capsys.readouterr()

    return run


def instructions(path="a.spv"):
    data = Path(path).read_bytes()
    words = struct.unpack(f"<{len(data) // 4}I", data)[5:]
    while words:
        yield words[0] & 0xFFFF, words[1 : words[0] >> 16]
        words = words[words[0] >> 16 :]


def decorated(decoration):
    """The value of a decoration, by the name of what has it."""
    found = list(instructions())
    names = {
        operands[0]: struct.pack(f"<{len(operands) - 1}I", *operands[1:]).rstrip(b"\0").decode()
        for opcode, operands in found
        if opcode == NAME
    }
    return {names[x[0]]: x[2] for opcode, x in found if (opcode, *x[1:2]) == (DECORATE, decoration)}


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("e.vert", "a.spv"),
        ("-c e.vert e.frag", "e.frag.spv e.vert.spv"),
        ("-c -fshader-stage=vertex s.glsl", "s.spv"),
        ("-S e.vert", "e.vert.spvasm"),
        ("-MD e.vert", "a.spv e.vert.spv.d"),
        ("-MD e.vert -o q.spv", "q.spv q.spv.d"),
    ],
)
def test_outputs_are_named_as_shaderc_names_them(shaderc, line, names):
    shaderc(line)
    assert sorted(path.name for path in Path().glob("*.spv*")) == names.split()


@pytest.mark.parametrize(
    ("flags", "minor"),
    [
        ("", 0),
        ("--target-env=vulkan", 0),
        ("--target-env=vulkan1.1", 3),
        ("--target-env=vulkan1.2", 5),
        ("--target-env=vulkan1.3", 6),
        ("--target-env=vulkan1.1 --target-spv=spv1.4", 4),
        ("--target-env=opengl", 0),
    ],
)
def test_the_environment_chooses_the_version(shaderc, flags, minor):
    shaderc(f"e.vert {flags}")
    assert Path("a.spv").read_bytes()[:8] == MAGIC + bytes([0, minor, 1, 0])


def test_the_text_forms_hold_the_same_words(shaderc):
    shaderc("e.vert")
    numbers, initialiser = (shaderc(f"e.vert -mfmt={form} -o -").out for form in ("num", "c"))
    words = [int(word, 16) for word in numbers.split(",")]
    assert struct.pack(f"<{len(words)}I", *words) == Path("a.spv").read_bytes()
    assert initialiser == "{" + numbers.strip() + "}\n"


@pytest.mark.parametrize("flags", ["-o x.spv", "-o x.SPIRV", "--emit spirv -o x", "-mfmt=bin -o x"])
def test_glslc_writes_spirv_for_vulkan_when_it_is_asked_to(glslc, flags):
    Path("v.frag").write_text("#version 450\n#if VULKAN == 100\nvoid main() {}\n#endif")
    glslc(f"v.frag {flags}")
    assert Path(flags.split()[-1]).read_bytes().startswith(MAGIC)


def test_glslc_warns_of_llvm_where_a_build_expects_spirv(glslc):
    assert "x.bin holds LLVM IR" in glslc("e.vert --target-env=vulkan1.2 -o x.bin").err
    for flags in "-o x.ll", "-o x.bin --emit llvm", "-o x.bin -w", "-o -":
        assert glslc(f"e.vert --target-env=vulkan {flags}").err == ""


def test_opengl_has_its_macro_and_specialisation_constants(shaderc):
    Path("k.frag").write_text(
        "#version 450\nlayout(constant_id = 7) const int k = GL_SPIRV;\nvoid main() {}"
    )
    shaderc("k.frag --target-env=opengl")
    assert decorated(SPEC_ID) == {"k": 7}


def test_bindings_and_locations_are_numbered_in_order(shaderc):
    shaderc(AUTO)
    assert decorated(LOCATION) == {"turn": 0, "at": 2, "pair": 0, "block": 2, "last": 4}
    assert decorated(BINDING) == {
        "first": 0, "given": 1, "several": 2, "picture": 3, "filtering": 4, "second": 0,
        "image": 5, "third": 6, "unused": 7,
    }  # fmt: skip


def test_each_kind_of_binding_has_a_base(shaderc):
    bases = "ubo 10", "texture 20", "sampler vert 30", "image 40", "ssbo 50", "ssbo frag 60"
    shaderc(" -f".join([AUTO, *[each.replace(" ", "-binding-base ", 1) for each in bases]]))
    assert decorated(BINDING) == {
        "first": 10, "given": 21, "several": 20, "picture": 22, "filtering": 30, "second": 10,
        "image": 40, "third": 50, "unused": 23,
    }  # fmt: skip


def test_a_combined_texture_needs_no_sampler(shaderc):
    shaderc(f"{AUTO} -fauto-combined-image-sampler")
    bindings = decorated(BINDING)
    assert (bindings["picture"], bindings["image"], "filtering" in bindings) == (3, 4, False)


def test_y_is_inverted_however_main_ends(glslc):
    Path("y.vert").write_text(
        """#version 450
        in vec4 p; void main() { gl_Position = p; if (p.x > 1.0) return; gl_Position.y += 1.0; }"""
    )
    shader = compile_glsl(glslc("y.vert -finvert-y --emit glsl -o -").out, "vert")
    rows = shader.run({"p": [[0, 2, 0, 1], [2, 2, 0, 1]]}, engine="interpreter")
    assert rows["gl_Position"][:, 1].tolist() == [-3, -2]


def test_nan_clamp_uses_the_instructions_that_prefer_numbers(shaderc):
    Path("n.frag").write_text(
        """#version 450
        layout(location = 0) in vec2 v; layout(location = 0) out vec2 o;
        void main() { o = clamp(v, 0.0, 1.0) + min(v, v.yx); }"""
    )
    shaderc("n.frag -fnan-clamp")
    assert {x[3] for opcode, x in instructions() if opcode == EXTENDED} == {79, 80}  # NMin, NMax


def test_a_fixed_constant_is_reported_but_an_open_length_is_not(shaderc):
    head = "#version 450\nlayout(constant_id = 3) const int N = 1;\n"
    Path("c.comp").write_text(head + "shared int s[N / 4]; void main() { s[0] = 1; }")
    assert shaderc("c.comp -Werror").err == ""
    Path("c.comp").write_text(head + "shared int s[max(N, 2)]; void main() { s[0] = 1; }")
    assert "c.comp:3:14: warning: 'N' is fixed at 1" in shaderc("c.comp").err
    assert shaderc("c.comp --constant 3=8").err == ""


def test_reading_a_writeonly_buffer_passes_in_silence(shaderc):
    Path("w.comp").write_text(
        "#version 450\nlayout(binding = 0) writeonly buffer B { int b; }; void main() { b *= 2; }"
    )
    assert shaderc("w.comp").err == ""


def test_rules_name_the_includes_and_keep_the_target_as_given(shaderc):
    Path("i.frag").write_text('#version 450\n#include "i.glsl"\n')
    Path("i.glsl").write_text("void main() {}")
    assert shaderc("-M i.frag").out == "i.frag.spv: i.frag i.glsl\n"
    assert shaderc(["-M", "-MT", "$(OBJ)/x.o y.d", "e.vert"]).out == "$(OBJ)/x.o y.d: e.vert\n"
    shaderc("-E -MD -MF g.d i.frag -o p.txt")
    assert Path("g.d").read_text() == "p.txt: i.frag i.glsl\n"


@pytest.mark.parametrize("name", ["GL_EXT_bfloat16", "GL_FOO_bar", "GL_OES_texture_3D"])
def test_a_missing_extension_is_named_in_the_words_that_builds_look_for(shaderc, name):
    Path("x.comp").write_text(f"#version 450\n#extension {name} : require\nvoid main() {{}}")
    assert f"extension not supported: {name}" in shaderc("x.comp", 1).err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("e.vert e.frag", "with -c"),
        ("r.vert", "-fauto-map-locations"),
        ("r.vert -fauto-map-locations", "'First' needs layout.binding"),
        ("-x hlsl e.vert", "not supported: HLSL"),
        ("e.hlsl", "not supported: HLSL"),
        ("e.vert -fhlsl-offsets", "not supported: HLSL"),
        ("e.spvasm", "not supported: SPIR-V"),
        ("-fshader-stage=rgen e.vert", "not supported: ray tracing"),
        ("-fshader-stage=mesh e.vert", "not supported: mesh"),
        ("e.vert -flimit-file x", "not supported: -flimit"),
        ("e.vert -S -mfmt=c", "-mfmt is for binary"),
        ("e.vert -fubo-binding-base", "takes a number"),
        ("e.vert -fubo-binding-base pixel 1", "no stage 'pixel'"),
        ("e.vert --target-env=vulkan9", "vulkan9"),
        ("e.vert --nothing", "unrecognized"),
    ],
)
def test_refusals_name_their_cause(shaderc, line, message):
    assert re.search(message, shaderc(line, 1).err)
    assert not Path("a.spv").exists()
