"""Textures, samplers, images and atomic counters: from NumPy arrays to what a shader reads."""

from glslc.runtime.texture.binding import BoundResource, bind_opaque
from glslc.runtime.texture.invention import invent
from glslc.runtime.texture.objects import Sampler, Texture

__all__ = ["BoundResource", "Sampler", "Texture", "bind_opaque", "invent"]
