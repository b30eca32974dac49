"""Selecting a part of a value: indices, members, swizzles, and `length()` (5.5 to 5.7)."""

from glslc.frontend.check import builtins, features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import operation, scalar, with_base
from glslc.frontend.check.expressions import references
from glslc.frontend.check.expressions.operators import effects
from glslc.frontend.check.storage_only import require_arithmetic
from glslc.frontend.diagnostics import suggest
from glslc.ir.accuracy import Accuracy
from glslc.ir.ops import KINDS, OPS, bits_signed
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.stage import Stage
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Constant,
    Expression,
    Field,
    Index,
    Name,
    Operation,
    Sequence,
    Swizzle,
)
from glslc.ir.tree.walk import root
from glslc.ir.types import (
    INT,
    Array,
    Base,
    CooperativeMatrix,
    Numeric,
    Opaque,
    Reference,
    Resource,
    Struct,
    Type,
    innermost,
    is_integer,
    numeric,
)

_COMPONENT_SETS = ("xyzw", "rgba", "stpq")
# The length given to `uniform sampler2D textures[];` when a variable indexes it.
DESCRIPTOR_ARRAY_LENGTH = 16


def integer_value(constant: Constant) -> int:
    base = constant.type.bases[0]
    return bits_signed(constant.bits[0], KINDS[base]) if base.is_signed else constant.bits[0]


def _as_index(value: Expression) -> Expression:
    """An integer as 32 bits. A 64-bit one saturates, so that if out of range it stays so."""
    base, at = value.type.bases[0], value.location
    if base is Base.INT64:
        value = operation(value.type, "imax", at, value, scalar(base, -(2**31), at))
        value = operation(value.type, "imin", at, value, scalar(base, 2**31 - 1, at))
    elif base is Base.UINT64:
        value = operation(value.type, "umin", at, value, scalar(base, 2**32 - 1, at))
    return with_base(value, Base.INT if base.is_signed else Base.UINT)


def index(cx: Analysis, base: Expression, subscript: Expression, at: Location) -> Expression:
    type = base.type
    if isinstance(type, Reference):
        return references.arithmetic(cx, "+", base, subscript, at)
    if not isinstance(type, Array | Numeric) or (isinstance(type, Numeric) and type.is_scalar):
        cx.reject(at, f"cannot index {places.describe(base)}, which is of type {type}")
    if not is_integer(subscript.type):
        note = "convert it with int(...)" if isinstance(subscript.type, Numeric) else ""
        cx.reject(subscript.location, f"an index must be an integer, not {subscript.type}", note)
    if isinstance(type, Array) and type.is_empty:
        past_the_end = Sequence(effects(subscript), Constant(INT, (1,), at), at)
        return Index(type.element, base, past_the_end, at)
    if not isinstance(subscript, Constant):
        if isinstance(type, Array) and not cx.private:
            _check_variable_index(cx, base, type, subscript.location)
        elif isinstance(type, Numeric):
            require_arithmetic(cx, "a variable index into", type, at)
        return Index(type.element, cx.origins.get(base, base), _as_index(subscript), at)
    position = integer_value(subscript)
    length = type.length or builtins.largest_length(base)
    if position < 0 or (length is not None and position >= length):
        is_open = isinstance(type, Array) and type.default_length
        if subscript.default or is_open or (isinstance(type, CooperativeMatrix) and position >= 0):
            # Other specialisation constants, or a smaller subgroup, may bring it into range.
            # A guard may also skip it.
            return _fold_part(cx, Index(type.element, base, _as_index(subscript), at))
        note = f"its indices go from 0 to {length - 1}" if length else ""
        cx.reject(at, f"index {position} is out of range for {type}", note)
    if type.length is None:
        _extend(cx, base, position + 1)
        if not _is_runtime_sized(base):
            cx.settle(subscript, "an index that gives an array its size")
    return _fold_part(cx, Index(type.element, base, _as_index(subscript), at))


def _is_runtime_sized(array: Expression) -> bool:
    """Whether an array with no size is the last member of a buffer block."""
    variable = root(array)
    if not (variable and variable.block and variable.storage is Storage.BUFFER):
        return False
    return isinstance(array, Field) and array.member == len(variable.block.members) - 1


def _extend(cx: Analysis, array: Expression, length: int) -> None:
    """Note that an array with no size has at least this many elements."""
    if (variable := root(array)) and not _is_runtime_sized(array):
        key = variable, array.member if isinstance(array, Field) else None
        cx.extents[key] = max(length, cx.extents.get(key, 0))


def _check_variable_index(cx: Analysis, array: Expression, type: Array, at: Location) -> None:
    variable, element = root(array), innermost(type)
    storage, is_builtin = (variable.storage, variable.builtin) if variable else (None, False)
    is_block = isinstance(element, Struct) and element.is_block
    if isinstance(array, Name) and array.variable.per_vertex:
        if type.length is None and storage is Storage.INPUT:
            message = f"{places.describe(array)} has no size yet, so its index must be constant"
            cx.reject(at, message, "declare the primitive first, as in 'layout(triangles) in;'")
    elif type.length is None and not _is_runtime_sized(array):
        if not (is_block or isinstance(element, Opaque)) or not cx.has(features.DESCRIPTOR_ARRAYS):
            message = f"{places.describe(array)} has no size, so its index must be constant"
            cx.reject(at, message, "declare it with a size first")
        _extend(cx, array, DESCRIPTOR_ARRAY_LENGTH)
    elif isinstance(element, Opaque) and element.resource is Resource.IMAGE:
        cx.require(features.IMAGE_INDEXING, at)
    elif isinstance(element, Opaque) and element.resource is not Resource.COUNTER:
        if cx.language.version >= features.EARLY_SAMPLER_INDEXING[cx.language.es]:
            cx.require(features.SAMPLER_INDEXING, at)
    elif is_block and storage is Storage.UNIFORM:
        cx.require(features.UNIFORM_BLOCK_INDEXING, at)
    elif is_block and storage is Storage.BUFFER:
        cx.require(features.BUFFER_BLOCK_INDEXING, at)
    elif storage is Storage.OUTPUT and cx.language.stage is Stage.FRAGMENT and not is_builtin:
        cx.require(features.OUTPUT_INDEXING, at)


def field(cx: Analysis, base: Expression, name: str, at: Location) -> Expression:
    if references.is_reference(base):
        base = references.dereference(cx, base, at)
    type = base.type
    if isinstance(type, Struct):
        return _member(cx, base, type, name, at)
    if name == "length":
        note = "length(v) is a vector's magnitude" if isinstance(type, Numeric) else ""
        cx.reject(at, "length is a method: write .length()", note)
    if not isinstance(type, Numeric) or type.is_matrix:
        note = "pick an element with [...] first" if isinstance(type, Array | Numeric) else ""
        cx.reject(at, f"{type} has no member '{name}'", note)
    letters = next((letters for letters in _COMPONENT_SETS if name[0] in letters), "")
    components = tuple([letters.find(letter) for letter in name])
    if -1 in components:
        note = "a swizzle takes all its letters from one of xyzw, rgba and stpq"
        cx.reject(at, f"{type} has no member '{name}'", note)
    if max(components) >= type.rows:
        cx.reject(at, f"{type} has no component '{letters[max(components)]}'")
    if len(components) > 4:
        cx.reject(at, f"the swizzle '{name}' has more than four components")
    if len(components) > 1:
        require_arithmetic(cx, "a swizzle of", type, at)
    if type.is_scalar:
        cx.require(features.SCALAR_SWIZZLE, at)
    return swizzle(numeric(type.base, len(components)), base, components, at)


def _member(cx: Analysis, base: Expression, type: Struct, name: str, at: Location) -> Expression:
    position = type.positions.get(name)
    if position is None:
        cx.reject(at, f"{type} has no member '{name}'", suggest(name, type.positions))
    return _fold_part(cx, Field(type.members[position].type, base, position, at))


def _fold_part(cx: Analysis, part: Index | Field) -> Expression:
    """Fold a part of a constant, and record its origin in case a variable index follows."""
    folded = fold(part)
    if part.base in cx.origins and not isinstance(part.type, Numeric):
        cx.origins[folded] = replace(part, base=cx.origins[part.base])
    return folded


def swizzle(type: Type, base: Expression, components: tuple[int, ...], at: Location) -> Expression:
    if isinstance(base, Swizzle):
        components = tuple([base.components[i] for i in components])
        base = base.base
    if type is base.type and components == tuple(range(type.size)):
        return base
    return fold(Swizzle(type, base, components, at))


def length(cx: Analysis, base: Expression, at: Location) -> Expression:
    type = base.type
    if not isinstance(type, Array | Numeric) or (isinstance(type, Numeric) and type.is_scalar):
        cx.reject(at, f"{type} has no length(): it is for arrays, vectors and matrices")
    cx.require(features.ARRAY_LENGTH if isinstance(type, Array) else features.VECTOR_LENGTH, at)
    if type.length is None:
        if (variable := root(base)) and variable.is_referent:
            cx.reject(at, f"{places.describe(base)} has no length(): a reference has no size")
        if isinstance(base, Name) and base.variable.per_vertex:
            cx.reject(at, f"{places.describe(base)} has no length() until a layout gives it one")
        if not _is_runtime_sized(base):
            cx.require(features.IMPLICIT_LENGTH, at)
        return Operation(INT, OPS["array_length"], (base,), at, Accuracy(Precision.HIGH))
    result = Constant(INT, (type.length,), at)
    if isinstance(type, Array) and type.default_length:
        bits = (0 if type.is_empty else type.length,)
        result = Constant(INT, bits, at, default=bits if type.is_empty else (type.default_length,))
        if cx.open and type.formula:
            unfolded = with_base(cx.open.read(type.formula, at), Base.INT)
            result = replace(result, unfolded=unfolded)
    # Section 4.1.9: the array is not evaluated, but its side effects are kept.
    if isinstance(base, Name) or not places.has_effects(base):
        return result
    return Sequence(effects(base), result, at)
