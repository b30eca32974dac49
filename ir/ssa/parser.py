"""Reads the text that `printer.py` writes."""

import json
import re
from collections.abc import Mapping
from typing import Protocol, TypeVar

from glslc.ir import limits, ops
from glslc.ir.accuracy import Accuracy
from glslc.ir.encoding import NOT_UTF8, is_utf16
from glslc.ir.errors import CompileError
from glslc.ir.layout import WORD
from glslc.ir.ops import ANY, ARRAY_LENGTH, CALL, LOAD, OPS, PHI, RESULT, VOID, Kind
from glslc.ir.qualifiers import Precision, Storage
from glslc.ir.recursion import deep_recursion
from glslc.ir.source import Location
from glslc.ir.ssa.memory import ADDRESS, Access, Memory, Subscript
from glslc.ir.ssa.nodes import Block, Break, Callee, Code, If, Loop, Value
from glslc.ir.ssa.rules.language import number_bits
from glslc.ir.ssa.validate import InvalidSSA, validate
from glslc.ir.stage import Stage

T = TypeVar("T")
_STAGE = rf"stage ({'|'.join(Stage)}|none)(?: (\d{{1,6}}) (\d{{1,6}}) (\d{{1,6}}))?"
_MEMORY = r"(@[\w.]+) = (\w+)\[(\d{0,10})\]( readonly| referenced)?"
_MEMORY += r"(?: units (\d{1,10}))?(?: data (.+))?"
_ACCURACY = r"(precise )?(?:(lowp|mediump|highp) )?"
_INSTRUCTION = rf"(?:(%\w+) = )?{_ACCURACY}(\w+)(?:\.([fi]\d+|bool))?(?: <([^>]+)>)?(?: (.+))?"
_STEP = r"\[([^] ]+)(?: < (\d{1,10}) \* (\d{1,10})( units)?)?\]"
_ACCESS = rf"(@[\w.]+)(?:#(\d{{1,10}}))?\+(\d{{1,10}})(?:/([12]))?((?:{_STEP})*)"
_PLACE = re.compile(r"<(\S+) at [^>]*>")  # A node, as the validator describes it.
_MOST_BYTES = {
    Storage.TEMPORARY: limits.PRIVATE_BYTES,
    Storage.SHARED: limits.SHARED_BYTES,
    Storage.CONSTANT: limits.CONSTANT_BYTES,
    Storage.UNIFORM: limits.BLOCK_BYTES,
    Storage.BUFFER: limits.BLOCK_BYTES,
}


class Builtins(Protocol):
    """How the parser reaches the library of built-in functions, which `ir` may not import."""

    def named(self, signature: str) -> Callee:
        """The built-in with this signature. Raises `KeyError`."""

    def defined(self, source: str) -> Callee:
        """A built-in made of this GLSL."""


def parse_stages(text: str, builtins: Builtins, file: str = "<ssa>") -> list[Code]:
    """Parse the SSA text of one or more stages, or raise `CompileError`."""
    lines, stages = _lines(text, file), list[Code]()
    while lines or not stages:
        parser = _CodeParser(lines, builtins, file)
        try:
            with deep_recursion():
                stages.append(parser.code())
                validate(stages[-1])
        except InvalidSSA as error:
            raise CompileError.at(error.location, _PLACE.sub(r"\1", str(error))) from None
        except ValueError as error:
            raise CompileError.at(parser.location, str(error)) from None
    return stages


def _lines(text: str, file: str) -> list[tuple[Location, str]]:
    """The lines that say something, last first, without their comments and spare spaces."""
    start = Location(file, 1, 1)
    if len(text) > limits.SOURCE_BYTES:
        raise CompileError.at(
            start, f"the text is past the limit of {limits.SOURCE_BYTES >> 20} MB"
        )
    if is_utf16(text):
        raise CompileError.at(start, NOT_UTF8)
    found = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        is_quoted = line.lstrip().startswith("builtin ")
        if bare := (line if is_quoted else line.partition(";")[0]).strip():
            place = Location(file, number, line.index(bare) + 1, len(bare), line)
            found.append((place, " ".join(bare.split())))
        if len(found) > limits.INSTRUCTIONS:
            problem = f"the text is past the limit of {limits.INSTRUCTIONS:,} instructions"
            raise CompileError.at(found[-1][0], problem)
    return found[::-1]


def _find(table: Mapping[str, T], name: str, what: str) -> T:
    if name not in table:
        raise ValueError(f"unknown {what} '{name:.80}'")
    return table[name]


class _CodeParser:
    """Reads one stage, and takes its lines off the list."""

    def __init__(self, lines: list[tuple[Location, str]], builtins: Builtins, file: str) -> None:
        self.lines = lines
        self.location = Location(file, 1, 1)
        self.builtins = builtins
        self.callees: dict[str, Callee] = {}  # Those that the text defines.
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
        code = self.result
        stage, x, y, z = self.expect(_STAGE, "a line such as 'stage frag'").groups("1")
        code.stage, code.local_size = (
            None if stage == "none" else Stage(stage),
            (int(x), int(y), int(z)),
        )
        if 0 in code.local_size:
            raise ValueError("a workgroup cannot be empty")
        while match := self.accept(_MEMORY):
            self.declare(*match.groups())
        while match := self.accept(r'builtin (".*")'):
            self.define(match[1])
        self.block(code.body)
        if self.lines and not self.lines[-1][1].startswith("stage "):
            self.expect("", "an instruction")
        return code

    def declare(self, name: str, storage: str, size: str, mark: str, units: str, data: str) -> None:
        place = _find({each.value: each for each in Storage}, storage, "storage")
        memory = Memory(name[1:].partition(".")[0], place, int(size) if size else None)
        memory.readonly, memory.units = mark == " readonly", int(units or 1)
        memory.is_referenced = mark == " referenced"
        memory.data = tuple(int(word, 16) & ops.ALL_BITS for word in (data or "").split())
        if len(memory.data) != (memory.size if place is Storage.CONSTANT else 0):
            raise ValueError("a constant table, and nothing else, has data for each word")
        if memory.size is None and place not in (Storage.BUFFER, Storage.UNIFORM):
            raise ValueError(f"{name} needs a size")
        if (memory.size or 0) * WORD > (most := _MOST_BYTES.get(place, limits.UNIFORM_BYTES)):
            raise ValueError(f"{name} is past the limit of {most >> 20:,} MB")
        if self.memories.setdefault(name, memory) is not memory:
            raise ValueError(f"{name} is declared twice")

    def define(self, quoted: str) -> None:
        try:
            callee = self.builtins.defined(json.loads(quoted))
        except Exception:  # The library expects only its own GLSL, so it may fail in any way.
            raise ValueError("this is not a built-in as `--emit ssa` writes one") from None
        self.callees[callee.function.signature] = callee

    def callee(self, signature: str) -> Callee:
        try:
            return self.callees.get(signature) or self.builtins.named(signature)
        except KeyError:
            raise ValueError(f"unknown built-in <{signature}>") from None

    def block(self, block: Block) -> None:
        while self.lines and not self.lines[-1][1].startswith(("}", "stage ")):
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
        op, operands = _find(OPS, op_name, "op"), re.split(" ?, ?", rest) if rest else []
        type = _find({each.value: each for each in Kind}, kind, "type") if kind else op.result
        if op in (LOAD, PHI, RESULT) and not kind:
            raise ValueError(f"{op} needs a type, as in {op}.f32")
        value = Value(op, type, location=self.location)
        value.accuracy = Accuracy(Precision(precision) if precision else None, bool(precise))
        if op is CALL:
            value.payload, value.type = self.callee(payload or ""), Kind(kind or VOID)
        elif op is RESULT:
            if not re.fullmatch(r"\d{1,9}", payload or ""):
                raise ValueError("result needs a position, as in <0>")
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
                _find(self.memories, place[1], "name"),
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
        resume, self.location = self.location, value.location
        value.set_operands(map(self.operand, operands))
        op, types = value.op, [operand.type for operand in value.operands]
        if op.operands is not None and len(types) != len(op.operands):
            raise ValueError(f"{op} takes {len(op.operands)} operands, not {len(types)}")
        if op.is_atomic and types:
            value.type = types[-1]
        elif value.type is ANY or op.reinterprets:
            value.type = op.type_for(types) if op.operands else VOID
        if (
            value.memory
            and op is not ARRAY_LENGTH
            and 64 in [kind.width for kind in (value.type, *types)]
        ):
            value.payload = value.access._replace(size=2 * WORD)
        self.location = resume
        return value

    def operand(self, text: str) -> Value:
        if text.startswith("%"):
            return _find(self.values, text, "name")
        number, _, suffix = text.partition(":")
        sized = [kind for kind in ops.DTYPES if kind == suffix]
        for kind in sized if suffix else [ops.BOOL, ops.I32, ops.F32]:
            if kind.is_float and re.fullmatch(r"f0x[0-9a-f]+", number):
                return self.result.constant(kind, int(number[1:], 16) & kind.mask)
            if (bits := number_bits(number, kind)) is not None:
                return self.result.constant(kind, bits)
        raise ValueError(f"unexpected '{text:.80}'")
