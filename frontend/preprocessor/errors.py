"""How the preprocessor gives up on one line and carries on with the next."""

from glslc.frontend.lexer import Token


class DirectiveError(Exception):
    """Its `args` are the location, the message and the note."""

    def __init__(self, token: Token, message: str, note: str = "") -> None:
        super().__init__(token.location, message, note)


def expect_end(rest: list[Token], note: str = "") -> None:
    if rest:
        message = f"unexpected '{rest[0].text}' at the end of the directive"
        raise DirectiveError(rest[0], message, note)
