"""`glslc verify`: its report, its exit status and its reproducers."""

import shlex
from pathlib import Path

import pytest

from glslc.cli import main

WRONG = "(fadd a 0.0) -> a"
VERTEX = "#version 330\nin vec4 p; out float x;\nvoid main() { gl_Position = p; x = p.x; }\n"
FRAGMENT = """#version 330
uniform int mode;
uniform sampler2D map;
in float x;
out vec4 c;
void main() {
    c = texelFetch(map, ivec2(0), 0);
    if (mode == MODE)
        c.y = x + 0.0;
    c.y = 1.0 / c.y;
}
"""
PLUGIN = """
from glslc.plugin import rewrite, ssa_pass

@ssa_pass("hasty")
def hasty(code, context):
    return rewrite(code, context, lambda _, v: v.operands[0] if v.op.name == "fadd" else None)
"""


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.vert").write_text(VERTEX)
    Path("a.frag").write_text(FRAGMENT)

    def run(*arguments):
        status = main(["verify", *arguments])
        return status, capsys.readouterr().out

    return run


def reproduce(verify, report):
    return verify(*shlex.split(report.partition("reproduce with: ")[2])[2:])


def test_a_pass_says_how_much_was_checked_and_writes_nothing(verify):
    status, report = verify("a.frag", "-DMODE=48611")
    assert status == 0
    assert report.startswith("PASS a.frag: ")
    assert report.endswith(" invocations, 2 of 2 branches reached\n")
    assert len(list(Path().iterdir())) == 2


def test_a_difference_shows_the_rule_the_line_the_input_and_the_ir(verify):
    status, report = verify("a.frag", "-DMODE=48611", "--rewrite", WRONG)
    assert status == 1
    assert f"a.frag:9:15: error: --rewrite '{WRONG}' changed the result" in report
    assert "`c.y` should be inf, but is -inf" in report
    assert "c.y = x + 0.0;" in report and "mode = 48611\n" in report and "x = -0.0\n" in report
    before, after = report.partition("IR before:")[2].split("IR after:")
    assert "fadd" in before and "fadd" not in after


@pytest.mark.parametrize("files", [["a.frag"], ["a.vert", "a.frag", "--link"]])
def test_a_reproducer_needs_nothing_else(verify, files):
    _, report = verify(*files, "-DMODE=7", "--rewrite", WRONG, "--target", "gles2")
    Path("a.frag").unlink()
    status, again = reproduce(verify, report)
    assert status == 1
    assert again.splitlines()[1:] == report.splitlines()[1:-1]


def test_a_plugin_is_blamed_and_only_the_command_loads_it(verify):
    Path("hasty.py").write_text(PLUGIN)
    _, report = verify("a.frag", "-DMODE=7", "--plugin", "hasty.py", "--save", "found")
    assert "error: pass 'hasty' of plugin" in report
    assert reproduce(verify, report)[0] == 1
    assert verify(str(next(Path("found").iterdir())))[0] == 0


def test_a_difference_is_still_shown_if_its_reproducer_cannot_be_saved(verify):
    status, report = verify("a.frag", "-DMODE=7", "--rewrite", WRONG, "--save", "a.vert")
    assert status == 1
    assert "cannot save a reproducer in a.vert" in report and "changed the result" in report


def test_a_refusal_by_the_system_during_the_search_leaves_the_shader_unchecked(verify, monkeypatch):
    def refuse(*_):
        raise OSError(12, "Cannot allocate memory")

    monkeypatch.setattr("glslc.tools.verifier.runners.jit", refuse)
    status, report = verify("a.vert")
    assert status == 1
    assert report.startswith("UNCHECKED a.vert: ") and "Cannot allocate memory" in report


def test_a_folder_is_linked_by_name_and_shared_among_workers(verify):
    Path("b.vert").write_text(VERTEX)
    Path("c.shader_test").write_text(
        "[vertex shader passthrough]\n[fragment shader]\nvoid main() { gl_FragColor = vec4(1); }\n"
    )
    status, report = verify(".", "--link", "-DMODE=1", "-j", "2")
    names = [line.partition(":")[0] for line in report.splitlines()]
    assert (status, names) == (0, ["PASS a.vert + a.frag", "PASS b.vert", "PASS c.shader_test"])


def test_a_shader_that_does_not_compile_spoils_no_other(verify):
    status, report = verify("a.frag", "a.vert")
    assert status == 1
    assert report.startswith("FAIL a.frag: it does not compile\nPASS a.vert")


@pytest.mark.parametrize("flags", [["none.frag"], ["a.vert", "--seed=-1"], ["a.vert", "-j0"]])
def test_bad_usage(verify, flags):
    assert verify(*flags) == (2, "")
