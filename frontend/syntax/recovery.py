"""Finds and words the syntax errors of a file that failed to parse.

The file is run through the tables again, building nothing. At each error a few one-token repairs
are tried, and the one that lets the parser get furthest both names the error and is used to carry
on (after Burke and Fisher). When none helps, the rest of the statement is skipped.
What can be trusted of the file is then salvaged, so that the checker reports its errors too.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, TypeAlias

from glslc.frontend import habits
from glslc.frontend.diagnostics import Diagnostics, nearest
from glslc.frontend.lexer import Token, TokenKind, spelling
from glslc.frontend.syntax.keywords import KEYWORDS, Terminal
from glslc.frontend.syntax.tables import ACCEPT, load
from glslc.ir.source import Location
from glslc.ir.versions import Language

# A state and the stack below it. Sharing tails makes it free to try a repair and go back.
Stack: TypeAlias = "tuple[int, Stack | None]"

BOTTOM: Stack = (0, None)
LOOKBACK = 12  # Tokens before an error among which a wrong keyword is sought.
CONTEXT = 40  # Tokens on each side of an error that are looked at.
CONVINCING = 3  # Tokens that must parse after a repair, unless the statement ends sooner.
_CLOSERS = (";", ")", "]", ":", ",")
_BOUNDARIES = (";", "{", "}")
_DECLARATION = [Terminal.QUALIFIER, Terminal.TYPE, Terminal.NAME, ";"]
_NOT_TYPES = [word for word, keyword in KEYWORDS.items() if keyword.terminal != Terminal.TYPE]
_MISSING = {
    **{symbol: f"'{symbol}'" for symbol in _CLOSERS},
    Terminal.LITERAL: "an expression",
    Terminal.NAME: "a name",
    Terminal.TYPE: "a type",
    **{symbol: f"'{symbol}'" for symbol in "(}{"},
}


class ParserPoint(NamedTuple):
    """The parser, about to read the token with this index."""

    stack: Stack
    at: int


class Repair(NamedTuple):
    """At `place`, read the terminals `inserted` instead of the next `deleted` tokens."""

    place: ParserPoint
    inserted: list[str]
    deleted: int
    message: str
    location: Location
    note: str = ""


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
    """Reports one file's syntax errors. `terminals` ends with one for the end of the file."""

    def __init__(self, tokens: list[Token], terminals: list[str], language: Language) -> None:
        self.tokens = tokens
        self.terminals = terminals
        self.language = language
        self._semicolons: set[int] = set()  # The tokens before which one is surely missing.
        self._unmended: set[int] = set()  # Those at which any other error lies.
        self._misused: set[str] = set()  # Keywords that have been reported as names.

    def report(self, diagnostics: Diagnostics) -> None:
        start = ParserPoint(BOTTOM, 0)
        while (error := self._run(start, len(self.terminals))).at < len(self.tokens):
            first = self._statement_start(start, error)
            habit = habits.recognise(self._spelt(first, error.at))
            if not habit and (repair := self._best_repair(start, first, error)):
                start = self._apply(repair, error, diagnostics)
                continue
            _, message, note = habit or ("", self._complaint(error), self._note(error.at))
            diagnostics.error(self.tokens[error.at].location, message, note)
            self._unmended.add(error.at)
            start = self._skip_statement(error)
            if start.at == len(self.tokens) or habit == habits.STRAY_STATEMENT:
                return
        if error.at == len(self.tokens):
            message = f"expected {_expected(error.stack, ['}', *_MISSING])} at the end of the file"
            diagnostics.error(self._after(error.at - 1), message)

    def salvage(self) -> list[Token]:
        """The tokens with their missing semicolons, and only the prototype of a broken function."""
        kept: list[Token] = []
        depth, body, is_broken = 0, 0, False
        for at, token in enumerate(self.tokens):
            semicolon = Token(TokenKind.SYMBOL, ";", token.location)
            kept += [semicolon, token] if at in self._semicolons else [token]
            is_broken |= at in self._unmended
            depth += (token.text == "{") - (token.text == "}")
            if token.text == "{" and depth == 1:
                body = len(kept) - 1 if self.terminals[at - 1] == ")" else 0
            elif token.text == "}" and depth == 0 and body and is_broken:
                kept[body:], is_broken = [semicolon], False
        return kept

    def _statement_start(self, start: ParserPoint, error: ParserPoint) -> int:
        first = error.at
        while first > start.at and self.terminals[first - 1] not in _BOUNDARIES:
            first -= 1
        return first

    def _spelt(self, first: int, error: int) -> str:
        """The statement's text in the form that the patterns of `Habit` search."""
        words = ["…"] if first < error - CONTEXT else []
        for at in range(max(first, error - CONTEXT), min(error + CONTEXT, len(self.tokens))):
            text = self.tokens[at].text
            is_type = self.terminals[at] in (Terminal.TYPE, "void")
            words += ["»"] * (at == error) + [f"<{text}>" if is_type else text]
            if at >= error and text in _BOUNDARIES:
                break
        return " ".join(words) + " "

    def _best_repair(self, start: ParserPoint, first: int, error: ParserPoint) -> Repair | None:
        repairs = [*self._earlier_repairs(start, first, error), *self._repairs(error)]
        best = max(repairs, key=partial(self._reach, error))
        resumed = max(error.at, best.place.at + best.deleted)
        parsed = self.terminals[resumed : self._reach(error, best)]
        is_convincing = len(parsed) >= CONVINCING or ";" in parsed or Terminal.END in parsed
        return best if is_convincing else None

    def _apply(self, repair: Repair, error: ParserPoint, diagnostics: Diagnostics) -> ParserPoint:
        stack, at = repair.place
        word, is_name = self.tokens[at].text, repair.inserted == [Terminal.NAME] and repair.deleted
        if not (is_name and word in self._misused):
            diagnostics.error(repair.location, repair.message, repair.note or self._note(at))
        if is_name:
            self._misused.add(word)
        if repair.inserted == [";"] and not repair.deleted and self._starts_line(at):
            self._semicolons.add(at)
        else:
            self._unmended.add(error.at)
        return ParserPoint(_advance(stack, repair.inserted)[0], at + repair.deleted)

    def _starts_line(self, at: int) -> bool:
        return at > 0 and self.tokens[at].location[:2] != self.tokens[at - 1].location[:2]

    def _note(self, at: int) -> str:
        """Explains a reserved word, or a token that the author cannot see."""
        if self.terminals[at] == Terminal.RESERVED:
            return habits.advice(self.tokens[at].text)
        nearby = self.tokens[max(at - CONTEXT, 0) : at + CONTEXT]
        for _, text, place, _ in reversed(self.tokens[max(at - 1, 0) : at + 1]):
            written = place.text[place.column - 1 :][: place.length]
            if written != text and written.isidentifier():
                own = [i for i, token in enumerate(nearby) if token.location is place]
                return f"the macro '{written}' gives '{spelling(nearby[own[0] : own[-1] + 1])}'"
        return ""

    def _run(self, place: ParserPoint, end: int) -> ParserPoint:
        stack, count = _advance(place.stack, self.terminals[place.at : end])
        return ParserPoint(stack, place.at + count)

    def _reach(self, error: ParserPoint, repair: Repair) -> int:
        """The index of the next token that does not fit, given the repair."""
        stack, at = repair.place
        stack, count = _advance(stack, repair.inserted)
        if count < len(repair.inserted):
            return 0
        return self._run(ParserPoint(stack, at + repair.deleted), error.at + CONTEXT).at

    def _earlier_repairs(
        self, start: ParserPoint, first: int, error: ParserPoint
    ) -> Iterator[Repair]:
        """Causes that lie further back in the statement than the token that does not fit."""
        if first > start.at and self.terminals[first - 1] == "}" and self._starts_line(first):
            message = f"expected ';' before '{self.tokens[first].text}'"
            yield Repair(self._run(start, first), [";"], 0, message, self._after(first - 1))
        for at in range(max(first, error.at - LOOKBACK), error.at + 1):
            if repair := self._keyword_repair(self._run(start, at), error.at + 1):
                yield repair
        heading = self.terminals[first : error.at + 1]
        if heading[-2:] == [")", "{"] and _accepts(BOTTOM, *heading):
            message = "a function cannot be defined inside a block; is a '}' missing above?"
            yield Repair(ParserPoint(BOTTOM, first), [], 0, message, self.tokens[first].location)

    def _keyword_repair(self, place: ParserPoint, end: int) -> Repair | None:
        """A keyword of another version, with any more of them up to `end`, or a misspelt one."""
        _, text, here, _ = self.tokens[place.at]
        keyword = KEYWORDS.get(text)
        if keyword and not self.language.has(keyword.availability):
            meant = [
                KEYWORDS[token.text].terminal if token.text in _NOT_TYPES else terminal
                for token, terminal in zip(
                    self.tokens[place.at : end], self.terminals[place.at : end], strict=True
                )
            ]
            message = f"'{text}' {self.language.lacks(keyword.availability)}"
            return Repair(place, [keyword.terminal, *meant[1:]], len(meant), message, here)
        if not keyword and len(text) > 3 and (word := nearest(text, _NOT_TYPES)):
            note = f"did you mean '{word}'?"
            return Repair(place, [KEYWORDS[word].terminal], 1, f"unexpected '{text}'", here, note)
        return None

    def _repairs(self, error: ParserPoint) -> Iterator[Repair]:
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
        if terminal in _CLOSERS:
            for meant in _CLOSERS:
                yield Repair(error, [meant], 1, f"expected '{meant}' instead of '{text}'", here)

    def _complaint(self, error: ParserPoint) -> str:
        """What to say when no repair explains the error."""
        stack, text = error.stack, self.tokens[error.at].text
        if self.terminals[error.at] == Terminal.RESERVED:
            return f"'{text}' is a reserved word in {self.language}"
        if _accepts(stack, "if"):
            return f"expected a statement before '{text}'"
        if _accepts(stack, *_DECLARATION):
            return f"expected a declaration before '{text}'"
        return f"expected {_expected(stack, _MISSING)} before '{text}'"

    def _after(self, at: int) -> Location:
        location = self.tokens[at].location
        return location._replace(column=location.column + location.length, length=1)

    def _skip_statement(self, error: ParserPoint) -> ParserPoint:
        """Drop the unfinished statement, member or declaration, and go to the token after it."""
        moves, stack = load().moves, error.stack
        while stack[1] and not moves[stack[0]].keys() & {"<statement>", "<member>", Terminal.END}:
            stack = stack[1]
        depth = 0
        for at in range(error.at, len(self.tokens)):
            terminal = self.terminals[at]
            depth += (terminal == "{") - (terminal == "}")
            if depth < 0 and _accepts(stack, "}"):
                return ParserPoint(stack, at)
            if depth <= 0 and terminal in (";", "}") and not self._goes_on(at + 1):
                stand_in = [";"] if _accepts(stack, ";") else _DECLARATION
                return ParserPoint(_advance(stack, stand_in)[0], at + 1)
        return ParserPoint(stack, len(self.tokens))

    def _goes_on(self, at: int) -> bool:
        """Whether this is the rest of an `if`, or of the head of a `for`."""
        depth = 0
        for terminal in self.terminals[at : at + CONTEXT]:
            depth += (terminal == "(") - (terminal == ")")
            if depth < 0 or terminal in ("{", "}"):
                break
        in_for = depth < 0 and "for" in self.terminals[max(at - CONTEXT, 0) : at]
        return in_for or self.terminals[at] == "else"
