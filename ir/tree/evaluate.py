"""Evaluate expressions at compile time, for constant expressions and for trip counts.

Arithmetic comes from the op table, and a built-in is evaluated by running its GLSL body, so a
folded value has the bits that the engines would compute.
"""

from collections import abc
from math import isfinite
from typing import TypeAlias

from glslc.ir import ops
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Conditional,
    Constant,
    Construct,
    Declare,
    Equal,
    Evaluate,
    Exit,
    Expression,
    Field,
    Function,
    If,
    Index,
    Label,
    Loop,
    Name,
    Operation,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.tree.precision import derived_precision
from glslc.ir.tree.walk import root
from glslc.ir.types import VOID, Array, Base, Numeric, Struct

Bits: TypeAlias = abc.Sequence[int]
# The ops with an integer result that GLSL leaves undefined for some operands.
_PARTIAL = {
    ops.OPS[name] for name in ("idiv", "udiv", "irem", "umod", "ishl", "ishr", "ushr", "f2i", "f2u")
}


def constant(expression: Expression) -> Constant | None:
    """The value of a literal or of a `const` variable's name."""
    if type(expression) is Constant:
        return expression
    if type(expression) is Name and expression.variable.storage is Storage.CONSTANT:
        return expression.variable.value
    return None


def fold(expression: Expression) -> Expression:
    """A Constant if `expression` is pure and all its operands are constant, else `expression`."""
    operands: tuple[Expression, ...]
    match expression:
        case Operation() | Construct():
            operands = expression.arguments
        case Swizzle() | Field():
            operands = (expression.base,)
        case Index():
            operands = (expression.base, expression.index)
        case Call() if expression.function.builtin:
            operands = expression.arguments
        case Equal():
            operands = (expression.left, expression.right)
        case Conditional():
            operands = (expression.condition, expression.then, expression.otherwise)
        case Name():
            operands = (expression,)
        case _:
            return expression
    precisions, source, specialised, doubtful = [], None, [], None
    for operand in operands:
        if (known := constant(operand)) is None:
            return expression
        precisions.append(known.precision)
        source = expression if known.is_relaxed else source
        if known.doubtful:
            doubtful = known.doubtful if type(expression) is Name else expression
        if known.default:
            specialised.append(known)
    if expression.type is VOID:
        return expression
    try:
        bits = tuple(_Frame().value(expression))
        default = bits if specialised else None
        if any(known.default != known.bits for known in specialised):
            default = tuple(_Frame(at_defaults=True).value(expression))
    except _NotConstant:
        return expression
    is_bool = isinstance(expression.type, Numeric) and expression.type.base is Base.BOOL
    precision = None if is_bool else derived_precision(expression, precisions)
    unfolded = expression if specialised and any(each.unfolded for each in specialised) else None
    at = expression.location
    doubtful = expression if _may_fail(expression, bits) else doubtful
    return Constant(expression.type, bits, at, precision, source, default, unfolded, doubtful)


def _may_fail(expression: Expression, bits: Bits) -> bool:
    """Whether a check could find a fault in this last step of a constant expression."""
    if not isinstance(expression, Operation):
        return isinstance(expression, Call)
    kind = ops.KINDS[expression.type.bases[0]]
    if expression.op in _PARTIAL or not kind.is_float:
        return expression.op in _PARTIAL
    return not all(isfinite(ops.bits_float(each, kind)) for each in bits)


def overwrite(whole: Constant, place: Expression, value: Constant) -> Constant | None:
    """A variable's value after an assignment to a part of it, or None if an index is not known."""
    frame, variable = _Frame(), root(place)
    assert variable
    words = frame.variables[variable] = list(whole.bits)
    try:
        frame.execute(Assign(place, value))
    except _NotConstant:
        return None
    return Constant(whole.type, tuple(words), whole.location)


def selected(node: Index | Field | Swizzle, index: int) -> Bits:
    """Which scalars of its base `node` picks: none, if it has an index that is out of range."""
    whole, size = node.base.type, node.type.size
    if isinstance(node, Swizzle):
        return node.components
    if isinstance(node, Field):
        assert isinstance(whole, Struct)
        return range(whole.starts[node.member], whole.starts[node.member + 1])
    assert isinstance(whole, Array | Numeric)
    return range(index * size, (index + 1) * size) if index < (whole.length or 0) else ()


class _NotConstant(Exception):
    """The value depends on memory, on other lanes or on something else outside the expression."""


class _Frame:
    """The variables of one call."""

    def __init__(self, at_defaults: bool = False) -> None:
        self.at_defaults = at_defaults  # Whether specialisation constants have their defaults.
        self.variables: dict[Variable, list[int]] = {}

    def value(self, node: Expression) -> Bits:
        match node:
            case Name() if node.variable in self.variables:
                return self.variables[node.variable][:]
            case Constant() | Name() if known := constant(node):
                return known.default if self.at_defaults and known.default else known.bits
            case Operation():
                return _apply(node, [self.value(argument) for argument in node.arguments])
            case Index() | Field() | Swizzle():
                whole = self.value(node.base)
                return [whole[i] for i in self.select(node)] or [0] * node.type.size
            case Construct():
                return [word for argument in node.arguments for word in self.value(argument)]
            case Call() if node.function.builtin:
                return self.call(node)
            case Conditional():
                return self.value(node.then if self.value(node.condition)[0] else node.otherwise)
            case Equal():
                scalars = node.left.type.bases, self.value(node.left), self.value(node.right)
                return [int(all(map(_equal, *scalars)))]
            case Sequence():
                self.run(node.body)
                return self.value(node.value) if node.value else ()
        raise _NotConstant

    def select(self, node: Index | Field | Swizzle) -> Bits:
        return selected(node, self.value(node.index)[0] if isinstance(node, Index) else 0)

    def locate(self, place: Expression) -> tuple[list[int], Bits]:
        """The words of a place's variable, and the positions among them that it names."""
        if isinstance(place, Index | Field | Swizzle):
            words, positions = self.locate(place.base)
            selected = self.select(place)
            return words, positions and [positions[i] for i in selected]
        if isinstance(place, Name) and place.variable in self.variables:
            return self.variables[place.variable], range(place.type.size)
        raise _NotConstant

    def call(self, node: Call) -> Bits:
        function = node.function
        arguments = [list(self.value(argument)) for argument in node.arguments]
        invoke = _invoke_componentwise if function.componentwise else _invoke
        result = invoke(function, arguments)
        for parameter, place, value in zip(
            function.parameters, node.arguments, arguments, strict=True
        ):
            if parameter.direction is not Direction.IN:
                self.locate(place)[0][:] = value
        return result

    def run(self, body: Body) -> Label | None:
        """Execute statements. Returns the label of the Exit that cut them short, if one did."""
        for statement in body:
            if label := self.execute(statement):
                return label
        return None

    def execute(self, node: Statement) -> Label | None:
        match node:
            case Declare():
                value = self.value(node.value) if node.value else [0] * node.variable.type.size
                self.variables[node.variable] = list(value)
            case Assign():
                words, positions = self.locate(node.target)
                for position, word in zip(positions, self.value(node.value), strict=False):
                    words[position] = word
            case Evaluate():
                self.value(node.value)
            case If():
                return self.run(node.then if self.value(node.condition)[0] else node.otherwise)
            case Loop() | Block():
                label = self.run(node.body)
                while label is None and isinstance(node, Loop):
                    label = self.run(node.body)
                return None if label is node.label else label
            case Exit():
                return node.label
        return None


def _invoke(function: Function, arguments: list[list[int]]) -> Bits:
    """Run a function. Each list in `arguments` is left with its parameter's last value."""
    if function.body is None:
        raise _NotConstant
    frame = _Frame()
    frame.variables[function.result] = [0] * function.result.type.size
    for parameter, words in zip(function.parameters, arguments, strict=True):
        if parameter.direction is Direction.OUT:
            words[:] = [0] * len(words)
        frame.variables[parameter] = words
    frame.run(function.body)
    return frame.variables[function.result]


def _invoke_componentwise(function: Function, arguments: list[list[int]]) -> Bits:
    width = max(map(len, arguments))
    calls = [[[words[i % len(words)]] for words in arguments] for i in range(width)]
    result = [word for scalars in calls for word in _invoke(function, scalars)]
    for position, words in enumerate(arguments):
        words[:] = [scalars[position][0] for scalars in calls]
    return result


def _apply(node: Operation, arguments: list[Bits]) -> Bits:
    op = node.op
    if op.meaning is None:
        raise _NotConstant
    signature = tuple([ops.KINDS[each.type.bases[0]] for each in (node, *node.arguments)])
    return [
        ops.fold(op, signature, *[words[component % len(words)] for words in arguments])
        for component in range(node.type.size)
    ]


def _equal(base: Base, left: int, right: int) -> int:
    kind = ops.KINDS[base]
    return ops.fold(ops.FEQ if base.is_float else ops.IEQ, (ops.BOOL, kind, kind), left, right)
