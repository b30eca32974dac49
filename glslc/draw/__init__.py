"""Draws meshes. Python drives the stages, and compute shaders do the work on each primitive.

Those shaders, the *kernels*, are in `frontend/library/drawing`, and our own compiler compiles them.
Start at `Drawable.draw` in `drawing.py`, which runs the rest in this order:

    vertex_processing.py      all that comes before the rasteriser:
        mesh.py               the user's arrays    ─▶ `Vertices`
        assembly.py           indices              ─▶ points, lines, triangles or patches
        vertex_stage.py       both of those        ─▶ `Shaded` primitives
        tessellation.py       `Shaded` patches     ─▶ `Shaded` primitives, with `tessellator.py`
        geometry_stage.py     `Shaded` primitives  ─▶ `Shaded` primitives
    layers.py                 `Shaded` primitives  ─▶ `Layer`s of them, by `gl_Layer`
    setup.py                  a `Layer`            ─▶ `Chunk`s of clipped pieces, by row of tiles
    rasteriser.py             a `Chunk`            ─▶ `Round`s of covered 2×2 quads, by tile
    shading.py                a `Round`            ─▶ the samples of a `Framebuffer`
    resolving.py              several samples      ─▶ pixels

The steps are chained generators, so only a bounded part of a large draw exists at a time.

`state.py` holds the options that the kernels are specialised on, and `kernels.py` compiles and
launches them. The kernel that shades is put together for each program, in `fragment_stage.py`.
A fragment shader that is being debugged goes through `shading_apart.py`.
"""
