"""From GLSL text to the typed tree IR."""
