"""Replace reads of variables whose values are known, and fold what that makes constant.

    int k = 2;  x = a[k + 1];      =>      int k = 2;  x = a[3];

SSA does this for scalars anyway. It matters here because an array that is indexed only by
constants can be split into scalars, and because an array that holds known values can be read from
a constant table instead of being filled by every invocation. `unroll` is built on it too.
"""

from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

from glslc.ir.context import BaseContext
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.evaluate import constant, fold, overwrite
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Conditional,
    Constant,
    Declare,
    Exit,
    Expression,
    Label,
    Loop,
    Module,
    Name,
    Node,
    Operation,
    Variable,
)
from glslc.ir.tree.passes.indexing import is_indirect
from glslc.ir.tree.passes.rewriter import Arm, Rewriter, with_base
from glslc.ir.tree.passes.summary import Summaries
from glslc.ir.tree.walk import (
    SELECTIONS,
    places_written,
    reachable,
    rebuild,
    rebuild_all,
    root,
    walk,
    with_callees,
)
from glslc.ir.types import Array, is_open

T = TypeVar("T")
Values: TypeAlias = dict[Variable, Constant | None]  # None: not known.
MAX_FOLLOWED = 64  # In scalars. Writes to parts of a larger variable are too slow to track.


def propagate_constants(module: Module, context: BaseContext) -> bool:
    return any(map(is_indirect, walk(module.entry))) and Propagator().rewrite(module)


class Propagator(Rewriter):
    """Walks the code in order of execution, with the values that temporaries are known to have."""

    def __init__(self, known: dict[Variable, Constant] | None = None) -> None:
        super().__init__()
        self.known = known or {}
        self.summaries = Summaries()
        self._before: Values = {}  # What the innermost `tentatively` has to put back.
        self._log: list[Variable] = []  # Every change to `known`, in order.
        self._first_exit: dict[Label, int] = {}  # How long the log was at a label's first Exit.
        self._tables: dict[Constant, Name] = {}

    def rewrite(self, module: Module) -> bool:
        progress = super().rewrite(module)
        if self._tables:
            _drop_unused_arrays(module)
        return progress

    # What is known.

    def learn(self, variable: Variable, value: Constant | None) -> None:
        old = self.known.get(variable)
        if old is value or variable.storage is not Storage.TEMPORARY or is_open(variable.type):
            return
        self._before.setdefault(variable, old)
        self._log.append(variable)
        if value is None:
            del self.known[variable]
        else:
            self.known[variable] = value

    def forget(self, variables: Iterable[Variable]) -> None:
        for variable in variables:
            self.learn(variable, None)

    def tentatively(self, action: Callable[[], T]) -> tuple[T, Values]:
        """Run `action`, then undo its changes to `known`. Returns its result and the changes."""
        outer, self._before = self._before, {}
        result = action()
        changes = {variable: self.known.get(variable) for variable in self._before}
        for variable, value in self._before.items():
            self.learn(variable, value)
        self._before = outer
        return result, changes

    def adopt(self, changes: Values) -> None:
        for variable, value in changes.items():
            self.learn(variable, value)

    # Statements.

    def declare(self, node: Declare, value: Expression | None) -> None:
        super().declare(node, value)
        type = node.variable.type
        if value is None and type.size <= MAX_FOLLOWED:
            value = Constant(type, (0,) * type.size)
        self.learn(node.variable, constant(value) if value else None)

    def assign(self, node: Assign) -> None:
        super().assign(node)
        variable, value = root(node.target), constant(node.value)
        assert variable
        if value and type(node.target) is not Name:
            whole = self.known.get(variable) if variable.type.size <= MAX_FOLLOWED else None
            value = whole and overwrite(whole, node.target, value)
        self.learn(variable, value)

    def arms(self, then: Expression, otherwise: Expression) -> tuple[Arm, Arm]:
        first, left = self.tentatively(lambda: self.arm(then))
        second, right = self.tentatively(lambda: self.arm(otherwise))
        self.reachable = first.falls_through or second.falls_through
        if not (first.falls_through and second.falls_through):
            self.adopt(left if first.falls_through else right)
            return first, second
        for variable in left | right:
            old = self.known.get(variable)
            one, other = left.get(variable, old), right.get(variable, old)
            self.learn(variable, one if _same(one, other) else None)
        return first, second

    def exit(self, node: Exit) -> None:
        if not self.exits[node.label]:
            self._first_exit[node.label] = len(self._log)
        super().exit(node)

    def close(self, node: Block, start: int) -> bool:
        """End a Block, and forget the values that have changed since its first Exit."""
        since = self._first_exit.pop(node.label, 0)
        if kept := super().close(node, start):
            self.forget(set(self._log[since:]))
        return kept

    def rolled(self, node: Loop) -> Loop:
        self.forget(self.summaries.of(node).written)
        return self.tentatively(lambda: Rewriter.rolled(self, node))[0]

    # Expressions.

    def read(self, place: Expression) -> Expression:
        if isinstance(place, SELECTIONS):
            return fold(with_base(place, self.read(place.base)))
        if not isinstance(place, Name) or (value := self.known.get(place.variable)) is None:
            return place if isinstance(place.type, Array) else constant(place) or place
        if not isinstance(value.type, Array):
            return value
        if value not in self._tables:
            name, at = place.variable.name, place.variable.location
            table = Variable(
                name, value.type, Storage.CONSTANT, at, place.variable.qualifiers, value
            )
            self._tables[value] = Name(table, at)
        return self._tables[value]

    def computed(self, node: Expression) -> Expression:
        if type(node) is Call:
            self.forget([variable for place in places_written(node) if (variable := root(place))])
            if not node.function.builtin:
                self.forget(self.summaries.of(node.function).written)
        elif type(node) is Conditional and _same(constant(node.then), constant(node.otherwise)):
            # `i < n && i < 4` is false once i is 4, whatever n is.
            return node.then if _is_pure(node.condition) else node
        return fold(node)


def _same(one: Constant | None, other: Constant | None) -> bool:
    return one is not None and other is not None and (one is other or one.bits == other.bits)


def _is_pure(value: Expression) -> bool:
    nodes = list(walk([value]))
    bodies = [node for f in reachable([value], builtins=True) for node in walk(f.body or ())]
    writes = any(type(node) is Assign and _is_shared(node.target) for node in bodies)
    return not writes and not any(type(n) is Operation and n.op.effect for n in nodes + bodies)


def _is_shared(place: Expression) -> bool:
    variable = root(place)
    return variable is not None and variable.storage is not Storage.TEMPORARY


def _drop_unused_arrays(module: Module) -> None:
    """Do not fill an array whose every read now goes to a table."""
    code = with_callees(module.entry)
    used = {node.variable for node in walk(code) if type(node) is Name}

    def prune(node: Node) -> Node | Body:
        if type(node) is not Declare:
            return node if isinstance(node, Expression | Assign) else rebuild(node, prune)
        is_table = isinstance(node.variable.type, Array) and (
            not node.value or constant(node.value)
        )
        return () if is_table and node.variable not in used else node

    main = module.main
    assert main
    module.initialisers = rebuild_all(module.initialisers, prune)
    main.body = rebuild_all(main.body or (), prune)
