"""How the runtime describes a texture to the library's code: the one place that both sides read.

What code is specialised on goes into a *state* word. The rest, such as sizes, is in a *descriptor*
that the code loads from.
"""

from enum import Enum, IntEnum, IntFlag


class Encoding(IntEnum):
    UNORM = 0
    SNORM = 1
    FLOAT = 2
    UINT = 3
    SINT = 4


class Narrowing(IntEnum):
    """What a store does to a value when an image's format is narrower than its 32-bit array."""

    KEEP = 0
    UNORM_RANGE = 1
    SNORM_RANGE = 2
    HALF_RANGE = 3
    BYTE_RANGE = 4
    SHORT_RANGE = 5
    RGB10_A2 = 6
    R11F_G11F_B10F = 7


class Filter(IntEnum):
    NEAREST = 0
    LINEAR = 1
    NONE = 2  # Only between levels.


class Wrap(IntEnum):
    REPEAT = 0
    MIRRORED_REPEAT = 1
    CLAMP_TO_EDGE = 2
    CLAMP_TO_BORDER = 3
    MIRROR_CLAMP_TO_EDGE = 4


class DepthMode(IntEnum):
    """The channels in which `shadow2D` and its relatives give their result, with a bit for each."""

    RED = 0b0001
    LUMINANCE = 0b0111
    ALPHA = 0b1000
    INTENSITY = 0b1111


class Compare(IntEnum):
    """One bit for each way in which the reference can relate to the texel and pass."""

    NEVER = 0
    LESS = 1
    EQUAL = 2
    LESS_EQUAL = 3
    GREATER = 4
    NOT_EQUAL = 5
    GREATER_EQUAL = 6
    ALWAYS = 7


class StateField(Enum):
    """The fields of a state word, by first bit and width. The low half is the texture's own."""

    CHANNELS = 0, 3
    CHANNEL_BYTES = 3, 3
    ENCODING = 6, 3
    HAS_LEVELS = 9, 1
    POWER_OF_TWO = 10, 1
    NARROWING = 11, 3
    IS_SRGB = 14, 1
    MIN_FILTER = 16, 1
    MAG_FILTER = 17, 1
    MIP_FILTER = 18, 2
    WRAP_S = 20, 3
    WRAP_T = 23, 3
    WRAP_R = 26, 3
    COMPARE = 29, 3

    def __init__(self, shift: int, width: int) -> None:
        self.shift, self.mask = shift, (1 << width) - 1

    def holding(self, value: int) -> int:
        return value << self.shift


class DescriptorWord(IntEnum):
    """The words of a descriptor. A level's texels run along x, then y, z and the layers.

    Reproducers store descriptors, so no word may move. One that an older file lacks reads as zero.
    """

    WIDTH = 0
    HEIGHT = 1
    DEPTH = 2  # Or, if it is multisampled, how many samples lie together in each texel.
    LAYERS = 3
    LEVELS = 4
    MIN_LOD = 5
    MAX_LOD = 6
    LOD_BIAS = 7
    FLOAT_BORDER = 8
    INTEGER_BORDER = 12
    LEVEL_STARTS = 16  # In texels, for each level.
    DEPTH_MODE = 47  # The bits in which it differs from LUMINANCE, so that zero is the default.
    SRGB_TABLE = 48  # Only if it is sRGB: for each byte, its linear value on a scale of 255.


class ShapeFlag(IntFlag):
    """What a GLSL type says of its texture. The two low bits count the axes of one layer."""

    ARRAYED = 4
    CUBE = 8
    RECTANGLE = 16
    SHADOW = 32


AXES = {"1D": 1, "Buffer": 1, "2D": 2, "2DRect": 2, "2DMS": 2, "Cube": 2, "3D": 3}
MAX_TEXELS = 1 << 27  # So that the offset of any byte fits an int.


def macros() -> dict[str, str]:
    """The names above as GLSL. A field of the state word expands to its shift and its mask."""
    numbers: list[IntEnum] = [*Encoding, *Narrowing, *Filter, *Wrap, *DepthMode, *DescriptorWord]
    return {
        **{number.name: str(number.value) for number in numbers},
        **{field.name: f"{field.shift}, {field.mask}" for field in StateField},
        **{str(flag.name): str(flag.value) for flag in ShapeFlag},
    }
