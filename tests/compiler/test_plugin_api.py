"""The public API reaches control flow, memory, calls, divergence and linked stages."""

from pathlib import Path

import pytest

import glslc
from glslc import plugin
from glslc.ir.ssa.validate import validate

EXAMPLES = Path(__file__).parents[2] / "examples" / "plugins"
HEADLINE = Path(__file__).with_name("headline_plugin.py")
OURS = ["if-condition", "link-varyings", "mul-immediate", "divergence"]
VERTEX = """#version 450
in float p; out float a, b, c;
void main() { a = p; b = p; c = 2.0; gl_Position = vec4(p); }"""
FRAGMENT = """#version 450
uniform int n; in float a, b, c; out float y; out int k;
void main() {
    bool near = a < 1.0;
    y = b * c;
    if (near) y = sin(near ? a : b + 3.0);
    for (k = 0; k < n && k < 9; k++) if (float(k) > y) break;
    k *= 5;
}"""


def test_plugins_can_stand_in_for_the_headline_passes():
    def build(**options):
        stages = [(VERTEX, "vert"), (FRAGMENT, "frag")]
        return glslc.link(*[glslc.compile(*each, target="maxwell", **options) for each in stages])

    program, ours = build(disable=OURS, plugins=[HEADLINE]), build()
    for figure in "ops", "inputs", "divergent_branches", "uniform_values":
        assert program.fragment.stats[figure] == ours.fragment.stats[figure]
    assert program.fragment.stats["ops"] != build(disable=OURS).fragment.stats["ops"]
    assert glslc.verify(program, effort=0.1, save=None).ok


def test_the_example_unswitches_a_loop_and_is_verified():
    plain = glslc.load(EXAMPLES / "blur.frag")
    shader = glslc.load(EXAMPLES / "blur.frag", plugins=[EXAMPLES / "unswitch.py"])
    assert (plain.stats["loops"], shader.stats["loops"]) == (1, 2)
    assert shader.stats["cycles"] < plain.stats["cycles"]
    assert glslc.verify(shader, effort=0.1, save=None).ok


def test_the_example_leaves_a_divergent_test_in_its_loop():
    source = (EXAMPLES / "blur.frag").read_text().replace("(is_srgb)", "(uv.x > 0.5)")
    assert glslc.compile(source, "frag", plugins=[EXAMPLES / "unswitch.py"]).stats["loops"] == 1


def test_a_cloned_break_leaves_the_same_loop_with_its_own_values(ssa):
    code = ssa.parse(
        "stage vert\n@r = out[1]\nloop (\n%i = phi.i32 0, %j\n) {\n%j = iadd %i, 1\n"
        "%c = ige %j, 5\nif %c {\nbreak\n}\n} -> (\n%e = phi.i32 %j\n)\nstore @r+0, %e"
    )
    loop, builder = code.body[0], plugin.Builder(code, plugin.PLAIN)
    (counter,), body = loop.phis, loop.body[:]
    with builder.inside(loop.body):  # Unroll it by two.
        copy_of = plugin.clone(builder, body, {counter: body[0]})
    counter.set_operands([counter.operands[0], copy_of(body[0])])
    validate(code)
    assert loop.exits[0].operands == [body[0], copy_of(body[0])]


def test_a_linking_pass_cannot_join_another_phase(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text("from glslc.plugin import *\nf = link_pass('f', after='simplify')(print)")
    with pytest.raises(glslc.UsageError, match="The linking passes are: link-varyings"):
        glslc.compile(VERTEX, "vert", plugins=[path])
