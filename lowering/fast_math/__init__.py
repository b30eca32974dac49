"""Fast math: applies the inexact rules to a module, once, before any pass has run.

    vec2 q = p * vec2(2.0, 0.0) * 3.0;      =>      vec2 q = vec2(p.x * 6.0, 0.0);

What an inexact rule matches decides the result, so it must not depend on the level, the target or
the checks. Each of those starts from the tree. So this step turns a tree into a tree, and every
pass, engine and tool takes the new one for the source.

Rules match SSA. `relaxer.py` walks each function and works out its floats as SSA values on the
side, with `expander.py`. Where an inexact rule fires, it writes those values back as expressions.
"""

from glslc.ir.records import replace
from glslc.ir.ssa.library import Library
from glslc.ir.ssa.rules.language import Rule
from glslc.ir.tree.nodes import Module
from glslc.lowering.fast_math.expander import Expander
from glslc.lowering.fast_math.relaxer import Relaxer


def relax(module: Module, added: tuple[Rule, ...], library: Library, has_fma: bool) -> Module:
    """A copy of the module after fast math, with the `added` rules that are inexact.

    `has_fma` says if its version of GLSL has `fma`. If not, `--emit glsl` could not write one.
    """
    copies = {function: replace(function) for function in module.functions}
    relaxer = Relaxer(Expander(added, library), copies, has_fma)
    initialisers = relaxer.initialisers(module)
    for function, copy in copies.items():
        copy.body = function.body and relaxer.function(function.body)
    return replace(module, initialisers=initialisers, functions=[*copies.values()], exact=module)
