"""How GLSL spells an instruction, on scalars or on vectors, and with which types.

SSA integers have no sign, so an operation that does not care takes that of its operands.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from glslc.ir import ops
from glslc.ir.errors import CompileError
from glslc.ir.ops import BOOL, CALL, CONST, KINDS, VOID, Kind, Op
from glslc.ir.ssa.nodes import Value
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Base, Numeric, Type, numeric
from glslc.lowering.for_gpu.plan import Pack, Scalars, is_splat
from glslc.lowering.for_gpu.streams import EMITTING
from glslc.lowering.to_glsl.dialect import Dialect, Signature

T = TypeVar("T")


def _by_op(rows: dict[T, str]) -> dict[str, T]:
    return {name: key for key, names in rows.items() for name in names.split()}


ARITHMETIC = _by_op({
    "+": "fadd iadd", "-": "fsub isub fneg ineg", "*": "fmul imul", "/": "fdiv idiv udiv",
    "%": "irem umod", "<<": "ishl", ">>": "ishr ushr",
    "&": "iand", "|": "ior", "^": "ixor", "~": "inot",
})  # fmt: skip
LOGIC = _by_op({
    "&&": "iand", "||": "ior", "^^": "ixor", "!": "inot", "==": "feq ieq", "!=": "fneu ine",
    "<": "flt ilt ult", "<=": "fle ile ule", ">": "fgt igt ugt", ">=": "fge ige uge",
})  # fmt: skip
CONVERSIONS = {op.name for op in ops.OPS.values() if op.converts}
_ON_BITS = ("%", "<<", ">>", "&", "|", "^", "~")
SIGNS = _by_op({
    Base.INT: "idiv irem ishr ilt ile igt ige i2f f2i i2i",
    Base.UINT: "udiv umod ushr ult ule ugt uge u2f f2u u2u",
})  # fmt: skip


class Spelling(NamedTuple):
    """How an operation is written. `function` is empty for an operator, a conversion or `?:`."""

    function: str
    parameters: Sequence[Type]
    result: Numeric


def sign_of(base: Base) -> Base | None:
    """`int` or `uint`, whichever has the sign of an integer type. Other types have no sign."""
    return (Base.INT if base.is_signed else Base.UINT) if base.is_integer else None


@cache
def base_of(kind: Kind, sign: Base | None) -> Base:
    """The GLSL type for values of a kind. An integer is signed unless `sign` says otherwise."""
    kind = Kind.I32 if kind is VOID else kind
    return next(b for b in Base if KINDS[b] is kind and sign_of(b) in (None, sign or Base.INT))


def symbol(value: Value) -> str | None:
    return (LOGIC if value.type is BOOL else ARITHMETIC).get(value.op.name)


def can_write(op: Op, dialect: Dialect) -> bool:
    """Whether the dialect has an operator or a built-in function for an op on some type."""
    if op.name in {"mov", "bcsel", *CONVERSIONS, *ARITHMETIC, *LOGIC}:
        is_on_bits = op.name not in LOGIC and ARITHMETIC.get(op.name) in _ON_BITS
        return dialect.is_modern or not (is_on_bits or SIGNS.get(op.name) is Base.UINT)
    return bool(dialect.spellings(op))


def works_on_matrices(head: Value, columns: list[Scalars]) -> bool:
    is_select = head.op is ops.BCSEL and is_splat(columns[0])
    return is_select or (head.type.is_float and head.op.name in ARITHMETIC)


def spell_for_matrix(pack: Pack) -> Spelling:
    """Spell an op on matrices. A product needs a function, as `*` is not per component."""
    head, matrix = pack.head, pack.type
    if head.op is ops.BCSEL:
        return Spelling("", [numeric(Base.BOOL), matrix, matrix], matrix)
    types = [numeric(matrix.base) if is_splat(column) else matrix for column in pack.arguments]
    is_product = head.op is ops.FMUL and types[0] is types[1]
    return Spelling("matrixCompMult" if is_product else "", types, matrix)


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
        """Spell an op on the operand vectors `columns`, or None if no one operation does it."""
        if head.op in EMITTING:
            return Spelling(EMITTING[head.op].with_stream, [numeric(Base.INT)], numeric(Base.FLOAT))
        name, width = head.op.name, len(columns[0]) if columns else 1
        sign = SIGNS.get(name, sign)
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
        if symbol(head) in ("<<", ">>") and all(count.op is CONST for count in columns[1]):
            types[1] = types[1].with_base(Base.INT)
        return Spelling("", types, numeric(base_of(head.type, sign), width))

    def _function(
        self, head: Value, columns: list[Scalars], sizes: list[int], sign: Base | None
    ) -> Spelling | None:
        """Choose a built-in: by the author's name, then the operands' sign, then scalars."""
        width, best = len(columns[0]) if columns else 1, None
        written = head.location.text[head.location.column - 1 :][:40].partition("(")[0].strip()
        kinds = [column[0].type for column in columns]
        for each in self._candidates(head):
            types = [type for type in each.types if isinstance(type, Numeric)]
            if [KINDS[type.base] for type in types] != kinds or not _yields(each, head, width):
                continue
            pairs = zip(types, sizes, strict=True)
            if all(not type.is_matrix and type.size in (width, size) for type, size in pairs):
                signs = [sign_of(t.base) for t in (*types, each.result) if isinstance(t, Numeric)]
                rank = each.name == written, signs.count(sign or Base.INT), -sum(_sizes(types))
                best = (rank, each) if best is None or rank > best[0] else best
        if best is None:
            return None
        result = best[1].result if isinstance(best[1].result, Numeric) else numeric(Base.FLOAT)
        return Spelling(best[1].name, best[1].types, result)

    def _candidates(self, head: Value) -> Sequence[Signature]:
        if head.op is not CALL:
            # A broadcast takes only a constant index, so it is the last choice for a shuffle.
            return sorted(self._spellings(head.op), key=lambda f: Trait.CONSTANT_LANE in f.traits)
        function = head.callee.function
        bases = [parameter.type.bases[0] for parameter in function.parameters]
        found = self.dialect.overloads(function.name)
        return [each for each in found if [type.bases[0] for type in each.types] == bases]


def _sizes(types: Sequence[Type]) -> list[int]:
    return [type.size for type in types]


def _yields(signature: Signature, head: Value, width: int) -> bool:
    kinds = [KINDS[base] for base in signature.result.bases]
    return kinds == ([] if head.type is VOID else [head.type] * width)
