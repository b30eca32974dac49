"""Algebraic rules as data: their language, the matcher, an evaluator and the built-in rules."""
