"""Gather scalar instructions into operations on vectors, and phis into assignments.

    %3 = fmul %a.x, %k;  %4 = fmul %a.y, %k      =>      %3, %4 = a.xy * k

Neighbours that came from one operator and do not need each other are one operation again, which
needs no scheduling.
"""

from collections.abc import Callable, Hashable
from itertools import groupby

from glslc.ir import ops
from glslc.ir.accuracy import RANKS
from glslc.ir.ops import BOOL, CALL, CONST, LOAD, PHI, RESULT, STORE, VOID
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.ssa import nodes as ssa
from glslc.ir.ssa.nodes import Callee, Code, If, Loop, User, Value
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Numeric, Opaque, Type
from glslc.lowering.to_glsl.operations import ARITHMETIC, SIGNS, Speller, sign_of, works_on_matrices
from glslc.lowering.to_glsl.paths import Component
from glslc.lowering.to_glsl.plan import (
    Branch,
    Copies,
    Leave,
    Pack,
    Plan,
    PlannedBlock,
    PlannedStatement,
    Repeat,
    Scalars,
    runs,
)
from glslc.lowering.to_glsl.prepare import output_stores

LONG_NAME = 12


def regroup(code: Code, speller: Speller, has_precision: bool) -> Plan:
    """Make the plan of `code`. `has_precision` says whether precision qualifiers matter."""
    grouper = _Grouper(speller, has_precision)
    plan, outputs = grouper.plan, output_stores(code)
    targets = [Pack(values=each, head=each[0]) for each in _by_leaf(outputs, plan.paths.accessed)]
    apart = set(outputs)
    nodes = [node for node in code.body if node not in apart]
    plan.body = grouper.block(nodes, _copies(targets, 0))
    return plan


def columns_of(values: Scalars) -> list[Scalars]:
    """For each operand position, that operand of every value."""
    return [list(column) for column in zip(*[value.operands for value in values], strict=True)]


def _copies(targets: list[Pack], position: int) -> Copies:
    sources = [[value.operands[position] for value in target.values] for target in targets]
    return Copies(sources, targets=targets)


def _by_leaf(values: Scalars, path: Callable[[Value], Component | None]) -> list[Scalars]:
    """Group neighbours that lie in one vector or column, or fill a matrix or a handle."""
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


class _Grouper:
    def __init__(self, speller: Speller, has_precision: bool) -> None:
        self.plan = Plan(PlannedBlock([]))
        self.speller = speller
        self.has_precision = has_precision
        self.leaving: dict[ssa.Break, Copies] = {}

    def block(self, nodes: ssa.Block, last: Copies) -> PlannedBlock:
        """Regroup a block. The copies in `last` are made if control reaches its end."""
        found: list[PlannedStatement] = []
        run: Scalars = []
        members: set[Value] = set()
        for node in [*nodes, None]:
            if isinstance(node, Value) and (node.op is RESULT or self.is_named(node)):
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
                found += self.loop(node)
            elif node:
                return PlannedBlock([*found, self.leaving[node], Leave()])
        return PlannedBlock([*found, last])

    def is_named(self, value: Value) -> bool:
        """Whether it is a load that needs no statement, since its name can stand at each use.

        The author's copy is kept if it is more precise, or saves repeating a long name.
        """
        if value.op is not LOAD or value.operands or not value.is_movable:
            return False
        leaf, copy = self.plan.paths.accessed(value).leaf, self.plan.paths.origin(value)
        if not copy or isinstance(leaf.type, Opaque) or any(map(interpolates, value.users)):
            return True
        if self.has_precision and RANKS[copy.leaf.precision] > (RANKS[leaf.precision] or 2):
            return False
        variable, name = copy.leaf.variable, leaf.spell(leaf.variable.name, iter(()))
        is_plain = variable.storage is Storage.TEMPORARY and not copy.leaf.selectors
        return not (is_plain and len(name) > max(LONG_NAME, 2 * len(variable.name)))

    def add(self, values: Scalars, path: Component | None, arguments: list[Scalars]) -> Pack:
        """Add a pack to the plan. One that fills a whole matrix gets the matrix's type."""
        pack = Pack(arguments, values=values, head=values[0])
        if path and isinstance(type := path.leaf.type, Numeric) and type.is_matrix:
            pack.type = type if type.size == len(values) else pack.type
        return self.plan.add(pack)

    def packs(self, run: Scalars) -> list[Pack]:
        head, paths = run[0], self.plan.paths
        if head.op is CALL and not is_elementwise(head):
            return [self.call(head)]
        if head.op in (LOAD, STORE):
            groups = _by_leaf(run, paths.accessed)
            return [self.add(each, paths.accessed(each[0]), columns_of(each)) for each in groups]
        if len(run) == 1 and len(tests := _equalities(head)) > 1:
            return [self.plan.add(Pack(columns_of(tests), values=run, head=head, function="=="))]
        if len(run) >= 4 and works_on_matrices(head, columns := columns_of(run)):
            for column in columns:
                _, type, components, _ = runs(column, self.plan.source)[0]
                if type.is_matrix and components == list(range(type.size)) == list(range(len(run))):
                    return [self.plan.add(Pack(columns, values=run, head=head, type=type))]
        named = _by_leaf(run, paths.origin)
        vectors = [each for group in named for each in _by_leaf(group, lambda value: None)]
        groups = [each for vector in vectors for each in self.as_spelled(vector)]
        return [self.add(each, None, columns_of(each)) for each in groups]

    def as_spelled(self, values: Scalars) -> list[Scalars]:
        """Keep the values as one vector if GLSL has that operation, or else split them up."""
        if len(values) == 1:
            return [values]
        columns = columns_of(values)
        holders = {self.plan.source(value).holder for value in columns[0]}
        is_false = values[0].op is ops.INOT and len(holders) > 1
        if is_false or not self.speller.try_to_spell(values[0], columns):
            return [[value] for value in values]
        return [values]

    def call(self, head: Value) -> Pack:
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

    def loop(self, node: Loop) -> list[PlannedStatement]:
        counter = None
        if test := _test_of(node):
            _carry_exits(node, test)
            counter = self.counter(node, test)
        phis = self.phis([phi for phi in node.phis if phi is not counter])
        exits = self.phis(node.exits)
        self.leaving |= {each: _copies(exits, n) for n, each in enumerate(node.breaks)}
        repeat = Repeat(body=self.block(node.body, _copies(phis, 1)), entry=_copies(phis, 0))
        repeat.exits, repeat.location = exits, node.location
        if counter:
            repeat.arguments, repeat.step = [counter.operands[:1]], counter.operands[1]
            repeat.counter = self.plan.add(Pack(values=[counter], head=counter))
        return [repeat.entry, repeat]

    def counter(self, loop: Loop, test: If) -> Value | None:
        """A phi that the test looks at, and that moves by a constant, a uniform or an input."""
        operands = test.condition.operands
        for phi in [*operands, *[inner for each in operands for inner in each.operands]]:
            step = phi.operands[1] if phi.op is PHI and phi in loop.phis else phi
            if step.type is BOOL or step.op.name not in ARITHMETIC or len(step.operands) < 2:
                continue
            start, stride = step.operands
            path = self.plan.paths.origin(phi)
            has_sign = SIGNS.get(step.op.name) in (None, path and sign_of(path.leaf.type.base))
            if start is phi and has_sign and (stride.op is CONST or self.is_named(stride)):
                return phi
        return None


def is_elementwise(value: Value) -> bool:
    if value.op is CALL:
        return value.callee.function.componentwise and value.type is not VOID
    return bool(value.operands) and value.type is not VOID and not value.memory


def _continues(first: Value, value: Value, members: set[Value]) -> bool:
    if value.op is not first.op or not members.isdisjoint(value.operands):
        return False
    if value.op in (LOAD, STORE):
        subscripts = first.access.subscripts
        is_alike = value.memory is first.memory and value.access.subscripts == subscripts
        return is_alike and value.operands[: len(subscripts)] == first.operands[: len(subscripts)]
    return are_alike(first, value) and value.location == first.location


def are_alike(first: Value, value: Value) -> bool:
    same = (value.op, value.type, value.payload) == (first.op, first.type, first.payload)
    return same and is_elementwise(value)


def _equalities(value: Value) -> Scalars:
    """The comparisons of components that one `==` between vectors was lowered to."""
    tests: Scalars = []
    rest = value
    while rest.op is ops.IAND and rest.location == value.location and len(tests) < 3:
        tests.append(rest.operands[1])
        rest = rest.operands[0]
    tests.append(rest)
    if any(test.op not in (ops.FEQ, ops.IEQ) or test.location != value.location for test in tests):
        return []
    return tests[::-1] if len({test.operands[0].type for test in tests}) == 1 else []


def interpolates(user: User) -> bool:
    """Whether it calls an `interpolateAt` function, which must name the input itself."""
    callee = user.payload if isinstance(user, Value) else None
    return isinstance(callee, Callee) and Trait.INTERPOLATES in callee.function.traits


def _results(call: Value) -> Scalars:
    """All of a call's results, with stand-ins for those that have been removed."""
    kept = {user.payload: user for user in call.users if isinstance(user, Value)}
    return [kept.get(n) or Value(RESULT, kind) for n, kind in enumerate(call.callee.results)]


def _take(values: Scalars, type: Type) -> Scalars:
    taken, values[: type.size] = values[: type.size], []
    return taken


def _test_of(loop: Loop) -> If | None:
    """The `if` that may leave the loop before anything else has been decided."""
    test = next((n for n in loop.body if not isinstance(n, Value) or n.has_effect), None)
    if isinstance(test, If) and test.then + test.otherwise == loop.breaks[:1] != []:
        return test
    return None


def _carry_exits(loop: Loop, test: If) -> None:
    """Give each result its variable before the loop, so that a failed test assigns nothing."""
    inside = {*loop.phis, *loop.body[: loop.body.index(test)]}
    for exit in loop.exits:
        if exit.operands[0] not in inside:
            phi = Value(PHI, exit.type, (), None, loop.location)
            phi.set_operands([exit.operands[0], phi])
            phi.origin = exit.origin
            exit.set_operands([phi, *exit.operands[1:]])
            loop.phis.append(phi)
