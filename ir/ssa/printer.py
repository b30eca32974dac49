"""The text form of SSA. `parser.py` reads it back.

    stage frag
    @gain = uniform[4] readonly
    @color = out[1]
    %0 = load.f32 @gain+2  ; uniform
    %1 = flt %0, 0.5  ; uniform
    if %1 {
      %2 = fneg %0  ; x, uniform
    } -> (
      %3 = phi.f32 %2, %0  ; x, uniform
    )
    store @color+0, %3

Offsets and strides are in words. A loop has `(phis)` before its body and `-> (exits)` after it.
An index is written as `[%i < length * stride]`, with `units` after a stride that steps through an
array of blocks. An op may follow `precise`, and `mediump` or `lowp`; `highp` is the default.
An offset such as `+3/2` and its strides count two bytes at a time, for a narrow scalar in a block.
The first index into a `referenced` memory is a 64-bit address, and is written as `[%p]`.
A line `builtin "…"` holds the GLSL of a function that was generated for this shader.
"""

import json
import math
import re

from glslc.ir import ops
from glslc.ir.layout import WORD
from glslc.ir.ops import CALL, CONST, RESULT
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.memory import ADDRESS, Memory
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value
from glslc.ir.types import component_name


def print_code(code: Code, numbers: dict[Value, int] | None = None) -> str:
    """The code as text. Two calls that share `numbers` give each value the same name."""
    return _CodePrinter(code, {} if numbers is None else numbers).text()


def name_of(value: Value) -> str:
    """The name of the source variable that holds a value, or an empty string."""
    if value.origin:
        variable, component = value.origin
        return component_name(variable.type, variable.name, component)
    return ""


def literal(value: Value) -> str:
    """A constant. One that is not of 32 bits ends in its type, as in `0.5:f16`."""
    bits, kind = value.constant_bits, value.type
    if kind is ops.BOOL:
        return str(bool(bits)).lower()
    if not kind.is_float:
        text = str(ops.bits_signed(bits, kind))
    else:
        text = shortest(bits, kind) if math.isfinite(ops.bits_float(bits, kind)) else f"f{bits:#x}"
    return text if kind.width == 32 else f"{text}:{kind}"


def shortest(bits: int, kind: ops.Kind = ops.F32) -> str:
    """The fewest digits that read back as this finite float."""
    number = ops.bits_float(bits, kind)
    tries = (float(f"{number:.{digits}g}") for digits in range(1, 18))
    return repr(next(each for each in tries if ops.float_bits(each, kind) == bits))


class _CodePrinter:
    def __init__(self, code: Code, numbers: dict[Value, int]) -> None:
        self.code = code
        self.lines: list[str] = []
        self.numbers = numbers
        self.memories: dict[Memory, str] = {}

    def text(self) -> str:
        code = self.code
        size = " ".join(map(str, code.local_size)) if code.local_size != (1, 1, 1) else ""
        self.lines.append(f"stage {code.stage or 'none'} {size}".rstrip())
        taken: dict[str, int] = {}
        for memory in code.memories():
            name = re.sub(r"\W", "_", memory.name)
            taken[name] = taken.get(name, 0) + 1
            self.memories[memory] = f"@{name}" + (f".{taken[name]}" if taken[name] > 1 else "")
            self.lines.append(self.declaration(memory))
        sources = {v.callee.function.source: None for v in code.instructions() if v.op is CALL}
        self.lines += [f"builtin {json.dumps(source)}" for source in sources if source]
        self.block(code.body, "")
        return "\n".join(self.lines) + "\n"

    def declaration(self, memory: Memory) -> str:
        words = [f"{self.memories[memory]} = {memory.storage}[{memory.size or ''}]"]
        words += ["referenced"] * memory.is_referenced
        words += ["readonly"] * memory.readonly + [f"units {memory.units}"] * (memory.units != 1)
        if memory.storage is Storage.CONSTANT:
            words += ["data", *map(hex, memory.data)]
        return " ".join(words)

    def name(self, value: Value) -> str:
        if value.op is CONST:
            return literal(value)
        return f"%{self.numbers.setdefault(value, len(self.numbers))}"

    def block(self, block: Block, indent: str) -> None:
        inner = indent + "  " if len(indent) < 80 else indent  # Keeps the text's size linear.
        for node in block:
            if isinstance(node, Value):
                self.lines.append(indent + self.instruction(node))
            elif isinstance(node, If):
                self.lines.append(f"{indent}if {self.name(node.condition)} {{")
                self.block(node.then, inner)
                if node.otherwise:
                    self.lines.append(f"{indent}}} else {{")
                    self.block(node.otherwise, inner)
                self.close(node.phis, indent, inner)
            elif isinstance(node, Loop):
                for phi in node.phis:
                    self.name(phi)
                header = len(self.lines)
                self.lines.append("")
                self.block(node.body, inner)
                phis = self.phis(node.phis, indent, inner)
                self.lines[header] = f"{indent}loop {phis and f'{phis} '}{{"
                self.close(node.exits, indent, inner)
            else:
                self.lines.append(f"{indent}break")

    def close(self, phis: list[Value], indent: str, inner: str) -> None:
        self.lines.append(f"{indent}}}" + (f" -> {self.phis(phis, indent, inner)}" if phis else ""))

    def phis(self, phis: list[Value], indent: str, inner: str) -> str:
        lines = "".join(f"{inner}{self.instruction(phi)}\n" for phi in phis)
        return lines and f"(\n{lines}{indent})"

    def instruction(self, value: Value) -> str:
        operands, op = [self.name(operand) for operand in value.operands], value.op
        head = op.name
        if value.accuracy.is_relaxed:
            head = f"{value.accuracy.precision} {head}"
        if value.accuracy.precise:
            head = f"precise {head}"
        is_untyped = (
            op.operands is None
            and op.result is ops.ANY
            and value.type is not ops.VOID
            and not op.is_atomic
        )
        if is_untyped or (op.converts and value.type is not op.result):
            head += f".{value.type}"
        if value.memory:
            access = value.access
            place = self.memories[access.memory] + f"#{access.unit}" * bool(access.unit)
            grain = access.grain
            place += f"+{access.offset // grain}" + f"/{grain}" * (grain != WORD)
            for subscript in access.subscripts:
                stride = (
                    f"{subscript.units} units" if subscript.units else subscript.stride // grain
                )
                bounds = "" if subscript == ADDRESS else f" < {subscript.length} * {stride}"
                place += f"[{operands.pop(0)}{bounds}]"
            operands.insert(0, place)
        elif op is CALL:
            head += f" <{value.callee.function.signature}>"
        elif op is RESULT:
            head += f" <{value.position}>"
        text = f"{head} {', '.join(operands)}".rstrip()
        if value.type is ops.VOID and op is not CALL:
            return text
        notes = ", ".join(filter(None, [name_of(value), "" if value.divergent else "uniform"]))
        return f"{self.name(value)} = {text}" + (f"  ; {notes}" if notes else "")
