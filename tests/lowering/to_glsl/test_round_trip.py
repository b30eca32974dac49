"""The GLSL compiles again, to the same bits."""

import shutil
import subprocess
from pathlib import Path

import pytest

import glslc
from tests.bits import assert_same_bits
from tests.generator.shaders import generate, sources
from tests.lowering.to_glsl.recompiling import compare, sources_of

SHADERS = sorted(Path(__file__).with_name("shaders").iterdir())
SETTINGS = [{"opt": 0}, {"target": "cpu"}, {"target": "gles2"}]


def assert_round_trips(*shaders):
    invocations, mismatch = compare(shaders, sources_of(shaders))
    assert invocations and not mismatch


@pytest.mark.parametrize("options", SETTINGS, ids=str)
@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_shaders_keep_their_results(path, options):
    assert_round_trips(glslc.load(path, **options))


@pytest.mark.parametrize("seed", range(6))
def test_random_shaders_keep_their_results(seed):
    stages = sources(generate(seed)).items()
    assert_round_trips(
        *[glslc.compile(text, stage, **SETTINGS[seed % 3]) for stage, text in stages]
    )


def test_the_comparison_notices_swapped_operands():
    source = "#version 450\nin float a, b; out float o; void main() { o = min(a, b); }"
    _, mismatch = compare([glslc.compile(source, "frag")], [source.replace("(a, b)", "(b, a)")])
    assert mismatch


@pytest.mark.skipif(not shutil.which("glslangValidator"), reason="needs glslang")
@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_glslang_accepts_it(path, tmp_path):
    (tmp_path / path.name).write_text(glslc.load(path).emit("glsl"))
    command = ["glslangValidator", "-V" if path.stem == "vulkan" else "-l", path.name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


SKIPS = [f"o = o * 0.5 + x; if (x < {n}.0 + 0.1 * o) continue;" for n in range(210)]
DEEP = {
    "sum": "o = " + " + ".join(f"x * {n}.5" for n in range(1200)) + ";",
    "nested": "o = x;" + "o = 1.0 - o * x;" * 250,
    "chain": " else ".join(f"if (x < {n}.0) o = sin(x);" for n in range(210)),
    "skips": f"for (float f = 0.0; f < min(x, 3.0); f++) {{ {''.join(SKIPS)} if (o > x) break; }}",
}


@pytest.mark.parametrize("name", DEEP)
def test_deep_code_stays_within_the_limits_of_a_compiler(name):
    shader = glslc.compile(
        f"#version 450\nin float x; out float o; void main() {{ {DEEP[name]} }}", "frag"
    )
    again = glslc.compile(shader.emit("glsl"), "frag", opt=0)
    inputs = {"x": [0.25, 7.5, 150.0, 1000.0]}
    results = [each.run(inputs, engine="interpreter")["o"] for each in (shader, again)]
    assert_same_bits(*results)
