"""Each file in passes/NAME/ holds SSA, a line of dashes, and what pass NAME makes of it.

Both sides are also run, on both engines, and must agree: from the input @a and the uniform @u, to
the output @r. `pytest --refresh` rewrites the expectations.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from glslc.compiler.options import Options
from glslc.compiler.passes import PASSES
from glslc.compiler.pipeline import Pipeline
from glslc.ir.ops import I32, LOAD, STORE
from glslc.ir.ssa.printer import print_code
from glslc.ir.ssa.validate import validate

FOLDER = Path(__file__).with_name("passes")
DIVIDER = "; ----\n"


def results(ssa, code, inputs, engine):
    found = ssa.run(code, {"a": inputs}, engine, {"u": np.uint32([3, 1])})["r"]
    stores = [v for v in code.instructions() if v.op is STORE and v.access.memory.name == "r"]
    assert stores, "the text must store to the output @r"
    return [ssa.canonical(found[:, v.access.word].copy(), v.operands[0].type) for v in stores]


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.ssa")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_pass_gives_the_expected_code_and_the_same_values(ssa, path, request):
    given, _, expected = path.read_text().partition(DIVIDER)
    before, after = ssa.parse(given), ssa.parse(given)
    run = next(each.run for each in PASSES if each.name == path.parent.name)
    progress = run(after, Pipeline(Options()).context)
    validate(after)
    text = print_code(after)
    if request.config.getoption("--refresh"):
        path.write_text(given + DIVIDER + (expected := text))
    assert text == expected
    assert progress == (re.sub(r"  ;.*", "", text) != print_code(before))

    loads = [v for v in before.instructions() if v.op is LOAD and v.access.memory.name == "a"]
    assert loads, "the text must load from the input @a"
    kinds = {value.access.word: value.type for value in loads}
    inputs = ssa.edge_rows([kinds.get(i, I32) for i in range(loads[0].access.memory.size)], 2000)
    for engine in "interpreter", "jit":
        np.testing.assert_equal(
            results(ssa, after, inputs, engine), results(ssa, before, inputs, "interpreter")
        )
