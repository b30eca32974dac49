"""The text form, and the validator behind its parser."""

import re
from pathlib import Path

import pytest

import glslc
from glslc.ir.ssa.printer import print_code

SHADERS = sorted((Path(__file__).parents[3] / "benchmarks/shaders").iterdir())
HEAD = "stage vert\n@a = in[2] readonly\n@r = out[1]\n@t = temporary[4]\n%x = load.i32 @a+0\n"


@pytest.mark.parametrize("opt", [0, 2])
@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_text_parses_back_to_the_same_text(ssa, path, opt):
    text = glslc.load(path, opt=opt, validate=True).emit("ssa")
    assert print_code(ssa.parse(text)) == re.sub(r"  ;.*", "", text)


def test_text_names_values_and_marks_the_uniform_ones():
    source = "uniform float k; attribute vec2 p; void main() { float twice = k + k;"
    text = glslc.compile(source + "gl_Position = vec4(p.y * twice); }", "vert").emit("ssa")
    assert re.search(r"= fadd %\d+, %\d+  ; twice, uniform\n", text)
    assert re.search(r"= load.f32 @p\+1\n", text)


@pytest.mark.parametrize(
    "literal", ["-0.0", "1e-45", "3.4028235e+38", "f0xff800000", "f0x7f800001"]
)
def test_float_constants_keep_their_bits(ssa, literal):
    assert f"store @r+0, {literal}\n" in print_code(ssa.parse(f"{HEAD}store @r+0, {literal}"))


@pytest.mark.parametrize(
    ("body", "line", "cause"),
    [
        ("%y = fadd %x, 1.0", 6, r"takes \(f32, f32\), not \(i32, f32\)"),
        ("%y = iadd %x, %z", 6, "unknown name '%z'"),
        ("%x = ineg %x", 6, "defined twice"),
        ("if %x {\n}", 6, r"takes \(bool\)"),
        ("if true {\n%y = ineg %x\n}\nstore @r+0, %y", 9, "where that is not defined"),
        ("loop {\n%y = ineg %x\nbreak\n}\nstore @r+0, %y", 10, "where that is not defined"),
        ("loop {\nbreak\n%y = ineg %x\n}", 7, "not last"),
        ("break", 6, "outside a loop"),
        ("if true {\n} -> (\n%p = phi.i32 %x\n)", 8, "2 operands"),
        ("store @t+1[%x < 4 * 1], %x", 6, "can reach outside"),
        ("store @a+0, %x", 6, "read-only"),
        ("if true {\nstore @r+0, %x\n}", 7, "at the top level"),
        ("if true {", 6, "expected '}'"),
    ],
)
def test_broken_ssa_is_refused_at_its_line(ssa, body, line, cause):
    with pytest.raises(glslc.CompileError, match=cause) as caught:
        ssa.parse(HEAD + body)
    assert caught.value.diagnostics[0].line == line
