"""`verify` on scalars of other widths than 32 bits."""

import pytest

import glslc
from glslc.tools.verifier import Reason
from tests.tools.verifier.test_soundness import fragment, verify

SIZED = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"


def kernel(type, body, **options):
    text = f"""#version 450\n{SIZED}
        layout(local_size_x = 16) in;
        layout(std430) buffer In {{ uint8_t tag; {type} a[]; }};
        layout(std430) buffer Out {{ {type} b[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {body} }}"""
    return glslc.compile(text, "comp", **options)


@pytest.mark.parametrize("type", ["int8_t", "uint16_t", "float16_t", "int64_t", "double"])
def test_neighbouring_scalars_neither_race_nor_differ(type):
    result = verify(kernel(type, "b[i] = a[i] * a[i] - a[i];"), effort=0.25)
    assert result.ok and result.overlapping and not result.set_aside


@pytest.mark.parametrize(
    ("type", "body", "rule", "problem"),
    [
        ("int8_t", "max(abs(a[i]), int8_t(0))", "(imax (iabs a) 0) -> (iabs a)", "0, but is -128"),
        ("int64_t", "max(abs(a[i]), 0l)", "(imax (iabs a) 0) -> (iabs a)", f"0, but is {-(2**63)}"),
        ("float16_t", "a[i] + 0.0hf", "(fadd a 0.0) -> a", "should be"),
        ("double", "a[i] + 0.0lf", "(fadd a 0.0) -> a", "should be"),
    ],
)
def test_a_difference_is_shown_in_its_type_and_replays(tmp_path, type, body, rule, problem):
    (finding,) = glslc.verify(
        kernel(type, f"b[i] = {body};", rewrites=[rule]), save=tmp_path
    ).findings
    assert finding.problem.startswith("`b[") and problem in finding.problem
    assert verify(finding.reproducer).findings[0].problem == finding.problem


def test_steering_finds_a_64_bit_value():
    result = verify(kernel("uint64_t", "if (a[0] * 3ul + 1ul == 0x123456789ABCul) b[i] = 1ul;"))
    assert result.ok and result.branches_reached == result.branches_total == 2


def test_the_bits_of_a_computed_half_nan_are_set_aside():
    result = verify(fragment("r = float16BitsToInt16(float16_t(x) * float16_t(y));", SIZED))
    assert result.ok and result.set_aside[Reason.NAN_BITS]


def test_a_reproducer_keeps_mediump(tmp_path):
    shader = fragment("mediump float m = x; c.x = m;", mediump=16, rewrites=["(fround16 a) -> a"])
    (finding,) = glslc.verify(shader, save=tmp_path).findings
    assert verify(finding.reproducer).findings[0].rule == "(fround16 a) -> a"
