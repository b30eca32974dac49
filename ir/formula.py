"""Specialisation constants that are left open, for the host of a GPU to set.

They exist only in a module that was checked with `open_constants`, to be written as GLSL or SPIR-V.
A writer finds a `Formula` in four places:

- `Module.open_constants` has those that the source declares with `constant_id`, used or not.
- `Module.open_local_size` has one for each axis, if the size of a workgroup is open.
- `Array.formula` is the length of an array. `length` is then only the default, and since types
  compare by that, whatever is keyed on a type must be keyed on `types.formulas(type)` too.
- In SSA, a `load` from a memory whose storage is `SPECIALISED` gives `memory.variable.formula`.
  No pass knows its value. An operand that must be a constant, such as a cluster size, may be one.

Such SSA accesses an array of open length only by its elements. Its paths hold, but not its offsets.
"""

from glslc.ir.records import dataclass
from glslc.ir.source import NOWHERE, Location

# The ops that a formula may have, on `bool`, `int` and `uint`. SPIR-V can do them all before a
# shader runs, with OpSpecConstantOp. `mov` changes only the sign, and `bcsel` is `?:`.
FORMULA_OPS = frozenset([
    "mov", "bcsel", "iadd", "isub", "ineg", "imul", "idiv", "udiv", "irem", "umod",
    "iand", "ior", "ixor", "inot", "ishl", "ishr", "ushr",
    "ieq", "ine", "ilt", "ile", "igt", "ige", "ult", "ule", "ugt", "uge",
])  # fmt: skip


@dataclass(slots=True, eq=False, repr=False)
class Formula:
    """A scalar that the host sets (`identity`), an `op` on other formulas, or else a literal.

    Equal formulas of one source are one object. The size of a workgroup and a declared constant
    may share an `identity`, each with its own default.
    """

    type: str  # The name of a scalar type, as `types.Base` has it.
    bits: int  # Its value if the host sets nothing.
    identity: int | None = None
    op: str = ""
    operands: tuple["Formula", ...] = ()
    name: str = ""  # Of the first `const` that holds it, or as in "gl_WorkGroupSize.x".
    location: Location = NOWHERE

    @property
    def is_literal(self) -> bool:
        return self.identity is None and not self.op


def in_order(formulas: "list[Formula]") -> list[Formula]:
    """These formulas and all that they are made of, each once and after its operands."""
    found: dict[Formula, None] = {}

    def visit(formula: Formula) -> None:
        if formula not in found:
            for operand in formula.operands:
                visit(operand)
            found[formula] = None

    for formula in formulas:
        visit(formula)
    return list(found)
