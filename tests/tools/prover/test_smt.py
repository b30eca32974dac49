"""Holds z3's meaning of every op to its row in the op table."""

import numpy as np
import pytest
import z3

from glslc.ir.ops import ALU, BOOL, to_lanes, to_words
from glslc.tools.prover.smt import Formulas

ROWS = 60


def operands_for(ssa, kinds):
    """Every edge value of a lone operand, or a sample of their combinations; and random bits."""
    rng = np.random.default_rng(0)
    random = rng.integers(0, 2**64, (ROWS // 4, len(kinds)), np.uint64)
    random &= np.array([1 if kind is BOOL else kind.mask for kind in kinds], np.uint64)
    edges = ssa.edge_rows(kinds, ROWS).astype(np.uint64)
    zeros = [[sign << kind.width - 1 if kind.is_float else 0 for sign in (0, 1)] for kind in kinds]
    signs = np.stack(np.meshgrid(*np.array(zeros, np.uint64)), axis=-1).reshape(-1, len(kinds))
    return np.concatenate([edges, np.unique(signs, axis=0), random])


@pytest.mark.parametrize("op", ALU, ids=str)
def test_z3_gives_each_rows_meaning_at_every_width(ssa, op):
    formulas = Formulas()
    for result, *kinds in op.signatures():
        unknowns = [z3.BitVec(f"x{n}", kind.width) for n, kind in enumerate(kinds)]
        found = formulas.apply(op, result, *map(formulas.of_bits, unknowns, kinds))
        rows = operands_for(ssa, kinds)
        with np.errstate(all="ignore"):
            expected = op.apply(result, *map(to_lanes, rows.T.copy(), kinds))
        wanted = z3.BitVec("wanted", result.width)
        agrees = agreement(found, formulas.of_bits(wanted, result), result)
        for row, bits in zip(rows.tolist(), to_words(expected).tolist(), strict=True):
            model = z3.Model()
            for unknown, value in zip([*unknowns, wanted], [*row, bits], strict=True):
                model.update_value(unknown, z3.BitVecVal(value, unknown.size()))
            assert z3.is_true(model.eval(agrees, True)), (result, kinds, row)


def agreement(found, wanted, kind):
    if not kind.is_float:
        return found == wanted
    same_bits = z3.Or(z3.fpIsNaN(wanted.value), found.bits == wanted.bits)
    return z3.And(found.value == wanted.value, found.magnitude == wanted.magnitude, same_bits)
