"""Decide which packs need no variable, since they can be written where they are used.

    t = a * b;  u = t + c      =>      u = a * b + c

That moves an operation later, so it must not pass a store that may overlap what it reads, and one
that looks at other invocations must not land where only some of them evaluate it.
"""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

from glslc.ir import ops
from glslc.ir.ops import CALL, LOAD, STORE
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import Memory
from glslc.ir.ssa.nodes import Value
from glslc.ir.types import Base
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Form,
    Leave,
    Pack,
    Plan,
    PlannedBlock,
    PlannedStatement,
    Repeat,
    Scalars,
    blocks_of,
    walk,
)
from glslc.lowering.to_glsl.operations import symbol
from glslc.lowering.to_glsl.swizzles import runs

# Past this many operations, an expression reads better as a statement of its own.
LONGEST_NAMED, LONGEST, LONGEST_INDEX = 6, 24, 8
_WORLD = "what other invocations see or do"


class _Tree(NamedTuple):
    """An expression: how many operations it has, and what must not change before it is used."""

    size: int
    needs: frozenset[Hashable]
    is_convergent: bool


def fold(plan: Plan, repeat_indices: bool) -> None:
    """Choose the form of each pack. GLSL ES 1.00 needs `repeat_indices` for loop counters."""
    statements = list(walk(plan.body))
    if repeat_indices:
        _repeat_indices(plan, statements)
    folder = _Folder(plan)
    for statement in reversed(statements):
        folder.count(statement)
    folder.block(plan.body)


def _repeat_indices(plan: Plan, statements: list[PlannedStatement]) -> None:
    sizes: dict[Value, int] = {}  # Of the expressions that hold only counters and constants.
    for each in statements:
        if isinstance(each, Repeat) and each.counter:
            sizes[each.counter.head] = 0
        elif isinstance(each, Pack) and each.head.memory:
            pending = each.head.operands[: len(each.head.access.subscripts)]
            for value in pending:
                if sizes.get(value) and (pack := plan.pack(value)):
                    pack.form = Form.REPEATED
                    pending += value.operands
        elif isinstance(each, Pack) and each.values == [each.head] and each.head.is_movable:
            operands = [value for value in each.head.operands if value.bits is None]
            size = 1 + sum(sizes.get(value, LONGEST_INDEX) for value in operands)
            if size <= LONGEST_INDEX:
                sizes[each.head] = size


class _Folder:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.uses: Counter[Pack] = Counter()
        self.trees: dict[Pack, _Tree] = {}
        self.changed: dict[Hashable, int] = {}  # When each thing was last written.
        self.loaded: set[Memory] = set()  # What has been read so far, and can be written.
        self.copied: set[Value] = set()  # The operands of the statement at hand.
        self.clock = 0

    def packs_in(self, argument: Scalars) -> list[Pack]:
        """The packs that an argument reads, once for each time that the text will name them."""
        found = []
        for holder, *_ in runs(argument, self.plan.source):
            if isinstance(holder, Pack) and holder.form is Form.REPEATED:
                found += [pack for each in holder.arguments for pack in self.packs_in(each)]
            elif isinstance(holder, Pack):
                found.append(holder)
        return found

    def is_needed(self, statement: PlannedStatement) -> bool:
        if not isinstance(statement, Pack) or statement.head.has_effect:
            return True
        return any(self.uses[each] for each in (statement, *statement.outputs))

    def count(self, statement: PlannedStatement) -> None:
        if self.is_needed(statement):
            for argument in statement.arguments:
                self.uses.update(self.packs_in(argument))

    def block(self, block: PlannedBlock) -> None:
        """Fold within a block, number its statements, and drop those that were folded away."""
        block.statements = list(filter(self.is_needed, block.statements))
        for statement in block.statements:
            self.clock += 1
            statement.start, statement.block = self.clock, block
            tree = self.absorb(statement)
            if isinstance(statement, Pack):
                self.pack(statement, tree)
            elif isinstance(statement, Leave):
                self.changed[_WORLD] = self.clock
            elif isinstance(statement, Copies):
                self.changed |= {each.origin: self.clock for each in statement.targets}
            for inner in blocks_of(statement):
                inner.owner = statement
                self.block(inner)
            self.clock += isinstance(statement, Branch | Repeat)
            statement.end = self.clock
        block.end = self.clock
        block.statements = [
            each
            for each in block.statements
            if not isinstance(each, Pack) or each.form is Form.STATEMENT
        ]

    def absorb(self, statement: PlannedStatement) -> _Tree:
        """Fold what can be folded into a statement."""
        size, needs, is_convergent = 0, set[Hashable](), False
        self.copied = {value for argument in statement.arguments for value in argument}
        for position, argument in enumerate(statement.arguments):
            for pack in self.packs_in(argument):
                if self.can_fold(pack, statement, position):
                    pack.form, tree = Form.FOLDED, self.trees[pack]
                    size, is_convergent = size + tree.size, is_convergent or tree.is_convergent
                    needs |= tree.needs
                elif pack.origin:
                    needs.add(pack.origin)  # Folding past its next value would cost it its name.
        return _Tree(size, frozenset(needs), is_convergent)

    def can_fold(self, pack: Pack, user: PlannedStatement, position: int) -> bool:
        tree = self.trees.get(pack)
        if tree is None or pack.block is not user.block:
            return False
        if any(self.changed.get(each, 0) > pack.start for each in tree.needs):
            return False
        if isinstance(user, Copies):
            # A value that stays at the author's assignment needs no copy, unless the variable's
            # old value is still to be read.
            is_awaited = user.targets[position].head in self.copied
            return is_awaited or pack.values != user.arguments[position] or pack.origin is None
        if isinstance(user, Pack) and position > 0 and tree.is_convergent:
            return user.head.op is not ops.BCSEL and symbol(user.head) not in ("&&", "||")
        return True

    def pack(self, pack: Pack, operands: _Tree) -> None:
        head, needs = pack.head, operands.needs
        memory = head.memory
        is_private = memory is not None and memory.storage is Storage.TEMPORARY
        if memory and head.has_effect and (is_private or head.op is STORE):
            self.changed |= {each: self.clock for each in self.loaded if memory.may_change(each)}
        elif head.has_effect:  # A barrier, an atomic or an image op may change any shared memory.
            self.changed[_WORLD] = self.clock
        elif memory and head.op is LOAD and not head.is_movable:
            self.loaded.add(memory)
            needs |= {memory} if is_private else {memory, _WORLD}
        elif head.is_convergent:
            needs |= {_WORLD}
        size = operands.size + (head.op not in (LOAD, STORE))
        is_test = pack.type.base is Base.BOOL and head.op is not CALL
        fits = size <= (LONGEST_NAMED if pack.origin and not is_test else LONGEST)
        is_free = not (head.has_effect or pack.outputs or pack.is_pinned)
        if self.uses[pack] == 1 and fits and is_free:
            self.trees[pack] = _Tree(size, needs, operands.is_convergent or head.is_convergent)
        elif pack.origin:
            self.changed[pack.origin] = self.clock
