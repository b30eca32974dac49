"""The fixed functions of a draw, as compute shaders that `glslc.draw` specialises with macros.

    indices ─ assemble.glsl ─▶ primitives ─ tessellate.glsl, strips.glsl ─▶ other primitives
            ─ cull.glsl ─▶ those that may be seen ─ setup.glsl ─▶ pieces
            ─ bin.glsl ─▶ a list for each row of tiles ─ cover.glsl ─▶ queues of quads
            ─ shade.glsl, with the fragment shader inside it ─▶ the framebuffer
            ─ resolve.glsl, if there are several samples ─▶ its images

The other files are included by those. Read `common.glsl` first: it has the structs that they pass
to each other. A name in capitals that no file defines is a macro from the *host*, `glslc.draw`,
which also binds each uniform and block by its name.

Every workgroup is one subgroup, so a value that does not depend on the lane costs one scalar.
"""

from pathlib import Path

FOLDER = Path(__file__).parent
