"""Writes open specialisation constants, and the constant expressions that are made of them."""

from collections.abc import Callable

from glslc.ir.builtin_variables import is_reserved
from glslc.ir.formula import Formula, in_order
from glslc.ir.ssa.nodes import Code
from glslc.ir.types import VOID, Array, Base, Struct, is_open
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.literals import literal
from glslc.lowering.to_glsl.operations import ARITHMETIC, LOGIC
from glslc.lowering.to_glsl.syntax import Text


class Formulas:
    """Spells the `used` formulas. One that had a name in the source is declared under it."""

    def __init__(self, used: list[Formula], dialect: Dialect, claim: Callable[[str], str]) -> None:
        self.dialect = dialect
        self.names: dict[Formula, str] = {}
        self.declared: list[Formula] = []
        self.exceeded: set[Formula] = set()  # The lengths whose default an index may pass.
        by_identity: dict[int, str] = {}  # Each source of a stage may declare the same constant.
        for formula in in_order(used):
            if formula.identity is not None and is_reserved(formula.name):
                self.names[formula] = formula.name
            elif formula.identity in by_identity:
                self.names[formula] = by_identity[formula.identity]
            elif formula.name:
                self.names[formula] = claim(formula.name)
                self.declared.append(formula)
                if formula.identity is not None:
                    by_identity[formula.identity] = self.names[formula]

    def note_indices(self, code: Code) -> None:
        """Find the `exceeded` lengths. glslang may take that of an expression to be 1."""
        for access in [value.access for value in code.instructions() if value.memory]:
            type = access.memory.variable.type if access.memory.variable else VOID
            for step in access.path if is_open(type) else ():
                if isinstance(type, Struct) and step is not None:
                    type = type.members[step].type
                elif isinstance(type, Array):
                    if (formula := type.formula) and step and (formula.op or step >= formula.bits):
                        self.exceeded.add(formula)
                    type = type.element

    def declarations(self, is_es: bool) -> list[str]:
        lines = []
        for each in self.declared:
            layout = "" if each.identity is None else f"layout(constant_id = {each.identity}) "
            precision = "highp " * (is_es and each.type in (Base.FLOAT, Base.INT, Base.UINT))
            declarator = f"{precision}{each.type} {self.names[each]}"
            lines.append(f"{layout}const {declarator} = {self._value(each).text};")
        return lines

    def length(self, formula: Formula) -> Text:
        """glslang holds a literal index to an array's default length, if that is just a name."""
        if formula in self.exceeded and formula in self.declared:
            zero = literal(Base(formula.type), 0, self.dialect)
            return syntax.binary(self.text(formula), "+", zero)
        return self.text(formula)

    def text(self, formula: Formula) -> Text:
        return Text(self.names[formula]) if formula in self.names else self._value(formula)

    def _value(self, formula: Formula) -> Text:
        if not formula.op:
            return literal(Base(formula.type), formula.bits, self.dialect, must_fold=True)
        operands = [self.text(each) for each in formula.operands]
        if formula.op == "mov":
            return syntax.call(formula.type, operands)
        if formula.op == "bcsel":
            return syntax.select(*operands)
        symbol = (LOGIC if formula.type == Base.BOOL else ARITHMETIC)[formula.op]
        if len(operands) == 1:
            return syntax.unary(symbol, operands[0])
        return syntax.binary(operands[0], symbol, operands[1])
