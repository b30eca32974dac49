import pytest

import glslc
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.passes.divergence import analyse_divergence
from glslc.ir.ssa.statistics import statistics

TEXT = """stage vert
@a = in[3] readonly
@u = uniform[4] readonly
@gl_Position = out[4]
@r = out[1]
%x = load.i32 @a+0
%k = load.i32 @u+0[%x < 4 * 1]
loop (
  %i = phi.i32 0, %j
) {
  %c = ige %i, %k
  if %c {
    break
  }
  %j = iadd %i, 1
} -> (
  %e = phi.i32 %i
)
%s = iadd %e, %x
store @r+0, %s
store @gl_Position+0, 0.0
"""


def test_every_figure_of_a_small_program(ssa):
    analyse_divergence(code := ssa.parse(TEXT), Context())
    assert statistics(code, Context()) == {
        "instructions": 7,
        "cycles": 63,  # An indexed load at 2, ten trips of 6, and an add.
        "ops": {"iadd": 2, "ige": 1, "load": 2, "store": 2},
        "loops": 1,
        "ifs": 1,
        "max_live": 4,  # x, k, i and c
        "uniform_values": 2,
        "divergent_values": 5,
        "divergent_branches": 1,
        "indirect_accesses": 1,
        "lowered_indirects": 0,
        "inputs": 1,
        "outputs": 1,
    }


@pytest.mark.parametrize(
    ("body", "cycles"),
    [
        ("y = x * k + 1.0;", 2),
        ("y = x / k + sin(x);", 4 + 4 + 1),
        ("y = pow(x, k);", 8),
        ("y = texture(s, vec2(x)).r;", 16),
        ("if (k > 0.0) y = sin(x); else y = pow(x, k);", 1 + 2 + 8),
        ("if (x > 0.0) y = sin(x); else y = pow(x, k);", 1 + 2 + 4 + 8),
        # A trip has a comparison, an `if`, the sine, the counter's step and the jump back.
        ("y = x; for (int i = 0; i < 100; i += 2) y = sin(y);", 50 * 10),
        ("y = x; for (float t = 0.0; t < 20.0; t += 0.5) y = sin(y);", 40 * 10),
        ("y = x; int i = 0; do y = sin(y); while (++i < 70);", 70 * 10),
        ("y = x; for (float t = 0.0; t < k; t += 1.0) y = sin(y);", 10 * 10),
    ],
)
def test_cycles_come_from_the_costs_of_the_target(body, cycles):
    head = "#version 450\nuniform float k; uniform sampler2D s; in float x; out float y;"
    shader = glslc.compile(f"{head} void main() {{ {body} }}", "frag", target="maxwell")
    assert shader.stats["cycles"] == cycles
