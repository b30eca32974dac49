import json

import pytest

import glslc
from glslc.cli import main
from glslc.debug.coverage import Coverage

LIBRARY = """float ramp(float x) {
    if (x < 0.0)
        return 0.0;
    return x > 1.0 ? 1.0 : x;
}
float unused(float x, int n) {
    return x;
}
"""
SHADER = """#version 450
#include "ramp.glsl"
out vec4 color;
void main() {
    float sum = 0.0;
    for (int i = 0; i < int(gl_FragCoord.y); i++)
        sum += ramp(gl_FragCoord.x);
    color = vec4(sum / (gl_FragCoord.x - 3.5));
}
"""


@pytest.fixture
def shader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "ramp.glsl").write_text(LIBRARY)
    (tmp_path / "a.frag").write_text(SHADER)
    return glslc.load("a.frag")


def test_a_trace_lists_the_lines_of_one_pixel(shader):
    with glslc.Trace(0, 1) as trace:
        shader.render((3, 3))
    assert [(step.line, step.values) for step in trace.steps[:-1]] == [
        (4, {}),
        (5, {"sum": 0}),
        (6, {"i": 0, "condition": True}),
        (7, {}),
        (1, {"x": 0.5}),
        (2, {"condition": False}),
        (4, {"condition": False, "return": 0.5}),
        (7, {"sum": 0.5}),
        (6, {"i": 1, "condition": False}),
    ]
    assert str(trace).endswith(
        "// color = vec4(-0.16666667, -0.16666667, -0.16666667, -0.16666667)\n"
    )


def test_the_command_traces_and_checks(shader, capsys):
    assert main(["run", "a.frag", "--size", "4x2", "--trace", "3,1", "--check"]) == 1
    out, err = capsys.readouterr()
    assert "// sum = 1.0" in out and err.startswith("a.frag:8:")
    assert main(["run", "a.frag", "--size", "2x2", "--trace", "3,1"]) == 2
    assert main(["run", "a.frag", "--size", "2x2", "--check"]) == 0


def test_coverage_counts_invocations_in_each_file(shader, tmp_path):
    with Coverage() as coverage:
        image = shader.render((3, 2))
    assert image.tobytes() == shader.render((3, 2)).tobytes()
    file = coverage.files[str(tmp_path / "ramp.glsl")]
    assert file.lines == {1: 3, 2: 3, 3: 0, 4: 3, 6: 0, 7: 0}
    assert coverage.table().splitlines() == [
        "File       Lines  Branches  Cover  Missing",
        "a.frag       5/5       2/2   100%",
        "ramp.glsl    3/6       3/4    60%  2 never true, 3, 6-7",
        "TOTAL       8/11       5/6    76%",
    ]


def test_coverage_merges_across_processes_into_lcov(shader, tmp_path):
    total = Coverage()
    for x in -1.0, 0.5:
        with Coverage() as part:
            glslc.load("ramp.glsl").call("ramp", x)
        total.merge(json.loads(json.dumps(part.export())))
    expected = """
        FN:1,ramp(float) FNDA:2,ramp(float) FN:6,unused(float;int) FNDA:0,unused(float;int)
        FNF:2 FNH:1 BRDA:2,0,0,1 BRDA:2,0,1,1 BRDA:4,0,0,0 BRDA:4,0,1,1 BRF:4 BRH:3
        DA:1,2 DA:2,2 DA:3,1 DA:4,1 DA:6,0 DA:7,0 LF:6 LH:4 end_of_record"""
    assert total.lcov().splitlines() == ["TN:", f"SF:{tmp_path / 'ramp.glsl'}", *expected.split()]


def test_a_shader_that_never_runs_can_be_included(shader):
    coverage = Coverage()
    coverage.include(shader)
    assert (len(coverage.files), coverage.percent) == (2, 0)
