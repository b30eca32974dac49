"""Give each pack its type, its precision and its spelling.

    highp float k = 43758.5;  y = k * m;      =>      highp float t1 = m;  y = 43758.5 * t1;

In GLSL ES an operation is as precise as its most precise operand, and a literal has no precision.
Where the operands that optimisation left give less than the value's accuracy asks for, one of them
is copied to a more precise variable.
"""

from glslc.ir import ops
from glslc.ir.accuracy import RANKS, highest, lowest
from glslc.ir.ops import CALL, LOAD, OPS, PHI, STORE
from glslc.ir.qualifiers import Direction, Precision, Storage
from glslc.ir.ssa.nodes import User, Value
from glslc.ir.tree.nodes import Module
from glslc.ir.tree.precision import surest_precision
from glslc.ir.tree.traits import Trait
from glslc.ir.types import BOOL, INT, Base, Numeric, Opaque, numeric
from glslc.lowering.for_gpu.paths import Leaf
from glslc.lowering.for_gpu.plan import (
    Branch,
    Copies,
    Form,
    Pack,
    Plan,
    PlannedBlock,
    Repeat,
    Scalars,
    interpolates,
)
from glslc.lowering.for_gpu.regroup import is_elementwise
from glslc.lowering.to_glsl.operations import Speller, base_of, sign_of, spell_for_matrix


def infer_types(plan: Plan, speller: Speller, module: Module) -> None:
    _Inference(plan, speller, module).block(plan.body)


class _Inference:
    def __init__(self, plan: Plan, speller: Speller, module: Module) -> None:
        self.plan = plan
        self.speller = speller
        self.builtin_precision = surest_precision(module)

    def block(self, block: PlannedBlock) -> None:
        statements, block.statements = block.statements, []
        for statement in statements:
            match statement:
                case Pack():
                    self.instruction(statement, block)
                case Branch():
                    self.block(statement.arms[0])
                    self.block(statement.arms[1])
                    for phi in statement.phis:
                        self.phi(phi, slice(None))
                case Repeat():
                    counters = [statement.counter] if statement.counter else []
                    for phi in statement.entry.targets + counters:
                        self.phi(phi, slice(1))
                    self.block(statement.body)
                    for phi in statement.exits:
                        self.phi(phi, slice(None))
                case Copies() if statement.targets and statement.targets[0].head.op is STORE:
                    for target in statement.targets:
                        target.type = _shape(self.plan.paths.accessed(target.head).leaf, target)
            block.statements.append(statement)

    def phi(self, pack: Pack, known: slice) -> None:
        sources = [source for phi in pack.values for source in phi.operands[known]]
        pack.type = numeric(base_of(pack.head.type, self.sign(sources)), min(len(pack.values), 4))
        self.name(pack, self.precision(sources))
        if pack.origin:
            pack.type = _shape(pack.origin, pack)

    def instruction(self, pack: Pack, block: PlannedBlock) -> None:
        head = pack.head
        operands = [value for argument in pack.arguments for value in argument]
        precision = self.precision(operands[len(pack.values) * (head.op is ops.BCSEL) :])
        if head.memory:
            precision = self.access(pack)
        elif head.op is CALL and not is_elementwise(head):
            self.call(pack)
            if pack.parameters and isinstance(pack.parameters[0], Opaque):
                precision = self.precision(operands[:1])
        elif head.op is ops.DISCARD_IF:
            pack.parameters = [BOOL]
        elif pack.function == "==":
            type = numeric(base_of(operands[0].type, self.sign(operands)), len(operands) // 2)
            pack.parameters, pack.result = [type, type], BOOL
        elif pack.type.is_matrix:
            pack.function, pack.parameters, pack.result = spell_for_matrix(pack)
        else:
            origin = self.plan.paths.origin(head)
            sign = self.sign(operands) or (sign_of(origin.leaf.type.base) if origin else None)
            spelling = self.speller.spell(head, pack.arguments, sign)
            pack.function, pack.parameters, pack.result = spelling
        wanted = highest(each.accuracy.precision for each in (head, *pack.values))
        wanted = wanted if self.builtin_precision else None
        if self.builtin_precision and self.is_highp(pack.function):
            precision = self.builtin_precision
        elif precision and RANKS[precision] < RANKS[wanted] and (copy := self.widen(pack, wanted)):
            block.statements.append(copy)
            precision = wanted
        pack.type = pack.result if pack.picks is None else _vector(pack.result, len(pack.picks))
        self.name(pack, precision)
        for output in pack.outputs:
            self.name(output, precision)
        if any(map(self.loses_precise, pack.values)):
            pack.needs_precise = pack.is_pinned = True

    def is_highp(self, function: str) -> bool:
        return any(Trait.HIGHP in each.traits for each in self.speller.dialect.overloads(function))

    def loses_precise(self, value: Value) -> bool:
        """Whether a `precise` float would reach no `precise` variable without one of its own."""
        if not value.accuracy.precise or not value.type.is_float or not value.users:
            return False
        users = [user for user in value.users if isinstance(user, Value)]
        if any(user.accuracy.precise and user.type.is_float for user in users):
            return False
        holders = [each.origin[0] for each in (value, *users) if each.origin]
        holders += [user.memory.variable for user in users if user.memory and user.memory.variable]
        return not any(variable.qualifiers.precise for variable in holders)

    def widen(self, pack: Pack, precision: Precision | None) -> Pack | None:
        """Make an operation read one operand from a more precise copy, and return the copy.

        Comparisons and indices are left alone, since GLSL ES 1.00 restricts their form.
        """
        bases = (
            {Base.FLOAT, Base.INT, Base.UINT} if self.speller.dialect.is_modern else {Base.FLOAT}
        )
        types = [type for type in pack.parameters if isinstance(type, Numeric)]
        is_arithmetic = pack.head.op.meaning or pack.head.op is CALL
        if not is_arithmetic or len(types) < len(pack.parameters) or pack.result.base not in bases:
            return None
        for position, (values, type) in enumerate(zip(pack.arguments, types, strict=True)):
            if type.base in bases and self.precision(values):
                copies = [Value(OPS["mov"], each.type, [each]) for each in values[: type.size]]
                pack.arguments[position] = copies
                copy = Pack([values], values=copies, head=copies[0], type=type, result=type)
                copy.parameters, copy.precision, copy.is_pinned = [type], precision, True
                return self.plan.add(copy)
        return None

    def access(self, pack: Pack) -> Precision | None:
        head = pack.head
        if head.op is ops.CLEAR:
            return None
        leaf = self.plan.paths.accessed(head).leaf
        indices, data = pack.arguments[: len(head.access.subscripts)], []
        users = [user for value in pack.values for user in value.users]
        if leaf.variable.storage is Storage.INPUT and any(map(interpolates, users)):
            pack.form = Form.REPEATED
        if isinstance(leaf.type, Opaque):
            pack.form = Form.REPEATED
        elif head.op is ops.ARRAY_LENGTH:
            pack.arguments, pack.result = indices, INT
        else:
            pack.result = _shape(leaf, pack)
            data = [pack.result] * (len(pack.arguments) - len(indices))
            if head.op not in (LOAD, STORE):
                pack.function = self.speller.dialect.spellings(head.op)[0].name
        pack.parameters = [*[numeric(self.sign(each) or Base.INT) for each in indices], *data]
        if leaf.variable.is_referent:
            pack.parameters[0] = numeric(Base.UINT64)
        return leaf.precision or self.builtin_precision

    def call(self, pack: Pack) -> None:
        function = pack.head.callee.function
        pack.function = function.name
        pack.parameters = [p.type for p in function.parameters if p.direction is Direction.IN]
        if isinstance(function.result.type, Numeric):
            pack.result = function.result.type
        outputs = [p.type for p in function.parameters if p.direction is not Direction.IN]
        for output, type in zip(pack.outputs, outputs, strict=True):
            assert isinstance(type, Numeric)
            output.type = type

    def name(self, pack: Pack, precision: Precision | None) -> None:
        """Give a pack the sign and precision of the author's variable, if just one held it."""
        pack.precision = precision = precision if self.builtin_precision else None
        paths = [self.plan.paths.origin(value) for value in pack.values if value.users]
        leaves = {path.leaf if path else None for path in paths}
        leaf = leaves.pop() if len(leaves) == 1 else None
        if precision:
            users = [user for value in pack.values for user in value.users]
            pack.needed = lowest([precision, highest(map(self.copied_at, users))])
            if any(value.merged for value in pack.values):
                pack.needed = precision  # Some users never read it through the author's variable.
        if leaf and isinstance(leaf.type, Numeric):
            pack.origin, pack.precision = leaf, highest([leaf.precision or precision, pack.needed])
            pack.type = pack.type.with_base(leaf.type.base)
            differs = precision not in (None, pack.precision)
            pack.is_pinned = leaf.variable.qualifiers.precise or differs

    def copied_at(self, user: User) -> Precision | None:
        """The precision of the variable that a store or a phi copies its operand into."""
        if isinstance(user, Value) and user.op is STORE:
            return self.plan.paths.accessed(user).leaf.precision
        if isinstance(user, Value) and user.op is PHI:
            return path.leaf.precision if (path := self.plan.paths.origin(user)) else None
        return None

    def sign(self, values: Scalars) -> Base | None:
        bases = filter(None, map(self.plan.base, values))
        return next(filter(None, map(sign_of, bases)), None)

    def precision(self, values: Scalars) -> Precision | None:
        return highest(map(self.precision_of, values))

    def precision_of(self, value: Value) -> Precision | None:
        holder, type, _ = self.plan.source(value)
        if not isinstance(holder, Pack | Leaf) or type.base is Base.BOOL:
            return None
        return holder.precision or (self.builtin_precision if isinstance(holder, Leaf) else None)


def _vector(type: Numeric, size: int) -> Numeric:
    return numeric(type.base, size)


def _shape(leaf: Leaf, pack: Pack) -> Numeric:
    """The type of a pack that lies in this leaf. Four scalars of a mat2 are the whole matrix."""
    assert isinstance(leaf.type, Numeric)
    return leaf.type if len(pack.values) == leaf.type.size else _vector(leaf.type, len(pack.values))
