"""Indexes the library's GLSL files by function name, without parsing them.

Besides declarations, which start in the first column, a file has four kinds of entry:

    #define NAME text, or #define NAME(a, b) text, whose arguments must be plain names
    struct __Name { int a, b; };
    #section desktop=130 es=300 extensions=ARB_a,OES_b stage=frag componentwise
    #trait loads_image imageLoad

Macros and structs hold in every file. A section describes the declarations up to the next one: the
fields of their `Availability`, their only stage, and their traits. `or` starts an alternative.
A `#trait` line gives one more trait to every overload of the functions that it names.
Names that start with `__` are for the library's own use. A prototype borrows the body that has the
same signature, or for a componentwise function the same scalar signature.
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from glslc.frontend.library import descriptor
from glslc.frontend.library.generics import WORD, instances, substitute
from glslc.frontend.library.overload import BuiltinParameter, Demand, Overload
from glslc.ir import types
from glslc.ir.qualifiers import Direction
from glslc.ir.stage import Stage
from glslc.ir.tree.traits import Trait
from glslc.ir.versions import NEVER, Availability, Language

_ENTRY = re.compile(
    r"""\n(?: \#define\ (\w+)(\(.*?\))?\ (.*)
            | struct\ (\w+)\ \{([^}]*)\};
            | \#trait\ (.*)
            | \#section(.*(?:\n\ +.*)*)
            | (\w+\ ([\w*]+)\([^)]*\)) (?: ; | \ (\{.*\}(?=\n) | \{(?:\n(?!\}).*)*\n\}) )
          )""",
    re.VERBOSE,
)
_MACRO = re.compile(r"\b([A-Z][A-Z0-9_]+)\b(\([\w, ]*\))?")
_MEMBERS = re.compile(r"^ +(\w+) ([\w, ]+);", re.MULTILINE)
_DEMANDS = {demand.value: demand for demand in Demand}


class Offer(NamedTuple):
    """One combination of versions, extensions and stage in which a function exists."""

    availability: Availability
    stage: Stage | None

    def holds(self, language: Language) -> bool:
        in_stage = self.stage is None or language.stage in (None, self.stage)
        return in_stage and language.has(self.availability)


class RawFunction(NamedTuple):
    """A declaration as it is written."""

    section: str
    signature: str
    body: str


class LibraryMacro(NamedTuple):
    text: str
    parameters: tuple[str, ...] = ()


class Group(NamedTuple):
    """The instances of one declaration."""

    offers: tuple[Offer, ...]
    overloads: tuple[Overload, ...]

    def is_offered(self, language: Language) -> bool:
        return any(offer.holds(language) for offer in self.offers)


class Catalogue(NamedTuple):
    entries: dict[str, list[RawFunction]]
    macros: dict[str, LibraryMacro]
    structs: dict[str, types.Struct]
    traits: dict[str, list[str]]  # The words of `#trait` lines, by function name.


@cache
def index() -> Catalogue:
    constants = {name: LibraryMacro(text) for name, text in descriptor.macros().items()}
    found = Catalogue({}, constants, {}, {})
    for path in sorted(Path(__file__).parent.glob("*.glsl")):
        section = ""
        for entry in _ENTRY.findall(path.read_text("utf-8")):
            macro, parameters, text, struct, members, marks, heading, signature, name, body = entry
            if macro:
                found.macros[macro] = LibraryMacro(text, tuple(WORD.findall(parameters)))
            elif struct:
                found.structs[struct] = _struct(struct, members)
            elif marks:
                trait, *names = marks.split()
                for each in names:
                    found.traits.setdefault(each, []).append(trait)
            elif name:
                found.entries.setdefault(name, []).append(RawFunction(section, signature, body))
            else:
                section = heading
    return found


def expand(text: str) -> str:
    """The text with its macros replaced."""
    return _MACRO.sub(_replacement, text)


def _replacement(use: re.Match[str]) -> str:
    if not (macro := index().macros.get(use[1])):
        return use[0]
    arguments = dict(zip(macro.parameters, WORD.findall(use[2] or ""), strict=True))
    return expand(substitute(macro.text, arguments))


def _struct(name: str, text: str) -> types.Struct:
    members = [
        types.Member(member, _type(type))
        for type, names in _MEMBERS.findall(text)
        for member in names.split(", ")
    ]
    return types.Struct(name, tuple(members))


def offers(name: str) -> list[Offer]:
    """Every way to have some public function of this name."""
    return [offer for entry in index().entries.get(name, []) for offer in _offers(name, entry)]


def groups(name: str) -> tuple[Group, ...]:
    # The names of users' functions are asked for too, and must not pile up in the cache.
    return _groups(name) if name in index().entries else ()


@cache
def _groups(name: str) -> tuple[Group, ...]:
    found = []
    for entry in index().entries[name]:
        words = entry.section.split() + index().traits.get(name, [])
        traits = frozenset(trait for trait in Trait if trait in words)
        overloads = [
            Overload(name, *_signature(text), traits, entry.body, bindings)
            for text, bindings in dict(instances(expand(entry.signature))).items()
        ]
        found.append(Group(_offers(name, entry), tuple(overloads)))
    return tuple(found)


def _offers(name: str, entry: RawFunction) -> tuple[Offer, ...]:
    return () if name.startswith("__") else tuple(map(_offer, entry.section.split(" or ")))


@cache
def _offer(text: str) -> Offer:
    fields = dict(re.findall(r"(\w+)=(\S+)", text))
    desktop, es, core_until, es_until = [
        int(fields.get(name, NEVER)) for name in ("desktop", "es", "core_until", "es_until")
    ]
    extensions = expand(fields.get("extensions", "")).replace(",", " ")
    stage = Stage(fields["stage"]) if "stage" in fields else None
    return Offer(Availability(desktop, es, extensions, core_until, es_until), stage)


def _signature(text: str) -> tuple[tuple[BuiltinParameter, ...], types.Type]:
    parameters = text[text.index("(") + 1 : -1].split(",")
    return tuple([_parameter(p) for p in parameters if p]), _type(text[: text.index(" ")])


@cache
def _parameter(text: str) -> BuiltinParameter:
    *qualifiers, type, name = text.split()
    if qualifiers == [Direction.OUT]:
        return BuiltinParameter(name, _type(type), Direction.OUT)
    return BuiltinParameter(
        name, _type(type), demand=_DEMANDS[qualifiers[0]] if qualifiers else None
    )


def _type(text: str) -> types.Type:
    name, _, length = text.rstrip("]").partition("[")
    type = types.named(name) or index().structs[name]
    return types.Array(type, int(length)) if length else type
