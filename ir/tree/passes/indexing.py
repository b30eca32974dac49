"""Which accesses are indirect, and which of those a target cannot do."""

from glslc.ir.qualifiers import Storage
from glslc.ir.target import Target
from glslc.ir.tree.nodes import Constant, Expression, Field, Index, Name, Node, Swizzle
from glslc.ir.types import Array, Numeric, Opaque, Reference, Struct, Type, innermost, is_open

LARGE_TABLE = 32  # Entries. A smaller constant table would live in registers, like a temporary.
_WORDS = {Storage.INPUT: "input", Storage.OUTPUT: "output", Storage.CONSTANT: "constant"}


def is_indirect(node: Node) -> bool:
    """Whether a node indexes an array or a matrix by a variable. A vector only needs selects."""
    if type(node) is not Index or type(node.index) is Constant:
        return False
    if isinstance(node.index.type, Reference):
        return False
    whole = node.base.type
    return not (isinstance(whole, Numeric) and whole.is_vector)


def length(node: Index) -> int:
    assert isinstance(node.base.type, Array | Numeric)
    return node.base.type.length or 0


def origin(node: Expression) -> Expression:
    """The variable or the value that `node` selects from."""
    while isinstance(node, Index | Field | Swizzle):
        node = node.base
    return node


def storage(node: Index) -> Storage:
    source = origin(node)
    if isinstance(source, Name):
        return source.variable.storage
    return Storage.CONSTANT if isinstance(source, Constant) else Storage.TEMPORARY


def is_unsupported(node: Index, target: Target) -> bool:
    if not is_indirect(node) or is_open(origin(node).type):
        return False
    where, source = storage(node), origin(node)
    if isinstance(source, Name) and source.variable.is_in_patch_memory:
        return False
    if where is Storage.CONSTANT and length(node) < LARGE_TABLE:
        where = Storage.TEMPORARY
    return where in target.no_indirect and length(node) > 0 and not _holds_opaque(node.type)


def _holds_opaque(type: Type) -> bool:
    type = innermost(type)
    if isinstance(type, Struct):
        return any(_holds_opaque(member.type) for member in type.members)
    return isinstance(type, Opaque)


def describe(node: Index) -> str:
    """What is indexed, for a remark: "uniform `gain`"."""
    names, part = [], node.base
    while isinstance(part, Index | Field | Swizzle):
        if isinstance(part, Field) and isinstance(part.base.type, Struct):
            names.append(part.base.type.members[part.member].name)
        part = part.base
    if isinstance(part, Name) and part.variable.name:
        names.append(part.variable.name)
    word = _WORDS.get(storage(node), storage(node).value)
    return f"{word} `{'.'.join(reversed(names))}`" if names else f"a {word} {node.base.type}"
