"""Blocks as a host program in C sees them: their offsets, a header, and a check of its structs."""
