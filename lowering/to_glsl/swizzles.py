"""Cuts a list of scalars into the runs that one swizzle each can read."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from glslc.ir.ssa.nodes import Value
from glslc.ir.types import Numeric
from glslc.lowering.for_gpu.plan import Scalars, ScalarSource


class Run(NamedTuple):
    """Scalars that one swizzle can take from their holder."""

    holder: Hashable
    type: Numeric
    components: list[int]
    values: Scalars


def runs(values: Scalars, source: Callable[[Value], ScalarSource]) -> list[Run]:
    """Cut scalars wherever the holder or its column changes, unless they are a whole matrix."""
    sources = [source(value) for value in values]
    holder, type, _ = sources[0]
    if len(values) == type.size and sources == [(holder, type, i) for i in range(type.size)]:
        return [Run(holder, type, list(range(type.size)), values)]
    found: list[Run] = []
    for value, (holder, type, component) in zip(values, sources, strict=True):
        last = found[-1] if found and found[-1].holder == holder else None
        if (
            not last
            or len(last.values) == 4
            or last.components[0] // type.rows != component // type.rows
        ):
            found.append(last := Run(holder, type, [], []))
        last.components.append(component)
        last.values.append(value)
    return found
