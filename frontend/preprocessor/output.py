"""What the preprocessor produces, and its text for `-E`."""

from glslc.frontend.extension_scopes import ExtensionScopes
from glslc.frontend.includes import Includes, paths_of
from glslc.frontend.lexer import Token, TokenKind
from glslc.frontend.preprocessor.macros import Macro
from glslc.ir.source import NOWHERE
from glslc.ir.tuples import NamedTuple
from glslc.ir.versions import Language

_MAX_INDENT = 80


class Preprocessed(NamedTuple):
    """`directives` are those that still matter, by the index of the token that they precede."""

    tokens: list[Token]
    directives: dict[int, list[str]]
    language: Language
    includes: Includes
    macros: dict[str, Macro]  # Those in force at the end of the file.
    extension_scopes: ExtensionScopes

    @property
    def included(self) -> list[str]:
        return paths_of(self.includes)

    def __str__(self) -> str:
        """GLSL with the same meaning and line breaks, and no macros, includes or comments."""
        pieces: list[str] = []
        previous = Token(TokenKind.OTHER, "", NOWHERE)
        for index, token in enumerate(self.tokens):
            here, last = token.location, previous.location
            pieces += [f"\n{directive}" for directive in self.directives.get(index, ())]
            if index in self.directives or (here.file, here.line) != (last.file, last.line):
                pieces.append("\n" + " " * min(here.column - 1, _MAX_INDENT))
            elif not _were_adjacent(previous, token):
                pieces.append(" ")  # Also keeps apart tokens that only a macro brought together.
            pieces.append(token.text)
            previous = token
        pieces += [f"\n{directive}" for directive in self.directives.get(len(self.tokens), ())]
        return "".join(pieces).removeprefix("\n") + "\n"


def _were_adjacent(left: Token, right: Token) -> bool:
    return left.location.text.startswith(left.text + right.text, left.location.column - 1) and (
        right.location.column == left.location.column + len(left.text)
    )
