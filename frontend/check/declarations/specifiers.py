"""Type specifiers, including the definitions of structs (sections 4.1.8 and 4.1.9)."""

from glslc.frontend.check import bounds, features, opaque, places
from glslc.frontend.check.context import Analysis, Rejected, recovering
from glslc.frontend.check.declarations import qualifiers, sites
from glslc.frontend.check.expressions import array_of, named_type
from glslc.frontend.check.scopes import Marker
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.types import VOID, Member, Resource, Struct, Type, innermost


def specified(cx: Analysis, node: syntax.TypeSpecifier) -> Type:
    type = named_type(cx, node) if node.members is None else _struct(cx, node)
    if node.sizes:
        cx.require(features.ARRAY_TYPES, node.location)
        if type is VOID:
            cx.reject(node.location, "there are no arrays of void")
    return array_of(cx, type, node.sizes, node)


def declared(cx: Analysis, type: Type, node: syntax.Declarator | syntax.Parameter) -> Type:
    """The type of one name in a declaration."""
    if innermost(type) is VOID:
        subject = f"'{node.name}'" if node.name else "a parameter"
        cx.reject(node.location, f"{subject} cannot be of type void")
    return array_of(cx, type, node.sizes, node)


def add_member(cx: Analysis, members: dict[str, Member], member: Member) -> None:
    if member.name in members:
        cx.error(member.location, f"there is already a member named '{member.name}'")
    members[member.name] = member


def _struct(cx: Analysis, node: syntax.TypeSpecifier) -> Struct:
    members: dict[str, Member] = {}
    complete = 0
    for declaration in node.members or ():
        with recovering():
            _add_members(cx, declaration, members)
            complete += 1
    struct = Struct(node.name, tuple(members.values()))
    bounds.check_type(cx, struct, node.location)
    is_whole = complete == len(node.members or ())
    if node.name:
        cx.declare(node.name, struct if is_whole else Marker.BROKEN, node.location)
    if not is_whole:
        raise Rejected
    return struct


def _add_members(cx: Analysis, node: syntax.Variables, members: dict[str, Member]) -> None:
    if node.type.members is not None and cx.language.version != features.NESTED_STRUCTS:
        cx.error(node.type.location, "a struct cannot be defined inside another", "define it first")
    base = specified(cx, node.type)
    said = qualifiers.resolve(
        cx, qualifiers.read(cx, node.qualifiers), sites.STRUCT_MEMBER, base, node.type.location
    )
    if opaque.resource_of(base) is Resource.COUNTER:
        cx.error(node.type.location, "an atomic_uint cannot be a member of a struct")
    for declarator in node.declarators:
        name, type, at = declarator.name, declared(cx, base, declarator), declarator.location
        if places.is_unsized(type):
            cx.reject(at, f"the member '{name}' needs an array size")
        cx.check_name(name, at)
        add_member(cx, members, Member(name, type, said, at))
