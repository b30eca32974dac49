"""Specialisation constants (GL_KHR_vulkan_glsl, section 4.11).

They are folded like other constants, at the values that the caller chose. Whatever is folded from
one keeps its `default` as well: what it would be if the caller had chosen nothing. That marks it as
open to change, so that a value which is wrong for now is no error, and it fixes block layouts.
For a GPU, those that the caller did not choose are restored afterwards: see `open_constants.py`.
"""

import sys

from glslc.frontend.check.context import Analysis
from glslc.frontend.syntax import nodes as syntax
from glslc.ir import limits
from glslc.ir.errors import UsageError
from glslc.ir.formula import Formula
from glslc.ir.layout import WORD, Layout
from glslc.ir.ops import KINDS, to_bits
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Constant, Expression, Variable
from glslc.ir.types import BOOL, Array, Base, Numeric, Struct, Type


def specialised(cx: Analysis, variable: Variable, written: Constant) -> Constant:
    """The value of a `const` variable: the one written, unless the caller may and did choose."""
    identity, type = variable.qualifiers.layout.get("constant_id"), variable.type
    if identity is None:
        return written
    if not isinstance(type, Numeric) or not type.is_scalar:
        cx.reject(variable.location, f"a specialization constant must be a scalar, not {type}")
    if (first := cx.constant_ids.setdefault(identity, variable)) is not variable:
        cx.error(variable.location, f"constant_id {identity} already belongs to '{first.name}'")
    value = chosen(cx, identity)
    if value is None:
        return replace(written, default=written.bits, unfolded=_left_open(cx, variable, written))
    if not _fits(value, type.base):
        raise UsageError(f"the constant '{variable.name}' is {type}, so it cannot be {value!r}")
    bits = to_bits(bool(value) if type is BOOL else value, KINDS[type.base])
    return replace(written, bits=(bits,), default=written.bits, unfolded=None, doubtful=None)


def _left_open(cx: Analysis, variable: Variable, written: Constant) -> Expression | None:
    if not cx.open:
        return None
    identity, at = variable.qualifiers.layout["constant_id"], variable.location
    formula = Formula(written.type.bases[0], written.bits[0], identity, name=variable.name)
    cx.module.open_constants.append(formula)
    cx.settle(written, "the default of another constant")
    return cx.open.read(formula, at)


def open_local_size(cx: Analysis) -> tuple[Formula, ...]:
    """A formula for each axis of a workgroup, or none if no axis is left open."""
    formulas = []
    for axis, size in zip("xyz", cx.module.local_size, strict=True):
        identity = cx.module.layout.get(f"local_size_{axis}_id")
        if cx.open and identity is not None and chosen(cx, identity) is None:
            formulas.append(Formula(Base.UINT, size, identity, name=f"gl_WorkGroupSize.{axis}"))
        else:
            formulas.append(Formula(Base.UINT, size))
    return () if all(each.is_literal for each in formulas) else tuple(formulas)


def _fits(value: float, base: Base) -> bool:
    """An integer may be given by its signed or its unsigned value. A float is rounded."""
    if base.is_float:
        return not isinstance(value, int) or abs(value) <= sys.float_info.max
    limit = 1 << base.width
    return value % 1 == 0 and -limit // 2 <= value < limit


def chosen(cx: Analysis, identity: int) -> bool | int | float | None:
    """The value that the caller gave for an id, either directly or by its constant's name."""
    if identity in cx.constant_ids:
        names = [cx.constant_ids[identity].name]
    else:  # The size of a workgroup is often declared before the constant that shares its id.
        names = [
            declarator.name
            for node in cx.declarations
            if isinstance(node, syntax.Variables) and _has_id(node, identity)
            for declarator in node.declarators
        ]
    keys: list[int | str] = [*names, identity]
    return next((cx.constants[key] for key in keys if key in cx.constants), None)


def _has_id(node: syntax.Variables, identity: int) -> bool:
    return any(
        option.name == "constant_id"
        and isinstance(option.value, syntax.Literal)
        and option.value.value == identity
        for qualifier in node.qualifiers
        for option in qualifier.options
    )


def sized_array(
    cx: Analysis, element: Type, size: Constant, length: int, default: int, at: Location
) -> Array:
    """An array whose length depends on a specialisation constant."""
    possible = range(1, limits.BLOCK_BYTES // WORD + 1)
    array = Array(element, length, default if default in possible else 1)
    if cx.open and (formula := cx.open.formula(size)):
        return replace(array, length=length if length in possible else 1, formula=formula)
    cx.settle(size, "a length that takes more than integer arithmetic")
    if length in possible:
        return array
    if length != default:
        cx.reject(at, f"with these specialisation constants, this array size is {length}")
    message = f"with the default specialisation constants, this array size is {length}"
    cx.diagnostics.warning(at, message, "the array has no elements until --constant sets them")
    return replace(array, length=1, is_empty=True)


def check_overlaps(cx: Analysis, layout: Layout, at: Location) -> None:
    """Warn if an array has grown into what follows it, since a block's offsets never move."""
    if layout.element:
        if layout.element.growth > 0 and layout.element.size > layout.stride:
            _warn_of_overlap(cx, at, f"the elements of {layout.type} overlap")
        check_overlaps(cx, layout.element, at)
    elif isinstance(layout.type, Struct):
        placed = list(zip(layout.type.members, layout.members, strict=True))
        for member, (start, inner) in placed:
            check_overlaps(cx, inner, member.location)
            for other, (offset, _) in placed if inner.growth > 0 else ():
                if start < offset < start + inner.size:
                    problem = f"'{member.name}' overlaps '{other.name}'"
                    _warn_of_overlap(cx, member.location, problem)


def _warn_of_overlap(cx: Analysis, at: Location, problem: str) -> None:
    note = "Vulkan lays a block out with the default size of each array"
    cx.diagnostics.warning(at, f"with these specialisation constants, {problem}", note)
