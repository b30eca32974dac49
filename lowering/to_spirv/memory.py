"""Pointers into variables, and the loads, stores and atomics that go through them."""

from math import gcd
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.layout import reference_align
from glslc.ir.memory_model import Scope
from glslc.ir.ops import CONST, LOAD
from glslc.ir.qualifiers import PORTS, Storage
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import INT, UINT, Base, Numeric, Opaque, Resource, numeric, reference
from glslc.lowering.for_gpu.paths import Leaf, Paths
from glslc.lowering.for_gpu.plan import Scalars
from glslc.lowering.for_gpu.source import NONUNIFORM
from glslc.lowering.to_spirv.body import Argument, Body, Home, Result
from glslc.lowering.to_spirv.encoding import Operand, enumerant, integer
from glslc.lowering.to_spirv.formats import format_of
from glslc.lowering.to_spirv.types import stored

ATOMICS = {
    "atomic_iadd": "AtomicIAdd", "atomic_imin": "AtomicSMin", "atomic_imax": "AtomicSMax",
    "atomic_umin": "AtomicUMin", "atomic_umax": "AtomicUMax", "atomic_iand": "AtomicAnd",
    "atomic_ior": "AtomicOr", "atomic_ixor": "AtomicXor", "atomic_fadd": "AtomicFAddEXT",
    "atomic_fmin": "AtomicFMinEXT", "atomic_fmax": "AtomicFMaxEXT",
    "atomic_exchange": "AtomicExchange", "atomic_comp_swap": "AtomicCompareExchange",
}  # fmt: skip
_PHYSICAL = "PhysicalStorageBuffer"


class Pointer(NamedTuple):
    id: int
    storage: str
    nonuniform: bool = False  # Whether invocations may have chosen different resources.


class Memories:
    """Writes the accesses to variables, by their paths. Byte offsets only decide alignment."""

    def __init__(self, body: Body, paths: Paths) -> None:
        self.body = body
        self.paths = paths
        self.builder = body.builder
        self.types = body.types
        self.module = body.interface.module
        self._varies: dict[Value, bool] = {}

    # Pointers.

    def pointer(self, access: Value, target: int, depth: int, *further: int) -> Pointer:
        """A pointer to a part of the variable that a load, a store or an atomic addresses.

        It follows the first `depth` steps of the access's path, and then the `further` indices.
        `target` is the id of the type that they lead to.
        """
        body, variable = self.body, self.paths.accessed(access).leaf.variable
        indices = iter(access.operands)
        path = [*access.access.path, *[0] * depth][:depth]
        if variable.is_referent:
            base = Pointer(body.gather([next(indices)], reference(variable.name)).id, _PHYSICAL)
            del path[0]
        elif variable.storage is Storage.SHARED and variable.block:  # The union of all such blocks.
            type = variable.block.members[path.pop(0) or 0].type
            base = Pointer(*body.interface.declare(self._shared_block(type)))
        else:
            base = Pointer(*body.interface.declare(variable))
        steps = [
            (body.gather([next(indices)]) if step is None else body.constant(INT, step)).id
            for step in (*path, *further)
        ]
        if not steps:
            return base
        is_nonuniform = self._is_nonuniform(access, variable)

        def chain() -> int:
            id = body.define(
                "AccessChain", self.types.pointer(base.storage, target), base.id, *steps
            )
            return self.mark_nonuniform(id, is_nonuniform)

        return Pointer(body.once((base.id, *steps), chain), base.storage, is_nonuniform)

    def _shared_block(self, type: object) -> Variable:
        """The variable of the shared block that has this type."""
        return next(each for each in self.module.variables if each.type is type)

    def mark_nonuniform(self, id: int, is_nonuniform: bool) -> int:
        if is_nonuniform:
            self.builder.decorate(id, "NonUniform")
        return id

    def _is_nonuniform(self, access: Value, variable: Variable) -> bool:
        """Whether it picks from an array of resources by an index that may vary.

        Only a shader with `GL_EXT_nonuniform_qualifier` may do so. This adds the capabilities.
        """
        leaf = self.paths.accessed(access).leaf
        if NONUNIFORM not in self.module.extensions or variable.is_referent:
            return False
        pairs = zip(access.operands, access.access.subscripts, strict=False)
        is_opaque = isinstance(leaf.type, Opaque)
        if not any((is_opaque or step.units) and self.varies(index) for index, step in pairs):
            return False
        if isinstance(leaf.type, Opaque):
            is_image = leaf.type.resource is Resource.IMAGE
            if leaf.type.dimension == "Buffer":
                kind = "StorageTexelBuffer" if is_image else "UniformTexelBuffer"
            else:
                kind = "StorageImage" if is_image else "SampledImage"
        else:
            kind = "StorageBuffer" if variable.storage is Storage.BUFFER else "UniformBuffer"
        self.builder.require("ShaderNonUniform", f"{kind}ArrayNonUniformIndexing")
        return True

    def varies(self, value: Value) -> bool:
        """Whether it may depend on anything but constants and uniforms."""
        if value not in self._varies:
            storage = value.memory.storage if value.memory else None
            is_plain = value.op.meaning or value.op is CONST
            is_fixed = is_plain or storage in (Storage.UNIFORM, Storage.SPECIALISED)
            self._varies[value] = not is_fixed or True in [self.varies(x) for x in value.operands]
        return self._varies[value]

    def _part(self, access: Value, components: list[int]) -> tuple[Pointer, Numeric, list[Operand]]:
        """The smallest part of a leaf that holds these components, its type and its alignment."""
        leaf, own = self.paths.accessed(access)
        assert isinstance(leaf.type, Numeric)
        type, further = leaf.reference or leaf.type, []
        if type.is_matrix and len({n // type.rows for n in components}) == 1:
            further.append(components[0] // type.rows)
            type = type.element
        if type.is_vector and len(components) == 1:
            further.append(components[0] % type.rows)
            type = type.element
        is_laid_out = leaf.variable.block and leaf.variable.storage not in PORTS
        type = stored(type) if is_laid_out else type
        pointer = self.pointer(access, self.types.of(type), len(leaf.selectors), *further)
        if pointer.storage != _PHYSICAL:
            return pointer, type, []
        align = size = type.base.width // 8
        if not leaf.type.is_matrix:
            start = access.access.offset - own % type.rows * size
            strides = [step.stride for step in access.access.subscripts]
            align = max(size, gcd(reference_align(leaf.variable.qualifiers), start, *strides))
        return pointer, type, [enumerant("MemoryAccess", "Aligned"), integer(align)]

    # Loads and stores.

    def load_in_place(self, value: Value) -> Home:
        """Load a value that has no statement in the plan. Each scope loads it at its first use."""
        leaf, component = self.paths.accessed(value)
        if formula := leaf.variable.formula:
            return Home(Result(self.types.formula(formula), numeric(Base(formula.type))), 0)
        if isinstance(leaf.type, Opaque):
            raise self.builder.unsupported(f"this choice between values of {leaf.type}")
        if leaf.variable.builtin and leaf.type.base is Base.UINT64:
            return Home(self._arb_mask(leaf), 0)
        holder = self._load(value, list(range(leaf.type.size)))
        return Home(holder, component)

    def _arb_mask(self, leaf: Leaf) -> Result:
        """ARB_shader_ballot's masks are 64-bit integers, but SPIR-V has them as four words."""
        body, words = self.body, numeric(Base.UINT, 4)
        mask = body.reuse("Load", words, body.interface.declare(leaf.variable).id)
        low = body.reuse("VectorShuffle", numeric(Base.UINT, 2), mask, mask, integer(0), integer(1))
        return body.reuse("Bitcast", numeric(Base.UINT64), low)

    def load(self, values: Scalars) -> None:
        """Write a pack of loads, which all lie in one leaf."""
        paths = [self.paths.accessed(value) for value in values]
        if isinstance(paths[0].leaf.type, Numeric):  # A sampler is loaded where it is used.
            holder = self._load(values[0], [path.component for path in paths])
            self.body.hold(values, holder, [path.component % holder.type.size for path in paths])

    def _load(self, access: Value, components: list[int]) -> Result:
        body, (pointer, type, aligned) = self.body, self._part(access, components)
        make = body.reuse if access.is_movable else body.compute
        value = make("Load", type, pointer.id, *aligned)
        if access.type is ops.BOOL and type.base is not Base.BOOL:
            return body.reuse("INotEqual", type.with_base(Base.BOOL), value, body.constant(type, 0))
        return value

    def store(self, stores: Scalars) -> None:
        """Write a pack of stores, which all lie in one leaf."""
        body, paths = self.body, [self.paths.accessed(store) for store in stores]
        leaf, components = paths[0].leaf, [path.component for path in paths]
        if not isinstance(leaf.type, Numeric):
            raise self.builder.unsupported(f"a copy of a {leaf.type}")
        if 1 < len(stores) < leaf.type.rows:  # Other invocations may be writing the rest.
            for store in stores:
                self.store([store])
            return
        pointer, type, aligned = self._part(stores[0], components)
        order = sorted(range(len(stores)), key=components.__getitem__)
        values = [stores[n].operands[-1] for n in order]
        if values[0].type is ops.BOOL and type.base is not Base.BOOL:
            choices = body.constant(type, 1), body.constant(type, 0)
            data = body.reuse("Select", type, body.gather(values), *choices)
        else:
            data = body.gather(values, type)
        body.emit("Store", pointer.id, data, *aligned)

    def array_length(self, value: Value) -> Result:
        variable, path = self.paths.accessed(value).leaf.variable, value.access.path
        assert variable.block and path[-1] is not None
        if variable.is_referent:
            raise self.builder.unsupported("the length of an array behind a buffer reference")
        interface = self.body.interface
        type = interface.type_in(variable, variable.block, interface.declare(variable).storage)
        block = self.pointer(value, type, len(path) - 1)
        return self.body.compute("ArrayLength", UINT, block.id, integer(path[-1]))

    def input_of(self, load: Value) -> tuple[Pointer, Numeric]:
        """The input that a load reads a part of."""
        leaf = self.paths.accessed(load).leaf
        assert isinstance(leaf.type, Numeric)
        column = load.access.path[-2] if leaf.type.is_matrix else 0
        first = (column or 0) * leaf.type.rows
        return self._part(load, list(range(first, first + leaf.type.rows)))[:2]

    # Samplers and images.

    def resource(self, word: Value) -> tuple[Pointer, Opaque, str]:
        """The uniform that a word of a handle is read from, with its type and its format."""
        if word.op is not LOAD or word.access.memory.storage is not Storage.UNIFORM:
            raise self.builder.unsupported("a sampler or image that is not read from a uniform")
        leaf = self.paths.accessed(word).leaf
        assert isinstance(leaf.type, Opaque)
        format = format_of(leaf.variable.qualifiers)
        pointer = self.pointer(word, self.types.opaque(leaf.type, format), len(leaf.selectors))
        return pointer, leaf.type, format

    # Atomics.

    def atomic(self, value: Value) -> Result:
        pointer, type, _ = self._part(value, [self.paths.accessed(value).component])
        operands = value.operands[len(value.access.subscripts) :]
        if value.op.name == "atomic_fadd" and operands[0].bits == ops.float_bits(-0.0, value.type):
            return self.emit_atomic(
                "AtomicLoad", type, pointer
            )  # The checker's form of `atomicLoad`.
        data = [self.body.gather([each], type) for each in operands]
        return self.emit_atomic(ATOMICS[value.op.name], type, pointer, *data)

    def emit_atomic(self, name: str, type: Numeric, pointer: Pointer, *data: Argument) -> Result:
        """A relaxed atomic. If it compares, `data` is the comparator and then the new value."""
        width, uint = type.base.width, self.types.uint
        if name.endswith("EXT"):
            self.builder.require(f"AtomicFloat{width}{'Add' if 'Add' in name else 'MinMax'}EXT")
        elif width == 64 and type.base.is_integer:
            self.builder.require("Int64Atomics")
        scope = Scope.WORKGROUP if pointer.storage == "Workgroup" else Scope.DEVICE
        # The scope, and semantics that order nothing. An atomic that compares takes two of those.
        ordering = [uint(scope), *[uint(0)] * max(len(data), 1)]
        return self.body.compute(name, type, pointer.id, *ordering, *data[::-1])
