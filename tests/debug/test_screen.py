"""Screening on the JIT gives what the interpreter alone gives."""

import random

import numpy as np
import pytest

import glslc
from glslc.debug import watched
from glslc.debug.coverage import Coverage
from glslc.debug.watcher import Watcher
from glslc.ir.interpreter import machine

# Each goes wrong only where `n` is zero.
FAULTS = [
    "s += float(6 / n);",
    "s += table[n - 1 < 0 ? 4 : 1];",
    "s += sqrt(float(n) - 0.5);",
    "s += min(1.0 / float(n) * 2.0 + 1.0, 1.0);",
    "s += float(1 << (n == 0 ? 32 : 1));",
    "float v; if (n != 0) v = 1.0; s += v;",
    "vec2 v; v.x = 1.0; for (int j = 0; j < min(n, 2); j++) v.y = 2.0; s += length(v);",
    "float a[3]; a[1] = 1.0; s += a[min(n, 1)];",
    "s += normalize(vec2(n, 0)).x;",
    "s += pow(float(n), 0.0);",
    "if (n != 0) s += dFdx(gl_FragCoord.x);",
    'assert(n != 0, "at %f", gl_FragCoord.x);',
    'if (n == 0) debugPrintfEXT("%v2f", gl_FragCoord.xy);',
    "if (n == 0) discard;",
]
PLACES = ["{ %s }", "if (p.y > 3) { %s }", "for (int i = 0; i <= p.x %% 3; i++) { %s }"]


@pytest.fixture(autouse=True)
def screen_small_launches(monkeypatch):
    monkeypatch.setattr(watched, "MOST_UNSCREENED", 0)
    monkeypatch.setattr(machine, "MAX_LANES", 512)


def planted(seed):
    rng, lines = random.Random(seed), []
    for fault in random.Random(seed // 3).sample(FAULTS, len(FAULTS))[seed % 3 :: 3]:
        lines.append(
            f"n = (p.x * {rng.randrange(1, 50)} + p.y * 45 + 1) % {rng.randrange(9, 900)};"
        )
        lines.append(rng.choice(PLACES) % fault)
    head = """#version 450
        #extension GL_GLSLC_assert : enable
        #extension GL_EXT_debug_printf : enable
        out vec4 colour; const float table[4] = float[](1., 2., 3., 4.);
        void main() { ivec2 p = ivec2(gl_FragCoord.xy); float s = 0.0; int n;"""
    return glslc.compile("\n".join([head, *lines, "colour = vec4(s); }"]), "frag", file="<planted>")


def findings(run, *arguments, **options):
    try:
        run(*arguments, check=True, **options)
    except glslc.CheckError as error:
        return error.findings
    return []


@pytest.mark.parametrize("seed", range(3))
def test_planted_faults_are_reported_as_the_interpreter_reports_them(seed, capsys):
    shader, seen = planted(seed), []
    for options in {"engine": "interpreter"}, {"threads": 1}, {"threads": 3}:
        with Coverage() as coverage, glslc.Trace(20, 21) as trace:
            found = findings(shader.render, (45, 37), **options)
        seen.append((found, coverage.files, str(trace), capsys.readouterr().out))
    assert seen[0][0] and seen[0] == seen[1] == seen[2]


def test_only_the_traced_tile_is_interpreted(monkeypatch):
    lanes, start = [], Watcher.start
    monkeypatch.setattr(Watcher, "start", lambda *a: (lanes.append(len(a[-1])), start(*a)))
    shader = glslc.compile("#version 330\nout vec4 c; void main() { c = gl_FragCoord; }", "frag")
    with glslc.Trace(150, 99) as trace:
        image = shader.render((200, 100), check=True)
    assert trace.steps[-1].values["c"][:2].tolist() == [150.5, 99.5]
    assert np.array_equal(image, shader.render((200, 100)))
    assert len(lanes) == 1 and lanes[0] <= 64


@pytest.mark.parametrize(
    ("middle", "faults"),
    [
        ("barrier();", []),
        ("if (gl_WorkGroupID.x != 29u) barrier();", ["race"]),
        ("barrier(); if (gl_WorkGroupID.x == 7u && i < 32u) barrier();", ["barrier"]),
    ],
)
def test_a_fault_in_one_workgroup_is_found_and_buffers_are_updated_once(middle, faults):
    shader = glslc.compile(
        f"""#version 450
        layout(local_size_x = 64) in; layout(binding = 0) buffer B {{ uint data[]; }};
        shared uint tile[64];
        void main() {{ uint i = gl_LocalInvocationIndex, g = gl_GlobalInvocationID.x;
            tile[i] = i; {middle}
            data[g] += min(tile[63u - i], 0u) + 1u; }}""",
        "comp",
    )
    seen = []
    for engine in "jit", "interpreter":
        data = np.zeros(64 * 32, np.uint32)
        seen.append(findings(shader.dispatch, (32, 1, 1), buffers={0: data}, engine=engine))
        assert (data == 1).all()
    assert [each.fault for each in seen[0]] == faults and seen[0] == seen[1]


@pytest.mark.parametrize("options", [{"engine": "interpreter"}, {"check": True}])
def test_a_workgroup_may_wait_for_an_earlier_one(options):
    source = """#version 450
        layout(local_size_x = 1) in; layout(binding = 0) coherent buffer B { uint next, done[]; };
        void main() { uint g = atomicAdd(next, 1u), p = 0u;
            if (g > 0u) do p = atomicAdd(done[g - 1u], 0u); while (p == 0u);
            atomicExchange(done[g], p + 1u); }"""
    data = np.zeros(5, np.uint32)
    glslc.compile(source, "comp").dispatch((4, 1, 1), buffers={0: data}, timeout=20, **options)
    assert data.tolist() == [4, 1, 2, 3, 4]


@pytest.mark.filterwarnings("ignore:uniform")
def test_a_timeout_after_a_finding_is_mentioned():
    source = (
        "#version 330\nuniform int n; out vec4 c; void main() { c = vec4(1 / n); while (n == 0); }"
    )
    with pytest.raises(glslc.CheckError, match="timed out") as caught:
        glslc.compile(source, "frag").render((2, 2), check=True, timeout=0.1)
    assert caught.value.timed_out and caught.value.findings[0].fault == "division"


@pytest.mark.parametrize(
    ("body", "races"),
    [
        ("data[g] += 1u;", False),
        ("data[g] = g; barrier(); other[g] = data[g ^ 1u]; barrier(); data[g] = 0u;", False),
        ("atomicAdd(data[0], 1u); other[g] = g;", False),
        ("data[0] = 7u;", False),
        ("data[g] = g; barrier(); other[g] = data[(g + 600u) % 1024u];", True),
        ("if (g % 1000u == 3u) data[5] = g;", True),
        ("if (g == 1023u) data[1] = 1u; else other[g] = data[1];", True),
    ],
)
def test_races_on_buffers_are_found_between_workgroups(body, races):
    source = f"""#version 450
        layout(local_size_x = 8) in; layout(binding = 0) buffer B {{ uint other[1024], data[]; }};
        void main() {{ uint g = gl_GlobalInvocationID.x; {body} }}"""
    shader = glslc.compile(source, "comp")
    screened, reference = [
        findings(shader.dispatch, (128, 1, 1), buffers={0: np.zeros(2048, "u4")}, engine=engine)
        for engine in ("jit", "interpreter")
    ]
    assert screened == reference and bool(screened) == races
    assert all(each.message.startswith("race on buffer 'data[") for each in screened)


@pytest.mark.filterwarnings("ignore:uniform")
def test_faults_are_chosen_by_name_and_allowed_by_line():
    source = """#version 330
        uniform int n; out vec4 c; void main() { c = vec4(1 / n);
        c.x = sqrt(float(n - 1));  // glslc: allow shift, domain
        c.y = log(float(n)); }"""
    shader = glslc.compile(source, "frag")

    def lines(check):
        with pytest.raises(glslc.CheckError) as caught:
            shader.render((2, 2), check=check)
        return [finding.location.line for finding in caught.value.findings]

    assert (lines(True), lines(["domain"]), lines("division")) == ([2, 4], [4], [2])
    assert shader.render((2, 2), check=["index"]).shape == (2, 2, 4)
    with pytest.raises(glslc.UsageError, match="no check 'indx'"):
        shader.render((2, 2), check=["indx"])


def test_a_trace_can_end_at_its_first_finding():
    source = """#version 330
        out vec4 c; void main() { c = vec4(0.0);
        for (int i = 2; i > -900; i--)
            c.x += float(6 / i); }"""
    with glslc.Trace(1, 1, until_finding=True) as trace:
        findings(glslc.compile(source, "frag").render, (2, 2))
    assert "6 / 0 is undefined" in str(trace).splitlines()[0]
    assert trace.steps[-1].line == 4 and len(trace.steps) < 15


@pytest.mark.parametrize(
    ("between", "partner", "races"),
    [("subgroupBarrier();", 1, False), ("subgroupBarrier();", 127, True), ("", 1, True)],
)
def test_a_subgroup_barrier_orders_only_its_subgroup(between, partner, races, monkeypatch):
    source = f"""#version 450
        #extension GL_KHR_shader_subgroup_basic : enable
        layout(local_size_x = 128) in; shared uint tile[128], seen[128];
        void main() {{ uint i = gl_LocalInvocationIndex; tile[i] = 0u; barrier(); subgroupBarrier();
            tile[i] = i; {between} seen[i] = tile[i ^ {partner}u]; }}"""
    if not races:
        monkeypatch.delattr(Watcher, "answer")  # Nothing may need a replay.
    assert bool(findings(glslc.compile(source, "comp").dispatch, (2, 1, 1))) == races


def test_a_draw_is_screened():
    vertex = "#version 330\nin vec2 at; void main() { gl_Position = vec4(at, 0, 1); }"
    fragment = "#version 330\nout vec4 c; void main() { c = vec4(sqrt(30.0 - gl_FragCoord.x)); }"
    program = glslc.link(glslc.compile(vertex, "vert"), glslc.compile(fragment, "frag"))
    triangle = {"at": np.float32([(-1, -1), (3, -1), (-1, 3)])}
    screened, reference = [
        findings(program.draw, (32, 32), triangle, engine=engine)
        for engine in ("jit", "interpreter")
    ]
    assert screened == reference and screened[0].invocation[0] == 30
