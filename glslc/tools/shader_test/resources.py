"""The commands that set uniforms and fill buffers, and the binding of all those to a shader."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.layout import WORD
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Variable
from glslc.ir.type_names import named
from glslc.ir.types import INT, Array, Base, Numeric, Opaque, Resource, numeric
from glslc.runtime import texel_formats
from glslc.runtime.binding.values import DTYPES, shape_of
from glslc.runtime.texture import formats
from glslc.tools.shader_test.arguments import Arguments, Failure, Unsupported
from glslc.tools.shader_test.commands import command
from glslc.tools.shader_test.state import Buffers, GLState

BASES = {str(base): base for base in Base if base is not Base.BOOL}
_LIGHT_PARAMETERS = {
    f"GL_{name.upper()}": name for name in ("ambient", "diffuse", "specular", "position")
}


@command("uniform")
def _uniform(state: GLState, arguments: Arguments) -> None:
    given = named(type_name := arguments.word("a type"))
    if not isinstance(given, Numeric):
        raise Unsupported(f"not supported: uniform {type_name}")
    path = _in_block_array(state, arguments.word())
    while isinstance(declared := (part := state.bindings.names.find(path)).layout.type, Array):
        path += "[0]"
    # As in piglit, numbers that are missing are zero, and a block takes as many as it has room for.
    values = arguments.scalars(given.base, min(len(arguments) or 1, given.size))
    if len(values) < given.size:
        values = np.pad(values, (0, given.size - len(values)))
    if part.variable.block and declared.size < given.size:
        given, values = numeric(given.base, min(declared.size, 4)), values[: declared.size]
    if isinstance(declared, Opaque) and given is INT:
        state.unit_numbers[path] = int(values[0])
    elif isinstance(declared, Numeric) and _may_set(declared, given):
        state.uniforms[path] = values.astype(DTYPES[declared.base]).reshape(shape_of(declared))
    else:
        raise Failure(f"'{path}' is {declared}, not {given}")


@command("subuniform")
def _subroutine_uniform(state: GLState, arguments: Arguments) -> None:
    _, path, function = arguments.word("a stage"), arguments.word(), arguments.word()
    state.uniforms[path] = function


def _may_set(declared: Numeric, given: Numeric) -> bool:
    """Any type sets a bool, and as in a buffer, either kind of integer sets the other."""
    alike = (declared.base.is_float, declared.base.width) == (given.base.is_float, given.base.width)
    return declared is given.with_base(declared.base) and (alike or declared.base is Base.BOOL)


def _in_block_array(state: GLState, path: str) -> str:
    """`Block.member` means the element of an array of blocks that `ubo array index` chose."""
    block, dot, rest = path.partition(".")
    variable = state.bindings.variables.get((Storage.UNIFORM, block))
    if not (variable and variable.block and (shape := shape_of(variable.type))):
        return path
    if state.block_index >= prod(shape):
        raise Failure(f"'{block}' is {variable.type}, and has no element {state.block_index}")
    return (
        block + "".join(f"[{i}]" for i in np.unravel_index(state.block_index, shape)) + dot + rest
    )


@command("ubo array index")
def _block_index(state: GLState, arguments: Arguments) -> None:
    state.block_index = arguments.count()


@command("light")
def _light(state: GLState, arguments: Arguments) -> None:
    path = f"gl_LightSource[{arguments.count(7)}].{arguments.choice(_LIGHT_PARAMETERS)}"
    values = arguments.scalars(arguments.choice(BASES), 4)
    if (Storage.UNIFORM, "gl_LightSource") in state.bindings.variables:
        state.uniforms[path] = values


@command("ssbo")
def _storage_buffer(state: GLState, arguments: Arguments) -> None:
    binding = arguments.count()
    if arguments.accept("subdata"):
        base, offset = arguments.choice(BASES), arguments.count()
        scalar_at(state.storage_buffers, binding, offset, base)[:] = arguments.scalars(base, 1)
    else:
        state.storage_buffers[binding] = np.zeros(arguments.count(), np.uint8)


@command("atomic counters")
def _counters(state: GLState, arguments: Arguments) -> None:
    state.counter_buffers[0] = np.zeros(arguments.count(), np.uint32)


@command("atomic counter buffer")
def _counter_buffer(state: GLState, arguments: Arguments) -> None:
    binding = arguments.count()
    state.counter_buffers[binding] = np.zeros(arguments.count(), np.uint32)


@command("atomic counter")
def _counter(state: GLState, arguments: Arguments) -> None:
    cell = scalar_at(state.counter_buffers, arguments.count(), arguments.count() * WORD, Base.UINT)
    cell[:] = arguments.scalars(Base.UINT, 1)


def scalar_at(buffers: Buffers, binding: int, offset: int, base: Base) -> NDArray[Any]:
    """A view of the one scalar at an offset in bytes."""
    if binding not in buffers:
        raise Failure(f"there is no buffer at binding {binding}")
    memory, size = buffers[binding].view(np.uint8), base.width // 8
    if offset % min(size, WORD) or offset + size > len(memory):
        raise Failure(f"no {base} starts at byte {offset} of a buffer of {len(memory)}")
    return np.frombuffer(memory, DTYPES[base], 1, offset)


def bind(state: GLState) -> tuple[dict[str, object], dict[Any, object]]:
    """The `uniforms` and `buffers` of a draw or a dispatch."""
    uniforms: dict[str, object] = {}
    buffers: dict[Any, object] = {}
    for variable in state.bindings.variables.values():
        if variable.name == "gl_ClipPlane":
            uniforms[variable.name] = state.clip_planes
        elif variable.builtin and "Projection" in variable.name:
            uniforms["gl_ProjectionMatrix"] = state.projection.T
        elif variable.storage is Storage.BUFFER:
            first = variable.qualifiers.layout.get("binding") or 0
            bindings = range(first, first + prod(shape_of(variable.type)))
            arrays = [state.storage_buffers.get(at, np.zeros(0, np.uint32)) for at in bindings]
            buffers[variable.interface_name] = (
                arrays if isinstance(variable.type, Array) else arrays[0]
            )
    for variable, path, type, index in state.opaques:
        uniforms[path] = _opaque(state, variable, path, type, index)
    return uniforms | state.uniforms, buffers


def _opaque(state: GLState, variable: Variable, path: str, type: Opaque, index: int) -> object:
    """What is bound for the `index`th opaque part of a uniform. Unbound, it reads black."""
    layout = variable.qualifiers.layout
    binding = layout.get("binding")
    if type.resource is Resource.COUNTER:
        words = state.counter_buffers.get(binding or 0, np.zeros(0, np.uint32))
        cell = words[(layout.get("offset") or 0) // WORD + index :][:1]
        return cell if len(cell) else np.zeros(1, np.uint32)
    number = state.unit_numbers.get(path, 0 if binding is None else binding + index)
    shape = [formats.FACES if axis == "faces" else 1 for axis in formats.axis_names(type)]
    if type.resource is Resource.IMAGE:
        declared = texel_formats.image_format(type, variable.qualifiers)
        nothing = np.zeros(
            (*shape, declared.channels if declared else 4), texel_formats.widest(type.base)
        )
        return state.images.get(number, nothing)
    unit = state.units.get(number)
    if unit and unit.levels[0].ndim == len(shape) + 1:
        return unit.texture()
    return np.full((*shape, 4), (0, 0, 0, 1), texel_formats.widest(type.base))
