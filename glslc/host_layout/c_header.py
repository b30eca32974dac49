"""Reads the types of a C header with pycparser. A type is laid out only when it is asked for."""

import operator
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

from pycparser import c_ast
from pycparser.c_parser import CParser, ParseError

from glslc.frontend.lexer import Kind, Token
from glslc.host_layout.c_declarations import TAGS, Declaration, declarations
from glslc.host_layout.c_types import CArray, CType, Record, Request, Scalar, record, scalar
from glslc.ir.source import CompileError, Location

Node = Any  # A node of pycparser's tree.
T = TypeVar("T")

_GREATEST_ALIGNMENT = 16
_UNLESS_DEFINED = {"bool_": Scalar("bool", 1, 1)}
_UNARY: dict[str, Any] = {
    "-": operator.neg, "+": operator.pos, "~": operator.invert, "!": operator.not_,
}  # fmt: skip
_BINARY: dict[str, Any] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "/": operator.floordiv, "%": operator.mod,
    "&": operator.and_, "|": operator.or_, "^": operator.xor,
    "<<": lambda a, b: a << (b % 64), ">>": lambda a, b: a >> (b % 64),
    "<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
    "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
}  # fmt: skip


class Header:
    """pycparser is given one token on each line, and the declaration's number as the file name,
    so that a node's coordinates lead back to its token."""

    def __init__(self, tokens: list[Token]) -> None:
        self._declarations = list(declarations(tokens))
        self._typedefs: dict[str, Node] = {}
        self._tags: dict[str, Node] = {}
        self._enumerators: dict[str, tuple[Node | None, int]] = {}  # A value, and what to add.
        self._unreadable: dict[str, CompileError] = {}
        self._known: dict[Node, Any] = {}
        self._suffixes: dict[Node, list[Node]] = {}  # The attributes after a closing brace.
        for number, declaration in enumerate(self._declarations):
            self._read(number, declaration)

    def find(self, name: str) -> CType | None:
        """The type with this typedef name or tag."""
        if name in self._typedefs:
            declaration = self._typedefs[name]
            type = self._once(self._type, declaration.type)
            return type._replace(align=self._alignment(self._asked(declaration)) or type.align)
        return self._tagged(name)

    @property
    def structs(self) -> list[str]:
        names = [name for name, each in self._typedefs.items() if _is_struct(each.type.type)]
        return sorted({*names, *[name for name, each in self._tags.items() if _is_struct(each)]})

    # Parsing.

    def _read(self, number: int, declaration: Declaration) -> None:
        tokens = declaration.tokens
        try:
            nodes = self._parse(number, "\n".join(token.text for token in tokens), tokens)
        except CompileError as error:
            self._unreadable |= dict.fromkeys(_names_defined(tokens), error)
            return
        for node in nodes:
            if declaration.is_typedef and node.name:
                self._typedefs.setdefault(node.name, node)
            self._note_definitions(node)

    def _parse(self, number: int, text: str, tokens: list[Token]) -> list[Node]:
        """Parse as the members of a struct, where a name cannot clash with that of a type."""
        types = {word for word in re.findall(r"\w+", text) if word in self._typedefs}
        known = "".join(f"typedef int {name};" for name in types | _names_used_as_types(tokens))
        try:
            unit = CParser(dialect="c23").parse(f"{known} struct {{ {text} }};", str(number))
        except ParseError as error:
            line = re.match(r"\d+:(\d+)", str(error))
            token = tokens[min(int(line[1]), len(tokens)) - 1 if line else 0]
            raise CompileError.at(token.location, "cannot read this declaration as C") from None
        return list(unit.ext[-1].type.decls)

    def _note_definitions(self, node: Node) -> None:
        match node:
            case c_ast.AttributedType() if _body(node.type):
                self._suffixes[node.type] = node.attributes
            case c_ast.EnumeratorList():
                value, step = None, -1
                for each in node.enumerators:
                    value, step = (each.value, 0) if each.value else (value, step + 1)
                    self._enumerators[each.name] = value, step
        if _body(node) is not None and node.name:
            self._tags[node.name] = node
        for child in node:
            self._note_definitions(child)

    def _place(self, node: Node) -> Location:
        while not node.coord:
            node = next(iter(node))
        tokens = self._declarations[int(node.coord.file)].tokens
        return tokens[min(int(node.coord.line), len(tokens)) - 1].location

    # Types.

    def _type(self, node: Node) -> CType:
        match node:
            case c_ast.PtrDecl():
                return Scalar("a pointer", 8, 8)
            case c_ast.ArrayDecl():
                element, length = self._type(node.type), node.dim and self._value(node.dim)
                if (length or 0) < 0:
                    raise CompileError.at(self._place(node), "this array's length is negative")
                return CArray(element, length, element.align)
            case c_ast.TypeDecl() | c_ast.Typename() | c_ast.AttributedType():
                return self._type(node.type)
            case c_ast.Enum():
                size = self._type(node.underlying_type).size if node.underlying_type else 4
                size = 1 if "packed" in dict(self._own(self._tags.get(node.name, node))) else size
                return Scalar("an enum", size, size)
            case c_ast.Struct() | c_ast.Union():
                if node.decls is not None:
                    return self._once(self._record, node)
                type, name = self._tagged(node.name), node.name
            case c_ast.IdentifierType():
                name = " ".join(node.names)
                type = scalar(node.names) or self.find(name) or _UNLESS_DEFINED.get(name)
                if isinstance(type, Scalar):
                    type = type._replace(name=name.removesuffix("_"))
            case _:
                raise CompileError.at(self._place(node), "not supported: this kind of C type")
        if type is None:
            note = "if another header defines it, give that one's directory with -I"
            raise CompileError.at(self._place(node), f"the size of '{name}' is not known", note)
        return type

    def _tagged(self, name: str) -> CType | None:
        if name in self._tags:
            return self._type(self._tags[name])
        if name in self._unreadable:
            raise self._unreadable[name]
        return None

    def _once(self, work_out: Callable[[Node], T], node: Node) -> T:
        if node not in self._known:
            self._known[node] = None
            self._known[node] = work_out(node)
        if self._known[node] is None:
            raise CompileError.at(self._place(node), "this is defined in terms of itself")
        return cast(T, self._known[node])

    def _record(self, node: Node) -> Record:
        own, pack = self._own(node), self._declarations[int(node.coord.file)].pack
        members = [
            self._request(each, "packed" in dict(own))
            for each in node.decls
            if each.name or each.bitsize or _is_anonymous(each.type)
        ]
        is_union = isinstance(node, c_ast.Union)
        return record(members, is_union, self._alignment(own) or 1, pack, self._place(node))

    def _request(self, member: Node, packed: bool) -> Request:
        asked, bits = self._asked(member), member.bitsize and self._value(member.bitsize)
        packed, align = packed or "packed" in dict(asked), self._alignment(asked) or 1
        type = self._type(member.type)
        return Request(member.name or "", type, self._place(member), align, packed, bits)

    # Attributes, as pairs of a name and a node.

    def _own(self, node: Node) -> list[tuple[str, Node]]:
        return list(_attributes([*node.attributes, *self._suffixes.get(node, ())]))

    def _asked(self, node: Node) -> list[tuple[str, Node]]:
        """Those on a declarator, wherever in it they stand."""
        asked: list[tuple[str, Node]] = []
        while hasattr(node, "type"):
            asked += [] if node.type in self._suffixes else _attributes(node.attributes)
            node = node.type
        return asked

    def _alignment(self, attributes: list[tuple[str, Node]]) -> int:
        """The greatest that is asked for, or 0."""
        alignments = [0]
        for name, attribute in attributes:
            at, argument = self._place(attribute), attribute.arguments or _GREATEST_ALIGNMENT
            if name in ("vector_size", "ext_vector_type", "mode"):
                raise CompileError.at(at, f"not supported: the attribute '{name}'")
            if name in ("aligned", "align"):
                text = "\n" * (attribute.coord.line - 1) + f"_Alignas({argument}) int _;"
                probe = self._parse(attribute.coord.file, text, [Token(Kind.OTHER, "", at)])
                asked = probe[0].align[0].alignment
                is_type = isinstance(asked, c_ast.Typename)
                alignments.append(self._type(asked).align if is_type else self._value(asked))
                if alignments[-1] < 0 or alignments[-1].bit_count() > 1:
                    raise CompileError.at(at, "an alignment must be a power of two")
        return max(alignments)

    def _value(self, node: Node) -> int:
        match node:
            case c_ast.Constant() if node.type.endswith("int"):
                digits = node.value.rstrip("uUlL")
                return int(digits, 8 if re.fullmatch(r"0\d+", digits) else 0)
            case c_ast.ID() if node.name in self._enumerators:
                value, step = self._enumerators[node.name]
                return (self._once(self._value, value) if value else 0) + step
            case c_ast.UnaryOp(op="sizeof", expr=c_ast.Typename()):
                return self._type(node.expr).size
            case c_ast.UnaryOp(op="_Alignof"):
                return self._type(node.expr).align
            case c_ast.UnaryOp() if node.op in _UNARY:
                return int(_UNARY[node.op](self._value(node.expr)))
            case c_ast.BinaryOp() if node.op in _BINARY:
                left, right = self._value(node.left), self._value(node.right)
                if right or node.op not in "/%":
                    return int(_BINARY[node.op](left, right))
            case c_ast.TernaryOp():
                return self._value(node.iftrue if self._value(node.cond) else node.iffalse)
            case c_ast.Cast():
                return self._value(node.expr)
        note = "if a macro is missing, define it with -D, or find its header with -I"
        raise CompileError.at(self._place(node), "cannot work out this constant", note)


def _attributes(specifiers: Iterable[Node]) -> Iterator[tuple[str, Node]]:
    return ((a.name.strip("_"), a) for specifier in specifiers for a in specifier.attributes)


def _body(node: Node) -> Node | None:
    return node.values if isinstance(node, c_ast.Enum) else getattr(node, "decls", None)


def _is_struct(node: Node) -> bool:
    return isinstance(node.type if isinstance(node, c_ast.AttributedType) else node, c_ast.Struct)


def _is_anonymous(node: Node) -> bool:
    if isinstance(node, c_ast.AttributedType):
        return _is_anonymous(node.type)
    return isinstance(node, c_ast.Struct | c_ast.Union) and not node.name


def _names_used_as_types(tokens: list[Token]) -> set[str]:
    """C cannot be parsed without knowing them: a name that opens a member, before another."""
    words = [";", *[token.text for token in tokens]]
    return {
        word
        for before, word, after in zip(words, words[1:], words[2:], strict=False)
        if before in ("{", ";") or before.startswith("[[")
        if word.isidentifier() and (after.isidentifier() or after == "*")
        if not scalar([word]) and word not in (*TAGS, "void", "_Atomic", "_Complex")
    }


def _names_defined(tokens: list[Token]) -> list[str]:
    """A guess, for a declaration that does not parse: the names outside its outermost braces."""
    words = [token.text for token in tokens]
    braces = [at for at, word in enumerate(words) if word in "{}"] or [0]
    return [word for word in words[: braces[0]] + words[braces[-1] :] if word.isidentifier()]
