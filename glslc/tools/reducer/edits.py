"""Ways to make a source smaller. Each yields edited copies, the boldest first.

Most copies do not compile or no longer fail, and are thrown away. Deleting statements is not enough
when a fault lies in the middle of a long computation. So other edits cut off what comes before it,
by making a value a uniform, and what comes after it, by making a value the output.
"""

import re
from collections.abc import Callable, Iterator
from itertools import count, pairwise
from typing import TypeAlias

from glslc.tools.reducer.outline import Declaration, Outline, Span, Tokens, is_name

Edit: TypeAlias = Callable[[Outline], Iterator[Tokens]]
_CONSTANTS = "1.0", "1", "1u", "true", "false"
_PARAMETER_WORDS = "in", "out", "inout", "const"


def _replaced(source: Outline, *changes: tuple[Span, Tokens]) -> Tokens:
    tokens = source.tokens
    for (start, end), new in sorted(changes, reverse=True):
        tokens = tokens[:start] + new + tokens[end:]
    return tokens


def _before(source: Outline, position: int) -> Span:
    """The place for a new global that the code at this position can use."""
    start = next(each.start for each in source.globals if position < each.end)
    return Span(start, start)


def _outputs(source: Outline, type: str) -> Iterator[tuple[Tokens, Tokens, Tokens]]:
    """Ways to output a value: a declaration, and the tokens before and after the value.

    The stage and the version decide which of them compiles.
    """
    name = next(each for n in count() if (each := f"result{n or ''}") not in source.tokens)
    yield ("out", type, name, ";"), (name, "="), (";",)
    yield ("buffer", name.title(), "{", type, name, ";", "}", ";"), (name, "="), (";",)
    padding = (",", "0.0") * {"2": 2, "3": 1}.get(type[-1], 0)
    for built_in in "gl_FragColor", "gl_Position":
        yield (), (built_in, "=", "vec4", "("), (*padding, ")", ";")


def _mains(source: Outline) -> list[Declaration]:
    return [each for each in source.functions() if source.tokens[each.name] == "main"]


def promote_function(source: Outline) -> Iterator[Tokens]:
    """Make a function the `main`. Its parameters become uniforms, and its result the output."""
    tokens = source.tokens
    entries = [f for f in source.functions() if tokens[f.name] in ("main", "mainImage")]
    for function in source.functions():
        if not entries or function in entries or tokens[function.name - 1] == "void":
            continue
        close = source.partner[function.name + 1]
        uniforms: Tokens = ()
        for parameter in source.split(Span(function.name + 2, close), (",",)):
            words = [word for word in source[parameter] if word not in _PARAMETER_WORDS]
            uniforms += ("uniform", *words, ";") if len(words) > 1 else ()
        returns = [n for n in range(*function.span) if tokens[n] == "return"]
        for declaration, before, after in _outputs(source, tokens[function.name - 1]):
            header = *uniforms, *declaration, "void", "main", "(", ")"
            changes = [(Span(function.span.start, close + 1), header)]
            for start in returns:
                end = tokens.index(";", start) + 1
                store = *before, *tokens[start + 1 : end - 1], *after
                is_last = end + 1 == function.span.end
                changes += [
                    (Span(start, end), store if is_last else ("{", *store, "return", ";", "}"))
                ]
            later = [(f.span, ()) for f in source.functions() if f.name > function.name]
            yield _replaced(source, *changes, *later)


def output_variable(source: Outline) -> Iterator[Tokens]:
    """End a block of `main` at a declaration, and output its value."""
    for main in _mains(source):
        for block in source.blocks:
            for span, name in source.declarations(block):
                if main.span.start < name < main.span.end and source.tokens[name + 1] == "=":
                    value = source.tokens[name + 2 : span.end - 1]
                    closing = _closing_brackets(source, name)
                    for declaration, before, after in _outputs(source, source.tokens[name - 1]):
                        rest = Span(span.start, main.span.end), (*before, *value, *after, *closing)
                        yield _replaced(source, (_before(source, name), declaration), rest)


def _closing_brackets(source: Outline, position: int) -> Tokens:
    return tuple("}" for start, end in source.partner.items() if start < position < end)


def make_uniform(source: Outline) -> Iterator[Tokens]:
    """Replace a local variable by a uniform, for which the oracle will find a value."""
    for span, name in reversed(source.locals()):
        uniform = "uniform", *source.tokens[name - 1 : name + 1], ";"
        yield _replaced(source, (_before(source, name), uniform), (span, ()))


def delete_statements(source: Outline) -> Iterator[Tokens]:
    """Delete whole blocks, then halves, and so on down to single statements."""
    blocks = [*source.blocks, source.globals]
    for power in reversed(range(max(map(len, blocks)).bit_length())):
        for block in blocks:
            for last in range(len(block), 0, -(1 << power)) if len(block) >> power else ():
                span = Span(block[max(0, last - (1 << power))].start, block[last - 1].end)
                if not source.tokens[span.start].startswith("#version"):
                    yield _replaced(source, (span, ()))


def unwrap_statements(source: Outline) -> Iterator[Tokens]:
    """Replace an `if`, a loop or a block by what is in it. A loop's counter may stay."""
    for block in source.blocks:
        for statement in block:
            for inner in source.inner_statements(statement):
                yield _replaced(source, (statement, source[inner]))
                if source.tokens[statement.start] == "for":
                    counter = Span(
                        statement.start + 2, source.tokens.index(";", statement.start) + 1
                    )
                    yield _replaced(source, (statement, source[counter] + source[inner]))
                elif inner.end < statement.end:  # Keep the `if`, without its `else`.
                    yield _replaced(source, (Span(inner.end, statement.end), ()))


def simplify_expressions(source: Outline) -> Iterator[Tokens]:
    """Replace an expression by one of its operands or theirs, by a constant, or by fewer terms."""
    for whole in source.expressions():
        operands = source.operands(whole)
        inner = [each for operand in operands for each in source.operands(operand)]
        choices = [source[each] for each in (*operands, *inner)]
        choices += [(constant,) for constant in _CONSTANTS]
        choices += [(f"vec{size}", "(", "1.0", ")") for size in (2, 3, 4)]
        for choice in choices:
            yield _replaced(source, (whole, choice))
        for left, right in pairwise(operands):
            yield _replaced(source, (Span(left.start, right.start), ()))
            yield _replaced(source, (Span(left.end, right.end), ()))
        if source.tokens[whole.start] in ("-", "!", "~"):
            yield _replaced(source, (whole, source[whole][1:]))


def inline_variables(source: Outline) -> Iterator[Tokens]:
    """Write a variable's value wherever it is used."""
    tokens = source.tokens
    for span, name in source.locals() + source.declarations(source.globals):
        if tokens[name + 1] == "=":
            value = tokens[name + 2 : span.end - 1]
            value = value if len(value) == 1 else ("(", *value, ")")
            scope = min(
                [end for start, end in source.partner.items() if start < name < end]
                or [len(tokens)]
            )
            uses = [n for n in range(span.end, scope) if tokens[n] == tokens[name]]
            yield _replaced(source, (span, ()), *[(Span(n, n + 1), value) for n in uses])


def merge_variables(source: Outline) -> Iterator[Tokens]:
    """Use one variable or function in place of another of its type, which can then go."""
    tokens = source.tokens
    declared = source.declarations(source.globals) + source.locals()
    for span, name in declared:
        for other in declared:
            if other.name < name and tokens[other.name - 1] == tokens[name - 1]:
                rest = _replaced(source, (span, ()))
                yield tuple(tokens[other.name] if each == tokens[name] else each for each in rest)


def drop_words(source: Outline) -> Iterator[Tokens]:
    """Drop a qualifier, or one name from a declaration of several."""
    tokens = source.tokens
    for n, token in enumerate(tokens):
        if re.fullmatch("const|highp|mediump|lowp|flat|precise|invariant|restrict", token):
            yield _replaced(source, (Span(n, n + 1), ()))
    for statement in [*source.globals, *[each for block in source.blocks for each in block]]:
        parts = source.split(Span(statement.start, statement.end - 1), (",",))
        for before, part in pairwise(parts):
            if is_name(tokens[part.start]):
                yield _replaced(source, (Span(before.end, part.end), ()))


EDITS: list[Edit] = [
    promote_function,
    output_variable,
    delete_statements,
    make_uniform,
    unwrap_statements,
    simplify_expressions,
    inline_variables,
    merge_variables,
    drop_words,
]
