"""From source text to a syntax tree: preprocess, classify the tokens, and run the LALR tables."""

from typing import Any

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import Scanner, Token, TokenKind, check_nesting
from glslc.frontend.preprocessor import Preprocessed, SourceOptions, find_main, preprocess
from glslc.frontend.syntax import literals, tables
from glslc.frontend.syntax.keywords import KEYWORDS, Terminal, classify
from glslc.frontend.syntax.nodes import Declaration, Literal, LiteralKind, TranslationUnit
from glslc.ir.errors import CompileError
from glslc.ir.versions import LIBRARY, Availability, Language

BUILT_IN = "<built-in>"  # The name of the file for the library's own code.
_MAX_NAME_LENGTH = 1024
_NAME_LENGTH_IS_LIMITED = Availability(es=300)
_SHADER4_PAIRS = {("unsigned", "int"): "uint", ("varying", "out"): "out"}
_STRAY_NOTES = {
    "\\": "a backslash continues a line only as its very last character",
    "'": "GLSL has no character literals",
}


def parse(
    text: str, file: str, options: SourceOptions, diagnostics: Diagnostics
) -> TranslationUnit:
    """Parse one file. Raises `CompileError` if it has no tree.

    Errors that do leave a tree, such as a missing semicolon, stay in `diagnostics`, so that the
    checker can add its own before they are raised.
    """
    source = preprocess(text, file, options, diagnostics)
    if source.language.stage is None and (main := find_main(source.tokens)):
        note = "name the file .vert, .frag or .comp, add '#pragma shader_stage' or give the stage"
        diagnostics.fatal(main.location, "cannot tell which stage this shader is for", note)
    declarations = parse_tokens(source.tokens, source.language, diagnostics)
    if source.extension_scopes:
        _check_keyword_scopes(source, diagnostics)
    return TranslationUnit(declarations, source.language, source.includes, source.extension_scopes)


def _check_keyword_scopes(source: Preprocessed, diagnostics: Diagnostics) -> None:
    """Report keywords outside the scope of their extension. The checker does so for types."""
    for _, word, at, _ in source.tokens:
        if (keyword := KEYWORDS.get(word)) and keyword.terminal != Terminal.TYPE:
            where = keyword.availability
            source.extension_scopes.check(f"'{word}'", where, source.language, at, diagnostics)


def parse_snippet(text: str, file: str = BUILT_IN) -> list[Declaration]:
    """Parse declarations in the newest desktop GLSL, with no preprocessor."""
    diagnostics = Diagnostics()
    tokens = [token for line in Scanner(text, file, diagnostics) for token in line]
    declarations = parse_tokens(tokens, LIBRARY, diagnostics)
    diagnostics.raise_errors()
    return declarations


def parse_tokens(
    tokens: list[Token], language: Language, diagnostics: Diagnostics
) -> list[Declaration]:
    """Parse tokens that have been preprocessed."""
    check_nesting(tokens, diagnostics)
    tokens = _without_strays(tokens, diagnostics)
    if "EXT_gpu_shader4" in language.extensions:
        tokens = _respelled(tokens)
    terminals, values = _classify(tokens, language, diagnostics)
    declarations = _run(terminals, values)
    if declarations is None:
        from glslc.frontend.syntax.recovery import Recovery  # Correct shaders need not load it.

        recovery = Recovery(tokens, terminals, language)
        recovery.report(diagnostics)
        declarations = _run(*_classify(recovery.salvage(), language, diagnostics))
    if declarations is None:
        raise CompileError(diagnostics.in_source_order())
    return declarations


def _respelled(tokens: list[Token]) -> list[Token]:
    """Replace each pair of words in `_SHADER4_PAIRS` with GLSL 1.30's word for it."""
    found: list[Token] = []
    for token in tokens:
        word = _SHADER4_PAIRS.get((found[-1].text, token.text)) if found else None
        found.append(found.pop()._replace(text=word) if word else token)
    return found


def _without_strays(tokens: list[Token], diagnostics: Diagnostics) -> list[Token]:
    stray = TokenKind.OTHER
    for _, character, location, _ in [token for token in tokens if token.kind is stray]:
        shown, note = repr(character), _STRAY_NOTES.get(character, "")
        if not (character.isascii() and character.isprintable()):
            shown, note = f"U+{ord(character):04X}", "outside comments, GLSL is plain ASCII"
        diagnostics.garble(location, f"the character {shown} is not allowed here", note)
    return [token for token in tokens if token.kind is not stray]


def _classify(
    tokens: list[Token], language: Language, diagnostics: Diagnostics
) -> tuple[list[str], list[object]]:
    """Each token's terminal, and its value for the actions: a literal's node, else the token."""
    terminals: list[str] = []
    values: list[object] = []
    known: dict[str, str] = {}
    literal = Terminal.LITERAL
    for token in tokens:
        value: object = token
        terminal = known.get(token.text)
        if terminal is None:
            terminal = known[token.text] = _terminal(token, language, diagnostics)
        if terminal == literal:
            value = _literal(token, language, diagnostics)
        terminals.append(terminal)
        values.append(value)
    return [*terminals, Terminal.END], [*values, None]


def _terminal(token: Token, language: Language, diagnostics: Diagnostics) -> str:
    if token.kind is TokenKind.SYMBOL:
        return token.text
    if token.kind in (TokenKind.NUMBER, TokenKind.STRING):
        return str(Terminal.LITERAL)
    if len(token.text) > _MAX_NAME_LENGTH and language.has(_NAME_LENGTH_IS_LIMITED):
        diagnostics.error(token.location, f"a name has at most {_MAX_NAME_LENGTH} characters")
    return str(classify(token.text, language))  # A plain string is a faster key than a member.


def _literal(token: Token, language: Language, diagnostics: Diagnostics) -> object:
    if token.kind is TokenKind.NUMBER:
        return literals.number(token, language, diagnostics)
    if token.kind is TokenKind.STRING:
        return literals.string(token, diagnostics)
    return Literal(token.location, LiteralKind.BOOL, token.text == "true")


def _run(terminals: list[str], inputs: list[object]) -> list[Declaration] | None:
    """The textbook LR loop. Gives None at the first syntax error."""
    moves, reductions = tables.load()
    state = 0
    states = [state]
    values: list[Any] = []
    for terminal, value in zip(terminals, inputs, strict=True):
        while (move := moves[state].get(terminal)) is not None and move < 0:
            symbol, length, action = reductions[~move]
            if action:
                start = len(values) - length
                values[start:] = [action(*values[start:])]
                del states[start + 1 :]
                state = moves[states[-1]][symbol]
                states.append(state)
            else:
                state = states[-1] = moves[states[-2]][symbol]
        if move is None:
            return None
        state = move
        states.append(state)
        values.append(value)
    declarations: list[Declaration] = values[0]
    return declarations
