"""Fast math changes results once, and in the same way for every level, engine and tool."""

import pickle

import numpy as np
import pytest

import glslc
from glslc.compiler.pipeline import LIBRARY
from glslc.ir.ops import F32
from glslc.ir.ssa.rules import inexact
from glslc.ir.ssa.rules.evaluate import evaluate
from glslc.ir.ssa.rules.language import parse_checked

X = np.random.default_rng(0).uniform(0.1, 4, 16).astype(np.float32)
FRAGILE = """#version 330
in float x; out float o; uniform int n = 2;
float scaled(float v, vec2 by) { return dot(vec2(v / 3.0, x), by); }
void main() {
    float sum = 0.0;
    for (int i = 0; i < 3; i++) sum += (x + float(i) * 1e3) * 0.1 * 0.7;
    if (n > 1) sum = mix(sum, pow(x, 3.0), 0.3);
    o = scaled(sum, vec2(0.7, 0.0)) + ((x + 1e6) - 1e6);
}"""


def fast(body, functions="", **options):
    source = f"#version 450\nin float x; out float o; {functions}\nvoid main() {{ {body} }}"
    return glslc.compile(source, "vert", fast_math=True, validate=True, **options)


def bits(shader, **options):
    return shader.run({"x": X}, **options)["o"].view(np.uint32).tolist()


@pytest.mark.parametrize("text", inexact.RULES)
def test_an_inexact_rule_holds_for_ordinary_numbers(text):
    rule, rng = parse_checked(text), np.random.default_rng(0)
    _, kinds, pattern, replacement, condition = next(rule.typings())
    names = {
        name: rng.uniform(0.5, 2, 64).astype(np.float32) if kind is F32 else rng.random(64) < 0.5
        for name, kind in kinds.items()
    }
    names["z"] = np.zeros(64, np.float32)
    assert rule.inexact
    assert condition is None or evaluate(condition, names, LIBRARY).all()
    old, new = (evaluate(side, names, LIBRARY) for side in (pattern, replacement))
    assert np.allclose(old, new, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("o = x * 0.0;", {}),
        ("float y = x * 2.0; vec2 v = vec2(y, 0.0); o = v.x * 3.0 + v.y;", {"fmul": 1}),
        ("o = pow(x, 5.0);", {"fmul": 3}),
        ("o = mix(x, 2.0, step(0.5, x));", {"flt": 1, "bcsel": 1}),
        ("o = x * 1e-30 * 1e-30;", {"fmul": 2}),
        ("precise float y = x * 2.0 * 3.0 + 0.0; o = y;", {"fmul": 2, "fadd": 1}),
        ("float y = x / 3.0; precise float z = y; o = z;", {"fdiv": 1}),
    ],
)
def test_what_is_left(body, left):
    found = fast(body).stats["ops"]
    assert {name: n for name, n in found.items() if name not in ("load", "store")} == left


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("float k = 0.0; if (x > 1.0) k = 2.0; o = x * k;", np.where(X > 1, 2 * X, 0)),
        ("float k = 0.0; for (int i = 0; i < 2; i++) { o = x * k; k = 2.0; }", 2 * X),
        ("float k = 0.0; two(k); o = x * k;", 2 * X),
        ("g = 0.0; set(); o = x * g;", 2 * X),
        ("vec2 v = vec2(0.0); v[int(x > 0.0)] = 2.0; o = x * v.y;", 2 * X),
        ("float k = 0.0; modf(2.5, k); o = x * k;", 2 * X),
        ("float a = sin(x), b = a * 2.0; a = 0.0; o = b * 4.0 + a;", 8 * np.sin(X)),
        ("float a = x; o = a * 2.0 * (a = 4.0);", 8 * X),
    ],
)
def test_a_variable_is_followed_only_until_it_may_change(body, expected):
    functions = "float g; void two(out float k) { k = 2.0; } void set() { g = 2.0; }"
    found = fast(body, functions, opt=0).run({"x": X}, engine="interpreter")["o"]
    assert np.allclose(found, expected, atol=1e-5)


def test_the_bits_differ_from_exact_ones_but_never_among_themselves():
    def compiled(source=FRAGILE, **options):
        return glslc.compile(source, "vert", **options)

    shader = compiled(fast_math=True)
    others = [compiled(fast_math=True, opt=opt) for opt in (0, 1)]
    others += [compiled(fast_math=True, target="gles2", disable=["algebraic"])]
    others += [pickle.loads(pickle.dumps(shader)), compiled(shader.emit("glsl"))]
    wanted = bits(shader)
    assert wanted != bits(compiled(), engine="interpreter")
    assert bits(shader, check=True) == wanted
    for other in others:
        assert bits(other, engine="interpreter") == wanted


def test_an_added_inexact_rule_is_applied_at_every_level():
    shader = fast("o = sin(x);", rewrites=["~(sin a) -> a"], opt=0)
    assert bits(shader, engine="interpreter") == X.view(np.uint32).tolist()


def test_verify_passes_and_tells_a_fragile_shader_from_a_sound_one():
    sound, fragile = (
        glslc.verify(fast(f"o = {value};"), effort=0.1, save=None)
        for value in ("x / 3.0", "(x + 1e6) - 1e6")
    )
    assert sound.ok and fragile.ok
    assert 0 < sound.fast_math.error < 2e-7
    assert 0.01 < fragile.fast_math.error <= 2**-5  # Half the spacing of floats near a million.
    assert "the largest error from fast math is 0.03" in str(fragile)
