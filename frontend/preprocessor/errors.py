"""How the preprocessor gives up on one line and carries on with the next."""

from glslc.frontend.lexer import Token


class DirectiveError(Exception):
    """Its `args` are the location and the message."""

    def __init__(self, token: Token, message: str) -> None:
        super().__init__(token.location, message)


def expect_end(rest: list[Token]) -> None:
    if rest:
        raise DirectiveError(rest[0], f"unexpected '{rest[0].text}' at the end of the directive")
