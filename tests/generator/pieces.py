"""Source text as a tree of pieces, and how a failing tree is made smaller."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

HOLE = "@"
STATEMENT = "statement"


class Piece(NamedTuple):
    """`text` has a HOLE for each part. Pieces of one `kind` can stand in for each other.

    Shrinking never edits `text`, so what a shader needs to end, or to be defined, goes there.
    """

    text: str
    parts: "tuple[Piece, ...]" = ()
    kind: str = ""
    simplest: str | None = None

    def __str__(self) -> str:
        first, *rest = self.text.split(HOLE)
        return first + "".join(f"{part}{text}" for part, text in zip(self.parts, rest, strict=True))

    def at(self, path: tuple[int, ...]) -> "Piece":
        return self.parts[path[0]].at(path[1:]) if path else self

    def replacing(self, path: tuple[int, ...], new: "Piece") -> "Piece":
        if not path:
            return new
        parts = list(self.parts)
        parts[path[0]] = parts[path[0]].replacing(path[1:], new)
        return self._replace(parts=tuple(parts))


def statement(text: str, *parts: Piece) -> Piece:
    return Piece(text + "\n", parts, STATEMENT, "")


def sequence(statements: list[Piece]) -> Piece:
    return Piece(HOLE * len(statements), tuple(statements), STATEMENT, "")


def indented(piece: Piece) -> str:
    lines, depth = [], 0
    for line in str(piece).splitlines():
        lines.append("    " * (depth - line.startswith("}")) + line + "\n")
        depth += line.count("{") - line.count("}")
    return "".join(lines)


def shrink(tree: Piece, fails: Callable[[Piece], bool]) -> Piece:
    """A tree that still fails, and that no single step makes smaller.

    A step may well leave the shader invalid: `fails` must then say no.
    """

    def visit(path: tuple[int, ...]) -> None:
        nonlocal tree
        trials = (tree.replacing(path, smaller) for smaller in _smaller(tree.at(path)))
        if found := next(filter(fails, trials), None):
            tree = found
            return visit(path)
        # Backwards, since a declaration can go only after its uses have.
        for position in reversed(range(len(tree.at(path).parts))):
            visit((*path, position))
        return None

    before = None
    while tree != before:
        before = tree
        visit(())
    return tree


def _smaller(piece: Piece) -> Iterator[Piece]:
    if piece.simplest is not None and str(piece) != piece.simplest:
        yield Piece(piece.simplest, (), piece.kind, piece.simplest)
        if piece.text.strip(HOLE):  # A sequence loses its statements one by one instead.
            yield from _nearest(piece, piece.kind)


def _nearest(piece: Piece, kind: str) -> Iterator[Piece]:
    for part in piece.parts:
        if part.kind != kind:
            yield from _nearest(part, kind)
        elif str(part) != part.simplest:
            yield part
