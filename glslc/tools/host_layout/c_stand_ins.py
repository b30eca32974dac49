"""Stands in for the headers that come with a C compiler, since libclang is shipped without them.

Each is used only if the machine has no header of that name. They define the types and limits that
can shape a struct on x86-64 Linux, mostly from the macros that Clang predefines.
"""

import re

_WIDTHS = (8, 16, 32, 64)
_SIGNED = {
    f"int{kind}{bits}_t": f"__INT{bits}_TYPE__" for kind in ("", "_least") for bits in _WIDTHS
}
_SIGNED |= {f"int_fast{bits}_t": "long" for bits in _WIDTHS} | {"int_fast8_t": "signed char"}
_SIGNED |= {"intptr_t": "long", "intmax_t": "long"}
_STDINT = _SIGNED | {
    f"u{name}": f"unsigned {type.removeprefix('signed ')}".replace("unsigned __", "__U")
    for name, type in _SIGNED.items()
}
_STDDEF = {"size_t": "unsigned long", "ptrdiff_t": "long"}
_VECTORS = {
    f"__m{8 * size}{suffix}": f"{type} __attribute__((vector_size({size})))"
    for size in (16, 32, 64)
    for suffix, type in (("", "float"), ("d", "double"), ("i", "long long"))
}
# The types that a header may use without including anything.
KNOWN_TYPES = _STDINT | _STDDEF | _VECTORS | {
    name: type
    for type, names in {
        "_Bool": "bool",
        "signed char": "GLbyte",
        "unsigned char": "GLubyte GLboolean",
        "short": "GLshort",
        "unsigned short": "GLushort GLhalf",
        "int": "GLint GLsizei wchar_t",
        "unsigned": "GLuint GLenum VkBool32",
        "unsigned long": "GLuint64 VkDeviceAddress VkDeviceSize",
        "long": "GLint64",
        "double": "GLdouble double_t",
        "float": "GLfloat float_t",
    }.items()
    for name in names.split()
}  # fmt: skip


def _typedefs(types: dict[str, str]) -> str:
    return "".join(f"typedef {type} {name};\n" for name, type in types.items())


def _macros(macros: dict[str, str]) -> str:
    return "".join(f"#define {name} {value}\n" for name, value in macros.items())


def _limits(signed: str, unsigned: str, like: str) -> str:
    """The limits of a pair of types that are as wide as `int{like}_t`."""
    greatest = f"__INT{like}_MAX__"
    limits = {f"{signed}_MAX": greatest, f"{signed}_MIN": f"(-{greatest} - 1)"}
    return _macros(limits | {f"{unsigned}_MAX": f"__UINT{like}_MAX__"})


_SUFFIXES = {"INT8": "", "INT16": "", "INT32": "", "INT64": "##L", "INTMAX": "##L"}
_SUFFIXES |= {"UINT8": "", "UINT16": "", "UINT32": "##U", "UINT64": "##UL", "UINTMAX": "##UL"}
_CONSTANTS = _macros({f"{name}_C(n)": f"n{suffix}" for name, suffix in _SUFFIXES.items()})
_OFFSETOF = "#define offsetof(type, member) __builtin_offsetof(type, member)\n"
_ALIGNAS = "#define alignas _Alignas\n#define alignof _Alignof\n"
# As an attribute it is also allowed in a typedef. The struct lets it take a type or a number.
_ALIGNAS_ANYWHERE = (
    "#define _Alignas(x) __attribute__((aligned(_Alignof(struct { _Alignas(x) char c; }))))\n"
)
_STATIC_ASSERT = "#define static_assert _Static_assert\n"
_ONLY_C = "#ifndef __cplusplus\n{}#endif\n".format
_ONLY_CPP = "#ifdef __cplusplus\n{}#endif\n".format

_HEADERS = {
    "assert.h": _ONLY_C(_STATIC_ASSERT) + "#define assert(condition) ((void)0)\n",
    "stdalign.h": _ONLY_C(_ALIGNAS)
    + _macros({"__alignas_is_defined": "1", "__alignof_is_defined": "1"}),
    "stdarg.h": "typedef __builtin_va_list va_list, __gnuc_va_list;\n",
    "stdbool.h": _ONLY_C(_macros({"bool": "_Bool", "true": "1", "false": "0"}))
    + "#define __bool_true_false_are_defined 1\n",
    "stddef.h": _typedefs(_STDDEF)
    + _ONLY_C("typedef int wchar_t;\n")
    + "typedef struct { long long a; long double b; } max_align_t;\n#define NULL 0\n"
    + _OFFSETOF,
    "stdint.h": _typedefs(_STDINT)
    + _CONSTANTS
    + "".join(_limits(f"INT{kind}", f"UINT{kind}", str(kind)) for kind in (*_WIDTHS, "PTR", "MAX"))
    + _limits("PTRDIFF", "SIZE", "64")
    + "#define __WORDSIZE 64\n",
    "inttypes.h": "#include <stdint.h>\n",
    "limits.h": "#define CHAR_BIT 8\n#define CHAR_MAX 127\n#define CHAR_MIN (-128)\n"
    + _limits("SCHAR", "UCHAR", "8")
    + _limits("SHRT", "USHRT", "16")
    + _limits("INT", "UINT", "32")
    + _limits("LONG", "ULONG", "64")
    + _limits("LLONG", "ULLONG", "64"),
    "float.h": "#define FLT_RADIX 2\n#define FLT_EVAL_METHOD 0\n"
    + _macros({
        f"{type}_{fact}": f"__{type}_{fact}__"
        for type in ("FLT", "DBL", "LDBL")
        for fact in ("MANT_DIG", "DIG", "MIN_EXP", "MAX_EXP", "MIN", "MAX", "EPSILON")
    }),
    "cstdint": f"#include <stdint.h>\nnamespace std {{\n{_typedefs(_STDINT)}}}\n",
    "cstddef": f"#include <stddef.h>\nnamespace std {{\n{_typedefs(_STDDEF)}}}\n",
    "xmmintrin.h": _typedefs(_VECTORS),
    **{f"{name}intrin.h": "#include <xmmintrin.h>\n" for name in ("emm", "smm", "imm", "x86")},
}  # fmt: skip
HEADERS = {name: f"#pragma once\n{text}" for name, text in _HEADERS.items()}

# What a header may rely on if it does not compile by itself.
PRELUDE = (
    _CONSTANTS
    + _OFFSETOF
    + "#define __pragma(words) _Pragma(#words)\n"
    + _ONLY_C(_ALIGNAS + _ALIGNAS_ANYWHERE + _STATIC_ASSERT)
    + _ONLY_CPP(f"namespace std {{\n{_typedefs(_STDINT | _STDDEF)}}}\n")
)


def declaration_for(message: str) -> str:
    """Declare the type that one of Clang's errors calls unknown, if it is such an error.

    A type that is not well known is left incomplete, so that only pointers to it have a size.
    """
    pattern = r"(unknown type name|undeclared identifier|'struct' tag to refer to type) '(\w+)'"
    if not (match := re.search(pattern, message)):
        return ""
    if match[2] in KNOWN_TYPES:
        return f"typedef {KNOWN_TYPES[match[2]]} {match[2]};\n"
    return "" if match[1].endswith("identifier") else f"typedef struct {match[2]} {match[2]};\n"
