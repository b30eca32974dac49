"""The code of `main`, and the vectors in which the scalars of SSA are held.

    %3, %4 = fmul (%a.y, %b.x), (%k, %k)      =>      %5 = OpVectorShuffle %a %b 1 4; OpFMul %5 ...

An operation asks for its operands as lists of scalars, and `gather` makes the vector of each.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

from glslc.ir import ops
from glslc.ir.ops import CONST, KINDS, LOAD, STORE, Kind
from glslc.ir.source import NOWHERE, Location
from glslc.ir.ssa.nodes import Code, Value, values_in
from glslc.ir.types import Base, Numeric, Reference, numeric
from glslc.lowering.for_gpu.plan import Scalars
from glslc.lowering.to_spirv.builder import Section
from glslc.lowering.to_spirv.encoding import Operand, enumerant, integer, string
from glslc.lowering.to_spirv.grammar import numbers
from glslc.lowering.to_spirv.interface import Interface
from glslc.lowering.to_spirv.types import arithmetic_capability

RESIZES = ("f2f", "i2i", "u2u")
# All that a device may do with a narrow type if it only has the capability to store it.
_MOVES = ("Load", "Store", "FConvert", "SConvert", "UConvert")


class Result(NamedTuple):
    """The id of a scalar, a vector or a matrix that an instruction has made, with its type."""

    id: int
    type: Numeric


class Home(NamedTuple):
    """Where a scalar of SSA is: a component of some result."""

    holder: Result
    component: int


Argument: TypeAlias = Result | Operand


def base_of(kind: Kind, like: Base | None = None) -> Base:
    """The scalar type for values of a kind. An integer is unsigned unless `like` is signed."""
    bases = _BASES[kind]
    return bases[0] if like and like.is_signed else bases[-1]


_BASES = {kind: [base for base in Base if KINDS[base] is kind] for kind in Kind}


class Body:
    """Appends instructions to `main`, and records the home of each scalar that they compute."""

    def __init__(self, interface: Interface, code: Code) -> None:
        self.interface = interface
        self.builder = interface.builder
        self.types = interface.types
        self.homes: dict[Value, Home] = {}
        # Loads a value that has no statement in the plan. `flow` gives it that of `Memories`.
        self.load_in_place: Callable[[Value], Home] = self.homes.__getitem__
        self.label = 0  # The block that is being written, or 0 where control cannot reach.
        self.only_stored = _only_stored(code)
        self._known: dict[tuple[object, ...], int] = {}  # The ids that `once` may give again.
        self._line = NOWHERE[:2]

    # Instructions.

    def start(self, label: int) -> None:
        """Begin a block."""
        self.label = self.builder.define(Section.CODE, "Label", 0, result=label)
        self._line = NOWHERE[:2]

    def at(self, location: Location) -> None:
        """Say which source the next instructions come from."""
        self.builder.location = location
        if self.builder.environment.lines and location.line and location[:2] != self._line:
            self._line, place = location[:2], map(integer, (location.line, location.column))
            self.emit("Line", self.builder.file(location.file), *place)

    def emit(self, name: str, *arguments: Argument) -> None:
        """Add an instruction that has no result."""
        self.builder.add(Section.CODE, name, *self._operands(name, arguments))

    def define(self, name: str, type: int, *arguments: Argument) -> int:
        """Add an instruction of the core or of GLSL's extended set, and return its result's id."""
        operands, builder = self._operands(name, arguments), self.builder
        if name in numbers("GLSL.std.450"):
            imported = string("GLSL.std.450")
            library = builder.unique("ExtInstImport", 0, imported, section=Section.IMPORTS)
            name, operands = "ExtInst", [library, enumerant("GLSL.std.450", name), *operands]
        return builder.define(Section.CODE, name, type, *operands)

    def compute(self, name: str, type: Numeric, *arguments: Argument) -> Result:
        """Like `define`, for a result that is a scalar, a vector or a matrix."""
        if type.base.width < 32 and name not in _MOVES:
            self.builder.require(arithmetic_capability(type.base))
        return Result(self.define(name, self.types.of(type), *arguments), type)

    def reuse(self, name: str, type: Numeric, *arguments: Argument) -> Result:
        """Like `compute`, unless the same instruction has been written and is still in scope."""
        key = name, type, *arguments
        return Result(self.once(key, lambda: self.compute(name, type, *arguments).id), type)

    def once(self, key: tuple[object, ...], make: Callable[[], int]) -> int:
        """The id that `make` gave for this key, if that is still in scope, or else a new one."""
        if key not in self._known:
            self._known[key] = make()
        return self._known[key]

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is made inside does not dominate what follows, so it is forgotten."""
        known = len(self._known)
        yield
        for _ in range(len(self._known) - known):
            self._known.popitem()

    def _operands(self, name: str, arguments: Sequence[Argument]) -> list[Operand]:
        for each in arguments:
            if isinstance(each, Result) and each.type.base.width < 32 and name not in _MOVES:
                self.builder.require(arithmetic_capability(each.type.base))
        return [each.id if isinstance(each, Result) else each for each in arguments]

    # Scalars and vectors.

    def hold(
        self, values: Scalars, holder: Result, components: Sequence[int] | None = None
    ) -> None:
        """Record that these scalars are the components of `holder`: by default, its first ones."""
        for value, component in zip(values, components or range(len(values)), strict=True):
            self.homes[value] = Home(holder, component)

    def home(self, value: Value) -> Home:
        return self.homes.get(value) or self.load_in_place(value)

    def constant(self, type: Numeric, *bits: int) -> Result:
        """A constant. One value serves for every component."""
        if isinstance(type, Reference):
            return self.cast(self.constant(numeric(type.base), *bits), type)
        return Result(self.types.constant(type, bits * (type.size // len(bits))), type)

    def natural_type(self, values: Scalars, like: Base | None = None) -> Numeric:
        """The type that takes the least conversion: integers keep the sign that they have."""
        for value in values:
            if value.op is not CONST:
                like = self.home(value).holder.type.base
                break
        return numeric(base_of(values[0].type, like), len(values))

    def gather(self, values: Scalars, type: Numeric | None = None) -> Result:
        """These scalars as one value. The type may be wider than they are, or of another sign."""
        type = type or self.natural_type(values)
        homes = [None if value.op is CONST else self.home(value) for value in values]
        whole = homes[0] and homes[0].holder  # They may be all of it, in order.
        is_whole = whole and homes == [(whole, n) for n in range(whole.type.size)]
        is_narrow = KINDS[type.base] in self.only_stored
        if whole and is_whole and whole.type is type:
            return whole
        if whole and is_whole and not (is_narrow or type.is_matrix or whole.type.is_matrix):
            return self.cast(whole, type)
        if type.is_matrix and any(homes):
            starts = range(0, type.size, type.rows)
            columns = [self.gather(values[n : n + type.rows], type.element) for n in starts]
            return self.reuse("CompositeConstruct", type, *columns)
        if is_narrow:
            wide = Base.FLOAT if type.base.is_float else Base.UINT
            return self.cast(self.gather(values, type.with_base(wide)), type)
        if not any(homes):
            return self.constant(type, *[_bits(value, type.base) for value in values])
        return self._assemble(values, homes, type)

    def _assemble(self, values: Scalars, homes: list[Home | None], type: Numeric) -> Result:
        """Make a scalar or a vector from the parts of others, and from constants."""
        base, parts = type.base, []
        for value, home in zip(values, homes, strict=True):
            holder, component = home or (self.constant(numeric(base), _bits(value, base)), 0)
            if holder.type.is_matrix:
                column, component = divmod(component, holder.type.rows)
                holder = self.reuse(
                    "CompositeExtract", holder.type.element, holder, integer(column)
                )
            parts.append(Home(self.cast(holder, holder.type.with_base(base)), component))
        holders = list(dict.fromkeys(part.holder for part in parts))
        if len(parts) > 1 and len(holders) <= 2 and all(each.type.is_vector for each in holders):
            first, last = holders[0], holders[-1]
            picks = [n if holder == first else first.type.size + n for holder, n in parts]
            if picks == list(range(first.type.size)):
                return first
            return self.reuse("VectorShuffle", type, first, last, *map(integer, picks))
        pieces = []
        while parts:
            holder, component = parts[0]
            if parts[: holder.type.size] != [(holder, n) for n in range(holder.type.size)]:
                holder = self.reuse("CompositeExtract", numeric(base), holder, integer(component))
            pieces.append(holder)
            del parts[: holder.type.size]
        if len(pieces) == 1:
            return self.cast(pieces[0], type)
        return self.reuse("CompositeConstruct", type, *pieces)

    def cast(self, value: Result, type: Numeric) -> Result:
        """Change the sign or the width of a value, or go between a reference and its address."""
        if value.type is type:
            return value
        old, new = value.type.base, type.base
        if isinstance(type, Reference) != isinstance(value.type, Reference):
            name = "ConvertUToPtr" if isinstance(type, Reference) else "ConvertPtrToU"
        elif old.width == new.width:
            name = "Bitcast"
        else:
            name = "FConvert" if new.is_float else "SConvert" if new.is_signed else "UConvert"
        return self.reuse(name, type, value)


def _bits(constant: Value, base: Base) -> int:
    """The bits of a constant once it has the width of `base`."""
    if constant.type is KINDS[base]:
        return constant.constant_bits
    op = ops.OPS["f2f" if base.is_float else "i2i" if base.is_signed else "u2u"]
    return ops.fold(op, (KINDS[base], constant.type), constant.constant_bits)


def _only_stored(code: Code) -> set[Kind]:
    """The narrow types that are only loaded, stored and resized, which more devices can do."""
    found = {Kind.F16, Kind.I16, Kind.I8}
    for value in values_in(code.body):
        if value.op not in (LOAD, STORE) and value.op.name not in RESIZES:
            found -= {value.type, *[operand.type for operand in value.operands]}
    return found
