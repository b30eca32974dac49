"""Chooses the names of the output: the author's where they are free, else with a number."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

TEMPORARY = "t"
LONGEST = 240  # WebGL 1 allows 256 characters, and a number may be added.
# Section 3.7 reserves `gl_`, predefined macros start with `GL_`, and WebGL reserves the others.
_RESERVED_PREFIX = re.compile(r"^(gl|GL|_?webgl)_")


class Names:
    """Hands out names that are valid, and that neither hide nor repeat one that is in scope."""

    def __init__(self, taken: Iterable[str], is_keyword: Callable[[str], bool]) -> None:
        self._taken = set(taken)
        self._is_keyword = is_keyword
        self._claimed: list[str] = []
        self._numbers: Counter[str] = Counter()
        self._used: set[str] = set()  # Every name that was claimed, in scope or not.

    def claim(self, wish: str) -> str:
        """A name like `wish`, which is taken until the current scope ends."""
        name = next(each for each in self._candidates(wish) if each not in self._taken)
        self._taken.add(name)
        self._used.add(name)
        self._claimed.append(name)
        return name

    def claim_global(self, wish: str, is_builtin: Callable[[str], bool]) -> str:
        """A name that no other has or will have. GLSL ES forbids a built-in function's here."""
        free = (each for each in self._candidates(wish) if not is_builtin(each))
        name = next(each for each in free if each not in self._taken and each not in self._used)
        self._taken.add(name)
        return name

    def _candidates(self, wish: str) -> Iterator[str]:
        stem = name = _unreserved(wish[:LONGEST])
        while True:
            if name and not self._is_keyword(name):
                yield name
            self._numbers[stem] += 1
            number = self._numbers[stem]
            name = _unreserved(f"{stem}_{number}") if stem else f"{TEMPORARY}{number}"

    def release(self, name: str) -> None:
        self._taken.discard(name)

    @contextmanager
    def scope(self) -> Iterator[None]:
        mark = len(self._claimed)
        yield
        self._taken.difference_update(self._claimed[mark:])
        del self._claimed[mark:]


def _unreserved(name: str) -> str:
    """Drops the underscores that would make a name reserved: `gl_1` becomes `gl1`."""
    name = _RESERVED_PREFIX.sub(r"\1", re.sub("__+", "_", name))
    return re.sub(r"(?<=\d)_t$", "t", name)  # Compilers reserve `float16_t` and its like.
