"""What a loop or a function holds: its size, what it writes and where it indexes by a variable."""

from glslc.ir.records import dataclass, field
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Conditional,
    Constant,
    Construct,
    Declare,
    Equal,
    Function,
    Index,
    Loop,
    Name,
    Node,
    Operation,
    Variable,
)
from glslc.ir.tree.passes.indexing import is_indirect
from glslc.ir.tree.walk import children, places_written, root

_COMPUTATIONS = (Operation, Call, Construct, Conditional, Equal)


@dataclass(slots=True)
class Summary:
    """Facts about a body and its inner loops. All but `declared` and `indirect` follow calls."""

    nodes: int = 0  # Assignments and expressions; names, constants and selections are free.
    has_loop: bool = False
    written: set[Variable] = field(default_factory=set)  # Declaring is not writing.
    declared: set[Variable] = field(default_factory=set)
    indirect: list[Index] = field(default_factory=list)


class Summaries(dict[Loop | Function, Summary]):
    """Computes each summary once, so that a nest of loops is walked only once."""

    def of(self, owner: Loop | Function) -> Summary:
        if owner not in self:
            self[owner] = self.summarise(list(owner.body or ()))
        return self[owner]

    def summarise(self, stack: list[Node]) -> Summary:
        """The summary of any statements. It uses the list up."""
        summary = Summary()
        while stack:
            node = stack.pop()
            if type(node) is Name or type(node) is Constant:
                continue
            if type(node) is Loop:
                _include_loop(summary, self.of(node))
                continue
            if type(node) is Call and not node.function.builtin:
                _include_call(summary, self.of(node.function), node.function)
            elif type(node) is Declare:
                summary.declared.add(node.variable)
            elif type(node) is Index and is_indirect(node):
                summary.indirect.append(node)
            for place in places_written(node):
                if variable := root(place):
                    summary.written.add(variable)
            summary.nodes += _counts(node)
            stack += children(node)
        return summary


def _include_loop(summary: Summary, inner: Summary) -> None:
    summary.nodes += inner.nodes
    summary.has_loop = True
    summary.written |= inner.written
    summary.declared |= inner.declared
    summary.indirect += inner.indirect


def _include_call(summary: Summary, inner: Summary, callee: Function) -> None:
    """Add a callee's summary, without its own variables, which every caller would repeat."""
    summary.nodes += inner.nodes
    summary.has_loop |= inner.has_loop
    summary.written |= inner.written - inner.declared - {callee.result, *callee.parameters}


def _counts(node: Node) -> bool:
    """Whether a node adds to the size. The compiler's own copies of arguments do not."""
    if type(node) is Assign:
        return type(node.target) is not Name or node.target.variable.name != ""
    if type(node) is Declare:
        return node.variable.name != "" and type(node.value) not in (Name, Constant, type(None))
    return type(node) in _COMPUTATIONS
