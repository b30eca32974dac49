"""Finds the reasons not to trust the layout that libclang gives a type.

Clang recovers from an error by guessing, so there must be no error in any declaration that the
type depends on. Errors elsewhere do not matter. There are also a few corner cases of C that
Clang accepts but lays out differently from GCC.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from clang.cindex import CursorKind, TypeKind

from glslc.tools.host_layout.c_parser import Reading, is_a, is_anonymous, underlying
from glslc.tools.host_layout.c_sources import HeaderFiles

_FUNCTIONS_AND_NAMESPACES = CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR, CursorKind.NAMESPACE
# Text within a conditional that could shape a type: a macro, a definition or a member.
_SHAPES_A_TYPE = rb"#\s*(define|include|pragma\s+pack)|\b(typedef|struct|union|enum)\b|^[^(]*;"
_OTHER_COMPILERS = r"'(_MSC|_WIN|__cplusplus|__clang|__APPLE)"
_ONLY_CLANG_OBEYS = (
    rb"pragma\s+(options\s+align|align|ms_struct)\b|\bext_vector_type\b"
    rb"|\b(struct|union)\s+__attribute__[^;{}]*\)\s*\w+\s*;"
)


class Doubt(NamedTuple):
    location: Any  # One of libclang's.
    cause: str


class Doubts:
    def __init__(self, reading: Reading, sources: HeaderFiles) -> None:
        self._reading, self._sources = reading, sources
        errors = reading.errors + (self._open_conditions() if reading.missing_files else [])
        self._errors = [Doubt(each.location, each.spelling) for each in errors]
        self._far_reaching = [
            Doubt(each.location, each.spelling)
            for each in errors
            if each.spelling == "expected '}'"
            or (each.category_name.startswith(("Lexical", "User")) and self._is_in_directive(each))
        ]

    def errors(self, declaration: Any) -> Iterator[Doubt]:
        """The errors that may have changed a type. A bad directive or an open brace always may."""
        yield from self._far_reaching
        for each in _dependencies(declaration) if self._errors else ():
            start, end = each.extent.start, each.extent.end
            if start.file:
                # Clang leaves what it cannot parse out of a declaration, so look on both sides.
                source = self._sources[start.file.name]
                first = max(source.rfind(mark, 0, start.offset) for mark in (b";", b"{", b"}"))
                last = source.find(b";", end.offset) % (len(source) + 1)
                yield from self._between(start.file.name, first + 1, last)

    def errors_hiding(self, name: str) -> Iterator[Doubt]:
        """The errors that may be why no type has this name."""
        yield from self._far_reaching
        words = rb"[^;{}]*\b%b\b[^;{}]*" % name.encode()
        for file in self._sources.own if self._errors else ():
            for match in re.finditer(
                rb"\bstruct\b%b{[^}]*|}%b;" % (words, words), self._sources[file]
            ):
                yield from self._between(file, *match.span())

    def corners(self, declaration: Any) -> Iterator[Doubt]:
        """The constructs that Clang may lay out differently from GCC."""
        text = self._code
        if match := re.search(_ONLY_CLANG_OBEYS, text):
            yield Doubt(declaration.location, f"`{match[0].decode(errors='replace')}`")
        for arguments in re.findall(rb"#\s*pragma\s+pack\b(.*)", text):
            if set(re.findall(r"\w+", arguments.decode(errors="replace"))) & self._macros:
                yield Doubt(declaration.location, "a macro in `#pragma pack`")
        for each in _dependencies(declaration):
            if corner := self._corner(each):
                yield Doubt(each.location, corner)

    def tests_outside_macros(self) -> bool:
        """Whether the header asks if a macro is defined that neither it nor -D defines."""
        tested = re.findall(rb"\b(?:ifdef|ifndef|defined)[\s(]+([A-Za-z]\w*)", self._code)
        return any(name.decode() not in self._macros for name in tested)

    @cached_property
    def _code(self) -> bytes:
        """The header and its own includes, without comments."""
        text = b"\n".join(self._sources[file] for file in self._sources.own)
        return re.sub(rb"//.*|/\*[\s\S]*?\*/", b"", text)

    @cached_property
    def _macros(self) -> set[str]:
        given = {flag[2:].partition("=")[0] for flag in self._reading.flags if flag[:2] == "-D"}
        return given | {name.decode() for name in re.findall(rb"#\s*define\s+(\w+)", self._code)}

    def _corner(self, declaration: Any) -> str:
        type, start, end = declaration.type, declaration.extent.start, declaration.extent.end
        is_aligned = any(is_a(each, CursorKind.ALIGNED_ATTR) for each in declaration.get_children())
        if is_a(declaration, CursorKind.ENUM_DECL) and is_aligned:
            return "an aligned enum"
        if declaration.is_bitfield() and (is_aligned or type.get_align() != type.get_size()):
            return "an aligned bit-field"
        element = type.get_canonical()
        while is_a(element, TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY):
            element = element.get_array_element_type()
        is_compound = is_a(underlying(element), TypeKind.RECORD, TypeKind.COMPLEX)
        if is_compound and is_a(element, TypeKind.ATOMIC):
            return "an atomic struct or complex number"
        for field in type.get_fields() if type.get_declaration() == declaration else ():
            for each in field.get_children() if is_anonymous(field) else ():
                if is_a(each, CursorKind.ALIGNED_ATTR, CursorKind.PACKED_ATTR):
                    at = self._sources.place(each.location)
                    if not at.text[at.column - 1 :].startswith(("alignas", "_Alignas")):
                        return "an attribute before an anonymous member"
        text = self._sources[start.file.name][start.offset : end.offset] if start.file else b""
        return "`#pragma pack` within a struct" if re.search(rb"ragma\W+pack", text) else ""

    def _between(self, file: str, first: int, last: int) -> Iterator[Doubt]:
        for error in self._errors:
            at = error.location
            if at.file and at.file.name == file and first <= at.offset <= last:
                yield error

    def _open_conditions(self) -> list[Any]:
        """The tests of undefined macros, which a header that was not found may have defined."""
        return [
            each
            for each in self._reading.unit.diagnostics
            if each.option == "-Wundef" and not re.match(_OTHER_COMPILERS, each.spelling)
            for rest in [self._sources[each.location.file.name][each.location.offset :]]
            if re.search(_SHAPES_A_TYPE, rest.partition(b"endif")[0])
        ]

    def _is_in_directive(self, error: Any) -> bool:
        at = error.location
        if not at.file or at.is_in_system_header:
            return not at.file
        before = re.sub(rb"\\\r?\n", b"", self._sources[at.file.name][: at.offset])
        return before.rpartition(b"\n")[2].lstrip().startswith(b"#")


def _dependencies(declaration: Any) -> Iterator[Any]:
    """A declaration, and all those that its layout depends on."""
    pending, seen = [declaration], set()
    while pending:
        cursor = pending.pop()
        if cursor.hash in seen or is_a(cursor, *_FUNCTIONS_AND_NAMESPACES):
            continue
        seen.add(cursor.hash)
        if cursor._kind_id < CursorKind.OBJC_SUPER_CLASS_REF.value:  # Declarations come first.
            yield cursor
            if is_a(cursor, CursorKind.ENUM_CONSTANT_DECL):
                pending.append(cursor.semantic_parent)
            if is_a(cursor.type.get_canonical(), TypeKind.POINTER):
                continue  # A pointer's size does not depend on what it points to.
        pending += cursor.get_children()
        pending += filter(None, [cursor.referenced, cursor.get_definition()])
