"""Move costly work into the one arm that uses it, so that it is skipped when no lane goes there.

    %1 = call sin %x; if %c { use %1 }      =>      if %c { %1 = call sin %x; use %1 }

Only movable instructions move, and never into a loop. What a convergent op depends on stays, since
a derivative reads it in lanes that do not take the arm. A uniform value stays too: it is cheap,
and the code generator may compute it once for the whole launch.
"""

from bisect import bisect_right
from collections import defaultdict
from itertools import count

from glslc.ir.ops import CALL, LOAD
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Node, User, Value

WORTHWHILE = 16  # In additions: about one transcendental. Less does not pay for a branch.
MAX_DEPTH = 8  # Arms deeper than this get nothing, or a long `else if` chain would be quadratic.


def sink(code: Code, context: Context) -> bool:
    return not code.is_straight and _Sink(code).visit(code.body, 0)


class _Sink:
    """Numbers the code in program order, so that an arm is a range of positions."""

    def __init__(self, code: Code) -> None:
        self.clock = count()
        self.positions: dict[Node | User, int] = {code.returns: -1}
        self.spans: dict[If, list[range]] = {}
        self.phis: dict[User, If] = {}
        self.number(code.body)
        self.pinned = _read_across_lanes(code)

    def number(self, block: Block) -> None:
        for node in block:
            self.positions[node] = here = next(self.clock)
            if type(node) is If:
                self.phis |= dict.fromkeys(node.phis, node)
                self.spans[node] = []
                for arm in node.arms:
                    start = next(self.clock)
                    self.number(arm)
                    self.spans[node].append(range(start, next(self.clock) + 1))
            elif type(node) is Loop:
                self.positions |= dict.fromkeys(node.phis + node.exits, here)
                self.number(node.body)

    def uses(self, value: Value) -> list[int]:
        """Where a value is used. The phi of an `if` uses it at the end of an arm."""
        found = []
        for user in value.users:
            if owner := self.phis.get(user):
                pairs = zip(user.operands, self.spans[owner], strict=True)
                found += [span[-1] for operand, span in pairs if operand is value]
            else:
                found.append(self.positions[user])
        return found

    def visit(self, block: Block, depth: int) -> bool:
        branches = [node for node in block if type(node) is If] if depth < MAX_DEPTH else []
        progress = bool(branches) and self.move(block, branches)
        for arm in [arm for node in branches for arm in node.arms]:
            progress |= self.visit(arm, depth + 1)
        for loop in [node for node in block if type(node) is Loop]:
            progress |= self.visit(loop.body, depth)
        return progress

    def move(self, block: Block, branches: list[If]) -> bool:
        arms = [arm for node in branches for arm in node.arms]
        spans = [span for node in branches for span in self.spans[node]]
        starts = [span.start for span in spans]
        groups: dict[int, list[Value]] = defaultdict(list)  # What only one arm uses, backwards.
        for node in reversed(block):
            if type(node) is not Value or not node.divergent or not node.is_movable:
                continue
            if node not in self.pinned and (uses := self.uses(node)):
                number = bisect_right(starts, min(uses)) - 1
                if number >= 0 and max(uses) in spans[number]:
                    groups[number].append(node)
                    self.positions[node] = starts[number]
        moved: set[Node] = set()
        for number, group in groups.items():
            if sum(map(_cost, group)) >= WORTHWHILE:
                arms[number][:0] = group[::-1]
                moved.update(group)
        block[:] = [node for node in block if node not in moved]
        return bool(moved)


def _cost(value: Value) -> int:
    if value.op is CALL:
        return WORTHWHILE
    return 4 * bool(value.operands) if value.op is LOAD else value.op.cost


def _read_across_lanes(code: Code) -> set[Value]:
    """The convergent instructions, and every value that one depends on."""
    work = [value for value in code.instructions() if not value.op.meaning and value.is_convergent]
    found = set(work)
    while work:
        new = set(work.pop().operands) - found
        found |= new
        work += new
    return found
