"""Writes one pack: an op on vectors, an access to memory or a call of a built-in function."""

from glslc.ir import ops
from glslc.ir.ops import CALL, LOAD, STORE
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import BOOL, UINT, Base, Numeric, numeric
from glslc.lowering.for_gpu.plan import Pack, Scalars, is_splat
from glslc.lowering.for_gpu.regroup import is_elementwise
from glslc.lowering.for_gpu.streams import EMITTING
from glslc.lowering.to_spirv.body import RESIZES, Argument, Body, Result, base_of
from glslc.lowering.to_spirv.encoding import enumerant, integer
from glslc.lowering.to_spirv.images import ImageCall
from glslc.lowering.to_spirv.memory import Memories
from glslc.lowering.to_spirv.opcodes import (
    instruction_for_call,
    instruction_for_op,
    is_collective,
    is_opaque_call,
)
from glslc.lowering.to_spirv.subgroups import barrier, collective

_SCALAR_PARAMETERS = ("offset", "bits", "n")  # They stay scalars when the others are vectors.
# The ops whose result must have this sign.
_SIGNS = {"udiv": Base.UINT, "umod": Base.UINT, "f2u": Base.UINT, "u2u": Base.UINT}
_SIGNS |= {"umul_high": Base.UINT, "f2i": Base.INT, "i2i": Base.INT}
# These need operands of exactly the result's type. The others take integers of either sign.
_STRICT = ("udiv", "umod", "bcsel", "bitfield_reverse", "umul_high", "imul_high", "mov")
# The instructions that a driver may fuse or reorder, unless they are marked `NoContraction`.
_CONTRACTIBLE = ("FAdd", "FSub", "FMul", "FDiv", "FMod", "FNegate", "Dot", "OuterProduct", "Fma")
_SCALAR_SELECTOR = (1, 4)  # From this version on, one condition can choose between vectors.


def fits(head: Value, columns: list[Scalars]) -> bool:
    """Whether one instruction does an operation on these vectors."""
    if head.op is CALL:
        pairs = zip(head.callee.function.parameters, columns, strict=True)
        return all(is_splat(column) for each, column in pairs if each.name in _SCALAR_PARAMETERS)
    if head.op.meaning or head.op.quad:
        return True
    return head.op is not ops.VOTE_ANY and all(map(is_splat, columns[1:]))


class Operations:
    """Chooses the instructions for each pack, and gives its values their homes."""

    def __init__(self, body: Body, memories: Memories) -> None:
        self.body = body
        self.memories = memories
        self.builder = body.builder

    def write(self, pack: Pack) -> None:
        head, body = pack.head, self.body
        if head.op is LOAD:
            self.memories.load(pack.values)
        elif head.op is STORE:
            self.memories.store(pack.values)
        elif head.op in EMITTING:
            stream = body.types.uint(head.operands[0].constant_bits)
            if "GeometryStreams" in self.builder.features:
                body.emit(EMITTING[head.op].with_stream, stream)
            else:
                body.emit(EMITTING[head.op].plain)
        elif head.op is ops.BARRIER or (head.op is CALL and "Barrier" in head.callee.function.name):
            barrier(body, pack)
        elif head.op is not ops.CLEAR and (result := self.compute(pack)):
            body.hold(pack.values, result, pack.picks)

    def compute(self, pack: Pack) -> Result | None:
        """Write a pack that may have a result, and return that."""
        head, body = pack.head, self.body
        if head.op is ops.ARRAY_LENGTH:
            return self.memories.array_length(head)
        if head.memory:
            return self.memories.atomic(head)
        if head.op is CALL:
            return self.call(pack)
        if head.op is ops.IS_HELPER:
            self.builder.require("DemoteToHelperInvocation")
            return body.compute("IsHelperInvocationEXT", BOOL)
        if head.op.quad:
            return self.derivative(pack)
        if head.op.convergent and head.op is not ops.BALLOT and pack.arguments:
            value = body.gather(pack.arguments[0])
            others = [body.gather(column[:1], UINT) for column in pack.arguments[1:]]
            return collective(body, pack, value.type, [value, *others])
        return self.arithmetic(pack)

    def with_accuracy(self, pack: Pack, name: str, type: Numeric, *arguments: Argument) -> Result:
        """Write the instruction of a pack, with the decorations for its accuracy."""
        result = self.body.compute(name, type, *arguments)
        is_precise = any(value.accuracy.precise for value in (pack.head, *pack.values))
        if is_precise and (name in _CONTRACTIBLE or "Times" in name):
            self.builder.decorate(result.id, "NoContraction")
        self.relax(pack, result)
        return result

    def relax(self, pack: Pack, result: Result) -> None:
        """Mark a result as `RelaxedPrecision` if all of the pack is `mediump` or `lowp`."""
        heads = pack.values if is_elementwise(pack.head) else [pack.head]
        is_relaxed = all(self.body.interface.is_relaxed(x.accuracy.precision) for x in heads)
        if is_relaxed and result.type.base in (Base.FLOAT, Base.INT, Base.UINT):
            self.builder.decorate(result.id, "RelaxedPrecision")

    # Ops.

    def type_of(self, pack: Pack) -> Numeric:
        """The type of an op's result. An integer takes the sign that saves the most casts."""
        head, paths = pack.head, self.memories.paths
        like = _SIGNS.get(head.op.name)
        if like is None and not head.type.is_float:
            stores = [u for u in head.users if isinstance(u, Value) and u.op is STORE]
            stores = [store for store in stores if store.operands[-1] is head]
            if path := paths.accessed(stores[0]) if stores else paths.origin(head):
                like = path.leaf.type.base
            else:
                columns = [each for each in pack.arguments if each[0].type is head.type]
                like = self.body.natural_type(columns[0]).base if columns else None
        return numeric(base_of(head.type, like), len(pack.values))

    def arithmetic(self, pack: Pack) -> Result:
        """An op of the table in `opcodes`, after those that SPIR-V says in another way."""
        body, op, columns = self.body, pack.head.op.name, pack.arguments
        name = instruction_for_op(op, columns[-1][0].type) if columns else ""
        if not name:
            raise self.builder.unsupported(f"'{op}'")
        type = self.type_of(pack)
        if op in RESIZES:
            return self.resize(pack, name, type)
        if op in ("b2i", "b2f"):
            choices = body.constant(type, ops.to_bits(1, pack.head.type)), body.constant(type, 0)
            return self.with_accuracy(pack, name, type, body.gather(columns[0]), *choices)
        if op == "fneu" and columns[0] == columns[1]:  # A driver may take `x != x` to be false.
            return body.compute("IsNan", type, body.gather(columns[0]))
        if op == "fmul" and type.is_vector and any(map(is_splat, columns)):
            vector, scalar = sorted(columns, key=is_splat)
            operands = body.gather(vector), body.gather(scalar[:1])
            return self.with_accuracy(pack, "VectorTimesScalar", type, *operands)
        if op == "bcsel" and is_splat(columns[0]) and self.builder.version >= _SCALAR_SELECTOR:
            columns = [columns[0][:1], *columns[1:]]
        arguments = [
            body.gather(each, type if op in _STRICT else body.natural_type(each, type.base))
            if each[0].type is pack.head.type and len(each) == type.size
            else body.gather(each)
            for each in columns
        ]
        if name.endswith("Extended"):
            return self.members(name, [type, type], arguments)[1]
        return self.with_accuracy(pack, name, type, *arguments)

    def resize(self, pack: Pack, name: str, type: Numeric) -> Result:
        """A conversion to another width."""
        body, [values] = self.body, pack.arguments
        if values[0].type in body.only_stored:  # Such a vector cannot be taken apart as it is.
            wide = Base.FLOAT if type.base.is_float else Base.INT if name[0] == "S" else Base.UINT
            return body.cast(body.gather(values, type.with_base(wide)), type)
        if pack.head.type is values[0].type:
            return body.gather(values)
        stores = [user for user in pack.head.users if isinstance(user, Value) and user.op is STORE]
        if stores and not type.base.is_float and type.base.width < values[0].type.width:
            wanted = self.memories.paths.accessed(stores[0]).leaf.type.base
            type = type.with_base(base_of(pack.head.type, wanted))  # Either sign narrows alike.
            name = "SConvert" if type.base.is_signed else "UConvert"
        return self.with_accuracy(pack, name, type, body.gather(values))

    def derivative(self, pack: Pack) -> Result:
        """`dFdx` and `dFdxFine` are one op. Only the author's `dFdx` leaves the driver a choice."""
        body, head, size = self.body, pack.head, len(pack.values)
        name, at = instruction_for_op(head.op.name, head.type), head.location
        is_plain = at.text.startswith(("dFdx(", "dFdy("), at.column - 1)
        if is_plain and not ("Fine" in at.text or any(value.merged for value in pack.values)):
            name = name.removesuffix("Fine")
        else:
            self.builder.require("DerivativeControl")
        type = numeric(Base.FLOAT, size)  # There are none on half floats.
        result = self.with_accuracy(pack, name, type, body.gather(pack.arguments[0], type))
        return body.cast(result, numeric(base_of(head.type), size))

    def members(self, name: str, types: list[Numeric], arguments: list[Result]) -> list[Result]:
        """The results of an instruction that returns them in a struct."""
        body = self.body
        struct = self.builder.unique("TypeStruct", 0, *map(body.types.of, types))
        both = body.define(name, struct, *arguments)
        return [body.compute("CompositeExtract", t, both, integer(n)) for n, t in enumerate(types)]

    # Calls.

    def call(self, pack: Pack) -> Result | None:
        """A built-in that has stayed whole, because SPIR-V has an instruction for it."""
        body, function = self.body, pack.head.callee.function
        if is_opaque_call(function):
            if result := ImageCall(self.memories, pack).write():
                self.relax(pack, result)
            return result
        name, type = instruction_for_call(function), function.result.type
        assert isinstance(type, Numeric)
        if pack.interpolates:
            return self.interpolate(pack, name)
        inputs = [each for each in function.parameters if each.direction is Direction.IN]
        arguments = []
        for parameter, values in zip(inputs, pack.arguments, strict=True):
            wanted = parameter.type
            assert isinstance(wanted, Numeric)
            if is_elementwise(pack.head):
                values = values[:1] if parameter.name in _SCALAR_PARAMETERS else values
                wanted = numeric(wanted.base, len(values))
            arguments.append(body.gather(values, wanted))
        type = numeric(type.base, len(pack.values)) if is_elementwise(pack.head) else type
        if is_collective(function):
            return collective(body, pack, type, arguments)
        if pack.outputs:
            output = numeric(function.parameters[-1].type.bases[0])
            first, second = self.members(name, [type, output], arguments)
            body.hold(pack.outputs[0].values, second)
            return first
        if name.endswith(("Dot", "DotAccSat")) and type.base.is_integer:
            return self.integer_dot(name, type, arguments)
        if name.endswith(("Fine", "Coarse")):
            self.builder.require("DerivativeControl")
        return self.with_accuracy(pack, name, type, *arguments)

    def integer_dot(self, name: str, type: Numeric, arguments: list[Result]) -> Result:
        factors = sorted(arguments[:2], key=lambda each: not each.type.base.is_signed)
        shape = factors[0].type
        is_bytes = (shape.size, shape.base.width) == (4, 8)
        kind = "4x8BitPacked" if shape.is_scalar else "4x8Bit" if is_bytes else "All"
        self.builder.require("DotProduct", f"DotProductInput{kind}")
        packed = [enumerant("PackedVectorFormat", "PackedVectorFormat4x8Bit")] * shape.is_scalar
        return self.body.compute(name, type, *factors, *arguments[2:], *packed)

    def interpolate(self, pack: Pack, name: str) -> Result:
        """These take a pointer to an input. So all of it is interpolated, and then swizzled."""
        body, loads, paths = self.body, pack.arguments[0], self.memories.paths
        variables = [load.memory and load.memory.variable for load in loads]
        if not all(each and each.storage is Storage.INPUT for each in variables):
            raise self.builder.unsupported("interpolation of this choice", "use a constant index")
        self.builder.require("InterpolationFunction")
        pointer, type = self.memories.input_of(loads[0])
        if type.base is Base.FLOAT16:
            self.builder.require("SPV_AMD_gpu_shader_half_float")
        whole = body.compute(name, type, pointer.id, *map(body.gather, pack.arguments[1:]))
        picks = [paths.accessed(load).component % type.size for load in loads]
        pack.picks = [picks[n] for n in pack.picks or range(len(picks))]
        return whole
