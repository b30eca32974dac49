"""The types, constructors and functions of GL_KHR_cooperative_matrix.

A cooperative matrix is the array of the components that one invocation holds, so the rest of the
compiler needs no rules for it. `library.cooperative` writes the code that moves them between lanes.
"""

from collections.abc import Callable
from math import prod

from glslc.frontend.check import builtins, features, places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.conversions import coerce, operation, with_base
from glslc.frontend.library import cooperative as library
from glslc.frontend.library.cooperative import Transfer
from glslc.frontend.syntax import nodes as syntax
from glslc.ir import limits
from glslc.ir.memory_model import Scope
from glslc.ir.qualifiers import PRIVATE, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Conditional,
    Constant,
    Construct,
    Expression,
    If,
    Index,
    Name,
    Sequence,
    Statement,
    Swizzle,
)
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import root
from glslc.ir.types import (
    BOOL,
    INT,
    UINT,
    Array,
    Base,
    CooperativeMatrix,
    MatrixUse,
    Numeric,
    Type,
    parts,
)

_SATURATING = 0x10
_LAYOUTS = "gl_CooperativeMatrixLayoutRowMajor or gl_CooperativeMatrixLayoutColumnMajor"


def is_matrix(type: Type) -> bool:
    return isinstance(type, CooperativeMatrix)


def matrix_in(type: Type) -> bool:
    return any(map(is_matrix, parts(type)))


def check_module(cx: Analysis) -> None:
    """Matrices live in private variables, and every lane must be there to hold its part."""
    _record_extensions(cx)
    if cx.first_matrix is None:
        return
    for variable in cx.module.variables:
        if variable.storage not in PRIVATE and matrix_in(variable.type):
            message = f"'{variable.interface_name}' cannot hold a coopmat"
            cx.error(variable.location, message, "use coopMatLoad and coopMatStore on an array")
    size = prod(cx.module.local_size)
    if cx.language.stage and not cx.module.open_local_size and size % cx.subgroup_size:
        message = f"a coopmat needs whole subgroups of {cx.subgroup_size} invocations"
        note = "make the workgroup a multiple of that, or choose another --subgroup-size"
        cx.diagnostics.warning(cx.first_matrix, f"{message}, but the workgroup has {size}", note)


def _record_extensions(cx: Analysis, *used: str) -> None:
    """A module lists the extensions that its tree needs, and that has shuffles but no matrices."""
    extensions = cx.module.language.extensions.union(used) - {"KHR_cooperative_matrix"}
    cx.module.language = cx.module.language._replace(extensions=extensions)


def matrix_type(
    cx: Analysis, component: Type, scope: int, rows: int, columns: int, use: int, at: Location
) -> CooperativeMatrix:
    """The type with these parameters."""
    if not isinstance(component, Numeric) or not component.is_scalar or component is BOOL:
        cx.reject(at, f"the components of a coopmat must be numbers, not {component}")
    if scope != Scope.SUBGROUP:
        cx.reject(at, "not supported: a coopmat whose scope is not gl_ScopeSubgroup")
    if not 0 < min(rows, columns) <= max(rows, columns) <= limits.COOPERATIVE_MATRIX_SIDE:
        message = f"a coopmat has from 1 to {limits.COOPERATIVE_MATRIX_SIDE} rows and columns"
        cx.reject(at, f"{message}, not {rows} by {columns}")
    if use not in tuple(MatrixUse):
        cx.reject(at, f"the use of a coopmat must be one of {', '.join(map(str, MatrixUse))}")
    if cx.language.stage and not cx.language.stage.has_workgroups:
        cx.reject(at, f"not supported: a coopmat in a {cx.language.stage.noun} shader")
    cx.first_matrix = cx.first_matrix or at
    lanes = cx.subgroup_size
    share = -(-rows * columns // lanes)
    return CooperativeMatrix(
        element=component, length=share, rows=rows, columns=columns, use=MatrixUse(use), lanes=lanes
    )


def construct(
    cx: Analysis, type: CooperativeMatrix, arguments: list[Expression], at: Location
) -> Expression:
    """Fill a matrix with one scalar, or convert another of the same shape and use."""
    source, given = arguments[0], arguments[0].type
    if len(arguments) > 1:
        cx.reject(at, "a coopmat is constructed from one scalar or one other coopmat")
    if isinstance(given, Numeric) and given.is_scalar:
        return fold(Swizzle(type, with_base(source, type.base), (0,) * type.size, at))
    if not isinstance(given, CooperativeMatrix) or replace(given, element=type.element) != type:
        cx.reject(source.location, f"cannot construct {type} from {given}")
    return with_base(source, type.base)


def is_function(cx: Analysis, name: str) -> bool:
    return name in _FUNCTIONS and name not in cx.functions and cx.has(features.COOPERATIVE_MATRIX)


def call(cx: Analysis, node: syntax.Call, arguments: list[Expression]) -> Expression:
    """Check a call of one of the extension's functions, and build its tree."""
    name = node.callee.name
    build, counts = _FUNCTIONS[name]
    if len(arguments) not in counts:
        wanted = " or ".join(map(str, counts))
        cx.reject(node.location, f"'{name}' takes {wanted} arguments, not {len(arguments)}")
    for value in arguments[2:]:
        places.check_readable(cx, value, value.location)
    return build(cx, node, arguments)


def _invoke(
    cx: Analysis, source: str, type: Type, at: Location, *arguments: Expression, late: bool = True
) -> Call:
    """Call a function that the library has written. It gets the lane's number first."""
    function = cx.bodies.written(source, frozenset([Trait.GENERATED, *[Trait.LATE] * late]))
    _record_extensions(cx, *library.extensions(source))
    return Call(type, function, (_lane(cx, at), *arguments), at)


def _lane(cx: Analysis, at: Location) -> Expression:
    """Emitted code may run on a larger subgroup. There, further lanes mirror the first ones."""
    size = Constant(UINT, (cx.subgroup_size,), at)
    return operation(UINT, "umod", at, _invocation(cx, at), size)


def _invocation(cx: Analysis, at: Location) -> Expression:
    variable = builtins.find(cx, "gl_SubgroupInvocationID", at)
    assert variable
    return Name(variable, at)


def _matrix(cx: Analysis, node: syntax.Call, position: int, value: Expression) -> CooperativeMatrix:
    if not isinstance(value.type, CooperativeMatrix):
        subject = f"argument {position + 1} of '{node.callee.name}'"
        cx.reject(value.location, f"{subject} must be a coopmat, not {value.type}")
    return value.type


def _choice(cx: Analysis, value: Expression, choices: tuple[int, int], complaint: str) -> bool:
    """Whether a constant argument is the second of its two possible values."""
    is_integer = value.type in (INT, UINT)
    if not (is_integer and isinstance(value, Constant) and value.bits[0] in choices):
        cx.reject(value.location, complaint)
    cx.settle(value, "an operation on a coopmat")
    return value.bits[0] == choices[1]


def _multiply_add(cx: Analysis, node: syntax.Call, arguments: list[Expression]) -> Expression:
    at, matrices = node.location, arguments[:3]
    a, b, c = [_matrix(cx, node, position, value) for position, value in enumerate(matrices)]
    for use, type, value in zip(MatrixUse, (a, b, c), matrices, strict=True):
        if type.use is not use:
            message = f"argument {use + 1} of 'coopMatMulAdd' must have {use}, not {type.use}"
            cx.reject(value.location, message)
    if (a.rows, a.columns, b.columns) != (c.rows, b.rows, c.columns):
        sizes = [f"{type.rows} by {type.columns}" for type in (a, b, c)]
        cx.reject(at, "cannot multiply a {} matrix by a {} one and add a {} one".format(*sizes))
    if c.base.is_integer and (a.base.is_float or b.base.is_float):
        cx.reject(at, f"cannot add a product of floats to a matrix of {c.base}")
    complaint = "the operands must be the constant gl_MatrixOperandsSaturatingAccumulation, or 0"
    saturates = any(_choice(cx, flags, (0, _SATURATING), complaint) for flags in arguments[3:])
    if saturates and (c.base.is_float or c.base.width == 64):
        cx.reject(at, f"not supported: saturating accumulation in {c.base}")
    return _invoke(cx, library.product(a, b, c, saturates), c, at, *matrices)


def _locate(
    cx: Analysis, node: syntax.Call, arguments: list[Expression], body: list[Statement]
) -> tuple[Transfer, list[Expression]]:
    """Describe a load or a store, and give the place of each scalar that a lane moves."""
    matrix, array, element, stride, layout = arguments
    name, at, variable = node.callee.name, node.location, root(array)
    type = _matrix(cx, node, 0, matrix)
    item = array.type.element if isinstance(array.type, Array) else None
    is_memory = variable and variable.storage in (Storage.BUFFER, Storage.SHARED)
    if not is_memory or not isinstance(item, Numeric) or item.is_matrix or item.base is Base.BOOL:
        wanted = "a buffer or shared array of numbers or vectors"
        cx.reject(array.location, f"argument 2 of '{name}' must be {wanted}")
    complaint = f"the element and the stride of '{name}' must be {{1}}, not {{0}}"
    numbers = [coerce(cx, value, UINT, value.location, complaint) for value in (element, stride)]
    column_major = _choice(cx, layout, (0, 1), f"the layout must be the constant {_LAYOUTS}")
    transfer, array = Transfer(type, item, column_major), places.pin(array, body)
    source, count = library.addresses(transfer), 2 * transfer.share
    found = _invoke(cx, source, Array(UINT, count), at, *numbers, late=False)
    addresses = _components(places.hold(found, body), UINT)
    scalars: list[Expression] = [Index(item, array, index, at) for index in addresses[::2]]
    if item.is_vector:
        pairs = zip(scalars, addresses[1::2], strict=True)
        scalars = [Index(item.element, vector, component, at) for vector, component in pairs]
    return transfer, scalars


def _components(array: Expression, type: Numeric) -> list[Expression]:
    at = array.location
    return [Index(type, array, Constant(INT, (n,), at), at) for n in range(array.type.size)]


def _has_last(cx: Analysis, transfer: Transfer, at: Location) -> Expression | None:
    """Whether this lane has a last scalar to move, or None if all lanes do."""
    filled = transfer.scalars % transfer.matrix.lanes
    return (
        operation(BOOL, "ult", at, _lane(cx, at), Constant(UINT, (filled,), at)) if filled else None
    )


def _read(cx: Analysis, transfer: Transfer, scalars: list[Expression], at: Location) -> Expression:
    *others, last = scalars
    if exists := _has_last(cx, transfer, at):
        last = Conditional(last.type, exists, last, Constant(last.type, (0,), at), at)
    return Construct(Array(last.type, len(scalars)), (*others, last), at)


def _load(cx: Analysis, node: syntax.Call, arguments: list[Expression]) -> Expression:
    at = node.location
    body: list[Statement] = []
    target = places.pin(arguments[0], body)
    transfer, scalars = _locate(cx, node, arguments, body)
    places.check_writable(cx, arguments[0], node.arguments[0])
    places.check_readable(cx, scalars[0], node.arguments[1].location)
    loaded = _invoke(
        cx, library.unpack(transfer), target.type, at, _read(cx, transfer, scalars, at)
    )
    return Sequence((*body, Assign(target, loaded, at)), None, at)


def _store(cx: Analysis, node: syntax.Call, arguments: list[Expression]) -> Expression:
    at = node.location
    body: list[Statement] = []
    matrix = places.hold(arguments[0], body)
    transfer, scalars = _locate(cx, node, arguments, body)
    places.check_writable(cx, scalars[0], node.arguments[1])
    kept = [_read(cx, transfer, scalars, at)] if transfer.spare_bits else []
    type = transfer.element.element
    packed = _invoke(cx, library.pack(transfer), Array(type, transfer.share), at, matrix, *kept)
    values = _components(places.hold(packed, body), type)
    stores: list[Statement] = [Assign(*pair, at) for pair in zip(scalars, values, strict=True)]
    if exists := _has_last(cx, transfer, at):
        stores[-1] = If(exists, (stores[-1],), (), at)
    size = Constant(UINT, (cx.subgroup_size,), at)
    is_owner = operation(BOOL, "ult", at, _invocation(cx, at), size)  # A mirror stores nothing.
    return Sequence((*body, If(is_owner, tuple(stores), (), at)), None, at)


_Builder = Callable[[Analysis, syntax.Call, list[Expression]], Expression]
# Each function, with the numbers of arguments that it takes.
_FUNCTIONS: dict[str, tuple[_Builder, tuple[int, ...]]] = {
    "coopMatLoad": (_load, (5,)),
    "coopMatStore": (_store, (5,)),
    "coopMatMulAdd": (_multiply_add, (3, 4)),
}
