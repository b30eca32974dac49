"""The IR before a pass, and a diff for each pass that changes it."""

import re

import pytest

import glslc
from glslc.cli import main

SOURCE = "#version 450\nin ivec2 a; out int n; void main() { n = a.x * 8 + a.y; }"


def test_the_input_of_a_pass_is_printed_before_its_output(capsys):
    glslc.compile(SOURCE, "vert", print_before="mul-immediate", print_after=["mul-immediate"])
    before, after = capsys.readouterr().err.split("; after mul-immediate\n")
    assert before.startswith("; before mul-immediate\nstage vert\n")
    assert ("imul" in before, "imul" in after) == (True, False)


def test_a_diff_holds_only_the_lines_that_changed(tmp_path, capsys):
    (tmp_path / "a.vert").write_text(SOURCE)
    assert main([str(tmp_path / "a.vert"), "--print-changed", "--emit=ssa", "-o", "-"]) == 0
    printed = capsys.readouterr().err
    assert "if-condition" not in printed
    changes = printed.partition("--- before mul-immediate\n+++ after mul-immediate\n")[2]
    assert re.findall(r"^([-+])%\d+ = (\w+)", changes, re.M) == [
        ("-", "imul"), ("+", "ishl"), ("-", "iadd"), ("+", "iadd"),
    ]  # fmt: skip


def test_an_unknown_pass_is_refused():
    with pytest.raises(glslc.UsageError, match="there is no pass 'nope'"):
        glslc.compile(SOURCE, "vert", print_before=["nope"])
