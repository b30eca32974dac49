"""GLSL's types.

Every value is a flat run of scalars: `size` of them, with matrices column by column. Both IRs rely
on that, so a constructor is a concatenation and a swizzle is a selection.
"""

import re
from bisect import bisect_right
from enum import IntEnum, StrEnum
from functools import cache, cached_property
from typing import TypeAlias

from glslc.ir.formula import Formula
from glslc.ir.qualifiers import Qualifiers
from glslc.ir.records import dataclass, field, replace
from glslc.ir.source import NOWHERE, Location
from glslc.ir.tuples import NamedTuple


class Base(StrEnum):
    """A scalar type. Its value is its name in GLSL."""

    FLOAT = "float"
    INT = "int"
    UINT = "uint"
    BOOL = "bool"
    DOUBLE = "double"
    FLOAT16 = "float16_t"
    INT8 = "int8_t"
    UINT8 = "uint8_t"
    INT16 = "int16_t"
    UINT16 = "uint16_t"
    INT64 = "int64_t"
    UINT64 = "uint64_t"

    def __init__(self, name: str) -> None:
        digits = re.sub(r"\D", "", name)
        self.width = 64 if name == "double" else int(digits or 32)  # In memory, a bool is a word.
        self.words = 2 if self.width == 64 else 1  # How many it takes outside a block.
        self.is_float = name.startswith(("float", "double"))
        self.is_integer = "int" in name
        self.is_signed = name.startswith("int")
        self.prefix = "" if name == "float" else name[0] + digits  # As in `ivec2` and `f16mat3`.


CORE_BASES = Base.FLOAT, Base.INT, Base.UINT, Base.BOOL  # Those that need no extension.


@dataclass(frozen=True, slots=True, eq=False)
class Numeric:
    """A scalar, vector or matrix. Get one from `numeric`, so that equal ones are identical."""

    base: Base
    rows: int
    columns: int
    size: int

    @property
    def is_scalar(self) -> bool:
        return self.size == 1

    @property
    def is_vector(self) -> bool:
        return self.rows > 1 and self.columns == 1

    @property
    def is_matrix(self) -> bool:
        return self.columns > 1

    @property
    def length(self) -> int:
        """The range of an index: a matrix's columns or a vector's components."""
        return self.columns if self.is_matrix else self.rows

    @property
    def element(self) -> "Numeric":
        return numeric(self.base, self.rows if self.is_matrix else 1)

    @property
    def bases(self) -> tuple[Base, ...]:
        return (self.base,) * self.size

    def with_base(self, base: Base) -> "Numeric":
        return numeric(base, self.rows, self.columns)

    def __reduce__(self) -> tuple[object, ...]:
        return numeric, (self.base, self.rows, self.columns)

    def __str__(self) -> str:
        if self.is_matrix:
            rows = f"x{self.rows}" if self.rows != self.columns else ""
            return f"{self.base.prefix}mat{self.columns}{rows}"
        return f"{self.base.prefix}vec{self.rows}" if self.rows > 1 else str(self.base)


@dataclass(frozen=True, slots=True, eq=False)
class Reference(Numeric):
    """A buffer reference: the address of a block of this name. Get one from `reference`."""

    name: str

    def __reduce__(self) -> tuple[object, ...]:
        return reference, (self.name,)

    def __str__(self) -> str:
        return self.name


@cache
def reference(name: str) -> Reference:
    return Reference(Base.UINT64, 1, 1, 1, name)


@dataclass(frozen=True, slots=True)
class Array:
    """`length` is None while it is unknown, and for good if a buffer's size sets it."""

    element: "Type"
    length: int | None
    # If specialisation constants give the length: what it is when they have their defaults.
    default_length: int | None = field(default=None, compare=False)
    # Whether they give no valid length. Then `length` is 1, but every index is out of range.
    is_empty: bool = field(default=False, compare=False)
    formula: Formula | None = field(default=None, compare=False)  # If the length is left open.

    @property
    def size(self) -> int:
        return self.element.size * (self.length or 0)

    @property
    def bases(self) -> tuple[Base, ...]:
        return self.element.bases * (self.length or 0)

    def __str__(self) -> str:
        dimensions = ""
        type: Type = self
        while isinstance(type, Array) and not isinstance(type, CooperativeMatrix):
            dimensions, type = f"{dimensions}[{type.length or ''}]", type.element
        return f"{type}{dimensions}"


class MatrixUse(IntEnum):
    """The part that a cooperative matrix plays in `A × B + Accumulator`."""

    A = 0
    B = 1
    ACCUMULATOR = 2

    def __str__(self) -> str:
        return f"gl_MatrixUse{self.name.title()}"


@dataclass(frozen=True, slots=True, kw_only=True)
class CooperativeMatrix(Array):
    """A `coopmat`, as the array of the components that each of a subgroup's `lanes` holds."""

    element: Numeric
    rows: int
    columns: int
    use: MatrixUse
    lanes: int

    @property
    def base(self) -> Base:
        return self.element.base

    def with_base(self, base: Base) -> "CooperativeMatrix":
        return replace(self, element=numeric(base))

    def __str__(self) -> str:
        return f"coopmat<{self.base}, gl_ScopeSubgroup, {self.rows}, {self.columns}, {self.use}>"


class Member(NamedTuple):
    name: str
    type: "Type"
    qualifiers: Qualifiers = Qualifiers()
    location: Location = NOWHERE


@dataclass(frozen=True, eq=False)
class Struct:
    """A structure or an interface block. Each declaration makes a type of its own."""

    name: str
    members: tuple[Member, ...]
    is_block: bool = False

    @cached_property
    def starts(self) -> tuple[int, ...]:
        """Where each member's scalars begin, and last where they all end."""
        starts = [0]
        for member in self.members:
            starts.append(starts[-1] + member.type.size)
        return tuple(starts)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {member.name: position for position, member in enumerate(self.members)}

    @cached_property
    def inner_types(self) -> tuple["Type", ...]:
        return tuple({part: None for member in self.members for part in parts(member.type)})

    @cached_property
    def formulas(self) -> tuple[Formula | None, ...]:
        return tuple({each: None for member in self.members for each in formulas(member.type)})

    @cached_property
    def depth(self) -> int:
        return 1 + max([depth(member.type) for member in self.members], default=0)

    @cached_property
    def all_members(self) -> int:
        """Its own, and those of each struct inside it. An array counts as one element."""
        inner = [innermost(member.type) for member in self.members]
        return len(inner) + sum([each.all_members for each in inner if isinstance(each, Struct)])

    @property
    def size(self) -> int:
        return self.starts[-1]

    @property
    def bases(self) -> tuple[Base, ...]:
        return tuple([base for member in self.members for base in member.type.bases])

    def __str__(self) -> str:
        return self.name


class Resource(StrEnum):
    COMBINED = "combined"  # sampler2D: a texture with its sampler state.
    TEXTURE = "texture"  # Vulkan's texture2D.
    SAMPLER = "sampler"  # Vulkan's sampler and samplerShadow.
    IMAGE = "image"
    COUNTER = "counter"


class Opaque(NamedTuple):
    """A sampler, image or atomic counter.

    Its value is a handle of four words that the runtime writes: the texture's unit and state,
    then the sampler's unit and state. Code is specialised on the two states.
    """

    name: str
    resource: Resource
    base: Base = Base.FLOAT
    dimension: str = ""  # 1D, 2D, 3D, Cube, 2DRect, Buffer or 2DMS
    arrayed: bool = False
    shadow: bool = False

    @property
    def is_subpass_input(self) -> bool:
        return "subpass" in self.name

    @property
    def size(self) -> int:
        return 4

    @property
    def bases(self) -> tuple[Base, ...]:
        return (Base.INT,) * self.size

    def __str__(self) -> str:
        return self.name


HANDLE_STATES = (1, 3)


class Void:
    size = 0
    bases: tuple[Base, ...] = ()

    def __str__(self) -> str:
        return "void"


Type: TypeAlias = Numeric | Array | Struct | Opaque | Void

# The way into a value: at each level, the number of a member, element, column, component or word
# of a handle. None stands for an index that is only known at run time.
Path: TypeAlias = tuple[int | None, ...]

_NUMERICS = {
    (base, rows, columns): Numeric(base, rows, columns, rows * columns)
    for base in Base
    for rows in range(1, 5)
    for columns in range(1, 5)
}


def numeric(base: Base, rows: int = 1, columns: int = 1) -> Numeric:
    return _NUMERICS[base, rows, columns]


VOID = Void()
FLOAT, INT, UINT, BOOL = map(numeric, CORE_BASES)


def innermost(type: Type) -> Type:
    """The type without its array dimensions."""
    while isinstance(type, Array):
        type = type.element
    return type


def is_integer(type: Type) -> bool:
    """Whether this is a scalar integer type, of any width."""
    return isinstance(type, Numeric) and type is numeric(type.base) and type.base.is_integer


def precision_key(type: Type) -> str | None:
    """The name under which a type's default precision is set, if it can have one."""
    type = innermost(type)
    if isinstance(type, Numeric):
        return {Base.FLOAT: "float", Base.INT: "int", Base.UINT: "int"}.get(type.base)
    return type.name if isinstance(type, Opaque) else None


def parts(type: Type) -> tuple[Type, ...]:
    """The type and every type inside it, each once."""
    if isinstance(type, Array):
        return type, *parts(type.element)
    return (type, *type.inner_types) if isinstance(type, Struct) else (type,)


def lengths(type: Type) -> list[int | None]:
    """The array dimensions, outermost first."""
    return [type.length, *lengths(type.element)] if isinstance(type, Array) else []


def formulas(type: Type) -> tuple[Formula | None, ...]:
    """The `formula` of each array dimension, outermost first, and then those in a structure."""
    if isinstance(type, Array):
        return type.formula, *formulas(type.element)
    return type.formulas if isinstance(type, Struct) else ()


def is_open(type: Type) -> bool:
    """Whether its size is not known until the host of a GPU sets specialisation constants."""
    return isinstance(type, Array | Struct) and any(formulas(type))


def depth(type: Type) -> int:
    """How many arrays and structures lie inside one another."""
    inner = innermost(type)
    return len(lengths(type)) + (inner.depth if isinstance(inner, Struct) else 0)


def leaves(type: Type, name: str = "") -> list[tuple[str, Numeric | Opaque]]:
    """Each part that is no array or structure, in order, named as in `lights[1].color`."""
    match type:
        case Array(element, length):
            return [leaf for i in range(length or 0) for leaf in leaves(element, f"{name}[{i}]")]
        case Struct():
            dot = f"{name}." if name else ""
            return [leaf for m in type.members for leaf in leaves(m.type, dot + m.name)]
        case Void():
            return []
    return [(name, type)]


def scalar_paths(type: Type) -> list[Path]:
    """The path to each scalar, in the order of the flat value."""
    match type:
        case Struct():
            members = enumerate(type.members)
            return [(n, *path) for n, member in members for path in scalar_paths(member.type)]
        case Array() | Numeric(is_scalar=False):
            inner = scalar_paths(type.element)
            return [(index, *path) for index in range(type.length or 0) for path in inner]
        case Opaque():
            return [(word,) for word in range(type.size)]
    return [()] * type.size


def scalar_path(type: Type, index: int) -> Path:
    """The path to scalar `index` of the flat value."""
    match type:
        case Struct():
            member = bisect_right(type.starts, index, hi=len(type.members)) - 1
            return member, *scalar_path(type.members[member].type, index - type.starts[member])
        case Array() | Numeric(is_scalar=False):
            element, index = divmod(index, type.element.size or 1)
            return element, *scalar_path(type.element, index)
    return (index,) if isinstance(type, Opaque) else ()


def component_name(type: Type, name: str, index: int) -> str:
    """What an author would call scalar `index` of a variable: `lights[1].color.x`."""
    return path_name(type, name, scalar_path(type, index))


def path_name(type: Type, name: str, path: Path) -> str:
    """A path as an author would write it, with `[…]` for an index that is not known."""
    for step in path:
        if isinstance(type, Struct) and step is not None:
            name, type = f"{name}.{type.members[step].name}".lstrip("."), type.members[step].type
        elif isinstance(type, Numeric) and type.is_vector and step is not None:
            name += f".{'xyzw'[step]}"
        elif isinstance(type, Array | Numeric):
            name, type = f"{name}[{'…' if step is None else step}]", type.element
    return name
