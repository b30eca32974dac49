"""Finds and words the syntax errors of a file that failed to parse.

The file is run through the tables again, building nothing. At each error a few one-token repairs
are tried, and the one that lets the parser get furthest both names the error and is used to carry
on (after Burke and Fisher). When none helps, the rest of the statement is skipped.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.keywords import KEYWORDS, Terminal
from glslc.frontend.lexer import Token
from glslc.frontend.tables import ACCEPT, load
from glslc.frontend.versions import Language
from glslc.ir.source import Location

# A state and the stack below it. Sharing tails makes it free to try a repair and go back.
Stack: TypeAlias = "tuple[int, Stack | None]"

BOTTOM: Stack = (0, None)
LOOKAHEAD = 12  # Tokens over which repairs are compared.
CONVINCING = 3  # Tokens that must parse after a repair, unless the statement ends sooner.
_CLOSERS = (";", ")", "]", ":", ",")
_BOUNDARIES = (";", "{", "}")
_DECLARATION = [Terminal.QUALIFIER, Terminal.TYPE, Terminal.NAME, ";"]
_MISSING = {
    **{symbol: f"'{symbol}'" for symbol in _CLOSERS},
    Terminal.LITERAL: "an expression",
    Terminal.NAME: "a name",
    Terminal.TYPE: "a type",
    **{symbol: f"'{symbol}'" for symbol in "(}{"},
}


class Place(NamedTuple):
    """The parser, about to read the token with this index."""

    stack: Stack
    at: int


class Repair(NamedTuple):
    """At `place`, read the terminals `inserted` instead of the next `deleted` tokens."""

    place: Place
    inserted: list[str]
    deleted: int
    message: str
    location: Location


def _advance(stack: Stack, terminals: list[str]) -> tuple[Stack, int]:
    """The stack after as many of the terminals as fit, and their number."""
    moves, reductions = load()
    for count, terminal in enumerate(terminals):
        top = stack
        while (move := moves[top[0]].get(terminal)) is not None and move < ACCEPT:
            symbol, length, _ = reductions[~move]
            for _ in range(length):
                top = top[1] or BOTTOM
            top = (moves[top[0]][symbol], top)
        if move is None:
            return stack, count
        stack = (move, top)
    return stack, len(terminals)


def _accepts(stack: Stack, *terminals: str) -> bool:
    return _advance(stack, list(terminals))[1] == len(terminals)


def _expected(stack: Stack, candidates: Iterable[str]) -> str:
    return next((_MISSING[word] for word in candidates if _accepts(stack, word)), "something else")


class Recovery:
    """`terminals` has one more item than `tokens`: the end of the file."""

    def __init__(self, tokens: list[Token], terminals: list[str], language: Language) -> None:
        self.tokens = tokens
        self.terminals = terminals
        self.language = language

    def report(self, diagnostics: Diagnostics) -> None:
        start = Place(BOTTOM, 0)
        while (error := self._run(start, len(self.terminals))).at < len(self.tokens):
            repairs = [*self._earlier_repairs(start, error), *self._repairs(error)]
            best = max(repairs, key=partial(self._reach, error))
            parsed = self.terminals[error.at + best.deleted : self._reach(error, best)]
            if len(parsed) >= CONVINCING or ";" in parsed or Terminal.END in parsed:
                diagnostics.error(best.location, best.message)
                stack, at = best.place
                start = Place(_advance(stack, best.inserted)[0], at + best.deleted)
            else:
                diagnostics.error(self.tokens[error.at].location, self._complaint(error))
                start = self._skip_statement(error)
                if start.at == len(self.tokens):
                    return
        if error.at == len(self.tokens):
            message = f"expected {_expected(error.stack, ['}', *_MISSING])} at the end of the file"
            diagnostics.error(self._after(error.at - 1), message)

    def _run(self, place: Place, end: int) -> Place:
        stack, count = _advance(place.stack, self.terminals[place.at : end])
        return Place(stack, place.at + count)

    def _reach(self, error: Place, repair: Repair) -> int:
        """The index of the next token that does not fit, given the repair."""
        stack, at = repair.place
        stack, count = _advance(stack, repair.inserted)
        if count < len(repair.inserted):
            return 0
        return self._run(Place(stack, at + repair.deleted), error.at + LOOKAHEAD).at

    def _earlier_repairs(self, start: Place, error: Place) -> Iterator[Repair]:
        """Causes that lie further back in the statement than the token that does not fit."""
        first = error.at
        while first > start.at and self.terminals[first - 1] not in _BOUNDARIES:
            first -= 1
        for at in range(max(first, error.at - LOOKAHEAD), error.at + 1):
            word = self.tokens[at]
            keyword = KEYWORDS.get(word.text)
            if keyword and not self.language.has(keyword.availability):
                message = f"'{word.text}' {self.language.lacks(keyword.availability)}"
                yield Repair(self._run(start, at), [keyword.terminal], 1, message, word.location)
        heading = self.terminals[first : error.at + 1]
        if heading[-2:] == [")", "{"] and _accepts(BOTTOM, *heading):
            message = "a function cannot be defined inside a block; is a '}' missing above?"
            yield Repair(Place(BOTTOM, first), [], 0, message, self.tokens[first].location)

    def _repairs(self, error: Place) -> Iterator[Repair]:
        """Changes at the token that does not fit, likeliest first."""
        (_, text, here, _), terminal = self.tokens[error.at], self.terminals[error.at]
        if terminal == Terminal.RESERVED:
            yield Repair(error, [Terminal.NAME], 1, self._complaint(error), here)
            yield Repair(error, [], 1, self._complaint(error), here)
            return
        if text in KEYWORDS and terminal != Terminal.NAME and not _accepts(error.stack, "if"):
            message = f"'{text}' is a keyword in {self.language} and cannot be a name"
            yield Repair(error, [Terminal.NAME], 1, message, here)
        for missing, description in _MISSING.items():
            # What closes a phrase is missing from the end of the last token, maybe a line above.
            location = self._after(error.at - 1) if error.at and missing in _CLOSERS else here
            yield Repair(error, [missing], 0, f"expected {description} before '{text}'", location)
        if terminal == "}":  # A struct or block cannot be empty.
            yield Repair(error, _DECLARATION, 0, "expected a member before '}'", here)
        if terminal != ";":
            yield Repair(error, [], 1, f"unexpected '{text}'", here)
        for meant in _CLOSERS if terminal in _CLOSERS else ():
            yield Repair(error, [meant], 1, f"expected '{meant}' instead of '{text}'", here)

    def _complaint(self, error: Place) -> str:
        """What to say when no repair explains the error."""
        stack, text = error.stack, self.tokens[error.at].text
        if self.terminals[error.at] == Terminal.RESERVED:
            return f"'{text}' is a reserved word in {self.language}"
        if self.terminals[max(error.at - 2, 0) : error.at + 1] == ["(", Terminal.TYPE, ")"]:
            return f"GLSL has no casts: write {self.tokens[error.at - 1].text}(…)"
        if _accepts(stack, "if"):
            return f"expected a statement before '{text}'"
        if _accepts(stack, *_DECLARATION):
            return f"expected a declaration before '{text}'"
        return f"expected {_expected(stack, _MISSING)} before '{text}'"

    def _after(self, at: int) -> Location:
        location = self.tokens[at].location
        return location._replace(column=location.column + location.length, length=1)

    def _skip_statement(self, error: Place) -> Place:
        """Drop the unfinished statement, member or declaration, and go to the token after it."""
        moves, stack = load().moves, error.stack
        while stack[1] and not moves[stack[0]].keys() & {"<statement>", "<member>", "<prototype>"}:
            stack = stack[1]
        depth = 0
        for at in range(error.at, len(self.tokens)):
            terminal = self.terminals[at]
            depth += (terminal == "{") - (terminal == "}")
            if depth < 0 and _accepts(stack, "}"):
                return Place(stack, at)
            if depth <= 0 and terminal in (";", "}") and self.terminals[at + 1] != "else":
                return Place(_advance(stack, [";"])[0], at + 1)
        return Place(stack, len(self.tokens))
