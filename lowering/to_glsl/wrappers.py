"""Calls a built-in function whose name the shader's interface hides.

    float step_1(float a) { return step(0.5, a); }
    uniform float step;
    void main() { o = step_1(x) * step; }

The host knows a uniform by its name, so that cannot change. But a name hides a function only from
its declaration onwards (section 4.2.2), so a wrapper that is defined earlier can make the call.
"""

from itertools import count

from glslc.ir.accuracy import highest
from glslc.ir.ops import CALL, CONST, VOID
from glslc.ir.qualifiers import Precision
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.precision import surest_precision
from glslc.ir.types import Opaque, Resource, Type
from glslc.lowering.for_gpu.paths import Leaf
from glslc.lowering.for_gpu.plan import Pack, Scalars
from glslc.lowering.for_gpu.source import NONUNIFORM
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.expressions import Expressions
from glslc.lowering.to_glsl.interface import Wrapper
from glslc.lowering.to_glsl.syntax import Text


class WrappingExpressions(Expressions):
    """Writes a call of a hidden built-in as a call of a wrapper, which it adds to the interface."""

    def call(self, pack: Pack) -> Text:
        if not self.dialect.hides(pack.function):
            return super().call(pack)
        body = _Body(self, pack)
        wrapper = body.wrapper()
        return syntax.call(self.interface.name_of_wrapper(wrapper), body.passed)


class _Body(Expressions):
    """Writes the call inside a wrapper, and makes a parameter of each value that it reads.

    Constants, images, an atomic's memory and an interpolated input are written in place, because
    built-ins do not accept parameters for them. So is a sampler that needs `nonuniformEXT`.
    """

    def __init__(self, caller: Expressions, pack: Pack) -> None:
        super().__init__(caller.plan, caller.interface)
        self.caller = caller
        self.pack = pack
        self.declarations: list[str] = []
        self.passed: list[Text] = []  # The caller's argument for each parameter.
        self.variables: dict[Variable, None] = {}
        self.names = (name for n in count(1) if not self.dialect.hides(name := f"arg{n}"))
        self.precision = self.least_precision()

    def least_precision(self) -> Precision | None:
        """A precision for the parameters and the result that is no lower than any operand's."""
        surest = surest_precision(self.interface.module)
        holders = [self.plan.source(v).holder for values in self.pack.arguments for v in values]
        known = [each.precision for each in holders if isinstance(each, Pack | Leaf)]
        return surest and highest([surest, *known])

    def wrapper(self) -> Wrapper:
        pack, head = self.pack, self.pack.head
        body = self.call(pack).text + ";"
        result = "void "
        if head.callee.function.result.type.size if head.op is CALL else head.type is not VOID:
            result = self.interface.declarator(pack.result, "", self.precision)
            body = f"return {body}"
        parameters = ", ".join(self.declarations)
        return Wrapper(pack.function, result, parameters, body, tuple(self.variables))

    def parameter(self, argument: Text, type: Type, direction: str = "") -> Text:
        name = next(self.names)
        self.declarations.append(direction + self.interface.declarator(type, name, self.precision))
        self.passed.append(argument)
        return Text(name)

    def gather(self, values: Scalars, type: Type) -> Text:
        is_interpolant = self.pack.interpolates and values is self.pack.arguments[0]
        if is_interpolant or isinstance(type, Opaque) or all(v.op is CONST for v in values):
            return super().gather(values, type)
        return self.parameter(self.caller.gather(values, type), type)

    def output(self, pack: Pack) -> Text:
        return self.parameter(self.caller.output(pack), pack.type, "out ")

    def place(self, leaf: Leaf, pack: Pack | None) -> Text:
        is_sampler = isinstance(leaf.type, Opaque) and leaf.type.resource is not Resource.IMAGE
        is_nonuniform = NONUNIFORM in self.interface.module.extensions and None in leaf.selectors
        if is_sampler and not is_nonuniform:
            return self.parameter(self.caller.place(leaf, pack), leaf.type)
        self.variables[leaf.variable] = None
        return super().place(leaf, pack)
