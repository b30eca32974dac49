"""A triangle rasteriser in array code.

vertices ─ assembly ─▶ triangles ─ clipping ─▶ pieces ─ coverage ─▶ 2×2 quads
         ─ fragments (interpolation) ─▶ the shader ─ framebuffer (depth test) ─▶ pixels
"""
