"""Cuts source text into lines of tokens, with PLY.

These are the preprocessor's tokens. A keyword is still a name and a number is not yet checked,
since a skipped block may hold anything and `##` may make new ones.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ply import lex

from glslc.frontend.diagnostics import Diagnostics
from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.limits import NESTING_DEPTH, SOURCE_BYTES
from glslc.ir.source import Location

# The binary operators, loosest first, for the grammar and for `#if` alike.
BINARY_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")


class TokenKind(Enum):
    NAME = "name"
    NUMBER = "number"
    STRING = "string"
    SYMBOL = "symbol"
    OTHER = "character that GLSL does not use"
    SPENT = "name met inside its own macro, which never expands again"


class Token(NamedTuple):
    kind: TokenKind
    text: str
    location: Location
    spaced: bool = True  # Whether white space or a comment precedes it.


class _Rules:
    """PLY tries the longest pattern first, so none overlaps another, except the short OTHER.

    An unclosed comment or string matches as well: failing would rescan it from each later opener.
    """

    tokens = ("NAME", "NUMBER", "STRING", "SYMBOL", "OTHER", "NEWLINE", "COMMENT")
    t_NAME = r"[A-Za-z_]\w*"
    t_NUMBER = r"0[xX]\w* | (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d+)? \w*"
    t_STRING = r'" (?:[^"\\\n]|\\.)*+ "?'
    t_SYMBOL = r"""
        [][(){},;:?~] | \.(?!\d) | /(?![/*])=? | \+\+ | -- | && | \|\| | \^\^ | \#\#?
        | (?:<<|>>|[-+*%<>=!&|^])=?"""
    t_OTHER = r"."
    t_NEWLINE = r"\n\s*"
    t_COMMENT = r"//.* | /\* [\s\S]*? (?:\*/|\Z)"
    t_ignore = " \t\f\v"


_KINDS = dict(TokenKind.__members__)
_new: Any = tuple.__new__  # Three times as fast as the constructor of a named tuple.


@cache
def _prototype() -> Any:
    """`optimize` with no `lextab` neither reads the source of the rules nor writes a table."""
    flags = re.VERBOSE | re.ASCII
    return lex.lex(_Rules, optimize=True, lextab="", reflags=flags, errorlog=lex.NullLogger())


def _lexemes(text: str) -> Iterator[Any]:
    lexer = _prototype().clone()
    lexer.input(text)
    return iter(lexer.token, None)


def kind_of(text: str) -> TokenKind | None:
    """The kind of token that the text spells, or None unless it is exactly one."""
    first = next(_lexemes(text), None)
    return _KINDS.get(first.type) if first and first.value == text else None


def spelling(tokens: list[Token]) -> str:
    return "".join([" " * token.spaced + token.text for token in tokens]).lstrip()


def read_source(path: str | Path) -> str:
    """The text of a file, or enough of it to show that it is too long. May raise `OSError`."""
    with Path(path).open("rb") as stream:
        return stream.read(SOURCE_BYTES + 1).decode(errors="replace")


def check_nesting(tokens: list[Token], diagnostics: Diagnostics) -> None:
    depth = 0
    for token in tokens:
        if token.text in {"(", "[", "{"}:
            depth += 1
            if depth > NESTING_DEPTH:
                message = f"brackets or blocks are nested past the limit of {NESTING_DEPTH}"
                diagnostics.fatal(token.location, message)
        elif token.text in {")", "]", "}"} and depth:
            depth -= 1


class Scanner:
    """Iterates over the logical lines of one file that hold any tokens."""

    def __init__(self, text: str, file: str, diagnostics: Diagnostics) -> None:
        text = text.removeprefix("\ufeff").rstrip("\0\x1a")
        if is_utf16(text):
            diagnostics.fatal(Location(file, 1, 1), NOT_UTF8)
        self.file = file
        self._text = text.replace("\r\n", "\n").replace("\r", "\n") + "\n\n"
        self._diagnostics = diagnostics
        self._row = 0  # The index of the physical line on which the last logical one ended.
        self._first_number = 1

    def renumber(self, next_line: int) -> None:
        self._first_number = next_line - self._row - 1

    def __iter__(self) -> Iterator[list[Token]]:
        rows = self._text.split("\n")
        # Where each physical line starts, once continued lines are joined.
        starts = [0, *accumulate([len(row) + (-1 if row[-1:] == "\\" else 1) for row in rows])]
        row, end = 0, -1
        line: list[Token] = []
        for lexeme in _lexemes(self._text.replace("\\\n", "")):
            position, text = lexeme.lexpos, lexeme.value
            while position >= starts[row + 1]:
                row += 1
            kind = _KINDS.get(lexeme.type)
            if kind:
                column = position - starts[row] + 1
                place = (self.file, self._first_number + row, column, len(text), rows[row])
                line.append(_new(Token, (kind, text, _new(Location, place), position != end)))
                end = position + len(text)
            elif text[0] == "\n" and line:
                self._row = row
                yield line
                line = []
            elif text.startswith("/*") and not text.endswith("*/"):
                column = position - starts[row] + 1
                location = Location(self.file, self._first_number + row, column, 2, rows[row])
                self._diagnostics.fatal(location, "this comment is never closed with '*/'")
