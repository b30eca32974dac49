"""Reads the arguments of a `[test]` command, and says how a test can go wrong."""

import re
from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from glslc.ir.errors import Error
from glslc.ir.ops import KINDS, bits_float
from glslc.ir.types import Base
from glslc.runtime.binding.values import DTYPES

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
            match := re.fullmatch(r"(?i)([+-]?0x[\da-f]{1,16})|([+-]?\d{1,20})(\.0*|u?l?)", word)
        ):
            raise Failure(f"expected an integer, not '{word}'")
        return int(match[1], 16) if match[1] else int(match[2])

    def count(self, limit: int = 1 << 28) -> int:
        """A size, an index or an offset."""
        if not 0 <= (value := self.integer()) <= limit:
            raise Failure(f"expected a number from 0 to {limit}, not {value}")
        return value

    def real(self, base: Base = Base.FLOAT) -> float:
        """A hexadecimal integer is taken as the bits of a float of this type."""
        if self._words and re.fullmatch(
            rf"0[xX][\da-fA-F]{{1,{base.width // 4}}}", self._words[-1]
        ):
            return bits_float(self.integer(), KINDS[base])
        word = self.word("a number")
        try:
            return (
                float.fromhex(word)
                if "x" in word
                else float(re.sub(r"(?i)(?<=[\d.])[hl]?f$", "", word))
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
        """Values of one type. Integers wrap, so that 0x80000000 may be given for an int."""
        if base.is_float:
            with np.errstate(over="ignore"):
                return np.array([self.real(base) for _ in range(count)], DTYPES[base])
        bits = np.array([self.integer() % 2**64 for _ in range(count)], np.uint64)
        return bits.astype(np.int32 if base is Base.BOOL else DTYPES[base])
