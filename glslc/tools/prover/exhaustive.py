"""Proof by trying every input on the JIT, for rules whose names hold at most 32 bits in all.

The names are cut from the bits of one counter. Each lane runs through one block of its values and
reports whether the two sides ever differed. Our own passes and rules are off, so that no rule can
take part in its own proof.
"""

from collections.abc import Iterator

import numpy as np

from glslc.compiler.options import Options
from glslc.compiler.passes import PASSES
from glslc.compiler.pipeline import LIBRARY, Pipeline
from glslc.compiler.ssa_text import parse_ssa
from glslc.ir.ops import BOOL, Kind, Lanes, Op, integer_kind
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import BUILDER_PARTS
from glslc.ir.ssa.launch import Launch, Shape
from glslc.ir.ssa.rules.evaluate import sides
from glslc.ir.ssa.rules.language import TypedRule
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Executable, Settings

MOST_BITS = 32
BLOCK_BITS = 16
BLOCKS_AT_ONCE = 4096  # A wrong rule is usually caught long before the last block.
_KERNEL = """
stage vert
@first = in[1] readonly
@wrong = out[1]
%first = load.i32 @first+0
loop (
  %step = phi.i32 0, %next
  %before = phi.bool false, %seen
) {{
  %counter = ior %first, %step
  {body}
  %seen = ior %before, {wrong}
  %next = iadd %step, 1
  %done = ieq %next, {block}
  if %done {{
    break
  }}
}} -> (
  %result = phi.bool %seen
)
%word = b2i.i32 %result
store @wrong+0, %word
"""


class _Text:
    """Gives an op the meaning of a line of SSA text. A value is its name."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def emit(self, instruction: str) -> str:
        self.lines.append(f"%{len(self.lines)} = {instruction}")
        return f"%{len(self.lines) - 1}"

    def constant(self, bits: int, kind: Kind) -> str:
        if kind is BOOL:
            return "true" if bits else "false"
        return f"{'f' * kind.is_float}{bits:#x}:{kind}"

    def apply(self, op: Op, kind: Kind, *operands: str) -> str:
        return self.emit(f"{op}.{kind} {', '.join(operands)}")

    def name(self, kind: Kind, shift: int) -> str:
        """The value of a name whose bits start at this place in the counter."""
        bits = self.emit(f"ushr %counter, {shift}")
        if kind is BOOL:
            return self.emit(f"ine {self.emit(f'iand {bits}, 1')}, 0")
        bits = self.emit(f"u2u.{integer_kind(kind)} {bits}")
        return self.emit(f"bits2f {bits}") if kind.is_float else bits

    def differ(self, old: str, new: str, kind: Kind) -> str:
        if not kind.is_float:
            return self.emit(f"ine {old}, {new}")
        bits = [self.emit(f"f2bits {each}") for each in (old, new)]
        numbers = [self.emit(f"feq {each}, {each}") for each in (old, new)]
        tests = self.emit(f"ine {', '.join(bits)}"), self.emit(f"ior {', '.join(numbers)}")
        return self.emit(f"iand {', '.join(tests)}")


def _width(kind: Kind) -> int:
    return 1 if kind is BOOL else kind.width


def input_bits(case: TypedRule) -> int:
    return sum(map(_width, case.names.values()))


def _fields(case: TypedRule) -> Iterator[tuple[str, Kind, int]]:
    """Each name, with its type and the place of its bits in the counter."""
    shift = 0
    for name, kind in case.names.items():
        yield name, kind, shift
        shift += _width(kind)


def suspects(case: TypedRule) -> Lanes | None:
    """Rows of bits for the names, among which the two sides differ; or None if they never do."""
    block = 1 << BLOCK_BITS
    firsts = np.arange(0, 1 << input_bits(case), block).astype(np.uint32)
    first = next(_wrong_blocks(case, firsts, block), None)
    return None if first is None else rows(case, first)


def rows(case: TypedRule, first: int) -> Lanes:
    """The bits of the names for each count of the block that starts at `first`."""
    counters = first + np.arange(1 << min(BLOCK_BITS, input_bits(case)), dtype=np.uint64)
    columns = [counters >> shift & (1 << _width(kind)) - 1 for _, kind, shift in _fields(case)]
    return np.array(columns, np.uint64).reshape(-1, len(counters)).T


def _wrong_blocks(case: TypedRule, firsts: Lanes, block: int) -> Iterator[int]:
    executable = _compile(case, block)
    for some in np.array_split(firsts, -(-len(firsts) // BLOCKS_AT_ONCE)):
        bound, wrong = Bindings([]).bind(None, None), np.zeros_like(some)
        bound.units |= {(Storage.INPUT, "first"): [some], (Storage.OUTPUT, "wrong"): [wrong]}
        launch = Launch(Shape.ROWS, frozenset(["first"]))
        executable.launch(launch, (len(some), 1, 1), bound, Settings.of("jit", None, None))
        yield from some[wrong != 0].tolist()


def _compile(case: TypedRule, block: int) -> Executable:
    text = _Text()
    names = {name: text.name(kind, shift) for name, kind, shift in _fields(case)}
    old, new, applies = sides(case, names, LIBRARY, text)
    wrong = text.emit(f"iand {text.differ(old, new, case.type)}, {applies}")
    kernel = _KERNEL.format(body="\n".join(text.lines), wrong=wrong, block=block)
    passes = tuple(each for each in PASSES if each.required or each.name == "divergence")
    options = Options(passes=passes, disable=frozenset(BUILDER_PARTS))
    return Executable(parse_ssa(kernel)[0], Pipeline(options))
