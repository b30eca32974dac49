"""Turns the `uniforms` and `buffers` of a call into the arrays of words that a kernel reads."""

import re
from collections.abc import Hashable, Iterable, Mapping
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from glslc.ir.layout import WORD, Layout, lay_out, lay_out_block
from glslc.ir.qualifiers import Storage
from glslc.ir.source import UsageError
from glslc.ir.ssa.launch import RESOURCES, Key, Units, Words
from glslc.ir.ssa.memory import UNBOUNDED
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Numeric, Opaque, Resource, Struct, Type, innermost, leaves
from glslc.runtime.values import members_of, pack

EMPTY: Words = np.zeros(0, np.uint32)
Uniforms = Mapping[str, object]
Buffers = Mapping[Any, object]


class Part(NamedTuple):
    """What a name such as `lights[1].color` denotes."""

    variable: Variable
    unit: int
    offset: int  # In words.
    layout: Layout


class Bound:
    """The memory of one call."""

    def __init__(self, units: Units) -> None:
        self.units = units
        self.handles: list[tuple[str, int, tuple[int, ...]]] = []
        self.given: set[Key] = set()
        self.read_only: set[Key] = set()
        self.copies: list[tuple[Key, NDArray[Any], NDArray[Any]]] = []  # Of scattered arrays.

    def copy_back(self, written: Iterable[Key]) -> None:
        for key, original, copy in self.copies:
            if key in written:
                original[...] = copy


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
        self._members: dict[str, Variable] = {}
        self._defaults: Units = {RESOURCES: [EMPTY, EMPTY]}
        for key, variable in self.variables.items():
            if block := variable.block:
                self._members |= dict.fromkeys([m.name for m in block.members], variable)
            self._roots |= dict.fromkeys([variable.name, variable.interface_name], variable)
            self._defaults[key] = _initial(variable)
        self._parts: dict[str, Part] = {}

    def bind(self, uniforms: Uniforms | None, buffers: Buffers | None) -> Bound:
        bound = Bound(dict(self._defaults))
        for name, value in _items(buffers, "buffers"):
            self._bind_buffer(bound, name, value)
        for name, value in _items(uniforms, "uniforms"):
            if name not in self._parts:
                self._parts[name] = self.find(name)
            self._assign(bound, self._parts[name], value, name)
        return bound

    # Uniforms.

    def find(self, path: str) -> Part:
        """A variable, a block or a block's member, then any `[n]` and `.member`."""
        if not (isinstance(path, str) and re.fullmatch(r"\w+(\[\d{1,9}\]|\.\w+)*", path)):
            raise self._unknown(path)
        name, *steps = re.findall(r"\[\d+\]|\w+", path)
        variable = self._roots.get(name)
        if variable is None:
            variable, steps = self._members.get(name), [name, *steps]
        if variable is None or variable.storage is Storage.BUFFER:
            raise self._unknown(path)
        part, type = Part(variable, 0, 0, _layout(variable)), variable.type
        while variable.block and isinstance(type, Array):
            index = _index(steps.pop(0) if steps else "", type, path)
            part, type = part._replace(unit=part.unit * (type.length or 1) + index), type.element
        for step in steps:
            part = _narrow(part, step, path)
        return part

    def _unknown(self, path: object) -> UsageError:
        names = [
            name
            for name, v in (self._members | self._roots).items()
            if v.storage is Storage.UNIFORM
        ]
        return unknown("uniform", path, [name for name in names if name])

    def _assign(self, bound: Bound, part: Part, value: Any, name: str) -> None:
        type = part.layout.type
        if isinstance(innermost(type), Numeric):
            words = pack(type, value, name)
            if words.ndim > 1:
                raise UsageError(f"'{name}' is one {type}, but was given {np.shape(value)} numbers")
            self._write(bound, part, words)
        elif isinstance(type, Opaque):
            self._attach(bound, part, type, value, name)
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
        bound.handles.append((part.variable.name, part.offset, handle))
        self._write(bound, part, np.array(handle, np.uint32))

    # Buffers.

    def _bind_buffer(self, bound: Bound, name: Hashable, value: object) -> None:
        targets = self._blocks_named(name)
        counters = self._counters_at(name) if not targets else []
        if len({variable for variable, _ in targets}) > 1:
            both = " and ".join(variable.interface_name for variable, _ in targets)
            raise UsageError(f"binding {name} is shared by {both}: give the block's name instead")
        if not targets and not counters:
            names = [v.interface_name for v in self.variables.values() if v.block]
            raise unknown("block", name, names)
        for variable, unit in targets:
            several = unit is None and isinstance(variable.type, Array)
            if several and not isinstance(value, list | tuple):
                raise UsageError(f"'{name}' is {variable.type}, so it expects a list of arrays")
            key = _key(variable)
            units = bound.units[key] = list(bound.units[key])
            arrays: Any = value if several else [value]
            for at, each in enumerate(arrays, unit or 0):
                units += [EMPTY] * (at + 1 - len(units))
                units[at] = _raw(bound, key, each, name)
            bound.given.add(key)
        for variable in counters:
            words, start = (
                _raw(bound, RESOURCES, value, name),
                variable.qualifiers.layout.get("offset"),
            )
            for index, (leaf, _) in enumerate(leaves(variable.type, variable.name)):
                if len(cell := words[(start or 0) // WORD + index :][:1]):
                    self._assign(bound, self.find(leaf), cell, leaf)

    def _blocks_named(self, name: Hashable) -> list[tuple[Variable, int | None]]:
        """By name, `Name[2]`, binding, `(set, binding)`, or `("uniform", binding)` and its like."""
        if isinstance(name, str):
            variable = self._roots.get(name.partition("[")[0])
            if variable is None or not variable.block:
                return []
            unit, type = None, variable.type
            for step in re.findall(r"\[[^]]*\]", name):
                unit = (unit or 0) * (getattr(type, "length", 1) or 1) + _index(step, type, name)
                type = type.element if isinstance(type, Array) else type
            return [(variable, unit)]
        space, binding = name if isinstance(name, tuple) and len(name) == 2 else (None, name)
        found: list[tuple[Variable, int | None]] = []
        for variable in self.variables.values():
            layout = variable.qualifiers.layout
            if (
                variable.block
                and isinstance(binding, int | np.integer)
                and "push_constant" not in layout
            ):
                unit = int(binding) - (layout.get("binding") or 0)
                count = variable.type.size // (variable.block.size or 1) or 1
                if 0 <= unit < count and space in (None, variable.storage, layout.get("set") or 0):
                    found.append((variable, unit))
        explicit = [each for each in found if "binding" in each[0].qualifiers.layout]
        return explicit or found

    def _counters_at(self, name: Hashable) -> list[Variable]:
        return [
            variable
            for variable in self.variables.values()
            if getattr(innermost(variable.type), "resource", None) is Resource.COUNTER
            and name
            in (binding := variable.qualifiers.layout.get("binding") or 0, ("counter", binding))
        ]


def unknown(kind: str, name: object, known: Iterable[str]) -> UsageError:
    names = sorted(set(known))
    close = get_close_matches(str(name), names, n=1)
    hint = f" Did you mean '{close[0]}'?" if close else ""
    return UsageError(
        f"the shader has no {kind} {name!r}. It has: {', '.join(names) or 'none'}.{hint}"
    )


def _items(mapping: Mapping[Any, object] | None, what: str) -> Iterable[tuple[Any, object]]:
    if mapping is not None and not isinstance(mapping, Mapping):
        raise UsageError(f"{what} must be a dict, not {type(mapping).__name__}")
    return mapping.items() if mapping else ()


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


def _raw(bound: Bound, key: Key, value: object, name: object) -> Words:
    """A buffer's own memory as words, or a copy to write back if the CPU cannot use it in place."""
    if isinstance(value, bytes | bytearray | memoryview):
        value = np.frombuffer(value, np.uint8)
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise UsageError(f"buffer {name!r} expects a NumPy array, not {type(value).__name__}")
    if value.dtype.kind in "iuf" and value.itemsize > WORD:
        advice = "convert it to float32, int32 or uint32"
        raise UsageError(f"buffer {name!r} is raw 32-bit memory, not {value.dtype}: {advice}")
    if value.nbytes % WORD or value.nbytes >= UNBOUNDED * WORD:
        raise UsageError(f"buffer {name!r} expects whole 4-byte words, under 4 GB of them")
    if not value.flags.writeable:
        bound.read_only.add(key)
    if not value.flags.c_contiguous or value.ctypes.data % WORD or not value.dtype.isnative:
        bound.copies.append((key, value, value := value.astype(value.dtype.newbyteorder("="), "C")))
    return np.frombuffer(value.reshape(-1).view(np.uint8), np.uint32)
