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
