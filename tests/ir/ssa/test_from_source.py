"""The SSA passes as a shader's author meets them: in `stats`, in remarks and in values."""

import numpy as np
import pytest

import glslc
from tests.bits import assert_same_bits

HEAD = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
in float x, y; uniform float u; uniform int n; layout(r32f) uniform image2D picture; out float o;
"""
ROWS = {"x": np.float32([0, 1, 0.25, 2, -1, np.nan]), "y": np.float32([0, 0, 1, 3, -0.0, 1])}


def compiled(body, **options):
    return glslc.compile(f"{HEAD}void main() {{\n{body}\n}}", "frag", validate=True, **options)


def assert_same_values(body):
    results = [compiled(body, opt=opt).run(ROWS, {"u": 0.5, "n": 3})["o"] for opt in (0, 2)]
    assert_same_bits(*results)


@pytest.mark.parametrize(
    "body",
    [
        "if (x > 0.5) o = 0.5 < x ? sin(y) : cos(y);",
        "bool c = x > 0.5; if (c) return; o = c ? cos(y) : sin(y);",
        "if (x > 0.5 && y > 0.5) o = y > 0.5 ? sin(y) : cos(y);",
        "if (x > 0.5 || y > 0.5) o = 1.0; else o = y > 0.5 ? cos(y) : sin(y);",
        "bool c = x > 0.5, both = c && y > 0.5; if (!c) o = both ? cos(y) : sin(y);",
        "int k = int(x); switch (k) { case 1: o = k < 2 ? sin(y) : cos(y); }",
        "for (int i = 0; i < n; i++) { if (o > x) break; o += o > x ? cos(y) : sin(y); }",
    ],
)
def test_if_condition_removes_an_arm_that_cannot_run(body):
    assert "cos" not in compiled(body).stats["ops"]
    assert "cos" in compiled(body, disable=["if-condition"]).stats["ops"]
    assert_same_values(body)


def test_a_transcendental_of_a_value_that_becomes_constant_is_folded():
    body = "float t = 1.5; o = x * sin(t) + pow(t, t);"
    assert compiled(body).stats["ops"].keys().isdisjoint({"sin", "pow"})
    assert_same_values(body)


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ("float v = u; if (y > 0.0) v = sin(u);", "divergent because of `y`"),
        ("float v = 0.0; while (v < x) v += u;", "divergent because of `x`"),
        ("float a[4]; a[int(y)] = u; float v = a[n];", "divergent because of `y`"),
        ("float v = subgroupInclusiveAdd(u);", "divergent because of `subgroupInclusiveAdd`"),
        ("float v = imageLoad(picture, ivec2(x)).r;", "divergent because of `x`"),
        ("float v = imageLoad(picture, ivec2(n)).r;", "uniform, so it needs no mask"),
    ],
)
def test_a_remark_traces_divergence_to_its_source(body, verdict):
    remarks = compiled(f"{body}\nif (v > 0.5) o = cos(v);").remarks
    assert remarks[-1].message == f"branch is {verdict}"
