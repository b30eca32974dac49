"""Preprocesses a C header with the parts of the GLSL preprocessor, so no C compiler is needed.

It stands in for GCC on a 64-bit machine. A system header that is not found is left out, since
the types that matter from those are predefined.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Kind, Scanner, Token, check_nesting, spelling
from glslc.frontend.preprocessor.arithmetic import Evaluator
from glslc.frontend.preprocessor.conditionals import CONDITIONALS, Conditionals
from glslc.frontend.preprocessor.errors import DirectiveError
from glslc.frontend.preprocessor.files import Files
from glslc.frontend.preprocessor.macros import Macros, read_macro
from glslc.ir.source import Location

Line = list[Token]

# `bool` and its values are renamed, as they are keywords to pycparser but a header may define them.
_PRELUDE = """
#define __STDC__ 1
#define __STDC_VERSION__ 201710
#define __GNUC__ 12
#define __LP64__ 1
#define __x86_64__ 1
#define __linux__ 1
#define __has_include(file) 1
#define __has_attribute(name) 1
#define __attribute __attribute__
#define __extension__
#define _Alignas alignas
#define __alignof__ _Alignof
#define alignof _Alignof
#define INT32_C(value) value
#define UINT32_C(value) value
#define bool bool_
#define true true_
#define false false_
typedef char int8_t, uint8_t, GLbyte, GLubyte, GLboolean;
typedef short int16_t, uint16_t, GLshort, GLushort;
typedef int int32_t, uint32_t, GLint, GLuint, GLenum, GLsizei, VkBool32;
typedef long int64_t, uint64_t, size_t, ptrdiff_t, intptr_t, uintptr_t, VkDeviceAddress;
typedef char int_least8_t, uint_least8_t, int_fast8_t, uint_fast8_t;
typedef short int_least16_t, uint_least16_t;
typedef int int_least32_t, uint_least32_t, wchar_t;
typedef long int_least64_t, uint_least64_t, intmax_t, uintmax_t, VkDeviceSize;
typedef long int_fast16_t, uint_fast16_t, int_fast32_t, uint_fast32_t, int_fast64_t, uint_fast64_t;
typedef float GLfloat, float_t;
typedef float __m128[4] __attribute__((aligned(16)));
"""
_CHARACTER = re.compile(r"""//.*|/\*[\s\S]*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'\\?(.)'""")


def preprocess(
    text: str,
    file: str,
    defines: Mapping[str, object],
    include_dirs: Sequence[str | Path],
    diagnostics: Diagnostics,
) -> list[Token]:
    """The tokens of a header. `#pragma pack(…)` becomes the equivalent `_Pragma("pack(…)")`."""
    run, tokens = _Preprocessor(include_dirs, diagnostics), list[Token]()
    prelude = _PRELUDE + "".join(f"#define {name} {value}\n" for name, value in defines.items())
    for source, name in (prelude, "<built-in>"), (text, file):
        lines = run.files.open(source, name, Location(name, 1, 1))
        run.macros.expand(chain.from_iterable(run.code(lines)), tokens)
    check_nesting(tokens, diagnostics)
    diagnostics.raise_errors()
    return tokens


class _Files(Files):
    def open(self, text: str, file: str, location: Location) -> Scanner:
        """GLSL has no character constants, and `'{'` would count as a brace: write its number."""
        text = text.replace("std::", "     ")  # With that, much C++ of this kind is C.
        text = _CHARACTER.sub(lambda match: f"{ord(match[1]):3}" if match[1] else match[0], text)
        return super().open(text, file, location)


class _Preprocessor:
    def __init__(self, include_dirs: Sequence[str | Path], diagnostics: Diagnostics) -> None:
        self.include_dirs = include_dirs
        self.diagnostics = diagnostics
        self.macros = Macros(diagnostics)
        self.files = _Files(include_dirs, diagnostics)

    def code(self, lines: Iterable[Line]) -> Iterator[Line]:
        conditionals = Conditionals(self._test)
        for line in lines:
            try:
                if line[0].text == "#" and line[1:] and line[1].text in CONDITIONALS:
                    conditionals.obey(line[1], line[2:])
                elif conditionals.active:
                    yield from self._obey(line[1:]) if line[0].text == "#" else [line]
            except DirectiveError as error:
                self.diagnostics.error(*error.args)
        for directive, _ in conditionals.groups:
            self.diagnostics.error(directive.location, f"#{directive.text} without #endif")
        self.files.close()

    def _obey(self, line: Line) -> Iterator[Line]:
        match [token.text for token in line]:
            case ["define", name, *_]:
                # Text that `#` would quote shapes no struct. A variadic macro stays undefined.
                with suppress(DirectiveError):
                    rest = [token for token in line[2:] if token.text != "#"]
                    self.macros.defined[name] = read_macro(line[1], rest)
            case ["undef", name]:
                self.macros.defined.pop(name, None)
            case ["include", _, *_]:
                yield from self._include(line[1:])
            case ["pragma", "once"]:
                self.files.include_only_once()
            case ["pragma", "pack", *_]:
                texts = "_Pragma", "(", f'"{spelling(line[1:])}"', ")"
                yield [Token(Kind.SYMBOL, text, line[1].location) for text in texts]
            case ["error", *_]:
                raise DirectiveError(line[0], f"#{spelling(line)}")

    def _include(self, words: Line) -> Iterator[Line]:
        at, written = words[0].location, spelling(words)
        name, beside = written.strip('"<>'), written.startswith('"')
        directories = [Path(at.file).parent] * beside + list(self.include_dirs)
        if any(os.path.isfile(Path(directory, name)) for directory in directories):  # noqa: PTH113
            yield from self.code(self.files.include(name, beside, at))
        elif beside:
            self.diagnostics.warning(at, f"cannot find '{name}'; give its directory with -I")

    def _test(self, directive: Token, rest: Line) -> bool:
        if directive.text in ("ifdef", "ifndef"):
            return (spelling(rest[:1]) in self.macros.defined) == (directive.text == "ifdef")
        tokens: Line = []
        self.macros.expand(rest, tokens, in_if=True)
        check_nesting(tokens, self.diagnostics)
        plain = [
            t._replace(text=t.text.rstrip("uUlL")) if t.kind is Kind.NUMBER else t for t in tokens
        ]
        return bool(Evaluator(directive, plain, self.macros.defined, strict=False).expression())
