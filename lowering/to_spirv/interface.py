"""Declares variables, with their storage classes and decorations. The host sees the global ones."""

from collections.abc import Sequence
from typing import NamedTuple

from glslc.ir.builtin_variables import builtin
from glslc.ir.layout import lay_out_block
from glslc.ir.qualifiers import Interpolation, Precision, Qualifiers, Sampling, Storage
from glslc.ir.records import replace
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.types import (
    Array,
    Base,
    Numeric,
    Opaque,
    Reference,
    Resource,
    Struct,
    Type,
    innermost,
    numeric,
    parts,
)
from glslc.lowering.for_gpu.source import DEMOTE
from glslc.lowering.to_spirv.builder import VULKAN_1_1, ModuleBuilder, Section
from glslc.lowering.to_spirv.builtins import builtin_named
from glslc.lowering.to_spirv.encoding import Operand, enumerant, integer
from glslc.lowering.to_spirv.environment import ChosenLayouts
from glslc.lowering.to_spirv.formats import format_of
from glslc.lowering.to_spirv.types import Types, arithmetic_capability

_CLASSES = {
    Storage.INPUT: "Input", Storage.OUTPUT: "Output", Storage.SHARED: "Workgroup",
    Storage.CONSTANT: "Private", Storage.TEMPORARY: "Function",
}  # fmt: skip
# The decoration for each layout qualifier that has a number, and then for other qualifiers.
_LAYOUTS = {
    "location": "Location", "component": "Component", "index": "Index", "set": "DescriptorSet",
    "binding": "Binding", "xfb_offset": "Offset", "xfb_buffer": "XfbBuffer",
    "xfb_stride": "XfbStride", "stream": "Stream", "input_attachment_index": "InputAttachmentIndex",
}  # fmt: skip
_WORDS = {
    "flat": "Flat", "noperspective": "NoPerspective", "centroid": "Centroid", "sample": "Sample",
    "readonly": "NonWritable", "writeonly": "NonReadable", "volatile": "Volatile",
    "restrict": "Restrict", "patch": "Patch",
}  # fmt: skip
# The capability for a narrow type in each kind of memory. The width fills the gap.
_NARROW_ACCESS = {
    "StorageBuffer": "StorageBuffer{}BitAccess",
    "PhysicalStorageBuffer": "StorageBuffer{}BitAccess",
    "Uniform": "UniformAndStorageBuffer{}BitAccess",
    "PushConstant": "StoragePushConstant{}",
    "Input": "StorageInputOutput{}",
    "Output": "StorageInputOutput{}",
    "Workgroup": "WorkgroupMemoryExplicitLayout{}BitAccessKHR",
}
PORT_CLASSES = ("Input", "Output")
_SHARED_BLOCKS = (1, 4)  # The version that SPV_KHR_workgroup_memory_explicit_layout needs.


class DeclaredVariable(NamedTuple):
    """A variable's id, and its storage class."""

    id: int
    storage: str


class Interface:
    """Declares each variable once: the host's at the start, and others at their first use."""

    def __init__(self, module: Module, builder: ModuleBuilder, layouts: ChosenLayouts) -> None:
        self.module = module
        self.builder = builder
        self.layouts = layouts
        self.vulkan = builder.environment.vulkan
        self.types = Types(
            builder, [v for v in module.variables if v.is_referent], self._decorate_members
        )
        self.declared: dict[Variable, DeclaredVariable] = {}

    def declare_all(self, variables: Sequence[Variable], unsized: set[Variable]) -> None:
        """Declare the source's interface, used or not. The host sizes the `unsized` arrays."""
        builder, module = self.builder, self.module
        for variable in variables:
            if variable.is_shared_block:
                with builder.at(variable.location):
                    builder.require_version(_SHARED_BLOCKS, "a shared block")
        for formula in module.open_constants:
            self.types.formula(formula)
        for variable in filter(_is_always_declared, variables):
            if variable in unsized and isinstance(variable.type, Array):
                self.declare(variable, replace(variable.type, length=None))
            elif builtin(variable.name).mask:  # Four words, even where GLSL has a 64-bit integer.
                self.declare(variable, numeric(Base.UINT, 4))
            else:
                self.declare(variable)

    def declare(self, variable: Variable, type: Type | None = None) -> DeclaredVariable:
        """The variable, which is declared if this is its first mention."""
        if variable not in self.declared:
            with self.builder.at(variable.location):
                self.declared[variable] = self._declare(variable, type or variable.type)
        return self.declared[variable]

    def _declare(self, variable: Variable, type: Type) -> DeclaredVariable:
        builder, types = self.builder, self.types
        storage = self._storage_class(variable)
        target = self.type_in(variable, type, storage)
        operands: list[Operand] = [enumerant("StorageClass", storage)]
        if variable.zeroed:
            operands.append(builder.unique("ConstantNull", target))
        elif variable.value and storage != "Function":
            operands.append(types.constant(type, variable.value.bits))
        section = Section.FUNCTION if storage == "Function" else Section.GLOBALS
        id = builder.define(section, "Variable", types.pointer(storage, target), *operands)
        builder.name(id, variable.name)
        self._require_narrow(variable, storage)
        if isinstance(type, Array) and type.length is None:
            builder.require("RuntimeDescriptorArray")
        self._decorate_variable(variable, id, storage)
        return DeclaredVariable(id, storage)

    def type_in(self, variable: Variable, type: Type, storage: str) -> int:
        """The type of a variable, or that of its block, as it is in this storage class."""
        qualifiers, block = variable.qualifiers, variable.block
        layout = lay_out_block(block, qualifiers) if block and storage not in PORT_CLASSES else None
        is_old_buffer = variable.storage is Storage.BUFFER and storage == "Uniform"
        kind = "BufferBlock" if is_old_buffer else "Block"
        return self.types.of(type, layout, format_of(qualifiers), kind)

    def _storage_class(self, variable: Variable) -> str:
        if variable.storage is Storage.BUFFER:
            is_narrow = any(base.width < 32 for base in _bases(variable.type))
            if self.builder.version < VULKAN_1_1 and not is_narrow:
                return "Uniform"
            self.builder.require("SPV_KHR_storage_buffer_storage_class")
            return "StorageBuffer"
        if variable.storage is not Storage.UNIFORM:
            return _CLASSES[variable.storage]
        if "push_constant" in variable.qualifiers.layout:
            self.builder.require_api("a block of push constants", vulkan=True)
            return "PushConstant"
        element = innermost(variable.type)
        if isinstance(element, Opaque) and element.resource is Resource.COUNTER:
            self.builder.require_api("an atomic counter", vulkan=False)
            self.builder.require("AtomicStorage")
            return "AtomicCounter"
        if not variable.block and not isinstance(element, Opaque):
            subject = f"a uniform outside a block, such as '{variable.name}',"
            self.builder.require_api(subject, vulkan=False)
        return "Uniform" if variable.block else "UniformConstant"

    def require_for_references(self) -> None:
        """Declare the capabilities for the blocks that the references in use point to."""
        for name in sorted(self.types.references.keys() & self.types.referents.keys()):
            self._require_narrow(self.types.referents[name], "PhysicalStorageBuffer")

    def _require_narrow(self, variable: Variable, storage: str) -> None:
        """Declare the capabilities for keeping its 8- and 16-bit types in this storage class."""
        is_plain = storage not in _NARROW_ACCESS or (storage == "Workgroup" and not variable.block)
        for base in _bases(variable.type):
            has_access = not is_plain and not (base.width == 8 and storage in PORT_CLASSES)
            if base.width < 32 and (not has_access or storage == "Workgroup"):
                self.builder.require(arithmetic_capability(base))
            if base.width < 32 and has_access:
                self.builder.require(_NARROW_ACCESS[storage].format(base.width))

    # Decorations.

    def _decorate_variable(self, variable: Variable, id: int, storage: str) -> None:
        builder, qualifiers, element = self.builder, variable.qualifiers, innermost(variable.type)
        layout = {**self.layouts.get(variable, {}), **qualifiers.layout}
        if "binding" in layout and self.vulkan:
            layout.setdefault("set", 0)
        if storage == "AtomicCounter":
            builder.decorate(id, "Offset", integer(layout.get("offset") or 0))
        if storage == "Workgroup" and variable.block:
            builder.require("WorkgroupMemoryExplicitLayoutKHR")
            builder.decorate(id, "Aliased")
        if isinstance(element, Reference) and storage in ("Function", "Private"):
            builder.decorate(id, "AliasedPointer")
        if variable.builtin and (known := builtin_named(variable, self.module)):
            if known.vulkan is not None:
                self.builder.require_api(variable.name, known.vulkan)
            builder.require(known.capability)
            builder.decorate(id, "BuiltIn", enumerant("BuiltIn", known.name))
            is_input = self.module.stage is Stage.FRAGMENT and storage == "Input"
            if is_input and variable.type.bases[0].is_integer:
                qualifiers = qualifiers._replace(interpolation=Interpolation.FLAT)
            if known.name == "HelperInvocation" and DEMOTE in self.module.extensions:
                qualifiers = qualifiers._replace(memory=frozenset(["volatile"]))
        elif variable.builtin and "location" not in layout:
            raise builder.unsupported(variable.name)
        if block := variable.block:  # Its members have inherited these.
            patch = qualifiers.sampling if qualifiers.sampling is Sampling.PATCH else None
            qualifiers = qualifiers._replace(interpolation=None, sampling=patch, invariant=False)
            for n, member in enumerate(block.members):
                if "location" in member.qualifiers.layout:
                    layout.pop("location", None)  # Then each member must have its own.
                elif own := self.layouts.get((variable, n)):
                    struct = self.type_in(variable, block, storage)
                    builder.decorate(struct, "Location", integer(own["location"]), member=n)
        elif self.module.invariant_all and storage == "Output":
            qualifiers = qualifiers._replace(invariant=True)
        self._decorate(id, variable.type, qualifiers._replace(layout=layout))

    def _decorate_members(self, id: int, struct: Struct) -> None:
        for n, member in enumerate(struct.members):
            self._decorate(id, member.type, member.qualifiers, n)

    def _decorate(
        self, id: int, type: Type, qualifiers: Qualifiers, member: int | None = None
    ) -> None:
        builder = self.builder
        for word, value in qualifiers.layout.items():
            if word in _LAYOUTS and value is not None and (word != "set" or self.vulkan):
                builder.decorate(id, _LAYOUTS[word], integer(value), member=member)
                if word.startswith("xfb"):
                    builder.require("TransformFeedback")
                if word == "stream":
                    builder.require("GeometryStreams")
        words = [qualifiers.interpolation, qualifiers.sampling, *sorted(qualifiers.memory)]
        names = [_WORDS[word] for word in words if word in _WORDS]
        names += ["Coherent"] * any(map(_is_coherent, qualifiers.memory))
        names += ["Invariant"] * qualifiers.invariant
        if self.is_relaxed(qualifiers.precision) and not isinstance(innermost(type), Struct):
            names.append("RelaxedPrecision")
        for name in names:
            builder.decorate(id, name, member=member)
        if "Sample" in names:
            builder.require("SampleRateShading")

    def is_relaxed(self, precision: Precision | None) -> bool:
        """Desktop OpenGL accepts precision qualifiers, but gives them no meaning."""
        return precision in (Precision.LOW, Precision.MEDIUM) and (self.vulkan or self.module.es)


def _is_always_declared(variable: Variable) -> bool:
    """Whether it is declared even if unused. A built-in output is not, as that has an effect."""
    if variable.storage is Storage.OUTPUT or variable.per_vertex:
        return not variable.builtin
    is_given = variable.storage in (Storage.INPUT, Storage.UNIFORM, Storage.BUFFER)
    return is_given and not variable.is_referent


def _bases(type: Type) -> list[Base]:
    return [part.base for part in parts(type) if isinstance(part, Numeric)]


def _is_coherent(word: str) -> bool:
    """Without Vulkan's memory model, `Coherent` is what serves `devicecoherent` and its like."""
    return word.endswith("coherent") or word in ("volatile", "nonprivate")
