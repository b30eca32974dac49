"""Translations between representations: tree to SSA, SSA to LLVM IR, SSA to GLSL."""
