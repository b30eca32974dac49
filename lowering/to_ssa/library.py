"""The built-in functions as SSA: each is lowered and optimised once, then pasted many times."""

from collections.abc import Callable, Sequence

from glslc.ir.ops import KINDS, PARAMETER
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Callee, Code, Value
from glslc.ir.ssa.passes.control_flow import flatten_control_flow
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.passes.if_to_select import if_to_select
from glslc.ir.ssa.passes.simplify import simplify
from glslc.ir.ssa.rewrite import PLAIN
from glslc.ir.tree.nodes import Call, Function, Name, Node, Operation, Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import walk
from glslc.ir.tuples import NamedTuple
from glslc.ir.types import HANDLE_STATES, Opaque
from glslc.lowering.to_ssa.lowerer import Lowerer, outputs_of

_CLEAN_UPS = (flatten_control_flow, if_to_select, simplify)


class _Variant(NamedTuple):
    """A built-in, specialised on the state words of its samplers. None is an unknown word."""

    function: Function
    states: tuple[int | None, ...] = ()


class BuiltinLibrary:
    """Lowers built-in functions on demand, and caches their descriptions and bodies."""

    def __init__(self, find: Callable[[str], Function]) -> None:
        self._find = find  # The front end's lookup of a built-in by its signature.
        self._callees: dict[Function, Callee] = {}
        self._bodies: dict[_Variant, Code] = {}

    def named(self, signature: str) -> Callee:
        return self.callee(self._find(signature))

    def callee(self, function: Function) -> Callee:
        if function not in self._callees:
            nodes = _nodes_that_matter(function)
            used = [node.op for node in nodes if isinstance(node, Operation)]
            writable = any(_is_writable(node.variable) for node in nodes if isinstance(node, Name))
            is_fence = not any(output.type.size for output in outputs_of(function))
            self._callees[function] = Callee(
                function,
                results=tuple(KINDS[base] for v in outputs_of(function) for base in v.type.bases),
                convergent=any(op.convergent for op in used),
                effect=writable or is_fence or any(op.effect for op in used),
            )
        return self._callees[function]

    def body(self, callee: Callee, constants: Sequence[int | None]) -> Code:
        states: dict[int, int | None] = {}
        start = 0
        for parameter in callee.function.inputs:
            if isinstance(parameter.type, Opaque):
                states |= {start + word: constants[start + word] for word in HANDLE_STATES}
            start += parameter.type.size
        key = _Variant(callee.function, tuple(states.values()))
        if key not in self._bodies:
            self._bodies[key] = _optimised(_lower(callee.function, states, Context()))
        return self._bodies[key]


class PlainLibrary(BuiltinLibrary):
    """The built-in functions with no optimisation, for the verifier's reference."""

    def body(self, callee: Callee, constants: Sequence[int | None]) -> Code:
        key = _Variant(callee.function)
        if key not in self._bodies:
            self._bodies[key] = _lower(callee.function, {}, PLAIN)
        return self._bodies[key]


def _nodes_that_matter(function: Function) -> list[Node]:
    """The nodes of a function and of all that it calls, except for those that are declared pure."""
    functions, nodes = [function], []
    for each in functions:
        for node in walk(() if Trait.PURE in each.traits else each.body or ()):
            nodes.append(node)
            if type(node) is Call and node.function not in functions:
                functions.append(node.function)
    return nodes


def _lower(function: Function, known: dict[int, int | None], context: Context) -> Code:
    code = Code()
    bases = [base for parameter in function.inputs for base in parameter.type.bases]
    code.parameters = [Value(PARAMETER, KINDS[base]) for base in bases]
    operands = [
        parameter if (bits := known.get(position)) is None else code.constant(parameter.type, bits)
        for position, parameter in enumerate(code.parameters)
    ]
    lowerer = Lowerer(code, context, function.body or (), whole_builtins=False)
    code.returns.set_operands(lowerer.invoke(function, operands))
    return code


def _optimised(code: Code) -> Code:
    context, progress = Context(), True
    while progress:
        remove_dead_code(code, context)
        progress = True in [clean_up(code, context) for clean_up in _CLEAN_UPS]
    for value in code.instructions():
        value.origin = None  # The library's variable names would mean nothing to the user.
    return code


def _is_writable(variable: Variable) -> bool:
    return variable.storage is Storage.BUFFER and "readonly" not in variable.qualifiers.memory
