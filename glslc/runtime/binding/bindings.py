"""Turns the `uniforms` and `buffers` of a call into the arrays of words that a kernel reads."""

import re
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from glslc.frontend.check import builtins
from glslc.ir.errors import UsageError
from glslc.ir.layout import WORD, Layout, lay_out, lay_out_block
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import RESOURCES, BoundHandle, Key, Units, Words
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Numeric, Opaque, Resource, Struct, Type, innermost, leaves
from glslc.runtime.binding.blocks import Block
from glslc.runtime.binding.bound import Bound
from glslc.runtime.binding.buffers import as_memory, blocks_at, misfit, opaques_at
from glslc.runtime.binding.values import members_of, pack

EMPTY: Words = np.zeros(0, np.uint32)
Uniforms = Mapping[str, object]
Buffers = Mapping[Any, object]


class Part(NamedTuple):
    """What a name such as `lights[1].color` denotes."""

    variable: Variable
    unit: int
    offset: int  # In words.
    layout: Layout


class Blocks(dict[str, Block]):
    def __missing__(self, name: object) -> Block:
        raise UsageError.unknown("block", name, self)


class Bindings:
    """The uniforms and buffers that one shader, or both stages of a program, declare."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables: dict[Key, Variable] = {}
        for variable in variables:
            if variable.storage in (Storage.UNIFORM, Storage.BUFFER):
                known = self.variables.setdefault(key := _key(variable), variable)
                if variable.type.size > known.type.size or (variable.value and not known.value):
                    self.variables[key] = variable
        self._roots: dict[str, Variable] = {}
        self._members: dict[str, list[Variable]] = {}
        self._defaults: Units = {RESOURCES: [EMPTY, EMPTY]}
        for key, variable in self.variables.items():
            if variable.block:
                for member in variable.block.members:
                    self._members.setdefault(member.name, []).append(variable)
            self._roots |= dict.fromkeys([variable.name, variable.interface_name], variable)
            self._defaults[key] = _initial(variable)
        self._parts: dict[str, Part] = {}
        self._fitting: set[tuple[Key, np.dtype[Any]]] = set()
        self._builtins = [v.name for v in self.variables.values() if v.builtin]
        self._writable = {
            key for key, v in self.variables.items() if v.block and v.is_writable_memory
        }

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks({v.interface_name: Block.of(v) for v in self.variables.values() if v.block})

    def bind(self, uniforms: Uniforms | None, buffers: Buffers | None) -> Bound:
        uniforms, buffers = as_dict(uniforms, "uniforms"), as_dict(buffers, "buffers")
        bound = Bound(dict(self._initial_state if self._builtins else self._defaults))
        if self._builtins:
            uniforms = self._with_matrices(uniforms)
        for name, value in buffers.items():
            self._bind_buffer(bound, name, value)
        for name, value in uniforms.items():
            if name not in self._parts:
                if builtin_type(name, Storage.UNIFORM) and _root(name) not in self._builtins:
                    continue
                self._parts[name] = self.find(name)
            self._assign(bound, self._parts[name], value, name)
        bound.resolve_overlaps(self._writable)
        return bound

    # Built-in uniforms.

    @cached_property
    def _initial_state(self) -> Units:
        from glslc.runtime.binding.fixed_function import INITIAL

        bound = Bound(dict(self._defaults))
        for name in INITIAL.keys() & self._builtins:
            self._assign(bound, self.find(name), INITIAL[name], name)
        return bound.units

    def _with_matrices(self, uniforms: Uniforms) -> Uniforms:
        from glslc.runtime.binding.fixed_function import matrices

        return {**matrices(self._builtins, uniforms), **uniforms}

    # Uniforms.

    def find(self, path: str) -> Part:
        """A variable, a block or a block's member, then any `[n]` and `.member`."""
        if not (isinstance(path, str) and re.fullmatch(r"\w+(\[\d{1,9}\]|\.\w+)*", path)):
            raise self._unknown(path)
        name, *steps = re.findall(r"\[\d+\]|\w+", path)
        variable = self._roots.get(name)
        if variable is None:
            variable, steps = self._holder(name), [name, *steps]
        if variable is None:
            raise self._unknown(path)
        if variable.storage is Storage.BUFFER:
            raise UsageError(f"'{variable.interface_name}' is a buffer block: give it in `buffers`")
        part, type = Part(variable, 0, 0, _layout(variable)), variable.type
        while variable.block and isinstance(type, Array):
            index = _index(steps.pop(0) if steps else "", type, path)
            part, type = part._replace(unit=part.unit * (type.length or 1) + index), type.element
        for step in steps:
            part = _narrow(part, step, path)
        return part

    def _holder(self, member: str) -> Variable | None:
        """The block that a bare member means. One without an instance name has first claim."""
        holders = self._members.get(member, [])
        holders = [v for v in holders if v.name in ("", v.interface_name)] or holders
        if len(holders) > 1:
            choices = " or ".join(f"'{v.interface_name}.{member}'" for v in holders)
            raise UsageError(f"several blocks have a '{member}': name it as {choices}")
        return holders[0] if holders else None

    def _unknown(self, path: object) -> UsageError:
        names = [name for name, v in self._roots.items() if name and v.storage is Storage.UNIFORM]
        names += [name for name, (v, *_) in self._members.items() if v.storage is Storage.UNIFORM]
        return UsageError.unknown("uniform", path, names)

    def _assign(self, bound: Bound, part: Part, value: Any, name: str) -> None:
        type = part.layout.type
        is_by_member = isinstance(type, Array) and isinstance(value, Mapping)
        if isinstance(innermost(type), Numeric) or is_by_member:
            words = pack(type, value, name)
            if words.size != type.size:
                raise UsageError(f"'{name}' is one {type}, but was given {np.shape(value)} numbers")
            self._write(bound, part, words.reshape(-1))
        elif isinstance(type, Opaque):
            self._attach(bound, part, type, value, name)
        elif type is part.variable.block and self._is_memory(value, str(type)):
            self._bind_buffer(bound, name, value)
        elif isinstance(type, Struct):
            for member, inner in members_of(type, value, name).items():
                self._assign(bound, _narrow(part, member, name), inner, f"{name}.{member}")
        elif isinstance(type, Array):
            if not isinstance(value, list | tuple | np.ndarray) or np.shape(value[:0]) == ():
                raise UsageError(f"'{name}' is {type}, so it expects a list")
            if len(value) != (type.length or len(value)):
                raise UsageError(f"'{name}' is {type}, but was given {len(value)} items")
            for index, inner in enumerate(value):
                self._assign(bound, _narrow(part, f"[{index}]", name), inner, f"{name}[{index}]")

    def _is_memory(self, value: object, block: str) -> bool:
        """As against a structured array of the user's own, whose fields are matched by name."""
        return isinstance(value, np.ndarray | np.void) and (
            not value.dtype.names or value.dtype == self.blocks[block].dtype
        )

    def _write(self, bound: Bound, part: Part, words: Words) -> None:
        key, variable = _key(part.variable), part.variable
        if part.layout.type is variable.type:
            bound.units[key] = [np.require(words, requirements=["C", "A"])]
        else:
            offsets = np.array(part.layout.offsets()) // WORD + part.offset
            units = bound.units[key] = list(bound.units[key])
            units += [EMPTY] * (part.unit + 1 - len(units))
            old = units[part.unit]  # A copy, since it may be the default or the caller's.
            units[part.unit] = np.zeros(max(len(old), offsets.max() + 1), np.uint32)
            units[part.unit][: len(old)] = old
            units[part.unit][offsets] = words
        bound.given.add(key)

    def _attach(self, bound: Bound, part: Part, type: Opaque, value: object, name: str) -> None:
        from glslc.runtime.texture import bind_opaque

        try:
            descriptor, texels, state = bind_opaque(type, value, part.variable.qualifiers)
        except UsageError as error:
            raise UsageError(f"'{name}': {error}") from None
        handle = (len(bound.units[RESOURCES]), state) * 2
        bound.units[RESOURCES] = [*bound.units[RESOURCES], descriptor, texels]
        if type.resource not in (Resource.IMAGE, Resource.COUNTER):
            bound.sampled.append(handle[0] + 1)
        elif not part.variable.is_qualified("readonly"):
            bound.writable.append(texels)
        bound.handles.append(BoundHandle(part.variable.name, part.offset, handle))
        self._write(bound, part, np.array(handle, np.uint32))

    # Buffers.

    def _bind_buffer(self, bound: Bound, name: Hashable, value: object) -> None:
        variables, named = self.variables.values(), self._roots.get(_root(name))
        if named and named.storage is Storage.UNIFORM and (type(value) is dict or not named.block):
            self._assign(bound, self.find(str(name)), value, str(name))
        elif block := self._block_named(name):
            self._bind_block(bound, *block, name, value)
        elif counters := opaques_at(name, Resource.COUNTER, variables):
            self._bind_counters(bound, counters, bound.words(RESOURCES, as_memory(value, name)))
        elif len(images := opaques_at(name, Resource.IMAGE, variables)) == 1:
            self._assign(bound, self.find(images[0].name), value, images[0].name)
        else:
            raise UsageError.unknown("block", name, self.blocks)

    def _block_named(self, name: Hashable) -> tuple[Variable, int | None] | None:
        """A block and maybe an element: by name, `Name[2]`, its only member, or binding."""
        if not isinstance(name, str):
            found = blocks_at(name, self.variables.values())
            if len(found) > 1:
                both = " and ".join(variable.interface_name for variable, _ in found)
                raise UsageError(f"binding {name} is shared by {both}: give the block's name")
            return found[0] if found else None
        variable = self._roots.get(name.partition("[")[0])
        if variable is None:
            holder = self._holder(name)
            is_alone = holder and holder.block and len(holder.block.members) == 1
            return (holder, None) if holder and is_alone else None
        unit, type = None, variable.type
        for step in re.findall(r"\[[^]]*\]", name):
            unit = (unit or 0) * (getattr(type, "length", 1) or 1) + _index(step, type, name)
            type = type.element if isinstance(type, Array) else type
        return variable, unit

    def _bind_block(
        self, bound: Bound, variable: Variable, unit: int | None, name: Hashable, value: Any
    ) -> None:
        several = unit is None and isinstance(variable.type, Array)
        if several and not isinstance(value, list | tuple):
            raise UsageError(f"'{name}' is {variable.type}, so it expects a list of arrays")
        key = _key(variable)
        units = bound.units[key] = list(bound.units[key])
        for at, each in enumerate(value if several else [value], unit or 0):
            array = as_memory(each, name)
            if array.dtype.names and (key, array.dtype) not in self._fitting:
                block = self.blocks[variable.interface_name]
                if problem := misfit(array.dtype, block.dtype, block.repeats):
                    fix = f'`shader.blocks["{block.name}"].dtype` has the padding'
                    raise UsageError(f"buffer {name!r} is {block.packing}, and {problem}; {fix}")
                self._fitting.add((key, array.dtype))
            units += [EMPTY] * (at + 1 - len(units))
            units[at] = bound.words(key, array, at)
        bound.given.add(key)

    def _bind_counters(self, bound: Bound, counters: list[Variable], words: Words) -> None:
        for variable in counters:
            start = (variable.qualifiers.layout.get("offset") or 0) // WORD
            for index, (leaf, _) in enumerate(leaves(variable.type, variable.name), start):
                if len(cell := words[index : index + 1]):
                    self._assign(bound, self.find(leaf), cell, leaf)


def as_dict(mapping: Mapping[Any, object] | None, what: str) -> Mapping[Any, object]:
    if mapping is not None and not isinstance(mapping, Mapping):
        raise UsageError(f"{what} must be a dict, not {type(mapping).__name__}")
    return mapping or {}


def builtin_type(path: object, storage: Storage) -> Type | None:
    """Every shader declares the built-ins, though its module lists only those that it mentions."""
    rows = builtins.rows().get(_root(path), ())
    return next((row.type for row in rows if row.storage is storage), None)


def _root(path: object) -> str:
    return str(path).partition("[")[0].partition(".")[0]


def _key(variable: Variable) -> Key:
    return variable.storage, variable.interface_name


def _layout(variable: Variable) -> Layout:
    block = variable.block
    return lay_out_block(block, variable.qualifiers) if block else lay_out(variable.type)


def _initial(variable: Variable) -> list[Words]:
    """A uniform that is not given is zero, unless it has an initialiser."""
    if variable.block:
        return []
    if variable.value:
        return [np.array(variable.value.bits, np.uint32)]
    return [np.zeros(variable.type.size, np.uint32)]


def _index(step: str, type: Type, path: str) -> int:
    if (
        isinstance(type, Array | Numeric)
        and re.fullmatch(r"\[\d{1,9}\]", step)
        and (index := int(step[1:-1])) < (type.length or 1 << 16)
    ):
        return index
    raise UsageError(f"'{path}' needs an index that is in range for {type}")


def _narrow(part: Part, step: str, path: str) -> Part:
    layout, type = part.layout, part.layout.type
    if isinstance(type, Struct):
        names = [member.name for member in type.members]
        if step not in names:
            raise UsageError(f"'{path}': {type} has no member '{step}'; it has {', '.join(names)}")
        offset, layout = layout.members[names.index(step)]
    elif layout.element:
        offset, layout = _index(step, type, path) * layout.stride, layout.element
    else:
        raise UsageError(f"'{path}': {type} has no parts")
    return part._replace(offset=part.offset + offset // WORD, layout=layout)
