"""Turns built-in functions into tree IR, each when it is first called."""

import threading
from collections.abc import Callable, Sequence
from functools import cache, reduce

from glslc.frontend.library import catalogue
from glslc.frontend.library.generics import substitute
from glslc.frontend.library.overload import Demand, Overload, single_op
from glslc.frontend.library.widths import WIDTHS, resize_body
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax.parser import parse_snippet
from glslc.ir.source import Location
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Call, Evaluate, Expression, Function, Name, Operation
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import walk
from glslc.ir.types import VOID, Numeric, numeric


class Bodies:
    """The built-in functions compiled so far. They are GLSL, so the checker supplies `check`."""

    def __init__(self, check: Callable[[syntax.Function], Function]) -> None:
        self._check = check
        self._functions: dict[str, Function] = {}
        self._written: dict[str, Function] = {}
        self._lock = threading.RLock()  # Checking one function loads those that it calls.

    def call(self, overload: Overload, arguments: Sequence[Expression], at: Location) -> Expression:
        """Build a call. Arguments have the parameters' types, and those for `out` are Names."""
        if op := single_op(overload):
            return Operation(overload.result, op, tuple(arguments), at)
        function = self.function(_body_signature(overload))
        changes_memory = any(each.demand is Demand.MEMORY for each in overload.parameters)
        if changes_memory or Trait.EMITS in overload.traits:
            return _in_place(function, arguments, at)
        return Call(overload.result, function, tuple(arguments), at)

    def product(self, left: Expression, right: Expression, at: Location) -> Expression:
        """Build the product of a matrix with a matrix or vector of a matching size."""
        return self.call(_definition(f"*({left.type}, {right.type})"), (left, right), at)

    def function(self, signature: str) -> Function:
        """The built-in with this `Function.signature`. Raises KeyError if there is none."""
        with self._lock:
            if signature not in self._functions:
                self._functions[signature] = self._compile(_definition(signature))
            return self._functions[signature]

    def written(self, source: str, traits: frozenset[Trait]) -> Function:
        """A built-in whose GLSL is generated for the occasion, and so is in no catalogue."""
        with self._lock:
            if source not in self._written:
                function = self._written[source] = self.generated(source, traits)
                self._functions[function.signature] = function
            return self._written[source]

    def generated(self, source: str, traits: frozenset[Trait]) -> Function:
        """Like `written`, but no other compilation will see the function."""
        with self._lock:
            function = self._define(source, traits)
        function.source = source
        return function

    def _define(self, source: str, traits: frozenset[Trait]) -> Function:
        [definition] = parse_snippet(source)
        assert isinstance(definition, syntax.Function)
        checked = self._check(definition)
        checked.traits = traits
        return checked

    def _compile(self, overload: Overload) -> Function:
        parameters = ", ".join(f"{p.direction} {p.type} {p.name}" for p in overload.parameters)
        body = reduce(substitute, overload.bindings, catalogue.expand(overload.body))
        body = resize_body(body, overload.width)
        checked = self._define(f"{overload.result} builtin({parameters}) {body}", overload.traits)
        checked.name = overload.name
        return checked


def _in_place(function: Function, arguments: Sequence[Expression], at: Location) -> Expression:
    """The one op of a function, applied to the arguments. A call would hide the memory in use."""
    given = dict(zip(function.parameters, arguments, strict=True))
    [only] = [node for node in walk(function.body or ()) if isinstance(node, Operation)]
    operands = [given[x.variable] if isinstance(x, Name) else x for x in only.arguments]
    result = Operation(only.type, only.op, tuple(operands), at)
    if function.result.type is VOID:
        return tree.Sequence((Evaluate(result, at),), None, at)
    return result


def _definition(signature: str) -> Overload:
    name = signature.partition("(")[0]
    for width in WIDTHS:
        if overload := _definitions(name, width).get(signature):
            return overload
    raise KeyError(signature)


@cache
def _definitions(name: str, width: int) -> dict[str, Overload]:
    declared = [overload for group in catalogue.groups(name, width) for overload in group.overloads]
    return {overload.signature: overload for overload in reversed(declared) if overload.body}


@cache
def _body_signature(overload: Overload) -> str:
    """The signature that has the body. A componentwise function has only the scalar one."""
    types = overload.types
    if Trait.COMPONENTWISE in overload.traits:
        types = tuple([numeric(t.base) if isinstance(t, Numeric) else t for t in types])
    return f"{overload.name}({', '.join(map(str, types))})"
