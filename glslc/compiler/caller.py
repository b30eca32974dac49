"""Makes any GLSL function runnable, by writing a `main` that calls it.

float f(vec3 n, out int k)      =>      in vec3 n; out float return; out int k;
                                        void main() { return = f(n, k); }
"""

from glslc.compiler.compilation import Compilation
from glslc.ir.errors import UsageError
from glslc.ir.ops import EMIT_VERTEX, END_PRIMITIVE
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.records import replace
from glslc.ir.tree.nodes import (
    Assign,
    Call,
    Declare,
    Evaluate,
    Expression,
    Function,
    Label,
    Module,
    Name,
    Operation,
    Statement,
    Variable,
)
from glslc.ir.tree.walk import walk, with_callees
from glslc.ir.types import VOID, Opaque, Type, innermost, leaves


class Caller:
    """The compilation of a `main` that calls one function of `library`."""

    def __init__(self, library: Compilation, function: Function) -> None:
        self.function = function
        self.arguments: list[Variable] = []  # Inputs, or uniforms if they hold a sampler.
        self.results: list[Variable] = []  # Outputs.
        module = self._with_main(library.module)
        if _needs_primitive(module):
            problem = "emits vertices or uses those of a primitive, so it needs its stage"
            raise UsageError(f"{function.signature} {problem}: use `run` or `capture`")
        if module.stage and module.stage.reads_primitives:  # Each call is then one plain row.
            module = replace(
                module, language=module.language._replace(stage=None), output_layout={}
            )
        self.compilation = Compilation(module, library.options)
        for memory in self.compilation.code.memories():
            if memory.storage is Storage.SHARED:
                problem = f"uses the shared variable '{memory.name}', so it needs a work group"
                raise UsageError(f"{function.signature} {problem}: use `dispatch`")

    def _with_main(self, module: Module) -> Module:
        function, at = self.function, self.function.location
        taken = {name for v in module.variables for name in (v.name, v.interface_name)}

        def port(ports: list[Variable], name: str, type: Type, storage: Storage) -> Name:
            while name in taken or any(name == other.name for other in ports):
                name += "_"
            ports.append(Variable(name, type, storage, at))
            return Name(ports[-1])

        result = function.result.type
        returned = None if result is VOID else port(self.results, "return", result, Storage.OUTPUT)
        before: list[Statement] = []
        after: list[Statement] = []
        passed: list[Expression] = []
        for position, parameter in enumerate(function.parameters):
            name, type = parameter.name or f"argument{position + 1}", parameter.type
            value = None
            if parameter.direction is not Direction.OUT:
                storage = Storage.UNIFORM if holds_opaque(type) else Storage.INPUT
                value = port(self.arguments, name, type, storage)
                value.variable.qualifiers = parameter.qualifiers
            if value is None or parameter.direction is Direction.INOUT:
                copy = Variable("", type, location=at)
                before.append(Declare(copy, value))
                value = Name(copy)
                after.append(Assign(port(self.results, name, type, Storage.OUTPUT), value))
            passed.append(value)
        call = Call(result, function, tuple(passed), at)
        body = (*before, Assign(returned, call) if returned else Evaluate(call), *after)
        main = Function("main", (), Variable("", VOID), Label("main"), body)
        # The shader's own `main` stays, behind this one, so that it can be called too.
        variables = [*module.variables, *self.arguments, *self.results]
        return replace(module, variables=variables, functions=[main, *module.functions], layout={})


def _needs_primitive(module: Module) -> bool:
    return any(
        (isinstance(node, Name) and node.variable.is_in_patch_memory)
        or (isinstance(node, Operation) and node.op in (EMIT_VERTEX, END_PRIMITIVE))
        for node in walk(with_callees(module.entry))
    )


def holds_opaque(type: Type) -> bool:
    return any(isinstance(leaf, Opaque) for _, leaf in leaves(innermost(type)))
