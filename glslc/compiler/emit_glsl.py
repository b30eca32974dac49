"""`--emit glsl`: what the writer needs to know of the front end's dialects."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from glslc.compiler.compilation import Compilation
from glslc.compiler.for_gpu import OutputLanguage, optimise_for_gpu
from glslc.frontend import library
from glslc.frontend.check import builtins
from glslc.frontend.check.features import ARRAY_VALUES, INTEGER_OPERATORS
from glslc.frontend.syntax.keywords import Terminal, classify
from glslc.ir import versions
from glslc.ir.builtin_variables import ALIASES
from glslc.ir.errors import CompileError
from glslc.ir.ops import Op
from glslc.ir.qualifiers import PRIVATE, Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.types import Base, Struct, parts
from glslc.ir.versions import Language
from glslc.lowering.to_glsl import can_write, global_names, write

# Buffer references bring 64-bit arithmetic into a shader that may not have asked for it.
_ADDRESSES = versions.Availability(
    extensions=f"{versions.explicit_types('int64')} ARB_gpu_shader_int64"
)
_STORABLE = {
    Base.UINT64: _ADDRESSES,  # The types that an extension can bring without their arithmetic.
    Base.FLOAT16: versions.FLOAT16,
    Base.INT16: versions.INT16,
    Base.UINT16: versions.INT16,
    Base.INT8: versions.INT8,
    Base.UINT8: versions.INT8,
}


class _Dialect(NamedTuple):
    language: Language
    interface_names: frozenset[str] = frozenset()

    def __str__(self) -> str:
        return str(self.language)

    @property
    def is_modern(self) -> bool:
        return self.language.has(INTEGER_OPERATORS.availability)

    @property
    def has_array_values(self) -> bool:
        return self.language.has(ARRAY_VALUES.availability)

    def missing_extension(self, base: Base) -> str | None:
        arithmetic = _STORABLE.get(base, versions.ALWAYS)
        return None if self.language.has(arithmetic) else f"GL_{arithmetic.extensions.split()[0]}"

    def is_keyword(self, name: str) -> bool:
        return classify(name, self.language) != Terminal.NAME

    def hides(self, name: str) -> bool:
        return name in self.interface_names

    def overloads(self, name: str) -> Sequence[library.Overload]:
        return library.overloads(name, self.language)

    def spellings(self, op: Op) -> Sequence[library.Overload]:
        return library.spellings(op, self.language)

    def builtin_name(self, name: str) -> str:
        if aliases := [alias for alias, canonical in ALIASES.items() if canonical == name]:
            for each in name, *aliases:
                if any(self.language.has(row.availability) for row in builtins.rows()[each]):
                    return each
        return name


def glsl(shader: Compilation) -> str:
    language = shader.module.language
    if language.has(versions.INTEGERS) and language.version < versions.INTEGERS.desktop:
        message = f"not supported: writing GL_EXT_gpu_shader4 in {language}"
        raise CompileError.at(Location(shader.module.file, 1, 1), message, "use #version 130")
    stage, removed = optimise_for_gpu(shader, _OUTPUT)
    return write(stage.module, stage.code, _dialect(stage.module, removed), removed)


def _dialect(module: Module, removed: Collection[Variable] = ()) -> _Dialect:
    interface = [v for v in module.variables if v.storage not in PRIVATE and v not in removed]
    language = module.language._replace(target_env=None)  # Avoid the keywords of both targets.
    return _Dialect(language, frozenset().union(*map(global_names, interface)))


def _can_forward(producer: Module, consumer: Module) -> bool:
    """Whether the consumer could declare each uniform that only the producer has.

    Never in Vulkan, where the host has said which stages see each descriptor and push constant.
    """
    if producer.vulkan or consumer.vulkan:
        return False
    shared = {v.interface_name for v in consumer.variables if v.storage is Storage.UNIFORM}
    uniforms = [v for v in producer.variables if v.storage is Storage.UNIFORM and not v.builtin]
    names = {name for v in uniforms if v.interface_name not in shared for name in global_names(v)}
    dialect = _dialect(consumer)
    if producer.language.compatibility and not dialect.language.compatibility:
        state = {v.name for v in producer.variables if v.storage is Storage.UNIFORM and v.builtin}
        if state - {"gl_DepthRange"}:  # The rest of OpenGL's state is not in the core profile.
            return False
    types = [t for v in uniforms if v.interface_name not in shared for t in parts(v.type)]
    members = {member.name for each in types if isinstance(each, Struct) for member in each.members}
    is_as_new = (
        producer.version <= consumer.version
        and producer.language.extensions <= consumer.language.extensions
    )
    return not names or (
        is_as_new
        and not any(dialect.hides(name) or dialect.overloads(name) for name in names)
        and not any(map(dialect.is_keyword, names | members))
    )


_OUTPUT = OutputLanguage(
    "GLSL",
    can_write=lambda module: partial(can_write, dialect=_dialect(module)),
    lacks=lambda function: Trait.GENERATED in function.traits,
    can_forward=_can_forward,
)
