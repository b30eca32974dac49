"""What the 64 bits of a buffer reference mean.

The high word is the number of a unit, and the low word counts bytes from its start. So an access
through a reference is checked against the bounds of one array, whatever address a shader computes.
No array has the number 0, which makes the null reference invalid. Odd numbers are for read-only
arrays.
"""

from collections.abc import Sequence

from glslc.ir.layout import WORD
from glslc.ir.ops import I32, Op
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.memory import MAX_REFERENCED_BYTES, Access, Subscript
from glslc.ir.ssa.nodes import Value


def resolve(
    builder: Builder, op: Op, access: Access, operands: Sequence[Value]
) -> tuple[Access, list[Value]]:
    """Turn the address of an access into two ordinary indices: the unit, and the place in it.

    An address that is not aligned for the scalar is rounded down.
    """
    emit, (address, *rest), grain = builder.emit, operands, access.grain
    unit, start = emit("u2u", emit("ushr", address, 32), to=I32), emit("u2u", address, to=I32)
    if op.effect:
        unit = emit("bcsel", emit("ieq", emit("iand", unit, 1), 0), unit, 0)
    if op.is_atomic and access.size > WORD:
        start = emit("iand", start, -access.size)
    # The start and an index each stay under 2 GB, so their sum cannot wrap round into the array.
    steps = [
        Subscript(min(length, -(-MAX_REFERENCED_BYTES // stride)), stride)
        for length, stride, _ in (Subscript.of(None, grain), *access.subscripts[1:])
    ]
    subscripts = Subscript(access.memory.units, 0, units=1), *steps
    indices = [unit, emit("ushr", start, grain.bit_length() - 1), *rest]
    return access._replace(subscripts=subscripts, path=(None, *access.path)), indices
