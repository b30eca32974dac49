"""Sites: the statements, functions and branches that coverage counts and a trace lists."""

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

from glslc.ir.source import NOWHERE, Location
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Function, Module, Node
from glslc.ir.tree.walk import walk


@dataclass(frozen=True, slots=True, eq=False)
class LineSite:
    """A statement starts."""

    location: Location


@dataclass(frozen=True, slots=True, eq=False)
class FunctionSite:
    """A function starts."""

    location: Location
    function: Function


@dataclass(frozen=True, slots=True, eq=False)
class BranchSite:
    """One way that an `if`, a loop's test, a `case`, `?:`, `&&` or `||` can go."""

    location: Location
    number: int  # A macro can put several decisions in one place.
    taken: bool


Site: TypeAlias = LineSite | FunctionSite | BranchSite


class Sites:
    """All the sites of a module, by the nodes of its tree."""

    def __init__(self, module: Module) -> None:
        self.lines: dict[Node, LineSite] = {}
        self.entrances: dict[Function, FunctionSite] = {}
        # For each condition, where it is true and where it is false.
        self.outcomes: dict[Node, tuple[BranchSite, BranchSite]] = {}
        self._decisions: Counter[tuple[str, int, int]] = Counter()
        for function in module.functions:
            if function.body is not None and function.location is not NOWHERE:
                self.entrances[function] = FunctionSite(function.location, function)
                for node in walk(function.body):
                    self._visit(node)

    def _visit(self, node: Node) -> None:
        match node:
            case tree.Block() | tree.Declare(value=None):
                return
            case tree.If() | tree.Conditional() if not isinstance(node.condition, tree.Constant):
                at = node.condition.location
                number = self._decisions[at[:3]]
                self._decisions[at[:3]] += 1
                self.outcomes[node.condition] = (
                    BranchSite(at, number, True),
                    BranchSite(at, number, False),
                )
        if isinstance(node, tree.Statement) and node.location is not NOWHERE:
            self.lines[node] = LineSite(node.location)

    @property
    def all(self) -> list[Site]:
        outcomes = [outcome for pair in self.outcomes.values() for outcome in pair]
        return [*self.entrances.values(), *self.lines.values(), *outcomes]
