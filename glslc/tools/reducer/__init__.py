"""Shrinks a reproducer of `glslc verify`, while the same culprit still changes the result.

`outline` finds the statements and expressions in a list of tokens, `edits` proposes smaller lists,
and `shrinking` keeps each one that `oracle` says still fails.
"""

from glslc.tools.reducer.shrinking import reduce

__all__ = ["reduce"]
