"""Runs a compiled shader: binds arrays to it, makes machine code and shares it between threads."""
