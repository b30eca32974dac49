"""Checks on a user's own shader that optimisation has kept every result, bit for bit."""

from glslc.tools.verifier.entry import verify
from glslc.tools.verifier.reference import Reason
from glslc.tools.verifier.result import Finding, Result

__all__ = ["Finding", "Reason", "Result", "verify"]
