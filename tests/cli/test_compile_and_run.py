"""`glslc FILE` and `glslc run`, through `main`."""

import io
import json
import subprocess
import sys
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np
import pytest
from PIL import Image

FILES = {
    "a.vert": "#version 330\nin vec2 p; uniform float k; out vec2 v; out float one;\n"
    "void main() { v = p * k; one = 1.0; gl_Position = vec4(p, 0, 1); }",
    "a.frag": "#version 330\nin vec2 v; in float one; out vec4 c;\n"
    "void main() { c = vec4(v, one, 1); }",
    "bad.frag": "void main() {\n  gl_FragColor = 1.0;\n}",
    "copy.frag": "uniform sampler2D t; uniform vec2 resolution;\n"
    "void main() { gl_FragColor = texture2D(t, gl_FragCoord.xy / resolution); }",
    "twice.comp": "#version 450\nlayout(local_size_x = 2) in; readonly buffer In { int a[]; };\n"
    "buffer Out { int b[]; }; void main() { uint i = gl_GlobalInvocationID.x; b[i] = 2 * a[i]; }",
    "uses.frag": '#include "my lib.glsl"\n'
    "void main() { gl_FragColor = vec4(LEVEL EMPTY + half_); }",
    "lib/my lib.glsl": "const float half_ = 0.5;",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lib").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)


def test_compiling_is_silent_and_writes_beside_the_user(glslc):
    assert glslc("a.vert -O2 a.frag -c -g") == ("", "")
    assert "define void @shader" in Path("a.vert.ll").read_text()
    assert Path("a.frag.ll").exists()


def test_writing_llvm_ir_does_not_load_llvm():
    code = "import sys, glslc.cli as c; c.main(['a.vert']); sys.exit('llvmlite' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    assert Path("a.vert.ll").exists()


def test_an_error_points_at_its_place_and_writes_nothing(glslc):
    Path("bad.frag.ll").write_text("old")
    lines = glslc("a.vert bad.frag", 1).err.splitlines()
    assert lines[0].startswith("bad.frag:2:18: error: ")
    assert lines[1:3] == ["    2 |   gl_FragColor = 1.0;", "      |                  ^~~"]
    assert Path("bad.frag.ll").read_text() == "old"
    assert not Path("a.vert.ll").exists()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no input files"),
        ("none.vert", "cannot read none.vert"),
        ("a.vert -fshader-stage=mesh", "not supported: mesh"),
        ("a.vert a.frag --link --emit obj -o x.o", "-o names one file"),
        ("a.vert -E -o a.vert", "would be overwritten"),
        ("run twice.comp --groups nan", "X,Y,Z"),
        ("run twice.comp", "give it with --buffer"),
        ("run copy.frag", "give it with --texture"),
        ("run a.vert a.frag --input p=0,0", "with --count"),
        ("a.vert -o a.vert", "would be overwritten"),
        ("a.vert -o nowhere/a.ll", "cannot write"),
        ("a.vert a.frag -o x.ll", "-o names one file"),
        ("a.vert --link", "a vertex and a fragment"),
        ("a.vert --disable nothing", "no pass 'nothing'"),
        ("run a.frag --size 3", "WIDTHxHEIGHT"),
        ("run a.vert --input p=1,2,3", "2 at a time"),
        ("run a.vert --input p=1,x", "'x' is not a number"),
        ("run a.vert --input p=1,2 -o x.npy", "Use .npz"),
        ("run copy.frag --texture t=a.vert", "cannot read a.vert"),
    ],
)
def test_bad_usage_is_status_2_with_its_cause(glslc, line, message):
    assert message in glslc(line, 2).err


def test_defines_includes_and_dependencies(glslc):
    assert "vec4(2.0+half_)" in glslc("uses.frag -E -Ilib -DLEVEL=2.0 -DEMPTY").out.replace(" ", "")
    glslc("uses.frag -I lib -D LEVEL=2.0 -DEMPTY -MD -o out.ll")
    assert Path("out.ll.d").read_text() == "out.ll: uses.frag lib/my\\ lib.glsl\n"


def test_only_compiling_needs_the_stage(glslc):
    Path("plain.glsl").write_text("void main() {}")
    assert "main" in glslc("plain.glsl -E").out
    assert "plain.glsl:1:6: error: cannot tell which stage" in glslc("plain.glsl", 1).err


def test_standard_input_and_output(glslc, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(FILES["a.frag"].encode())))
    assert glslc("- -fshader-stage=fragment --emit ssa -o -").out.startswith("stage frag\n")


def test_linked_stats_are_one_json_object(glslc):
    stats = json.loads(glslc("a.vert a.frag --link --emit stats -o -").out)
    assert (stats["vertex"]["outputs"], stats["fragment"]["inputs"]) == (2, 2)


def test_warnings_can_be_silenced_or_made_errors(glslc):
    Path("w.frag").write_text("#extension GL_NO_such : enable\nvoid main() {}")
    assert "w.frag:1:12: warning:" in glslc("w.frag").err
    assert glslc("w.frag -w").err == ""
    assert "w.frag:1:12: error:" in glslc("w.frag -Werror", 1).err


def test_passes_are_listed_and_dumped(glslc):
    names = [line.split()[0] for line in glslc("--list-passes").out.splitlines()]
    assert names.index("force-unroll") < names.index("if-condition") < names.index("divergence")
    assert glslc("a.frag --print-after divergence").err.startswith("; after divergence\nstage frag")


def test_run_prints_a_table(glslc):
    assert glslc("run a.vert -u k=0.5 --input p=1,2 --input p=3,-4").out.splitlines() == [
        "row  v         one  gl_Position",
        "0    0.5 1.0   1.0  1.0 2.0 0.0 1.0",
        "1    1.5 -2.0  1.0  3.0 -4.0 0.0 1.0",
    ]


def test_a_picture_comes_out_as_upright_as_it_went_in(glslc):
    pixels = np.random.default_rng(0).integers(0, 256, (2, 4, 4), np.uint8)
    Image.fromarray(pixels).save("in.png")
    glslc("run copy.frag --size 4x2 --texture t=in.png -o out.PNG")
    np.testing.assert_array_equal(np.array(Image.open("out.PNG")), pixels)
    glslc("run copy.frag --size 4x2 --texture t=in.png -o out.npy")
    np.testing.assert_allclose(np.load("out.npy"), pixels[::-1] / 255, atol=1e-6)


def test_run_saves_the_buffers_that_were_written(glslc):
    np.save("in.npy", np.arange(4, dtype="i4"))
    glslc("run twice.comp --groups 2,1,1 --buffer In=in.npy --buffer Out=in.npy -o out.npz")
    assert np.load("out.npz")["Out"].tolist() == [0, 2, 4, 6]
    assert np.load("in.npy").tolist() == [0, 1, 2, 3]


def test_run_draws_with_two_stages(glslc):
    glslc("run a.vert a.frag -u k=1 --input p=-1,-1,3,-1,-1,3 --size 2x2 -o out.npy")
    assert np.load("out.npy")[1, 0].tolist() == [-0.5, 0.5, 1, 1]


def test_a_usage_error_is_one_line(glslc):
    assert glslc("a.vert -Wall", 2).err.splitlines() == [
        "glslc: error: unrecognized arguments: -Wall (see glslc --help)"
    ]


def test_a_stage_flag_is_for_the_files_after_it(glslc):
    Path("v.glsl").write_text(FILES["a.vert"])
    Path("f.glsl").write_text(FILES["a.frag"])
    line = "twice.comp -fshader-stage=vert v.glsl -fshader-stage frag f.glsl --emit ssa -o -"
    stages = [each for each in glslc(line).out.splitlines() if each.startswith("stage")]
    assert [each.split()[1] for each in stages] == ["comp", "vert", "frag"]


def test_the_rule_alone_needs_no_compile(glslc):
    assert glslc("uses.frag -Ilib -M").out == "uses.frag.ll: uses.frag lib/my\\ lib.glsl\n"
    assert glslc("bad.frag -MM -MT all").out == "all: bad.frag\n"


def test_linked_stages_share_one_llvm_module(glslc):
    glslc("a.frag a.vert --link -o both.ll -MD")
    assert Path("both.ll.d").read_text() == "both.ll: a.frag a.vert\n"
    module = llvm.parse_assembly(Path("both.ll").read_text())
    module.verify()
    assert {f.name for f in module.functions if not f.is_declaration} == {"vertex", "fragment"}


def test_numbers_are_read_as_glsl_spells_them(glslc):
    out = glslc("run a.vert -u k=2.f --input p=0xf,3u --input p=-1e-0F,inf").out
    assert [line.split()[1:3] for line in out.splitlines()[1:]] == [
        ["30.0", "6.0"],
        ["-2.0", "inf"],
    ]


@pytest.mark.parametrize("before", ["", "a.vert --input p=-1,-1,3,-1,-1,3"])
def test_an_archive_holds_every_colour_output(glslc, before):
    Path("two.frag").write_text(
        "#version 330\nout vec4 a, b; void main() { a = vec4(1); b = vec4(gl_FragCoord.x); }"
    )
    glslc(f"run {before} two.frag --size 2x1 -o out.npz")
    found = {name: image[0, :, 0].tolist() for name, image in np.load("out.npz").items()}
    assert found == {"a": [1, 1], "b": [0.5, 1.5]}


def test_run_joins_the_sources_of_one_stage(glslc):
    Path("main.frag").write_text("float f(); void main() { gl_FragColor = vec4(f()); }")
    Path("f.frag").write_text("#version 110\nfloat f() { return 7.0; }")
    assert glslc("run main.frag f.frag").out.split()[-4:] == ["7.0"] * 4


def test_a_size_makes_the_image_that_a_compute_shader_writes(glslc):
    Path("paint.comp").write_text(
        "#version 450\nlayout(local_size_x = 2) in; layout(rgba8) uniform image2D image;\n"
        "void main() { imageStore(image, ivec2(gl_GlobalInvocationID), vec4(1, 0, 0, 1)); }"
    )
    assert "not enough memory" in glslc("run paint.comp --size 999999999x999999999", 2).err
    glslc("run paint.comp --size 2x2 -o out.png")
    assert np.array(Image.open("out.png"))[..., 0].tolist() == [[0, 0], [255, 255]]


def test_a_folder_is_searched_in_any_letter_case(glslc):
    Path("lib/A.SHADER_TEST").write_text(
        "[require]\nGLSL >= 1.10\n[fragment shader]\nvoid main() { gl_FragColor = vec4(1); }\n"
        "[test]\ndraw rect -1 -1 2 2\nprobe all rgba 1 1 1 1\n"
    )
    assert glslc("test lib").out == "PASS lib/A.SHADER_TEST\n"


@pytest.mark.parametrize("shape", [b"(4,   ", b"(400000000000000000000,)"])
def test_a_damaged_array_is_named(glslc, shape):
    np.save("in.npy", np.zeros(4))
    Path("in.npy").write_bytes(Path("in.npy").read_bytes().replace(b"(4,)", shape))
    assert "cannot read in.npy" in glslc("run a.vert --input p=in.npy", 2).err


def test_records_are_not_joined_to_numbers(glslc):
    np.save("in.npy", np.zeros(2, [("x", "f4")]))
    assert "plain numbers" in glslc("run a.vert --input p=in.npy --input p=1,2", 2).err


def test_endless_nesting_in_a_file_is_an_error(glslc):
    Path("deep.toml").write_text("a = " + "[" * 100_000)
    Path("deep.repro.json").write_text("[" * 100_000)
    assert "deep.toml" in glslc("a.vert --target deep.toml", 2).err
    assert "nesting too deep" in glslc("verify deep.repro.json", 1).out


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_a_loop_of_links_is_a_file_that_cannot_be_read(glslc):
    Path("lib/loop.frag").symlink_to("loop.frag")
    assert "cannot load plugin" in glslc("a.vert --plugin lib/loop.frag", 2).err
    assert "cannot read lib/loop.frag" in glslc("report a.vert lib --baseline=-O1 -j1").out


def test_64_bit_numbers_on_the_command_line_are_exact(glslc):
    Path("wide.vert").write_text(
        "#version 450\n#extension GL_ARB_gpu_shader_int64 : require\n"
        "in uint64_t a; uniform double d; out uint64_t b; out double e;\n"
        "void main() { b = a + 1ul; e = d; }"
    )
    glslc("run wide.vert --input a=18446744073709551613,1ul --uniform d=0.1lf -o out.npz")
    with np.load("out.npz") as saved:
        assert (saved["b"].tolist(), saved["e"].tolist()) == ([2**64 - 2, 2], [0.1, 0.1])
