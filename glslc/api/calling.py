"""Runs any GLSL function over arrays, for `Shader.call`.

An argument's last axes are one GLSL value. The axes before them broadcast, as in NumPy.
"""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from glslc.api.overloads import Axes, Overloads, broadcast, wrong_count
from glslc.compiler.caller import Caller
from glslc.compiler.compilation import Compilation
from glslc.debug.debuggable import Debuggable
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Words
from glslc.ir.tree.nodes import Function
from glslc.ir.types import Type
from glslc.runtime.binding.bindings import Buffers, Uniforms
from glslc.runtime.binding.values import pack, unpack
from glslc.runtime.executable import Naming, Settings, check_extent
from glslc.runtime.inputs import Inputs, as_words


class Functions:
    """The functions of one shader, each compiled when it is first called."""

    def __init__(self, library: Compilation) -> None:
        self.library = library
        self.entries: dict[Function, Entry] = {}
        self.overloads = Overloads(library.module)

    def entry(self, name: str, arguments: Sequence[object]) -> "Entry":
        """The compiled function that this name and these arguments select."""
        function = self.overloads.find(name, arguments)
        if function not in self.entries:
            self.entries[function] = Entry(self.library, function)
        return self.entries[function]


class Entry:
    """One compiled function. It packs the arguments into rows, and unpacks the results."""

    def __init__(self, library: Compilation, function: Function) -> None:
        caller = Caller(library, function)
        self.function, self.arguments, self.results = function, caller.arguments, caller.results
        self.inputs = library.declared(Storage.INPUT)
        # The function need not write the shader's own outputs, only its results.
        self.runnable = Debuggable(caller.compilation, lambda output, _: output in caller.results)
        read = self.runnable.executable.inputs
        self.needs = [name for name, v in self.inputs.items() if name in read and not v.builtin]

    def call(
        self,
        arguments: Sequence[object],
        inputs: Inputs,
        uniforms: Uniforms | None,
        buffers: Buffers | None,
        settings: Settings,
    ) -> Any:
        """Run the function on each element of the broadcast arguments."""
        if len(arguments) != len(self.arguments):
            raise wrong_count([self.function], arguments)
        words = self._inputs(inputs) if inputs or self.needs else {}
        for variable, value in zip(self.arguments, arguments, strict=True):
            if variable.storage is Storage.UNIFORM:
                uniforms = {**(uniforms or {}), variable.name: value}
                continue
            try:
                words[variable.name] = pack(variable.type, value, variable.name)
            except UsageError as error:
                raise UsageError(f"{self.function.signature}: {error}") from None
        shape = broadcast([each.shape[:-1] for each in words.values()])
        if shape is None:
            found = ", ".join(f"'{name}' has {each.shape[:-1]}" for name, each in words.items())
            raise UsageError(f"{self.function.signature}: the arguments do not broadcast: {found}")
        check_extent(shape)
        rows = {name: _rows(each, shape) for name, each in words.items()}
        bound = self.runnable.bind(uniforms, buffers, settings)
        if len(shape) > 1:
            naming = Naming("element", lambda rows: np.unravel_index(rows, shape))
            settings = settings._replace(naming=naming)
        outputs = self.runnable.execute(prod(shape), rows, bound, settings)
        results = [_result(each.type, outputs[each.name], shape) for each in self.results]
        return tuple(results) if len(results) > 1 else results[0] if results else None

    def _inputs(self, inputs: Inputs) -> dict[str, Words]:
        """The shader's own inputs, which a function may read as well as its parameters."""
        words = as_words(self.inputs, inputs)
        for name in self.needs:
            if name not in words:
                raise UsageError(f"{self.function.signature} reads '{name}': give it in `inputs`")
        return words


def _rows(words: Words, shape: Axes) -> Words:
    size = words.shape[-1]
    if words.size != size and words.shape[:-1] != shape:
        words = np.broadcast_to(words, (*shape, size))
    return words.reshape(-1, size)


def _result(type: Type, words: Words, shape: Axes) -> Any:
    value = unpack(type, words.reshape(*shape, words.shape[-1]))
    return value if shape else _scalars(value)


def _scalars(value: Any) -> Any:
    """As in NumPy, a result without axes is a scalar."""
    return {k: _scalars(v) for k, v in value.items()} if isinstance(value, dict) else value[()]
