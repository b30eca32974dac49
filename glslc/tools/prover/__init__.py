"""Proves that an algebraic rule keeps every result, or finds values for which it does not.

`proving` takes a rule width by width. It looks for a counterexample among samples, and then tries
three methods of proof: `polynomials`, `exhaustive` and `smt`. Each gives the ops a meaning of its
own, for the one evaluator of rules. `multiplies` states the multiply sequences as rules.
"""

from glslc.tools.prover.proof import Proof
from glslc.tools.prover.proving import prove

__all__ = ["Proof", "prove"]
