"""Draws meshes, with kernels that our own compiler makes from `frontend/library/drawing`.

vertices.py ─ assembly.py ─▶ primitives ─ tessellation.py, geometry_stage.py ─▶ Geometry
            ─ setup.py ─▶ lists of pieces ─ rasteriser.py ─▶ queues of 2×2 quads, one for each tile
            ─ shading.py ─▶ framebuffer.py, whose samples resolving.py averages

`drawing.py` runs these in turn. `state.py` holds the options that the kernels are specialised on,
`kernels.py` compiles and launches them, and `splice.py` pastes the fragment shader into one.
"""
