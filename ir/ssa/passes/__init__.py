"""Passes over SSA."""
