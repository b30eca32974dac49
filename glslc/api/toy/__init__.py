"""Shadertoy projects: several tabs of code, whose channels read textures and one another.

`export.py` and `folder.py` each read a project into the description in `tabs.py`. `media.py` finds
its textures, and `player.py` compiles the tabs and runs them frame by frame.
"""

from glslc.api.toy.player import Shadertoy, load_shadertoy

__all__ = ["Shadertoy", "load_shadertoy"]
