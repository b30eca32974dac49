"""The interpreter's ops that read other lanes. Arrays here have a row for each subgroup."""

import numpy as np

from glslc.ir import ops
from glslc.ir.ops import Kind, Lanes, Op, lanes


def derivative(op: Op, active: Lanes, x: Lanes) -> Lanes:
    high, low = (np.where(active[:, o], x[:, o], x) for o in lanes.derivative(op, x.shape[1]))
    return np.asarray(high - low)


def subgroup(op: Op, kind: Kind, active: Lanes, x: Lanes, other: Lanes | None = None) -> Lanes:
    """The result, for each lane or once for each subgroup."""
    size, zero = x.shape[1], np.zeros(1, x.dtype)
    if op.combines:
        assert op.combines.identity is not None
        identity = ops.from_bits(ops.to_bits(op.combines.identity, kind), kind)
        x = np.where(active, x, identity)
        for left, right in lanes.collective(op, size, None if other is None else int(other[0, 0])):
            padded = np.concatenate([x, np.broadcast_to(identity, (len(x), 1))], axis=1)
            x = op.combines.apply(kind, padded[:, left], x[:, right]) if right else padded[:, left]
        return x
    if op is ops.VOTE_ANY:
        return np.asarray((active & x).any(axis=1, keepdims=True))
    if op is ops.READ_FIRST:
        first = active.argmax(axis=1, keepdims=True)
        return np.take_along_axis(np.where(active, x, zero), first, axis=1)
    assert other is not None
    if op is ops.BALLOT:
        bits = (active & x)[:, 32 * int(other[0, 0]) :][:, :32]
        weights = np.uint32(1) << np.arange(bits.shape[1], dtype=np.uint32)
        return np.asarray((bits * weights).sum(axis=1, dtype=np.uint32, keepdims=True))
    picked = np.take_along_axis(np.where(active, x, zero), other & (size - 1), axis=1)
    return np.where(other < size, picked, zero)
