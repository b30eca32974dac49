"""Checks on a user's own shader that optimisation has kept every result, bit for bit."""

from glslc.verifier.entry import verify
from glslc.verifier.reference import Reason
from glslc.verifier.result import Finding, Result

__all__ = ["Finding", "Reason", "Result", "verify"]
