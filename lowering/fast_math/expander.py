"""Builds the SSA of float expressions with the inexact rules on, and sees through calls."""

from collections.abc import Sequence
from typing import NamedTuple

from glslc.ir.ops import BOOL, CALL, KINDS, PARAMETER, RESULT, Kind, Op
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.nodes import Callee, Code, Payload, Value
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.passes.if_to_select import if_to_select
from glslc.ir.ssa.passes.simplify import simplify
from glslc.ir.ssa.rewrite import paste
from glslc.ir.ssa.rules import algebra, inexact
from glslc.ir.ssa.rules.language import Rule, Term
from glslc.ir.ssa.rules.matcher import builtin_op
from glslc.ir.tree.evaluate import constant
from glslc.ir.tree.nodes import Constant, Declare, Function, Name, Variable
from glslc.ir.tree.passes.summary import Summaries
from glslc.ir.tree.walk import reachable, walk
from glslc.ir.types import Base, Numeric, Type
from glslc.lowering.to_ssa.lowerer import Lowerer

LARGEST = 300  # In tree nodes. A larger function is relaxed by itself, not at each of its calls.
_READABLE = (Storage.TEMPORARY, Storage.UNIFORM, Storage.INPUT)


def is_followed(type: Type) -> bool:
    """Whether fast math follows values of this type: floats and booleans, in any shape."""
    return isinstance(type, Numeric) and (type.base.is_float or type.base is Base.BOOL)


class Formula(NamedTuple):
    """A function that is only arithmetic. Its code takes the arguments, and then the globals."""

    code: Code
    globals: tuple[Variable, ...] = ()


class Expander(Builder):
    """A builder that applies the inexact rules to every operation that is not `precise`."""

    def __init__(self, added: tuple[Rule, ...], library: Library) -> None:
        super().__init__(Code(), Context(library=library))
        self.library = library
        self.summaries = Summaries()
        self.relaxations = 0  # How often an inexact rule has fired.
        self._inexact = inexact.rules(added)
        self._formulas: dict[Function, Formula | None] = {}
        self._results: dict[Value, list[Value]] = {}

    def simplify(
        self, op: Op, type: Kind, operands: Sequence[Value], payload: Payload
    ) -> Value | None:
        self.rules = algebra.rules() if self.accuracy.precise else self._inexact
        if op is RESULT:
            assert isinstance(payload, int)
            return self._results[operands[0]][payload]
        simpler = super().simplify(op, type, operands, payload)
        if simpler or not isinstance(payload, Callee) or payload.function.late:
            return simpler
        body = self.library.body(payload, [None] * len(operands))
        results = paste(self, body, operands, self.location)
        if len(results) == 1:
            return results[0]
        call = Value(CALL, type)
        self._results[call] = results
        return call

    def apply(self, text: str, replacement: Term, names: dict[str, Value]) -> Value:
        self.relaxations += text.lstrip().startswith("~")
        return super().apply(text, replacement, names)

    def can_expand(self, function: Function) -> bool:
        """Whether a built-in takes and gives floats, and either is arithmetic or has rules."""
        if not _has_plain_signature(function):
            return False
        callee = self.library.callee(function)
        if function.late:
            return builtin_op(callee) is not CALL
        unknown = [None] * sum(parameter.type.size for parameter in function.parameters)
        return self._is_arithmetic(self.library.body(callee, unknown))

    def formula(self, function: Function) -> Formula | None:
        """The code of one of the shader's functions, if it is short and only arithmetic."""
        if function not in self._formulas:
            self._formulas[function] = self._lower(function)
        return self._formulas[function]

    def _lower(self, function: Function) -> Formula | None:
        summary, own = self.summaries.of(function), {function.result, *function.parameters}
        is_small = summary.nodes <= LARGEST and not summary.has_loop
        if not (is_small and _has_plain_signature(function)):
            return None
        functions = [function, *reachable(function.body or ())]
        nodes = [node for each in functions for node in walk(each.body or ())]
        own.update(node.variable for node in nodes if isinstance(node, Declare))
        own.update(v for each in functions for v in (each.result, *each.parameters))
        constants = [constant(node) for node in nodes if isinstance(node, Name | Constant)]
        named = {n.variable: None for n in nodes if isinstance(n, Name) and not constant(n)}
        outer = tuple(variable for variable in named if variable not in own)
        if (
            any(each.body is None for each in functions)
            or any(each and each.default for each in constants)  # It may be specialised later.
            or not summary.written <= own
            or not all(v.storage in _READABLE and is_followed(v.type) for v in outer)
        ):
            return None
        code = self._code_of(function, outer)
        return Formula(code, outer) if self._is_arithmetic(code) else None

    def _code_of(self, function: Function, outer: tuple[Variable, ...]) -> Code:
        code, context = Code(), Context(library=self.library)
        lowerer = Lowerer(code, context, function.body or (), whole_builtins=True)

        def parameters(variable: Variable) -> list[Value]:
            new = [Value(PARAMETER, KINDS[base]) for base in variable.type.bases]
            code.parameters += new
            return new

        arguments = [value for each in function.parameters for value in parameters(each)]
        for variable in outer:
            lowerer.places.declare(variable, parameters(variable))
        code.returns.set_operands(lowerer.invoke(function, arguments))
        for clean_up in remove_dead_code, if_to_select, simplify, remove_dead_code:
            clean_up(code, context)
        return code

    def _is_arithmetic(self, code: Code) -> bool:
        """Whether code has no branch, memory or integer, so that it can be written as a tree."""

        def is_plain(value: Value) -> bool:
            if value.op is CALL:
                return self.can_expand(value.callee.function)
            kinds = [each.type for each in (value, *value.operands)]
            are_followed = all(kind.is_float or kind is BOOL for kind in kinds)
            return value.op is RESULT or (value.op.meaning is not None and are_followed)

        return all(type(node) is Value and is_plain(node) for node in code.body)


def _has_plain_signature(function: Function) -> bool:
    inputs = [p.direction is Direction.IN and is_followed(p.type) for p in function.parameters]
    return function.body is not None and is_followed(function.result.type) and all(inputs)
