"""Constructors (section 5.4). Each becomes a concatenation of scalars, or a selection of them."""

from glslc.frontend.check import bounds, features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import coerce, with_base
from glslc.frontend.check.expressions import cooperative
from glslc.frontend.check.expressions.references import cast, is_reference
from glslc.frontend.check.expressions.selections import swizzle
from glslc.ir.ops import KINDS, float_bits
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import Constant, Construct, Expression, Swizzle
from glslc.ir.types import (
    INT,
    Array,
    CooperativeMatrix,
    Numeric,
    Opaque,
    Reference,
    Resource,
    Struct,
    Type,
    numeric,
)


def construct(cx: Analysis, type: Type, arguments: list[Expression], at: Location) -> Expression:
    if not arguments:
        cx.reject(at, f"the constructor {type}() needs arguments")
    if isinstance(type, Reference) or (isinstance(type, Numeric) and is_reference(*arguments)):
        return cast(cx, type, arguments, at)
    if isinstance(type, Numeric):
        return _numeric(cx, type, arguments, at)
    if isinstance(type, CooperativeMatrix):
        return cooperative.construct(cx, type, arguments, at)
    if isinstance(type, Opaque) and type.resource is Resource.COMBINED and len(arguments) == 2:
        return _combine(cx, type, arguments, at)
    if not isinstance(type, Array | Struct) or places.opaque_in(type):
        note = "the function is called 'texture' in Vulkan" * str(type).startswith("texture")
        cx.reject(at, f"a value of type {type} cannot be constructed", note)
    if isinstance(type, Array):
        cx.require(features.ARRAY_VALUES, at)
    return aggregate(cx, type, arguments, at)


def aggregate(
    cx: Analysis, type: Array | Struct | Numeric, items: list[Expression], at: Location
) -> Expression:
    """A value from exactly one item for each element or member."""
    if isinstance(type, Array):
        element, length = sized_like(type.element, items[0].type), type.length or len(items)
        type = Array(element, length, type.default_length, formula=type.formula)
        if cx.open and type.formula:
            cx.settle(cx.open.read(type.formula, at), "an array whose elements are listed")
    check_count(cx, type, len(items), at)
    if isinstance(type, Struct):
        slots = [(m.type, f"the member '{m.name}' is {{1}}, not {{0}}") for m in type.members]
    else:
        slots = [(type.element, f"each element of {type} is {{1}}, not {{0}}")] * len(items)
    values = [
        coerce(cx, item, wanted, item.location, complaint)
        for item, (wanted, complaint) in zip(items, slots, strict=True)
    ]
    if all(isinstance(value, Constant) for value in values):
        bounds.charge_constant(cx, type, at)
    return fold(Construct(type, tuple(values), at))


def check_count(cx: Analysis, type: Array | Struct | Numeric, count: int, at: Location) -> None:
    wanted = len(type.members) if isinstance(type, Struct) else type.length or count
    if count != wanted:
        cx.reject(at, f"{type} takes {wanted} value{'s' * (wanted > 1)}, not {count}")


def sized_like(type: Type, model: Type) -> Type:
    """`type`, with each size that it leaves out taken from `model`."""
    if isinstance(type, Array) and isinstance(model, Array) and not cooperative.is_matrix(type):
        sized = type if type.length or cooperative.is_matrix(model) else model
        return replace(sized, element=sized_like(type.element, model.element))
    return type


def _numeric(cx: Analysis, type: Numeric, arguments: list[Expression], at: Location) -> Expression:
    first = arguments[0].type
    if len(arguments) == 1 and isinstance(first, Numeric):
        if type.is_matrix and (first.is_matrix or first.is_scalar):
            return _matrix(cx, type, with_base(arguments[0], type.base), at)
        if first.is_scalar:
            return swizzle(type, with_base(arguments[0], type.base), (0,) * type.size, at)
    pieces, missing = [], type.size
    for argument in arguments:
        given, where = argument.type, argument.location
        if not isinstance(given, Numeric):
            cx.reject(where, f"cannot construct {type} from {given}")
        if given.is_matrix and type.is_matrix:
            cx.reject(where, f"a matrix in the constructor of {type} must be the only argument")
        if not missing:
            cx.reject(where, f"too many arguments: {type} is already full")
        count = min(given.size, missing)
        if count < given.size or given.is_matrix:
            argument = swizzle(numeric(given.base, count), argument, tuple(range(count)), where)
        pieces.append(with_base(argument, type.base))
        missing -= count
    if missing:
        cx.reject(at, f"{type} needs {type.size} components, but gets {type.size - missing}")
    if len(pieces) == 1 and pieces[0].type is type:
        return pieces[0]
    return fold(Construct(type, tuple(pieces), at))


def _matrix(cx: Analysis, type: Numeric, source: Expression, at: Location) -> Expression:
    """A scalar fills the diagonal; a matrix is laid over the identity."""
    given = source.type
    assert isinstance(given, Numeric)
    if given.is_matrix:
        cx.require(features.MATRIX_FROM_MATRIX, at)
    zero, one = given.size, given.size + 1 if given.is_matrix else 0

    def pick(column: int, row: int) -> int:
        if column < given.columns and row < given.rows:
            return column * given.rows + row
        return one if column == row else zero

    picks = tuple([pick(c, r) for c in range(type.columns) for r in range(type.rows)])
    if max(picks) >= given.size:
        padding = Constant(numeric(type.base, 2), (0, float_bits(1.0, KINDS[type.base])), at)
        source = fold(Construct(Array(numeric(type.base), given.size + 2), (source, padding), at))
    return swizzle(type, source, picks, at)


def _combine(cx: Analysis, type: Opaque, arguments: list[Expression], at: Location) -> Expression:
    """Build Vulkan's `sampler2D(t, s)` from the handles of a texture and a sampler."""
    cx.require(features.COMBINING, at)
    texture, sampler = (argument.type for argument in arguments)
    wanted = type.name.replace("sampler", "texture").removesuffix("Shadow")
    if cx.host.combine_samplers:  # The texture was declared with a sampler of its own.
        wanted = wanted.replace("texture", "sampler")
    if str(texture) != wanted or not isinstance(texture, Opaque):
        cx.reject(arguments[0].location, f"{type} is made from a {wanted}, not from {texture}")
    if not isinstance(sampler, Opaque) or sampler.resource is not Resource.SAMPLER:
        cx.reject(arguments[1].location, f"{type} needs a sampler here, not {sampler}")
    words = (0, 1, 2, 3) if cx.host.combine_samplers else (0, 1, 6, 7)
    return Swizzle(type, Construct(Array(INT, 8), tuple(arguments), at), words, at)
