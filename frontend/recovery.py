"""Finds and words the syntax errors of a file that failed to parse.

The file is run through the tables again, building nothing. At each error a few one-token repairs
are tried, and the one that lets the parser get furthest both names the error and is used to carry
on (after Burke and Fisher). When none helps, the rest of the statement is skipped.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.keywords import KEYWORDS, Terminal
from glslc.frontend.lexer import Token
from glslc.frontend.tables import ACCEPT, load
from glslc.frontend.versions import VULKAN, Language
from glslc.ir.source import Location

# A state and the stack below it. Sharing tails makes it free to try a repair and go back.
Stack: TypeAlias = "tuple[int, Stack] | tuple[int, None]"

LOOKAHEAD = 12  # Tokens over which repairs are compared.
CONVINCING = 3  # Tokens that must parse after a repair.
_MISSING = {
    **{symbol: f"'{symbol}'" for symbol in ";)],:("},
    Terminal.LITERAL: "an expression",
    Terminal.NAME: "a name",
    Terminal.TYPE: "a type",
    **{symbol: f"'{symbol}'" for symbol in "}{"},
}


class Repair(NamedTuple):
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
                top = top[1] or top
            top = (moves[top[0]][symbol], top)
        if move is None:
            return stack, count
        stack = (move, top)
    return stack, len(terminals)


def _accepts(stack: Stack, terminal: str) -> bool:
    return _advance(stack, [terminal])[1] == 1


class Recovery:
    """`terminals` has one more item than `tokens`: the end of the file."""

    def __init__(self, tokens: list[Token], terminals: list[str], language: Language) -> None:
        self.tokens = tokens
        self.terminals = terminals
        self.language = language

    def report(self, diagnostics: Diagnostics) -> None:
        stack, at = _advance((0, None), self.terminals)
        while at < len(self.tokens):
            repair = max(self._repairs(stack, at), key=lambda r: self._reach(stack, at, r))
            if self._reach(stack, at, repair) >= CONVINCING:
                diagnostics.error(repair.location, repair.message, self._note(at))
                stack, at = _advance(stack, repair.inserted)[0], at + repair.deleted
            else:
                diagnostics.error(self.tokens[at].location, self._plain(stack, at), self._note(at))
                stack, at = self._skip_statement(stack, at)
                if at == len(self.tokens):
                    return
            stack, count = _advance(stack, self.terminals[at:])
            at += count
        if at == len(self.tokens):
            expected = self._expected(stack, "};)]")
            message = f"expected {expected} at the" if expected else "unexpected"
            diagnostics.error(self._after(at - 1), f"{message} end of the file")

    def _repairs(self, stack: Stack, at: int) -> Iterator[Repair]:
        """The candidates, likeliest first."""
        token, terminal = self.tokens[at], self.terminals[at]
        keyword = KEYWORDS.get(token.text)
        if keyword and terminal == Terminal.RESERVED:
            message = f"'{token.text}' {self.language.lacks(keyword.availability)}"
            yield Repair([keyword.terminal], 1, message, token.location)
        if terminal == Terminal.RESERVED:
            for inserted in [Terminal.NAME], []:
                yield Repair([*inserted], 1, self._plain(stack, at), token.location)
            return
        for missing, description in _MISSING.items():
            # What closes a phrase is missing from the end of the last token, maybe a line above.
            location = self._after(at - 1) if at and missing in ";)]," else token.location
            yield Repair([missing], 0, f"expected {description} before '{token.text}'", location)
        if keyword and terminal != Terminal.NAME:
            message = f"'{token.text}' is a keyword in {self.language} and cannot be a name"
            yield Repair([Terminal.NAME], 1, message, token.location)
        yield Repair([], 1, f"unexpected '{token.text}'", token.location)
        for meant in ";)],":
            yield Repair(
                [meant], 1, f"expected '{meant}' instead of '{token.text}'", token.location
            )

    def _reach(self, stack: Stack, at: int, repair: Repair) -> int:
        """How many tokens after the wrong one parse, given the repair."""
        following = self.terminals[at + repair.deleted : at + 1 + LOOKAHEAD]
        attempt = repair.inserted + following
        count = _advance(stack, attempt)[1]
        if count == len(attempt):
            return LOOKAHEAD
        return count - len(repair.inserted) + repair.deleted - 1

    def _plain(self, stack: Stack, at: int) -> str:
        text = self.tokens[at].text
        if self.terminals[at] == Terminal.RESERVED:
            return f"'{text}' is a reserved word in {self.language}"
        expected = self._expected(stack, _MISSING)
        return f"expected {expected} before '{text}'" if expected else f"unexpected '{text}'"

    def _expected(self, stack: Stack, candidates: Iterable[str]) -> str:
        """The first candidate that fits; nothing between statements, where too much does."""
        if _accepts(stack, Terminal.END):
            return "a declaration"
        return next((_MISSING[word] for word in candidates if _accepts(stack, word)), "")

    def _note(self, at: int) -> str:
        """Point out a word earlier in the statement that is a keyword in other versions."""
        for index in range(at, max(at - LOOKAHEAD, -1), -1):
            word, terminal = self.tokens[index].text, self.terminals[index]
            if index < at and word in ";{}":
                break
            keyword = KEYWORDS.get(word)
            if keyword and terminal == Terminal.NAME and keyword.availability is not VULKAN:
                return f"'{word}' {self.language.lacks(keyword.availability)}"
        return ""

    def _after(self, at: int) -> Location:
        location = self.tokens[at].location
        return location._replace(column=location.column + location.length, length=1)

    def _skip_statement(self, stack: Stack, at: int) -> tuple[Stack, int]:
        """Drop the unfinished statement, member or declaration, and skip to what follows it."""
        moves = load().moves
        while stack[1] and not moves[stack[0]].keys() & {"<statement>", "<member>", "<prototype>"}:
            stack = stack[1]
        if not stack[1]:
            stack = (moves[0]["<unit>"], stack)
        depth = 0
        for index in range(at, len(self.tokens)):
            terminal = self.terminals[index]
            depth += (terminal == "{") - (terminal == "}")
            if depth < 0 and index > at:
                return stack, index
            if depth <= 0 and terminal in (";", "}"):
                ends = depth < 0 and _accepts(stack, "}")
                if ends or _advance(stack, self.terminals[index + 1 : index + 4])[1] == 3:
                    return stack, index + (not ends)
                depth = 0
        return stack, len(self.tokens)
