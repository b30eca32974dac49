"""Leave specialisation constants open, in a module that will be written for a GPU.

    const uint HALF = N / 2u;   x = HALF + uint(F);      =>      x = HALF + f2u(F);

The checker folds them at their defaults as usual, since they are constant expressions, but each
result remembers what it was `unfolded` from. Afterwards `unfold` puts that back. Integer arithmetic
becomes a variable with a `Formula`, like HALF above, and the rest becomes ordinary code.

A few uses need the value now, such as the shape of a cooperative matrix. `settle` records them, and
the file is then checked again with those constants fixed.
"""

from typing import Any, NamedTuple

from glslc.ir.errors import Diagnostic, Severity
from glslc.ir.formula import FORMULA_OPS, Formula, in_order
from glslc.ir.ops import KINDS, from_bits
from glslc.ir.qualifiers import Precision, Qualifiers, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import (
    Conditional,
    Constant,
    Construct,
    Expression,
    Field,
    Index,
    Module,
    Name,
    Operation,
    Swizzle,
    Variable,
)
from glslc.ir.tree.walk import children, rebuild, rebuild_all
from glslc.ir.types import Base, Numeric, Struct, Type, formulas, numeric

_BASES = {Base.BOOL, Base.INT, Base.UINT}
_HIGHP = Qualifiers(precision=Precision.HIGH)


class Settled(NamedTuple):
    """A constant that cannot stay open, because `use` needs its value."""

    formula: Formula
    use: str
    location: Location

    @property
    def value(self) -> bool | int | float:
        base = Base(self.formula.type)
        number: float = from_bits(self.formula.bits, KINDS[base])[0].item()
        return number

    @property
    def warning(self) -> Diagnostic:
        name, identity = self.formula.name, self.formula.identity
        message = f"'{name}' is fixed at {self.value}, because {self.use} depends on it"
        note = f"the host cannot change it: choose its value with --constant {identity}=VALUE"
        return Diagnostic(self.location, message, Severity.WARNING, note)


class _NoFormula(Exception):
    """An expression needs more than the ops of a formula."""


class OpenConstants:
    """The formulas of one file, and the variables through which its code reads them."""

    def __init__(self) -> None:
        self.settled: dict[int, Settled] = {}  # By id.
        self._formulas: dict[tuple[object, ...], Formula] = {}
        self._variables: dict[Formula, Variable] = {}
        self._scalars: dict[Expression, list[Formula] | None] = {}
        self._unfolded: dict[Constant, Expression] = {}

    def read(self, formula: Formula, at: Location) -> Expression:
        """The expression that has a formula's value at run time."""
        type = numeric(Base(formula.type))
        if formula.is_literal:
            return Constant(type, (formula.bits,), at)
        if formula not in self._variables:
            qualifiers = _HIGHP if type.base.width == 32 else Qualifiers()
            variable = Variable(formula.name, type, Storage.SPECIALISED, at, qualifiers)
            variable.formula, self._variables[formula] = formula, variable
        return Name(self._variables[formula], at)

    def formula(self, value: Constant) -> Formula | None:
        """The formula of a scalar, if it is open and has one."""
        scalars = self._try(value) if value.unfolded else None
        return scalars[0] if scalars and not scalars[0].is_literal else None

    def settle(self, value: Expression, use: str) -> None:
        """Record that what a constant expression depends on cannot stay open."""
        pending: dict[Any, None] = {value: None}
        nodes, found = [value], []
        for node in nodes:
            if isinstance(node, Name) and node.variable.formula:
                found.append(node.variable.formula)
            source = _source(node)
            fresh = [n for n in ([source] if source else children(node)) if n not in pending]
            pending |= dict.fromkeys(fresh)
            nodes += fresh  # type: ignore[arg-type]
        self._settle(found, use, value.location)

    def settle_lengths(self, type: Type, use: str, at: Location) -> None:
        self._settle([each for each in formulas(type) if each], use, at)

    def _settle(self, found: list[Formula], use: str, at: Location) -> None:
        for formula in in_order(found):
            if formula.identity is not None:
                self.settled.setdefault(formula.identity, Settled(formula, use, at))

    def unfold(self, module: Module) -> None:
        """Replace each constant in the module's code that depends on an open one."""
        for variable in module.variables:
            if variable.storage in (Storage.INPUT, Storage.OUTPUT):
                self.settle_lengths(variable.type, "an array between stages", variable.location)
            elif variable.storage is Storage.UNIFORM and variable.value:
                self.settle(variable.value, "the initializer of a uniform")
        module.initialisers = rebuild_all(module.initialisers, self._unfold)
        for function in module.functions:
            function.body = function.body and rebuild_all(function.body, self._unfold)

    def _unfold(self, node: Any) -> Any:
        source = _source(node)
        if source is None:
            return rebuild(node, self._unfold)
        if node not in self._unfolded:
            if isinstance(node.type, Numeric) and (scalars := self._try(node)):
                parts = tuple([self.read(each, node.location) for each in scalars])
                value = Construct(node.type, parts, node.location) if parts[1:] else parts[0]
                is_fixed = all(each.is_literal for each in scalars)
                bits = tuple([each.bits for each in scalars])
                self._unfolded[node] = Constant(node.type, bits) if is_fixed else value
            else:
                self._unfolded[node] = self._unfold(source)
        return self._unfolded[node]

    # Evaluating a constant expression with formulas in place of numbers.

    def _try(self, node: Expression) -> list[Formula] | None:
        if node not in self._scalars:
            try:
                self._scalars[node] = self._evaluate(node)
            except _NoFormula:
                self._scalars[node] = None
        return self._scalars[node]

    def _of(self, node: Expression) -> list[Formula]:
        if (scalars := self._try(node)) is None:
            raise _NoFormula
        return scalars

    def _evaluate(self, node: Expression) -> list[Formula]:
        match node:
            case Name(variable=Variable(formula=Formula() as formula)):
                return [formula]
            case Name(variable=Variable(value=Constant() as value) as variable):
                scalars = self._of(value)
                if len(scalars) == 1 and scalars[0].op and not scalars[0].name:
                    scalars[0].name = variable.name
                return scalars
            case Constant(unfolded=None):
                pairs = zip(node.type.bases, node.bits, strict=True)
                return [self._intern(base, bits) for base, bits in pairs]
            case Constant(unfolded=Operation() | Conditional() as source):
                op = source.op.name if isinstance(source, Operation) else "bcsel"
                columns = [self._of(each) for each in children(source)]  # type: ignore[arg-type]
                return [
                    self._apply(op, base, bits, [column[n % len(column)] for column in columns])
                    for n, (base, bits) in enumerate(zip(node.type.bases, node.bits, strict=True))
                ]
            case Constant(unfolded=source) if source:
                return self._of(source)
            case Construct():
                return [scalar for argument in node.arguments for scalar in self._of(argument)]
            case Swizzle():
                return [self._of(node.base)[component] for component in node.components]
            case Field(base=Constant(type=Struct() as struct)):
                return self._of(node.base)[struct.starts[node.member] :][: node.type.size]
            case Index(index=Constant(unfolded=None, bits=[index])):
                if scalars := self._of(node.base)[index * node.type.size :][: node.type.size]:
                    return scalars
        raise _NoFormula

    def _apply(self, op: str, base: Base, bits: int, operands: list[Formula]) -> Formula:
        if all(each.is_literal for each in operands):
            return self._intern(base, bits)
        if op == "bcsel" and operands[0].is_literal:
            return operands[1 if operands[0].bits else 2]
        if op == "b2i":
            op, operands = "bcsel", [operands[0], self._intern(base, 1), self._intern(base, 0)]
        if op not in FORMULA_OPS or not {base, *[each.type for each in operands]} <= _BASES:
            raise _NoFormula
        return self._intern(base, bits, op, tuple(operands))

    def _intern(
        self, base: Base, bits: int, op: str = "", operands: tuple[Formula, ...] = ()
    ) -> Formula:
        new = Formula(base, bits, None, op, operands)
        return self._formulas.setdefault((base, bits, op, operands), new)


def _source(node: object) -> Expression | None:
    """What a constant, or the name of one, stands for if it depends on an open constant."""
    if isinstance(node, Name) and node.variable.storage is Storage.CONSTANT:
        value = node.variable.value
        return value if value and value.unfolded else None
    return node.unfolded if isinstance(node, Constant) else None
