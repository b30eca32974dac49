"""`glslc FILE.ssa`, and the tests of passes that pytest collects."""

import re

import pytest

from glslc.cli import main

TEXT = """stage vert
@a = in[1] readonly
@r = out[1]
%x = load.i32 @a+0
%y = imul %x, 8
store @r+0, %y
"""
MATRICES = """#version 450
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer B { float data[]; };
#define M(use) coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUse##use>
void main() {
    M(A) a;
    coopMatLoad(a, data, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
    M(Accumulator) c = coopMatMulAdd(a, M(B)(2.0), M(Accumulator)(1.0));
    coopMatStore(c, data, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
}"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *flags, name="a.ssa"):
        (tmp_path / name).write_bytes(text.encode())
        return main([name, *flags]), *capsys.readouterr()

    return run


def test_only_the_named_passes_run(run):
    assert "imul" in run(TEXT, "--passes", "simplify,dead-code")[1]
    assert "ishl %0, 3" in run(TEXT, "--passes", "mul-immediate")[1]
    assert "ishl %0, 3" in run(TEXT)[1]


def test_text_from_windows_and_two_stages_are_read(run):
    status, out, _ = run("\ufeff" + (TEXT * 2).replace("\n", "\r\n").rstrip(), "--emit=stats")
    assert (status, run(TEXT * 2)[1]) == (0, run(TEXT)[1] * 2)
    assert '"ishl": 1' in out


def test_generated_builtins_travel_in_the_text(run):
    text = run(MATRICES, "--emit=ssa", "-o", "-", name="a.comp")[1]
    assert '\nbuiltin "' in text
    assert run(text, "--passes=")[1] == re.sub(r"  ;.*", "", text)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("imul", "imull", "a.ssa:5:1: error: unknown op 'imull'"),
        ("%x, 8", "%x", "a.ssa:5:1: error: imul takes 2 operands, not 1"),
        ("load.i32", "load", "a.ssa:4:1: error: load needs a type"),
        ("imul %x, 8", "call.f32 <sin(float)> %x", "a.ssa:5:1: error: call.f32 takes (f32)"),
        ("imul %x, 8", "call.f32 <sine(float)> %x", "unknown built-in <sine(float)>"),
        ("out[1]", "temporary[999999999]", "a.ssa:3:1: error: @r is past the limit of 1 MB"),
        ("out[1]", 'out[1]\nbuiltin "int"', "a.ssa:4:1: error: this is not a built-in"),
        (TEXT, "", "a.ssa:1:1: error: expected a line such as 'stage frag'"),
    ],
)
def test_bad_text_is_refused_at_its_line(run, old, new, message):
    status, _, err = run(TEXT.replace(old, new))
    assert status == 1
    assert message in err


@pytest.mark.parametrize("flag", ["--passes=unroll", "--passes=nope", "--emit=glsl"])
def test_what_needs_more_than_the_text_is_refused(run, flag):
    status, _, err = run(TEXT, flag)
    assert status == 2
    assert "SSA text" in err


def test_pytest_checks_both_the_text_and_the_values(pytester):
    pytester.makefile(
        ".ssa",
        right=f"; passes: mul-immediate\n{TEXT}; ----\n",
        wrong=f"; passes: simplify\n; rewrite: (imul a 8) -> (ishl a 2)\n{TEXT}; ----\n",
        output=TEXT,
    )
    flags = "-p", "glslc.pytest_plugin"
    pytester.runpytest(*flags).assert_outcomes(failed=2)
    pytester.runpytest(*flags, "--glsl-update-passes").assert_outcomes(passed=1, failed=1)
    result = pytester.runpytest(*flags)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["@r+0 was 0x*, and is now 0x* on the interpreter", "  @a = 0x*"])
