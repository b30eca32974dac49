"""What a shader declares for its host: uniforms, inputs, outputs, block members and constants."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from glslc.frontend.link.usage import usage
from glslc.ir.errors import UsageError
from glslc.ir.layout import Layout, lay_out_block
from glslc.ir.ops import KINDS, bits_float, bits_signed
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import Constant, Module, Variable
from glslc.ir.types import Base, Opaque, Struct, Type, innermost


@dataclass(frozen=True)
class Declared:
    """A variable, or a member of one, as the host sees it. What does not apply to it is None.

    name      Its key in `uniforms`, `inputs`, the outputs or `constants`.
    type      As GLSL spells it, such as "vec3[4]".
    location  From its layout qualifier, as are `set`, `binding` and `constant_id`.
    block     The uniform block that it is a member of, whose set and binding it has.
    offset    In bytes, from the start of the block or structure that holds it.
    value     The value of a specialisation constant.
    used      Whether `main`, or in a library any function, can reach a mention of the variable.
    members   Those of a structure or a block, by name.
    """

    name: str
    type: str
    location: int | None = None
    set: int | None = None
    binding: int | None = None
    block: str | None = None
    offset: int | None = None
    constant_id: int | None = None
    value: bool | int | float | None = None
    used: bool | None = None
    members: Mapping[str, "Declared"] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<{self.type} {self.name}>"


class Declarations(dict[str, Declared]):
    """Declarations of one kind, by name. An unknown name raises an error that lists the others."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def __missing__(self, name: object) -> Declared:
        raise _UnknownName(*UsageError.unknown(self._kind, name, self).args)


class _UnknownName(UsageError, KeyError):
    __str__ = UsageError.__str__


class Reflection:
    """The declarations of one module, in source order. Built-in variables are left out."""

    def __init__(self, module: Module) -> None:
        self.uniforms, self.samplers = Declarations("uniform"), Declarations("sampler")
        self.inputs, self.outputs = Declarations("input"), Declarations("output")
        self.blocks, self.constants = Declarations("block"), Declarations("constant")
        found = usage(module)
        used = found.reached if module.main else found.used
        for variable in module.variables:
            if not variable.builtin:
                self._add(variable, variable in used)

    def _add(self, variable: Variable, used: bool) -> None:
        name, layout = variable.interface_name, variable.qualifiers.layout
        is_memory = variable.block and variable.storage in (Storage.UNIFORM, Storage.BUFFER)
        memory = variable.block and is_memory and lay_out_block(variable.block, variable.qualifiers)
        members = _members(variable.type, memory or None)
        numbers: dict[str, Any] = {key: layout.get(key) for key in ("location", "set", "binding")}
        declared = Declared(name, str(variable.type), **numbers, used=used, members=members)
        if is_memory:
            self.blocks[name] = declared
        match variable.storage:
            case Storage.INPUT:
                self.inputs[name] = declared
            case Storage.OUTPUT:
                self.outputs[name] = declared
            case Storage.UNIFORM if variable.block:
                # As in OpenGL, a block with an instance name prefixes its members with its own.
                for member in members.values():
                    key = f"{name}.{member.name}" if variable.name else member.name
                    self.uniforms[key] = replace(member, name=key, block=name, **numbers)
            case Storage.UNIFORM:
                self.uniforms[name] = declared
                if isinstance(innermost(variable.type), Opaque):
                    self.samplers[name] = declared
            case _ if "constant_id" in layout and variable.value:
                identity, value = layout["constant_id"], _number(variable.value)
                self.constants[name] = replace(
                    declared, constant_id=identity, value=value, used=None
                )


def _members(type: Type, layout: Layout | None) -> dict[str, Declared]:
    """The members of a structure, or of an array's elements. In a block they have a `layout`."""
    if not isinstance(struct := innermost(type), Struct):
        return {}
    while layout and layout.element:
        layout = layout.element
    found = {}
    for number, (name, inner, qualifiers, _) in enumerate(struct.members):
        offset, place = layout.members[number] if layout else (None, None)
        location, members = qualifiers.layout.get("location"), _members(inner, place)
        found[name] = Declared(name, str(inner), location, offset=offset, members=members)
    return found


def _number(constant: Constant) -> bool | int | float:
    base, bits = constant.type.bases[0], constant.bits[0]
    if base is Base.BOOL:
        return bool(bits)
    if base.is_float:
        return bits_float(bits, KINDS[base])
    return bits_signed(bits, KINDS[base]) if base.is_signed else bits
