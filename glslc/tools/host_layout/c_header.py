"""The types of a C or C++ header, as libclang lays them out and GCC confirms them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from clang.cindex import CursorKind, TypeKind

from glslc.ir.errors import CompileError, Diagnostic, Severity
from glslc.tools.host_layout.c_doubts import Doubt, Doubts
from glslc.tools.host_layout.c_parser import is_a, is_anonymous, parse, underlying
from glslc.tools.host_layout.c_sources import HeaderFiles
from glslc.tools.host_layout.c_types import CArray, CField, CType, Record, Scalar
from glslc.tools.host_layout.gcc import disagreements

_RECORDS = CursorKind.STRUCT_DECL, CursorKind.UNION_DECL, CursorKind.CLASS_DECL
_ALIASES = CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL
_SCOPES = *_RECORDS, CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC
_ARRAYS = TypeKind.CONSTANTARRAY, TypeKind.VECTOR, TypeKind.EXTVECTOR
_FLOATS = "float", "double", "_Float16", "__fp16"
_HINT = "if another header defines what is missing, give its directory with -I, or use -D"


class Header:
    """A parsed header. `files` lists every file that was read for it, includes too."""

    def __init__(
        self, text: str, file: str, defines: Sequence[str] = (), include_dirs: Sequence[str] = ()
    ) -> None:
        text = text.removeprefix("\ufeff").rstrip("\0\x1a")
        self._text, self._file = text, file
        self._reading = parse(text, file, defines, include_dirs)
        unit = self._reading.unit
        sources = HeaderFiles(unit, text)
        self.files, self._place = [file, *sources.includes], sources.place
        self._doubts = Doubts(self._reading, sources)
        self._records: dict[tuple[int, str], Record] = {}
        self._named: dict[str, list[Any]] = {}
        for each in _declarations(unit.cursor):
            self._named.setdefault(each.spelling, []).append(each)

    @property
    def warnings(self) -> list[Diagnostic]:
        """The includes that were not found. One in angle brackets matters only for its macros."""
        note = "the verdict holds only if that file does not change the structs"
        missing = [
            (self._place(each.location), each.spelling.split("'")[1])
            for each in self._reading.missing_files
        ]
        return [
            Diagnostic(
                at, f"cannot find '{name}'; give its directory with -I", Severity.WARNING, note
            )
            for at, name in missing
            if f"<{name}>" not in at.text or self._doubts.tests_outside_macros()
        ]

    @property
    def structs(self) -> list[str]:
        return sorted(
            name
            for name, (first, *_) in self._named.items()
            if name.isidentifier() and is_a(underlying(first.type), TypeKind.RECORD)
        )

    def find(self, name: str) -> CType | None:
        """The type with this typedef name or tag. Raises an error if its layout is in doubt."""
        if name not in self._named:
            self._refuse(name, self._doubts.errors_hiding(name), _HINT)
            return None
        # The outermost scope wins, and there a typedef wins over a tag.
        first, *others = sorted(
            self._named[name], key=lambda c: (len(_scopes(c)), is_a(c, *_RECORDS))
        )
        self._refuse(name, self._doubts.errors(first), _HINT)
        scopes, at = _scopes(first), first.location
        if any(len(each) == len(scopes) and each != scopes for each in map(_scopes, others)):
            self._refuse(name, [Doubt(at, "more than one scope has a type of this name")])
        if first.type.get_size() < 0:
            self._refuse(name, self._doubts.errors_hiding(name), _HINT)
            return None  # It is declared, but never defined.
        type, spelled = self._type(first.type, first), "::".join([*scopes, name])
        if is_a(first, *_RECORDS):
            spelled = f"{'union' if is_a(first, CursorKind.UNION_DECL) else 'struct'} {spelled}"
        denied = disagreements(self._text, self._file, self._reading.flags, spelled, type)
        if denied is None:
            note = "compilers differ on this, and GCC is not installed or cannot compile the header"
            self._refuse(name, self._doubts.corners(first), note)
        self._refuse(name, [Doubt(at, f"GCC and Clang differ on {fact}") for fact in denied or ()])
        return type

    def _refuse(self, name: str, doubts: Iterable[Doubt], note: str = "") -> None:
        """Raise an error for the first doubt, if there is one."""
        for at, cause in doubts:
            message = f"cannot tell how '{name}' is laid out: {cause}"
            raise CompileError.at(self._place(at), message, note)

    def _type(self, written: Any, owner: Any) -> CType:
        type = underlying(written)
        if is_a(type, TypeKind.RECORD):
            key = type.get_declaration().hash, type.spelling
            if key not in self._records:
                self._records[key] = self._record(type)
            return self._records[key]
        if is_a(type, *_ARRAYS):
            return CArray(self._type(type.element_type, owner), type.element_count)
        if is_a(type, TypeKind.INCOMPLETEARRAY):
            return CArray(self._type(type.get_array_element_type(), owner), None)
        if is_a(type, TypeKind.COMPLEX):
            part, at = self._type(type.element_type, owner), self._place(owner.location)
            parts = (CField("", part, offset, at, addressable=False) for offset in (0, part.size))
            return Record(tuple(parts), type.get_size(), at)
        name = "a pointer" if is_a(type, TypeKind.POINTER) else written.spelling
        name = re.sub(r"(\[\d*\])+$", "", name).replace("_Bool", "bool")
        return Scalar(name, type.get_size(), type.spelling.split()[-1] in _FLOATS)

    def _record(self, type: Any) -> Record:
        at, members = type.get_declaration().location, list(type.get_fields())
        if type.get_size() < 0:
            self._refuse(type.spelling, [Doubt(at, "its size is not known")], _HINT)
        if members[0].get_field_offsetof() if members else type.get_size() > 1:
            problem = "not supported: inherited members and virtual functions"
            self._refuse(type.spelling, [Doubt(at, problem)])
        fields = [field for member in members for field in self._fields(member)]
        return Record(tuple(fields), type.get_size(), self._place(at))

    def _fields(self, member: Any) -> Iterator[CField]:
        offset, spare_bits = divmod(member.get_field_offsetof(), 8)
        type, at = self._type(member.type, member), self._place(member.location)
        if member.is_bitfield():
            is_whole = not spare_bits and member.get_bitfield_width() == 32
            type = Scalar("a bit-field", 4 if is_whole else 0)
            if member.spelling:
                yield CField(member.spelling, type, offset, at, addressable=False)
        elif isinstance(type, Record) and is_anonymous(member):
            yield from (each._replace(offset=each.offset + offset) for each in type.fields)
        else:
            yield CField(member.spelling, type, offset, at)


def _declarations(scope: Any) -> Iterator[Any]:
    """The typedefs and the definitions of structs, other than the system's."""
    for cursor in scope.get_children():
        if not is_a(cursor, *_ALIASES, *_SCOPES) or cursor.location.is_in_system_header:
            continue
        if is_a(cursor, *_ALIASES) or (is_a(cursor, *_RECORDS) and cursor.is_definition()):
            yield cursor
        if is_a(cursor, *_SCOPES):
            yield from _declarations(cursor)


def _scopes(cursor: Any) -> list[str]:
    """The names of the C++ namespaces and classes around a declaration."""
    parent = cursor.semantic_parent
    if parent is None or not is_a(parent, *_SCOPES):
        return []
    return _scopes(parent) + [parent.spelling] * parent.spelling.isidentifier()
