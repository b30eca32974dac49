"""SPIR-V's types and constants. A type inside a block carries its offsets and strides."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from glslc.ir.formula import Formula
from glslc.ir.layout import Layout, lay_out_block
from glslc.ir.ops import KINDS
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import (
    UINT,
    Array,
    Base,
    Numeric,
    Opaque,
    Reference,
    Resource,
    Struct,
    Type,
    numeric,
)
from glslc.lowering.for_gpu.paths import items_of
from glslc.lowering.to_spirv.builder import ModuleBuilder, Section
from glslc.lowering.to_spirv.encoding import enumerant, integer, number, string
from glslc.lowering.to_spirv.formats import image_capabilities, image_operands
from glslc.lowering.to_spirv.opcodes import instruction_for_op

# Decorates the members of a new struct, which has this id, with what their qualifiers say.
Qualify: TypeAlias = Callable[[int, Struct], None]


def arithmetic_capability(base: Base) -> str:
    """The capability for computing with a type, or an empty string if it needs none."""
    return "" if base.width == 32 else f"{'Float' if base.is_float else 'Int'}{base.width}"


class Types:
    """Gives the id of each type and constant. `referents` are the blocks behind references."""

    def __init__(
        self, builder: ModuleBuilder, referents: Sequence[Variable], qualify: Qualify
    ) -> None:
        self.builder = builder
        self.qualify = qualify
        self.referents = {each.name: each for each in referents}
        self.references: dict[str, int] = {}  # The pointer types so far, by their blocks' names.
        self._ids: dict[object, int] = {}

    def of(self, type: Type, layout: Layout | None = None, format: str = "", kind: str = "") -> int:
        """The id of a type. `format` is that of an image, and `kind` the decoration of a block."""
        match type:
            case Reference():
                return self.reference(type.name)
            case Numeric():
                return self.numeric(stored(type) if layout else type)
            case Opaque():
                return self.opaque(type, format)
            case Array() if layout and layout.type is not type and kind:  # An array of blocks.
                return self.array(type, self.of(type.element, layout, kind=kind), 0)
            case Array():
                element = self.of(type.element, layout and layout.element, format, kind)
                return self.array(type, element, layout.stride if layout else 0)
            case Struct():
                return self.struct(type, layout, (kind or "Block") * type.is_block)
        return self.builder.unique("TypeVoid", 0)

    def numeric(self, type: Numeric) -> int:
        if type not in self._ids:
            unique, base = self.builder.unique, type.base
            if base.width == 64:  # The narrow types need this only for arithmetic.
                self.builder.require(arithmetic_capability(base))
            if not type.is_scalar:
                name = "TypeMatrix" if type.is_matrix else "TypeVector"
                found = unique(name, 0, self.numeric(type.element), integer(type.length))
            elif base.is_integer:
                found = unique("TypeInt", 0, integer(base.width), integer(int(base.is_signed)))
            elif base.is_float:
                found = unique("TypeFloat", 0, integer(base.width))
            else:
                found = unique("TypeBool", 0)
            self._ids[type] = found
        return self._ids[type]

    def pointer(self, storage: str, target: int) -> int:
        return self.builder.unique("TypePointer", 0, enumerant("StorageClass", storage), target)

    def array(self, type: Array, element: int, stride: int) -> int:
        builder, formula = self.builder, type.formula
        length = (
            [self.formula(formula) if formula else self.uint(type.length)] if type.length else []
        )
        if (key := (element, stride, *length)) not in self._ids:
            name = "TypeArray" if length else "TypeRuntimeArray"
            self._ids[key] = builder.define(Section.GLOBALS, name, 0, element, *length)
            if stride:
                builder.decorate(self._ids[key], "ArrayStride", integer(stride))
        return self._ids[key]

    def struct(self, type: Struct, layout: Layout | None, kind: str) -> int:
        builder, placed = self.builder, layout.members if layout else ()
        layouts = [each for _, each in placed] if placed else [None for _ in type.members]
        members = [self.of(m.type, each) for m, each in zip(type.members, layouts, strict=True)]
        if (key := (type, placed, kind, *members)) in self._ids:
            return self._ids[key]
        result = self._ids[key] = builder.define(Section.GLOBALS, "TypeStruct", 0, *members)
        builder.name(result, type.name)
        for n, member in enumerate(type.members):
            builder.add(Section.NAMES, "MemberName", result, integer(n), string(member.name))
        for n, (offset, inner) in enumerate(placed):
            builder.decorate(result, "Offset", integer(offset), member=n)
            while isinstance(inner.type, Array) and inner.element:
                inner = inner.element
            if inner.element and inner.element.element:  # A matrix, with its columns' layout.
                strides = inner.stride, inner.element.stride
                order = "ColMajor" if strides[0] > strides[1] else "RowMajor"
                builder.decorate(result, order, member=n)
                builder.decorate(result, "MatrixStride", integer(max(strides)), member=n)
        if kind:
            builder.decorate(result, kind)
        self.qualify(result, type)
        return result

    def reference(self, name: str) -> int:
        """A pointer to a block. It is declared ahead, since the block may hold such a pointer."""
        if name not in self.references:
            builder, storage = self.builder, enumerant("StorageClass", "PhysicalStorageBuffer")
            builder.require("PhysicalStorageBufferAddresses")
            pointer = self.references[name] = builder.new_id()
            builder.add(Section.GLOBALS, "TypeForwardPointer", pointer, storage)
            if (referent := self.referents.get(name)) and referent.block:
                block = self.of(referent.block, lay_out_block(referent.block, referent.qualifiers))
            else:
                block = self.of(Struct(name, (), is_block=True))
            builder.define(Section.GLOBALS, "TypePointer", 0, storage, block, result=pointer)
        return self.references[name]

    def opaque(self, type: Opaque, format: str = "") -> int:
        unique = self.builder.unique
        if type.resource is Resource.COUNTER:
            return self.numeric(UINT)
        if type.resource is Resource.SAMPLER:
            return unique("TypeSampler", 0)
        image = self.image(type, format)
        is_combined = type.resource is Resource.COMBINED and type.dimension != "Buffer"
        return unique("TypeSampledImage", 0, image) if is_combined else image

    def image(self, type: Opaque, format: str = "") -> int:
        """The type of an image or a texture, or that of the texture in a combined sampler."""
        if type.dimension == "2DRect":
            self.builder.require_api(f"the type {type}", vulkan=False)
        self.builder.require(*image_capabilities(type, format))
        texel = self.numeric(numeric(type.base))
        return self.builder.unique("TypeImage", 0, texel, *image_operands(type, format))

    # Constants.

    def uint(self, value: int) -> int:
        return self.constant(UINT, [value])

    def constant(self, type: Type, bits: Sequence[int]) -> int:
        """A constant of any type, from the bits of its scalars."""
        builder, id = self.builder, self.of(type)
        if isinstance(type, Numeric) and type.is_scalar and not isinstance(type, Reference):
            if type.base is Base.BOOL:
                return builder.unique("ConstantTrue" if bits[0] else "ConstantFalse", id)
            builder.require(arithmetic_capability(type.base))
            return builder.unique("Constant", id, number(type.base, bits[0]))
        if isinstance(type, Reference) or not isinstance(type, Array | Numeric | Struct):
            raise builder.unsupported(f"a constant {type}")
        items = [self.constant(*item) for item in items_of(type, bits)]
        return builder.unique("ConstantComposite", id, *items)

    def formula(self, formula: Formula) -> int:
        """A specialisation constant, or an expression in some."""
        builder, type = self.builder, numeric(Base(formula.type))
        if formula.is_literal:
            return self.constant(type, [formula.bits])
        if formula not in self._ids:
            self._ids[formula] = self._specialised(formula, type)
            if formula.identity is not None:
                builder.decorate(self._ids[formula], "SpecId", integer(formula.identity))
            if formula.name and "." not in formula.name:
                builder.name(self._ids[formula], formula.name)
        return self._ids[formula]

    def _specialised(self, formula: Formula, type: Numeric) -> int:
        define, id = self.builder.define, self.numeric(type)
        if formula.op:
            name, operands = formula.op, [self.formula(each) for each in formula.operands]
            if name == "mov":  # A change of sign. There is no bit cast among these operations.
                name, operands = "iadd", [*operands, self.constant(type, [0])]
            opcode = instruction_for_op(name, KINDS[Base(formula.operands[-1].type)])
            return define(Section.GLOBALS, "SpecConstantOp", id, enumerant("Op", opcode), *operands)
        if type.base is Base.BOOL:
            name = "SpecConstantTrue" if formula.bits else "SpecConstantFalse"
            return define(Section.GLOBALS, name, id)
        self.builder.require(arithmetic_capability(type.base))
        return define(Section.GLOBALS, "SpecConstant", id, number(type.base, formula.bits))


def stored(type: Numeric) -> Numeric:
    """The type that stands for this one in a block, where a `bool` is a `uint`."""
    return type.with_base(Base.UINT) if type.base is Base.BOOL else type
