"""What the checker knows of one built-in function before anything calls it."""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cache

from glslc.ir.ops import FENCE, OPS, Op
from glslc.ir.qualifiers import Direction
from glslc.ir.records import dataclass, field, replace
from glslc.ir.tree.traits import Trait
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Base, Type, numeric

_ONE_CALL = re.compile(r"\{\s*(?:return )?__(\w+)\(([\w, ]*)\);\s*\}")


class Demand(StrEnum):
    """What an argument must be besides having the right type. The checker enforces it."""

    CONSTANT = "const"  # A constant expression.
    COMPONENT = "component"  # A constant expression from 0 to 3.
    CLUSTER = "cluster"  # A constant expression that is a power of two.
    INTERPOLANT = "interpolant"  # A shader input, or a part of one.
    MEMORY = "memory"  # A buffer or shared variable. It is passed as the place itself.
    READ = "reads"  # An image that is not writeonly.
    WRITE = "writes"  # An image that is not readonly.
    ATOMIC = "updates"  # An image that is neither, of format r32i, r32ui or r32f.
    SCOPE = "scope"  # A constant, one of gl_Scope*.
    STORAGE = "storage"  # A constant, made of gl_StorageSemantics* bits.
    SEMANTICS = "semantics"  # A constant, made of gl_Semantics* bits.


class BuiltinParameter(NamedTuple):
    """A parameter of a built-in. An image with no demand may have any memory qualifiers."""

    name: str
    type: Type
    direction: Direction = Direction.IN
    demand: Demand | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Overload:
    """One instance of a declaration. `bindings` and `width` make its `body` concrete."""

    name: str
    parameters: tuple[BuiltinParameter, ...]
    result: Type
    traits: frozenset[Trait]
    body: str = field(repr=False)
    bindings: tuple[Mapping[str, str], ...] = field(repr=False)
    width: int
    unscoped: "Overload | None" = field(default=None, repr=False)  # See `with_scope`.

    @property
    def foldable(self) -> bool:
        return Trait.FOLDABLE in self.traits

    @property
    def types(self) -> tuple[Type, ...]:
        return tuple([parameter.type for parameter in self.parameters])

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(map(str, self.types))})"


@cache
def single_op(overload: Overload) -> Op | None:
    """The op that the overload stands for, if its body only passes the parameters on in order."""
    match = _ONE_CALL.fullmatch(overload.body)
    in_order = ", ".join(parameter.name for parameter in overload.parameters)
    op = OPS.get(match[1]) if match and match[2] == in_order else None
    return None if op is FENCE else op  # Each memory barrier keeps its name, for a GPU.


@cache
def with_scope(atomic: Overload) -> Overload:
    """The form of an atomic that ends in a scope, storage classes and semantics.

    One that compares takes the last two again, for when the comparison fails.
    """
    compares = any(parameter.name == "compare" for parameter in atomic.parameters)
    demands = [Demand.SCOPE, *[Demand.STORAGE, Demand.SEMANTICS] * (1 + compares)]
    added = [BuiltinParameter(demand, numeric(Base.INT), demand=demand) for demand in demands]
    return replace(atomic, parameters=(*atomic.parameters, *added), unscoped=atomic)
