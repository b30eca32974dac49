"""Passes over the tree IR."""
