"""Programs with geometry and tessellation shaders, with a wrong link pass at each boundary."""

from itertools import pairwise
from pathlib import Path

import pytest

import glslc
from glslc.cli import main

SOURCES = {
    "vert": """in float x; in int n; out float a, spare; out int mode;
        void main() { gl_Position = vec4(x); a = x * 2.0; spare = x; mode = n * 3; }""",
    "tesc": """layout(vertices = 3) out; in float a[]; in int mode[];
        out float b[]; out int kind[]; patch out float middle;
        void main() {
            b[gl_InvocationID] = a[gl_InvocationID] + a[gl_PatchVerticesIn - 1];
            kind[gl_InvocationID] = mode[1] + 1;
            barrier();
            if (gl_InvocationID == 0) middle = b[1] - b[2];
            gl_TessLevelOuter[0] = 4.0;
        }""",
    "tese": """layout(triangles) in; in float b[]; in int kind[]; patch in float middle;
        out float c, one; out int sort;
        void main() { c = b[2] * gl_TessCoord.x + middle; one = 1.0; sort = kind[0] - 5; }""",
    "geom": """layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        in float c[], one[]; in int sort[]; out float d, two; flat out int last;
        void main() {
            if (sort[0] % 4 == 1) return;
            for (int i = 0; i < 3; i++) {
                gl_Position = vec4(one[i]); d = c[i]; two = 2.0; last = sort[i]; EmitVertex();
            }
        }""",
    "frag": """in float d, two; flat in int last; out vec4 colour;
        void main() { colour = vec4(d, two, 0, 1); if (last == 30002) colour.z = 1.0; }""",
}
PLUGIN = """
from glslc.ir.ops import LOAD
from glslc.plugin import link_pass

@link_pass("wrong")
def wrong(linked, context):
    if linked.consumer.stage == {consumer!r}:
        {body}
    return False
"""
UNROUTE = "linked.varyings = [each for each in linked.varyings if each.input != {!r}]"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stage, text in SOURCES.items():
        Path(f"a.{stage}").write_text(f"#version 450\n{text}\n")
    return [f"a.{stage}" for stage in SOURCES]


def plugin(consumer, body):
    Path("wrong.py").write_text(PLUGIN.format(consumer=consumer, body=body))
    return "wrong.py"


def test_a_branch_of_the_last_stage_is_reached_through_all_the_others(files):
    result = glslc.verify(*files, save=None)
    assert result
    assert result.branches_reached == result.branches_total
    assert not +result.set_aside


@pytest.mark.parametrize("pair", list(pairwise(SOURCES)), ids="+".join)
def test_a_part_of_a_pipeline_verifies(pair):
    assert glslc.verify(*[f"a.{stage}" for stage in pair], effort=0.1, save=None)


@pytest.mark.parametrize(
    ("consumer", "lost"),
    [("tesc", "a"), ("tese", "b"), ("tese", "middle"), ("geom", "c"), ("frag", "d")],
)
def test_a_varying_that_is_lost_at_any_boundary_is_blamed_and_replays(files, consumer, lost):
    plugins = [plugin(consumer, UNROUTE.format(lost))]
    (finding,) = glslc.verify(*files, plugins=plugins).findings
    assert finding.culprit == "wrong"
    assert finding.problem.startswith("`colour.x` should be")
    (again,) = glslc.verify(finding.reproducer, plugins=plugins).findings
    assert (again.culprit, again.problem) == (finding.culprit, finding.problem)
    assert glslc.verify(finding.reproducer)


def test_a_constant_is_wrongly_given_to_a_control_shader_past_the_end_of_its_patch():
    Path("a.vert").write_text("#version 450\nout float a; void main() { a = 1.0; }")
    Path("a.tesc").write_text("""#version 450
        layout(vertices = 1) out; in float a[]; void main() { gl_TessLevelOuter[0] = a[20]; }""")
    body = (
        "[v.replace_with(linked.consumer.constant(v.type, 0x3F800000))"
        " for v in linked.consumer.instructions() if v.op is LOAD and v.memory.name == 'a']"
    )
    (finding,) = glslc.verify("a.vert", "a.tesc", plugins=[plugin("tesc", body)]).findings
    assert finding.problem == "`gl_TessLevelOuter[0]` should be 0.0, but is 1.0"
    assert int(finding.inputs["the patch's size"]) <= 20


def test_only_the_emitted_vertex_that_a_wrong_pass_spoils_need_differ():
    Path("a.geom").write_text("""#version 450
        layout(points) in; layout(points, max_vertices = 12) out; flat out int last;
        void main() { for (int i = 0; i < 12; i++) { last = i == 7 ? 1 : 0; EmitVertex(); } }""")
    Path("a.frag").write_text(
        "#version 450\nflat in int last; out int r; void main() { r = last; }"
    )
    plugins = [plugin("frag", UNROUTE.format("last"))]
    (finding,) = glslc.verify("a.geom", "a.frag", plugins=plugins).findings
    assert finding.problem == "`r` should be 1, but is 0"


@pytest.mark.parametrize("room", [0, 1])
def test_a_fragment_shader_does_not_run_where_nothing_was_emitted(room):
    """There it would see zeros without linking, and the constant with it."""
    Path("a.geom").write_text(f"""#version 450
        layout(points) in; layout(points, max_vertices = {room}) out; flat out int k;
        uniform bool shown; void main() {{ k = 7; if (shown) EmitVertex(); }}""")
    Path("a.frag").write_text("""#version 450
        flat in int k; out int r; buffer Sum { int sum; };
        void main() { r = k; atomicAdd(sum, k); }""")
    assert glslc.verify("a.geom", "a.frag", effort=0.25)


def test_a_stage_whose_layout_is_in_another_source_is_not_passed_unchecked():
    shader = glslc.compile("#version 450\nvoid main() { EmitVertex(); }", "geom")
    assert "UNCHECKED" in (verdict := str(glslc.verify(shader)))
    assert "needs a layout" in verdict


def test_the_command_links_all_the_stages_in_a_folder(capsys):
    assert main(["verify", ".", "--link", "--effort", "0.1"]) == 0
    assert capsys.readouterr().out.startswith("PASS a.vert + a.tesc + a.tese + a.geom + a.frag")


def reduced(files, capsys, *flags, **options):
    (finding,) = glslc.verify(*files, **options).findings
    assert main(["reduce", str(finding.reproducer), "-o", "small.json", *flags]) == 0
    options.pop("rewrites", None)
    (again,) = glslc.verify("small.json", **options).findings
    assert again.headline == finding.headline
    return capsys.readouterr().out


def test_reducing_keeps_only_the_two_stages_at_a_wrong_boundary(files, capsys):
    wrong = plugin("tese", UNROUTE.format("middle"))
    source = reduced(files, capsys, "--plugin", wrong, plugins=[wrong])
    assert [line for line in source.splitlines() if "//" in line] == ["// a.tesc", "// a.tese"]
    assert "kind" not in source


def test_reducing_leaves_a_control_shader_by_itself(capsys):
    Path("a.tesc").write_text("""#version 450
        layout(vertices = 2) out; in float a[]; patch out float b;
        void main() { b = a[0] - a[1]; }""")
    source = reduced(["a.vert", "a.tesc"], capsys, rewrites=["(fsub a b) -> (fsub b a)"])
    assert source.count("#version") == 1
    assert "vertices" in source
