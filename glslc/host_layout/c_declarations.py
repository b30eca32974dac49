"""Cuts a header's tokens into declarations, and respells each as standard C for pycparser.

    typedef struct { … } __attribute__((packed)) S;      =>      struct { … } [[packed]] S;

Each is parsed alone, so one that pycparser cannot read matters only if its type is wanted.
"""

import re
from collections.abc import Iterator
from itertools import chain, takewhile
from typing import NamedTuple

from glslc.frontend.lexer import Kind, Token

TAGS = ("struct", "union", "enum")
_IDLE = ("typedef", "const", "volatile", "restrict", "__restrict", "static", "extern")
_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
# How each way to ask for an alignment is written as an attribute of C23.
_ATTRIBUTES = {"__attribute__": "[[{}]]", "__declspec": "[[{}]]", "alignas": "[[aligned({})]]"}


class Declaration(NamedTuple):
    tokens: list[Token]
    is_typedef: bool
    pack: int | None  # The greatest alignment that `#pragma pack` allows.


def declarations(tokens: list[Token]) -> Iterator[Declaration]:
    """Those that may define a type. Functions and variables are left out."""
    packs: list[int | None] = [None]
    current: list[Token] = []
    depth = 0
    for token in (stream := _respell(iter(tokens), packs)):
        if token.text == "(" and [each.text for each in current[-3::2]] == ["*", ")"]:
            _arguments(chain([token], stream))  # A pointer's size is the same without parameters.
            continue
        if token.text == "{" and not depth and current and current[-1].text == ")":
            current, depth = [token], 1  # A function's body.
            continue
        if not depth and (token.text == "}" or (token.text == "{" and _opens_scope(current))):
            current = []
            continue
        current.append(token)
        depth = max(0, depth + _DEPTH.get(token.text, 0))
        if not depth and (token.text == ";" or current[0].text == "{"):
            words = {each.text for each in current}
            if token.text == ";" and ("typedef" in words or ("{" in words and words & {*TAGS})):
                kept = [each for each in current if each.text not in _IDLE]
                yield Declaration(kept, "typedef" in words, packs[-1])
            current = []
    if current:
        yield Declaration(current, False, packs[-1])


def _opens_scope(before: list[Token]) -> bool:
    """`extern "C"` and `namespace` are C++, but what they hold is often C."""
    return any(token.text in ('"C"', "namespace") for token in before[-2:])


def _respell(stream: Iterator[Token], packs: list[int | None]) -> Iterator[Token]:
    for token in stream:
        if token.text in _ATTRIBUTES:
            words = _arguments(stream)
            words = words[1:-1] if token.text == "__attribute__" else words
            yield Token(Kind.OTHER, _ATTRIBUTES[token.text].format(" ".join(words)), token.location)
        elif token.text in ("_Pragma", "__pragma"):
            _obey_pack(re.findall(r"\w+", " ".join(_arguments(stream))), packs)
        elif token.text in ("static_assert", "_Static_assert"):
            _arguments(stream)
        else:
            yield token


def _arguments(stream: Iterator[Token]) -> list[str]:
    """Take a parenthesised list off the stream."""
    depth = 0

    def is_open(token: Token) -> bool:
        nonlocal depth
        depth += _DEPTH.get(token.text, 0)
        return depth > 0

    return [token.text for token in takewhile(is_open, stream)][1:]


def _obey_pack(words: list[str], packs: list[int | None]) -> None:
    match words:
        case ["pack"]:
            packs[-1] = None
        case ["pack", "pop", *_] if len(packs) > 1:
            packs.pop()
        case ["pack", "push", *_]:
            packs.append(packs[-1])
    if words[:1] == ["pack"] and words[-1] in ("1", "2", "4", "8", "16"):
        packs[-1] = int(words[-1])
