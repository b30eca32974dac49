"""Refuse a shader that inlining would make too large, without inlining it."""

from glslc.ir import limits
from glslc.ir.errors import CompileError
from glslc.ir.tree.nodes import (
    Assign,
    Body,
    Call,
    Declare,
    Equal,
    Function,
    Module,
    Node,
    Operation,
)
from glslc.ir.tree.walk import walk
from glslc.ir.types import Numeric, Opaque, Type

# Typical instruction counts. The library's bodies are no guide, since most of a texture op folds.
TRANSCENDENTAL, TEXTURE_OP = 20, 100
NODES_PER_INSTRUCTION = 8  # Code that only moves values is not free to compile either.


def check_size(module: Module) -> None:
    sizes: dict[Function, int] = {}

    def size(body: Body) -> int:
        nodes = list(walk(body))
        own = max(sum(map(_instructions, nodes)), len(nodes) // NODES_PER_INSTRUCTION)
        return own + sum([call(node) for node in nodes if type(node) is Call])

    def call(node: Call) -> int:
        function = node.function
        if function not in sizes:
            sizes[function] = _late(function) if function.late else 1 + size(function.body or ())
        return sizes[function] * (node.type.size if function.componentwise else 1)

    main = module.main
    if main and size(module.entry) > limits.INSTRUCTIONS:
        limit = f"the limit of {limits.INSTRUCTIONS:,} instructions after inlining"
        raise CompileError.at(main.location, f"'{main.name}' exceeds {limit}")


def _instructions(node: Node) -> int:
    if type(node) is Operation:
        return node.type.size
    if type(node) is Equal:
        return 2 * node.left.type.size
    if (type(node) is Assign or type(node) is Declare) and node.value:
        return _copy(node.value.type)
    return 0


def _copy(type: Type) -> int:
    return 0 if isinstance(type, Numeric) else type.size


def _late(function: Function) -> int:
    is_texture_op = any(isinstance(each.type, Opaque) for each in function.parameters)
    return TEXTURE_OP if is_texture_op else TRANSCENDENTAL
