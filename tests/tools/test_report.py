"""`glslc report` on a small folder whose figures can be counted by hand."""

import json
from pathlib import Path

import pytest

from glslc.cli import main
from glslc.tools.report import programs_under

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugins" / "reciprocal.py"
LOOP = """#version 450
in float x; out float y;
void main() { float s = x; for (int i = 0; i < %d; i++) s *= x; y = s; }
"""
VERTEX = "#version 450\nin float p; out float a, b, c; void main() { a = p; b = p; c = 1.0; }\n"
FRAGMENT = "#version 450\nin float a, b, c; out float y; void main() { y = a / 4.0 + b * c; }\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    files = {
        "short.frag": LOOP % 2,
        "deep/long.frag": LOOP % 20,
        "pair.vert": VERTEX,
        "pair.frag": FRAGMENT,
        "broken.frag": "void main() { x = 1; }",
        "shape.mesh": "",
        "script.shader_test": f"[vertex shader]\n{VERTEX}[fragment shader]\n{FRAGMENT}",
        "notes.txt": "",
    }
    (tmp_path / "deep").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report(folder, capsys):
    def run(*arguments):
        assert main(["report", "--json", "-j1", *arguments]) == 0
        output = capsys.readouterr()
        assert output.err == ""
        return json.loads(output.out)

    return run


def test_link_is_accepted_and_changes_nothing(report):
    assert (
        report(".", "--link", "--baseline=--link")["programs"]
        == report(".", "--baseline=")["programs"]
    )


def test_totals_and_movers(report):
    metrics = report(".", "--baseline=--disable unroll")["metrics"]
    assert metrics["loops"]["total"] == {"before": 2, "after": 0}
    # The loop is a load, a compare, a multiply, an add and a store.
    instructions = metrics["instructions"]
    assert instructions["affected"] == {"before": 10, "after": 26}
    assert (instructions["helped"], instructions["hurt"]) == (1, 1)
    assert instructions["most_helped"] == [{"files": ["short.frag"], "before": 5, "after": 4}]
    assert instructions["most_hurt"] == [{"files": ["deep/long.frag"], "before": 5, "after": 22}]


@pytest.mark.parametrize("paths", [["pair.frag", "pair.vert"], ["script.shader_test"]])
def test_stages_are_linked(report, paths):
    [program] = report(*paths, "--baseline", "--disable link-varyings")["programs"]
    assert (program["before"]["varyings"], program["after"]["varyings"]) == (3, 1)


def test_failures_are_listed_and_the_rest_is_compared(report):
    found = report(".", "--baseline", "-O1", "--target", "gles2")
    assert (found["format"], found["baseline"], found["flags"]) == (1, "-O1", "--target gles2")
    assert len(found["programs"]) == 4
    broken, shape = found["failed"]
    assert broken["reason"].startswith("broken.frag:1:15: ")
    assert shape["reason"].endswith("not supported: mesh shaders")


def test_workers_get_plugins_and_rules_and_give_the_same_report(report):
    flags = [".", "--baseline=", f"--plugin={EXAMPLE}", "--rewrite=(fmul a 0.25) -> a"]
    alone = report(*flags)
    assert alone["metrics"]["instructions"]["helped"] == 2
    assert report(*flags, "-j", "2") == alone


def test_as_text(folder, capsys):
    assert main(["report", "short.frag", "broken.frag", "--baseline=-O1", "-j1"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[2:8] == [
        "programs: 1 compared, 1 failed",
        "",
        "total instructions in shared programs: 5 -> 4 (-20.00%)",
        "instructions in affected programs: 5 -> 4 (-20.00%)",
        "helped: 1, hurt: 0",
        "  helped  short.frag: 5 -> 4 (-20.00%)",
    ]
    assert lines[-1].startswith("failed broken.frag: broken.frag:1:15: ")


def test_it_fails_if_nothing_could_be_compared(folder):
    assert main(["report", "broken.frag", "--baseline=-O1"]) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone", "--baseline=-O1"], "there is no file or folder gone"),
        ([".", "--baseline=--fast"], "in --baseline: --fast is not a compile flag"),
        ([".", "--baseline=--disable it"], "in --baseline: there is no pass 'it'"),
        ([".", "--baseline=-D'X"], "in --baseline: No closing quotation"),
    ],
)
def test_bad_usage(folder, capsys, arguments, message):
    assert main(["report", *arguments]) == 2
    assert message in capsys.readouterr().err


def test_only_one_vertex_and_one_fragment_shader_of_a_stem_make_a_pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        "a.FS.glsl",
        "a.vs.glsl",
        "a.comp",
        "b.1.vert",
        "b.2.frag",
        "c.vs",
        "c.vert",
        "c.fs",
    ]:
        Path(name).touch()
    assert sorted(programs_under([".", "a.comp"])) == [
        ("a.comp",), ("a.vs.glsl", "a.FS.glsl"), ("b.1.vert",), ("b.2.frag",),
        ("c.fs",), ("c.vert",), ("c.vs",),
    ]  # fmt: skip
