"""Find the values that are the same in all active lanes of a subgroup.

After Sampaio et al., "Divergence Analysis" (TOPLAS 2013). Everything starts out uniform, and
divergence spreads from its sources along two kinds of edge:

- Data: to the users of a value, as their rows in the op table say.
- Control: a divergent condition makes its `if`'s phis divergent, and the exit phis of a loop that
  it breaks out of, since lanes then leave with the values of different trips. A header phi needs
  no such rule, because the lanes still in the loop have all made the same number of trips.

A private array is divergent as a whole once a write to it is, by its operands or by control.
Each node is marked at most once for each reason, so the time is linear.
"""

import re

from glslc.ir.builtin_variables import builtin
from glslc.ir.ops import CALL, CONST, LOAD, STORE, Divergence
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import (
    Block,
    Break,
    Code,
    If,
    Loop,
    Node,
    Value,
    defined_by,
    ends_in_break,
    values_in,
    walk,
)
from glslc.ir.tree.traits import Trait
from glslc.ir.types import path_name


def analyse_divergence(code: Code, context: Context) -> bool:
    """Set `divergent` on values, loops and private arrays. The code itself does not change."""
    _Analysis(code, context).run()
    return False


def remark_on_branches(code: Code, context: Context) -> None:
    """Say of each branch whether it is divergent, and which input makes it so."""
    analysis = _Analysis(code, context)
    analysis.run()
    for node in walk(code.body):
        if isinstance(node, If) and (source := analysis.causes.get(node.condition)):
            context.remark(node.location, f"branch is divergent because of {_describe(source)}")
        elif isinstance(node, If):
            context.remark(node.location, "branch is uniform, so it needs no mask")


def _describe(source: Value) -> str:
    if source.op is LOAD and (variable := source.access.memory.variable):
        name = path_name(variable.type, variable.name, source.access.path)
        vector, _, letter = name.rpartition(".")
        if vector and letter in list("xyzw"):  # Use the letters of the source line.
            spellings = (f"{vector}.{each['xyzw'.index(letter)]}" for each in ("rgba", "stpq"))
            name = next((each for each in spellings if each in source.location.text), name)
        return f"`{name}`"
    if source.op is LOAD:
        return "a varying"
    called = re.match(r"\w+(?=\s*\()", source.location.text[source.location.column - 1 :])
    return f"`{called[0] if called else source.op.name}`"


def _is_source(value: Value, local_size: tuple[int, ...] | None) -> bool:
    if value.op is LOAD:
        access, traits = value.access, builtin(value.access.memory.name)
        if local_size and traits.within_workgroup and not access.subscripts:
            return local_size[access.word] > 1
        # On a GPU a subgroup may span several patches, each with its own outputs.
        return access.memory.storage in (Storage.INPUT, Storage.OUTPUT) and not traits.uniform
    if value.op is CALL:  # Image atomics, and subgroup functions not yet expanded.
        callee = value.callee
        writes = callee.effect and Trait.LOADS_IMAGE not in callee.function.traits
        return bool(writes or callee.crosses_lanes)
    return value.op.divergence is Divergence.ALWAYS


class _Analysis:
    def __init__(self, code: Code, context: Context) -> None:
        self.code = code
        # In code for a GPU, the size of a workgroup may be specialised later.
        self.local_size = None if context.can_write else code.local_size
        self.work: list[Value] = []
        self.causes: dict[Value, Value] = {}  # The nearest source of each divergent value.
        self.cause: Value | None = None  # The source of the divergence that is being spread now.
        self.private_loads: dict[Memory, list[Value]] = {}
        self.masked: set[Node] = set()  # Ifs and loops whose stores are already marked.
        self.split: set[If] = set()  # Ifs whose breaks are already marked.

    def run(self) -> None:
        sources = []
        for node in walk(self.code.body):
            if type(node) is Value and node.op.meaning:
                node.divergent = False
                continue
            for value in defined_by(node):
                value.divergent = False
            if type(node) is Loop:
                node.divergent = False
            elif type(node) is Value:
                sources += [node] if _is_source(node, self.local_size) else []
                if memory := _private(node):
                    memory.divergent = False
                    self.private_loads.setdefault(memory, []).append(node)
        for value in sources:
            self.mark(value)
        for value in self.work:
            self.cause = self.causes[value]
            self.spread(value)

    def mark(self, value: Value) -> None:
        if not value.divergent:
            value.divergent = True
            self.causes[value] = self.cause or value
            self.work.append(value)

    def spread(self, value: Value) -> None:
        if value.op is STORE:
            self.write(value)
        for user in value.users:
            if type(user) is If:
                self.branch(user)
            elif type(user) is Value and not user.divergent:
                rule = user.op.divergence
                last = rule is Divergence.LAST_OPERAND and user.operands[-1] is value
                if rule is Divergence.OPERANDS or last:
                    self.mark(user)

    def branch(self, node: If) -> None:
        if not (ends_in_break(node.then) or ends_in_break(node.otherwise)):
            for phi in node.phis:
                if phi.operands[0] is not phi.operands[1]:
                    self.mark(phi)
        self.mask([node])
        nodes: Block = [node]
        for inner in nodes:
            if type(inner) is If and inner not in self.split:
                self.split.add(inner)
                nodes += inner.then + inner.otherwise
            elif type(inner) is Break and not inner.loop.divergent:
                self.loop(inner.loop)

    def loop(self, loop: Loop) -> None:
        loop.divergent = True
        varying = set(values_in([loop]))
        for phi in loop.exits:
            first = phi.operands[0]
            if len(set(phi.operands)) > 1 or (first.op is not CONST and first in varying):
                self.mark(phi)
        self.mask([loop])

    def mask(self, nodes: Block) -> None:
        """Record that these nodes run for only some of the lanes."""
        if self.private_loads:
            for node in nodes:
                if isinstance(node, Value):
                    if node.op is STORE:
                        self.write(node)
                elif not isinstance(node, Break) and node not in self.masked:
                    self.masked.add(node)
                    nodes += node.body if isinstance(node, Loop) else node.then + node.otherwise

    def write(self, store: Value) -> None:
        if (memory := _private(store)) and not memory.divergent:
            memory.divergent = True
            for access in self.private_loads[memory]:
                self.mark(access)


def _private(value: Value) -> Memory | None:
    memory = value.memory
    return memory if memory and memory.storage is Storage.TEMPORARY else None
