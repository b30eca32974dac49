"""Give each array that was declared with no size the length that its indices need (4.1.9)."""

from glslc.frontend.check.context import Analysis
from glslc.ir import ops
from glslc.ir.qualifiers import Storage
from glslc.ir.records import dataclass, replace
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Constant, Expression, Field, Index, Name, Node, Operation, Variable
from glslc.ir.tree.walk import rebuild, rebuild_all
from glslc.ir.types import INT, Array, Struct, Type


@dataclass(eq=False, kw_only=True)
class ImplicitLength(Variable):
    """The value of `length()` on an implicitly sized array, which linking may increase."""

    array: Expression


def length_of(array: Expression, at: Location) -> Name:
    assert isinstance(array.type, Array) and array.type.length
    value = Constant(INT, (array.type.length,), at)
    return Name(ImplicitLength("", INT, Storage.CONSTANT, at, value=value, array=array), at)


def size_arrays(cx: Analysis) -> None:
    for variable in cx.builtins.values():
        if isinstance(variable.type, Array) and variable.type.length is None:
            cx.extents.setdefault((variable, None), 1)
    for (variable, member), length in cx.extents.items():
        variable.type, variable.implicit_size = _sized(variable.type, member, length), True
    if cx.extents:
        cx.module.initialisers = rebuild_all(cx.module.initialisers, _retype)
        for function in cx.module.functions:
            function.body = function.body and rebuild_all(function.body, _retype)


def _sized(type: Type, member: int | None, length: int) -> Type:
    if isinstance(type, Array):
        if member is None:
            return Array(type.element, length)
        return replace(type, element=_sized(type.element, member, length))
    assert isinstance(type, Struct) and member is not None
    members = list(type.members)
    members[member] = members[member]._replace(type=_sized(members[member].type, None, length))
    return replace(type, members=tuple(members))


def _retype(node: Node) -> Node:
    """Bring a tree up to date with the types of its variables."""
    match node := rebuild(node, _retype):
        case Field(base=base) if isinstance(base.type, Struct) and base.type.is_block:
            return replace(node, type=base.type.members[node.member].type)
        case Index(base=base) if isinstance(base.type, Array):
            return replace(node, type=base.type.element)
        case Operation(arguments=[array]) if node.op is ops.ARRAY_LENGTH:
            if isinstance(array.type, Array) and array.type.length:
                return length_of(array, node.location)
    return node
