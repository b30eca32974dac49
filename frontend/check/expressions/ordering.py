"""Calls that take a scope and semantics (GL_KHR_memory_scope_semantics).

Every atomic here is sequentially consistent across the whole device, which is at least what any
scope or semantics asks. So those arguments are checked, and the call is then said in core GLSL:

    atomicAdd(n, 1, scope, storage, gl_SemanticsRelease)    =>    memoryBarrier(); atomicAdd(n, 1)

The fences cost nothing when the shader runs. They keep the ordering in code written for a GPU.
"""

from collections import abc

from glslc.frontend import library
from glslc.frontend.check import places
from glslc.frontend.check.context import Analysis
from glslc.frontend.check.expressions.operators import effects
from glslc.frontend.check.expressions.selections import integer_value
from glslc.frontend.library import Demand, Overload
from glslc.ir.memory_model import Scope, Semantics, StorageSemantics
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Constant, Expression, Sequence, Statement
from glslc.ir.tree.traits import Trait
from glslc.ir.types import VOID

_ACQUIRES = Semantics.ACQUIRE | Semantics.ACQUIRE_RELEASE
_RELEASES = Semantics.RELEASE | Semantics.ACQUIRE_RELEASE
_ORDERS = _ACQUIRES | _RELEASES


def is_ordered(callee: Overload) -> bool:
    return bool(callee.parameters) and callee.parameters[-1].demand is Demand.SEMANTICS


def unmet(demand: Demand, value: int) -> str | None:
    """What is wrong with one such argument by itself, worded to follow "must", or None."""
    if demand is Demand.SCOPE:
        return None if value in list(Scope) else "be one of the gl_Scope constants"
    flags = Semantics if demand is Demand.SEMANTICS else StorageSemantics
    if value & ~sum(flags):
        return f"be made of gl_{flags.__name__} constants"
    if demand is Demand.STORAGE:
        return None
    if (value & _ORDERS).bit_count() > 1:
        return "have only one of Acquire, Release and AcquireRelease"
    if value & Semantics.MAKE_AVAILABLE and not value & _RELEASES:
        return "release, since it has gl_SemanticsMakeAvailable"
    if value & Semantics.MAKE_VISIBLE and not value & _ACQUIRES:
        return "acquire, since it has gl_SemanticsMakeVisible"
    return None


def invoke(cx: Analysis, callee: Overload, arguments: list[Expression], at: Location) -> Expression:
    """Build a call whose arguments have each been checked."""

    def given(demand: Demand) -> list[int]:
        pairs = zip(callee.parameters, arguments, strict=True)
        return [integer_value(x) for p, x in pairs if p.demand is demand and type(x) is Constant]

    semantics = given(Demand.SEMANTICS)
    is_barrier = callee.parameters[0].demand is Demand.SCOPE
    if is_barrier:
        problem = _barrier_problem(callee, *given(Demand.STORAGE), *semantics)
    else:
        problem = _atomic_problem(callee, *semantics)
    if problem:
        cx.error(at, f"'{callee.name}' {problem}")
    if Trait.SUBGROUP_BARRIER in callee.traits:
        execution = Scope(given(Demand.SCOPE)[0])
        if execution not in (Scope.SUBGROUP, Scope.INVOCATION):
            return _workgroup_barrier(cx, execution, semantics[0], at)
    if is_barrier:
        return cx.bodies.call(callee, arguments, at)
    return _fenced(cx, _atomic(cx, callee, arguments, at), semantics, at)


def _barrier_problem(callee: Overload, storage: int, semantics: int) -> str | None:
    if semantics & Semantics.VOLATILE:
        return "cannot have gl_SemanticsVolatile"
    if not semantics & _ORDERS and Trait.SUBGROUP_BARRIER not in callee.traits:
        return "must acquire, release or both"
    return "must name some storage to order" if semantics and not storage else None


def _atomic_problem(callee: Overload, semantics: int, if_unequal: int | None = None) -> str | None:
    if Trait.ONLY_LOADS in callee.traits and semantics & _RELEASES:
        return "writes nothing, so it cannot release"
    if Trait.ONLY_STORES in callee.traits and semantics & _ACQUIRES:
        return "reads nothing, so it cannot acquire"
    if if_unequal is not None and if_unequal & _RELEASES:
        return "writes nothing if the comparison fails, so it cannot release then"
    if if_unequal is not None and (semantics ^ if_unequal) & Semantics.VOLATILE:
        return "must have gl_SemanticsVolatile in both of its semantics, or in neither"
    return None


def _workgroup_barrier(cx: Analysis, execution: Scope, semantics: int, at: Location) -> Expression:
    if execution is not Scope.WORKGROUP:
        cx.reject(at, "not supported: a barrier that waits for more than one workgroup")
    if not library.overloads("barrier", cx.language):
        cx.reject(at, "only a compute shader has a workgroup to wait for")
    fence = _plain_call(cx, "memoryBarrier", at) if semantics else ()
    return Sequence((*fence, *_plain_call(cx, "barrier", at)), None, at)


def _atomic(
    cx: Analysis, callee: Overload, arguments: list[Expression], at: Location
) -> Expression:
    is_memory = callee.parameters[0].demand is Demand.MEMORY
    if is_memory and "readonly" in places.memory_qualifiers(arguments[0]):
        return Sequence((), arguments[0], at)  # A load, which must not be done as an update.
    plain = callee.unscoped or callee
    return cx.bodies.call(plain, arguments[: len(plain.parameters)], at)


def _fenced(cx: Analysis, atomic: Expression, semantics: list[int], at: Location) -> Expression:
    """An atomic with a fence before it if it releases, and one after it if it acquires."""
    before, after = [
        _plain_call(cx, "memoryBarrier", at) if any(each & side for each in semantics) else ()
        for side in (_RELEASES, _ACQUIRES)
    ]
    if atomic.type is VOID:
        return Sequence((*before, *effects(atomic), *after), None, at)
    body = list(before)
    result = places.hold(atomic, body) if after else atomic
    return Sequence((*body, *after), result, at)


def _plain_call(cx: Analysis, name: str, at: Location) -> abc.Sequence[Statement]:
    [overload] = [each for each in library.private_overloads(name) if not each.parameters]
    return effects(cx.bodies.call(overload, (), at))
