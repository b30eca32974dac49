"""Find, ahead of lowering, which variables are used or indexed and what each loop changes."""

from collections.abc import Iterable
from typing import NamedTuple

from glslc.ir.tree.nodes import (
    Call,
    Constant,
    Exit,
    Function,
    Index,
    Label,
    Loop,
    Name,
    Node,
    Variable,
)
from glslc.ir.tree.walk import children, places_written, root
from glslc.ir.types import Numeric

Changes = dict[Variable | Label, None]  # An ordered set, so that the output is reproducible.


class Survey(NamedTuple):
    indexed: set[Variable]  # Variables that hold an array or a matrix with a dynamic index.
    named: set[Variable]  # Variables that are read or written. Any other needs no storage.
    changes: dict[Loop | Function, Changes]  # The variables it writes and the labels it exits.


def survey(nodes: Iterable[Node], builtins: bool) -> Survey:
    """Survey `nodes` and the functions that they call; built-in ones only if `builtins`."""
    found = Survey(set(), set(), {})

    def region(key: Loop | Function, body: Iterable[Node]) -> Changes:
        if key not in found.changes:
            found.changes[key] = {}
            scan(body, found.changes[key])
        return found.changes[key]

    def scan(nodes: Iterable[Node], changes: Changes) -> None:
        stack = list(nodes)
        while stack:
            node = stack.pop()
            if type(node) is Loop:
                changes |= region(node, node.body)
                continue
            if type(node) is Name:
                found.named.add(node.variable)
            elif type(node) is Exit:
                changes[node.label] = None
            elif type(node) is Index and type(node.index) is not Constant:
                is_vector = isinstance(node.base.type, Numeric) and node.base.type.is_vector
                if not is_vector and (variable := root(node)):
                    found.indexed.add(variable)
            elif type(node) is Call and (builtins or not node.function.builtin):
                changes |= region(node.function, node.function.body or ())
            for place in places_written(node):
                if variable := root(place):
                    changes[variable] = None
            stack += children(node)

    scan(nodes, {})
    return found
