"""The typed tree IR: GLSL with its names resolved and its shorthands spelled out."""
