"""The ops that hold a 32-bit value to the 16 bits of `mediump`, and when they overflow."""

from glslc.ir.ops.deferred import np
from glslc.ir.ops.kinds import Lanes
from glslc.ir.ops.table import OPS, Op
from glslc.ir.types import Base

ROUNDINGS = {Base.FLOAT: OPS["fround16"], Base.INT: OPS["iwrap16"], Base.UINT: OPS["uwrap16"]}


def overflows(rounding: Op, value: Lanes) -> Lanes:
    """Where a value is too large for 16 bits.

    An unsigned value a little below zero, such as `~1u`, has wrapped at 32 bits too. It is let by.
    """
    if rounding is ROUNDINGS[Base.FLOAT]:
        with np.errstate(all="ignore"):
            return np.asarray(np.isfinite(value) & np.isinf(value.astype(np.float16)))
    highest = 0x7FFF if rounding is ROUNDINGS[Base.INT] else 0xFFFF
    return np.asarray((value.view(np.int32) < -0x8000) | (value.view(np.int32) > highest))
