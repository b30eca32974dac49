"""How GLSL spells an instruction, on scalars or on vectors, and with which types.

SSA integers have no sign, so an operation that does not care takes that of its operands.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from glslc.ir.ops import BOOL, KINDS, VOID, Kind
from glslc.ir.source import CompileError
from glslc.ir.ssa.nodes import CALL, Value
from glslc.ir.types import Base, Numeric, Type, numeric
from glslc.lowering.to_glsl.dialect import Dialect, Signature
from glslc.lowering.to_glsl.plan import Scalars


def _by_op(rows: dict[str, str]) -> dict[str, str]:
    return {name: symbol for symbol, names in rows.items() for name in names.split()}


ARITHMETIC = _by_op({
    "+": "fadd iadd", "-": "fsub isub fneg ineg", "*": "fmul imul", "/": "fdiv idiv udiv",
    "%": "irem umod", "<<": "ishl", ">>": "ishr ushr",
    "&": "iand", "|": "ior", "^": "ixor", "~": "inot",
})  # fmt: skip
LOGIC = _by_op({
    "&&": "iand", "||": "ior", "^^": "ixor", "!": "inot", "==": "feq ieq", "!=": "fneu ine",
    "<": "flt ilt ult", "<=": "fle ile ule", ">": "fgt igt ugt", ">=": "fge ige uge",
})  # fmt: skip
CONVERSIONS = {"i2f", "u2f", "f2i", "f2u", "b2i", "b2f"}
_SIGNS = {
    **dict.fromkeys("idiv irem ishr ilt ile igt ige i2f f2i".split(), Base.INT),
    **dict.fromkeys("udiv umod ushr ult ule ugt uge u2f f2u".split(), Base.UINT),
}
_BASES = {Kind.F32: Base.FLOAT, Kind.BOOL: Base.BOOL}


class Spelling(NamedTuple):
    """`function` is empty for an operator, a conversion or `?:`."""

    function: str
    parameters: Sequence[Type]
    result: Numeric


def base_of(kind: Kind, sign: Base | None) -> Base:
    return _BASES.get(kind) or (sign if sign is Base.UINT else Base.INT)


def is_splat(values: Scalars) -> bool:
    return all(value is values[0] for value in values)


def symbol(value: Value) -> str | None:
    return (LOGIC if value.type is BOOL else ARITHMETIC).get(value.op.name)


class Speller:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self._spellings = cache(dialect.spellings)

    def spell(self, head: Value, columns: list[Scalars], sign: Base | None) -> Spelling:
        if spelling := self.try_to_spell(head, columns, sign):
            return spelling
        message = f"not supported: writing '{head.op.name}' in {self.dialect}"
        raise CompileError.at(head.location, message)

    def try_to_spell(
        self, head: Value, columns: list[Scalars], sign: Base | None = None
    ) -> Spelling | None:
        """`columns` hold each operand for every component. None if no one operation does it."""
        name, width = head.op.name, len(columns[0]) if columns else 1
        sign = _SIGNS.get(name, sign)
        sizes = [1 if is_splat(column) else width for column in columns]
        if name == "bcsel":
            if sizes[0] > 1:
                return None
            sizes[1:] = width, width
        elif name in CONVERSIONS or (symbol(head) and (head.type is not BOOL or width == 1)):
            if max(sizes) < width or symbol(head) in ("<<", ">>"):
                sizes[0] = width
        else:
            return self._function(head, columns, sizes, sign)
        if not self.dialect.is_modern and (sign is Base.UINT or symbol(head) in _ON_BITS):
            return None
        pairs = zip(columns, sizes, strict=True)
        types = [numeric(base_of(column[0].type, sign), size) for column, size in pairs]
        return Spelling("", types, numeric(base_of(head.type, sign), width))

    def _function(
        self, head: Value, columns: list[Scalars], sizes: list[int], sign: Base | None
    ) -> Spelling | None:
        """Prefer the name that the author wrote, then the operands' sign, then plain scalars."""
        width, best = len(columns[0]) if columns else 1, None
        written = head.location.text[head.location.column - 1 :][:40].partition("(")[0].strip()
        kinds = [column[0].type for column in columns]
        for each in self._candidates(head):
            types = [type for type in each.types if isinstance(type, Numeric)]
            if [KINDS[type.base] for type in types] != kinds or not _yields(each, head, width):
                continue
            pairs = zip(types, sizes, strict=True)
            if all(not type.is_matrix and type.size in (width, size) for type, size in pairs):
                signs = [t.base for t in (*types, each.result) if isinstance(t, Numeric)]
                rank = each.name == written, signs.count(sign or Base.INT), -sum(_sizes(types))
                best = (rank, each) if best is None or rank > best[0] else best
        if best is None:
            return None
        result = best[1].result if isinstance(best[1].result, Numeric) else numeric(Base.FLOAT)
        return Spelling(best[1].name, best[1].types, result)

    def _candidates(self, head: Value) -> Sequence[Signature]:
        if head.op is not CALL:
            return self._spellings(head.op)
        function = head.detail.function
        bases = [parameter.type.bases[0] for parameter in function.parameters]
        found = self.dialect.overloads(function.name)
        return [each for each in found if [type.bases[0] for type in each.types] == bases]


_ON_BITS = ("%", "<<", ">>", "&", "|", "^", "~")


def _sizes(types: Sequence[Type]) -> list[int]:
    return [type.size for type in types]


def _yields(signature: Signature, head: Value, width: int) -> bool:
    return signature.result.size == (0 if head.type is VOID else width)
