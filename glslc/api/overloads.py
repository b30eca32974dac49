"""Chooses which overload of a GLSL function the NumPy arguments of `Shader.call` mean."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from glslc.compiler.caller import holds_opaque
from glslc.ir.errors import UsageError
from glslc.ir.qualifiers import Storage
from glslc.ir.tree.nodes import (
    Function,
    Module,
    Variable,
)
from glslc.ir.types import Numeric, Type, innermost
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.binding.values import DTYPES, pack, shape_of

Axes: TypeAlias = tuple[int, ...]  # The lengths of the axes that broadcast.

# For the kind of a parameter's dtype, the kinds of argument that it takes, the closest first.
KINDS = {"f": "fiu", "i": "iu", "u": "ui", "b": "b"}


class _Width(NamedTuple):
    """How many bits an argument asks for. A Python number yields to an argument with a dtype."""

    bits: int
    has_dtype: bool

    @classmethod
    def of(cls, argument: object, value: object) -> "_Width":
        if not isinstance(value, np.ndarray):
            return cls(32, False)
        if isinstance(argument, np.ndarray | np.generic):
            return cls(8 * value.itemsize, True)
        if value.dtype.kind in "iu" and (value != value.astype(f"{value.dtype.kind}4")).any():
            return cls(64, True)
        return cls(min(8 * value.itemsize, 32), False)


class Overloads:
    """The functions that a module defines, by name and by signature."""

    def __init__(self, module: Module) -> None:
        self._chosen: dict[Function, tuple[object, Function]] = {}  # The last choice for a name.
        self.named: dict[str, list[Function]] = {}
        for function in module.functions:
            if function.body is not None:
                for name in function.name, function.signature.replace(" ", ""):
                    self.named.setdefault(name, []).append(function)

    def find(self, name: str, arguments: Sequence[object]) -> Function:
        """The function that a name, or a signature such as `f(vec3, float)`, means here."""
        candidates = self.named.get(str(name).replace(" ", ""))
        if not candidates:
            functions = [function for each in self.named.values() for function in each]
            spelled = [f.signature if "(" in str(name) else f.name for f in functions]
            raise UsageError.unknown("function", name, spelled)
        return candidates[0] if len(candidates) == 1 else self._overload(candidates, arguments)

    def _overload(self, candidates: list[Function], arguments: Sequence[object]) -> Function:
        values = [_as_array(argument) for argument in arguments]
        widths = list(map(_Width.of, arguments, values))
        forms = [(v.shape, v.dtype) for v in values if isinstance(v, np.ndarray)]
        if len(forms) < len(values):
            return _choose(candidates, values, widths)
        key = forms, widths
        last = self._chosen.get(candidates[0])
        if last is None or last[0] != key:
            last = self._chosen[candidates[0]] = key, _choose(candidates, values, widths)
        return last[1]


def broadcast(shapes: list[Axes]) -> Axes | None:
    """The shape that these broadcast to, or None if they do not."""
    if len(distinct := set(shapes) - {()}) < 2:
        return distinct.pop() if distinct else ()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        return None


def _choose(candidates: list[Function], values: Sequence[object], widths: list[_Width]) -> Function:
    """The overload that fits no argument worse than any other does, in axes or in kind.

    Among those that fit equally well, the widths of the arguments decide.
    """
    fitting = [function for function in candidates if len(function.inputs) == len(values)]
    if not fitting:
        raise wrong_count(candidates, values)
    if len(fitting) == 1:
        return fitting[0]
    costs = {f: cost for f in fitting if (cost := _costs(f, values)) is not None}
    least = [min(column) for column in zip(*costs.values(), strict=True)]
    best = [function for function, cost in costs.items() if cost == least]
    distances = {function: _distance(function, widths) for function in best}
    best = [function for function in best if distances[function] == min(distances.values())]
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
    costs, shapes = list[int](), list[Axes]()
    for parameter, value in zip(function.inputs, values, strict=True):
        fit = _fit(parameter.type, value)
        if fit is None:
            return None
        shapes.append(fit[0])
        costs += len(fit[0]), fit[1]
    return None if broadcast(shapes) is None else costs


def _distance(function: Function, widths: list[_Width]) -> list[int]:
    """The bits that the arguments would lose and gain: those with a dtype, and then the rest."""
    distance = [0, 0, 0, 0]
    for parameter, width in zip(function.inputs, widths, strict=True):
        if isinstance(inner := innermost(parameter.type), Numeric):
            gained = inner.base.width - width.bits
            distance[(0 if width.has_dtype else 2) + (gained > 0)] += abs(gained)
    return distance


def _fit(type_: Type, value: Any) -> tuple[Axes, int] | None:
    inner, shape = innermost(type_), shape_of(type_)
    if isinstance(inner, Numeric):
        if not isinstance(value, np.ndarray):
            return None
        leading = value.shape[: value.ndim - len(shape)]
        kinds = KINDS[np.dtype(DTYPES[inner.base]).kind]
        fits = leading + shape == value.shape and value.dtype.kind in kinds
        return (leading, kinds.index(value.dtype.kind)) if fits else None
    variable = Variable("argument", type_, Storage.UNIFORM)
    try:
        if not holds_opaque(type_):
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


def wrong_count(candidates: list[Function], arguments: Sequence[object]) -> UsageError:
    lists = [", ".join(f"{p.type} {p.name}".strip() for p in f.inputs) for f in candidates]
    takes = " or ".join(f"({each})" for each in lists)
    has_outs = any(len(f.inputs) < len(f.parameters) for f in candidates)
    hint = "; an `out` parameter is not passed, it comes back as a result" * has_outs
    count = f"{len(arguments)} argument{'s' * (len(arguments) != 1)}"
    return UsageError(f"'{candidates[0].name}' takes {takes}, not {count}{hint}")
