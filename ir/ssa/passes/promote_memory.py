"""Keep a cell in a register while a loop works on it.

    loop {                                      %0 = load @v[%i]
      %1 = load @v[%i]                =>        loop (%1 = phi %0, %2) { %2 = fadd %1, %x }
      %2 = fadd %1, %x                          if (the loop stored anything) {
      store @v[%i], %2                            store @v[%i], the last %2
    }                                           }

The cell's address must be the same on every trip, and the loop must hold no fence, and no other
access that may overlap the cell. An invocation that stored nothing in the loop stores nothing after
it, since another may own the cell.
"""

from collections import defaultdict

from glslc.ir.ops import LOAD, STORE, VOID
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.cells import MAX_CELLS, Cell, Forwarder, disturbs, is_plain_access
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Break, Code, If, Loop, Value, values_in, walk


def promote_memory(code: Code, context: Context) -> bool:
    builder = Builder(code, context)
    forwarder = Forwarder(code, builder)
    progress = False
    blocks = [code.body]
    for block in blocks:
        old, block[:] = block[:], []
        for node in old:
            if type(node) is If:
                blocks += node.arms
            elif type(node) is Loop:
                blocks.append(node.body)
                if cells := _candidates(node, forwarder):
                    with builder.inside(block):
                        _Promote(node, cells, forwarder).run()
                    progress = True
                    continue
            block.append(node)
    return progress


def _candidates(loop: Loop, forwarder: Forwarder) -> dict[Cell, bool]:
    """The cells that can stay in registers, and whether the loop stores to each."""
    accesses: dict[Cell, list[Value]] = defaultdict(list)
    effects, others = [], []
    for node in walk(loop.body):
        if type(node) is not Value or node.op.meaning:
            continue
        if is_plain_access(node):
            accesses[Cell.of(node)].append(node)
        elif node.has_effect:
            effects.append(node)
        elif node.op is LOAD and not node.is_movable:
            others.append(Cell.of(node))
    if not accesses:
        return {}
    varying = set(values_in([loop]))
    stored = [cell for cell, values in accesses.items() if any(v.op is STORE for v in values)]
    found = {}
    for cell in [cell for cell in accesses if varying.isdisjoint(cell.indices)][:MAX_CELLS]:
        is_stored = cell in stored
        rivals = [*accesses, *others] if is_stored else stored
        loads = [value for value in accesses[cell] if value.op is LOAD]
        if (
            loads
            and forwarder.builder.context.may_load_early(loads[0])
            and not any(disturbs(effect, cell) for effect in effects)
            and not any(rival != cell and rival.may_overlap(cell) for rival in rivals)
            and (not is_stored or all(map(forwarder.can_forward, loads)))
        ):
            found[cell] = is_stored
    return found


class _Promote:
    """Rewrites one loop. Its *state* has each stored cell's value, and whether it was stored."""

    def __init__(self, loop: Loop, cells: dict[Cell, bool], forwarder: Forwarder) -> None:
        self.loop, self.cells, self.forwarder = loop, cells, forwarder
        self.builder = forwarder.builder
        stored = [cell for cell in cells if cells[cell]]
        self.slots = {cell: 2 * number for number, cell in enumerate(stored)}
        self.initial: dict[Cell, Value] = {}
        self.leaving: dict[Break, list[Value]] = {}

    def run(self) -> None:
        builder = self.builder
        builder.location = self.loop.location
        for cell in self.cells:
            self.initial[cell] = builder.make(LOAD, cell.type, cell.indices, cell.access)
        unstored = builder.constant(False)
        state = [value for cell in self.slots for value in (self.initial[cell], unstored)]
        state = self.through_loop(self.loop, state)
        builder.append(self.loop)
        builder.location = self.loop.location
        branches: dict[Value, If] = {}
        for cell, slot in self.slots.items():
            value, was_stored = state[slot : slot + 2]
            if was_stored not in branches:
                builder.append(branches.setdefault(was_stored, If(was_stored, builder.location)))
            with builder.inside(branches[was_stored].then):
                builder.make(STORE, VOID, [*cell.indices, value], cell.access)

    def through_block(self, block: Block, state: list[Value]) -> list[Value]:
        old, block[:], state = block[:], [], state[:]
        with self.builder.inside(block):
            for node in old:
                self.builder.location = node.location
                if type(node) is If:
                    arms = [self.through_block(arm, state) for arm in node.arms]
                    state = self.merge(arms, state, node.phis)
                elif type(node) is Loop:
                    state = self.through_loop(node, state)
                elif type(node) is Break:
                    self.leaving[node] = state
                elif type(node) is Value and is_plain_access(node) and Cell.of(node) in self.cells:
                    self.access(node, state)
                    continue
                block.append(node)
        return state

    def through_loop(self, loop: Loop, state: list[Value]) -> list[Value]:
        header = [self.builder.phi(value.type, [value]) for value in state]
        for phi, following in zip(header, self.through_block(loop.body, header), strict=True):
            phi.set_operands([phi.operands[0], following])
        loop.phis += header
        return self.merge([self.leaving[each] for each in loop.breaks], state, loop.exits)

    def merge(
        self, states: list[list[Value]], before: list[Value], phis: list[Value]
    ) -> list[Value]:
        """The state where paths meet. The phis that this needs are added to `phis`."""
        merged = before[:]
        for slot, old in enumerate(before):
            sources = [state[slot] for state in states]
            if any(source is not old for source in sources):
                merged[slot] = self.builder.phi(old.type, sources)
                phis.append(merged[slot])
        return merged

    def access(self, value: Value, state: list[Value]) -> None:
        cell = Cell.of(value)
        slot = self.slots.get(cell)
        if slot is None:
            value.replace_with(self.initial[cell])
        elif value.op is LOAD:
            value.replace_with(self.forwarder.forwarded(value, state[slot]))
        else:
            state[slot : slot + 2] = value.operands[-1], self.builder.constant(True)
        value.set_operands(())
