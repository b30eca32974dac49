"""Instructions, and their two forms: the words of a module and the text that `spirv-as` reads."""

import math
import re
import struct
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple, TypeAlias

from glslc.ir.errors import UsageError
from glslc.ir.ops import KINDS, bits_float, bits_signed
from glslc.ir.types import Base
from glslc.lowering.to_spirv.grammar import numbers

MAGIC = 0x07230203
GENERATOR = 0  # The number for a tool that Khronos has not registered.
MOST_WORDS = 0xFFFF  # In one instruction.
_MANTISSA_BITS = {16: 10, 32: 23, 64: 52}

Version: TypeAlias = tuple[int, int]


class Literal(NamedTuple):
    """An operand that is not an id: a number, a string or an enumerant."""

    text: str
    words: tuple[int, ...]


Operand: TypeAlias = int | Literal  # A plain int is an id.


class Instruction(NamedTuple):
    """`name` lacks its "Op". `type` and `result` are ids, or 0 if it has none."""

    name: str
    type: int
    result: int
    operands: Sequence[Operand]


@cache
def integer(value: int) -> Literal:
    return Literal(str(value), (value,))


@cache
def enumerant(kind: str, *names: str) -> Literal:
    """One value of an enumeration, or the union of several flags."""
    return Literal("|".join(names) or "None", (sum(numbers(kind)[name] for name in names),))


def string(text: str) -> Literal:
    """UTF-8, ended by a zero and padded to whole words."""
    data = text.replace("\0", "").encode(errors="replace")
    words = struct.unpack(f"<{len(data) // 4 + 1}I", data + bytes(4 - len(data) % 4))
    return Literal('"{}"'.format(re.sub(r'["\\]', r"\\\g<0>", data.decode())), words)


def number(base: Base, bits: int) -> Literal:
    """The value of a constant. A narrow signed integer is extended to fill its word."""
    value = bits_signed(bits, KINDS[base]) if base.is_signed else bits
    words = tuple([value >> shift & 0xFFFFFFFF for shift in range(0, base.width, 32)])
    return Literal(_float_text(base, bits) if base.is_float else str(value), words)


def _float_text(base: Base, bits: int) -> str:
    """The assembler spells an infinity or a NaN as a hexadecimal float that is too large."""
    value, places = bits_float(bits, KINDS[base]), _MANTISSA_BITS[base.width]
    if math.isfinite(value):
        return repr(value)
    sign, fraction = "-" * (bits >> base.width - 1), bits % (1 << places) << 52 - places
    return f"{sign}0x1.{fraction:013x}p+{1 << base.width - places - 2}"


class Encoded(NamedTuple):
    """A finished module. Every id is below `bound`."""

    version: Version
    bound: int
    instructions: Sequence[Instruction]

    def binary(self) -> bytes:
        major, minor = self.version
        words, opcodes = [MAGIC, major << 16 | minor << 8, GENERATOR, self.bound, 0], numbers("Op")
        for name, type, result, operands in self.instructions:
            rest = [*filter(None, (type, result)), *_words(operands)]
            if len(rest) >= MOST_WORDS:
                raise UsageError(f"SPIR-V cannot hold an Op{name} of {len(rest):,} words")
            words += [len(rest) + 1 << 16 | opcodes[name], *rest]
        return struct.pack(f"<{len(words)}I", *words)

    def text(self) -> str:
        """The assembly. An id that has a name is written with it, as in `%color_12`."""
        names = {
            operands[0]: re.sub(r"\W", "", operands[1].text, flags=re.ASCII) + "_"
            for name, _, _, operands in self.instructions
            if name == "Name" and isinstance(operands[1], Literal)
        }

        def spell(operand: Operand) -> str:
            if isinstance(operand, Literal):
                return operand.text
            return f"%{names.get(operand, '')}{operand}"

        lines = ["; SPIR-V", "; Version: {}.{}".format(*self.version), "; Generator: glslc"]
        lines += [f"; Bound: {self.bound}", "; Schema: 0"]
        for name, type, result, operands in self.instructions:
            rest = map(spell, [type, *operands] if type else operands)
            lines.append(
                " ".join([f"{spell(result) + ' =' if result else '':>14} Op{name}", *rest])
            )
        return "\n".join(lines) + "\n"


def _words(operands: Iterable[Operand]) -> list[int]:
    return [word for x in operands for word in ((x,) if isinstance(x, int) else x.words)]
