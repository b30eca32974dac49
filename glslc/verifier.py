"""The public names of the verifier, which docs/verify.md describes."""

from glslc.tools.verifier import Finding, Reason, Result, verify

__all__ = ["Finding", "Reason", "Result", "verify"]
