"""Pastes a fragment shader into the loop of `shade.glsl`.

    store FragmentInputs.words[0], %1               %2 = bits2f %1
    store FragmentInputs.is_helper, %h      =>      discard_if %h; ...the shader, on %2...
    %4 = load FragmentOutputs.words[0]              %4 = f2bits %3; promote

The kernel's stores to one buffer become the shader's inputs, and the shader's outputs become the
kernel's loads from another, so every value stays in a register.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from glslc.draw.kernels import OWN
from glslc.ir import ops
from glslc.ir.ops import BOOL, I32, LOAD, Kind, Op
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.memory import Access
from glslc.ir.ssa.nodes import Code, Payload, Value
from glslc.ir.ssa.rewrite import paste
from glslc.ir.stage import Stage

# The words before `words`, in the two structs of `shade.glsl`. The first of each is `is_helper`.
INPUT_HEADER, OUTPUT_HEADER = 3, 1


class Ports(NamedTuple):
    """Which of the kernel's `words` each input and output of the shader takes."""

    inputs: Mapping[str, range]
    outputs: Mapping[str, range]

    @property
    def input_words(self) -> int:
        return sum(map(len, self.inputs.values())) or 1  # An array cannot be empty.

    @property
    def output_words(self) -> int:
        return sum(map(len, self.outputs.values())) or 1


def splice(kernel: Code, shader: Code, ports: Ports, context: Context) -> Code:
    """New code, in which the kernel runs the shader. Neither of those is changed."""
    code = Code(Stage.FRAGMENT)  # Only this stage has derivatives.
    code.local_size = kernel.local_size
    paste(_Splicer(code, context, shader, ports), kernel, ())
    return code


class _Splicer(Builder):
    def __init__(self, code: Code, context: Context, shader: Code, ports: Ports) -> None:
        super().__init__(code, context)
        self.shader, self.ports = shader, ports
        self.inputs: dict[int, Value] = {}  # Words, by their place in the struct.
        self.outputs: dict[int, Value] = {}

    def make(self, op: Op, type: Kind, operands: Sequence[Value], payload: Payload = None) -> Value:
        if not isinstance(payload, Access):
            return super().make(op, type, operands, payload)
        name, word = payload.memory.name, payload.word
        if name == f"{OWN}FragmentInputs":
            self.inputs[word] = operands[-1]
            if word == 0:
                self.run_shader()
            return operands[-1]
        if name == f"{OWN}FragmentOutputs":
            return self.outputs.get(word) or self.constant(0)
        if payload.memory.storage is Storage.OUTPUT:
            first = OUTPUT_HEADER + self.ports.outputs[name].start + word
            self.outputs.update(enumerate(self.to_words(operands[-1]), first))
            return operands[-1]
        if op is LOAD and name == "gl_HelperInvocation":
            return self.emit("ine", self.inputs[0], 0)
        if payload.memory.storage is Storage.INPUT and name in self.ports.inputs:
            return self.from_words(type, INPUT_HEADER + self.ports.inputs[name].start + word)
        return super().make(op, type, operands, payload)

    def run_shader(self) -> None:
        self.emit("discard_if", self.emit("ine", self.inputs[0], 0))
        paste(self, self.shader, ())
        self.outputs[0] = self.emit("b2i", self.emit("is_helper"))
        self.emit("promote")

    def from_words(self, type: Kind, place: int) -> Value:
        bits = self.inputs[place]
        if type is BOOL:
            return self.emit("ine", bits, 0)
        if type.width != 32:
            bits = self.emit("u2u", bits, to=ops.integer_kind(type))
        if type.width == 64:
            high = self.emit("u2u", self.inputs[place + 1], to=bits.type)
            bits = self.emit("ior", bits, self.emit("ishl", high, 32))
        return self.emit("bits2f", bits) if type.is_float else bits

    def to_words(self, value: Value) -> list[Value]:
        bits = self.emit("f2bits", value) if value.type.is_float else value
        parts = [bits, self.emit("ushr", bits, 32)] if bits.type.width == 64 else [bits]
        return [part if part.type is I32 else self.emit("u2u", part, to=I32) for part in parts]
