"""Join what the author wrote scalar by scalar, where it meets in a vector.

    vec2(a.x * b.x + 1.0, a.y * b.y + 2.0)      =>      a * b + vec2(1.0, 2.0)

No part has another use, so the joined operation can stand where the last of them did.
"""

from itertools import groupby

from glslc.ir.ops import CONST
from glslc.ir.ssa.nodes import Value
from glslc.lowering.for_gpu.plan import Plan, PlannedBlock, Scalars, blocks_of, walk
from glslc.lowering.for_gpu.regroup import Fits, are_alike, columns_of


def join_scalars(plan: Plan, fits: Fits) -> None:
    """Merge packs of one scalar each, wherever together they are an operand of another."""
    for block in [plan.body, *[inner for each in walk(plan.body) for inner in blocks_of(each)]]:
        _Joiner(plan, fits, block).run()


class _Joiner:
    def __init__(self, plan: Plan, fits: Fits, block: PlannedBlock) -> None:
        self.plan = plan
        self.fits = fits
        self.block = block
        self.order = {statement: n for n, statement in enumerate(block.statements)}

    def run(self) -> None:
        for statement in self.block.statements[::-1]:
            if statement in self.order:
                for argument in statement.arguments:
                    for _, alike in groupby(argument, lambda value: value.op):
                        found: dict[tuple[Value, ...], None] = {}
                        if 1 < len(values := list(alike)) <= 4 and self.line_up(values, found):
                            for each in found:
                                self.join(list(each))
        self.block.statements = list(self.order)

    def line_up(self, values: Scalars, found: dict[tuple[Value, ...], None]) -> bool:
        """Whether these are one vector, once the operations added to `found` are joined."""
        holders = {self.plan.source(value).holder for value in values}
        if len(holders) == 1 or all(value.op is CONST for value in values):
            return True
        if tuple(values) in found:
            return True
        if len(holders) < len(values) or not all(self.is_loose(v, values[0]) for v in values):
            return False
        columns, found[tuple(values)] = columns_of(values), None
        if not self.fits(values[0], columns):
            return False
        return False not in [self.line_up(column, found) for column in columns]

    def is_loose(self, value: Value, model: Value) -> bool:
        """Whether it is like `model`, alone in its pack in this block, and used only once."""
        pack = self.plan.pack(value)
        if pack is None or pack not in self.order or pack.values != [value]:
            return False
        return len(value.users) == 1 and value.is_movable and are_alike(model, value)

    def join(self, values: Scalars) -> None:
        """Widen the last of their packs to hold them all, and drop the others."""
        if all(self.is_loose(value, values[0]) for value in values):
            parts = [self.plan.places[value][0] for value in values]
            *others, last = sorted(parts, key=self.order.__getitem__)
            last.values, last.arguments = values, columns_of(values)
            self.plan.add(last)
            for other in others:
                del self.order[other]
