"""Evaluates the integer expressions of `#if` and `#line`, in 64 bits, after macro expansion."""

import operator
from collections.abc import Callable, Container

from glslc.frontend.integers import integer, wrap
from glslc.frontend.lexer import BINARY_LEVELS, Token, TokenKind
from glslc.frontend.preprocessor.errors import DirectiveError

_BITS = 64


def _divide(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos, "-": operator.neg, "~": operator.invert, "!": operator.not_,
}  # fmt: skip
_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b), "&&": lambda a, b: bool(a and b),
    "|": operator.or_, "^": operator.xor, "&": operator.and_,
    "==": operator.eq, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "<<": lambda a, b: a << (b % _BITS), ">>": lambda a, b: a >> (b % _BITS),
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": _divide, "%": lambda a, b: a - b * _divide(a, b),
}  # fmt: skip
_BINDING = {
    symbol: binding
    for binding, level in enumerate(BINARY_LEVELS, 1)
    for symbol in level.split()
    if symbol in _BINARY
}


class Evaluator:
    """Reads expressions off the tokens of one directive, by precedence climbing.

    An operand that `&&` or `||` skips is not *live*: it may divide by zero or be undefined.
    Elsewhere an undefined name is 0, except where that is `strict`ly an error, as in GLSL ES.
    """

    def __init__(
        self, directive: Token, tokens: list[Token], macros: Container[str], strict: bool
    ) -> None:
        self.rest = tokens[::-1]
        self._last = directive
        self._macros = macros
        self._strict = strict

    def expression(self, binding: int = 1, live: bool = True) -> int:
        left = self._operand(live)
        while self.rest and _BINDING.get(self.rest[-1].text, 0) >= binding:
            token = self.rest.pop()
            self._last = token
            decided = token.text == ("||" if left else "&&")
            right = self.expression(_BINDING[token.text] + 1, live and not decided)
            if right or token.text not in "/%":
                left = wrap(_BINARY[token.text](left, right), _BITS)
            elif live:
                raise DirectiveError(token, "division by zero in a directive")
        return left

    def _operand(self, live: bool) -> int:
        prefixes = []
        while (token := self._take("an expression")).text in _UNARY:
            prefixes.append(_UNARY[token.text])
        value = self._primary(token, live)
        for prefix in reversed(prefixes):
            value = prefix(value)
        return wrap(value, _BITS)

    def _primary(self, token: Token, live: bool) -> int:
        if token.text == "(":
            value = self.expression(live=live)
            self._close()
            return value
        if token.text == "defined":
            return self._defined()
        if token.kind in (TokenKind.NAME, TokenKind.SPENT):
            if self._strict and live:
                message = f"'{token.text}' is not a macro, and it does not count as 0 here"
                note = f"if the host supplies it, define it in a prelude or with -D{token.text}=0"
                raise DirectiveError(token, message, note)
            return 0
        if token.kind is TokenKind.NUMBER and (parts := integer(token.text)):
            return parts[0]
        raise DirectiveError(token, f"expected an integer instead of '{token.text}'")

    def _defined(self) -> bool:
        name = self._take("a macro name")
        if name.text == "(":
            name = self._take("a macro name")
            self._close()
        if name.kind not in (TokenKind.NAME, TokenKind.SPENT):
            raise DirectiveError(name, "expected a macro name after 'defined'")
        return name.text in self._macros

    def _close(self) -> None:
        if (token := self._take("')'")).text != ")":
            raise DirectiveError(token, f"expected ')' before '{token.text}'")

    def _take(self, wanted: str) -> Token:
        if not self.rest:
            message = f"expected {wanted} after '{self._last.text}'"
            raise DirectiveError(self._last, message)
        self._last = self.rest.pop()
        return self._last
