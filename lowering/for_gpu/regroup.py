"""Gathers scalar instructions into operations on vectors, and phis into assignments.

    %3 = fmul %a.x, %k;  %4 = fmul %a.y, %k      =>      %3, %4 = a.xy * k

Lowering made the scalars of one operator next to each other, with one source location. So a *run*
of such neighbours, none of which reads another, can be one operation again without moving any.
"""

from collections.abc import Callable, Hashable
from itertools import groupby

from glslc.ir import ops
from glslc.ir.ops import BOOL, CALL, LOAD, RESULT, STORE, VOID
from glslc.ir.qualifiers import Direction
from glslc.ir.ssa import nodes as ssa
from glslc.ir.ssa.nodes import Code, If, Loop, Value
from glslc.ir.types import Numeric, Opaque, Type
from glslc.lowering.for_gpu.paths import Component
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Leave,
    Pack,
    Plan,
    PlannedBlock,
    PlannedStatement,
    Repeat,
    Scalars,
)
from glslc.lowering.for_gpu.prepare import output_stores

# Whether the output has one operation for this instruction on these operand vectors.
Fits = Callable[[Value, list[Scalars]], object]


def columns_of(values: Scalars) -> list[Scalars]:
    """For each operand position, that operand of every value."""
    return [list(column) for column in zip(*[value.operands for value in values], strict=True)]


def _copies(targets: list[Pack], position: int) -> Copies:
    """The copies that give each target its operand at `position`: for phis, one way in."""
    sources = [[value.operands[position] for value in target.values] for target in targets]
    return Copies(sources, targets=targets)


def _by_leaf(values: Scalars, path: Callable[[Value], Component | None]) -> list[Scalars]:
    """Group neighbours that lie in one vector or column, or fill a matrix or a handle.

    `path` says where a value lies. Those that lie nowhere are cut into vectors of equal length.
    """
    found: list[Scalars] = []
    for leaf, members in groupby(values, lambda value: (at := path(value)) and at.leaf):
        group = list(members)
        components = [at.component for value in group if (at := path(value))]
        if leaf is None:
            width = next(n for n in (4, 3, 2, 1) if len(group) % n == 0)
            found += [group[i : i + width] for i in range(0, len(group), width)]
        elif isinstance(leaf.type, Opaque) or components == list(range(leaf.type.size)):
            found.append(group)
        else:
            held: list[int] = []
            for value, component in zip(group, components, strict=True):
                rows = leaf.type.rows
                if not held or component in held or component // rows != held[0] // rows:
                    found.append([])
                    held = []
                found[-1].append(value)
                held.append(component)
    return found


class Grouper:
    """Makes the plan of some code. A writer's subclass may group more, to suit its language."""

    def __init__(self, fits: Fits) -> None:
        self.plan = Plan(PlannedBlock([]))
        self.fits = fits
        self.leaving: dict[ssa.Break, Copies] = {}  # What each `break` gives to its loop's exits.

    def regroup(self, code: Code) -> Plan:
        """The plan of `main`. The stores to the shader's outputs are its last `Copies`."""
        plan, outputs = self.plan, output_stores(code)
        groups = _by_leaf(outputs, plan.paths.accessed)
        targets = [Pack(values=each, head=each[0]) for each in groups]
        apart = set(outputs)
        nodes = [node for node in code.body if node not in apart]
        plan.body = self.block(nodes, _copies(targets, 0))
        return plan

    def block(self, nodes: ssa.Block, last: Copies) -> PlannedBlock:
        """Regroup a block. The copies in `last` are made if control reaches its end."""
        found: list[PlannedStatement] = []
        run: Scalars = []
        members: set[Value] = set()
        for node in [*nodes, None]:  # The None ends the last run.
            if isinstance(node, Value) and (node.op is RESULT or self.is_read_in_place(node)):
                continue
            if run and not (isinstance(node, Value) and _continues(run[0], node, members)):
                found += self.packs(run)
                run, members = [], set()
            if isinstance(node, Value):
                run.append(node)
                members.add(node)
            elif isinstance(node, If):
                found.append(self.branch(node))
            elif isinstance(node, Loop):
                repeat = self.loop(node)
                found += [repeat.entry, repeat]
            elif node:
                return PlannedBlock([*found, self.leaving[node], Leave()])
        return PlannedBlock([*found, last])

    def is_read_in_place(self, value: Value) -> bool:
        """Whether it is a load that needs no statement, since it can be repeated at each use."""
        return value.op is LOAD and not value.operands and value.is_movable

    def add(self, values: Scalars, path: Component | None, arguments: list[Scalars]) -> Pack:
        """Add a pack to the plan. One that fills a whole matrix gets the matrix's type."""
        pack = Pack(arguments, values=values, head=values[0])
        if path and isinstance(type := path.leaf.type, Numeric) and type.is_matrix:
            pack.type = type if type.size == len(values) else pack.type
        return self.plan.add(pack)

    def packs(self, run: Scalars) -> list[Pack]:
        """Cut a run into packs, none of which is longer than a vector of the output."""
        head, paths = run[0], self.plan.paths
        if head.op is CALL and not is_elementwise(head):
            return [self.call(head)]
        if head.op in (LOAD, STORE):
            groups = _by_leaf(run, paths.accessed)
            return [self.add(each, paths.accessed(each[0]), columns_of(each)) for each in groups]
        named = _by_leaf(run, paths.origin)
        vectors = [each for group in named for each in _by_leaf(group, lambda value: None)]
        groups = [each for vector in vectors for each in self.whole_or_split(vector)]
        return [self.add(each, None, columns_of(each)) for each in groups]

    def whole_or_split(self, values: Scalars) -> list[Scalars]:
        """Keep the values as one vector if the output has that operation, or else split them up."""
        if len(values) == 1:
            return [values]
        columns = columns_of(values)
        holders = {self.plan.source(value).holder for value in columns[0]}
        negates_several = values[0].op is ops.INOT and len(holders) > 1
        if negates_several or not self.fits(values[0], columns):
            return [[value] for value in values]
        return [values]

    def call(self, head: Value) -> Pack:
        """The pack of a built-in that takes whole vectors, such as `dot` or `texture`."""
        function, operands = head.callee.function, head.operands[:]
        results = [head] if head.type is not VOID else _results(head)
        live = [n for n in range(function.result.type.size) if results[n].users]
        pack = Pack(values=results[: function.result.type.size], head=head)
        if isinstance(type := function.result.type, Numeric) and type.is_matrix:
            pack.type = type
        elif type.size > 1 and live:
            pack.values, pack.picks = [results[n] for n in live], live
        del results[: function.result.type.size]
        for parameter in function.parameters:
            if parameter.direction is Direction.IN:
                pack.arguments.append(_take(operands, parameter.type))
            else:
                values = _take(results, parameter.type)
                pack.outputs.append(self.plan.add(Pack(values=values, head=values[0])))
        return self.plan.add(pack)

    def phis(self, phis: Scalars) -> list[Pack]:
        """Group phis into packs by the variable that they belong to."""
        origin = self.plan.paths.origin
        groups: dict[Hashable, Scalars] = {}
        for phi in phis:
            groups.setdefault(at.leaf if (at := origin(phi)) else phi.type, []).append(phi)
        found = []
        for group in groups.values():
            group.sort(key=lambda phi: phi.origin[1] if phi.origin else 0)
            are_flags = not group[0].origin and group[0].type is BOOL
            found += [[phi] for phi in group] if are_flags else _by_leaf(group, origin)
        return [self.add(each, origin(each[0]), []) for each in found]

    def branch(self, node: If) -> Branch:
        phis = self.phis(node.phis)
        arms = [self.block(arm, _copies(phis, side)) for side, arm in enumerate(node.arms)]
        return Branch([[node.condition]], arms=arms, phis=phis)

    def loop(self, node: Loop, apart: Value | None = None) -> Repeat:
        """Regroup a loop. The phi `apart` is left out, for the caller to deal with."""
        phis = self.phis([phi for phi in node.phis if phi is not apart])
        exits = self.phis(node.exits)
        self.leaving |= {each: _copies(exits, n) for n, each in enumerate(node.breaks)}
        repeat = Repeat(body=self.block(node.body, _copies(phis, 1)), entry=_copies(phis, 0))
        repeat.exits, repeat.location = exits, node.location
        return repeat


def is_elementwise(value: Value) -> bool:
    """Whether it can be one component of the same operation on vectors."""
    if value.op is CALL:
        return value.callee.function.componentwise and value.type is not VOID
    return bool(value.operands) and value.type is not VOID and not value.memory


def _continues(first: Value, value: Value, members: set[Value]) -> bool:
    """Whether `value` belongs to the run that `first` starts, and that has these members."""
    if value.op is not first.op or not members.isdisjoint(value.operands):
        return False
    if value.op in (LOAD, STORE):
        subscripts = first.access.subscripts
        is_alike = value.memory is first.memory and value.access.subscripts == subscripts
        return is_alike and value.operands[: len(subscripts)] == first.operands[: len(subscripts)]
    return are_alike(first, value) and value.location == first.location


def are_alike(first: Value, value: Value) -> bool:
    """Whether two instructions could be components of one operation."""
    same = (value.op, value.type, value.payload) == (first.op, first.type, first.payload)
    return same and is_elementwise(value)


def _results(call: Value) -> Scalars:
    """All of a call's results, with stand-ins for those that have been removed."""
    kept = {user.payload: user for user in call.users if isinstance(user, Value)}
    return [kept.get(n) or Value(RESULT, kind) for n, kind in enumerate(call.callee.results)]


def _take(values: Scalars, type: Type) -> Scalars:
    """Remove the scalars of one value of this type from the front of a list."""
    taken, values[: type.size] = values[: type.size], []
    return taken
