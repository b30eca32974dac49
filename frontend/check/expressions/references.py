"""Buffer references: their members, casts and arithmetic (GL_EXT_buffer_reference, 2 and uvec2).

A reference is a 64-bit address. Its block is a variable, the *referent*, which stands for all
memory seen as an array of that block and indexed by address. So `node.next` becomes
`Node[node].next`, a place in a buffer like any other.
"""

from glslc.frontend.check import features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import operation, scalar, with_base
from glslc.ir.layout import lay_out_block, reference_stride
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Construct,
    Expression,
    Index,
    Name,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.types import UINT, Base, Reference, Type, is_integer, numeric

_ADDRESS, _DISTANCE, _WORDS = numeric(Base.UINT64), numeric(Base.INT64), numeric(Base.UINT, 2)


def is_reference(*values: Expression) -> bool:
    """Whether any of these values is a reference."""
    return any(isinstance(value.type, Reference) for value in values)


def _referent(cx: Analysis, type: Type, at: Location) -> Variable:
    if str(type) not in cx.referents:
        cx.reject(at, f"the block '{type}' is declared, but its members are not defined yet")
    return cx.referents[str(type)]


def dereference(cx: Analysis, reference: Expression, at: Location) -> Expression:
    """The block that a reference points to."""
    places.check_readable(cx, reference, at)
    referent = _referent(cx, reference.type, at)
    assert referent.block
    return Index(referent.block, Name(referent, at), reference, at)


def cast(cx: Analysis, type: Type, arguments: list[Expression], at: Location) -> Expression:
    """A constructor whose result or argument is a reference."""
    value, *others = arguments
    if others or not all(
        isinstance(each, Reference) or each in (_ADDRESS, _WORDS) for each in (type, value.type)
    ):
        given = ", ".join(str(argument.type) for argument in arguments)
        note = "a reference converts to and from one uint64_t, uvec2 or other reference"
        cx.reject(at, f"cannot construct {type} from {given}", note)
    if _WORDS not in (type, value.type):
        return operation(type, "mov", at, value)
    cx.require(features.REFERENCE_WORDS, at)
    body: list[Statement] = []
    value, word = places.hold(value, body), scalar(Base.UINT, 32, at)
    if type is _WORDS:
        halves = value, operation(_ADDRESS, "ushr", at, value, word)
        result = fold(Construct(type, tuple([with_base(x, Base.UINT) for x in halves]), at))
    else:
        low, high = [with_base(fold(Swizzle(UINT, value, (n,), at)), Base.UINT64) for n in (0, 1)]
        result = operation(type, "ior", at, low, operation(_ADDRESS, "ishl", at, high, word))
    return Sequence(tuple(body), result, at) if body else result


def arithmetic(
    cx: Analysis, operator: str, left: Expression, right: Expression, at: Location
) -> Expression:
    """`reference ± integer`, `integer + reference` or `reference - reference`, in whole blocks."""
    is_distance = operator == "-" and left.type is right.type
    moves_left = operator in ("+", "-") and is_integer(right.type)
    if not (is_distance or moves_left or (operator == "+" and is_integer(left.type))):
        note = "convert a reference with uint64_t(...) or uvec2(...)"
        cx.reject(at, f"cannot apply '{operator}' to {left.type} and {right.type}", note)
    cx.require(features.REFERENCE_ARITHMETIC, at)
    type = left.type if is_reference(left) else right.type
    size = scalar(Base.INT64, _size(cx, type, at), at)
    if is_distance:
        return operation(_DISTANCE, "idiv", at, operation(_DISTANCE, "isub", at, left, right), size)
    left, right = [
        x if is_reference(x) else operation(_DISTANCE, "imul", at, with_base(x, Base.INT64), size)
        for x in (left, right)
    ]
    return operation(type, "iadd" if operator == "+" else "isub", at, left, right)


def _size(cx: Analysis, type: Type, at: Location) -> int:
    referent = _referent(cx, type, at)
    assert referent.block
    if places.is_unsized(referent.block.members[-1].type):
        cx.reject(at, f"{type} has no size to step by, since it ends in an array with no size")
    return reference_stride(lay_out_block(referent.block, referent.qualifiers), referent.qualifiers)
