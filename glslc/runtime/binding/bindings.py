"""Turns the `uniforms` and `buffers` of a call into the arrays of words that a kernel reads."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD, Layout, as_words, lay_out, round_up, word_count
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import REFERENCED, RESOURCES, BoundHandle, Key, Units, Words
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Numeric, Opaque, Reference, Resource, Struct, innermost, leaves
from glslc.runtime.binding.addresses import SPACE, address
from glslc.runtime.binding.blocks import BlockLayout
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.buffers import as_memory, blocks_at, misfit, opaques_at, widest_scalar
from glslc.runtime.binding.names import (
    Names,
    Part,
    Undeclared,
    builtin_type,
    key_for,
    narrow,
    root_of,
)
from glslc.runtime.binding.values import members_of, pack, without_unknown

EMPTY: Words = np.zeros(0, np.uint32)
Uniforms = Mapping[str, object]
Buffers = Mapping[Any, object]
Blocks = Sequence[tuple[Variable, int | None]]  # Each with an element, if one is meant.


class Bindings:
    """Binds values to the uniforms and buffers of one shader, or of all a program's stages."""

    def __init__(
        self, variables: Iterable[Variable], vulkan: bool = False, top_first: bool = False
    ) -> None:
        self._vulkan, self._top_first = vulkan, top_first
        self.names = Names(variables)
        self.variables = self.names.variables
        self._defaults: Units = {RESOURCES: [EMPTY, EMPTY]}
        self._defaults |= {key: _initial(variable) for key, variable in self.variables.items()}
        self._parts: dict[str, Part] = {}  # The paths that have been looked up.
        self._fitting: set[tuple[Key, np.dtype[Any]]] = set()  # Dtypes known to fit a block.
        self._builtins = [v.name for v in self.variables.values() if v.builtin]
        self._writable = {
            key for key, v in self.variables.items() if v.block and v.is_writable_memory
        }
        if any(referent.is_writable_memory for referent in self.names.referents):
            self._writable.add(REFERENCED)

    @cached_property
    def blocks(self) -> dict[str, BlockLayout]:
        variables = [*self.names.referents, *self.variables.values()]
        return {v.interface_name: BlockLayout.of(v) for v in variables if v.block}

    def bind(
        self, uniforms: Uniforms | None, buffers: Buffers | None, ignore_unknown: bool = False
    ) -> Bound:
        """The memory for one call. A uniform that is not given keeps its initial value."""
        uniforms, buffers = as_dict(uniforms, "uniforms"), as_dict(buffers, "buffers")
        if ignore_unknown:
            uniforms = self.known(uniforms)
        bound = Bound(dict(self._initial_state if self._builtins else self._defaults))
        if self._builtins:
            uniforms = self._with_matrices(uniforms)
        for name, value in buffers.items():
            try:
                self._bind_buffer(bound, name, value)
            except Undeclared:
                if not ignore_unknown:
                    raise
        for name, value in uniforms.items():
            if name not in self._parts:
                if builtin_type(name, Storage.UNIFORM) and root_of(name) not in self._builtins:
                    continue
                self._parts[name] = self.names.find(name)
            self._assign(bound, self._parts[name], value, name)
        if self.names.referents:
            bound.units[REFERENCED], bound.owners = SPACE.units()
        bound.resolve_overlaps(self._writable)
        return bound

    def known(self, uniforms: Uniforms) -> Uniforms:
        """Those uniforms, and members of them, that the shader has."""
        known = {}
        for name, value in uniforms.items():
            if builtin_type(name, Storage.UNIFORM):  # Another built-in may be derived from it.
                known[name] = value
                continue
            with suppress(Undeclared):
                self._parts[name] = self._parts.get(name) or self.names.find(name)
                known[name] = without_unknown(self._parts[name].layout.type, value)
        return known

    # Built-in uniforms.

    @cached_property
    def _initial_state(self) -> Units:
        from glslc.runtime.binding.fixed_function import INITIAL

        bound = Bound(dict(self._defaults))
        for name in INITIAL.keys() & self._builtins:
            self._assign(bound, self.names.find(name), INITIAL[name], name)
        return bound.units

    def _with_matrices(self, uniforms: Uniforms) -> Uniforms:
        from glslc.runtime.binding.fixed_function import matrices

        return {**matrices(self._builtins, uniforms), **uniforms}

    # Uniforms.

    def _assign(self, bound: Bound, part: Part, value: Any, name: str) -> None:
        type = part.layout.type
        if isinstance(type, Reference) and isinstance(value, np.ndarray) and value.ndim:
            value = address(value)  # Even if it holds uint64, which `pack` takes for addresses.
        if part.variable.subroutines is not None:
            value = _subroutine_indices(part.variable.subroutines, value, name)
        is_by_member = isinstance(type, Array) and isinstance(value, Mapping)
        if isinstance(innermost(type), Numeric) or is_by_member:
            words = pack(type, value, name)
            if words.size != words.shape[-1]:
                raise UsageError(f"'{name}' is one {type}, but was given {np.shape(value)} numbers")
            self._write(bound, part, words.reshape(-1))
        elif isinstance(type, Opaque):
            self._attach(bound, part, type, value, name)
        elif type is part.variable.block and self._is_memory(value, str(type)):
            self._bind_buffer(bound, name, value)
        elif isinstance(type, Struct):
            for member, inner in members_of(type, value, name).items():
                self._assign(bound, narrow(part, member, name), inner, f"{name}.{member}")
        elif isinstance(type, Array):
            if not isinstance(value, list | tuple | np.ndarray) or np.shape(value[:0]) == ():
                raise UsageError(f"'{name}' is {type}, so it expects a list")
            if len(value) != (type.length or len(value)):
                raise UsageError(f"'{name}' is {type}, but was given {len(value)} items")
            for index, inner in enumerate(value):
                self._assign(bound, narrow(part, f"[{index}]", name), inner, f"{name}[{index}]")

    def _is_memory(self, value: object, block: str) -> bool:
        """Whether an array is a block's raw memory, rather than fields to be matched by name."""
        return isinstance(value, np.ndarray | np.void) and (
            not value.dtype.names or value.dtype == self.blocks[block].dtype
        )

    def _write(self, bound: Bound, part: Part, words: Words) -> None:
        key, variable = key_for(part.variable), part.variable
        if part.layout.type is variable.type:
            bound.units[key] = [np.require(words, requirements=["C", "A"])]
        else:
            units = bound.units[key] = list(bound.units[key])
            units += [EMPTY] * (part.unit + 1 - len(units))
            units[part.unit] = _patched(units[part.unit], part, words)
        bound.given.add(key)

    def _attach(self, bound: Bound, part: Part, type: Opaque, value: object, name: str) -> None:
        from glslc.runtime.texture import bind_opaque

        try:
            descriptor, texels, state = bind_opaque(
                type, value, part.variable.qualifiers, self._top_first
            )
        except UsageError as error:
            raise UsageError(f"'{name}': {error}") from None
        handle = (len(bound.units[RESOURCES]), state) * 2
        bound.units[RESOURCES] = [*bound.units[RESOURCES], descriptor, texels]
        if type.resource not in (Resource.IMAGE, Resource.COUNTER):
            bound.sampled.append(handle[0] + 1)
        elif not part.variable.is_qualified("readonly"):
            bound.writable.append(texels)
        bound.handles.append(BoundHandle(part.variable.name, part.offset // WORD, handle))
        self._write(bound, part, np.array(handle, np.uint32))

    # Buffers.

    def _bind_buffer(self, bound: Bound, name: Hashable, value: object) -> None:
        variables, named = self.variables.values(), self.names.roots.get(root_of(name))
        if named and named.storage is Storage.UNIFORM and (type(value) is dict or not named.block):
            self._assign(bound, self.names.find(str(name)), value, str(name))
        elif isinstance(name, str) and (block := self.names.block_named(name)):
            self._bind_blocks(bound, [block], name, value)
        elif blocks := blocks_at(name, variables, self._vulkan):
            self._bind_blocks(bound, blocks, name, value)
        elif counters := opaques_at(name, Resource.COUNTER, variables):
            memory = bound.words(RESOURCES, as_memory(value, name))
            self._bind_counters(
                bound, counters, np.frombuffer(memory, np.uint32, memory.nbytes // WORD)
            )
        elif len(images := opaques_at(name, Resource.IMAGE, variables)) == 1:
            self._assign(bound, self.names.find(images[0].name), value, images[0].name)
        elif any(name == referent.name for referent in self.names.referents):
            advice = "give the array to a uniform of that type, or store `glslc.address(array)`"
            raise UsageError(f"'{name}' is a reference type, which has no binding: {advice}")
        else:
            raise Undeclared.unknown("block", name, self.blocks)

    def _bind_blocks(self, bound: Bound, blocks: Blocks, name: Hashable, value: Any) -> None:
        """Back these blocks with one array, or their elements with a list of arrays."""
        variables = [variable for variable, _ in blocks]
        is_array = any(isinstance(variable.type, Array) for variable in variables)
        is_list = isinstance(value, list | tuple)
        if is_array and not is_list and blocks[0][1] is None:
            raise UsageError(f"'{name}' is {variables[0].type}, so it expects a list of arrays")
        widest = max([widest_scalar(variable.type) for variable in variables])
        for position, each in enumerate(value if is_array and is_list else [value]):
            array = as_memory(each, name, widest)
            if array.dtype.names:
                self._check_fit(variables, array.dtype, name)
            for variable, unit in blocks:
                key, at = key_for(variable), (unit or 0) + position
                units = bound.units[key] = list(bound.units[key])
                units += [EMPTY] * (at + 1 - len(units))
                units[at] = bound.words(key, array, at, max(widest, WORD))
        bound.given.update(map(key_for, variables))

    def _check_fit(self, variables: list[Variable], dtype: np.dtype[Any], name: Hashable) -> None:
        """A structured array must fit one of the blocks. The others are other views of it."""
        if (key := key_for(variables[0]), dtype) not in self._fitting:
            blocks = [self.blocks[variable.interface_name] for variable in variables]
            problems = [misfit(dtype, block.dtype, block.repeats) for block in blocks]
            if all(problems):
                packing, fix = blocks[0].packing, f'shader.blocks["{blocks[0].name}"].dtype'
                message = f"buffer {name!r} is {packing}, and {problems[0]}"
                raise UsageError(f"{message}; `{fix}` has the padding")
            self._fitting.add((key, dtype))

    def _bind_counters(self, bound: Bound, counters: list[Variable], words: Words) -> None:
        for variable in counters:
            start = (variable.qualifiers.layout.get("offset") or 0) // WORD
            for index, (leaf, _) in enumerate(leaves(variable.type, variable.name), start):
                if len(cell := words[index : index + 1]):
                    self._assign(bound, self.names.find(leaf), cell, leaf)


def as_dict(mapping: Mapping[Any, object] | None, what: str) -> Mapping[Any, object]:
    if mapping is not None and not isinstance(mapping, Mapping):
        raise UsageError(f"{what} must be a dict, not {type(mapping).__name__}")
    return mapping or {}


def _patched(unit: Words, part: Part, words: Words) -> Words:
    """A unit with one part replaced. It is a copy, since the unit may be the caller's own."""
    sources, targets = _byte_moves(part.layout)
    size = round_up(max(unit.nbytes, part.offset + int(targets.max()) + 1), WORD)
    patched = np.zeros(size, np.uint8)
    patched[: unit.nbytes] = unit.view(np.uint8)
    patched[part.offset :][targets] = np.ascontiguousarray(words).view(np.uint8)[sources]
    return patched.view(np.uint32)


@lru_cache(maxsize=256)
def _byte_moves(layout: Layout) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each byte of a value lies among its packed words, and where it lies in this layout."""
    steps = np.arange(2 * WORD)
    is_used = steps < np.array(layout.scalar_sizes())[:, None]
    sources, targets = [
        np.add.outer(each.offsets(), steps) for each in (lay_out(layout.type), layout)
    ]
    return sources[is_used], targets[is_used]


def _initial(variable: Variable) -> list[Words]:
    """A uniform that is not given is zero, unless it has an initialiser."""
    if variable.block:
        return []
    if variable.value:
        return [np.array(as_words(variable.type, variable.value.bits), np.uint32)]
    return [np.zeros(word_count(variable.type), np.uint32)]


def _subroutine_indices(choices: Mapping[str, int], value: object, name: str) -> object:
    """A subroutine is given by its name or its index, and an array of them as a list."""
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple):
        return [_subroutine_indices(choices, each, name) for each in value]
    if isinstance(value, str) and value in choices:
        return choices[value]
    if value not in list(choices.values()):
        raise UsageError(f"'{name}' is one of the subroutines {', '.join(choices)}, not {value!r}")
    return value
