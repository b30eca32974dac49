"""Semantic checking: from the syntax tree to the typed tree IR.

The checker is a set of functions over one `Analysis`, which is `cx` everywhere. `unit` walks the
top level, `functions` and `statements` what is inside, and `expressions` the leaves. The other
files hold the rules for one kind of construct each.
"""

from glslc.frontend.check.unit import BUILTIN_FUNCTIONS, check

__all__ = ["BUILTIN_FUNCTIONS", "check"]
