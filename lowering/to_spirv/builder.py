"""Collects a module's instructions by section, with the capabilities and extensions they need."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from glslc.ir.errors import CompileError
from glslc.ir.source import NOWHERE, Location
from glslc.lowering.to_spirv.encoding import (
    Encoded,
    Instruction,
    Operand,
    Version,
    enumerant,
    integer,
    string,
)
from glslc.lowering.to_spirv.environment import Environment
from glslc.lowering.to_spirv.grammar import EXTENSIONS

OLDEST: Version = (1, 0)
VULKAN_1_1: Version = (1, 3)  # Its SPIR-V brought subgroup operations and `StorageBuffer`.


class Section(IntEnum):
    """The parts of a module after its capabilities, in their order (SPIR-V, section 2.4)."""

    IMPORTS = 0
    ENTRY = 1
    MODES = 2
    SOURCES = 3
    NAMES = 4
    DECORATIONS = 5
    GLOBALS = 6
    FUNCTION = 7
    CODE = 8


class ModuleBuilder:
    """A module that is being written. Instructions may be added to any section at any time.

    An instruction is named as in the specification, without its "Op". Ids are plain ints, and a
    `type` of 0 means that the instruction has none, as those that define types do.
    """

    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.version = environment.version or OLDEST
        self.location = NOWHERE  # The source that is being written, for errors.
        self.sections: list[list[Instruction]] = [[] for _ in Section]
        self.features: dict[str, None] = {}  # Capabilities, and extensions that have none.
        self._bound = 1
        self._unique: dict[tuple[object, ...], int] = {}

    def new_id(self) -> int:
        self._bound += 1
        return self._bound - 1

    def add(self, section: Section, name: str, *operands: Operand) -> None:
        """Add an instruction that has no result."""
        self.sections[section].append(Instruction(name, 0, 0, operands))

    def define(
        self, section: Section, name: str, type: int, *operands: Operand, result: int = 0
    ) -> int:
        """Add an instruction, and return the id of its result."""
        result = result or self.new_id()
        self.sections[section].append(Instruction(name, type, result, operands))
        return result

    def unique(
        self, name: str, type: int, *operands: Operand, section: Section = Section.GLOBALS
    ) -> int:
        """Like `define`, for a type or a constant, which is only ever defined once."""
        key = name, type, *operands
        if key not in self._unique:
            self._unique[key] = self.define(section, name, type, *operands)
        return self._unique[key]

    def name(self, target: int, text: str) -> None:
        self.add(Section.NAMES, "Name", target, string(text))

    def file(self, name: str) -> int:
        """The id of a source file's name."""
        return self.unique("String", 0, string(name), section=Section.SOURCES)

    def decorate(
        self, target: int, decoration: str, *operands: Operand, member: int | None = None
    ) -> None:
        rest = enumerant("Decoration", decoration), *operands
        if member is None:
            self.add(Section.DECORATIONS, "Decorate", target, *rest)
        else:
            self.add(Section.DECORATIONS, "MemberDecorate", target, integer(member), *rest)

    def require(self, *features: str) -> None:
        """Declare capabilities. Each brings its extension, if the version does not have it.

        A name that starts with "SPV_" is an extension by itself, and an empty one is skipped.
        """
        for feature in filter(None, features):
            if feature.startswith("GroupNonUniform"):
                self.require_version(VULKAN_1_1, "a subgroup operation")
                self.features["GroupNonUniform"] = None
            self.features[feature] = None

    def require_version(self, version: Version, subject: str) -> None:
        """Raise the version for `subject`, or refuse it if the user has chosen an older one."""
        if version > self.version and self.environment.version:
            message = "{} needs SPIR-V {}.{}, not {}.{}".format(subject, *version, *self.version)
            newer = "vulkan1.1" if version <= VULKAN_1_1 else "vulkan1.2"
            raise CompileError.at(self.location, message, f"use --target-env={newer} or later")
        self.version = max(self.version, version)

    def require_api(self, subject: str, vulkan: bool) -> None:
        """Refuse `subject` unless the module is for Vulkan or, if `vulkan` is false, for OpenGL."""
        if vulkan != self.environment.vulkan:
            api = "Vulkan" if vulkan else "OpenGL"
            note = f"write SPIR-V for {api} with --target-env={api.lower()}"
            raise CompileError.at(self.location, f"{subject} is only for {api}", note)

    def unsupported(self, subject: str, note: str = "") -> CompileError:
        return CompileError.at(self.location, f"not supported: writing {subject} as SPIR-V", note)

    @contextmanager
    def at(self, location: Location) -> Iterator[None]:
        outer, self.location = self.location, location
        yield
        self.location = outer

    def finish(self) -> Encoded:
        """The module: the capabilities and extensions that it turned out to need, and the rest."""
        head = [
            Instruction("Capability", 0, 0, [enumerant("Capability", feature)])
            for feature in self.features
            if not feature.startswith("SPV_")
        ]
        needed = {
            extension: None
            for extension, (core, features) in EXTENSIONS.items()
            if self.version < core and not self.features.keys().isdisjoint([extension, *features])
        }
        head += [Instruction("Extension", 0, 0, [string(extension)]) for extension in needed]
        rest = [instruction for section in self.sections for instruction in section]
        return Encoded(self.version, self._bound, head + rest)
