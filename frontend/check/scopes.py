"""What each name means at the point being checked (section 4.2)."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from typing import Generic, TypeAlias, TypeVar

from glslc.ir.tree.nodes import Variable
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import Reference, Struct

T = TypeVar("T")


class BlockMember(NamedTuple):
    """A member of a block with no instance name, which is used like a global."""

    block: Variable
    position: int


class Marker(Enum):
    FUNCTION = "function"  # Its overloads are in `Analysis.functions`.
    SUBROUTINE = "subroutine type"  # It is in `Analysis.subroutine_types`.
    BLOCK = "block"  # The name of an interface block, which nothing else at the top may take.
    BROKEN = "broken"  # Its declaration had an error, so its uses need no further message.


Symbol: TypeAlias = Variable | BlockMember | Struct | Reference | Marker


class Scopes(Generic[T]):
    """Nested scopes. Each name has its own stack, so a look-up costs the same at any depth."""

    def __init__(self) -> None:
        self._meanings: dict[str, list[T]] = {}
        self._levels: list[set[str]] = [set()]

    @property
    def is_global(self) -> bool:
        return len(self._levels) == 1

    @property
    def names(self) -> list[str]:
        return [name for name, stack in self._meanings.items() if stack]

    def find(self, name: str) -> T | None:
        stack = self._meanings.get(name)
        return stack[-1] if stack else None

    def find_innermost(self, name: str) -> T | None:
        return self._meanings[name][-1] if name in self._levels[-1] else None

    def bind(self, name: str, meaning: T) -> None:
        if name in self._levels[-1]:
            self._meanings[name].pop()
        self._levels[-1].add(name)
        self._meanings.setdefault(name, []).append(meaning)

    def bind_outermost(self, name: str, meaning: T) -> None:
        """For a name that has no meaning in any scope."""
        self._levels[0].add(name)
        self._meanings[name] = [meaning]

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._levels.append(set())
        try:
            yield
        finally:
            for name in self._levels.pop():
                self._meanings[name].pop()
