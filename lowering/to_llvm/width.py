"""How many invocations a batch should hold, and which. The thresholds come from `benchmarks/`."""

from math import prod

from glslc.ir.ops import CALL, LOAD
from glslc.ir.ssa.launch import Launch, Shape, uses_subgroups
from glslc.ir.ssa.nodes import Code, Loop, walk
from glslc.ir.ssa.statistics import max_live
from glslc.ir.types import Opaque

FEWEST, MOST = 8, 32
MAX_DOUBLED_INSTRUCTIONS = 1500  # Twice the lanes take twice as long to compile.


def batch_width(code: Code, launch: Launch, native: int) -> int:
    """`native` floats fill a register."""
    if launch.is_large and _gains_from_most_lanes(code):
        return MOST
    lanes = 2 * native if _gains_from_two_vectors(code, native) else native
    if launch.shape is Shape.GROUPS:
        # Idle lanes are waste, and a batch that lies in one row has uniform and linear addresses.
        row, size = code.local_size[0], prod(code.local_size)
        while lanes > FEWEST and (size <= lanes // 2 or (row % lanes and row % FEWEST == 0)):
            lanes //= 2
    return lanes


def _gains_from_most_lanes(code: Code) -> bool:
    """Most shaders are a long chain of steps that each wait for the last, and more lanes fill that.

    It pays even when they overflow the registers, but not if gathers set the pace.
    """
    instructions = code.instructions()
    gathers = any(v.op is LOAD and any(x.divergent for x in v.operands) for v in instructions)
    return len(instructions) <= MAX_DOUBLED_INSTRUCTIONS and not (gathers or _reads_texels(code))


def _gains_from_two_vectors(code: Code, native: int) -> bool:
    """Each trip of a loop waits for the one before, and a second vector fills that wait.

    Not if the two no longer come near to fitting the registers, or if gathers set the pace.
    """
    instructions = code.instructions()
    if len(instructions) > MAX_DOUBLED_INSTRUCTIONS:
        return False
    if not any(isinstance(node, Loop) for node in walk(code.body)):
        return False
    if _reads_texels(code):
        return False
    registers = 2 * native  # As it happens: 16 with AVX2, 32 with AVX-512.
    return max_live(code.body) <= 2 * registers


def gains_from_stripes(code: Code, launch: Launch) -> bool:
    """Whether a batch should be one line of pixels, if it needs no quads, and not a square.

    What depends on y alone is then a scalar, and the lanes tend to read one row of a texture, which
    `texels.py` does without a gather. But the pixels of a square are more alike, so fewer of them
    wait for others in a divergent loop.
    """
    if any(isinstance(node, Loop) and node.divergent for node in walk(code.body)):
        return False
    return (launch.is_large or _reads_texels(code)) and not uses_subgroups(code)


def _reads_texels(code: Code) -> bool:
    calls = [value.callee.function for value in code.instructions() if value.op is CALL]
    return any(isinstance(each.type, Opaque) for call in calls for each in call.parameters)
