"""Outputs never replace what a command read, and keep what the user set up around them."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

FILES = {
    "a.frag": '#version 450\n#include "inc.glsl"\nlayout(std140) uniform B { float f; };\n'
    "out vec4 c; void main() { c = vec4(g(f)); }",
    "inc.glsl": "float g(float x) { return x; }",
    "b.frag": '#include "b.frag.glsl"\nvoid main() {}',
    "b.frag.glsl": "const int unused = 1;",
    "copy.frag": "uniform sampler2D t; void main() { gl_FragColor = texture2D(t, vec2(0)); }",
    "k.frag": "uniform vec4 k; void main() { gl_FragColor = k; }",
    "host.h": '#include "types.h"\nstruct B { real f; };\n',
    "types.h": "typedef float real;\n",
    "target.toml": "max_unroll = 4",
    "plugin.py": "from glslc.plugin import ssa_pass\nopen('table.txt').close()\n"
    "@ssa_pass('nothing')\ndef nothing(code, context): return False",
    "table.txt": "read by the plugin",
    "old.ll": "old",
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, devices and a shell")


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    Image.new("RGB", (1, 1), "red").save("in.png")
    np.save("in.npy", np.ones(4, "f4"))


def contents():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def shell(line):
    command = f'glslc() {{ "$0" -m glslc "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", command, sys.executable], capture_output=True, text=True)


@pytest.mark.parametrize(
    "line",
    [
        "a.frag -o ./a.frag",
        "a.frag --emit glsl -o inc.glsl",
        "a.frag -E -o inc.glsl",
        "a.frag -M -MF inc.glsl",
        "a.frag -o old.ll -MF inc.glsl",
        "b.frag --emit glsl",
        "a.frag --target target.toml -o target.toml",
        "a.frag --plugin plugin.py -o plugin.py",
        "a.frag --plugin plugin.py -o table.txt",
        "a.frag -o new.ll -MF ./new.ll",
        "a.frag -o old.ll -MF ./old.ll",
        "layout a.frag --header -o a.frag",
        "layout a.frag --against host.h -o host.h",
        "layout a.frag --against host.h -o types.h",
        "layout a.frag --against host.h --header -o host.h",
        "layout a.frag --against host.h --header -o types.h",
        "run copy.frag --size 1x1 --texture t=in.png -o in.png",
        "run k.frag -u k=in.npy -o in.npy",
    ],
)
def test_overwriting_is_refused_before_anything_is_written(glslc, line):
    before = contents()
    assert "would be overwritten" in glslc(line, 2).err
    assert contents() == before


@posix
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_to_an_input_is_that_input(glslc, link):
    link("inc.glsl", "a.frag.ll")
    assert "it is the input inc.glsl" in glslc("a.frag", 2).err
    assert Path("inc.glsl").read_text() == FILES["inc.glsl"]


@posix
def test_a_dangling_link_to_another_output_is_that_output(glslc):
    Path("new.ll.d").symlink_to("new.ll")
    assert "two outputs" in glslc("a.frag -o new.ll -MD", 2).err


@posix
@pytest.mark.parametrize(
    "line",
    [
        "glslc - -fshader-stage=frag -o k.frag < k.frag",
        "glslc k.frag -o - >> k.frag",
        "glslc k.frag -o - -MF old.ll >> old.ll",
    ],
)
def test_redirected_streams_count_as_their_files(line):
    before = contents()
    assert "would be overwritten" in shell(line).stderr
    assert contents() == before


@pytest.mark.parametrize("rule", ["nowhere/a.d", "nowhere/../inc.glsl", ".", "new/"])
def test_one_unwritable_output_leaves_the_others_alone(glslc, rule):
    before = contents()
    assert f"cannot write {rule}" in glslc(f"a.frag -o old.ll -MF {rule}", 2).err
    assert contents() == before


def test_what_one_command_read_another_may_write(glslc):
    glslc("a.frag --target target.toml")
    glslc("a.frag -E -o target.toml")
    assert "main" in Path("target.toml").read_text()


@posix
@pytest.mark.parametrize("mode", [0o600, 0o755])
def test_an_output_keeps_its_mode(glslc, mode):
    Path("old.ll").chmod(mode)
    glslc("a.frag -o old.ll")
    assert stat.S_IMODE(Path("old.ll").stat().st_mode) == mode


@posix
@pytest.mark.parametrize(
    ("link", "file"), [(os.symlink, "old.ll"), (os.symlink, "new.ll"), (os.link, "old.ll")]
)
def test_an_output_is_written_through_a_link(glslc, link, file):
    link(file, "link.ll")
    glslc("a.frag -o link.ll")
    assert Path("link.ll").samefile(file)
    assert "@shader" in Path(file).read_text()


@posix
def test_a_loop_of_links_is_an_error(glslc):
    Path("loop").symlink_to("loop")
    assert "cannot write loop" in glslc("a.frag -o loop", 2).err


@posix
def test_a_fifo_is_written_and_stays(glslc):
    os.mkfifo("fifo")
    with os.fdopen(os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        glslc(f"k.frag -o {os.devnull} -MT all -MF fifo")
        assert reader.read() == "all: k.frag\n"
    assert Path("fifo").is_fifo()


@posix
def test_open_descriptors_are_appended_to():
    shell("glslc k.frag -E -o /dev/stdout >> old.ll; glslc k.frag -M -MF /dev/fd/3 3>> old.ll")
    text = Path("old.ll").read_text()
    assert text.startswith("old") and "main" in text and text.endswith("k.frag.ll: k.frag\n")


def test_an_edited_reproducer_is_kept(glslc):
    Path("sum.frag").write_text("uniform vec4 k, m; void main() { gl_FragColor = k + m; }")
    line = ["verify", "sum.frag", "--rewrite", "(fadd a b) -> (fsub a b)", "--effort", "0.1"]
    glslc(line, 1)
    glslc(line, 1)
    (saved,) = Path().glob("*.repro.json")
    original = saved.read_text()
    saved.write_text("edited")
    glslc(line, 1)
    assert {path.read_text() for path in Path().glob("*.repro.json")} == {"edited", original}
