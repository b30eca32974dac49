"""The nodes of the tree IR.

The front end has already resolved names and overloads and spelled out conversions, compound
assignments, `for`, `switch` and `return`, so few kinds of node remain. Operands are evaluated left
to right. Expressions and statements are immutable and may be shared; they compare by identity.
"""

from __future__ import annotations

from enum import StrEnum
from typing import Any, TypeAlias, TypeVar, dataclass_transform

from glslc.ir.accuracy import FULL, Accuracy
from glslc.ir.errors import Diagnostic
from glslc.ir.formula import Formula
from glslc.ir.layout import word_count
from glslc.ir.ops import Op
from glslc.ir.qualifiers import Direction, Precision, Qualifiers, Sampling, Storage
from glslc.ir.records import dataclass, field
from glslc.ir.source import NOWHERE, Location
from glslc.ir.stage import INPUT_PRIMITIVES, MAX_PATCH_VERTICES, Stage
from glslc.ir.tree.traits import Trait
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import VOID, Array, Resource, Struct, Type, innermost
from glslc.ir.versions import Language, TargetEnv

T = TypeVar("T")


@dataclass(slots=True, eq=False, repr=False)
class Variable:
    """Anything with a name and a value.

    An interface block is one variable whose type is the block, or an array of it; without an
    instance name its `name` is empty. Defaults in force are written into its qualifiers.
    """

    name: str
    type: Type
    storage: Storage = Storage.TEMPORARY
    location: Location = NOWHERE
    qualifiers: Qualifiers = field(default_factory=Qualifiers)
    value: Constant | None = None  # Of a constant, or the initialiser of a uniform.
    direction: Direction | None = None  # Only a parameter has one.
    builtin: bool = False
    implicit_size: bool = False  # Its use sized it, or a member: another source may ask for more.
    per_vertex: bool = False  # It is an array over the vertices of a primitive: see `stage.py`.
    zeroed: bool = False  # Whether it is a shared variable with the null initialiser, `= {}`.
    formula: Formula | None = None  # The value of a variable whose storage is SPECIALISED.
    subroutines: dict[str, int] | None = None  # Of a subroutine uniform: the indices it may hold.

    @property
    def block(self) -> Struct | None:
        type = innermost(self.type)
        return type if isinstance(type, Struct) and type.is_block else None

    @property
    def interface_name(self) -> str:
        """The name that the host and the other stage know it by."""
        return block.name if (block := self.block) else self.name

    @property
    def vertex_type(self) -> Type:
        """The type of what an input or output holds for one vertex."""
        return self.type.element if self.per_vertex and isinstance(self.type, Array) else self.type

    @property
    def vertex_words(self) -> int:
        return word_count(self.vertex_type)

    @property
    def is_in_patch_memory(self) -> bool:
        """Whether it is an input or output that the invocations of a primitive have in common."""
        is_patch = self.qualifiers.sampling is Sampling.PATCH
        return self.per_vertex or (is_patch and self.storage is Storage.OUTPUT)

    @property
    def is_shared_block(self) -> bool:
        """Whether it is a `shared` block. All those of a shader overlay one another."""
        return self.storage is Storage.SHARED and self.block is not None

    @property
    def is_captured(self) -> bool:
        """Whether transform feedback records it, or a member of its block."""
        members = self.block.members if self.block else ()
        layouts = [self.qualifiers.layout, *[each.qualifiers.layout for each in members]]
        return any("xfb_offset" in layout for layout in layouts)

    @property
    def is_referent(self) -> bool:
        """Whether it stands for what buffer references point to: blocks, indexed by address."""
        return "buffer_reference" in self.qualifiers.layout

    def is_qualified(self, word: str) -> bool:
        """Whether a memory qualifier such as `readonly` is on it, or on all its block's members."""
        members = self.block.members if self.block else ()
        on_members = bool(members) and all(word in each.qualifiers.memory for each in members)
        return word in self.qualifiers.memory or on_members

    @property
    def is_volatile(self) -> bool:
        """Whether it or a member is `volatile`, or `coherent` at any scope."""
        members = self.block.members if self.block else ()
        words = self.qualifiers.memory.union(*[each.qualifiers.memory for each in members])
        return any(word.endswith(("coherent", "volatile")) for word in words)

    @property
    def is_writable_memory(self) -> bool:
        """Whether it is a storage block, an image or a counter that the shader may write."""
        resource = getattr(innermost(self.type), "resource", None)
        is_memory = self.storage is Storage.BUFFER or resource in (Resource.IMAGE, Resource.COUNTER)
        return is_memory and not self.is_qualified("readonly")

    def __repr__(self) -> str:
        return f"<{self.storage} {self.type} {self.name}>"


@dataclass(slots=True, eq=False)
class Label:
    """Names a Block or a Loop. Copies may share one: an Exit means the nearest around it."""

    name: str


@dataclass(slots=True, eq=False, repr=False)
class Function:
    """`return x` is an assignment to `result` and an Exit from `label`, which names the body."""

    name: str
    parameters: tuple[Variable, ...]
    result: Variable  # Its type is the return type, perhaps void.
    label: Label
    body: Body | None = None  # None while only a prototype has been seen.
    location: Location = NOWHERE
    builtin: bool = False
    traits: frozenset[Trait] = frozenset()  # Only a built-in has any.
    source: str = ""  # The GLSL of a generated built-in, which no catalogue can give back.

    @property
    def componentwise(self) -> bool:
        return Trait.COMPONENTWISE in self.traits

    @property
    def late(self) -> bool:
        return Trait.LATE in self.traits

    @property
    def inputs(self) -> list[Variable]:
        """The parameters that receive a value from the caller: all but the `out` ones."""
        return [each for each in self.parameters if each.direction is not Direction.OUT]

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(str(p.type) for p in self.parameters)})"

    def __repr__(self) -> str:
        return f"<{self.result.type} {self.signature}>"


@dataclass_transform(eq_default=False, frozen_default=True)
def node(kind: type[T]) -> type[T]:
    return dataclass(frozen=True, slots=True, eq=False, repr=False)(kind)


@node
class Constant:
    type: Type
    bits: tuple[int, ...]  # One unsigned word per scalar; a bool is 0 or 1.
    location: Location = NOWHERE
    precision: Precision | None = None  # That of the `const` variables it was folded from.
    source: _Unfolded = None  # What was folded, if any of it is `mediump` or `lowp`.
    # If it depends on specialisation constants: its bits when they all have their default values.
    default: tuple[int, ...] | None = None
    unfolded: _Unfolded = None  # While checking: what was folded, if any of it is left open.
    doubtful: _Unfolded = None  # What was folded, if any of it may be undefined or not finite.

    @property
    def is_relaxed(self) -> bool:
        """Whether its value depends on how many bits `mediump` has."""
        return self.source is not None or self.precision in (Precision.LOW, Precision.MEDIUM)


@node
class Name:
    variable: Variable
    location: Location = NOWHERE

    @property
    def type(self) -> Type:
        return self.variable.type


@node
class Index:
    """An element of an array, a column of a matrix or a component of a vector."""

    type: Type
    base: Expression
    index: Expression
    location: Location = NOWHERE


@node
class Field:
    type: Type
    base: Expression
    member: int
    location: Location = NOWHERE


@node
class Swizzle:
    """Picks scalars from a flat value of any type: `v.zx`, `vec3(x)`, `mat2(m)`."""

    type: Type
    base: Expression
    components: tuple[int, ...]
    location: Location = NOWHERE


@node
class Construct:
    """The scalars of the arguments, end to end. They fill the type exactly."""

    type: Type
    arguments: tuple[Expression, ...]
    location: Location = NOWHERE


@node
class Operation:
    """A row of the op table, applied per component. A scalar argument serves every component.

    The first argument of an atomic is the place that it changes, and that of `array_length` the
    array. `discard` and `barrier` are operations of type void.
    """

    type: Type
    op: Op
    arguments: tuple[Expression, ...]
    location: Location = NOWHERE
    accuracy: Accuracy = FULL


@node
class Equal:
    """Whether two values of one type are equal in every scalar."""

    type: Type
    left: Expression
    right: Expression
    location: Location = NOWHERE
    accuracy: Accuracy = FULL


@node
class Conditional:
    """`c ? a : b`, and so also `&&` and `||`. Only the chosen side is evaluated."""

    type: Type
    condition: Expression
    then: Expression
    otherwise: Expression
    location: Location = NOWHERE


@node
class Call:
    """Arguments have their parameters' types, or for a componentwise function vectors of them.

    The argument for an `out` or `inout` parameter is the Name of a temporary. The front end
    copies to and from what the author wrote there, in a Sequence around the call.
    """

    type: Type
    function: Function
    arguments: tuple[Expression, ...]
    location: Location = NOWHERE
    accuracy: Accuracy = FULL


@node
class Sequence:
    """Runs statements, then yields `value`, or nothing. No Exit leads out of it."""

    body: Body
    value: Expression | None
    location: Location = NOWHERE

    @property
    def type(self) -> Type:
        return self.value.type if self.value else VOID


Expression: TypeAlias = (
    Constant | Name | Index | Field | Swizzle | Construct
    | Operation | Equal | Conditional | Call | Sequence
)  # fmt: skip
_Unfolded: TypeAlias = Expression | None  # Under this name, `walk` does not take it for a child.


@node
class Declare:
    """Starts a temporary's life, again each time it is reached. Without a value it is zero."""

    variable: Variable
    value: Expression | None = None
    location: Location = NOWHERE


@node
class Assign:
    """`target` is a Name under any Index, Field and Swizzle. Its indices are evaluated first."""

    target: Expression
    value: Expression
    location: Location = NOWHERE


@node
class Evaluate:
    value: Expression
    location: Location = NOWHERE


@node
class If:
    condition: Expression
    then: Body
    otherwise: Body = ()
    location: Location = NOWHERE


class Hint(StrEnum):
    UNROLL = "unroll"
    DONT_UNROLL = "dont_unroll"


@node
class Loop:
    """Repeats until an Exit leaves it. `for (; c; step) body` is

        Loop [If (c) {} else {Exit loop}, Block next [body], step]

    where `continue` is an Exit from `next`.
    """

    label: Label
    body: Body
    hint: Hint | None = None
    location: Location = NOWHERE


@node
class Block:
    """Statements that an Exit can cut short: a `switch`, a loop's body, an inlined function."""

    label: Label
    body: Body
    location: Location = NOWHERE


@node
class Exit:
    label: Label
    location: Location = NOWHERE


Statement: TypeAlias = Declare | Assign | Evaluate | If | Loop | Block | Exit
Body: TypeAlias = tuple[Statement, ...]
Node: TypeAlias = Expression | Statement


class SourceFile(NamedTuple):
    """All that is needed to compile one source of a module again."""

    text: str
    file: str
    options: Any  # The front end's options, with the text of the includes that it read.


@dataclass(slots=True, eq=False, repr=False)
class Module:
    """One checked stage, or a library of functions if it has no `main`."""

    file: str
    language: Language
    vulkan: bool = False  # Whether it uses, or was declared to be, Vulkan GLSL.
    # Every global in the order declared, and the built-in variables that are used or redeclared.
    variables: list[Variable] = field(default_factory=list)
    initialisers: Body = ()  # A Declare for each plain global; they run before `main`.
    functions: list[Function] = field(default_factory=list)
    # From `layout(...) in;`, such as {"local_size_x": 8, "early_fragment_tests": None}.
    layout: dict[str, int | None] = field(default_factory=dict)
    # From `layout(...) out;`, such as {"triangle_strip": None, "max_vertices": 3}.
    output_layout: dict[str, int | None] = field(default_factory=dict)
    feedback_strides: dict[int, int] = field(default_factory=dict)  # Each buffer's `xfb_stride`.
    precisions: dict[str, Precision] = field(default_factory=dict)  # Global defaults, by type.
    includes: list[str] = field(default_factory=list)
    sources: list[SourceFile] = field(default_factory=list)
    # The built-ins that it redeclares, each with the members that it keeps if it is a block.
    redeclared: dict[str, tuple[str, ...]] = field(default_factory=dict)
    exact: Module | None = None  # If fast math has rewritten it: the module as it was written.
    # The specialisation constants that are left open (see `formula.py`), and why others are not.
    open_constants: list[Formula] = field(default_factory=list)
    open_local_size: tuple[Formula, ...] = ()
    settled: list[Diagnostic] = field(default_factory=list)

    @property
    def constant_ids(self) -> list[int]:
        """The ids of its specialisation constants, whether they are open or folded."""
        sizes = [self.layout.get(f"local_size_{axis}_id") for axis in "xyz"]
        declared = [variable.qualifiers.layout.get("constant_id") for variable in self.variables]
        return [identity for identity in sizes + declared if identity is not None]

    @property
    def has_open_constants(self) -> bool:
        return bool(self.open_constants or self.open_local_size)

    @property
    def follows_vulkan(self) -> bool:
        """Whether it runs by Vulkan's conventions. Only the option chooses those."""
        return self.language.target_env is TargetEnv.VULKAN

    @property
    def stage(self) -> Stage | None:
        return self.language.stage

    @property
    def version(self) -> int:
        return self.language.version

    @property
    def profile(self) -> str:
        return self.language.written_profile

    @property
    def es(self) -> bool:
        return self.language.es

    @property
    def extensions(self) -> dict[str, str]:
        """The enabled extensions as `#extension` names them, each with its behaviour."""
        return {f"GL_{name}": "enable" for name in sorted(self.language.extensions)}

    @property
    def invariant_all(self) -> bool:
        return self.language.invariant_all

    @property
    def main(self) -> Function | None:
        return next((f for f in self.functions if f.name == "main" and f.body is not None), None)

    @property
    def entry(self) -> Body:
        """The statements that an invocation runs: the initialisers, and then those of `main`."""
        main = self.main
        return (*self.initialisers, *((main and main.body) or ()))

    def vertex_count(self, storage: Storage) -> int | None:
        """The length of its per-vertex inputs or outputs, if its layout has said."""
        if storage is Storage.OUTPUT:
            return self.output_layout.get("vertices")
        if self.stage is not Stage.GEOMETRY:
            return MAX_PATCH_VERTICES
        return next((n for name, n in INPUT_PRIMITIVES.items() if name in self.layout), None)

    @property
    def local_size(self) -> tuple[int, int, int]:
        """The size of a workgroup. That of tessellation control is the patch that it writes."""
        if vertices := self.vertex_count(Storage.OUTPUT):
            return vertices, 1, 1
        x, y, z = (self.layout.get(f"local_size_{axis}") or 1 for axis in "xyz")
        return x, y, z
