"""Launches the stages that read whole primitives, as `bind_primitives.py` expects them to be.

A row is one invocation of a geometry or an evaluation shader, or one patch of a control shader.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from glslc.ir.builtin_variables import builtin
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import CORNERS, EMITTED, OWNER, STREAM, Launch, Shape, Words, input_key
from glslc.ir.stage import MAX_PATCH_VERTICES, Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import INT, Array
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.values import unpack
from glslc.runtime.executable import Executable
from glslc.runtime.inputs import Inputs


def max_vertices(module: Module) -> int:
    """How many vertices an invocation of a geometry shader may emit."""
    return module.output_layout.get("max_vertices") or 0


def with_patch_size(declared: Mapping[str, Variable], inputs: Inputs) -> Mapping[str, Variable]:
    """The inputs, with their arrays cut to `gl_PatchVerticesIn` if the host gives that."""
    if (size := inputs.get("gl_PatchVerticesIn")) is None:
        return declared
    if not (isinstance(size, int | np.integer) and 1 <= size <= MAX_PATCH_VERTICES):
        raise UsageError(f"gl_PatchVerticesIn must be one integer from 1 to {MAX_PATCH_VERTICES}")
    return {
        name: replace(each, type=Array(each.vertex_type, int(size))) if each.per_vertex else each
        for name, each in declared.items()
    }


def supply_primitives(
    executable: Executable, module: Module, words: Mapping[str, Words], bound: Bound
) -> Launch:
    """Bind the inputs that the code reads. One that has a single row serves every invocation.

    If `OWNER` is among them, it says which row of the primitives' inputs each invocation takes.
    If `CORNERS` is, the per-vertex inputs have a row for each vertex instead of each primitive.
    """
    varying: list[str] = []
    common: list[str] = []
    vertices = 0
    for name, each in words.items():
        memory = executable.inputs.get(name)
        if memory is None and name not in (OWNER, CORNERS):
            continue
        if memory and memory.variable and memory.variable.per_vertex:
            vertices = each.shape[1] // memory.variable.vertex_words
        is_own = builtin(name).per_invocation
        is_varying = len(each) > 1 or memory is None
        (varying if is_varying else common).append(name)
        key = (Storage.INPUT, name) if is_own and is_varying else input_key(name)
        bound.units[key] = [bound.snapshot(each.ravel() if each.flags.aligned else each.flatten())]
    vertices = words[CORNERS].shape[1] if CORNERS in words else vertices
    shape = Shape.GROUPS if module.stage is Stage.TESS_CONTROL else Shape.ROWS
    launch = Launch(shape, frozenset(varying), frozenset(common))
    return launch._replace(vertices=vertices, max_vertices=max_vertices(module))


def addressed_outputs(executable: Executable, module: Module) -> dict[str, int]:
    """The words in a row of each output of a control shader or a geometry shader."""
    sizes = {name: memory.size or 0 for name, memory in executable.outputs.items()}
    if module.stage is Stage.TESS_CONTROL:
        return sizes
    sizes |= {EMITTED: 1, STREAM: 1}
    return {name: size * max_vertices(module) for name, size in sizes.items()}


def emitted_vertices(
    module: Module, declared: Mapping[str, Variable], outputs: Mapping[str, Words]
) -> dict[str, Any]:
    """The outputs of a geometry shader as arrays of their types, indexed [row][vertex]."""
    types = {EMITTED: INT, STREAM: INT} | {name: each.type for name, each in declared.items()}
    room = max_vertices(module)
    return {n: unpack(Array(types[n], room), w) for n, w in outputs.items() if room and n in types}
