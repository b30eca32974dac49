"""Semantic checking: from the syntax tree to the typed tree IR.

The checker is a set of functions over one `Context`, which is `cx` everywhere. `unit` walks the
top level, `functions` and `statements` what is inside, and `expressions` the leaves. The other
files hold the rules for one kind of construct each.
"""

from glslc.frontend.check.unit import check, check_builtin

__all__ = ["check", "check_builtin"]
