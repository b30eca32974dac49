"""The state of one run of the checker, and how it reports and recovers from errors.

`error` records a mistake that leaves the meaning clear. `reject` also abandons the construct, up
to the nearest `recovering()`: a statement or a declarator. No tree is ever built from a wrong
operand, so one mistake gives one message.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from glslc.frontend.check.features import LOCAL_PROTOTYPES, Feature
from glslc.frontend.check.scopes import BlockMember, Marker, Scopes, Symbol
from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.extension_scopes import ExtensionScopes
from glslc.frontend.host_options import HostOptions
from glslc.frontend.library.bodies import Bodies
from glslc.frontend.syntax.nodes import Declaration
from glslc.ir.builtin_variables import is_reserved
from glslc.ir.limits import NESTING_DEPTH
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.records import dataclass, field
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Expression, Function, Label, Module, Variable
from glslc.ir.types import Reference, Struct, Type
from glslc.ir.versions import Language, TargetEnv

if TYPE_CHECKING:
    from glslc.frontend.check.open_constants import OpenConstants

LayoutValues: TypeAlias = dict[str, int | None]
Specialisation: TypeAlias = Mapping[int | str, bool | int | float]


class Rejected(Exception):
    """Abandons a construct whose error has been recorded."""


def recovering() -> suppress:
    return suppress(Rejected)


@dataclass(slots=True)
class Frame:
    """The function being checked, and where its jumps lead."""

    function: Function
    breaks: list[Label] = field(default_factory=list)
    continues: list[Label] = field(default_factory=list)
    exited: set[Label] = field(default_factory=set)
    calls: dict[Function, Location] = field(default_factory=dict)


@dataclass(slots=True)
class SubroutineType:
    signature: Function
    chooser: Function  # It takes an index and then the arguments, and calls one of `functions`.
    functions: list[Function] = field(default_factory=list)


@dataclass(slots=True)
class Analysis:
    """Everything that the checker knows about one file so far. It is always named `cx`."""

    language: Language
    diagnostics: Diagnostics
    module: Module
    bodies: Bodies  # Builds the calls of built-in functions.
    constants: Specialisation = field(default_factory=dict)
    declarations: Sequence[Declaration] = ()  # Of the whole file, for the sake of messages.
    extension_scopes: ExtensionScopes = field(default_factory=ExtensionScopes)
    subgroup_size: int = 32  # How many invocations share a cooperative matrix.
    open: "OpenConstants | None" = None  # Unless all specialisation constants are folded.
    host: HostOptions = field(default_factory=HostOptions)
    private: bool = False  # Checking the built-in library, which may name primitives.

    symbols: Scopes[Symbol] = field(default_factory=Scopes)
    precisions: Scopes[Precision] = field(default_factory=Scopes)
    functions: dict[str, list[Function]] = field(default_factory=dict)
    signatures: dict[tuple[str | Type, ...], Function] = field(default_factory=dict)
    blocks: set[tuple[Storage, str]] = field(default_factory=set)
    referents: dict[str, Variable] = field(default_factory=dict)  # By the name of the block.
    frames: list[Frame] = field(default_factory=list)  # One for each definition so far.
    subroutine_types: dict[str, SubroutineType] = field(default_factory=dict)
    subroutine_uniforms: dict[Variable, SubroutineType] = field(default_factory=dict)
    subroutines: dict[Function, int | None] = field(default_factory=dict)  # With any given index.
    fetched: list[Variable] = field(default_factory=list)  # The outputs declared `inout`.

    builtins: dict[str, Variable] = field(default_factory=dict)
    withdrawn: set[str] = field(default_factory=set)  # Left out of a redeclared gl_PerVertex.
    block_layouts: dict[Storage, LayoutValues] = field(default_factory=dict)
    constant_ids: dict[int, Variable] = field(default_factory=dict)
    local_size: LayoutValues | None = None  # As declared, before any specialisation.
    constant_bytes: int = 0  # Of the arrays and structs that have been folded.
    depth: int = 0  # How many loops and first arms of an `if` are around this point.
    counter_offsets: dict[int, int] = field(default_factory=dict)  # The next one, by binding.
    stream: int = 0  # The default for a geometry shader's outputs.
    # Transform feedback: the default buffer, and the bytes that are taken in each buffer.
    feedback_buffer: int = 0
    feedback_outputs: dict[int, dict[range, str]] = field(default_factory=dict)

    first_matrix: Location | None = None  # Where a cooperative matrix is first named.
    has_precise: bool = False  # Whether anything is declared `precise`.
    has_precision: bool = False  # Whether any declaration has a precision.
    used: set[Variable] = field(default_factory=set)
    written: dict[Variable, Location] = field(default_factory=dict)
    read_only: set[Variable] = field(default_factory=set)  # `const`, but not known yet.
    # For each folded array or struct, where it is in a `const` variable.
    origins: dict[Expression, Expression] = field(default_factory=dict)
    # The length that each array with no size needs so far; a block's member by its position.
    extents: dict[tuple[Variable, int | None], int] = field(default_factory=dict)

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    @property
    def strictly_opengl(self) -> bool:
        return self.language.target_env is TargetEnv.OPENGL

    @property
    def functions_stand_apart(self) -> bool:
        """Whether a function and a variable may share a name."""
        return self.language.version == LOCAL_PROTOTYPES

    def error(self, location: Location, message: str, note: str = "") -> None:
        self.diagnostics.error(location, message, note)

    def reject(self, location: Location, message: str, note: str = "") -> NoReturn:
        self.error(location, message, note)
        raise Rejected

    def has(self, feature: Feature) -> bool:
        return self.language.has(feature.availability)

    def lacks(self, feature: Feature) -> str:
        return f"{feature.name} {self.language.lacks(feature.availability)}"

    def require(self, feature: Feature, location: Location, note: str = "") -> None:
        if not self.has(feature):
            self.error(location, self.lacks(feature), note)
        elif feature.availability.only is TargetEnv.VULKAN and not self.strictly_opengl:
            self.module.vulkan = True
        if self.extension_scopes:
            self.extension_scopes.check(*feature, self.language, location, self.diagnostics)

    def tolerate(self, feature: Feature, location: Location) -> None:
        """Like `require`, but only a warning unless the user named a target environment."""
        if not self.has(feature):
            self.diagnostics.tolerate(location, self.lacks(feature))

    def settle(self, value: Expression, use: str) -> None:
        """Say that `use` needs the value of a constant now, so that it cannot be left open."""
        if self.open:
            self.open.settle(value, use)

    @contextmanager
    def scope(self) -> Iterator[None]:
        with self.symbols.nested(), self.precisions.nested():
            yield

    @contextmanager
    def governed(self, at: Location) -> Iterator[None]:
        """Count one more level of `if` or loop, with or without braces, against the limit."""
        if self.depth == NESTING_DEPTH:
            self.diagnostics.fatal(at, f"blocks are nested past the limit of {NESTING_DEPTH}")
        self.depth += 1
        yield
        self.depth -= 1

    def check_name(self, name: str, location: Location) -> None:
        if is_reserved(name):
            self.error(location, f"'{name}' is reserved: names that start with gl_ are built in")

    def declare(self, name: str, symbol: Symbol, location: Location) -> None:
        """Give a name its meaning in the innermost scope, unless it has one there."""
        self.check_name(name, location)
        earlier = self.symbols.find_innermost(name)
        has_variable = isinstance(earlier, Variable) or isinstance(symbol, Variable)
        if earlier is None or earlier is Marker.BROKEN:
            self.symbols.bind(name, symbol)
        elif has_variable and Marker.FUNCTION in (earlier, symbol) and self.functions_stand_apart:
            self.symbols.bind(name, symbol if earlier is Marker.FUNCTION else earlier)
        elif earlier is not symbol:
            self.error(location, f"'{name}' is already declared in this scope", _earlier(earlier))
            self.symbols.bind(name, Marker.BROKEN)


def _earlier(symbol: Symbol) -> str:
    match symbol:
        case Variable():
            return f"the first declaration is at {symbol.location}"
        case BlockMember(block):
            return f"it is a member of the block {block.interface_name}, at {block.location}"
        case Struct():
            return "it is the name of a struct"
        case Reference():
            return "it is the name of a reference type"
    return f"it is the name of a {symbol.value}"
