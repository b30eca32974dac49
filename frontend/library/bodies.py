"""Turns built-in functions into tree IR.

A call needs only a function's signature. Its body is parsed and checked when something first reads
it, which a check of a shader seldom does, and a compilation does only for the code that it keeps.
"""

import threading
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce

from glslc.frontend.library import catalogue
from glslc.frontend.library.generics import substitute
from glslc.frontend.library.overload import Demand, Overload, single_op
from glslc.frontend.library.widths import WIDTHS, resize_body
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax.parser import BUILT_IN, parse_snippet
from glslc.ir.source import Location
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import (
    Body,
    Call,
    Evaluate,
    Expression,
    Function,
    Label,
    Name,
    Operation,
    Variable,
)
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import walk
from glslc.ir.types import VOID, Numeric, numeric

_START = Location(BUILT_IN, 1, 1)


class _Deferred(Function):
    """A function whose `body` is left unset until it is read. Then `finish` sets it."""

    __slots__ = ("finish",)
    finish: Callable[[Function], None]

    def __getattr__(self, name: str) -> Body | None:
        if name != "body":
            raise AttributeError(name)
        self.finish(self)
        return self.body


class Bodies:
    """The built-in functions met so far. They are GLSL, so the checker supplies `check`.

    That gives the function for a definition. If it is also given a function, it defines that one.
    """

    def __init__(self, check: Callable[[syntax.Function, Function | None], Function]) -> None:
        self._check = check
        self._functions: dict[str, Function] = {}
        self._written: dict[str, Function] = {}
        self._lock = threading.RLock()  # Checking one function declares those that it calls.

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
                self._functions[signature] = self._declare(_definition(signature))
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
            function = self._check(_parsed(source), None)
        function.source, function.traits = source, traits
        return function

    def _declare(self, overload: Overload) -> Function:
        parameters = [
            Variable(each.name, each.type, location=_START, direction=each.direction)
            for each in overload.parameters
        ]
        result = Variable("", overload.result, location=_START)
        function = _Deferred(overload.name, tuple(parameters), result, Label("builtin"))
        function.location, function.builtin, function.traits = _START, True, overload.traits
        function.finish = partial(self._define, overload)
        del function.body
        return function

    def _define(self, overload: Overload, function: Function) -> None:
        body = reduce(substitute, overload.bindings, catalogue.expand(overload.body))
        with self._lock:
            try:
                object.__getattribute__(function, "body")  # Another thread may have come first.
            except AttributeError:
                self._check(
                    _parsed(f"void builtin() {resize_body(body, overload.width)}"), function
                )


def _parsed(source: str) -> syntax.Function:
    [definition] = parse_snippet(source)
    assert isinstance(definition, syntax.Function)
    return definition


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
