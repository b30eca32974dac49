"""An expression that the host asks about, compiled as one more function at the end of a source.

    "saturate(x)" with "float x"      =>      void <expression>(float x) { (saturate(x)); }

There it sees every macro and declaration. The checker gives the function the expression's type.
"""

from itertools import chain

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Scanner, Token, TokenKind
from glslc.ir.source import Location
from glslc.ir.tuples import NamedTuple

QUERY = "<expression>"  # The name of the function and of its file. No source can spell it.


class Query(NamedTuple):
    """An expression, and the declarations of its free variables, such as "vec3 normal"."""

    expression: str
    variables: tuple[str, ...] = ()

    def tokens(self, diagnostics: Diagnostics) -> list[Token]:
        """The function's definition, before macros are expanded."""

        def scan(text: str) -> list[Token]:
            return list(chain.from_iterable(Scanner(text, QUERY, diagnostics)))

        start = Location(QUERY, 1, 1, text=self.expression.partition("\n")[0])
        end = start._replace(column=len(start.text) + 1)

        def placed(text: str, at: Location) -> list[Token]:
            return [token._replace(location=at) for token in scan(text)]

        head = [*placed("void", start), Token(TokenKind.NAME, QUERY, start)]
        head += [*scan(f"({', '.join(self.variables)})"), *placed("{ (", start)]
        return [*head, *scan(self.expression), *placed("); }", end)]
