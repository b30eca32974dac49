"""Walks a function, and replaces each expression in which an inexact rule fires.

Every expression of floats has SSA values beside it, and computes exactly those. What cannot be
seen through, such as a texture sample or a variable after a loop, is a *leaf*: it is held in a
temporary that never changes, so that a replacement can read it later.
"""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from glslc.ir.accuracy import Accuracy
from glslc.ir.ops import BCSEL, CALL, CONST, FMUL, KINDS, OPS, PARAMETER
from glslc.ir.qualifiers import Storage
from glslc.ir.records import replace
from glslc.ir.ssa.nodes import Value
from glslc.ir.ssa.rewrite import paste
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.evaluate import constant
from glslc.ir.tree.nodes import Body, Call, Expression, Function, Module, Name, Operation, Variable
from glslc.ir.tree.passes.rewriter import READ_ONLY, Arm, Rewriter
from glslc.ir.tree.walk import places_written, root
from glslc.ir.types import Base, Numeric, numeric
from glslc.lowering.fast_math.expander import Expander, is_followed
from glslc.lowering.fast_math.knowledge import Knowledge, slots_of
from glslc.lowering.to_ssa.lowerer import rows_of
from glslc.lowering.to_ssa.registers import Scalars

_FFMA, _FADD = OPS["ffma"], OPS["fadd"]
_PRIVATE = (Storage.TEMPORARY, *READ_ONLY)  # No other invocation can change these.
_LARGEST_TABLE = 256  # In scalars. A larger constant is too slow to take apart at each read.
_SCALARS = {KINDS[base]: numeric(base) for base in Base if base.is_float or base is Base.BOOL}


class Relaxer(Rewriter):
    """`copies` has, for each function of the module, the one that its calls must now name."""

    def __init__(self, expander: Expander, copies: dict[Function, Function], has_fma: bool) -> None:
        super().__init__()
        self.expander, self.copies, self.has_fma = expander, copies, has_fma
        self.known = Knowledge()
        self.fixed = Knowledge()  # The globals that are constant in all but name.
        self.values: dict[Expression, Scalars] = {}  # Of the expressions that it has made.
        self.spellings = ChainMap[Value, Expression]()  # What is sure to hold each value here.
        self.homes: dict[Value, tuple[Variable, int]] = {}  # Where each was last stored.

    def initialisers(self, module: Module) -> Body:
        """The module's initialisers, relaxed. This must come before its functions."""
        body = self.function(module.initialisers)
        summaries = [self.expander.summaries.of(function) for function in module.functions]
        written = {variable for summary in summaries for variable in summary.written}
        for variable in module.variables:
            contents = self.known.of(variable)
            if variable not in written and all(x.op is CONST for x in contents.values()):
                self.fixed.learn(variable, contents, contents.values())
        return body

    def function(self, body: Body) -> Body:
        self.known = Knowledge()
        with self.scope(keeps_knowledge=True):
            return self.body(body)

    # Control flow.

    @contextmanager
    def scope(self, keeps_knowledge: bool = False) -> Iterator[None]:
        self.spellings = self.spellings.new_child()
        with self.expander.inside([]), nullcontext() if keeps_knowledge else self.known.scope():
            yield
        self.spellings = self.spellings.parents

    def arm(self, node: Expression) -> Arm:
        with self.scope():
            return super().arm(node)

    def labelled(self, node: tree.Block | tree.Loop) -> None:
        if isinstance(node, tree.Loop):
            for variable in self.expander.summaries.of(node).written:
                self.known.forget(variable)
        with self.scope():
            super().labelled(node)

    # Variables.

    def declare(self, node: tree.Declare, value: Expression | None) -> None:
        super().declare(node, value)
        self.store(Name(node.variable), value)

    def assign(self, node: tree.Assign) -> None:
        super().assign(node)
        self.store(node.target, node.value)

    def store(self, place: Expression, value: Expression | None) -> None:
        variable, slots = root(place), slots_of(place)
        if variable is None or variable.storage is not Storage.TEMPORARY:
            return
        values = value and self.values_of(value)
        self.known.forget(variable, slots)
        if slots and values:
            self.known.learn(variable, slots, values)
            if isinstance(variable.type, Numeric):
                self.homes |= {x: (variable, slot) for x, slot in zip(values, slots, strict=True)}

    def read(self, place: Expression) -> Expression:
        if not is_followed(place.type):
            return place
        variable, slots, place = root(place), slots_of(place), replace(place)
        whole = place
        while isinstance(whole, tree.Index | tree.Field | tree.Swizzle):
            whole = whole.base
        if variable:
            contents = self.constants(whole) or self.fixed.of(variable) or self.known.of(variable)
        else:
            contents = dict(enumerate(self.values_of(whole) or ()))
        if slots and all(slot in contents for slot in slots):
            self.values[place] = [contents[slot] for slot in slots]
        return place

    def constants(self, node: Expression) -> dict[int, Value]:
        """The scalars of a constant by position, unless it may yet be specialised."""
        if not (value := constant(node)) or value.default or value.type.size > _LARGEST_TABLE:
            return {}
        kinds = [KINDS[base] for base in value.type.bases]
        return dict(enumerate(map(self.expander.code.constant, kinds, value.bits)))

    def values_of(self, node: Expression) -> Scalars | None:
        """The values of an expression that has been walked, if they are known."""
        if isinstance(node, tree.Constant) and is_followed(node.type):
            return list(self.constants(node).values()) or None
        return self.values.get(node)

    def hold(self, value: Expression) -> Expression:
        held = super().hold(value)
        if value in self.values:
            self.values[held] = self.values[value]
        return held

    def operand(self, node: Expression) -> Expression:
        """An expression equal to `node` whose values are known. Those that were not are leaves."""
        if self.values_of(node):
            return node
        variable, slots, held = root(node), slots_of(node), replace(self.hold(node))
        if not (variable and slots and variable.storage in _PRIVATE):
            variable, slots = Variable("", node.type), range(node.type.size)
        for component, slot in enumerate(slots):
            if slot not in self.known.of(variable):
                leaf = Value(PARAMETER, KINDS[node.type.bases[0]])
                self.known.learn(variable, [slot], [leaf])
                self.spellings[leaf] = _component(held, component)
        self.values[held] = [self.known.of(variable)[slot] for slot in slots]
        return held

    # Operations.

    def computed(self, node: Expression) -> Expression:
        if isinstance(node, Call) and not node.function.builtin:
            return self.user_call(node)
        for place in places_written(node):
            self.store(place, None)
        if isinstance(node, tree.Conditional):
            return self.choice(node)
        if not self.is_arithmetic(node):
            return node
        assert isinstance(node, Operation | Call | tree.Construct)
        node = replace(node, arguments=tuple(map(self.operand, node.arguments)))
        arguments = [self.values_of(argument) or [] for argument in node.arguments]
        before = self.expander.relaxations
        values = self.values[node] = self.evaluate_on(node, arguments)
        return node if self.expander.relaxations == before else self.instead_of(node, values)

    def is_arithmetic(self, node: Expression) -> bool:
        if not isinstance(node, Operation | Call | tree.Construct):
            return False
        if not all(is_followed(each.type) for each in (node, *node.arguments)):
            return False
        if isinstance(node, Call):
            return self.expander.can_expand(node.function)
        return isinstance(node, tree.Construct) or node.op.meaning is not None

    def evaluate_on(
        self, node: Operation | Call | tree.Construct, arguments: list[Scalars]
    ) -> Scalars:
        expander, flat = self.expander, [value for values in arguments for value in values]
        if isinstance(node, tree.Construct):
            return flat
        expander.location, expander.accuracy = node.location, node.accuracy
        if isinstance(node, Operation):
            to = KINDS[node.type.bases[0]]
            return [
                expander.operate(node.op, row, to) for row in rows_of(arguments, node.type.size)
            ]
        callee = expander.library.callee(node.function)
        rows = rows_of(arguments, node.type.size) if node.function.componentwise else [flat]
        return [value for row in rows for value in expander.call(callee, row)]

    def choice(self, node: tree.Conditional) -> Expression:
        """`c ? 1.0 : 0.0` and its like are followed. Other arms may be too costly to run both."""
        sides = [self.values_of(side) for side in (node.then, node.otherwise)]
        if not all(side and all(value.op is CONST for value in side) for side in sides):
            return node
        node = replace(node, condition=self.operand(node.condition))
        self.expander.location, self.expander.accuracy = node.location, Accuracy(precise=True)
        operands = [self.values_of(node.condition), *sides]
        rows = rows_of([values or [] for values in operands], node.type.size)
        self.values[node] = [self.expander.operate(BCSEL, row) for row in rows]
        return node

    def user_call(self, node: Call) -> Expression:
        """A call of a formula is expanded, so that the rules see its arguments and its result."""
        function, formula = node.function, self.expander.formula(node.function)
        node = replace(node, function=self.copies.get(function, function))
        if formula is None:
            for place in places_written(node):
                self.store(place, None)
            for variable in self.expander.summaries.of(function).written:
                self.known.forget(variable)
            return node
        node = replace(node, arguments=tuple(map(self.operand, node.arguments)))
        outer = [self.operand(self.read(Name(each, node.location))) for each in formula.globals]
        given = [
            value for each in (*node.arguments, *outer) for value in self.values_of(each) or []
        ]
        return self.instead_of(node, paste(self.expander, formula.code, given))

    # From SSA back to the tree.

    def instead_of(self, node: Expression, values: Scalars) -> Expression:
        """An expression for these values. A call is still made, for checks and coverage to see."""
        if isinstance(node, Call):
            self.out.append(tree.Evaluate(node, node.location))
        new = tree.Construct(node.type, tuple(map(self.spell, values)), node.location)
        self.values[new] = values
        return new

    def spell(self, value: Value) -> Expression:
        """An expression for one value. Whatever is not at hand is computed into a temporary."""
        type, at = _SCALARS[value.type], value.location
        if value.op is CONST:
            return tree.Constant(type, (value.constant_bits,))
        if value in self.spellings:
            return self.spellings[value]
        variable, slot = self.homes.get(value, (None, 0))
        if variable and self.known.of(variable).get(slot) is value:
            return _component(Name(variable, at), slot)
        operands = tuple(map(self.spell, value.operands))
        if value.op is CALL:
            node: Expression = Call(type, value.callee.function, operands, at, value.accuracy)
        elif value.op is _FFMA and not self.has_fma:
            product = Operation(type, FMUL, operands[:2], at, value.accuracy)
            node = Operation(type, _FADD, (product, operands[2]), at, value.accuracy)
        else:
            node = Operation(type, value.op, operands, at, value.accuracy)
        self.spellings[value] = self.hold(node)
        return self.spellings[value]


def _component(whole: Expression, position: int) -> Expression:
    type = numeric(whole.type.bases[0])
    return whole if whole.type is type else tree.Swizzle(type, whole, (position,), whole.location)
