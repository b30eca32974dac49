"""Cuts source text into lines of tokens, with PLY.

These are the preprocessor's tokens. A keyword is still a name and a number is not yet checked,
since a skipped block may hold anything and `##` may make new ones.

PLY joins the rules into one pattern, and the loop that applies it is ours, as with the parser.
A wheel holds that pattern, because importing PLY takes longer than scanning most shaders.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from glslc.frontend.diagnostics import Diagnostics
from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.limits import NESTING_DEPTH, SOURCE_BYTES
from glslc.ir.source import Location
from glslc.ir.tuples import NamedTuple

# The binary operators, loosest first, for the grammar and for `#if` alike.
BINARY_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
BUILT = Path(__file__).with_suffix(".pattern")  # By setup.py.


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


_FLAGS = re.VERBOSE | re.ASCII
_KINDS: dict[str | None, TokenKind] = {f"t_{kind.name}": kind for kind in TokenKind}
_PLAIN_LINES = r"(?:(?:[^\n#/]+|/(?!\*))*+\n)*+"  # They hold no directive and open no comment.
_new: Any = tuple.__new__  # Three times as fast as the constructor of a named tuple.


def generate() -> str:
    """The pattern of one lexeme and the blanks before it, with a group for each rule."""
    from ply import lex

    # `optimize` with no `lextab` neither reads the source of the rules nor writes a table.
    lexer = lex.lex(_Rules, optimize=True, lextab="", reflags=_FLAGS, errorlog=lex.NullLogger())
    return f"[{lexer.lexignore}]*+(?:{'|'.join(lexer.lexretext)})"


def write_built() -> None:
    """Store the pattern beside this module. setup.py calls this when it builds a wheel."""
    BUILT.write_bytes(generate().encode())


@cache
def _lexeme() -> re.Pattern[str]:
    return re.compile(BUILT.read_bytes().decode() if BUILT.exists() else generate(), _FLAGS)


def kind_of(text: str) -> TokenKind | None:
    """The kind of token that the text spells, or None unless it is exactly one."""
    first = _lexeme().match(text)
    return _KINDS.get(first.lastgroup) if first and first[first.lastindex or 0] == text else None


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
        self.skipping = False  # While set, lines that cannot be directives may be left out.

    def renumber(self, next_line: int) -> None:
        self._first_number = next_line - self._row - 1

    def __iter__(self) -> Iterator[list[Token]]:
        rows = self._text.split("\n")
        # Where each physical line starts, once continued lines are joined.
        starts = [0, *accumulate([len(row) + (-1 if row[-1:] == "\\" else 1) for row in rows])]
        source = self._text.replace("\\\n", "")
        match, plain_lines = _lexeme().match, re.compile(_PLAIN_LINES).match
        row, end, token_end = 0, 0, -1
        line: list[Token] = []
        while lexeme := match(source, end):
            start, end = lexeme.span(lexeme.lastindex or 0)
            text = source[start:end]
            while start >= starts[row + 1]:
                row += 1
            if kind := _KINDS.get(lexeme.lastgroup):
                column = start - starts[row] + 1
                place = (self.file, self._first_number + row, column, end - start, rows[row])
                line.append(_new(Token, (kind, text, _new(Location, place), start != token_end)))
                token_end = end
            elif text[0] == "\n":
                if line:
                    self._row = row
                    yield line
                    line = []
                if self.skipping and (skipped := plain_lines(source, end)):
                    end = skipped.end()
            elif text.startswith("/*") and not text.endswith("*/"):
                column = start - starts[row] + 1
                location = Location(self.file, self._first_number + row, column, 2, rows[row])
                self._diagnostics.fatal(location, "this comment is never closed with '*/'")
