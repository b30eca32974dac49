import numpy as np
import pytest

import glslc
from glslc.ir.ops import OPS, float_bits
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Conditional, Constant, Equal, Index, Name, Operation, Variable
from glslc.ir.types import BOOL, FLOAT, INT, Array


def floats(*values):
    return [Constant(FLOAT, (float_bits(value),)) for value in values]


@pytest.mark.parametrize(("index", "value"), [(65535, 65535), (65536, 0), (0xFFFFFFFF, 0)])
def test_index_out_of_range_reads_zero(index, value):
    table = Constant(Array(INT, 65536), tuple(range(65536)))
    assert fold(Index(INT, table, Constant(INT, (index,)))).bits == (value,)


def test_floats_are_compared_as_numbers():
    assert fold(Equal(BOOL, *floats(0.0, -0.0))).bits == (1,)
    assert fold(Equal(BOOL, *floats(np.nan, np.nan))).bits == (0,)


def test_what_is_not_constant_is_returned_as_it_is():
    (one,), unknown = floats(1.0), Name(Variable("x", FLOAT))
    for node in (
        Operation(FLOAT, OPS["fadd"], (one, unknown)),
        Operation(FLOAT, OPS["fddx_fine"], (one,)),
        Conditional(FLOAT, Constant(BOOL, (1,)), one, unknown),
    ):
        assert fold(node) is node


@pytest.mark.parametrize(
    "call",
    [
        "sin(@)",
        "pow(abs(@), vec3(1.7))",
        "atan(@, @.yzx)",
        "normalize(@)",
        "smoothstep(-1.0, 3.0, @)",
        "mod(@, 0.7)",
        "inverse(mat3(@, @.yzx, @.zxy))[1]",
        "vec3(unpackHalf2x16(packHalf2x16(@.xy)), 0.0)",
    ],
)
def test_folded_builtins_have_the_bits_that_the_engines_give(call):
    folded, computed = call.replace("@", "vec3(0.3, -2.5, 100.0)"), call.replace("@", "v")
    text = f"""#version 450
        in vec3 v; out vec3 a, b;
        void main() {{ const vec3 c = {folded}; a = c; b = {computed}; }}"""
    outputs = glslc.compile(text, "vert", opt=0).run({"v": [[0.3, -2.5, 100.0]]})
    assert outputs["a"].tobytes() == outputs["b"].tobytes()
