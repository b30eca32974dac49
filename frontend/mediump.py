"""Make `mediump` and `lowp` 16 bits wide, as they are on a phone, by adding roundings to the tree.

    uniform mediump float m;  y = m * 0.1;      =>      y = round(round(m) * round(0.1));

Values keep their 32-bit types. The roundings are ordinary ops and go in before any pass has run, so
every pass, engine and tool keeps them without knowing of precision.

A value is rounded as it enters or leaves a 16-bit operation, and as it is stored in a 16-bit
variable. What the host or another stage may have written is rounded as it is read.
"""

from functools import cache
from typing import Any

from glslc.frontend.check.accuracy import variable_precision
from glslc.ir import ops
from glslc.ir.accuracy import Accuracy
from glslc.ir.ops.deferred import np
from glslc.ir.ops.mediump import ROUNDINGS, overflows
from glslc.ir.qualifiers import Direction, Precision, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Call, Constant, Expression, Function, Module, Node, Operation
from glslc.ir.tree.precision import derived_precision
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import children, rebuild, rebuild_all, root
from glslc.ir.types import INT, Array, Base, Numeric, Opaque, Struct, Type, parts

_ROUNDED_WHEN_STORED = (Storage.TEMPORARY, Storage.SHARED, Storage.OUTPUT)
_Part = tree.Index | tree.Field | tree.Swizzle


def add_roundings(module: Module) -> None:
    """Give the module's `mediump` and `lowp` values 16 bits, in place."""
    rounder = _Rounder(module)
    module.initialisers = rebuild_all(module.initialisers, rounder.visit)
    for function in module.functions:
        function.body = function.body and rebuild_all(function.body, rounder.visit)


class _Rounder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.exact: set[Expression] = set()  # Values that another rounding would not change.
        self.constants: dict[Constant, Expression] = {}

    def visit(self, node: Node) -> Any:
        match node:
            case tree.Declare(variable, value) if value:
                stored = self.stored(value, tree.Name(variable), node.location)
                return replace(node, value=stored)
            case tree.Assign(target, value):
                stored = self.stored(value, target, node.location)
                return replace(node, target=self.place(target), value=stored)
            case Constant():
                if node not in self.constants:
                    self.constants[node] = self.constant(node)
                return self.constants[node]
            case tree.Name() | tree.Index() | tree.Field() | tree.Swizzle():
                return self.read(node)
            case Operation() if node.op.operands is None:  # It works on memory, in place.
                first, *others = node.arguments
                return replace(node, arguments=(self.place(first), *map(self.visit, others)))
            case Call() if not node.function.builtin:
                return self.call(node)
            case Operation() | Call() | tree.Equal() if node.accuracy.is_relaxed:
                return self.operation(node)
            case Call():
                return self.with_arguments(node, is_relaxed=False)
            case tree.Construct(type=Struct() as struct):
                pairs = zip(node.arguments, struct.members, strict=True)
                members = [self.at(self.visit(x), m.qualifiers.precision) for x, m in pairs]
                return replace(node, arguments=tuple(members))
        return rebuild(node, self.visit)

    # Variables.

    def precision(self, place: Expression) -> Precision | None:
        """The precision that a place was declared with. The checker's temporaries have none."""
        if isinstance(place, _Part):
            return derived_precision(place, [self.precision(place.base)])
        if not isinstance(place, tree.Name):
            return None
        if place.variable.builtin:
            return variable_precision(place.variable, self.module)
        return place.variable.qualifiers.precision

    def place(self, node: Expression) -> Expression:
        """A place, with the roundings that its indices need."""
        if isinstance(node, tree.Index):
            return replace(node, base=self.place(node.base), index=self.visit(node.index))
        if isinstance(node, _Part):
            return replace(node, base=self.place(node.base))
        return node if isinstance(node, tree.Name) else self.visit(node)

    def stored(self, value: Expression, place: Expression, at: Location) -> Expression:
        return self.at(self.visit(value), self.precision(place), at)

    def read(self, node: Expression) -> Expression:
        place, precision, variable = self.place(node), self.precision(node), root(node)
        # A parameter may come straight from the host, through `Shader.call`.
        if variable and (variable.direction or variable.storage not in _ROUNDED_WHEN_STORED):
            return self.scalars(place, precision, node.location)
        if _is_relaxed(precision):
            self.exact.add(place)
        return place

    def constant(self, node: Constant) -> Expression:
        """Compute again, with roundings, what the checker folded at 32 bits."""
        source, value = node.source, Constant(node.type, node.bits, node.location)
        if isinstance(source, Operation | Call | tree.Equal):
            precisions = [getattr(operand, "precision", None) for operand in children(source)]
            source = replace(source, accuracy=Accuracy(derived_precision(source, precisions)))
        computed = _folded(self.visit(source)) if source else value
        return self.at(computed, node.precision, node.location)

    # Operations.

    def call(self, node: Call) -> Expression:
        pairs = zip(node.function.parameters, node.arguments, strict=True)
        arguments = [
            self.stored(x, tree.Name(p), x.location) if p.direction is Direction.IN else x
            for p, x in pairs
        ]
        node = replace(node, arguments=tuple(arguments))
        if _is_relaxed(node.function.result.qualifiers.precision):
            self.exact.add(node)
        return node

    def operation(self, node: Operation | Call | tree.Equal) -> Expression:
        if isinstance(node, Call):
            node = self.with_arguments(node, is_relaxed=True)
            node = replace(node, function=_with_roundings(node.function))
        else:
            node = rebuild(node, lambda operand: self.narrow(self.visit(operand), node.location))
        return self.narrow(node, node.location)

    def with_arguments(self, node: Call, is_relaxed: bool) -> Call:
        """A call of a built-in. A sampler's precision is that of its texels, not of coordinates."""
        function, arguments = node.function, list(node.arguments)
        is_relaxed &= not any(isinstance(argument.type, Opaque) for argument in arguments)
        for n, (parameter, argument) in enumerate(zip(function.parameters, arguments, strict=True)):
            if n == 0 and Trait.INTERPOLATES in function.traits:
                arguments[n] = self.place(argument)
            elif parameter.direction is Direction.IN:
                value = self.visit(argument)
                arguments[n] = self.narrow(value, node.location) if is_relaxed else value
        return replace(node, arguments=tuple(arguments))

    # Rounding.

    def at(
        self, value: Expression, precision: Precision | None, where: Location | None = None
    ) -> Expression:
        """The value at a precision. The members of a structure already have their own."""
        return self.narrow(value, where or value.location) if _is_relaxed(precision) else value

    def narrow(self, value: Expression, at: Location) -> Expression:
        return value if self.is_exact(value) else self.scalars(value, Precision.MEDIUM, at)

    def is_exact(self, value: Expression) -> bool:
        if isinstance(value, tree.Construct):
            return all(map(self.is_exact, value.arguments))
        is_part = isinstance(value, tree.Index | tree.Swizzle) and self.is_exact(value.base)
        return is_part or value in self.exact

    def scalars(self, value: Expression, precision: Precision | None, at: Location) -> Expression:
        """Round each scalar whose precision is relaxed. A member of a structure has its own."""
        type = value.type
        if not _has_relaxed(type, precision):
            return value
        if isinstance(type, Numeric):
            result = _folded(_rounding(value, at))
        else:
            copy = tree.Name(tree.Variable("", type))
            pieces = [self.scalars(*part, at) for part in _parts_of(copy, precision)]
            whole = tree.Construct(type, tuple(pieces))
            result = tree.Sequence((tree.Declare(copy.variable, value),), whole)
        self.exact.add(result)
        return result


def _is_relaxed(precision: Precision | None) -> bool:
    return Accuracy(precision).is_relaxed


def _has_relaxed(type: Type, precision: Precision | None) -> bool:
    """Whether a value has scalars to round. One that holds a sampler cannot be rebuilt."""
    if isinstance(type, Numeric):
        return type.base in ROUNDINGS and _is_relaxed(precision)
    if any(isinstance(part, Opaque) for part in parts(type)):
        return False
    if isinstance(type, Struct):
        return any(_has_relaxed(m.type, m.qualifiers.precision) for m in type.members)
    return isinstance(type, Array) and _has_relaxed(type.element, precision)


def _parts_of(
    whole: Expression, precision: Precision | None
) -> list[tuple[Expression, Precision | None]]:
    """The members of a structure or the elements of an array, each with its precision."""
    if isinstance(type := whole.type, Struct):
        members = enumerate(type.members)
        return [(tree.Field(m.type, whole, n), m.qualifiers.precision) for n, m in members]
    assert isinstance(type, Array)
    indices = [Constant(INT, (n,)) for n in range(type.length or 0)]
    return [(tree.Index(type.element, whole, index), precision) for index in indices]


def _rounding(value: Expression, at: Location) -> Operation:
    return Operation(value.type, ROUNDINGS[value.type.bases[0]], (value,), at)


def _folded(value: Expression) -> Expression:
    """Fold an operation on constants, unless that would hide an overflow from the checks."""
    match value:
        case Operation(op=op, arguments=(operand,)) if op in ROUNDINGS.values():
            if isinstance(operand := _folded(operand), Constant):
                kind = ops.KINDS[operand.type.bases[0]]
                if not overflows(op, ops.to_lanes(np.array(operand.bits, np.uint32), kind)).any():
                    return fold(replace(value, arguments=(operand,)))
            return value
        case Call() if value.type.bases[:1] == (Base.FLOAT,):
            return value  # It may overflow inside.
    return fold(value)


@cache
def _with_roundings(builtin: Function) -> Function:
    """A built-in that rounds after each step, if it is plain arithmetic on floats.

    A GPU computes `length` with the shader's own multiplications, which may overflow. But it has
    instructions for transcendentals and textures, so only their results are rounded.
    """
    takes_floats = any(Base.FLOAT in parameter.type.bases for parameter in builtin.parameters)
    traits = builtin.traits & {Trait.FOLDABLE, Trait.LATE, Trait.HIGHP}
    if not takes_floats or traits != {Trait.FOLDABLE}:
        return builtin

    def visit(node: Node) -> Node:
        node = rebuild(node, visit)
        if isinstance(node, Call):
            node = replace(node, function=_with_roundings(node.function))
        is_new = isinstance(node, Operation | Call | Constant)
        if is_new and isinstance(node, Expression) and node.type.bases[:1] == (Base.FLOAT,):
            return _rounding(node, node.location)
        return node

    return replace(builtin, body=rebuild_all(builtin.body or (), visit))
