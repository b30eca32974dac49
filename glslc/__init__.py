"""An optimising GLSL compiler that runs shaders on the CPU."""
