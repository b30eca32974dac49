"""Scalar SSA with structured control flow."""
