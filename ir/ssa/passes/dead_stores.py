"""Remove a store that a later one overwrites before anything can read it.

    store @v[%i], %a; store @v[%i], %b      =>      store @v[%i], %b

Each block is read backwards, with the cells that are sure to be stored again. A load that may
overlap a cell takes it off that list, and so does a fence, after which others may look.
"""

from glslc.ir.ops import LOAD, STORE
from glslc.ir.ssa.cells import MAX_CELLS, Cell, disturbs, is_plain_access
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.nodes import Block, Code, If, Loop, Value, delete


def remove_dead_stores(code: Code, context: Context) -> bool:
    dead: dict[Value, None] = {}

    def visit(block: Block, doomed: list[Cell]) -> list[Cell]:
        """Takes the cells whose values do not matter after a block, and gives those before it."""
        count = len(dead)
        for node in reversed(block):
            if type(node) is Value:
                if node.op is STORE and is_plain_access(node):
                    if (cell := Cell.of(node)) in doomed:
                        dead[node] = None
                    else:
                        doomed = [cell, *doomed[: MAX_CELLS - 1]]
                elif doomed and not node.op.meaning:
                    doomed = [cell for cell in doomed if not _may_see(node, cell)]
            elif type(node) is If:
                then, otherwise = visit(node.then, doomed), visit(node.otherwise, doomed)
                doomed = [cell for cell in then if cell in otherwise]
            else:  # A loop or a `break`.
                doomed = []
                if type(node) is Loop:
                    visit(node.body, [])
        if len(dead) > count:
            block[:] = [node for node in block if node not in dead]
        return doomed

    visit(code.body, [])
    delete(code, list(dead))
    return bool(dead)


def _may_see(value: Value, cell: Cell) -> bool:
    if value.op is LOAD:
        return cell.memory.may_change(value.access.memory) and cell.may_overlap(Cell.of(value))
    return value.has_effect and disturbs(value, cell)
