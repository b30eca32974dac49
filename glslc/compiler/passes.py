"""The pipeline, as one table. A pass is a function that reports whether it changed anything."""

import sys
from collections.abc import Callable
from enum import StrEnum
from typing import Any

from glslc.ir.ssa.builder import BUILDER_PARTS
from glslc.ir.ssa.context import Context
from glslc.ir.ssa.passes.bind_launch import bind_launch
from glslc.ir.ssa.passes.control_flow import flatten_control_flow
from glslc.ir.ssa.passes.dead_code import remove_dead_code
from glslc.ir.ssa.passes.dead_stores import remove_dead_stores
from glslc.ir.ssa.passes.div_immediate import div_immediate
from glslc.ir.ssa.passes.divergence import analyse_divergence
from glslc.ir.ssa.passes.expand_builtins import expand_builtins, expand_late_builtins
from glslc.ir.ssa.passes.forward_memory import forward_memory
from glslc.ir.ssa.passes.hoist_common import hoist_common
from glslc.ir.ssa.passes.if_condition import propagate_conditions
from glslc.ir.ssa.passes.if_to_select import if_to_select
from glslc.ir.ssa.passes.link_varyings import link_varyings
from glslc.ir.ssa.passes.loop_invariants import hoist_invariants
from glslc.ir.ssa.passes.merge_ifs import merge_ifs
from glslc.ir.ssa.passes.move_varyings import move_varyings
from glslc.ir.ssa.passes.mul_immediate import lower_multiply, mul_immediate
from glslc.ir.ssa.passes.pack_varyings import pack_varyings
from glslc.ir.ssa.passes.promote_memory import promote_memory
from glslc.ir.ssa.passes.simplify import simplify
from glslc.ir.ssa.passes.sink import sink
from glslc.ir.ssa.passes.uniform_subgroups import fold_uniform_subgroups
from glslc.ir.tree.passes.inline import inline
from glslc.ir.tree.passes.lower_indirect import lower_indirect
from glslc.ir.tree.passes.propagate_constants import propagate_constants
from glslc.ir.tree.passes.unroll import unroll
from glslc.ir.tuples import NamedTuple


class Phase(StrEnum):
    TREE = "tree"  # On a Module. All later phases work on SSA.
    EXPAND = "expand"
    OPTIMISE = "optimise"  # Repeated until nothing changes.
    LINK = "link"  # On each boundary between stages. OPTIMISE follows if it makes progress.
    TARGET = "target"  # `stats` and `--emit ssa` show its result.
    PACK = "pack"  # On the copy of the stages that draws. It renames their varyings.
    BIND = "bind"  # From here on, once for each kind of launch.
    KERNEL = "kernel"  # Only for the JIT.


class Pass(NamedTuple):
    name: str
    phase: Phase
    level: int  # The lowest -O that runs it.
    run: Callable[[Any, Context], bool]
    parts: tuple[str, ...] = ()  # Things that it does which can be disabled by themselves.
    required: bool = False
    plugin: str = ""  # Where it is from, if it is not ours. Its result is then always validated.
    waits: bool = False  # It seldom finds work, so it runs only once the others have settled.

    @property
    def summary(self) -> str:
        """The first line of the function's docstring, or else of its file's."""
        text = self.run.__doc__ or getattr(sys.modules.get(self.run.__module__), "__doc__", "")
        return (text or "").strip().partition("\n")[0]


PASSES = (
    Pass("inline", Phase.TREE, 1, inline),
    Pass("propagate-constants", Phase.TREE, 1, propagate_constants),
    Pass("unroll", Phase.TREE, 2, unroll, ("force-unroll", "bounded-unroll")),
    # After unrolling, which exists in part to leave it nothing to do.
    Pass("lower-indirect", Phase.TREE, 0, lower_indirect),
    Pass("expand-builtins", Phase.EXPAND, 0, expand_builtins),
    Pass("simplify", Phase.OPTIMISE, 1, simplify, BUILDER_PARTS),
    Pass("dead-code", Phase.OPTIMISE, 1, remove_dead_code),
    Pass("control-flow", Phase.OPTIMISE, 1, flatten_control_flow),
    # Before if-to-select, which would take away the arms that it works in.
    Pass("if-condition", Phase.OPTIMISE, 2, propagate_conditions),
    Pass("uniform-subgroups", Phase.OPTIMISE, 2, fold_uniform_subgroups),
    Pass("loop-invariants", Phase.OPTIMISE, 2, hoist_invariants),
    Pass("if-to-select", Phase.OPTIMISE, 1, if_to_select),
    Pass("merge-ifs", Phase.OPTIMISE, 2, merge_ifs, waits=True),
    Pass("hoist-common", Phase.OPTIMISE, 2, hoist_common, waits=True),
    Pass("forward-memory", Phase.OPTIMISE, 2, forward_memory, waits=True),
    # After forward-memory, which removes the loads that would keep a store alive.
    Pass("dead-stores", Phase.OPTIMISE, 2, remove_dead_stores, waits=True),
    Pass("promote-memory", Phase.OPTIMISE, 2, promote_memory, waits=True),
    Pass("link-varyings", Phase.LINK, 2, link_varyings, ("forward-uniforms",)),
    Pass("move-varyings", Phase.LINK, 2, move_varyings),
    # Before mul-immediate, since a remainder needs a multiply.
    Pass("div-immediate", Phase.TARGET, 2, div_immediate),
    # Late, because the other passes understand a multiply better than its expansions.
    Pass("mul-immediate", Phase.TARGET, 2, mul_immediate),
    Pass("lower-multiply", Phase.TARGET, 0, lower_multiply),
    Pass("divergence", Phase.TARGET, 0, analyse_divergence),
    # After divergence, since it leaves uniform values where they are.
    Pass("sink", Phase.TARGET, 2, sink),
    Pass("pack-varyings", Phase.PACK, 2, pack_varyings),
    Pass("bind-launch", Phase.BIND, 0, bind_launch, required=True),
    Pass("expand-late-builtins", Phase.KERNEL, 0, expand_late_builtins, required=True),
    Pass("dead-code", Phase.KERNEL, 1, remove_dead_code),
    Pass("loop-invariants", Phase.KERNEL, 2, hoist_invariants),
    Pass("divergence", Phase.KERNEL, 0, analyse_divergence),
)
