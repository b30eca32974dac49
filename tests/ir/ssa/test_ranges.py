"""A range must hold every value that its instruction gives, or a rule's condition would lie."""

import numpy as np
import pytest

from glslc.ir import ops
from glslc.ir.ssa.ranges import Floats, constant_range, result_range, unknown

TRIALS = 40


def some_values(kind, rng, edges):
    """A few values of a type, and a range that holds them."""
    small = [ops.to_bits(int(n), kind) % (2 if kind is ops.BOOL else 2**64) for n in range(-2, 40)]
    pool = [small, edges][rng.integers(2)]
    bits = [int(pool[n]) for n in rng.integers(len(pool), size=rng.integers(1, 4))]
    known = constant_range(kind, bits[0])
    for each in bits[1:]:
        known = known.join(constant_range(kind, each))
    lanes = ops.to_lanes(np.array(bits, np.uint64), kind)
    return lanes, unknown(kind) if rng.random() < 0.1 else known


def holds(known, lanes):
    if isinstance(known, Floats):
        numbers = lanes.astype(np.float64)
        inside = (known.low <= numbers) & (numbers <= known.high)
        return np.where(np.isnan(numbers), known.may_be_nan, inside).all()
    words = ops.to_words(lanes).ravel().tolist()
    return all(known.low <= n <= known.high and not n & ~known.possible for n in words)


@pytest.mark.parametrize("op", [op for op in ops.ALU if len(op.operands) < 4], ids=str)
def test_a_result_lies_in_its_range(ssa, op):
    rng, signatures = np.random.default_rng(0), op.signatures()
    edges = {kind: ssa.edge_rows([kind])[:, 0] for each in signatures for kind in each[1:]}
    for trial in range(TRIALS):
        result, *kinds = signatures[trial % len(signatures)]
        lanes, ranges = zip(*[some_values(kind, rng, edges[kind]) for kind in kinds], strict=True)
        with np.errstate(all="ignore"):
            found = op.apply(result, *[each.ravel() for each in np.meshgrid(*lanes)])
        assert holds(result_range(op, result, *ranges), found), ranges
