"""Replace a load by what was last stored to its cell, or by an earlier load of it.

    store @v[%i], %x; %1 = load @v[%i]      =>      store @v[%i], %x; uses of %1 read %x
    %1 = load @v[%i]; %2 = load @v[%i]              uses of %2 read %1

A store of the value that the cell already holds goes too. `cells.py` says which stores and fences
make a cell's value unknown, and how an index that is out of range keeps its meaning.
"""

from glslc.ir.ops import BOOL, LOAD, STORE
from glslc.ir.ssa.cells import MAX_CELLS, Cell, Forwarder, disturbs, is_plain_access
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, If, Loop, Value, ends_in_break, walk
from glslc.ir.ssa.rewrite import Sweep
from glslc.ir.tuples import NamedTuple


class _Content(NamedTuple):
    value: Value
    was_stored: bool  # Otherwise it was loaded.


def forward_memory(code: Code, context: Context) -> bool:
    return any(map(is_plain_access, code.instructions())) and _Forward(code, context).run()


class _Forward(Sweep):
    def __init__(self, code: Code, context: Context) -> None:
        super().__init__(code, context)
        self.forwarder = Forwarder(code, self.builder)
        self.known: dict[Cell, _Content] = {}

    def instruction(self, value: Value) -> None:
        if not is_plain_access(value):
            self.forget(value)
        elif self.load(value) if value.op is LOAD else self.store(value):
            value.set_operands(())
            self.progress = True
            return
        self.builder.block.append(value)

    def load(self, load: Value) -> bool:
        """Gives whether the load is no longer needed."""
        cell = Cell.of(load)
        content = self.known.get(cell)
        if content and not content.was_stored:
            load.replace_with(content.value)
        elif content and self.forwarder.can_forward(load):
            load.replace_with(self.forwarder.forwarded(load, content.value))
        else:
            self.remember(cell, _Content(load, was_stored=False))
            return False
        return True

    def store(self, store: Value) -> bool:
        """Gives whether the store changes nothing."""
        cell, value = Cell.of(store), store.operands[-1]
        content = self.known.get(cell)
        # Any word but zero loads as true, and storing that back turns it into one.
        if content and content.value is value and (content.was_stored or cell.type is not BOOL):
            return True
        self.forget(store)
        self.remember(cell, _Content(value, was_stored=True))
        return False

    def remember(self, cell: Cell, content: _Content) -> None:
        self.known[cell] = content
        if len(self.known) > MAX_CELLS:
            del self.known[next(iter(self.known))]

    def forget(self, value: Value) -> None:
        """Drop the cells that an instruction may change."""
        if not self.known or not value.has_effect:
            return
        if value.op is STORE and is_plain_access(value):
            stored = Cell.of(value)
            self.known = {c: held for c, held in self.known.items() if not stored.may_overlap(c)}
        else:
            self.known = {c: held for c, held in self.known.items() if not disturbs(value, c)}

    def branch(self, node: If) -> None:
        kept = self.known
        before = dict(kept)
        for arm in node.arms:
            self.known = dict(before)
            self.block(arm)
            if not ends_in_break(arm):
                kept = {c: held for c, held in kept.items() if self.known.get(c) == held}
        self.known = kept
        self.builder.append(node)

    def loop(self, node: Loop) -> None:
        for inner in walk(node.body) if self.known else ():
            if type(inner) is Value:
                self.forget(inner)
        unchanged = dict(self.known)
        super().loop(node)
        self.known = unchanged
