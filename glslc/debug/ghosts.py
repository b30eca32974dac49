"""Lets the checks for races on buffers serve images too.

Each image of a compute shader gets a *ghost*: a buffer with a word for each texel. A built-in that
touches a texel also touches that word, and a store leaves a hash of its colour there. The last
indices of such an access move nothing. They carry the texel's coordinates to the message.
"""

from collections.abc import Callable

import numpy as np

from glslc.frontend.check import BUILTIN_FUNCTIONS
from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.launch import RESOURCES, key_of
from glslc.ir.ssa.memory import Access, Memory, Subscript
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Function
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Opaque, Resource
from glslc.runtime.binding.bound import Bound

_SUFFIX = ".texels"
_HANDLE_BYTES = 4 * WORD
_COORDINATE = Subscript.of(None, 0)


def is_ghost(memory: Memory) -> bool:
    return memory.name.endswith(_SUFFIX)


def is_image_access(function: Function) -> bool:
    image, *rest = [parameter.type for parameter in function.parameters]
    is_image = isinstance(image, Opaque) and image.resource is Resource.IMAGE
    return is_image and bool(rest) and "MS" not in str(image)


def touch_ghost(
    builder: Builder,
    ghosts: dict[Memory, Memory],
    function: Function,
    operands: list[Value],
    invoke: Callable[[Function, list[Value]], list[Value]],
) -> None:
    """Do to the ghost what a call of `function` has done to the image."""
    emit, (image, point, *rest) = builder.emit, [each.type for each in function.parameters]
    handle, coordinates = operands[: image.size], operands[image.size :][: point.size]
    if not (uniform := handle[0].memory) or uniform.storage is not Storage.UNIFORM:
        return  # The image is chosen by control flow.
    sizes = invoke(BUILTIN_FUNCTIONS.function(f"imageSize({image})"), handle)
    if isinstance(image, Opaque) and image.dimension == "Cube":  # A cube is six layers.
        sizes = [*sizes[:2], emit("imul", sizes[2] if image.arrayed else 1, 6)]
    index, is_inside = builder.constant(0), builder.constant(True)
    for coordinate, size in zip(coordinates[::-1], sizes[::-1], strict=True):
        index = emit("iadd", emit("imul", index, size), coordinate)
        is_inside = emit("iand", is_inside, emit("ult", coordinate, size))
    indices = [*handle[0].operands, emit("bcsel", is_inside, index, -1), *coordinates]

    units = (uniform.size or 0) * WORD // _HANDLE_BYTES  # One for each handle of an array.
    ghost = Memory(uniform.name + _SUFFIX, Storage.BUFFER, None, units=max(units, 1))
    ghost.variable, origin = uniform.variable, handle[0].access
    elements = [
        Subscript(each.length, 0, each.stride // _HANDLE_BYTES) for each in origin.subscripts
    ]
    subscripts = (*elements, Subscript.of(None, WORD), *[_COORDINATE] * point.size)
    access = Access(
        ghosts.setdefault(uniform, ghost), 0, subscripts, origin.offset // _HANDLE_BYTES
    )
    if not rest and Trait.LOADS_IMAGE in function.traits:
        builder.load(access, ops.I32, *indices)
    elif len(rest) == 1 and rest[0].size == 4:
        digest = builder.constant(0)
        for channel in operands[-4:]:
            bits = emit("f2bits", channel) if channel.type.is_float else channel
            digest = emit("imul", emit("iadd", digest, bits), 0x2545F491)
            digest = emit("ixor", digest, emit("ushr", digest, 15))
        builder.store(access, digest, *indices)
    else:
        builder.make(ops.OPS["atomic_iadd"], ops.I32, [*indices, builder.constant(0)], access)


def texel_name(access: Access, operands: list[int]) -> str:
    pairs = zip(operands, access.subscripts, strict=False)
    point = ", ".join(str(index) for index, subscript in pairs if subscript == _COORDINATE)
    return f"texel ({point}) of image '{access.memory.name.removesuffix(_SUFFIX)}'"


def bind_ghosts(ghosts: list[Memory], bound: Bound) -> None:
    """A ghost has a word for each byte of its image, since no texel is smaller than that."""
    for ghost in ghosts:
        units = bound.units[key_of(ghost)] = [np.zeros(0, np.uint32)] * ghost.units
        for uniform, offset, (descriptor, *_) in bound.handles:
            if uniform + _SUFFIX == ghost.name:
                texels = bound.units[RESOURCES][descriptor + 1]
                units[offset * WORD // _HANDLE_BYTES] = np.zeros(texels.nbytes, np.uint32)
