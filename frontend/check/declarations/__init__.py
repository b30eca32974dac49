"""Checks declarations of variables, blocks, structs and functions, and their qualifiers."""
