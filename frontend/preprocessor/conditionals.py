"""Tracks `#if` … `#endif` within one file, to tell which lines count."""

from collections.abc import Callable
from enum import Enum

from glslc.frontend.lexer import Token
from glslc.frontend.preprocessor.errors import DirectiveError, expect_end

OPENERS = ("if", "ifdef", "ifndef")
CONDITIONALS = (*OPENERS, "elif", "else", "endif")


class GroupState(Enum):
    TAKING = "this branch counts"
    SEEKING = "no branch has counted yet"
    DONE = "an earlier branch counted"
    DEAD = "the whole group is in a skipped branch"


class Conditionals:
    """`test` evaluates the condition of a directive. It is not called for one that cannot count."""

    def __init__(self, test: Callable[[Token, list[Token]], bool]) -> None:
        self.groups: list[tuple[Token, GroupState]] = []  # Each with its latest directive.
        self._test = test

    @property
    def active(self) -> bool:
        return not self.groups or self.groups[-1][1] is GroupState.TAKING

    def obey(self, directive: Token, rest: list[Token]) -> None:
        if directive.text in OPENERS:
            self.groups.append((directive, GroupState.SEEKING if self.active else GroupState.DEAD))
        if not self.groups:
            raise DirectiveError(directive, f"#{directive.text} without #if")
        latest, state = self.groups[-1]
        if directive.text == "endif":
            self.groups.pop()
        elif latest.text == "else":
            raise DirectiveError(directive, f"#{directive.text} after #else")
        elif state is GroupState.SEEKING:
            taken = directive.text == "else" or self._test(directive, rest)
            self.groups[-1] = (directive, GroupState.TAKING if taken else state)
        else:
            self.groups[-1] = (directive, GroupState.DONE if state is GroupState.TAKING else state)
        if directive.text in ("else", "endif") and state is not GroupState.DEAD:
            expect_end(rest, "write '#elif'" if rest and rest[0].text == "if" else "")
