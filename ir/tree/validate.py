"""Check the rules of the tree IR, so that a pass which breaks them is caught where it does."""

from typing import get_args

from glslc.ir.ops import KINDS
from glslc.ir.qualifiers import Storage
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
    Node,
    Operation,
    Sequence,
    Statement,
    Swizzle,
    Variable,
)
from glslc.ir.tree.walk import children, places_written, root
from glslc.ir.types import BOOL, INT, UINT, Array, Numeric, Reference, Struct, Type

_STATEMENTS = get_args(Statement)
_WRITABLE = (Storage.TEMPORARY, Storage.OUTPUT, Storage.BUFFER, Storage.SHARED)


class InvalidTree(ValueError):
    """The tree breaks a rule. That is the fault of a pass, never of the shader."""


def validate(module: Module) -> None:
    """Check the initialisers, `main` and what they call; for a library, every function."""
    validator, main = _TreeValidator(), module.main
    validator.visible |= set(module.variables)
    validator.statements(module.initialisers)
    validator.pending += [main] if main else module.functions
    checked = set()
    while validator.pending:
        if (function := validator.pending.pop()) not in checked:
            checked.add(function)
            validator.function(function)


def _require(holds: object, node: Node, message: str) -> None:
    if not holds:
        raise InvalidTree(f"{node.location}: {type(node).__name__} {message}")


def _agree(node: Node, what: str, found: Type, wanted: Type) -> None:
    # An array's length may have been settled after it was first used.
    if isinstance(found, Array) and isinstance(wanted, Array) and not (found.size and wanted.size):
        found, wanted = found.element, wanted.element
    if found != wanted:
        _require(False, node, f"has {what} of type {found}, not {wanted}")


class _TreeValidator:
    def __init__(self) -> None:
        self.visible: set[Variable] = set()
        self.declared: list[Variable] = []
        self.labels: list[Label] = []
        self.pending: list[Function] = []

    def function(self, function: Function) -> None:
        own = {function.result, *function.parameters}
        self.visible |= own
        self.labels = [function.label]
        self.scope(function.body or ())
        self.visible -= own

    def scope(self, body: Body) -> None:
        outer = len(self.declared)
        self.statements(body)
        self.visible.difference_update(self.declared[outer:])
        del self.declared[outer:]

    def statements(self, body: Body) -> None:
        if type(body) is not tuple:
            raise InvalidTree(f"a body must be a tuple, not a {type(body).__name__}")
        for node in body:
            if type(node) not in _STATEMENTS:
                raise InvalidTree(f"a {type(node).__name__} stands where a statement must")
            self.statement(node)

    def statement(self, node: Statement) -> None:
        match node:
            case Declare():
                if node.value is not None:
                    _agree(node, "a value", self.value(node.value), node.variable.type)
                if node.variable not in self.visible:
                    self.visible.add(node.variable)
                    self.declared.append(node.variable)
            case Assign():
                target = self.value(node.target)
                _agree(node, "a value", self.value(node.value), target)
                _check_writes(node)
            case Evaluate():
                self.value(node.value)
            case If():
                _agree(node, "a condition", self.value(node.condition), BOOL)
                self.scope(node.then)
                self.scope(node.otherwise)
            case Loop() | Block():
                self.labels.append(node.label)
                self.scope(node.body)
                self.labels.pop()
            case Exit():
                _require(node.label in self.labels, node, f"is not inside '{node.label.name}'")

    def value(self, node: object) -> Type:
        if not isinstance(node, Expression):
            raise InvalidTree(f"a {type(node).__name__} stands where an expression must")
        if isinstance(node, Sequence):
            outer, self.labels = self.labels, []
            self.statements(node.body)
            self.labels = outer
            return self.value(node.value) if node.value else node.type
        for child in children(node):
            self.value(child)
        if isinstance(node, Name) and node.variable.storage is Storage.TEMPORARY:
            _require(node.variable in self.visible, node, f"'{node.variable.name}' is not declared")
        if isinstance(node, Call) and not node.function.builtin:
            self.pending.append(node.function)
        _check_types(node)
        _check_writes(node)
        return node.type


def _check_writes(node: Node) -> None:
    for place in places_written(node):
        variable = root(place)
        _require(variable and variable.storage in _WRITABLE, node, "writes what cannot be written")


def _check_types(node: Expression) -> None:
    match node:
        case Constant():
            _require(len(node.bits) == node.type.size, node, f"does not fill a {node.type}")
            scalars = zip(node.bits, node.type.bases, strict=True)
            fits = all(type(bits) is int and 0 <= bits < 1 << base.width for bits, base in scalars)
            _require(fits, node, "holds something other than the unsigned bits of its scalars")
        case Index():
            whole = node.base.type
            if not isinstance(whole, Array | Numeric):
                raise InvalidTree(f"{node.location}: a {whole} cannot be indexed")
            is_index = node.index.type in (INT, UINT) or isinstance(node.index.type, Reference)
            _require(is_index, node, f"is by a {node.index.type}")
            _agree(node, "a result", node.type, whole.element)
        case Field():
            members = node.base.type.members if isinstance(node.base.type, Struct) else ()
            _require(0 <= node.member < len(members), node, f"is not one of {node.base.type}")
            _agree(node, "a result", node.type, members[node.member].type)
        case Swizzle():
            inside = all(0 <= i < node.base.type.size for i in node.components)
            _require(inside, node, f"reaches outside a {node.base.type}")
            _require(len(node.components) == node.type.size, node, f"does not fill a {node.type}")
        case Construct():
            given = [KINDS[base] for argument in node.arguments for base in argument.type.bases]
            wanted = [KINDS[base] for base in node.type.bases]
            _require(given == wanted, node, f"does not fill a {node.type}")
        case Operation() if node.op.meaning:
            _check_operation(node)
        case Equal():
            _agree(node, "a right side", node.right.type, node.left.type)
            _agree(node, "a result", node.type, BOOL)
        case Conditional():
            _agree(node, "a condition", node.condition.type, BOOL)
            _agree(node, "an arm", node.then.type, node.type)
            _agree(node, "an arm", node.otherwise.type, node.type)
        case Call():
            parameters = node.function.parameters
            _require(len(node.arguments) == len(parameters), node, "has the wrong argument count")
            if not node.function.builtin:
                for argument, parameter in zip(node.arguments, parameters, strict=True):
                    _agree(node, "an argument", argument.type, parameter.type)
                _agree(node, "a result", node.type, node.function.result.type)


def _check_operation(node: Operation) -> None:
    op, types = node.op, [*[argument.type for argument in node.arguments], node.type]
    row = [*(op.operands or ()), op.result]
    fits = len(types) == len(row) and all(t.size in (1, node.type.size) and t.size for t in types)
    if fits:
        *kinds, result = [KINDS[type.bases[0]] for type in types]
        fits = (result, *kinds) in op.signatures()
    if not fits:
        given = ", ".join(map(str, types[:-1]))
        _require(False, node, f"{op.name} cannot make a {node.type} from ({given})")
