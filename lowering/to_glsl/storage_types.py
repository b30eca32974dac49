"""Finds the types that `main` computes with, as against those that it only loads and stores.

`GL_EXT_shader_16bit_storage` and its 8-bit twin allow a narrow type in blocks and conversions, and
nowhere else. If optimisation has left a narrow variable or operation, the output needs more.
"""

from glslc.ir.ops import LOAD, STORE
from glslc.ir.types import Base
from glslc.lowering.for_gpu.plan import Pack, Plan


def computed_bases(plan: Plan) -> set[Base]:
    packs = {pack for pack, _ in plan.places.values()}
    found = {slot.local.type.bases[0] for pack in packs for slot in pack.slots}
    for pack in packs:
        if not _only_moves(pack):
            found.update(base for type in (pack.result, *pack.parameters) for base in type.bases)
    return found


def _only_moves(pack: Pack) -> bool:
    """Whether it is a load, a store, or a change of width to or from 32 bits."""
    head = pack.head
    if head.op.name in ("f2f", "i2i", "u2u"):
        return 32 in (head.type.width, head.operands[0].type.width)
    return head.op in (LOAD, STORE)
