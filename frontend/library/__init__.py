"""The built-in functions, written in GLSL on the primitives of the op table.

The `.glsl` files follow chapter 8 of the specification. Nothing in them is parsed or checked
until a shader calls it, and then only once in a process. This module looks functions up by
name, and `bodies` turns them into tree IR.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from glslc.frontend.library import catalogue
from glslc.frontend.library.overload import (
    BuiltinParameter,
    Demand,
    Overload,
    single_op,
    with_scope,
)
from glslc.frontend.library.widths import AS_WRITTEN, WIDTHS, Widths, has_arithmetic, widths_of
from glslc.ir.ops import Op
from glslc.ir.qualifiers import Qualifiers, Storage
from glslc.ir.tree.nodes import Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.types import UINT, Array, Base, Member, Struct, Type, numeric
from glslc.ir.versions import MEMORY_SCOPES, Language

__all__ = ["BuiltinParameter", "Demand", "Overload", "widths_of"]


def _view(name: str, *memory: str) -> tuple[str, Variable]:
    block = Struct("__Unit", (Member("words", Array(UINT, None)),), is_block=True)
    qualifiers = Qualifiers(memory=frozenset(memory), layout={"std430": None})
    return name, Variable(
        name, Array(block, None), Storage.BUFFER, qualifiers=qualifiers, builtin=True
    )


# Every bound resource as raw words: a descriptor at its unit, and its texels at the next.
_VARIABLES = dict([_view("__units", "readonly"), _view("__writable_units")])
_OFFSETS = Variable("gl_SampleOffsets", numeric(Base.INT, 4), Storage.INPUT, builtin=True)
_VARIABLES[_OFFSETS.name] = _OFFSETS  # See `fragment.glsl`.


@lru_cache(maxsize=1024)
def overloads(name: str, language: Language, widths: Widths = WIDTHS) -> Sequence[Overload]:
    """The overloads that a version, stage and set of extensions offers under this name.

    Only the given widths are instantiated, so a call on 32-bit types never pays for the others.
    """
    found = _distinct(
        overload
        for width in widths
        for group in catalogue.groups(name, width)
        if group.is_offered(language)
        for overload in group.overloads
        if width == AS_WRITTEN or has_arithmetic(language, overload.types)
    )
    if language.has(MEMORY_SCOPES):
        found += tuple([with_scope(each) for each in found if Trait.SCOPED in each.traits])
    return found


@lru_cache(maxsize=1024)
def private_overloads(name: str, widths: Widths = WIDTHS) -> Sequence[Overload]:
    """What the library's own code can call: every built-in of any dialect, and the `__` helpers."""
    groups = [group for width in widths for group in catalogue.groups(name, width)]
    return _distinct(overload for group in groups for overload in group.overloads)


def private_variable(name: str) -> Variable | None:
    """A global that only the library's own code sees."""
    return _VARIABLES.get(name)


def private_structs() -> Iterable[Struct]:
    """The types that only the library's own code sees."""
    return catalogue.index().structs.values()


def names(language: Language) -> list[str]:
    """The functions that a dialect offers."""
    return [
        name
        for name in catalogue.index().entries
        if any(offer.holds(language) for offer in catalogue.offers(name))
    ]


def requirement(name: str, language: Language) -> str | None:
    """Why the dialect lacks a built-in, as in "requires GLSL 1.30". None if it is unknown."""
    return _lack(catalogue.offers(name), language)


def overload_requirement(name: str, types: Sequence[Type], language: Language) -> str | None:
    """Why the dialect lacks the overload with exactly these parameters. None if there is none."""
    groups = [group for width in widths_of(types) for group in catalogue.groups(name, width)]
    exact = [g for g in groups if any(each.types == tuple(types) for each in g.overloads)]
    return _lack([offer for group in exact for offer in group.offers], language)


def _lack(offers: Sequence[catalogue.Offer], language: Language) -> str | None:
    if not offers:
        return None
    if stages := [offer.stage for offer in offers if language.has(offer.availability)]:
        return f"is only for {stages[0].noun} shaders" if stages[0] else None
    reasons = [language.lacks(offer.availability) for offer in offers]
    return min(reasons, key=lambda reason: (reason.startswith("is not"), reason))


def spellings(op: Op, language: Language) -> list[Overload]:
    """The built-ins of a dialect that are just this op, such as `floor` for `ffloor`."""
    return [
        overload
        for name, entries in catalogue.index().entries.items()
        if any(f"__{op.name}(" in entry.body for entry in entries)
        for overload in overloads(name, language)
        if single_op(overload) is op
    ]


def _distinct(declared: Iterable[Overload]) -> tuple[Overload, ...]:
    """One overload for each signature, the first declared."""
    found: dict[object, Overload] = {}
    for overload in declared:
        found.setdefault(overload.types, overload)
    return tuple(found.values())
