"""Take out of SSA what must not be written, and say in other words what a version lacks."""

from glslc.ir.context import Context
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.nodes import STORE, Code, Value, delete
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.rewrite import rewrite
from glslc.ir.ssa.rules import Rules, parse
from glslc.ir.tree.nodes import Constant, Field, Index, Module, Name, Swizzle, Variable
from glslc.ir.tree.walk import places_written, walk
from glslc.ir.types import Array, Struct
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.paths import Leaf, Paths

# Only a user's rule or plugin can put these into a shader of a version that lacks them.
_PLAINER = [
    "(ishl a #n) -> (imul a (ishl 1 n))",
    "(irem a b) -> (isub a (imul (idiv a b) b))",
    "(inot a) -> (isub -1 a)",
    "(iabs a) -> (bcsel (ilt a 0) (ineg a) a)",
    "(imin a b) -> (bcsel (ilt b a) b a)",
    "(imax a b) -> (bcsel (ilt a b) b a)",
]

Written = set[tuple[Variable, str | int | None]]


def prepare(module: Module, code: Code, dialect: Dialect) -> None:
    """Constants are always folded, since GLSL refuses a constant index that is out of range."""
    context = Context(disabled=frozenset({"value-numbering"}))
    context.rules = Rules([] if dialect.is_modern else map(parse, _PLAINER))
    rewrite(code, context, _keep)
    _drop_unwritten_outputs(module, code)
    remove_dead_code(code, context)


def _keep(builder: Builder, value: Value) -> None:
    return None


def _drop_unwritten_outputs(module: Module, code: Code) -> None:
    """Lowering stores zero in them. On a GPU a write has a meaning, as to `gl_ClipDistance`."""
    paths, written = Paths(), _written(module)
    stores: dict[Leaf, list[Value]] = {}
    for node in code.body:
        if isinstance(node, Value) and node.op is STORE:
            if node.detail.memory.storage is Storage.OUTPUT:
                stores.setdefault(paths.accessed(node).leaf, []).append(node)
    dropped = {
        store: None
        for (variable, selectors, *_), group in stores.items()
        if written.isdisjoint((variable, each) for each in (None, *selectors[:1]))
        and all(store.operands[0].bits == 0 for store in group)
        for store in group
    }
    code.body[:] = [node for node in code.body if node not in dropped]
    delete(code, list(dropped))


def _written(module: Module) -> Written:
    """Each variable that the author writes, with the member or element, or None for any."""
    found: Written = set()
    bodies = [statement for function in module.functions for statement in function.body or ()]
    for node in walk([*module.initialisers, *bodies]):
        for place in places_written(node):
            part: str | int | None = None
            while isinstance(place, Index | Field | Swizzle):
                match place:
                    case Index(base=base, index=Constant(bits=bits)) if isinstance(
                        base.type, Array
                    ):
                        part = bits[0]
                    case Field(base=base, member=member) if isinstance(base.type, Struct):
                        part = base.type.members[member].name
                    case _:
                        part = None
                place = place.base
            if isinstance(place, Name):
                found.add((place.variable, part))
    return found
