"""The options that adapt a shader to its host. `host_interface.py` carries them out."""

from collections.abc import Mapping
from enum import StrEnum

from glslc.ir.stage import Stage
from glslc.ir.tuples import NamedTuple


class Descriptor(StrEnum):
    """A kind of binding, by its word in flags such as `-fubo-binding-base`."""

    IMAGE = "image"
    SAMPLER = "sampler"  # Vulkan's separate `sampler`.
    TEXTURE = "texture"  # With or without its sampler.
    UNIFORM_BLOCK = "ubo"
    STORAGE_BLOCK = "ssbo"


class HostOptions(NamedTuple):
    auto_bindings: bool = False  # Whether to number the resources that have no binding.
    auto_locations: bool = False  # Whether Vulkan's ports may leave theirs to the SPIR-V writer.
    # What is added to the bindings of each kind, in one stage or in any.
    binding_bases: Mapping[tuple[Descriptor, Stage | None], int] = {}
    combine_samplers: bool = False  # Whether each texture brings its own sampler.
    invert_y: bool = False
    nan_clamp: bool = False
