"""Reads the text that `printer.py` writes."""

import re
from collections.abc import Callable

from glslc.ir import ops
from glslc.ir.accuracy import Accuracy
from glslc.ir.errors import CompileError
from glslc.ir.layout import WORD
from glslc.ir.ops import ANY, ARRAY_LENGTH, CALL, OPS, RESULT, VOID, Kind
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.source import Location
from glslc.ir.ssa.memory import ADDRESS, Access, Memory, Subscript
from glslc.ir.ssa.nodes import Block, Break, Callee, Code, If, Loop, Value
from glslc.ir.ssa.rules.language import number_bits
from glslc.ir.ssa.validate import InvalidSSA, validate
from glslc.ir.stage import Stage

_STAGE = r"stage (vert|frag|comp|none)(?: (\d{1,4}) (\d{1,4}) (\d{1,4}))?"
_MEMORY = r"(@[\w.]+) = (\w+)\[(\d{0,10})\]( readonly| referenced)?"
_MEMORY += r"(?: units (\d{1,10}))?(?: data (.+))?"
_ACCURACY = r"(precise )?(?:(lowp|mediump|highp) )?"
_INSTRUCTION = rf"(?:(%\w+) = )?{_ACCURACY}(\w+)(?:\.([fi]\d+|bool))?(?: <([^>]+)>)?(?: (.+))?"
_STEP = r"\[([^] ]+)(?: < (\d{1,10}) \* (\d{1,10})( units)?)?\]"
_ACCESS = rf"(@[\w.]+)(?:#(\d{{1,10}}))?\+(\d{{1,10}})(?:/([12]))?((?:{_STEP})*)"


def parse_code(text: str, callee: Callable[[str], Callee], file: str = "<ssa>") -> Code:
    """Parse SSA text, or raise `CompileError`. `callee` finds a built-in by its signature."""
    parser = _CodeParser(text, callee, file)
    try:
        with deep_recursion():
            validate(code := parser.code())
    except InvalidSSA as error:
        raise CompileError.at(error.location, str(error)) from None
    except (ValueError, LookupError) as error:
        problem = f"unknown name {error}" if isinstance(error, LookupError) else str(error)
        raise CompileError.at(parser.location, problem) from None
    return code


class _CodeParser:
    def __init__(self, text: str, callee: Callable[[str], Callee], file: str) -> None:
        lines = [
            (n, line, line.partition(";")[0].strip()) for n, line in enumerate(text.splitlines(), 1)
        ]
        self.lines = [
            (Location(file, n, 1, len(line), line), bare) for n, line, bare in lines if bare
        ]
        self.lines.reverse()
        self.location = Location(file, 1, 1)
        self.callee = callee
        self.memories: dict[str, Memory] = {}
        self.values: dict[str, Value] = {}
        self.loops: list[Loop] = []
        self.result = Code()

    def accept(self, pattern: str) -> re.Match[str] | None:
        match = re.fullmatch(pattern, self.lines[-1][1]) if self.lines else None
        if match:
            self.location = self.lines.pop()[0]
        return match

    def expect(self, pattern: str, what: str) -> re.Match[str]:
        if match := self.accept(pattern):
            return match
        self.location = self.lines[-1][0] if self.lines else self.location
        raise ValueError(f"expected {what}")

    def code(self) -> Code:
        code, (stage, x, y, z) = self.result, self.expect(_STAGE, "'stage'").groups("1")
        code.stage, code.local_size = (
            None if stage == "none" else Stage(stage),
            (int(x), int(y), int(z)),
        )
        while match := self.accept(_MEMORY):
            name, storage, size, mark, units, data = match.groups()
            memory = Memory(
                name[1:].partition(".")[0], Storage(storage), int(size) if size else None
            )
            memory.readonly, memory.units = mark == " readonly", int(units or 1)
            memory.is_referenced = mark == " referenced"
            memory.data = tuple(int(word, 16) & ops.ALL_BITS for word in (data or "").split())
            if len(memory.data) != (memory.size if memory.storage is Storage.CONSTANT else 0):
                raise ValueError("a constant table, and nothing else, has data for each word")
            self.memories[name] = memory
        self.block(code.body)
        if self.lines:
            self.expect("", "an instruction")
        return code

    def block(self, block: Block) -> None:
        while self.lines and not self.lines[-1][1].startswith("}"):
            if match := self.accept(r"if (\S+) \{"):
                block.append(self.branch(If(self.operand(match[1]), self.location)))
            elif match := self.accept(r"loop (\(|\{)"):
                block.append(self.loop(has_phis=match[1] == "("))
            elif self.accept("break"):
                if not self.loops:
                    raise ValueError("break outside a loop")
                block.append(Break(self.loops[-1], self.location))
            else:
                value, operands = self.instruction()
                block.append(self.complete(value, operands))

    def branch(self, node: If) -> If:
        self.block(node.then)
        if self.accept(r"\} else \{"):
            self.block(node.otherwise)
        node.phis = self.close()
        return node

    def loop(self, has_phis: bool) -> Loop:
        self.loops.append(loop := Loop(self.location))
        header = self.phis(r"\) \{") if has_phis else []
        self.block(loop.body)
        self.loops.pop()
        loop.phis = [self.complete(*each) for each in header]
        loop.exits = self.close()
        return loop

    def close(self) -> list[Value]:
        has_phis = self.expect(r"\}( -> \()?", "'}'")[1]
        return [self.complete(*each) for each in self.phis(r"\)")] if has_phis else []

    def phis(self, end: str) -> list[tuple[Value, list[str]]]:
        found = []
        while not self.accept(end):
            found.append(self.instruction())
        return found

    def instruction(self) -> tuple[Value, list[str]]:
        """A value, and the names of operands that may not be defined yet."""
        match = self.expect(_INSTRUCTION, "an instruction")
        name, precise, precision, op_name, kind, payload, rest = match.groups()
        op, operands = OPS[op_name], rest.split(", ") if rest else []
        value = Value(op, Kind(kind) if kind else op.result, location=self.location)
        value.accuracy = Accuracy(Precision(precision) if precision else None, bool(precise))
        if op is CALL:
            value.payload, value.type = self.callee(payload or ""), Kind(kind or VOID)
        elif op is RESULT:
            value.payload = int(payload or "")
        elif operands and (place := re.fullmatch(_ACCESS, operands[0])):
            steps, grain = re.findall(_STEP, place[5]), int(place[4] or WORD)
            moves = [
                ADDRESS
                if not n
                else Subscript(int(n), 0, int(by))
                if units
                else Subscript(int(n), int(by) * grain)
                for _, n, by, units in steps
            ]
            value.payload = Access(
                self.memories[place[1]],
                int(place[3]) * grain,
                tuple(moves),
                int(place[2] or 0),
                size=grain,
            )
            operands[:1] = [step[0] for step in steps]
        if name and self.values.setdefault(name, value) is not value:
            raise ValueError(f"{name} is defined twice")
        return value, operands

    def complete(self, value: Value, operands: list[str]) -> Value:
        value.set_operands(map(self.operand, operands))
        op, types = value.op, [operand.type for operand in value.operands]
        if op.is_atomic:
            value.type = types[-1]
        elif value.type is ANY or op.reinterprets:
            value.type = op.type_for(types) if op.operands else VOID
        if (
            value.memory
            and op is not ARRAY_LENGTH
            and 64 in [kind.width for kind in (value.type, *types)]
        ):
            value.payload = value.access._replace(size=2 * WORD)
        return value

    def operand(self, text: str) -> Value:
        if text.startswith("%"):
            return self.values[text]
        number, _, suffix = text.partition(":")
        for kind in [Kind(suffix)] if suffix else [ops.BOOL, ops.I32, ops.F32]:
            if kind.is_float and re.fullmatch(r"f0x[0-9a-f]+", number):
                return self.result.constant(kind, int(number[1:], 16) & kind.mask)
            if (bits := number_bits(number, kind)) is not None:
                return self.result.constant(kind, bits)
        raise ValueError(f"unexpected '{text}'")
