"""What a plugin imports. Everything here is kept from release to release; see docs/plugins.md.

from glslc.plugin import rewrite, ssa_pass

@ssa_pass("my-pass", after="simplify")
def my_pass(code, context):
    return rewrite(code, context, visit)
"""

from collections.abc import Callable
from typing import Any

from glslc.ir.ops import Divergence, bits_number
from glslc.ir.ssa.builder import Builder
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.linked import Linked
from glslc.ir.ssa.nodes import Break, Code, If, Loop, Value, delete, ends_in_break, values_in, walk
from glslc.ir.ssa.passes import divergence
from glslc.ir.ssa.rewrite import PLAIN, Sweep, clone, rewrite
from glslc.ir.tree import nodes as tree
from glslc.ir.tree.walk import rebuild, rebuild_all
from glslc.ir.tuples import NamedTuple

__all__ = [
    "PLAIN",
    "Break",
    "Builder",
    "Code",
    "Context",
    "Divergence",
    "If",
    "Linked",
    "Loop",
    "Sweep",
    "Value",
    "analyse_divergence",
    "clone",
    "delete",
    "ends_in_break",
    "link_pass",
    "number",
    "rewrite",
    "rewrite_tree",
    "ssa_pass",
    "tree",
    "tree_pass",
    "values_in",
    "walk",
]


class PluginPass(NamedTuple):
    """A pass, and the place in the pipeline that it asks for."""

    name: str
    function: Callable[[Any, Context], bool]
    on_tree: bool
    before: str | None
    after: str | None
    on_boundary: bool = False  # Whether it takes two linked stages at once.


def ssa_pass(
    name: str, *, before: str | None = None, after: str | None = None
) -> Callable[[Callable[[Code, Context], bool]], PluginPass]:
    """Declare a pass over SSA. By default it is the last of those that repeat until none helps."""
    _check(name, before, after)
    return lambda function: PluginPass(name, function, False, before, after)


def tree_pass(
    name: str, *, before: str | None = None, after: str | None = None
) -> Callable[[Callable[[tree.Module, Context], bool]], PluginPass]:
    """Declare a pass over the tree IR. By default it is the last before lowering."""
    _check(name, before, after)
    return lambda function: PluginPass(name, function, True, before, after)


def link_pass(
    name: str, *, before: str | None = None, after: str | None = None
) -> Callable[[Callable[[Linked, Context], bool]], PluginPass]:
    """Declare a pass over two linked stages. By default it is the last of the `link` phase."""
    _check(name, before, after)
    return lambda function: PluginPass(name, function, False, before, after, on_boundary=True)


def _check(name: object, before: str | None, after: str | None) -> None:
    if not isinstance(name, str) or not name.replace("-", "_").isidentifier():
        raise TypeError('a pass needs a name of letters, digits and hyphens: @ssa_pass("my-pass")')
    if before and after:
        raise TypeError("give `before` or `after`, not both")


def number(value: Value) -> bool | int | float | None:
    """What a constant stands for, or None for any other value. Integers are read as signed."""
    return None if value.bits is None else bits_number(value.bits, value.type)


def analyse_divergence(code: Code, context: Context) -> None:
    """Bring `divergent` up to date on every value and loop, unless `divergence` is disabled."""
    if context.enabled("divergence"):
        divergence.analyse_divergence(code, context)


def rewrite_tree(
    module: tree.Module, visit: Callable[[tree.Node], tree.Node | tree.Body | None]
) -> bool:
    """Offer each node of `main` to `visit`, children first. It returns None or a stand-in.

    A tuple of statements may stand in for a statement. Gives whether anything changed.
    """

    def change(node: tree.Node) -> tree.Node | tree.Body:
        node = rebuild(node, change)
        new = visit(node)
        return node if new is None else new

    main = module.main
    assert main and main.body is not None  # No tree pass runs without one.
    old, main.body = main.body, rebuild_all(main.body, change)
    return main.body != old
