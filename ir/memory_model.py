"""The constants of GL_KHR_memory_scope_semantics. Their values are those of SPIR-V."""

from enum import IntEnum, IntFlag


class Scope(IntEnum):
    """Which invocations an atomic or a barrier concerns."""

    DEVICE = 1
    WORKGROUP = 2
    SUBGROUP = 3
    INVOCATION = 4
    QUEUE_FAMILY = 5


class Semantics(IntFlag):
    """How an atomic or a barrier orders the accesses before and after it."""

    RELAXED = 0
    ACQUIRE = 0x2
    RELEASE = 0x4
    ACQUIRE_RELEASE = 0x8
    MAKE_AVAILABLE = 0x2000
    MAKE_VISIBLE = 0x4000
    VOLATILE = 0x8000


class StorageSemantics(IntFlag):
    """The kinds of memory whose accesses it orders."""

    NONE = 0
    BUFFER = 0x40
    SHARED = 0x100
    IMAGE = 0x800
    OUTPUT = 0x1000
