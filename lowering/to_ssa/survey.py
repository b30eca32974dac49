"""Find, ahead of lowering, which variables are used or indexed and what each loop changes."""

from collections.abc import Iterable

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


class Survey:
    """Covers some nodes and the user's functions that they call.

    A built-in changes nothing of its caller's but its arguments, so it can be added as it is met.
    """

    def __init__(self, nodes: Iterable[Node]) -> None:
        self.indexed: set[Variable] = set()  # They hold an array or a matrix with a dynamic index.
        self.named: set[Variable] = set()  # They are read or written. Any other needs no storage.
        # The variables that each writes, and the labels that it exits.
        self.changes: dict[Loop | Function, Changes] = {}
        self._scan(nodes, {})

    def add(self, region: Loop | Function) -> Changes:
        if region not in self.changes:
            self.changes[region] = {}
            self._scan(region.body or (), self.changes[region])
        return self.changes[region]

    def _scan(self, nodes: Iterable[Node], changes: Changes) -> None:
        stack = list(nodes)
        while stack:
            node = stack.pop()
            if type(node) is Name:
                self.named.add(node.variable)
                continue
            if type(node) is Loop:
                changes |= self.add(node)
                continue
            if type(node) is Exit:
                changes[node.label] = None
            elif type(node) is Index and type(node.index) is not Constant:
                is_vector = isinstance(node.base.type, Numeric) and node.base.type.is_vector
                if not is_vector and (variable := root(node)):
                    self.indexed.add(variable)
            elif type(node) is Call and not node.function.builtin:
                changes |= self.add(node.function)
            for place in places_written(node):
                if variable := root(place):
                    changes[variable] = None
            stack += children(node)
