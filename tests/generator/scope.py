"""The types that random shaders use, and what may be written at a point in one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from random import Random
from typing import NamedTuple

from tests.generator.pieces import Piece


class Type(NamedTuple):
    name: str
    element: "Type | None" = None  # Of a vector, a matrix or an array.
    length: int = 0
    members: "tuple[tuple[str, Type], ...]" = ()

    @property
    def is_vector(self) -> bool:
        return "vec" in self.name and "[" not in self.name

    @property
    def scalar(self) -> "Type":
        return self.element.scalar if self.element else self

    @property
    def family(self) -> "Type":
        """The 32-bit scalar of the same sort as this type's scalar."""
        return SIZED.get(self.scalar, self.scalar)

    @property
    def inner(self) -> "list[tuple[str, Type]]":
        """Each direct part, and the text that selects it."""
        elements = [(f"[{i}]", self.element) for i in range(self.length) if self.element]
        return elements + [(f".{name}", type) for name, type in self.members]

    @cache  # noqa: B019 (there are only a few types)
    def holds(self, other: "Type") -> bool:
        if self.is_vector and other.is_vector:
            return self.element == other.element and self.length >= other.length
        return self == other or any(type.holds(other) for _, type in self.inner)

    def scalars(self, text: str) -> "list[tuple[str, Type]]":
        found = [each for step, type in self.inner for each in type.scalars(text + step)]
        return found or [(text, self)]


def array(element: Type, length: int) -> Type:
    base, bracket, rest = element.name.partition("[")
    return Type(f"{base}[{length}]{bracket}{rest}", element, length)


INT, UINT, FLOAT, BOOL, VOID = map(Type, ("int", "uint", "float", "bool", "void"))
IVEC2, IVEC4, UVEC2 = Type("ivec2", INT, 2), Type("ivec4", INT, 4), Type("uvec2", UINT, 2)
VEC2, VEC3, VEC4 = (Type(f"vec{length}", FLOAT, length) for length in (2, 3, 4))
MAT2, MAT3X2 = Type("mat2", VEC2, 2), Type("mat3x2", VEC2, 3)
DOUBLE, HALF = Type("double"), Type("float16_t")
SIZED = {HALF: FLOAT, DOUBLE: FLOAT} | {  # Each with its family.
    Type(f"{family.name}{width}_t"): family for family in (INT, UINT) for width in (8, 16, 64)
}
RECORD = Type("Record", members=(("n", UINT), ("list", array(INT, 2)), ("on", BOOL)))
RECORD_DECLARATION = "struct Record { uint n; int list[2]; bool on; };"

# A type that is named twice is twice as likely.
INTEGER_TYPES = [
    INT, INT, INT, INT, UINT, BOOL, BOOL, IVEC2, UVEC2, RECORD,
    array(INT, 3), array(INT, 4), array(array(INT, 2), 2), array(RECORD, 2),
]  # fmt: skip
FLOAT_TYPES = [FLOAT, FLOAT, FLOAT, VEC2, VEC3, MAT2, MAT3X2, array(FLOAT, 3)]


def width(scalar: Type) -> int:
    return 64 if scalar == DOUBLE else int(re.sub(r"\D", "", scalar.name) or 32)


def made_of(scalar: Type) -> list[Type]:
    """A sized scalar, and some vectors and arrays of it."""
    prefix = f"{SIZED[scalar].name[0]}{width(scalar)}"
    vectors = [Type(f"{prefix}vec{length}", scalar, length) for length in (2, 3)]
    return [scalar, scalar, scalar, *vectors, array(scalar, 3)]


class Variable(NamedTuple):
    name: str
    type: Type
    writable: bool = True
    constant: bool = False


class Function(NamedTuple):
    name: str
    result: Type
    parameters: list[tuple[str, Type]]  # Each with its direction.


@dataclass
class Scope:
    """A `portable` shader has only integers, and nothing that GLSL leaves undefined."""

    random: Random
    stage: str
    portable: bool = False
    sized: tuple[Type, ...] = ()  # The scalars of other widths that this shader uses.
    variables: list[Variable] = field(default_factory=list)
    results: list[Variable] = field(default_factory=list)  # Where values go so as to be seen.
    counters: list[str] = field(default_factory=list)  # Of the enclosing loops.
    conditions: list[Piece] = field(default_factory=list)  # Tested already, and worth repeating.
    functions: list[Function] = field(default_factory=list)
    jumps: tuple[str, ...] = ()  # Templates of the statements that can leave from here.
    in_switch: bool = False  # Whether `break` would leave a switch.
    result: Type = INT  # Of the enclosing function.
    numbers: Iterator[int] = field(default_factory=count)

    @property
    def types(self) -> list[Type]:
        return (
            INTEGER_TYPES if self.portable else INTEGER_TYPES + FLOAT_TYPES + 2 * self.sized_types
        )

    @property
    def sized_types(self) -> list[Type]:
        return [type for scalar in self.sized for type in made_of(scalar)]

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def name(self, prefix: str) -> str:
        return f"{prefix}{next(self.numbers)}"

    def nested(self, *jumps: str) -> "Scope":
        return replace(
            self,
            variables=self.variables[:],
            counters=self.counters[:],
            conditions=self.conditions[:],
            jumps=tuple(dict.fromkeys(self.jumps + jumps)),
        )
