"""What a writer looks up in the source, because SSA does not keep it."""

from glslc.ir.source import Location
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.nodes import Module
from glslc.ir.tree.walk import walk

# The extensions whose presence changes what is written.
NONUNIFORM = "GL_EXT_nonuniform_qualifier"
ATTRIBUTES = "GL_EXT_control_flow_attributes"
DEMOTE = "GL_EXT_demote_to_helper_invocation"


def authors_nodes(module: Module) -> list[tree.Node]:
    """Every statement and expression of the source, parents first."""
    bodies = [statement for function in module.functions for statement in function.body or ()]
    return list(walk([*module.initialisers, *bodies]))


def loop_hints(module: Module) -> dict[Location, tree.Hint | None]:
    """What the author's `[[unroll]]` and its like say of the loop at each place."""
    nodes = authors_nodes(module) if ATTRIBUTES in module.extensions else []
    return {each.location: each.hint for each in nodes if isinstance(each, tree.Loop)}
