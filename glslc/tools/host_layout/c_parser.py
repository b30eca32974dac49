"""Parses a header with libclang, set up to see what GCC sees on x86-64 Linux.

A header often does not compile by itself, because it is C++, or relies on what was included before
it. So it is read in several ways, and the reading with the fewest errors is kept.
"""

import os
from collections.abc import Iterator, Sequence
from ctypes import CFUNCTYPE, c_uint
from pathlib import Path
from typing import Any, NamedTuple

from clang import cindex

from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.errors import CompileError
from glslc.ir.limits import SOURCE_BYTES
from glslc.ir.source import Location
from glslc.tools.host_layout.c_stand_ins import HEADERS, PRELUDE, declaration_for

STAND_INS = "/glslc-stand-ins"  # This folder exists only in libclang's memory.
_AS_GCC = [
    "--target=x86_64-linux-gnu", "-fgnuc-version=12.2.0", "-fdeclspec", "-Wundef",
    *(f"-U__{name}__" for name in ("clang", "clang_major", "clang_minor", "clang_version", "llvm")),
    *(f"-U__has_{name}" for name in ("feature", "extension", "warning", "declspec_attribute")),
    "-ferror-limit=0", "-fno-spell-checking",
    "-idirafter", STAND_INS,
]  # fmt: skip
_KEEP_GOING = 0x200  # libclang's option to carry on after an include that is not found.
_NOT_FOUND = "' file not found"
_CPP_SUFFIXES = (".hpp", ".hh", ".hxx", ".h++", ".cpp", ".cc", ".cxx")
_C, _CPP = ("-xc-header", "-std=gnu17"), ("-xc++-header", "-std=gnu++17")
# The bindings leave out these two functions of libclang.
_value_type = CFUNCTYPE(cindex.Type, cindex.Type)(("clang_Type_getValueType", cindex.conf.lib))
_is_anonymous_record = CFUNCTYPE(c_uint, cindex.Cursor)(
    ("clang_Cursor_isAnonymousRecordDecl", cindex.conf.lib)
)


class Reading(NamedTuple):
    """One parse of a header."""

    unit: Any  # libclang's translation unit.
    flags: list[str]  # The language, macros and directories, as both GCC and Clang take them.

    @property
    def errors(self) -> list[Any]:
        """The errors that may have changed a type: not failed assertions or missing files."""
        return [
            each
            for each in self.unit.diagnostics
            if each.severity >= cindex.Diagnostic.Error or "scalar_storage_order" in each.spelling
            if not each.spelling.startswith("static assertion") and _NOT_FOUND not in each.spelling
        ]

    @property
    def missing_files(self) -> list[Any]:
        return [each for each in self.unit.diagnostics if _NOT_FOUND in each.spelling]

    @property
    def own_errors(self) -> list[Any]:
        """The errors outside system headers, which use features of GCC that Clang lacks."""
        return [each for each in self.errors if not each.location.is_in_system_header]


def is_a(node: Any, *kinds: Any) -> bool:
    """Test a cursor or a type. Its `kind` property raises an error for kinds that are too new."""
    return any(node._kind_id == kind.value for kind in kinds)


def underlying(type: Any) -> Any:
    """A type without its typedefs and `_Atomic`."""
    canonical = type.get_canonical()
    if not is_a(canonical, cindex.TypeKind.ATOMIC):
        return canonical
    value = _value_type(canonical)
    value._tu = canonical.translation_unit
    return value.get_canonical()


def is_anonymous(field: Any) -> bool:
    """Whether a member is an unnamed struct or union, whose members count as the outer one's."""
    return bool(_is_anonymous_record(field.type.get_declaration()))


def parse(text: str, file: str, defines: Sequence[str], include_dirs: Sequence[str]) -> Reading:
    """The first reading that has no errors, or else the one with the fewest."""
    if is_utf16(text):
        raise CompileError.at(Location(file, 1, 1), NOT_UTF8)
    if len(text.encode()) > SOURCE_BYTES:
        message = f"the header is past the limit of {SOURCE_BYTES >> 20} MB"
        raise CompileError.at(Location(file, 1, 1), message)
    readings = []
    for reading in _readings(text, file, defines, include_dirs):
        if not reading.own_errors:
            return reading
        readings.append(reading)
    return min(readings, key=lambda reading: len(reading.own_errors))


def _readings(
    text: str, file: str, defines: Sequence[str], include_dirs: Sequence[str]
) -> Iterator[Reading]:
    # A macro with no value is 1 to GCC but empty to a shader, and a header may expect either.
    empty = tuple(each if "=" in each else f"{each}=" for each in defines)
    for language in (_CPP, _C) if Path(file).suffix.lower() in _CPP_SUFFIXES else (_C, _CPP):
        for macros in dict.fromkeys([tuple(defines), empty]):
            flags = [*language, *(f"-D{each}" for each in macros)]
            flags += [word for each in include_dirs for word in ("-I", each)]
            if not (as_it_stands := _parse(text, file, flags, "")).own_errors:
                yield as_it_stands
            yield _parse_declaring_unknown_types(text, file, flags)


def _parse_declaring_unknown_types(text: str, file: str, flags: list[str]) -> Reading:
    """More unknown types may come to light once the first are declared."""
    declared = {""}
    while True:
        reading = _parse(text, file, flags, PRELUDE + "".join(sorted(declared)))
        needed = {declaration_for(each.spelling) for each in reading.own_errors}
        if needed <= declared:
            return reading
        declared |= needed


def _parse(text: str, file: str, flags: list[str], prelude: str) -> Reading:
    stand_ins = HEADERS | {"prelude": f"#pragma GCC system_header\n{prelude}"}
    files = [(f"{STAND_INS}/{name}", content) for name, content in stand_ins.items()]
    # libclang takes names as UTF-8, and would mistake one that starts with a dash for a flag.
    path = "./" * file.startswith("-") + os.fsencode(file).decode(errors="replace")
    arguments = [*flags, *_AS_GCC, "-include", f"{STAND_INS}/prelude"]
    try:
        unit = cindex.Index.create().parse(path, arguments, [*files, (path, text)], _KEEP_GOING)
    except (cindex.TranslationUnitLoadError, UnicodeError):
        raise CompileError.at(Location(file, 1, 1), "libclang cannot read this header") from None
    return Reading(unit, flags)
