"""What editors, hooks and scripts use: -fsyntax-only, JSON messages, --watch and reflect."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

GOOD = """#version 450
layout(local_size_x = 8) in;
layout(binding = 1, std430) buffer Data { float first; vec4 rest[]; };
void main() { first = -sin(SCALE * 2.0) + vec2(1).x; }
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.comp").write_text(GOOD)
    Path("engine.glsl").write_text("const float SCALE = 1.5;")


def test_a_syntax_check_writes_nothing_and_loads_neither_numpy_nor_llvm():
    script = (
        "import sys, glslc.cli; print(glslc.cli.main(), {'numpy', 'llvmlite'} & {*sys.modules})"
    )
    words = ["-fsyntax-only", "-include", "engine.glsl", "a.comp"]
    assert subprocess.check_output([sys.executable, "-c", script, *words]).split() == [
        b"0",
        b"set()",
    ]
    assert sorted(path.name for path in Path().iterdir()) == ["a.comp", "engine.glsl"]


@pytest.mark.parametrize("kind", ["llvm", "spirv"])
def test_compiling_plain_arithmetic_does_without_numpy(kind):
    script = "import sys, glslc.cli; print(glslc.cli.main(), 'numpy' in sys.modules)"
    Path("b.frag").write_text(
        "#version 450\nlayout(location = 0) out vec4 c;"
        "void main() { c = floor(sin(gl_FragCoord) / 4.0); if (c.x < 0.5) discard; }"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, "b.frag", "--emit", kind])
    assert printed.split() == [b"0", b"False"]


def test_messages_are_one_json_array(glslc):
    def messages(line, status):
        return json.loads(glslc(f"-fsyntax-only -fdiagnostics-format=json {line}", status).err)

    assert messages("-DSCALE=1.0 a.comp", 0) == []
    (error,) = messages("a.comp", 1)
    assert list(error.values())[:6] == ["a.comp", 4, 28, 5, "error", "'SCALE' is not declared"]
    for line, cause in ("gone.comp", "cannot read gone.comp"), ("--wrong", "unrecognized"):
        (error,) = messages(line, 2)
        assert error["file"] is None and error["message"].startswith(cause)


def test_reflect_describes_blocks_and_the_workgroup(glslc):
    found = json.loads(glslc("reflect a.comp -include engine.glsl").out)
    block = found["blocks"]["Data"]
    assert found["workgroup_size"] == [8, 1, 1]
    assert (block["binding"], block["storage"], block["packing"]) == (1, "buffer", "std430")
    assert block["members"]["rest"] == {"type": "vec4[]", "offset": 16}


def test_watch_follows_an_include_from_before_it_exists(glslc, monkeypatch):
    Path("b.vert").write_text('#include "lib/k.glsl"\nvoid main() { gl_Position = vec4(K); }')
    edits = ["#define K 2.0", "#define K 30.0"]

    def watch(*folders, **_):
        yield set()  # Nothing has changed yet, so this must not run the command.
        if not edits:
            raise KeyboardInterrupt
        Path("lib").mkdir(exist_ok=True)
        Path("lib/k.glsl").write_text(edits.pop(0))
        yield set()

    monkeypatch.setattr(pytest.importorskip("watchfiles"), "watch", watch)
    out, err = glslc("run b.vert --count 1 --engine interpreter --watch", 130)
    assert [line.split()[1] for line in out.splitlines()[1::2]] == ["2.0", "30.0"]
    assert "failed; watching 1 file\n" in err and err.count("done; watching 2 files") == 2


def test_watch_names_its_extra(glslc, monkeypatch):
    monkeypatch.setitem(sys.modules, "watchfiles", None)
    assert "glslc[watch]" in glslc("a.comp --watch", 2).err


def test_the_documented_problem_matcher_reads_a_message(glslc):
    page = (Path(__file__).parents[2] / "docs/editors.md").read_text(encoding="utf-8")
    (task,) = json.loads(re.search(r"```json\n(.*?)```", page, re.S)[1])["tasks"]
    found = re.findall(task["problemMatcher"]["pattern"]["regexp"], glslc("a.comp", 1).err, re.M)
    assert found == [("a.comp", "4", "28", "error", "'SCALE' is not declared")]


def test_run_skips_unknown_uniforms_on_request(glslc):
    Path("c.vert").write_text("uniform float k; void main() { gl_Position = vec4(k); }")
    line = "run c.vert --count 1 --engine interpreter -u k=2 -u fog=true"
    assert "2.0 2.0" in glslc(f"{line} --ignore-unknown").out
    assert "no uniform 'fog'" in glslc(line, 2).err


def test_compiling_a_shader_that_samples_imports_no_slow_library():
    Path("t.frag").write_text(
        "uniform sampler2D s; varying vec2 p; void main() { gl_FragColor = texture2D(s, p); }"
    )
    script = "import sys, glslc.cli; print(glslc.cli.main(), *sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, "t.frag"], capture_output=True, text=True)
    status, *modules = done.stdout.split()
    slow = {"numpy", "llvmlite", "dataclasses"}
    if sys.version_info[:2] == (3, 14):  # Its argparse imports this one itself.
        slow.remove("dataclasses")
    assert status == "0" and slow.isdisjoint(modules)
