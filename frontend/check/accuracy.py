"""Give each operation of a checked module its precision, and mark those that are `precise`.

    mediump float m;  highp float h;  precise float p;
    float t = m * 2.0;      // mediump, since a literal has no precision; precise, since p reads t
    p = t + h;              // highp and precise

This is done once, before any pass can fold a `highp` variable away or inline a function. It comes
last in checking because `precise p;` may follow the assignments to `p`.
"""

from collections import defaultdict
from collections.abc import Iterable

from glslc.ir.accuracy import Accuracy
from glslc.ir.builtin_variables import builtin
from glslc.ir.qualifiers import Direction, Precision, Storage
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Body, Call, Equal, Expression, Module, Node, Operation, Variable
from glslc.ir.tree.precision import derived_precision, surest_precision
from glslc.ir.tree.walk import children, places_written, root, walk
from glslc.ir.types import INT, Base, Numeric, Struct, parts


def annotate(module: Module, has_precise: bool) -> None:
    """Fill in the `accuracy` of the module's operations, in place."""
    precisions = _Precisions(module)
    for body in [module.initialisers, *[function.body or () for function in module.functions]]:
        precisions.statements(body)
        if has_precise:
            _mark_precise(body)


def variable_precision(variable: Variable, module: Module) -> Precision:
    """The precision that a variable was declared with, or else the one that GLSL gives it."""
    if variable.qualifiers.precision:
        return variable.qualifiers.precision
    is_limit = variable.builtin and variable.storage is Storage.CONSTANT and variable.type is INT
    if module.es and (is_limit or builtin(variable.name).mediump):
        return Precision.MEDIUM
    return surest_precision(module) or Precision.HIGH


def _set(node: Operation | Call | Equal, accuracy: Accuracy) -> None:
    object.__setattr__(node, "accuracy", accuracy)  # Nobody outside the checker has seen it yet.


class _Precisions:
    """Precision flows up from operands, then down to what has none (ES 3.20, section 4.7.3)."""

    def __init__(self, module: Module) -> None:
        self.module = module
        # The checker's own variables have no name, and take the precision of what they hold.
        self.temporaries: dict[Variable, Precision | None] = {}

    def statements(self, body: Iterable[Node]) -> None:
        for node in body:
            if isinstance(node, tree.Assign):
                self.consume(node.value, self.infer(node.target))
            elif isinstance(node, tree.Declare):
                if not node.variable.name:
                    self.temporaries[node.variable] = self.infer(node.value) if node.value else None
                elif node.value:
                    self.consume(node.value, variable_precision(node.variable, self.module))
            elif isinstance(node, tree.If | tree.Loop | tree.Block | tree.Evaluate):
                self.statements(children(node))
            elif not isinstance(node, tree.Exit):
                self.infer(node)

    def consume(self, node: Expression, precision: Precision | None) -> None:
        if self.infer(node) is None and precision:
            _inherit(node, precision)

    def infer(self, node: Expression) -> Precision | None:
        """Annotate an expression, and return the precision of its value. A bool has none."""
        if type(node) is tree.Constant:
            precision = node.precision
        elif type(node) is tree.Name:
            if node.variable in self.temporaries:
                return self.temporaries[node.variable]
            precision = variable_precision(node.variable, self.module)
        elif type(node) is tree.Sequence:
            self.statements(node.body)
            return self.infer(node.value) if node.value else None
        elif type(node) is Call and not node.function.builtin:
            for parameter, argument in zip(node.function.parameters, node.arguments, strict=True):
                self.consume(argument, variable_precision(parameter, self.module))
                if parameter.direction is not Direction.IN and (output := root(argument)):
                    self.temporaries[output] = variable_precision(parameter, self.module)
            precision = variable_precision(node.function.result, self.module)
        else:
            precision = self.operation(node)
        if isinstance(node.type, Numeric) and node.type.base.width != 32:
            return Precision.HIGH  # A sized type has all its bits, whatever it was made from.
        return None if _is_bool(node) else precision

    def operation(self, node: Expression) -> Precision | None:
        operands: list[Expression] = children(node)  # type: ignore[assignment]
        found = [self.infer(operand) for operand in operands]
        precision = derived_precision(node, found)
        if precision and isinstance(node, Operation | Call | Equal):
            _set(node, Accuracy(precision))
        if precision and None in found:
            for operand, own in zip(operands, found, strict=True):
                if own is None and operand in _data_operands(node):
                    _inherit(operand, precision)
        if type(node) is Call:
            outputs = [root(place) for place in places_written(node)]
            self.temporaries |= {each: precision for each in outputs if each in self.temporaries}
        return precision


def _is_bool(node: Expression) -> bool:
    return isinstance(node.type, Numeric) and node.type.base is Base.BOOL


def _data_operands(node: Node) -> list[Node]:
    """The operands that a value is computed from, leaving out indices and texture coordinates."""
    if isinstance(node, tree.Index):
        return [node.base]
    if isinstance(node, tree.Sequence):
        return [node.value] if node.value else []
    if isinstance(node, Call) and not all(isinstance(a.type, Numeric) for a in node.arguments):
        return []
    return children(node)


def _inherit(value: Expression, precision: Precision) -> None:
    """Give an expression whose operands have no precision that of the operation consuming it."""
    pending: list[Node] = [value]
    for node in pending:
        if isinstance(node, Expression) and not _is_bool(node):
            if isinstance(node, Operation | Call):
                _set(node, Accuracy(precision))
            pending += _data_operands(node)


def _mark_precise(body: Body) -> None:
    """Mark all that contributes to a `precise` variable in one function (GLSL 4.60, section 4.9).

    The bodies of called functions and the conditions of branches do not contribute. A variable
    contributes with every value that the function assigns to it, wherever that happens.
    """
    assigned: dict[Variable | None, list[Node]] = defaultdict(list)
    pending: list[Node] = []
    for node in walk(body):
        value = node.value if isinstance(node, tree.Declare | tree.Assign) else node
        declared = [tree.Name(node.variable)] if isinstance(node, tree.Declare) else []
        for place in declared or places_written(node):
            if value:
                (pending if _is_precise(place) else assigned[root(place)]).append(value)
    for node in pending:
        if isinstance(node, Operation | Call | Equal):
            _set(node, node.accuracy._replace(precise=True))
        if isinstance(node, tree.Name):
            pending += assigned.pop(node.variable, [])
        elif isinstance(node, tree.Conditional):
            pending += [node.then, node.otherwise]
        else:
            pending += children(node) if isinstance(node, Call) else _data_operands(node)


def _is_precise(place: Expression) -> bool:
    """Whether a place lies in, or holds, a variable or a block member that is `precise`."""
    members = [m for type in parts(place.type) if isinstance(type, Struct) for m in type.members]
    while isinstance(place, tree.Index | tree.Field | tree.Swizzle):
        if isinstance(place, tree.Field) and isinstance(place.base.type, Struct):
            members.append(place.base.type.members[place.member])
        place = place.base
    is_variable = isinstance(place, tree.Name) and place.variable.qualifiers.precise
    return is_variable or any(member.qualifiers.precise for member in members)
