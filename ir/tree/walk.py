"""Visiting and rebuilding trees without naming every kind of node."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, get_args

from glslc.ir.tree.nodes import (
    Assign,
    Body,
    Call,
    Expression,
    Field,
    Function,
    Index,
    Name,
    Node,
    Operation,
    Swizzle,
    Variable,
)

N = TypeVar("N", bound=Node)
SELECTIONS = Index, Field, Swizzle

# The fields of each kind of node that hold nodes, in the order of evaluation.
_CHILDREN = {
    kind: [name for name, type in kind.__annotations__.items() if "Expr" in type or "Body" in type]
    for kind in get_args(Node)
}
_LEAVES = {kind for kind, names in _CHILDREN.items() if not names}


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in _CHILDREN[type(node)]:
        child = getattr(node, name)
        if type(child) is tuple:
            found += child
        elif child is not None:
            found.append(child)
    return found


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Every node under `nodes`, parents first. Calls are not followed."""
    stack = list(nodes)[::-1]
    while stack:
        node = stack.pop()
        yield node
        if type(node) not in _LEAVES:
            stack += children(node)[::-1]


def rebuild(node: N, change: Callable[[Any], Node | Body]) -> N:
    """`node` with `change` applied to each child, or `node` itself if none changed.

    In a body, `change` may put any number of statements in place of one by returning a tuple.
    """
    changed: dict[str, object] = {}
    for name in _CHILDREN[type(node)]:
        old = getattr(node, name)
        if type(old) is tuple:
            if (several := rebuild_all(old, change)) != old:
                changed[name] = several
        elif old is not None and (new := change(old)) is not old:
            changed[name] = new
    if not changed:
        return node
    fields: list[Any] = [changed.get(name, getattr(node, name)) for name in node.__match_args__]
    return type(node)(*fields)


def rebuild_all(nodes: tuple[N, ...], change: Callable[[Any], Node | Body]) -> tuple[N, ...]:
    found: list[Any] = []
    for node in nodes:
        new = change(node)
        found += new if type(new) is tuple else [new]
    return tuple(found)


def root(place: Expression) -> Variable | None:
    """The variable that `place` is a part of, if it is one."""
    while isinstance(place, SELECTIONS):
        place = place.base
    return place.variable if isinstance(place, Name) else None


def places_written(node: Node) -> list[Expression]:
    """What this node writes by itself, leaving aside its children and a called body."""
    if type(node) is Operation:
        return [node.arguments[0]] if node.op.effect and node.op.is_atomic else []
    if type(node) is Call:
        pairs = zip(node.function.parameters, node.arguments, strict=True)
        return [argument for parameter, argument in pairs if parameter.direction != "in"]
    return [node.target] if type(node) is Assign else []


def reachable(nodes: Iterable[Node], builtins: bool = False) -> list[Function]:
    """The functions that `nodes` call, directly or not."""
    found: dict[Function, None] = {}
    bodies = [nodes]
    while bodies:
        for node in walk(bodies.pop()):
            if type(node) is not Call or node.function in found:
                continue
            if builtins or not node.function.builtin:
                found[node.function] = None
                bodies.append(node.function.body or ())
    return list(found)


def with_callees(body: Body) -> Body:
    """These statements, and then those of each of the author's functions that they reach."""
    return (*body, *[statement for each in reachable(body) for statement in each.body or ()])
