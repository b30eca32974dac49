"""The shape of GLSL, as far as brackets and semicolons show it, and its text in a plain layout.

The reducer needs no more than this, because the front end refuses any edit that makes no sense.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import BINARY_LEVELS
from glslc.frontend.preprocessor import preprocess
from glslc.ir.tree.nodes import SourceFile

Tokens: TypeAlias = tuple[str, ...]  # A directive is one token.
CONTROLS = "if", "for", "while", "switch"
ASSIGNMENTS = "=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="
_LEVELS = [(",",), ASSIGNMENTS, ("?", ":"), *[level.split() for level in BINARY_LEVELS]]
_WORDS = *CONTROLS, "else", "do", "return", "case", "precision"  # No declaration starts so.


class Span(NamedTuple):
    start: int
    end: int


class Declaration(NamedTuple):
    """One variable, as in `const float x = 1.0;`, or one function."""

    span: Span
    name: int  # The position of its name. Its type is the token before.


def tokens_of(source: SourceFile) -> Tokens:
    """A source after preprocessing, so with no macros, includes or comments."""
    result = preprocess(*source, Diagnostics())
    words = [[*result.directives.get(n, ()), token.text] for n, token in enumerate(result.tokens)]
    return tuple(word for some in words for word in some)


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in _WORDS


class Outline:
    """The statements, declarations and expressions of a valid source."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.partner: dict[int, int] = {}  # The closing bracket of each opening one.
        opened = []
        for position, token in enumerate(tokens):
            if token in ("(", "[", "{"):
                opened.append(position)
            elif token in (")", "]", "}"):
                self.partner[opened.pop()] = position
        self.globals = self.statements(Span(0, len(tokens)))
        self.blocks = [
            self.statements(Span(start + 1, end))
            for start, end in sorted(self.partner.items())
            if tokens[start] == "{" and tokens[end - 1] in (";", "}")
        ]

    def __getitem__(self, span: Span) -> Tokens:
        return self.tokens[span.start : span.end]

    def outermost(self, span: Span) -> Iterator[int]:
        """The positions in a span that are inside no brackets of its own."""
        position = span.start
        while position < span.end:
            yield position
            position = self.partner.get(position, position) + 1

    def statements(self, span: Span) -> list[Span]:
        found, start = [], span.start
        while start < span.end:
            found.append(Span(start, end := min(self._statement_end(start), span.end)))
            start = end
        return found

    def _statement_end(self, start: int) -> int:
        tokens, first = self.tokens, self.tokens[start]
        if first.startswith("#") or first == "{":
            return self.partner.get(start, start) + 1
        if first in CONTROLS:
            end = self._statement_end(self.partner[start + 1] + 1)
            has_else = first == "if" and tokens[end : end + 1] == ("else",)
            return self._statement_end(end + 1) if has_else else end
        if first == "do":
            return self._statement_end(self._statement_end(start + 1))
        last = ":" if first in ("case", "default") else ";"
        for position in self.outermost(Span(start, len(tokens))):
            if tokens[position] == last or tokens[position - 1 : position + 1] == (")", "{"):
                return self.partner.get(position, position) + 1
        return len(tokens)

    def inner_statements(self, statement: Span) -> Iterator[Span]:
        """The arms of an `if`, the body of a loop, or the contents of a block."""
        start, end = statement
        if self.tokens[start] == "{":
            yield Span(start + 1, end - 1)
        elif self.tokens[start] in (*CONTROLS, "do"):
            start = self.partner[start + 1] + 1 if self.tokens[start] in CONTROLS else start + 1
            yield Span(start, middle := self._statement_end(start))
            if middle < end and self.tokens[middle] == "else":
                yield Span(middle + 1, end)

    def declaration(self, statement: Span) -> Declaration | None:
        tokens, positions = self.tokens, list(self.outermost(statement))
        if is_name(tokens[statement.start]) and all(tokens[each] != "," for each in positions):
            for before, name, after in zip(positions, positions[1:], positions[2:], strict=False):
                if tokens[name] in ("=", "{"):
                    break
                if is_name(tokens[before]) and is_name(tokens[name]) and tokens[after] in "=;([":
                    return Declaration(statement, name)
        return None

    def declarations(self, statements: list[Span]) -> list[Declaration]:
        return [found for each in statements if (found := self.declaration(each))]

    def locals(self) -> list[Declaration]:
        """The variables that are declared in blocks, with a value."""
        found = self.declarations([each for block in self.blocks for each in block])
        return [each for each in found if self.tokens[each.name + 1] == "="]

    def functions(self) -> list[Declaration]:
        found = self.declarations(self.globals)
        return [each for each in found if self.tokens[each.span.end - 1] == "}"]

    def split(self, span: Span, operators: Sequence[str]) -> list[Span]:
        """The parts of a span between these operators. A leading sign is not an operator."""
        tokens = self.tokens
        cuts = [
            position
            for position in self.outermost(span)
            if tokens[position] in operators and _ends_operand(tokens[position - 1])
            if position > span.start
        ]
        starts = [span.start, *[cut + 1 for cut in cuts]]
        return list(map(Span, starts, [*cuts, span.end]))

    def operands(self, expression: Span) -> list[Span]:
        """The operands of its loosest operator, or else what its brackets hold."""
        for level in _LEVELS:
            if len(parts := self.split(expression, level)) > 1:
                return parts
        brackets = [each for each in self.outermost(expression) if each in self.partner]
        insides = [Span(each + 1, self.partner[each]) for each in brackets]
        return [part for each in insides for part in self.split(each, (",",)) if self[part]]

    def expressions(self) -> list[Span]:
        """Each value that a statement assigns, returns or tests, and then their operands."""
        found = []
        statements = [*self.globals, *[each for block in self.blocks for each in block]]
        for statement in statements:
            start, end = statement
            if self.tokens[start] in CONTROLS:
                found += self.split(Span(start + 2, self.partner[start + 1]), (";",))
                statements += self.inner_statements(statement)
            elif self.tokens[start] == "return":
                found.append(Span(start + 1, end - 1))
            elif self.tokens[end - 1] == ";":
                found += self.split(Span(start, end - 1), ASSIGNMENTS)[-1:]
        for expression in found:
            found += self.operands(expression)
        return [each for each in found if self[each] and not self.declaration(each)]


def _ends_operand(token: str) -> bool:
    return bool(re.match(r"[\w)\]]|\.\d", token)) and token not in _WORDS


def without_unused(tokens: Tokens) -> Tokens:
    """Drop the functions and variables that nothing mentions, until there are none."""
    while True:
        outline, mentions = Outline(tokens), Counter(tokens)
        declared = outline.declarations(outline.globals) + outline.locals()
        for each in declared:
            mentions[tokens[each.name]] -= 1
        unused = {
            position
            for span, name in declared
            if not mentions[tokens[name]] and tokens[name] not in ("main", "mainImage")
            for position in range(*span)
        }
        if not unused:
            return tokens
        tokens = tuple(token for position, token in enumerate(tokens) if position not in unused)


def text_of(tokens: Tokens) -> str:
    """The source, with one statement on each line."""
    lines, line, braces, brackets = [], "", 0, 0
    for n, token in enumerate(tokens):
        braces -= token == "}"
        brackets += (token == "(") - (token == ")")
        line += " " * _is_spaced(tokens, n) + token if line else "    " * braces + token
        braces += token == "{"
        goes_on = brackets or (token == "}" and tokens[n + 1 : n + 2] in ((";",), ("else",)))
        if token.startswith("#") or (token in ("{", "}", ";") and not goes_on):
            lines += [line] if line == token or token[0] != "#" else [line[: -len(token)], token]
            line = ""
    return "".join(f"{each}\n" for each in [*lines, line] if each.strip())


def _is_spaced(tokens: Tokens, n: int) -> bool:
    """Whether a space goes before the n-th token."""
    token, last = tokens[n], tokens[n - 1]
    if token in (",", ";", ")", "]", ".") or last in ("(", "[", "."):
        return False
    if token in ("(", "[", "++", "--") and _ends_operand(last):
        return False
    is_prefix = last in ("-", "+", "!", "~", "++", "--") and not _ends_operand(tokens[n - 2])
    return not is_prefix or token[0] in "+-"
