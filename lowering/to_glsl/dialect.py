"""What the writer needs to know about the version of GLSL that it writes."""

from collections.abc import Sequence
from typing import Protocol

from glslc.ir.ops import Op
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Base, Type


class Signature(Protocol):
    """One overload of a built-in function."""

    @property
    def name(self) -> str: ...

    @property
    def types(self) -> tuple[Type, ...]: ...

    @property
    def result(self) -> Type: ...

    @property
    def traits(self) -> frozenset[Trait]: ...


class Dialect(Protocol):
    """A version with its profile, stage and extensions, as one shader sees it. `str` names it."""

    @property
    def is_modern(self) -> bool:
        """Whether it has `in`, `out`, `uint` and the operators on bits."""

    @property
    def has_array_values(self) -> bool:
        """Whether an array can be constructed, and so be a constant."""

    def missing_extension(self, base: Base) -> str | None:
        """The extension that would allow variables and arithmetic of a type, if it lacks them."""

    def is_keyword(self, name: str) -> bool:
        """Whether the word is a keyword or is reserved, so that nothing can have it as a name."""

    def hides(self, name: str) -> bool:
        """Whether the shader's interface has this name, which hides any built-in function of it."""

    def overloads(self, name: str) -> Sequence[Signature]:
        """The built-in functions of this name."""

    def spellings(self, op: Op) -> Sequence[Signature]:
        """The built-in functions whose whole body is this op."""

    def builtin_name(self, name: str) -> str:
        """The spelling of a built-in variable: `gl_FragDepth` may be `gl_FragDepthEXT`."""
