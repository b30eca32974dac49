"""Visible faults, regions, and the faults that only some shaders can have."""

import shlex
import warnings

import numpy as np
import pytest
from PIL import Image

import glslc
from glslc.cli import main
from glslc.debug import watched
from glslc.debug.watcher import Watcher

ENGINES = ["jit", "interpreter"]
HEAD = """#version 450
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
"""


@pytest.fixture(autouse=True)
def screen_small_launches(monkeypatch):
    monkeypatch.setattr(watched, "MOST_UNSCREENED", 0)


def fragment(body):
    """`x` is the column less 3, so it is negative, then zero, then positive."""
    start = "out vec4 c; void main() { float x = gl_FragCoord.x - 3.5, s = 0.0;"
    return glslc.compile(f"{HEAD}{start}\n{body}\nc = vec4(s); }}", "frag")


def findings(run, *arguments, check=True, **options):
    try:
        run(*arguments, check=check, **options)
    except glslc.CheckError as error:
        return error.findings
    return []


HIDDEN = """s += clamp(1.0 / x, 0.0, 1.0) + exp(-1.0 / abs(x)) + max(0.0, sqrt(x));
    float r = sqrt(x); s += x > 0.0 ? r : 0.0; s += mix(0.0, log(x), x > 0.0);
    float a[2]; a[int(x) & 1] = pow(x, 2.0); if (x > 0.0) s += a[int(x) & 1];
    float u; float unused = u * 2.0; int q = 7 / int(x); s += min(1.0 / 0.0, x);"""


def test_bad_values_that_nothing_shows_are_left_out_without_a_replay(monkeypatch):
    shader = fragment(HIDDEN)
    assert len(findings(shader.render, (8, 2), engine="interpreter")) == 9
    assert not findings(shader.render, (8, 2), check="visible", engine="interpreter")
    monkeypatch.delattr(Watcher, "answer")
    assert np.array_equal(shader.render((8, 2), check="visible"), shader.render((8, 2)))


def test_bad_values_that_reach_an_output_or_a_branch_are_visible():
    shader = fragment(
        """float r = sqrt(x); if (x > -2.0) s += r;
        if (log(x + 3.0) > 0.0) s += 1.0;
        float a[2]; a[int(x) & 1] = pow(x, 2.0); for (int i = 0; i < 2; i++) s += a[int(x) & 1];
        float u; if (x > 1.0) s += u; s += clamp(1.0 / x, 0.0, 1.0);
        if (x > 2.0) s += 0.0 / 0.0;"""
    )
    seen = [findings(shader.render, (8, 2), check="visible", engine=each) for each in ENGINES]
    assert seen[0] == seen[1]
    assert [(each.fault, each.invocation[0]) for each in seen[0]] == [
        ("domain", 2), ("domain", 0), ("domain", 0), ("uninitialised", 5), ("not-finite", 6),
    ]  # fmt: skip


@pytest.mark.parametrize("engine", ENGINES)
def test_a_visible_run_updates_its_buffers_once(engine):
    source = """layout(local_size_x = 4) in; layout(binding = 0) buffer B { float b[]; };
        void main() { uint i = gl_GlobalInvocationID.x; b[i] += min(1.0 / b[i], 5.0); }"""
    data, shader = np.zeros(8, np.float32), glslc.compile(HEAD + source, "comp")
    shader.dispatch(2, buffers={0: data}, check="visible", engine=engine)
    assert (data == 5).all()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("term", ["dFdx(x * x * uv.y) + v", "subgroupAdd(x * uv.y)"])
def test_a_region_has_the_bits_of_the_whole(engine, term):
    body = f"float x = gl_FragCoord.x; c = vec4({term}, uv, gl_FragCoord.y);"
    shader = glslc.compile(
        f"{HEAD}in vec2 uv; in float v; out vec4 c; void main() {{ {body} }}", "frag"
    )
    options = {"inputs": {"v": np.random.default_rng(0).random((21, 37))}, "engine": engine}
    whole = shader.render((37, 21), **options)
    for x, y, width, height in (11, 9, 5, 3), (30, 17, 7, 4), (0, 0, 37, 21), (8, 8, 0, 0):
        part = shader.render((37, 21), region=(x, y, width, height), **options)
        assert part.tobytes() == whole[y : y + height, x : x + width].tobytes()
    with pytest.raises(glslc.UsageError, match="not inside the 37x21 image"):
        shader.render((37, 21), region=(30, 0, 8, 1))


@pytest.mark.parametrize("engine", ENGINES)
def test_findings_traces_and_marks_keep_to_a_region(engine):
    shader = fragment("s = sqrt(gl_FragCoord.y - x);")
    with pytest.raises(glslc.CheckError) as caught, glslc.Trace(21, 18) as trace:
        shader.render((64, 64), region=(19, 17, 30, 9), check=True, engine=engine)
    y, x = np.mgrid[17:26, 19:49]
    assert caught.value.findings[0].invocation == (21, 17)
    assert np.array_equal(caught.value.pixels, y + 0.5 < x - 3)
    assert trace.steps[0].values["x"] == 18


@pytest.mark.parametrize(
    ("body", "faults"),
    [
        ("s = float(int(x) % 3) + float(uint(x));", ["domain", "conversion"]),
        ("s = float(int(x * 1e9)) + float(int(x * 0.0 - 2147483648.0));", ["conversion"]),
        ("if (x < 1.0) s = subgroupShuffle(x, 31u) + subgroupShuffleUp(x, 0u);", ["inactive-lane"]),
        ("s = subgroupShuffleUp(x, 1u) + subgroupShuffleXor(x, 1u);", []),
        ("const float k = sqrt(-1.0); s = k * 2.0 + float(1 << 40);", ["domain", "shift"]),
        ("float a[6 / 2] = float[](x, x, x); s = a[4 / 2] * sqrt(2.0);", []),
    ],
)
def test_other_undefined_results_are_reported(body, faults):
    shader = fragment(body)
    seen = [findings(shader.render, (8, 4), engine=engine) for engine in ENGINES]
    assert seen[0] == seen[1] and [each.fault for each in seen[0]] == faults


@pytest.mark.parametrize(
    ("body", "race"),
    [
        ("imageStore(im, p, imageLoad(im, p) + 1u); b[g & 1u].d[g / 2u] = g; k[g] = g;", ""),
        ("imageStore(im, p - 9999, uvec4(g)); imageAtomicAdd(im, ivec2(0), 1u);", ""),
        ("imageStore(im, p, imageLoad(im, p.yx));", "of image 'im'"),
        ("imageStore(im, ivec2(3, 1), uvec4(g));", "texel (3, 1) of image 'im'"),
        ("b[1].d[g / 2u] = g;", "'b[1].d[0]'"),
        ("k[0] += 1u;", "'k[0]'"),
        ("if (atomicAdd(k[1], 1u) == 3u) k[0] = g; else if (g == 99u) k[0] = 1u;", ""),
    ],
)
def test_races_on_images_block_arrays_and_coherent_buffers(body, race):
    source = f"""{HEAD}layout(local_size_x = 4) in; layout(r32ui) uniform uimage2D im;
        buffer B {{ uint d[]; }} b[2]; coherent buffer K {{ uint k[]; }};
        void main() {{ uint g = gl_GlobalInvocationID.x; ivec2 p = ivec2(g % 4u, g / 4u);
        {body} }}"""
    shader, seen = glslc.compile(source, "comp"), []
    for engine in ENGINES:
        image, *blocks, k = np.zeros((4, 4, 4), np.uint32)
        seen.append(
            findings(shader.dispatch, 4, {"im": image}, {"B": blocks, "K": k}, engine=engine)
        )
    assert seen[0] == seen[1] and bool(seen[0]) == bool(race)
    assert all(race in each.message for each in seen[0])


def test_a_uniform_that_is_not_given_warns_but_never_fails(capsys):
    source = (
        "uniform float gain, idle, set = 1.0; out vec4 c; void main() { c = vec4(gain + set); }"
    )
    shader = glslc.compile(HEAD + source, "frag")
    with pytest.warns(UserWarning, match="'gain' is read but was never given") as caught:
        shader.render((1, 1), check=True, engine="interpreter")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        shader.render((1, 1), check=True, engine="interpreter")
    assert len(caught) == 1 and "warning: uniform 'gain'" in capsys.readouterr().err


def test_the_command_line_points_at_bad_pixels(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "out vec4 c; void main() {\nc = vec4(sqrt(9.0 - gl_FragCoord.x)); }"
    (tmp_path / "a.frag").write_text(HEAD + source)
    assert main(["run", "a.frag", "--size", "12x4", "-o", "a.png"]) == 0
    warning, note = capsys.readouterr().err.splitlines()
    assert "12 pixels that are NaN or infinite; the first is (9, 0)" in warning
    assert main(shlex.split(note.partition("run: glslc ")[2])) == 1
    assert "sqrt(-0.5) is undefined" in capsys.readouterr().out
    assert main(["run", "a.frag", "--size", "12x4", "--mark", "m.png"]) == 1
    is_marked = (np.asarray(Image.open("m.png")) == (255, 0, 255)).all(axis=2)
    assert (is_marked == (np.arange(12) >= 9)).all()


def test_a_trace_on_the_command_line_runs_one_tile(tmp_path, capsys):
    source = "out vec4 c; void main() { c = gl_FragCoord; while (c.x < 900.0) c.y += 1.0; }"
    (file := tmp_path / "a.frag").write_text(HEAD + source)
    assert (
        main(["run", str(file), "--size", "1280x720", "--trace", "1000,7", "--timeout", "9"]) == 0
    )
    assert "1000.5" in capsys.readouterr().out


@pytest.mark.parametrize("mipmaps", [False, True])
def test_a_divergent_sample_is_visible_only_if_it_chooses_a_level(mipmaps):
    source = """uniform sampler2D t; in vec2 uv; out vec4 c;
        void main() { c = vec4(0); if (gl_FragCoord.x > 1.0) c = texture(t, uv); }"""
    shader = glslc.compile(HEAD + source, "frag")
    uniforms = {"t": glslc.Texture(np.ones((4, 4, 4), np.float32), mipmaps=mipmaps)}
    found = findings(shader.render, (2, 2), uniforms, check="visible", engine="interpreter")
    assert bool(found) == mipmaps
