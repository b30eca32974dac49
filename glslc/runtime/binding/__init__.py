"""Turns a caller's uniforms, buffers and inputs into the memory that a kernel reads."""
