"""Macro definitions and their expansion, which follow C++ without `#` and `...`.

A macro's replacement is pushed back onto the input, above a marker. Until the marker is read the
macro is *active*, and its name is spent instead of expanded; that is what ends recursion.
"""

from collections.abc import Callable, Iterable, Iterator

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Token, TokenKind, kind_of
from glslc.frontend.preprocessor.errors import DirectiveError
from glslc.ir.limits import MACRO_TOKENS, NESTING_DEPTH
from glslc.ir.tuples import NamedTuple

COMPUTED = ("__LINE__", "__FILE__")


class Macro(NamedTuple):
    """`parameters` gives each name's position, and is None if the macro takes no parentheses."""

    parameters: dict[str, int] | None
    body: list[Token]

    def same_as(self, other: "Macro") -> bool:
        return self.parameters == other.parameters and self._spelling() == other._spelling()

    def _spelling(self) -> list[tuple[str, bool]]:
        return [(token.text, token.spaced or not i) for i, token in enumerate(self.body)]


_COMPUTED_MACRO = Macro(None, [])  # Desktop GLSL lets a shader replace it with a macro of its own.


def read_macro(name: Token, rest: list[Token]) -> Macro:
    """The macro that `#define name rest` describes."""
    parameters = None
    if rest and rest[0].text == "(" and not rest[0].spaced:
        end = next((i for i, token in enumerate(rest) if token.text == ")"), None)
        if end is None:
            raise DirectiveError(rest[0], "expected ')' after the macro's parameters")
        parameters, rest = _read_parameters(rest[1 : end + 1]), rest[end + 1 :]
    for token in rest:
        if token.text == "#":
            raise DirectiveError(token, "GLSL has no '#' operator")
    for token in rest[:1] + rest[-1:]:
        if token.text == "##":
            raise DirectiveError(token, f"'##' cannot begin or end '{name.text}'")
    return Macro(parameters, rest)


def _read_parameters(tokens: list[Token]) -> dict[str, int]:
    """The tokens run from after the opening parenthesis to the closing one."""
    parameters: dict[str, int] = {}
    for index, token in enumerate(tokens if len(tokens) > 1 else []):
        if index % 2:
            if token.text not in (",", ")"):
                raise DirectiveError(token, f"expected ',' before '{token.text}'")
        elif token.kind is not TokenKind.NAME:
            raise DirectiveError(token, f"expected a parameter before '{token.text}'")
        elif token.text in parameters:
            raise DirectiveError(token, f"parameter '{token.text}' appears twice")
        else:
            parameters[token.text] = len(parameters)
    return parameters


class Macros:
    """The macros in force, and the count of the tokens that they have produced.

    `check_paste` is called with each `##` that is carried out, since some versions have none.
    """

    def __init__(
        self, diagnostics: Diagnostics, check_paste: Callable[[Token], None] = lambda _: None
    ) -> None:
        self.defined = dict.fromkeys(COMPUTED, _COMPUTED_MACRO)
        self.source_number = 0  # The value of __FILE__.
        self._diagnostics = diagnostics
        self._check_paste = check_paste
        self._active: set[str] = set()
        self._produced = 0
        self._depth = 0

    def expand(self, tokens: Iterable[Token], output: list[Token], in_if: bool = False) -> None:
        """Append the expansion to `output`. Within `#if`, the operand of `defined` is left alone.

        Tokens are drawn one by one, so whatever yields them may define macros meanwhile.
        """
        pending: list[Token | str] = []
        stream = self._read(iter(tokens), pending)
        defined = self.defined
        for token in stream:
            if token.text not in defined or token.kind is TokenKind.SPENT:
                output.append(token)
            elif in_if and _awaits_operand(output):
                output.append(token._replace(kind=TokenKind.SPENT))
            elif defined[token.text] is _COMPUTED_MACRO:
                value = token.location.line if token.text == "__LINE__" else self.source_number
                output.append(token._replace(kind=TokenKind.NUMBER, text=str(value)))
            elif (replacement := self._replace(token, stream, pending, in_if)) is None:
                output.append(token)
            else:
                self._active.add(token.text)
                pending += [token.text, *reversed(replacement)]

    def _read(self, source: Iterator[Token], pending: list[Token | str]) -> Iterator[Token]:
        """Yield source tokens and pushed-back ones. A pushed-back string ends that macro."""
        for token in source:
            yield token
            while pending:
                item = pending.pop()
                if isinstance(item, str):
                    self._active.discard(item)
                else:
                    yield item._replace(kind=TokenKind.SPENT) if item.text in self._active else item

    def _replace(
        self, name: Token, stream: Iterator[Token], pending: list[Token | str], in_if: bool
    ) -> list[Token] | None:
        """What a use of a macro stands for, or None if it lacks the arguments to be a use."""
        macro = self.defined[name.text]
        if name.text in self._active:
            return None
        if macro.parameters is None:
            return self._substitute(name, macro, [], in_if)
        following = next(stream, None)
        if following is None:
            return None
        if following.text != "(":
            pending.append(following)
            return None
        arguments = self._arguments(name, stream)
        if arguments == [[]] and not macro.parameters:
            arguments = []
        if len(arguments) != len(macro.parameters):
            count = len(macro.parameters)
            takes = f"takes {count} argument{'s' * (count != 1)}, not {len(arguments)}"
            self._diagnostics.garble(name.location, f"macro '{name.text}' {takes}")
            return None
        return self._substitute(name, macro, arguments, in_if)

    def _arguments(self, name: Token, stream: Iterator[Token]) -> list[list[Token]]:
        arguments: list[list[Token]] = [[]]
        depth = 1
        for token in stream:
            depth += (token.text == "(") - (token.text == ")")
            if depth == 0:
                break
            if depth + self._depth > NESTING_DEPTH:
                message = f"macro arguments are nested past the limit of {NESTING_DEPTH}"
                self._diagnostics.fatal(token.location, message)
            if depth == 1 and token.text == ",":
                arguments.append([])
            else:
                arguments[-1].append(token)
        if depth:
            self._diagnostics.fatal(name.location, f"the call of '{name.text}' is never closed")
        return arguments

    def _substitute(
        self, name: Token, macro: Macro, arguments: list[list[Token]], in_if: bool
    ) -> list[Token]:
        """The body, placed at `name`, with its parameters replaced and its pastes done."""
        body, parameters = macro.body, macro.parameters or {}
        expanded: dict[int, list[Token]] = {}
        result: list[Token] = []
        pasting = False
        operand_start = 0  # An empty argument leaves `##` nothing to paste onto.
        self._charge(name, len(body))
        for index, token in enumerate(body):
            if token.text == "##":
                self._check_paste(token)
                pasting = True
                continue
            position = parameters.get(token.text)
            if position is None:
                piece = [Token(token.kind, token.text, name.location, token.spaced)]
            elif pasting or (index + 1 < len(body) and body[index + 1].text == "##"):
                piece = arguments[position]
            elif position in expanded:
                piece = expanded[position]
            else:
                piece = expanded[position] = self._expand_argument(name, arguments[position], in_if)
            if len(piece) > 1:
                self._charge(name, len(piece) - 1)
            if not pasting:
                operand_start = len(result)
            elif piece and len(result) > operand_start:
                piece = self._paste(name, result.pop(), piece[0]) + piece[1:]
            result += piece
            pasting = False
        return result

    def _expand_argument(self, name: Token, argument: list[Token], in_if: bool) -> list[Token]:
        if self._depth:  # Each level of nesting reads the inner arguments once more.
            self._charge(name, len(argument))
        output: list[Token] = []
        self._depth += 1
        self.expand(argument, output, in_if)
        self._depth -= 1
        return output

    def _paste(self, name: Token, left: Token, right: Token) -> list[Token]:
        text = left.text + right.text
        self._charge(name, len(text) // 16)  # Pasting can double the length of a token each time.
        if kind := kind_of(text):
            return [Token(kind, text, name.location)]
        message = f"pasting '{left.text}' and '{right.text}' does not give one token"
        self._diagnostics.error(name.location, message)
        return [left, right]

    def _charge(self, name: Token, count: int) -> None:
        self._produced += count
        if self._produced > MACRO_TOKENS:
            message = f"macros produce more than the limit of {MACRO_TOKENS:,} tokens"
            self._diagnostics.fatal(name.location, message)


def _awaits_operand(output: list[Token]) -> bool:
    last = [token.text for token in output[-2:]]
    return last[-1:] == ["defined"] or last == ["defined", "("]
