"""A reproducer replays on another machine, with none of the files that it was made from."""

import json
import shutil
from pathlib import Path

import pytest

import glslc
from glslc.cli import main

STORED = Path(__file__).parents[2] / "stored"
WRONG = "(fadd a 0.0) -> a"
HEAD = "#version 450\nin float x; out float y;\n"
MAIN = "void main() { y = 1.0 / (x + 0.0); }\n"
PLUGIN = """
from glslc.plugin import rewrite, ssa_pass

@ssa_pass("hasty")
def hasty(code, context):
    return rewrite(code, context, lambda _, v: v.operands[0] if v.op.name == "fadd" else None)
"""


@pytest.fixture
def carry(tmp_path, monkeypatch):
    """Verify in a folder of files, delete it, and give the finding and its reproducer elsewhere."""
    server, laptop = tmp_path / "server", tmp_path / "laptop"
    (server / "work").mkdir(parents=True)
    laptop.mkdir()
    monkeypatch.chdir(server / "work")

    def run(files, *sources, **options):
        for name, text in files.items():
            (server / name).parent.mkdir(parents=True, exist_ok=True)
            (server / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        paths = [server / name for name in sources]
        (finding,) = glslc.verify(*paths, save=laptop, effort=0.25, **options).findings
        monkeypatch.chdir(laptop)
        shutil.rmtree(server)
        assert tmp_path.name not in finding.reproducer.read_text()
        return finding, finding.reproducer

    return run


def replayed(path, **options):
    (finding,) = glslc.verify(path, **options).findings
    return finding


def assert_replays(finding, path):
    again = replayed(path)
    assert (again.problem, again.inputs) == (finding.problem, finding.inputs)
    assert again.location[1:] == finding.location[1:]
    return again


def test_nested_includes_of_one_name_and_any_encoding_travel_with_it(carry):
    files = {
        "src/a.frag": HEAD
        + '#include "util.h"\n#include <util.h>\n#define AGAIN "../src/util.h"\n#include AGAIN\n'
        + "void main() { y = inverse_of(plus(x)) * TWO; }",
        "src/util.h": b"\xef\xbb\xbf#pragma once\r\n// caf\xe9\r\nconst float TWO = 2.0;",
        "lib/util.h": '#include "deep/util.h"\nfloat inverse_of(float a) { return 1.0 / a; }\n',
        "lib/deep/util.h": "// 水\nfloat plus(float a) { return a + 0.0; }\n",
    }
    finding, path = carry(files, "src/a.frag", include_dirs=["../lib"], rewrites=[WRONG])
    Path("util.h").write_text("#error a file of the laptop was read")
    assert assert_replays(finding, path).location[:2] == ("3/util.h", 2)


def test_a_file_without_a_guard_is_read_each_time(carry):
    twice = '#define N one\n#include "f.h"\n#undef N\n#define N two\n#include "f.h"\n'
    files = {
        "work/a.frag": HEAD + twice + "void main() { y = 1.0 / one(two(x)); }",
        "work/f.h": "float N(float a) { return a + 0.0; }",
    }
    again = assert_replays(*carry(files, "work/a.frag", rewrites=[WRONG]))
    assert again.location.file == "f.h"


def test_linked_stages_keep_their_own_includes(carry):
    files = {
        "v/a.vert": '#version 450\n#include "io.h"\nvoid main() { x = p; }',
        "v/io.h": "in float p; out float x;",
        "f/a.frag": '#version 450\n#include "io.h"\n' + MAIN,
        "f/io.h": "flat in float x; out float y;",
    }
    assert_replays(*carry(files, "v/a.vert", "f/a.frag", rewrites=[WRONG]))


def test_its_target_file_and_textures_travel_with_it(carry):
    files = {
        "a.frag": HEAD + "uniform sampler2D t; void main() { y = texture(t, vec2(x)).r * 3.0; }",
        "work/chip.toml": "max_unroll = 3",
    }
    finding, path = carry(files, "a.frag", target="chip.toml", rewrites=["(fmul a 3.0) -> a"])
    assert_replays(finding, path)
    assert json.loads(path.read_text())["target"]["max_unroll"] == 3


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("toy.frag", "void mainImage(out vec4 c, vec2 p) { c = vec4(1.0 / (iTime + 0.0)); }"),
        ("library.glsl", "float f(float a) { return 1.0 / (a + 0.0); }"),
        ("a.SHADER_TEST", f"[fragment shader]\n{HEAD}{MAIN}"),
    ],
)
def test_every_kind_of_source_replays(carry, name, text):
    assert_replays(*carry({name: text}, name, rewrites=[WRONG]))


def test_it_names_its_plugin_and_takes_it_from_anywhere(carry):
    files = {"a.frag": HEAD + MAIN, "hasty.py": PLUGIN}
    _, path = carry(files, "a.frag", plugins=["../hasty.py"])
    assert "replayed without the plugin hasty.py" in str(glslc.verify(path))
    Path("renamed.py").write_text(PLUGIN)
    result = glslc.verify(path, plugins=["renamed.py"])
    assert result.findings[0].culprit == "hasty" and not result.notes


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("format", [1, 2])
def test_it_opens_as_windows_saves_it(tmp_path, capsys, encoding, format):
    text = (STORED / f"format-{format}.repro.json").read_text()
    paths = [tmp_path / "A.REPRO.JSON", tmp_path / "A.REPRO (1).JSON"]
    for path in paths:
        path.write_text(text, encoding, newline="\r\n")
    assert main(["verify", "--link", *map(str, paths)]) == 1
    assert capsys.readouterr().out.count("changed the result") == 2


def test_format_1_also_looks_for_its_includes_where_it_is_told(tmp_path):
    content = json.loads((STORED / "format-1.repro.json").read_text())
    source = content["stages"][0][0]
    source["text"] = source["text"].replace("uniform int mode;", '#include "mode.h"')
    (path := tmp_path / "a.repro.json").write_text(json.dumps(content))
    (tmp_path / "mode.h").write_text("uniform int mode;")
    assert replayed(path, include_dirs=[tmp_path]).inputs["mode"] == "7"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "its format is 3, and this glslc reads 1 to 2: upgrade glslc"),
        ({"format": "2"}, "'2' should be of type int"),
        ({"memory": []}, "does not fit its shader"),
        ({"memory": [["in", "x", ["not base 64!"]]]}, "is not a reproducer"),
        ({"handles": []}, "textures do not fit"),
        ({"handles": [["map", 0, [1 << 40, 0, 0, 0]]]}, "is not a reproducer"),
        ({"extent": [1 << 20, 1, 1]}, "is not a reproducer"),
        ({"stages": 3}, "is not a reproducer"),
        ({"stages": []}, "is not a reproducer"),
        ({"stages": [[{}]]}, "it lacks 'settings'"),
        ({"target": {"name": "a", "max_unroll": "many"}}, "'many' should be of type int"),
        ({"opt": 7}, "is not a reproducer"),
    ],
    ids=str,
)
def test_a_damaged_or_newer_one_is_refused(tmp_path, change, message):
    content = json.loads((STORED / "format-2.repro.json").read_text())
    (path := tmp_path / "a.repro.json").write_text(json.dumps(content | change))
    with pytest.raises(glslc.UsageError, match=message):
        glslc.verify(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", ":1:1: bad JSON"),
        (b'{"format": 2, "sta', ":1:15: bad JSON"),
        (b"\xff\x00\xfe", " is not UTF-8"),
        (b"[]", " is not a reproducer"),
        (b"{}", " is not a reproducer"),
    ],
)
def test_what_is_no_reproducer_is_refused(tmp_path, data, message):
    (path := tmp_path / "a.repro.json").write_bytes(data)
    with pytest.raises(glslc.UsageError, match=rf"a\.repro\.json{message}"):
        glslc.verify(path)
