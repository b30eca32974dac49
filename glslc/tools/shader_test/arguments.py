"""Reads the arguments of a `[test]` command, and says how a test can go wrong."""

import re
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from glslc.ir.errors import Error
from glslc.ir.types import Base

T = TypeVar("T")


class Failure(Error):
    """The test is wrong, or its shaders did not do what it says."""


class Unsupported(Error):
    """The test asks for something that glslc does not do."""


class Arguments:
    """The words after a command's name, from the left. As in piglit, spare ones are ignored."""

    def __init__(self, words: list[str]) -> None:
        self._words = words[::-1]

    def __len__(self) -> int:
        return len(self._words)

    def word(self, what: str = "a name") -> str:
        if not self._words:
            raise Failure(f"expected {what} at the end of the line")
        return self._words.pop()

    def accept(self, word: str) -> bool:
        return self._words[-1:] == [word] and bool(self._words.pop())

    def choice(self, choices: Mapping[str, T]) -> T:
        word = self.word(f"one of {', '.join(choices)}")
        if word not in choices:
            raise Unsupported(f"not supported: {word}")
        return choices[word]

    def integer(self) -> int:
        word = self.word("an integer")
        if not (
            match := re.fullmatch(r"([+-]?0[xX][\da-fA-F]{1,16})|([+-]?\d{1,20})(\.0*|[uU])?", word)
        ):
            raise Failure(f"expected an integer, not '{word}'")
        return int(match[1], 16) if match[1] else int(match[2])

    def count(self, limit: int = 1 << 28) -> int:
        """A size, an index or an offset."""
        if not 0 <= (value := self.integer()) <= limit:
            raise Failure(f"expected a number from 0 to {limit}, not {value}")
        return value

    def real(self) -> float:
        """A hexadecimal integer is taken as a float's bits."""
        if self._words and re.fullmatch(r"0[xX][\da-fA-F]{1,8}", self._words[-1]):
            return float(np.uint32(self.integer()).view(np.float32))
        word = self.word("a number")
        try:
            return (
                float.fromhex(word) if "x" in word else float(re.sub(r"(?<=[\d.])[fF]$", "", word))
            )
        except (ValueError, OverflowError):
            raise Failure(f"expected a number, not '{word}'") from None

    def finite(self) -> float:
        """A coordinate."""
        if not abs(value := self.real()) < 1e9:
            raise Failure(f"expected a coordinate, not {value}")
        return value

    def reals(self, count: int) -> list[float]:
        return [self.real() for _ in range(count)]

    def scalars(self, base: Base, count: int) -> "np.typing.NDArray[np.generic]":
        """32-bit values. Integers wrap, so that 0x80000000 may be given for an int."""
        if base is Base.FLOAT:
            return np.array(self.reals(count), np.float32)
        words = np.array([self.integer() & 0xFFFFFFFF for _ in range(count)], np.uint32)
        return words if base is Base.UINT else words.view(np.int32)
