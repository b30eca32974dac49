"""Finds the variable, or the part of one, that a key of `uniforms` or `buffers` means."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from glslc.frontend.check import builtins
from glslc.ir.errors import UsageError
from glslc.ir.layout import Layout, lay_out, lay_out_block
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Key
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Array, Numeric, Struct, Type


class Undeclared(UsageError):
    """The shader has no uniform, member or block of some name."""


class Part(NamedTuple):
    """What a name such as `lights[1].color` denotes."""

    variable: Variable
    unit: int  # Which block, in an array of blocks.
    offset: int  # In bytes.
    layout: Layout


class Names:
    """The uniforms and buffers of a shader or a program, by every name that the host may use."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.variables: dict[Key, Variable] = {}
        self.referents: list[Variable] = []  # These are reached by address, not bound by name.
        for variable in variables:
            if variable.is_referent:
                self.referents.append(variable)
            elif variable.storage in (Storage.UNIFORM, Storage.BUFFER):
                known = self.variables.setdefault(key := key_for(variable), variable)
                if variable.type.size > known.type.size or (variable.value and not known.value):
                    self.variables[key] = variable
        self.roots: dict[str, Variable] = {}  # By variable, instance or block name.
        self._members: dict[str, list[Variable]] = {}  # The blocks that have a member.
        for variable in self.variables.values():
            if variable.block:
                for member in variable.block.members:
                    self._members.setdefault(member.name, []).append(variable)
            self.roots |= dict.fromkeys([variable.name, variable.interface_name], variable)

    def find(self, path: str) -> Part:
        """Look up a uniform: a variable, block or member, then any `[n]` and `.member`."""
        if not (isinstance(path, str) and re.fullmatch(r"\w+(\[\d{1,9}\]|\.\w+)*", path)):
            raise self._unknown(path)
        name, *steps = re.findall(r"\[\d+\]|\w+", path)
        variable = self.roots.get(name)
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
            part = narrow(part, step, path)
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
        names = [name for name, v in self.roots.items() if name and v.storage is Storage.UNIFORM]
        names += [name for name, (v, *_) in self._members.items() if v.storage is Storage.UNIFORM]
        return Undeclared.unknown("uniform", path, names)

    def block_named(self, name: str) -> tuple[Variable, int | None] | None:
        """Look up a block, and perhaps its index, by name, `Name[2]` or sole member."""
        variable = self.roots.get(name.partition("[")[0])
        if variable is None:
            holder = self._holder(name)
            is_alone = holder and holder.block and len(holder.block.members) == 1
            return (holder, None) if holder and is_alone else None
        unit, type = None, variable.type
        for step in re.findall(r"\[[^]]*\]", name):
            unit = (unit or 0) * (getattr(type, "length", 1) or 1) + _index(step, type, name)
            type = type.element if isinstance(type, Array) else type
        return variable, unit


def builtin_type(path: object, storage: Storage) -> Type | None:
    """Every shader declares the built-ins, though its module lists only those that it mentions."""
    rows = builtins.rows().get(root_of(path), ())
    return next((row.type for row in rows if row.storage is storage), None)


def root_of(path: object) -> str:
    return str(path).partition("[")[0].partition(".")[0]


def key_for(variable: Variable) -> Key:
    return variable.storage, variable.interface_name


def _layout(variable: Variable) -> Layout:
    block = variable.block
    return lay_out_block(block, variable.qualifiers) if block else lay_out(variable.type)


def _index(step: str, type: Type, path: str) -> int:
    if (
        isinstance(type, Array | Numeric)
        and re.fullmatch(r"\[\d{1,9}\]", step)
        and (index := int(step[1:-1])) < (type.length or 1 << 16)
    ):
        return index
    raise UsageError(f"'{path}' needs an index that is in range for {type}")


def narrow(part: Part, step: str, path: str) -> Part:
    layout, type = part.layout, part.layout.type
    if isinstance(type, Struct):
        names = [member.name for member in type.members]
        if step not in names:
            raise Undeclared(f"'{path}': {type} has no member '{step}'; it has {', '.join(names)}")
        offset, layout = layout.members[names.index(step)]
    elif layout.element:
        offset, layout = _index(step, type, path) * layout.stride, layout.element
    else:
        raise UsageError(f"'{path}': {type} has no parts")
    return part._replace(offset=part.offset + offset, layout=layout)
