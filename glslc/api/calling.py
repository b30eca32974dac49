"""Runs any GLSL function over arrays, by writing the `main` that calls it.

    float f(vec3 n, out int k)      =>      in vec3 n; out float return; out int k;
                                            void main() { return = f(n, k); }

An argument's last axes are one GLSL value. The axes before them broadcast, as in NumPy.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Any, TypeAlias

import numpy as np

from glslc.api.shader import Shader
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.ssa.launch import Words
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Declare,
    Evaluate,
    Expression,
    Function,
    Label,
    Module,
    Name,
    Statement,
    Variable,
)
from glslc.ir.types import VOID, Base, Numeric, Opaque, Type, innermost, leaves
from glslc.runtime.binding.bindings import Bindings, Buffers, Uniforms
from glslc.runtime.binding.inputs import Inputs, as_words
from glslc.runtime.binding.values import pack, shape_of, unpack
from glslc.runtime.executable import Naming, Settings, check_extent

Shape: TypeAlias = tuple[int, ...]

# For choosing an overload: the NumPy kinds that may stand for a scalar, the closest first.
KINDS = {Base.FLOAT: "fiu", Base.INT: "iu", Base.UINT: "ui", Base.BOOL: "b"}


class Functions:
    """The functions of one shader, each compiled when it is first called."""

    def __init__(self, shader: Shader) -> None:
        self.shader = shader
        self.entries: dict[Function, Entry] = {}
        self._chosen: dict[Function, tuple[object, Function]] = {}  # The latest, for each name.
        self.named: dict[str, list[Function]] = {}
        for function in shader.module.functions:
            if function.body is not None:
                for name in function.name, function.signature.replace(" ", ""):
                    self.named.setdefault(name, []).append(function)

    def entry(self, name: str, arguments: Sequence[object]) -> "Entry":
        """The function that a name, or a signature such as `f(vec3, float)`, means here."""
        candidates = self.named.get(str(name).replace(" ", ""))
        if not candidates:
            functions = [function for each in self.named.values() for function in each]
            spelled = [f.signature if "(" in str(name) else f.name for f in functions]
            raise UsageError.unknown("function", name, spelled)
        function = candidates[0] if len(candidates) == 1 else self._overload(candidates, arguments)
        if function not in self.entries:
            self.entries[function] = Entry(self.shader, function)
        return self.entries[function]

    def _overload(self, candidates: list[Function], arguments: Sequence[object]) -> Function:
        values = [_as_array(argument) for argument in arguments]
        key = [(v.shape, v.dtype) for v in values if isinstance(v, np.ndarray)]
        if len(key) < len(values):
            return _choose(candidates, values)
        last = self._chosen.get(candidates[0])
        if last is None or last[0] != key:
            last = self._chosen[candidates[0]] = key, _choose(candidates, values)
        return last[1]


class _Caller(Shader):
    """Of its outputs, only those that carry the function's results matter."""

    results: list[Variable]

    def consumes(self, output: Variable, word: int) -> bool:
        return output in self.results


class Entry:
    """A function, and the shader whose `main` calls it."""

    def __init__(self, library: Shader, function: Function) -> None:
        self.function = function
        self.arguments: list[Variable] = []  # Inputs; but what holds a sampler is a uniform.
        self.results: list[Variable] = []
        self.inputs = library.declared(Storage.INPUT)
        self.shader = _Caller(self._module(library.module), library.options)
        self.shader.results = self.results
        for memory in self.shader.code.memories():
            if memory.storage is Storage.SHARED:
                problem = f"uses the shared variable '{memory.name}', so it needs a work group"
                raise UsageError(f"{function.signature} {problem}: use `dispatch`")
        read = self.shader.executable.inputs
        self.needs = [name for name, v in self.inputs.items() if name in read and not v.builtin]

    def _module(self, module: Module) -> Module:
        function, at = self.function, self.function.location
        taken = {name for v in module.variables for name in (v.name, v.interface_name)}

        def port(ports: list[Variable], name: str, type: Type, storage: Storage) -> Name:
            while name in taken or any(name == other.name for other in ports):
                name += "_"
            ports.append(Variable(name, type, storage, at))
            return Name(ports[-1])

        result = function.result.type
        returned = None if result is VOID else port(self.results, "return", result, Storage.OUTPUT)
        before: list[Statement] = []
        after: list[Statement] = []
        passed: list[Expression] = []
        for position, parameter in enumerate(function.parameters):
            name, type = parameter.name or f"argument{position + 1}", parameter.type
            value = None
            if parameter.direction is not Direction.OUT:
                storage = Storage.UNIFORM if _holds_opaque(type) else Storage.INPUT
                value = port(self.arguments, name, type, storage)
                value.variable.qualifiers = parameter.qualifiers
            if value is None or parameter.direction is Direction.INOUT:
                copy = Variable("", type, location=at)
                before.append(Declare(copy, value))
                value = Name(copy)
                after.append(Assign(port(self.results, name, type, Storage.OUTPUT), value))
            passed.append(value)
        call = Call(result, function, tuple(passed), at)
        body = (*before, Assign(returned, call) if returned else Evaluate(call), *after)
        main = Function("main", (), Variable("", VOID), Label("main"), body)
        # The shader's own `main` stays, behind this one, so that it can be called too.
        variables = [*module.variables, *self.arguments, *self.results]
        return replace(module, variables=variables, functions=[main, *module.functions], layout={})

    def call(
        self,
        arguments: Sequence[object],
        inputs: Inputs,
        uniforms: Uniforms | None,
        buffers: Buffers | None,
        settings: Settings,
    ) -> Any:
        if len(arguments) != len(self.arguments):
            raise _wrong_count([self.function], arguments)
        words = self._inputs(inputs) if inputs or self.needs else {}
        for variable, value in zip(self.arguments, arguments, strict=True):
            if variable.storage is Storage.UNIFORM:
                uniforms = {**(uniforms or {}), variable.name: value}
                continue
            try:
                words[variable.name] = pack(variable.type, value, variable.name)
            except UsageError as error:
                raise UsageError(f"{self.function.signature}: {error}") from None
        shape = _broadcast([each.shape[:-1] for each in words.values()])
        if shape is None:
            found = ", ".join(f"'{name}' has {each.shape[:-1]}" for name, each in words.items())
            raise UsageError(f"{self.function.signature}: the arguments do not broadcast: {found}")
        check_extent(shape)
        rows = {name: _rows(each, shape) for name, each in words.items()}
        bound = self.shader.bindings.bind(uniforms, buffers)
        if len(shape) > 1:
            naming = Naming("element", lambda rows: np.unravel_index(rows, shape))
            settings = settings._replace(naming=naming)
        outputs = self.shader.execute(prod(shape), rows, bound, settings)
        results = [_result(each.type, outputs[each.name], shape) for each in self.results]
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _inputs(self, inputs: Inputs) -> dict[str, Words]:
        """The shader's own inputs, which a function may read as well as its parameters."""
        words = as_words(self.inputs, inputs)
        for name in self.needs:
            if name not in words:
                raise UsageError(f"{self.function.signature} reads '{name}': give it in `inputs`")
        return words


def _rows(words: Words, shape: Shape) -> Words:
    size = words.shape[-1]
    if words.size != size and words.shape[:-1] != shape:
        words = np.broadcast_to(words, (*shape, size))
    return words.reshape(-1, size)


def _result(type: Type, words: Words, shape: Shape) -> Any:
    value = unpack(type, words.reshape(*shape, type.size))
    return value if shape else _scalars(value)


def _scalars(value: Any) -> Any:
    """As in NumPy, a result without axes is a scalar."""
    return {k: _scalars(v) for k, v in value.items()} if isinstance(value, dict) else value[()]


def _broadcast(shapes: list[Shape]) -> Shape | None:
    if len(distinct := set(shapes) - {()}) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        return None


# Overloads.


def _choose(candidates: list[Function], values: Sequence[object]) -> Function:
    """The overload that fits no argument worse than any other does, in axes or in kind."""
    fitting = [function for function in candidates if len(_given(function)) == len(values)]
    if not fitting:
        raise _wrong_count(candidates, values)
    if len(fitting) == 1:
        return fitting[0]
    costs = {f: cost for f in fitting if (cost := _costs(f, values)) is not None}
    least = [min(column) for column in zip(*costs.values(), strict=True)]
    best = [function for function, cost in costs.items() if cost == least]
    if len(best) == 1:
        return best[0]
    described = [
        f"{v.dtype}{v.shape}" if type(v) is np.ndarray else type(v).__name__ for v in values
    ]
    call = f"{fitting[0].name}({', '.join(described)})"
    options = " or ".join(f'"{function.signature}"' for function in best or costs or fitting)
    if costs:
        raise UsageError(f"the call {call} is ambiguous: give the name as {options}")
    raise UsageError(f"no overload matches the call {call}; it could be {options}")


def _costs(function: Function, values: Sequence[object]) -> list[int] | None:
    """For each argument, how many axes are left to broadcast and how far its kind is off."""
    costs, shapes = list[int](), list[Shape]()
    for parameter, value in zip(_given(function), values, strict=True):
        fit = _fit(parameter.type, value)
        if fit is None:
            return None
        shapes.append(fit[0])
        costs += len(fit[0]), fit[1]
    return None if _broadcast(shapes) is None else costs


def _fit(type_: Type, value: Any) -> tuple[Shape, int] | None:
    inner, shape = innermost(type_), shape_of(type_)
    if isinstance(inner, Numeric):
        if not isinstance(value, np.ndarray):
            return None
        leading, kinds = value.shape[: value.ndim - len(shape)], KINDS[inner.base]
        fits = leading + shape == value.shape and value.dtype.kind in kinds
        return (leading, kinds.index(value.dtype.kind)) if fits else None
    variable = Variable("argument", type_, Storage.UNIFORM)
    try:
        if not _holds_opaque(type_):
            return pack(type_, value, variable.name).shape[:-1], 0
        Bindings([variable]).bind({variable.name: value}, None)
    except UsageError:
        return None
    return (), 0


def _as_array(argument: object) -> object:
    """Numbers as an array, and anything else as it is."""
    try:
        array = np.asarray(argument)
    except ValueError:
        return argument
    return argument if array.dtype.hasobject else array


def _given(function: Function) -> list[Variable]:
    return [p for p in function.parameters if p.direction is not Direction.OUT]


def _holds_opaque(type: Type) -> bool:
    return any(isinstance(leaf, Opaque) for _, leaf in leaves(innermost(type)))


def _wrong_count(candidates: list[Function], arguments: Sequence[object]) -> UsageError:
    lists = [", ".join(f"{p.type} {p.name}".strip() for p in _given(f)) for f in candidates]
    takes = " or ".join(f"({each})" for each in lists)
    has_outs = any(len(_given(f)) < len(f.parameters) for f in candidates)
    hint = "; an `out` parameter is not passed, it comes back as a result" * has_outs
    count = f"{len(arguments)} argument{'s' * (len(arguments) != 1)}"
    return UsageError(f"'{candidates[0].name}' takes {takes}, not {count}{hint}")
