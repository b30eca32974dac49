"""Walks the tree and builds SSA: an expression becomes the list of its scalars.

SSA's only jump is `break`, so an Exit becomes one of two things:

- If it leaves the innermost loop, it is a `break`. If it goes further, it also sets the flag of its
  label, and a test of that flag follows the loop.
- Otherwise it sets the flag, and the statements that it skips are put out of its way: in the other
  arm of its `if`, or else under a test of the flag.
"""

from collections.abc import Callable
from typing import assert_never

from glslc.ir import ops
from glslc.ir.accuracy import FULL
from glslc.ir.errors import CompileError
from glslc.ir.layout import lay_out
from glslc.ir.ops import KINDS, VOID
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.records import dataclass, field
from glslc.ir.source import NOWHERE
from glslc.ir.ssa import nodes as ssa
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Code, Value, ends_in_break
from glslc.ir.stage import Stage
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Body, Expression, Function, Label, Module, Statement, Variable
from glslc.ir.types import BOOL
from glslc.lowering.to_ssa.places import Place, Places
from glslc.lowering.to_ssa.registers import Scalars
from glslc.lowering.to_ssa.survey import Survey


def lower(module: Module, context: Context, kind: Callable[..., "Lowerer"] | None = None) -> Code:
    """The SSA of a module's `main`. Tools that instrument it give their own `kind` of lowerer."""
    code, main = Code(module.stage), module.main
    code.local_size = module.local_size
    if main is None:
        return code
    body = (*module.initialisers, tree.Block(main.label, main.body or ()))
    lowerer = (kind or Lowerer)(code, context, body, whole_builtins=True)
    places, builder = lowerer.places, lowerer.builder
    for variable in module.variables:
        builder.location = variable.location
        if variable.is_in_patch_memory:
            continue
        if variable.storage is Storage.OUTPUT:
            places.declare(variable, None)
            lowerer.outputs[variable] = places.interface(variable)
        elif variable.storage is Storage.INPUT and variable in lowerer.survey.indexed:
            places.declare(variable, places.read(places.interface(variable)))
    lowerer.statements(body)
    for variable in lowerer.outputs if module.stage is not Stage.GEOMETRY else ():
        builder.location = main.location if variable.builtin else variable.location
        lowerer.store_output(variable)
    return code


@dataclass(slots=True, eq=False)
class Scope:
    """A Block or a Loop that is being lowered."""

    label: Label
    loop: ssa.Loop | None  # The innermost loop that stays running after an Exit from this scope.
    flag: Variable = field(default_factory=lambda: Variable("", BOOL))
    carried: list[Variable] = field(default_factory=list)  # The variables that a loop changes.
    leaving: list[Scalars] = field(default_factory=list)  # Their values at each `break`.
    crossed: "Pending" = field(default_factory=dict)  # Outer scopes that the loop's body exits.


Pending = dict[Scope, None]  # The scopes whose flags may have been set.


class Lowerer:
    """Lowers a function and inlines its calls. With `whole_builtins`, built-ins stay calls."""

    def __init__(self, code: Code, context: Context, body: Body, whole_builtins: bool) -> None:
        self.builder = Builder(code, context)
        self.library = context.library if whole_builtins else None
        self.survey = Survey(body)
        self.places = Places(self.builder, self.survey.indexed)
        self.registers = self.places.registers
        self.scopes: dict[Label, Scope] = {}
        self.innermost: tuple[ssa.Loop, Scope] | None = None
        self.outputs: dict[Variable, Place] = {}  # Where each private copy of an output is stored.

    def store_output(self, variable: Variable) -> None:
        self.places.write(self.outputs[variable], self.places.read(self.places.variable(variable)))

    # Statements.

    def statements(self, body: Body) -> Pending:
        """Lower a body. Gives the outer scopes that it may have exited by setting their flags."""
        return self.run(list(reversed(body)))

    def run(self, rest: list[Statement]) -> Pending:
        """Lower a stack of statements. An `if` may push onto the stack, or move it into an arm."""
        pending: Pending = {}
        while rest and not ends_in_break(self.builder.block):
            statement = rest.pop()
            self.at(statement)
            for scope in self.statement(statement, rest) or ():
                if rest or self.breaks(scope):
                    leave = (tree.Exit(scope.label, statement.location),)
                    rest.append(tree.If(tree.Name(scope.flag), leave, (), statement.location))
                else:
                    pending[scope] = None
        return pending

    def statement(self, node: Statement, rest: list[Statement]) -> Pending | None:
        match node:
            case tree.Assign(tree.Name(variable), value) if variable in self.registers.values:
                self.registers.set(variable, self.value(value))
            case tree.Assign():
                place, scalars = self.place(node.target), self.value(node.value)
                self.at(node)
                self.places.write(place, scalars)
            case tree.Declare() if node.value or node.variable in self.survey.named:
                self.places.declare(node.variable, self.value(node.value) if node.value else None)
            case tree.If():
                return self.branch(node, rest)
            case tree.Exit():
                rest.clear()
                return self.exit(self.scopes[node.label])
            case tree.Block():
                return self.block(node.label, node.body)
            case tree.Loop():
                return self.loop(node)
            case tree.Evaluate():
                self.value(node.value)
        return None

    def breaks(self, scope: Scope) -> bool:
        """Whether an Exit from here to `scope` leaves the innermost loop."""
        return self.innermost is not None and scope.loop is not self.innermost[0]

    def exit(self, scope: Scope) -> Pending:
        self.registers.set(scope.flag, [self.builder.constant(True)])
        if not self.innermost or not self.breaks(scope):
            return {scope: None}
        loop, inner = self.innermost
        if scope is not inner:
            inner.crossed[scope] = None
        inner.leaving.append(self.current(inner.carried))
        self.builder.append(ssa.Break(loop, self.builder.location))
        return {}

    def enter(self, label: Label) -> tuple[Scope, Scope | None]:
        """Open a scope with its flag clear. Also gives any outer copy with the same label."""
        scope = Scope(label, self.innermost[0] if self.innermost else None)
        self.registers.set(scope.flag, [self.builder.constant(False)])
        shadowed, self.scopes[label] = self.scopes.get(label), scope
        return scope, shadowed

    def leave(self, scope: Scope, shadowed: Scope | None) -> None:
        del self.scopes[scope.label]
        if shadowed:
            self.scopes[scope.label] = shadowed

    def block(self, label: Label, body: Body) -> Pending:
        scope, shadowed = self.enter(label)
        pending = self.statements(body)
        self.leave(scope, shadowed)
        pending.pop(scope, None)
        return pending

    def branch(self, node: tree.If, rest: list[Statement]) -> Pending:
        (condition,) = self.value(node.condition)
        arms = [list(reversed(node.then)), list(reversed(node.otherwise))]
        if condition.bits is not None and self.builder.folds:
            rest += arms[0 if condition.bits else 1]
            return {}
        for side, body in enumerate((node.then, node.otherwise)):
            if body and type(body[-1]) is tree.Exit:
                # Only the other arm reaches the code after this `if`, so join the two.
                rest += arms[1 - side]
                arms[1 - side] = []
                if not self.breaks(self.scopes[body[-1].label]):
                    arms[1 - side], rest[:] = rest[:], []
                break
        pending: Pending = {}

        def arm(side: int) -> Scalars:
            pending.update(self.run(arms[side]))
            return []

        self.at(node)
        self.fork(condition, arm)
        return pending

    def fork(self, condition: Value, arm: Callable[[int], Scalars]) -> Scalars:
        """Build an `if`, and merge what its arms yield and what they did to variables."""
        builder, node = self.builder, ssa.If(condition, self.builder.location)
        yielded, changes = [], []
        for side, block in enumerate(node.arms):
            self.registers.begin()
            with builder.inside(block):
                yielded.append(arm(side))
            changed = self.registers.take_back()
            changes.append({} if ends_in_break(block) else changed)
        builder.location = node.location

        def merge(then: Scalars, otherwise: Scalars) -> Scalars:
            pairs = zip(then, otherwise, strict=True)
            merged = [a if a is b else builder.phi(a.type, (a, b)) for a, b in pairs]
            node.phis += [new for new, old in zip(merged, then, strict=True) if new is not old]
            return merged

        for variable in changes[0] | changes[1]:
            before = self.registers.values[variable]
            self.registers.set(variable, merge(*[arm.get(variable, before) for arm in changes]))
        builder.append(node)
        return merge(*yielded)

    def loop(self, node: tree.Loop) -> Pending:
        builder, loop = self.builder, ssa.Loop(self.builder.location)
        changed = [
            self.scopes[key].flag if isinstance(key, Label) else key
            for key in self.survey.changes[node]
            if key in self.scopes or key in self.registers.values
        ]
        scope, shadowed = self.enter(node.label)
        scope.carried = changed
        loop.phis = [builder.phi(first.type, [first]) for first in self.current(changed)]
        outer, self.innermost = self.innermost, (loop, scope)
        self.registers.begin()
        self.spread(changed, loop.phis)
        with builder.inside(loop.body):
            self.statements(node.body)
        for phi, following in zip(loop.phis, self.current(changed), strict=True):
            phi.set_operands([phi.operands[0], following])
        self.registers.take_back()
        self.innermost = outer
        self.leave(scope, shadowed)
        builder.location = loop.location
        for position, phi in enumerate(loop.phis):
            loop.exits.append(builder.phi(phi.type, [row[position] for row in scope.leaving]))
        self.spread(changed, loop.exits)
        builder.append(loop)
        return scope.crossed

    def current(self, variables: list[Variable]) -> Scalars:
        """The scalars that these variables hold at this point, end to end."""
        return [value for variable in variables for value in self.registers.values[variable]]

    def spread(self, variables: list[Variable], scalars: Scalars) -> None:
        """The reverse of `current`: give each variable its share of the scalars."""
        start = 0
        for variable in variables:
            self.registers.set(variable, scalars[start : start + variable.type.size])
            start += variable.type.size

    def at(self, node: tree.Node) -> None:
        if node.location is not NOWHERE:
            self.builder.location = node.location

    # Expressions.

    def value(self, node: Expression) -> Scalars:
        """Lower an expression, and return its scalars."""
        builder = self.builder
        match node:
            case tree.Name(variable) if variable in self.registers.values:
                return self.registers.values[variable]
            case tree.Operation():
                return self.operation(node)
            case tree.Constant():
                pairs = zip(node.type.bases, node.bits, strict=True)
                return [builder.code.constant(KINDS[base], bits) for base, bits in pairs]
            case tree.Swizzle() if not self.in_memory(node.base):
                scalars = self.value(node.base)
                return [scalars[component] for component in node.components]
            case tree.Name() | tree.Swizzle() | tree.Index() | tree.Field():
                place = self.place(node)
                self.at(node)
                return self.places.read(place)
            case tree.Call():
                return self.call(node)
            case tree.Construct():
                return [scalar for argument in node.arguments for scalar in self.value(argument)]
            case tree.Sequence():
                self.statements(node.body)
                return self.value(node.value) if node.value else []
            case tree.Conditional():
                (condition,), sides = self.value(node.condition), (node.then, node.otherwise)
                if condition.bits is not None and builder.folds:
                    return self.value(sides[0 if condition.bits else 1])
                self.at(node)
                return self.fork(condition, lambda side: self.value(sides[side]))
            case tree.Equal():
                return [self.equal(node)]
        assert_never(node)

    def in_memory(self, node: Expression) -> bool:
        """Whether reading only the swizzled components saves loads."""
        if type(node) is tree.Name:
            return node.variable not in self.registers.values
        return type(node) is tree.Index or type(node) is tree.Field

    def place(self, node: Expression) -> Place:
        """What an expression names, without reading it. One that is no variable is computed."""
        match node:
            case tree.Name():
                return self.places.variable(node.variable)
            case tree.Index():
                base, (index,) = self.place(node.base), self.value(node.index)
                return self.places.element(base, index)
            case tree.Field():
                return self.places.member(self.place(node.base), node.member)
            case tree.Swizzle():
                return self.places.swizzle(self.place(node.base), node.type, node.components)
            case tree.Constant():
                return self.places.table(node)
        return Place(self.value(node), node.type, lay_out(node.type))

    def equal(self, node: tree.Equal) -> Value:
        left, right, result = self.value(node.left), self.value(node.right), None
        self.at(node)
        self.builder.accuracy = node.accuracy
        for base, a, b in zip(node.left.type.bases, left, right, strict=True):
            same = self.builder.emit("feq" if base.is_float else "ieq", a, b)
            result = self.builder.emit("iand", result, same) if result else same
        self.builder.accuracy = FULL
        return result or self.builder.constant(True)

    def operation(self, node: tree.Operation) -> Scalars:
        builder, op = self.builder, node.op
        if op.operands is None:
            place = self.place(node.arguments[0])
            operands = [self.value(argument)[0] for argument in node.arguments[1:]]
            self.at(node)
            if op.effect:
                return [self.places.atomic(op, place, operands)]
            return [self.places.array_length(place)]
        arguments = [self.value(argument) for argument in node.arguments]
        self.at(node)
        if op is ops.MOV:
            return arguments[0] * (node.type.size // len(arguments[0]))
        if op is ops.EMIT_VERTEX:
            for variable in self.outputs:
                if variable.qualifiers.layout.get("stream", 0) == arguments[0][0].bits:
                    self.store_output(variable)
        if op is ops.DISCARD:
            builder.emit("discard_if", True)
            return []
        if op.result is VOID:
            builder.operate(op, [scalar for (scalar,) in arguments])
            return []
        builder.accuracy = node.accuracy
        to = KINDS[node.type.bases[0]]
        results = [builder.operate(op, row, to) for row in rows_of(arguments, node.type.size)]
        builder.accuracy = FULL
        return results

    def call(self, node: tree.Call) -> Scalars:
        function = node.function
        pairs = list(zip(function.parameters, node.arguments, strict=True))
        arguments = [self.value(a) for p, a in pairs if p.direction is not Direction.OUT]
        outputs = [a for p, a in pairs if p.direction is not Direction.IN]
        self.at(node)
        self.builder.accuracy = node.accuracy if function.builtin else FULL
        if function.componentwise:
            count = max(argument.type.size for argument in (node, *node.arguments))
            rows = [self.invoke(function, row) for row in rows_of(arguments, count)]
            results = [value for column in zip(*rows, strict=True) for value in column]
        else:
            results = self.invoke(function, [value for scalars in arguments for value in scalars])
        self.builder.accuracy = FULL
        start = node.type.size
        for output in outputs:
            self.places.write(self.place(output), results[start : start + output.type.size])
            start += output.type.size
        return results[: node.type.size]

    def invoke(self, function: Function, operands: Scalars) -> Scalars:
        """Call a function. Returns the scalars of its result, then those of its out parameters."""
        if function.builtin and self.library:
            return self.builder.call(self.library.callee(function), operands)
        if function.body is None:
            message = f"function '{function.signature}' is called but never defined"
            raise CompileError.at(self.builder.location, message)
        self.survey.add(function)
        places, start = self.places, 0
        for parameter in function.parameters:
            if parameter.direction is Direction.OUT:
                places.declare(parameter, None)
            else:
                places.declare(parameter, operands[start : start + parameter.type.size])
                start += parameter.type.size
        places.declare(function.result, None)
        self.block(function.label, function.body)
        return [x for output in outputs_of(function) for x in self.value(tree.Name(output))]


def outputs_of(function: Function) -> list[Variable]:
    return [function.result, *[p for p in function.parameters if p.direction is not Direction.IN]]


def rows_of(arguments: list[Scalars], count: int) -> list[Scalars]:
    """The operands for each component. A scalar argument is repeated for every component."""
    return [[a[i] if len(a) > 1 else a[0] for a in arguments] for i in range(count)]
