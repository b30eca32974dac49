"""Everything that comes before `main`: the version, the types and the global variables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from glslc.ir.builtin_variables import is_reserved
from glslc.ir.errors import CompileError
from glslc.ir.layout import Layout, lay_out_block
from glslc.ir.qualifiers import BLOCK_WIDE, PRIVATE, Precision, Qualifiers, Sampling, Storage
from glslc.ir.records import replace
from glslc.ir.ssa.memory import Memory
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Module, Variable
from glslc.ir.tree.reports import REPORTING
from glslc.ir.types import (
    Array,
    Base,
    Member,
    Numeric,
    Reference,
    Struct,
    Type,
    formulas,
    innermost,
    numeric,
    parts,
    precision_key,
)
from glslc.lowering.for_gpu.paths import items_of
from glslc.lowering.for_gpu.source import DEMOTE
from glslc.lowering.to_glsl import syntax
from glslc.lowering.to_glsl.dialect import Dialect
from glslc.lowering.to_glsl.formulas import Formulas
from glslc.lowering.to_glsl.literals import literals
from glslc.lowering.to_glsl.names import Names

INDENT = "    "
_ALWAYS_NEEDED = (
    "main",
    "isnan",
    "uintBitsToFloat",
    "intBitsToFloat",
    "packDouble2x32",
    "unpackFloat2x16",
)
_SPENT = (  # Extensions that the output no longer uses, and that a driver may not know.
    *REPORTING,
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
)


class Wrapper(NamedTuple):
    """A function that only calls a built-in. `variables` are the globals that its body names."""

    builtin: str
    result: str
    parameters: str
    body: str
    variables: tuple[Variable, ...]


class Declarations:
    """Declares the global `variables`. `functions` are the built-ins that `main` calls."""

    def __init__(
        self,
        module: Module,
        dialect: Dialect,
        variables: Sequence[Variable],
        memories: Sequence[Memory],
        functions: Iterable[str],
    ) -> None:
        self.module = module
        self.dialect = dialect
        self.variables = [each for each in variables if each.storage not in PRIVATE]
        self.referents = [each for each in variables if each.is_referent]
        held = [*variables, *[memory.variable for memory in memories if memory.variable]]
        types = [part for each in held for part in parts(each.type) if isinstance(part, Reference)]
        self.references = sorted({each.name for each in self.referents} | set(map(str, types)))
        self.defaults = _predeclared(module) | module.precisions
        self.structs: dict[Struct, str] = {}
        for variable in self.variables:
            self._check_names(variable)
            self._add_structs(variable.type, is_private=False)
        own = [name for variable in self.variables for name in global_names(variable)]
        self.names = Names([*_ALWAYS_NEEDED, *functions, *own], dialect.is_keyword)
        self.wrappers: dict[Wrapper, str] = {}
        self.tables: dict[Variable, str] = {}
        used = [*module.open_constants, *module.open_local_size]
        for each in held:
            is_written = each.storage is not Storage.CONSTANT
            used += filter(None, (each.formula, *formulas(each.type)) if is_written else ())
        self.formulas = Formulas(used, dialect, self._claim)
        for memory in memories:
            if memory.variable and memory.storage in PRIVATE:
                self._add_structs(memory.variable.type, is_private=True)
            if memory.variable and memory.storage is Storage.CONSTANT:
                self.tables[memory.variable] = self._claim(memory.name)

    def _claim(self, wish: str) -> str:
        return self.names.claim_global(wish, lambda name: bool(self.dialect.overloads(name)))

    def _check_names(self, variable: Variable) -> None:
        """A file of an older version, linked with this one, may use its keywords as names."""
        structs = [each for each in parts(variable.type) if isinstance(each, Struct)]
        members = {member.name for struct in structs for member in struct.members}
        for name in sorted(filter(self.dialect.is_keyword, global_names(variable) | members)):
            message = f"not supported: writing the name '{name}' in {self.dialect}"
            raise CompileError.at(variable.location, message, "it is a keyword there: rename it")

    def _add_structs(self, type: Type, is_private: bool) -> None:
        """Name the structs in a type. Interface structs keep theirs, to match the other stage."""
        struct = innermost(type)
        if isinstance(struct, Struct) and struct not in self.structs:
            for member in struct.members:
                self._add_structs(member.type, is_private)
            if struct.is_block or is_reserved(struct.name):
                return
            if is_private or struct.name:
                self.structs[struct] = self._claim(struct.name) if is_private else struct.name

    def name_of_wrapper(self, wrapper: Wrapper) -> str:
        if wrapper not in self.wrappers:
            self.wrappers[wrapper] = self._claim(wrapper.builtin)
        return self.wrappers[wrapper]

    def name_of(self, variable: Variable) -> str:
        if variable.formula:
            return self.formulas.text(variable.formula).at(syntax.Level.POSTFIX)
        return self.tables.get(variable) or self.dialect.builtin_name(variable.name)

    @property
    def discard(self) -> str:
        """`demote` if it is enabled: SSA has one op for both, and the helper may be needed."""
        return "demote" if DEMOTE in self.module.extensions else "discard"

    def paragraphs(self, computed: Iterable[Base]) -> list[list[str]]:
        """The declarations, for a `main` that computes with these types."""
        module = self.module
        layout = dict(module.layout)
        for axis, size in zip_longest("xyz", module.open_local_size):
            if size is None or size.is_literal:
                layout.pop(f"local_size_{axis}_id", None)
        extensions = [each for each in module.extensions.items() if each[0] not in _SPENT]
        computed = [*computed, *[Base.UINT64] * bool(self.references)]  # Addresses are integers.
        needed = set(filter(None, map(self.dialect.missing_extension, computed)))
        extensions += [(name, "require") for name in sorted(needed)]
        specialised = [each for each in module.variables if "constant_id" in each.qualifiers.layout]
        folded = [each for each in specialised if each.value and not each.value.unfolded]
        named = {variable for wrapper in self.wrappers for variable in wrapper.variables}
        early = [each for each in self.variables if each in named and not each.builtin]
        late = [each for each in self.variables if each not in named and not each.builtin]
        early_types = {part for variable in early for part in parts(variable.type)}
        self._check_unhidden(early)
        return [
            [
                f"#version {module.version} {module.profile}".rstrip(),
                *[f"#extension {name} : {how}" for name, how in extensions],
                *["#pragma STDGL invariant(all)"] * module.invariant_all,
            ],
            [f"precision {precision} {type};" for type, precision in module.precisions.items()],
            [
                f"{_layout(said)} {word};"
                for word, said in [("in", layout), ("out", module.output_layout)]
                if said
            ],
            [f"// Folded in: {self._global(each)}" for each in folded],
            self.formulas.declarations(module.es),
            [f"layout(buffer_reference) buffer {name};" for name in self.references],
            *[self._wrapper(each) for each in self.wrappers if not each.variables],
            *[self._struct(each) for each in self.structs if each in early_types],
            [self._global(variable) for variable in early],
            *[self._wrapper(each) for each in self.wrappers if each.variables],
            *[self._struct(each) for each in self.structs if each not in early_types],
            self._redeclarations(),
            [self._global(variable) for variable in late],
            [
                f"layout(xfb_buffer = {buffer}, xfb_stride = {stride}) out;"
                for buffer, stride in module.feedback_strides.items()
            ],
            [self._table(variable, name) for variable, name in self.tables.items()],
        ]

    # Wrappers.

    def _wrapper(self, wrapper: Wrapper) -> list[str]:
        head = f"{wrapper.result}{self.wrappers[wrapper]}({wrapper.parameters})"
        return [head + " {", INDENT + wrapper.body, "}"]

    def _check_unhidden(self, early: Sequence[Variable]) -> None:
        """Variables that wrappers name come before them, so must not hide what they call."""
        called = {wrapper.builtin for wrapper in self.wrappers if wrapper.variables}
        for variable in early:
            for name in sorted(called & global_names(variable)):
                message = f"not supported: writing a call of '{name}' where this hides it"
                raise CompileError.at(variable.location, message, "rename it")

    # Types.

    def _struct(self, struct: Struct) -> list[str]:
        return [f"struct {self.structs[struct]} {self._body(struct)};"]

    def declarator(self, type: Type, name: str, precision: Precision | None) -> str:
        element = innermost(type)
        key = precision_key(element)
        if key and self.module.es and key not in self.defaults:
            precision = precision or Precision.MEDIUM
        is_said = key and precision and precision is not self.defaults.get(key)
        return f"{precision} " * bool(is_said) + f"{self._type(element)} {name}{self._sizes(type)}"

    def _type(self, type: Type) -> str:
        if isinstance(type, Struct):
            return self.structs.get(type) or type.name or f"struct {self._body(type)}"
        return (
            self._type(innermost(type)) + self._sizes(type)
            if isinstance(type, Array)
            else str(type)
        )

    def _sizes(self, type: Type) -> str:
        if not isinstance(type, Array):
            return ""
        length = self.formulas.length(type.formula).text if type.formula else type.length or ""
        return f"[{length}]{self._sizes(type.element)}"

    def _body(self, struct: Struct, inherited: frozenset[str] = frozenset()) -> str:
        lines = [
            INDENT + self._declaration(member, "", member.qualifiers.memory - inherited) + ";\n"
            for member in struct.members
        ]
        return "{\n" + "".join(lines) + "}"

    def constant(self, type: Type, bits: Sequence[int]) -> syntax.Text:
        """A constant expression of any type."""
        if isinstance(type, Reference):
            return syntax.call(type, [self.constant(numeric(type.base), bits)])
        if isinstance(type, Numeric):
            return literals(type, bits, self.dialect, must_fold=True)
        assert isinstance(type, Array | Struct)
        items = [self.constant(*item) for item in items_of(type, bits)]
        return syntax.call(self._type(type), items)

    # Variables.

    def _declaration(self, member: Member, storage: str, memory: frozenset[str]) -> str:
        name, type, said, _ = member
        return _words(
            *_qualifiers(said, memory), storage, self.declarator(type, name, said.precision)
        )

    def _global(self, variable: Variable) -> str:
        said, storage = self._said(variable), self._storage(variable)
        if variable.per_vertex:  # The layout, or the driver's limit, gives the size.
            variable = replace(variable, type=Array(variable.vertex_type, None))
        if block := variable.block:
            instance = "" if variable.is_referent else variable.name + self._sizes(variable.type)
            if not variable.is_referent and any(block is v.block for v in self.referents):
                block = replace(block, name=self._claim(block.name))  # The type has the name.
            patch = "patch" * (said.sampling is Sampling.PATCH)
            opening = _layout(said.layout), *sorted(said.memory), patch, storage, block.name
            return _words(*opening, self._body(_pinned(block, said), said.memory), instance) + ";"
        text = self._declaration(Member(variable.name, variable.type, said), storage, said.memory)
        if variable.value:
            text += " = " + self.constant(variable.type, variable.value.bits).text
        return text + " = {}" * variable.zeroed + ";"

    def _said(self, variable: Variable) -> Qualifiers:
        """The qualifiers to write, without an `invariant` that only the pragma implies."""
        is_implied = self.module.invariant_all and variable.storage is Storage.OUTPUT
        return variable.qualifiers._replace(invariant=False) if is_implied else variable.qualifiers

    def _storage(self, variable: Variable) -> str:
        storage, is_vertex = variable.storage, self.module.stage is Stage.VERTEX
        if self.dialect.is_modern or variable.qualifiers.layout or variable.block:
            return storage
        if storage is Storage.INPUT:
            return "attribute" if is_vertex else "varying"
        return "varying" if storage is Storage.OUTPUT and is_vertex else storage

    def _table(self, variable: Variable, name: str) -> str:
        assert variable.value
        declarator = self.declarator(variable.type, name, variable.qualifiers.precision)
        return f"const {declarator} = {self.constant(variable.type, variable.value.bits).text};"

    def _redeclarations(self) -> list[str]:
        builtins = {each.name: each for each in self.variables if each.builtin}
        lines = []
        for name, kept in self.module.redeclared.items():
            if kept and name not in builtins:
                variables = [builtins.pop(member) for member in kept]
                members = [Member(each.name, each.type, each.qualifiers) for each in variables]
                body = self._body(Struct(name, tuple(members)))
                said = variables[0].qualifiers.layout
                layout = _layout({key: said[key] for key in BLOCK_WIDE if key in said})
                lines.append(_words(layout, variables[0].storage, name, body) + ";")
        for name, variable in builtins.items():
            if name in self.module.redeclared:
                lines.append(self._global(variable))
            else:
                words = _qualifiers(self._said(variable), frozenset())[:2]
                lines += [f"{word} {self.name_of(variable)};" for word in words if word]
        return lines


def _pinned(block: Struct, said: Qualifiers) -> Struct:
    """The block with explicit offsets, if folding its specialisation constants would move them."""
    members = []
    placed = lay_out_block(block, said).members
    for member, (offset, layout) in zip(block.members, placed, strict=True):
        if _moves_inside(layout):
            message = f"not supported: folding the constants that size a part of '{member.name}'"
            raise CompileError.at(member.location, message)
        qualifiers = member.qualifiers._replace(
            layout={**member.qualifiers.layout, "offset": offset}
        )
        members.append(member._replace(qualifiers=qualifiers))
    moves = any(layout.growth for _, layout in placed[:-1])
    return replace(block, members=tuple(members)) if moves else block


def _moves_inside(layout: Layout) -> bool:
    """Whether a stride or an offset inside a member comes from an array's default length."""
    inner = [layout.element] if layout.element else [each for _, each in layout.members]
    return any(each.growth or _moves_inside(each) for each in inner)


def _predeclared(module: Module) -> dict[str, Precision]:
    """The defaults for numbers in GLSL ES 3.20, section 4.7.4, and for the oldest samplers."""
    if not module.es:
        return {}
    samplers = dict.fromkeys(("sampler2D", "samplerCube"), Precision.LOW)
    if module.stage is Stage.FRAGMENT:
        return samplers | {"int": Precision.MEDIUM}
    return samplers | dict.fromkeys(("float", "int"), Precision.HIGH)


def global_names(variable: Variable) -> set[str]:
    """The names that declaring a variable and its types takes up."""
    names, types = {variable.name}, [variable.type]
    for type in types:
        if isinstance(struct := innermost(type), Struct):
            names.add(struct.name)
            types += [member.type for member in struct.members]
    if variable.block and not variable.name:
        names |= {member.name for member in variable.block.members}
    return names - {""}


def _layout(layout: Mapping[str, int | None]) -> str:
    items = [name if value is None else f"{name} = {value}" for name, value in layout.items()]
    return f"layout({', '.join(items)})" if items else ""


def _qualifiers(said: Qualifiers, memory: frozenset[str]) -> list[str | None]:
    """The qualifiers of a declaration, in the order that versions before 4.20 require."""
    marks = ["precise" * said.precise, "invariant" * said.invariant, _layout(said.layout)]
    return [*marks, said.interpolation, said.sampling, *sorted(memory)]


def _words(*words: str | None) -> str:
    return " ".join(filter(None, words))
