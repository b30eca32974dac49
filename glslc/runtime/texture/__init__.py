"""Textures, samplers, images and atomic counters: from NumPy arrays to what a shader reads."""

from glslc.runtime.texture.binding import Bound, bind_opaque, default_state
from glslc.runtime.texture.invention import invent
from glslc.runtime.texture.objects import Sampler, Texture

__all__ = ["Bound", "Sampler", "Texture", "bind_opaque", "default_state", "invent"]
