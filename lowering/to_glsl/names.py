"""Names that hide nothing: the author's where they are free, and else those with a number."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

TEMPORARY = "t"


class Names:
    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)
        self._claimed: list[str] = []
        self._numbers: Counter[str] = Counter()

    def claim(self, wish: str) -> str:
        """Section 3.7 reserves names that start with `gl_` or hold two underscores in a row."""
        stem = re.sub("__+", "_", wish.removeprefix("gl_"))
        name = stem
        while not name or name in self._taken:
            self._numbers[stem] += 1
            number = self._numbers[stem]
            name = f"{stem.rstrip('_')}_{number}" if stem else f"{TEMPORARY}{number}"
        self._taken.add(name)
        self._claimed.append(name)
        return name

    def release(self, name: str) -> None:
        self._taken.discard(name)

    @contextmanager
    def scope(self) -> Iterator[None]:
        mark = len(self._claimed)
        yield
        self._taken.difference_update(self._claimed[mark:])
        del self._claimed[mark:]
