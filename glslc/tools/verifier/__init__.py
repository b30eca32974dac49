"""Checks on a user's own shader that optimisation has kept every result, bit for bit.

It is a coverage-guided fuzzer. `search` makes up inputs (`invention`, `steering`, `added_rules`),
runs the unoptimised shader on them (`reference`, `long_runs`) and compares the optimised code
(`comparison`). For a difference, `blame` finds the pass, `explanation` the line, and `reproducer`
saves the case.
"""

from glslc.tools.verifier.entry import verify
from glslc.tools.verifier.reference import Reason
from glslc.tools.verifier.result import Finding, Result

__all__ = ["Finding", "Reason", "Result", "verify"]
