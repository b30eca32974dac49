"""What runs a compiled shader: binding arrays to it, the JIT, threads and the rasteriser."""
