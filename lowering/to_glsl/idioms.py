"""Group what GLSL can say in one piece: `for` loops, `==` on vectors and arithmetic on matrices."""

from glslc.ir import ops
from glslc.ir.accuracy import RANKS
from glslc.ir.ops import BOOL, CONST, PHI
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.nodes import If, Loop, Value
from glslc.ir.types import Opaque
from glslc.lowering.for_gpu.plan import Pack, Repeat, Scalars, interpolates
from glslc.lowering.for_gpu.regroup import Grouper, columns_of
from glslc.lowering.to_glsl.operations import ARITHMETIC, SIGNS, Speller, sign_of, works_on_matrices
from glslc.lowering.to_glsl.swizzles import runs

LONG_NAME = 12


class IdiomGrouper(Grouper):
    """`has_precision` says whether precision qualifiers matter."""

    def __init__(self, speller: Speller, has_precision: bool) -> None:
        super().__init__(speller.try_to_spell)
        self.has_precision = has_precision

    def is_read_in_place(self, value: Value) -> bool:
        """The author's copy is kept if it is more precise, or saves repeating a long name."""
        if not super().is_read_in_place(value):
            return False
        leaf, copy = self.plan.paths.accessed(value).leaf, self.plan.paths.origin(value)
        if not copy or isinstance(leaf.type, Opaque) or any(map(interpolates, value.users)):
            return True
        if self.has_precision and RANKS[copy.leaf.precision] > (RANKS[leaf.precision] or 2):
            return False
        variable, name = copy.leaf.variable, leaf.spell(leaf.variable.name, iter(()))
        is_plain = variable.storage is Storage.TEMPORARY and not copy.leaf.selectors
        return not (is_plain and len(name) > max(LONG_NAME, 2 * len(variable.name)))

    def packs(self, run: Scalars) -> list[Pack]:
        head = run[0]
        if len(run) == 1 and len(tests := _equalities(head)) > 1:
            return [self.plan.add(Pack(columns_of(tests), values=run, head=head, function="=="))]
        if len(run) >= 4 and works_on_matrices(head, columns := columns_of(run)):
            for column in columns:
                _, type, components, _ = runs(column, self.plan.source)[0]
                if type.is_matrix and components == list(range(type.size)) == list(range(len(run))):
                    return [self.plan.add(Pack(columns, values=run, head=head, type=type))]
        return super().packs(run)

    def loop(self, node: Loop, apart: Value | None = None) -> Repeat:
        counter = None
        if test := _test_of(node):
            _carry_exits(node, test)
            counter = self.counter(node, test)
        repeat = super().loop(node, counter)
        if counter:
            repeat.arguments, repeat.step = [counter.operands[:1]], counter.operands[1]
            repeat.counter = self.plan.add(Pack(values=[counter], head=counter))
        return repeat

    def counter(self, loop: Loop, test: If) -> Value | None:
        """A phi that the test looks at, and that moves by a constant, a uniform or an input."""
        operands = test.condition.operands
        for phi in [*operands, *[inner for each in operands for inner in each.operands]]:
            step = phi.operands[1] if phi.op is PHI and phi in loop.phis else phi
            if step.type is BOOL or step.op.name not in ARITHMETIC or len(step.operands) < 2:
                continue
            start, stride = step.operands
            path = self.plan.paths.origin(phi)
            has_sign = SIGNS.get(step.op.name) in (None, path and sign_of(path.leaf.type.base))
            if start is phi and has_sign and (stride.op is CONST or self.is_read_in_place(stride)):
                return phi
        return None


def _equalities(value: Value) -> Scalars:
    """The comparisons of components that one `==` between vectors was lowered to."""
    tests: Scalars = []
    rest = value
    while rest.op is ops.IAND and rest.location == value.location and len(tests) < 3:
        tests.append(rest.operands[1])
        rest = rest.operands[0]
    tests.append(rest)
    if any(test.op not in (ops.FEQ, ops.IEQ) or test.location != value.location for test in tests):
        return []
    return tests[::-1] if len({test.operands[0].type for test in tests}) == 1 else []


def _test_of(loop: Loop) -> If | None:
    """The `if` that may leave the loop before anything else has been decided."""
    test = next((n for n in loop.body if not isinstance(n, Value) or n.has_effect), None)
    if isinstance(test, If) and test.then + test.otherwise == loop.breaks[:1] != []:
        return test
    return None


def _carry_exits(loop: Loop, test: If) -> None:
    """Give each result its variable before the loop, so that a failed test assigns nothing."""
    inside = {*loop.phis, *loop.body[: loop.body.index(test)]}
    for exit in loop.exits:
        if exit.operands[0] not in inside:
            phi = Value(PHI, exit.type, (), None, loop.location)
            phi.set_operands([exit.operands[0], phi])
            phi.origin = exit.origin
            exit.set_operands([phi, *exit.operands[1:]])
            loop.phis.append(phi)
