"""The tree IR as text that reads like GLSL, for `--emit tree`. It is not parsed back.

Where several variables or labels have one name, the later ones are `x#2`, `x#3` and so on.
"""

from collections import Counter

from glslc.ir.ops import KINDS, bits_signed, from_bits
from glslc.ir.qualifiers import Direction, Storage
from glslc.ir.tree.nodes import (
    Assign,
    Block,
    Body,
    Call,
    Conditional,
    Constant,
    Construct,
    Declare,
    Equal,
    Evaluate,
    Exit,
    Expression,
    Field,
    Function,
    If,
    Index,
    Label,
    Loop,
    Module,
    Name,
    Operation,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.tree.walk import reachable, walk
from glslc.ir.types import CORE_BASES, Array, Base, Numeric, Struct, Type, innermost

_OPERATORS = {
    "+": "fadd iadd", "-": "fsub isub", "*": "fmul imul", "/": "fdiv idiv udiv", "%": "irem umod",
    "<<": "ishl", ">>": "ishr ushr", "&": "iand", "|": "ior", "^": "ixor",
    "==": "feq ieq", "!=": "fneu ine",
    "<": "flt ilt ult", "<=": "fle ile ule", ">": "fgt igt ugt", ">=": "fge ige uge",
}  # fmt: skip
_INFIX = {op: symbol for symbol, names in _OPERATORS.items() for op in names.split()}
_INDENT = "    "


def print_module(module: Module) -> str:
    """The globals, then `main` and what it calls; for a library, every function."""
    printer, main = _TreePrinter(), module.main
    functions = [f for f in module.functions if f.body is not None and not f.builtin]
    if main:
        functions = [*reversed(reachable(module.entry)), main]
    code = [*module.initialisers, *[node for f in functions for node in f.body or ()]]
    named = [node.variable for node in walk(code) if type(node) is Name]
    tables = [variable for variable in named if variable.storage is Storage.CONSTANT]
    variables = list(dict.fromkeys(module.variables + tables))
    printer.line(f"#version {module.version} {module.profile}".rstrip())
    declared = [node.variable for node in walk(code) if type(node) is Declare]
    for variable in variables + named + declared:
        printer.struct(variable.type)
    for variable in variables:
        if variable.storage is not Storage.TEMPORARY:
            value = f" = {printer.value(variable.value)}" if variable.value else ""
            printer.line(f"{variable.storage} {variable.type} {printer.name(variable)}{value};")
    printer.statements(module.initialisers)
    for function in functions:
        printer.function(function)
    return "".join(f"{line}\n" for line in printer.lines)


class _TreePrinter:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.depth = 0
        self.structs: set[Struct] = set()
        self.names: dict[Variable | Label, str] = {}
        self.taken: Counter[tuple[type, str]] = Counter()

    def line(self, text: str) -> None:
        self.lines.append(_INDENT * self.depth + text)

    def name(self, thing: Variable | Label) -> str:
        if thing not in self.names:
            stem = thing.name or "_"
            self.taken[type(thing), stem] += 1
            count = self.taken[type(thing), stem]
            self.names[thing] = stem if count == 1 else f"{stem}#{count}"
        return self.names[thing]

    def struct(self, type: Type) -> None:
        type = innermost(type)
        if isinstance(type, Struct) and type not in self.structs:
            self.structs.add(type)
            for member in type.members:
                self.struct(member.type)
            members = "".join(f" {member.type} {member.name};" for member in type.members)
            self.line(f"{'block' if type.is_block else 'struct'} {type} {{{members} }};")

    def function(self, function: Function) -> None:
        parameters = ", ".join(
            f"{'' if p.direction is Direction.IN else f'{p.direction} '}{p.type} {self.name(p)}"
            for p in function.parameters
        )
        result = f" -> {self.name(function.result)}" if function.result.type.size else ""
        self.line("")
        self.braces(f"{function.result.type} {function.name}({parameters}){result}", function.body)

    def braces(self, head: str, body: Body | None) -> None:
        self.line(f"{head} {{")
        self.indented(body or ())
        self.line("}")

    def indented(self, body: Body) -> None:
        self.depth += 1
        self.statements(body)
        self.depth -= 1

    def statements(self, body: Body) -> None:
        for node in body:
            self.statement(node)

    def statement(self, node: Statement) -> None:
        match node:
            case Declare():
                value = f" = {self.value(node.value)}" if node.value else ""
                self.line(f"{node.variable.type} {self.name(node.variable)}{value};")
            case Assign():
                self.line(f"{self.value(node.target)} = {self.value(node.value)};")
            case Evaluate():
                self.line(f"{self.value(node.value)};")
            case If():
                self.branch(node, "if")
            case Loop():
                hint = f"[[{node.hint}]] " if node.hint else ""
                self.braces(f"{hint}loop {self.name(node.label)}", node.body)
            case Block():
                self.braces(f"block {self.name(node.label)}", node.body)
            case Exit():
                self.line(f"exit {self.name(node.label)};")

    def branch(self, node: If, keyword: str) -> None:
        if node.otherwise and not node.then:
            self.braces(f"{keyword} (!{self.operand(node.condition)})", node.otherwise)
            return
        self.line(f"{keyword} ({self.value(node.condition)}) {{")
        self.indented(node.then)
        match node.otherwise:
            case ():
                self.line("}")
            case (If() as following,):
                self.branch(following, "} else if")
            case _:
                self.braces("} else", node.otherwise)

    def value(self, node: Expression) -> str:
        match node:
            case Name():
                return self.name(node.variable)
            case Constant():
                return _constant(node.type, node.bits)
            case Index():
                return f"{self.operand(node.base)}[{self.value(node.index)}]"
            case Field():
                assert isinstance(node.base.type, Struct)
                return f"{self.operand(node.base)}.{node.base.type.members[node.member].name}"
            case Swizzle():
                return self.swizzle(node)
            case Construct():
                return self.applied(str(node.type), node.arguments)
            case Call():
                return self.applied(node.function.name, node.arguments)
            case Operation() if node.op.name in _INFIX:
                left, right = node.arguments
                return f"{self.operand(left)} {_INFIX[node.op.name]} {self.operand(right)}"
            case Operation():
                return self.applied(node.op.name, node.arguments)
            case Equal():
                return self.applied("all_equal", (node.left, node.right))
            case Conditional():
                arms = f"{self.operand(node.then)} : {self.operand(node.otherwise)}"
                return f"{self.operand(node.condition)} ? {arms}"
            case Sequence():
                return self.sequence(node)

    def operand(self, node: Expression) -> str:
        is_infix = isinstance(node, Operation) and node.op.name in _INFIX
        text = self.value(node)
        return f"({text})" if is_infix or isinstance(node, Conditional) else text

    def applied(self, name: str, arguments: tuple[Expression, ...]) -> str:
        return f"{name}({', '.join([self.value(argument) for argument in arguments])})"

    def swizzle(self, node: Swizzle) -> str:
        base = self.operand(node.base)
        if node.base.type.size == 1:
            return f"{node.type}({self.value(node.base)})"
        if all(isinstance(t, Numeric) and not t.is_matrix for t in (node.type, node.base.type)):
            return f"{base}.{''.join('xyzw'[i] for i in node.components)}"
        return f"{node.type}({base}.{{{', '.join(map(str, node.components))}}})"

    def sequence(self, node: Sequence) -> str:
        outer, self.lines = self.lines, []
        self.statements(node.body)
        self.lines, parts = outer, [line.strip() for line in self.lines]
        value = [self.value(node.value)] if node.value else []
        return f"{{ {' '.join(parts + value)} }}"


def _constant(type: Type, bits: tuple[int, ...]) -> str:
    if isinstance(type, Numeric):
        scalars = [_scalar(type.base, word) for word in bits]
        if type.is_vector and len(set(scalars)) == 1:
            del scalars[1:]
        return scalars[0] if type.is_scalar else f"{type}({', '.join(scalars)})"
    types = [m.type for m in type.members] if isinstance(type, Struct) else []
    if isinstance(type, Array):
        types = [type.element] * (type.length or 0)
    parts, start = [], 0
    for part in types:
        parts.append(_constant(part, bits[start : start + part.size]))
        start += part.size
    return f"{type}({', '.join(parts)})"


def _scalar(base: Base, word: int) -> str:
    kind = KINDS[base]
    if base is Base.BOOL:
        return "true" if word else "false"
    if base.is_float:
        text = str(from_bits(word, kind)[0])  # The shortest digits that round-trip.
    else:
        text = str(bits_signed(word, kind) if base.is_signed else word)
    return text + "u" * (base is Base.UINT) if base in CORE_BASES else f"{base}({text})"
