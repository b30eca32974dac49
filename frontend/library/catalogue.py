"""Indexes the library's GLSL files by function name, without parsing them.

Besides declarations, which start in the first column, a file has four kinds of entry:

    #define NAME text, or #define NAME(a, b) text, whose arguments must be plain names
    struct __Name { int a, b; };
    #section desktop=130 es=300 extensions=ARB_a,OES_b stage=frag componentwise
    #trait loads_image imageLoad

Macros and structs hold in every file. A section describes the declarations up to the next one: the
fields of their `Availability`, their only stage, and their traits. `or` starts an alternative.
With `widths=16,32,64` the declarations exist at each of those widths (see `widths.py`), wherever
their types do. An alternative that gives nothing but widths asks for no version or extension.
In a section marked `through_float`, a function of halves calls that of floats and rounds once.
A `#trait` line gives one more trait to every overload of the functions that it names.
A name with `SHAPED` in it stands for a function for each shape of its sampler, with that shape.
Names that start with `__` are for the library's own use. A prototype borrows the body that has the
same signature, or for a componentwise function the same scalar signature.
"""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from glslc.frontend.library import descriptor
from glslc.frontend.library.generics import WORD, instances, substitute
from glslc.frontend.library.overload import BuiltinParameter, Demand, Overload
from glslc.frontend.library.widths import AS_WRITTEN, resize_signature
from glslc.ir import type_names, types, versions
from glslc.ir.qualifiers import Direction
from glslc.ir.stage import Stage
from glslc.ir.tree.traits import Trait
from glslc.ir.tuples import NamedTuple
from glslc.ir.versions import ALWAYS, NEVER, Availability, Language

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
_EXTENSION_LISTS = {
    "EXPLICIT_TYPES": versions.EXPLICIT_TYPES,
    "WITH_INT16": versions.INT16.extensions,
    "WITH_INT64": versions.INT64.extensions,
    "WITH_FLOAT16": versions.FLOAT16.extensions,
    "WITH_DOUBLE": versions.DOUBLE.extensions,
}


class Offer(NamedTuple):
    """One combination of versions, extensions and stage in which a function exists."""

    availability: Availability
    stage: Stage | None
    widths: tuple[int, ...]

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
    """The instances of one declaration at one width."""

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
    constants |= {name: LibraryMacro(text) for name, text in _EXTENSION_LISTS.items()}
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
                for own, text in _by_shape(name, signature, found.macros):
                    found.entries.setdefault(own, []).append(RawFunction(section, text, body))
            else:
                section = heading
    return found


def _by_shape(name: str, signature: str, macros: dict[str, LibraryMacro]) -> list[tuple[str, str]]:
    """A declaration's name and signature, or one of each for every shape if it is `SHAPED`."""
    if "SHAPED" not in name:
        return [(name, signature)]
    listed = signature[signature.index("<") + 1 : signature.index(">")]
    found = []
    for shape in _MACRO.sub(lambda use: macros[use[1]].text, listed).split(","):
        own = name.replace("SHAPED", shape.removesuffix("Shadow"))
        found.append((own, signature.replace(f"<{listed}>", f"<{shape}>").replace(name, own)))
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
    """Every way to have some public function of this name, as it is written."""
    entries = index().entries.get(name, []) if _is_public(name) else []
    return [offer for entry in entries for offer in _offers(entry.section, AS_WRITTEN)]


def groups(name: str, width: int) -> tuple[Group, ...]:
    # The names of users' functions are asked for too, and must not pile up in the cache.
    return _groups(name, width) if name in index().entries else ()


@cache
def _groups(name: str, width: int) -> tuple[Group, ...]:
    return tuple(
        Group(found if _is_public(name) else (), tuple(_overloads(name, entry, width)))
        for entry in index().entries[name]
        if (found := _offers(entry.section, width))
    )


def _is_public(name: str) -> bool:
    return name[0].isalpha()


def _overloads(name: str, entry: RawFunction, width: int) -> Iterator[Overload]:
    words = entry.section.split() + index().traits.get(name, [])
    traits = frozenset(trait for trait in Trait if trait in words)
    for text, bindings in dict(instances(expand(entry.signature))).items():
        if resized := resize_signature(text, width):
            parameters, result = _signature(resized)
            is_wrapper = width == 16 and "through_float" in words
            body = _through_float(name, parameters) if is_wrapper else entry.body
            yield Overload(name, parameters, result, traits, body, bindings, width)


def _through_float(name: str, parameters: tuple[BuiltinParameter, ...]) -> str:
    """The body of a componentwise function of halves that calls the same function of floats."""
    arguments = [f"float32_t({p.name})" if p.type.bases[0].is_float else p.name for p in parameters]
    return f"{{ return float16_t({name}({', '.join(arguments)})); }}"


def _offers(section: str, width: int) -> tuple[Offer, ...]:
    return tuple([offer for offer in map(_offer, section.split(" or ")) if width in offer.widths])


@cache
def _offer(text: str) -> Offer:
    fields = dict(re.findall(r"(\w+)=(\S+)", text))
    widths = tuple(map(int, fields["widths"].split(","))) if "widths" in fields else (AS_WRITTEN,)
    if fields.keys() == {"widths"}:
        return Offer(ALWAYS, None, widths)
    desktop, es, core_until, es_until = [
        int(fields.get(name, NEVER)) for name in ("desktop", "es", "core_until", "es_until")
    ]
    extensions = expand(fields.get("extensions", "")).replace(",", " ")
    stage = Stage(fields["stage"]) if "stage" in fields else None
    return Offer(Availability(desktop, es, extensions, core_until, es_until), stage, widths)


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
    type = type_names.named(name) or index().structs[name]
    return types.Array(type, int(length)) if length else type
