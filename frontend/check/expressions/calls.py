"""Calls: finding the function, checking each argument, and copying in and out (section 6.1.1)."""

import re
from collections import abc
from typing import NoReturn

from glslc.frontend import library
from glslc.frontend.check import builtins, features, names, places
from glslc.frontend.check.context import Analysis, Rejected
from glslc.frontend.check.conversions import convert
from glslc.frontend.check.expressions import ordering
from glslc.frontend.check.expressions.operators import effects
from glslc.frontend.check.expressions.overloads import (
    Candidate,
    choose,
    parameter_types,
    parameters,
)
from glslc.frontend.check.expressions.primitives import primitive
from glslc.frontend.check.expressions.selections import integer_value
from glslc.frontend.check.opaque import ATOMIC_FORMATS
from glslc.frontend.check.unknown import reject_unknown
from glslc.frontend.extension_scopes import OUT_OF_SCOPE
from glslc.frontend.library import Demand, Overload
from glslc.frontend.syntax import nodes as syntax
from glslc.ir.accuracy import Accuracy
from glslc.ir.qualifiers import Direction, Precision, Storage
from glslc.ir.records import replace
from glslc.ir.source import Location
from glslc.ir.tree.evaluate import fold
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Constant,
    Expression,
    Field,
    Function,
    Operation,
    Sequence,
    Statement,
    Variable,
)
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import root
from glslc.ir.types import VOID, Array, Opaque, Resource, innermost

# The memory qualifiers that an image may not have, for each use of it.
_FORBIDDEN = {
    Demand.READ: {"writeonly"},
    Demand.WRITE: {"readonly"},
    Demand.ATOMIC: {"readonly", "writeonly"},
}
_USES = {Trait.ONLY_LOADS: Demand.READ, Trait.ONLY_STORES: Demand.WRITE}


def call(cx: Analysis, node: syntax.Call, arguments: list[Expression]) -> Expression:
    """Check a call of a user's or built-in function, and build its tree."""
    name, at = node.callee.name, node.location
    if cx.private and (result := primitive(name, arguments, at)):
        return result
    if name == "ftransform" and name not in cx.functions and not arguments:
        return builtins.ftransform(cx, at)
    callee = choose(cx, _candidates(cx, name, arguments, node.callee.location), arguments, at)
    if not cx.private:
        for position, argument in enumerate(arguments):
            _check_argument(cx, callee, position, argument, node.arguments[position])
    if isinstance(callee, Overload) and cx.extension_scopes:
        _check_extension_scope(cx, callee, node.callee.location)
    if isinstance(callee, Overload) and name == "subpassLoad" and not cx.private:
        arguments = [*arguments, names.value(cx, "gl_FragCoord", at)]
        callee = choose(cx, library.private_overloads(name), arguments, at)
    return _pass(cx, callee, arguments, at)


def call_subroutine(
    cx: Analysis, node: syntax.Call, uniform: Variable, which: Expression, given: list[Expression]
) -> Expression:
    """Call the function whose index is in `which`, which is the uniform or one of its elements."""
    type = cx.subroutine_uniforms[uniform]
    choose(cx, [type.signature], given, node.location)
    for position, argument in enumerate(given):
        _check_argument(cx, type.signature, position, argument, node.arguments[position])
    if cx.symbols.is_global:
        cx.reject(node.location, "a subroutine can be called only from a function")
    return _pass(cx, type.chooser, [which, *given], node.location)


def _pass(cx: Analysis, callee: Candidate, arguments: list[Expression], at: Location) -> Expression:
    """Convert the arguments, which have been checked, and make the call."""
    if isinstance(callee, Function) and not cx.symbols.is_global:
        cx.frame.calls.setdefault(callee, at)
    if all(parameter.direction is Direction.IN for parameter in callee.parameters):
        pairs = zip(arguments, parameter_types(callee), strict=True)
        values = [convert(value, type) for value, type in pairs]
        return _invoke(cx, callee, values, at)
    return _invoke_with_copies(cx, callee, arguments, at)


def _candidates(
    cx: Analysis, name: str, arguments: list[Expression], at: Location
) -> abc.Sequence[Candidate]:
    own = cx.functions.get(name, [])
    if name in cx.functions and not own:
        raise Rejected  # Its declaration had an error.
    if own and not cx.has(features.BUILTINS_STAY_VISIBLE):
        return own
    widths = library.widths_of([argument.type for argument in arguments])
    if cx.private:
        built_in = library.private_overloads(name, widths)
    else:  # A dialect may have a function for doubles alone, and floats convert to those.
        built_in = library.overloads(name, cx.language, widths) or library.overloads(
            name, cx.language
        )
    if own or built_in:
        return [*own, *built_in]
    return _reject_unknown(cx, name, at)


def _check_extension_scope(cx: Analysis, callee: Overload, at: Location) -> None:
    offered = library.overloads(callee.name, cx.extension_scopes.narrow(cx.language, at))
    if parameter_types(callee) not in map(parameter_types, offered):
        message = f"this call of '{callee.name}' needs an extension that is not enabled here"
        cx.diagnostics.tolerate(at, message, OUT_OF_SCOPE)


def _reject_unknown(cx: Analysis, name: str, at: Location) -> NoReturn:
    if requirement := library.requirement(name, cx.language):
        cx.reject(at, f"'{name}' {requirement}", _other_texture_name(cx, name))
    known = [*cx.functions, *library.names(cx.language), *names.known_types(cx)]
    reject_unknown(cx, name, at, f"no function named '{name}' is declared before this call", known)


def _other_texture_name(cx: Analysis, name: str) -> str:
    """GLSL 1.30 and ES 3.00 took the sampler's kind out of the names."""
    newer = re.sub(r"^(texture|shadow)(\dD(Rect)?|Cube)|EXT$|ARB$", "", name)
    other = f"texture{newer}" if newer != name else name.replace("texture", "texture2D")
    return f"use '{other}'" if library.overloads(other, cx.language) else ""


def _invoke(
    cx: Analysis, callee: Candidate, arguments: list[Expression], at: Location
) -> Expression:
    if isinstance(callee, Function):
        return Call(callee.result.type, callee, tuple(arguments), at)
    if ordering.is_ordered(callee):
        return ordering.invoke(cx, callee, arguments, at)
    needs_types = Trait.EXTENDED_TYPES in callee.traits and not cx.private
    if needs_types and (feature := features.SUBGROUP_TYPES.get(arguments[0].type.bases[0])):
        cx.tolerate(feature, at)
    if Trait.DERIVATIVE in callee.traits and isinstance(arguments[0], Constant):
        return Constant(callee.result, (0,) * callee.result.size, at)  # Section 4.3.3.
    result = cx.bodies.call(callee, arguments, at)
    if Trait.HIGHP in callee.traits and isinstance(result, Operation | Call):
        result = replace(result, accuracy=Accuracy(Precision.HIGH))
    if callee.foldable and cx.has(features.CONSTANT_CALLS):
        return fold(result)
    return Sequence((), result, at) if isinstance(result, Constant) else result


def _invoke_with_copies(
    cx: Analysis, callee: Candidate, arguments: list[Expression], at: Location
) -> Expression:
    """Pass temporaries for `out` and `inout`, and copy them back after the call."""
    body: list[Statement] = []
    copies: list[Statement] = []
    passed: list[Expression] = []
    in_order = any(places.has_effects(argument) for argument in arguments)
    for argument, parameter in zip(arguments, parameters(callee), strict=True):
        if isinstance(parameter, library.BuiltinParameter) and parameter.demand is Demand.MEMORY:
            passed.append(argument)
        elif parameter.direction is Direction.IN:
            value = convert(argument, parameter.type)
            passed.append(places.hold(value, body) if in_order else value)
        else:
            place = places.pin(argument, body)
            start = place if parameter.direction is Direction.INOUT else None
            passed.append(places.temporary(parameter.type, start, body, argument.location))
            copies.append(Assign(place, convert(passed[-1], place.type), argument.location))
    result = _invoke(cx, callee, passed, at)
    if not body:
        return result
    if result.type is VOID:
        return Sequence((*body, *effects(result), *copies), None, at)
    result = places.hold(result, body)
    return Sequence((*body, *copies), result, at)


def _check_argument(
    cx: Analysis, callee: Candidate, position: int, value: Expression, written: syntax.Expression
) -> None:
    parameter, at = callee.parameters[position], written.location
    only_written = position == 0 and Trait.ONLY_STORES in callee.traits
    if parameter.direction is not Direction.OUT and not only_written:
        places.check_readable(cx, value, at)
    if parameter.direction is not Direction.IN:
        places.check_writable(cx, value, written)
        if isinstance(value.type, Array):
            cx.require(features.ARRAY_OUT_ARGUMENTS, at)
    if isinstance(parameter, Variable):
        _check_image_argument(cx, parameter, value, at)
    elif parameter.demand:
        assert isinstance(callee, Overload)
        if problem := _unmet(cx, callee, parameter, value, written):
            cx.reject(at, f"argument {position + 1} of '{callee.name}' must {problem}")
        if isinstance(value, Constant) and cx.open:
            is_operand = parameter.demand is Demand.CLUSTER and cx.open.formula(value)
            if not is_operand:
                cx.settle(value, f"argument {position + 1} of '{callee.name}'")


def _check_image_argument(
    cx: Analysis, parameter: Variable, value: Expression, at: Location
) -> None:
    """Section 4.10: a function may add memory qualifiers, but drop only `restrict`."""
    type = innermost(value.type)
    if isinstance(type, Opaque) and type.resource is Resource.IMAGE:
        for word in sorted(places.memory_qualifiers(value) - parameter.qualifiers.memory):
            if word == "restrict":
                cx.require(features.DROPPING_RESTRICT, at)
            else:
                cx.error(at, f"{places.describe(value)} is {word}, so the parameter must be too")


def _unmet(
    cx: Analysis,
    callee: Overload,
    parameter: library.BuiltinParameter,
    value: Expression,
    written: syntax.Expression,
) -> str | None:
    """The demand that a built-in's argument fails, worded to follow "must", or None."""
    variable = root(value)
    storage = variable.storage if variable else None
    match parameter.demand:
        case Demand.CONSTANT | Demand.COMPONENT | Demand.CLUSTER if type(value) is not Constant:
            return "be a constant expression"
        case Demand.COMPONENT if isinstance(value, Constant) and value.bits[0] > 3:
            return "be 0, 1, 2 or 3"
        case Demand.CLUSTER if isinstance(value, Constant):
            size = integer_value(value)
            return "be a power of two" if size < 1 or size & (size - 1) else None
        case Demand.SCOPE | Demand.STORAGE | Demand.SEMANTICS:
            if not isinstance(value, Constant):
                return "be a constant expression"
            return ordering.unmet(parameter.demand, integer_value(value))
        case Demand.INTERPOLANT:
            if storage is not Storage.INPUT or value.type != parameter.type:
                return "be an input of the shader, or a part of one"
            if isinstance(written, syntax.Field) and not isinstance(value, Field):
                cx.require(features.INTERPOLANT_SWIZZLES, written.location)
        case Demand.MEMORY:
            if storage not in (Storage.BUFFER, Storage.SHARED) or value.type != parameter.type:
                return f"be a buffer or shared variable of type {parameter.type}"
            if Trait.ONLY_LOADS not in callee.traits:
                places.check_writable(cx, value, written)
        case Demand.READ | Demand.WRITE | Demand.ATOMIC:
            use = next((_USES[trait] for trait in callee.traits & _USES.keys()), parameter.demand)
            if words := places.memory_qualifiers(value) & _FORBIDDEN[use]:
                return f"not be {min(words)}"
            is_atomic = parameter.demand is Demand.ATOMIC and storage is Storage.UNIFORM
            if is_atomic and not places.layout_qualifiers(value) & ATOMIC_FORMATS:
                return "have the format r32i, r32ui or r32f"
    return None
