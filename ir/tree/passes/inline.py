"""Replace each call of a user's function by its body, and move the initialisers into `main`.

    y = twice(x);      =>      float a = x;  float _;  _ = a + a;  y = _;

Every copy gets variables of its own, so that each call can be optimised separately.
An aggregate that cannot change during the call is not copied: the body reads the argument itself,
and so later passes see that it indexes, say, a uniform. Built-ins are not inlined here.
"""

from glslc.ir.context import BaseContext
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.records import replace
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Call,
    Constant,
    Declare,
    Expression,
    Function,
    Module,
    Name,
    Variable,
)
from glslc.ir.tree.passes.rewriter import NOTHING, Rewriter
from glslc.ir.tree.passes.summary import Summaries
from glslc.ir.tree.walk import places_written, root
from glslc.ir.types import VOID, Numeric


def inline(module: Module, context: BaseContext) -> bool:
    main = module.main
    if main is None or main.body is None:
        return False
    progress = bool(module.initialisers)
    main.body, module.initialisers = (*module.initialisers, *main.body), ()
    if any(not function.builtin and function is not main for function in module.functions):
        progress |= _Inliner().rewrite(module)
    return progress


class _Inliner(Rewriter):
    def __init__(self) -> None:
        super().__init__()
        self.summaries = Summaries()
        # What stands for each variable of the function being copied. `main` keeps its own.
        self.frame: dict[Variable, Expression] | None = None

    def name(self, node: Name) -> Expression:
        return self.frame.get(node.variable, node) if self.frame else node

    def declare(self, node: Declare, value: Expression | None) -> None:
        if self.frame is None:
            super().declare(node, value)
        else:
            self.frame[node.variable] = self.fresh(replace(node.variable), value)

    def fresh(self, variable: Variable, value: Expression | None) -> Name:
        variable.direction = None
        self.out.append(Declare(variable, value, variable.location))
        return Name(variable, variable.location)

    def call(self, node: Call) -> Expression:
        function = node.function
        if function.builtin or function.body is None:
            return super().call(node)
        arguments = self.operands(node.arguments, places_written(node))
        pairs = list(zip(function.parameters, arguments, strict=True))
        frame = {parameter: self.bind(function, parameter, value) for parameter, value in pairs}
        if node.type is not VOID:
            frame[function.result] = self.fresh(replace(function.result, name=""), None)
        caller, self.frame = self.frame, frame
        self.labelled(Block(function.label, function.body, node.location))
        self.frame = caller
        for parameter, place in pairs:
            if parameter.direction is not Direction.IN:
                self.out.append(Assign(place, frame[parameter], node.location))
        return frame.get(function.result, NOTHING)

    def bind(self, function: Function, parameter: Variable, argument: Expression) -> Expression:
        if parameter.direction is Direction.OUT:
            return self.fresh(replace(parameter), None)
        if parameter.direction is Direction.IN and self.can_share(function, parameter, argument):
            return self.pin(argument)
        return self.fresh(replace(parameter), argument)

    def can_share(self, function: Function, parameter: Variable, argument: Expression) -> bool:
        if isinstance(parameter.type, Numeric) and not parameter.type.is_matrix:
            return False
        written, source = self.summaries.of(function).written, root(argument)
        if parameter in written or source is None:
            return parameter not in written and isinstance(argument, Constant)
        # Other invocations may write a buffer or shared memory during the call.
        return source not in written and source.storage not in (Storage.BUFFER, Storage.SHARED)
