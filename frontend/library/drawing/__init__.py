"""The fixed functions of a draw, as compute shaders that `glslc.draw` specialises with macros.

    primitives ─ cull.glsl ─▶ those that may be seen ─ setup.glsl ─▶ pieces
               ─ bin.glsl ─▶ a list for each row of tiles ─ cover.glsl ─▶ queues of quads
               ─ shade.glsl, with the fragment shader inside it ─▶ the framebuffer
               ─ resolve.glsl, if there are several samples ─▶ its images

Every workgroup is one subgroup, so a value that does not depend on the lane costs one scalar.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
