"""Folding without NumPy gives the bits of the op table."""

import numpy as np
import pytest

from glslc.ir.ops import ALU, BOOL, F32, float_bits, shortcuts, to_lanes, to_words

ROWS = 200


@pytest.mark.parametrize("op", ALU, ids=str)
def test_a_shortcut_agrees_with_the_table(op, edges):
    random = np.random.default_rng(0)

    def operands(kind):
        anything = random.integers(0, 2 if kind is BOOL else kind.mask, ROWS, "u8", endpoint=False)
        return np.where(random.random(ROWS) < 0.7, random.choice(edges[kind], ROWS), anything)

    for result, *kinds in op.signatures():
        columns = [operands(kind) for kind in kinds]
        with np.errstate(all="ignore"):
            wanted = to_words(op.apply(result, *map(to_lanes, columns, kinds))).tolist()
        for row, bits in zip(np.transpose(columns).tolist(), wanted, strict=True):
            assert shortcuts.fold(op.name, result, kinds, row) in (bits, None), (kinds, row)


def test_an_fma_near_a_tie_is_left_to_the_table():
    row = [float_bits(each) for each in (1 + 2**-12, 1 + 2**-12, 2**-80)]
    assert shortcuts.fold("ffma", F32, [F32] * 3, row) is None
