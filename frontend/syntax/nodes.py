"""The syntax tree: a shader as it was written, before any name or type is looked up.

The parser knows no symbols and few versions. It accepts the syntax of the newest GLSL wherever
the words are keywords, and leaves to the checker what a name means and what a version allows.
The location of an expression covers all of it when it is on one line, and otherwise its start;
that of a named declaration is its name, and that of a statement its first token.
"""

from __future__ import annotations

from enum import StrEnum

from glslc.frontend.extension_scopes import ExtensionScopes
from glslc.frontend.includes import Includes
from glslc.ir.records import dataclass
from glslc.ir.source import Location
from glslc.ir.versions import Language


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """What every node has. Its `repr` leaves the location out."""

    location: Location

    def __repr__(self) -> str:
        names: tuple[str, ...] = self.__match_args__
        parts = [repr(getattr(self, name)) for name in names[1:]]
        return f"{type(self).__name__}({', '.join(parts)})"


# Expressions. Parentheses leave no node.


class LiteralKind(StrEnum):
    """The type that the form and suffix of a literal give it."""

    BOOL = "bool"
    INT = "int"
    UINT = "uint"
    FLOAT = "float"
    DOUBLE = "double"
    FLOAT16 = "float16_t"
    INT16 = "int16_t"
    UINT16 = "uint16_t"
    INT64 = "int64_t"
    UINT64 = "uint64_t"


@dataclass(slots=True, eq=False, repr=False)
class Literal(Node):
    """An integer is already wrapped to the width of its type, and a float rounded to it.

    The lexer has checked the range, and that the version allows the suffix.
    """

    kind: LiteralKind
    value: bool | int | float


@dataclass(slots=True, eq=False, repr=False)
class String(Node):
    """The format of `debugPrintfEXT`, without its quotes and with its escapes resolved."""

    value: str


@dataclass(slots=True, eq=False, repr=False)
class Name(Node):
    """A name used as a value."""

    name: str


@dataclass(slots=True, eq=False, repr=False)
class Unary(Node):
    """One of `+ - ! ~ ++ --`; the last two may be `postfix`."""

    operator: str
    operand: Expression
    postfix: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Binary(Node):
    """Any infix operator that does not assign, including `&&`, `||`, `^^` and the comma."""

    operator: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False, repr=False)
class Assignment(Node):
    """The operator is as written: `=`, `+=`, `<<=` and so on."""

    operator: str
    target: Expression
    value: Expression


@dataclass(slots=True, eq=False, repr=False)
class Conditional(Node):
    """`condition ? then : otherwise`"""

    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(slots=True, eq=False, repr=False)
class Index(Node):
    """`base[index]`"""

    base: Expression
    index: Expression


@dataclass(slots=True, eq=False, repr=False)
class Field(Node):
    """A member or a swizzle."""

    base: Expression
    name: str


@dataclass(slots=True, eq=False, repr=False)
class Call(Node):
    """`f(x)`, `vec3(x)` or `Light[2](a, b)`: only scope tells a function from a constructor."""

    callee: TypeSpecifier
    arguments: list[Expression]


@dataclass(slots=True, eq=False, repr=False)
class MethodCall(Node):
    """`base.length()`."""

    base: Expression
    name: str
    arguments: list[Expression]


@dataclass(slots=True, eq=False, repr=False)
class InitializerList(Node):
    """`{a, b}`: never empty, and only as an initialiser or an item of another list."""

    items: list[Expression]


Expression = (
    Literal | String | Name | Unary | Binary | Assignment | Conditional | Index | Field | Call
    | MethodCall | InitializerList
)  # fmt: skip

ArraySizes = tuple[Expression | None, ...]  # In written order, outermost first; None is `[]`.


# Types and qualifiers.


@dataclass(slots=True, eq=False, repr=False)
class Option(Node):
    """An item of `layout(name, name = value)`, of `[[name(value)]]` or of `subroutine(name)`."""

    name: str
    value: Expression | None = None


@dataclass(slots=True, eq=False, repr=False)
class Qualifier(Node):
    """A keyword such as `const`, `flat` or `highp`; `layout` and `subroutine` have options."""

    name: str
    options: tuple[Option, ...] = ()


Qualifiers = tuple[Qualifier, ...]  # In written order.


@dataclass(slots=True, eq=False, repr=False)
class TypeSpecifier(Node):
    """A built-in or user's type by name or, given `members`, the definition of a struct.

    The name of an anonymous struct is empty.
    """

    name: str
    sizes: ArraySizes = ()
    members: list[Variables] | None = None


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class MatrixSpecifier(TypeSpecifier):
    """`coopmat<component, parameters…>`."""

    component: TypeSpecifier
    parameters: tuple[Expression, ...]


# Declarations. Each may be a statement too; a function with a body is only found at the top.


@dataclass(slots=True, eq=False, repr=False)
class Declarator(Node):
    """`name[2] = initializer`. Its sizes are outside those of the type specifier."""

    name: str
    sizes: ArraySizes = ()
    initializer: Expression | None = None


@dataclass(slots=True, eq=False, repr=False)
class Variables(Node):
    """`const float a = 1.0, b[2];`, or with no declarators `struct S {…};` or `int;`.

    Members of structs and blocks have at least one declarator, and no initialisers.
    """

    qualifiers: Qualifiers
    type: TypeSpecifier
    declarators: list[Declarator]


@dataclass(slots=True, eq=False, repr=False)
class InterfaceBlock(Node):
    """`uniform Name {…} instance[2];`"""

    qualifiers: Qualifiers
    name: str
    members: list[Variables]
    instance: Declarator | None


@dataclass(slots=True, eq=False, repr=False)
class Qualification(Node):
    """Qualifiers with no type: `invariant a, b;`, or with no names `layout(std140) uniform;`.

    `const Light;`, which declares nothing, has the same form.
    """

    qualifiers: Qualifiers
    names: list[Name]


@dataclass(slots=True, eq=False, repr=False)
class Precision(Node):
    """`precision highp float;`"""

    precision: str
    type: TypeSpecifier


@dataclass(slots=True, eq=False, repr=False)
class Parameter(Node):
    """The name may be empty. `f(void)` has no parameters; any other `void` is left to check."""

    qualifiers: Qualifiers
    type: TypeSpecifier
    name: str
    sizes: ArraySizes = ()


@dataclass(slots=True, eq=False, repr=False)
class Function(Node):
    """A definition or, with no body, a prototype."""

    qualifiers: Qualifiers
    result: TypeSpecifier
    name: str
    parameters: list[Parameter]
    body: Compound | None = None


Declaration = Variables | InterfaceBlock | Qualification | Precision | Function


# Statements.


@dataclass(slots=True, eq=False, repr=False)
class Compound(Node):
    """Statements between braces."""

    statements: list[Statement]


@dataclass(slots=True, eq=False, repr=False)
class ExpressionStatement(Node):
    """With no expression, the empty statement."""

    expression: Expression | None


@dataclass(slots=True, eq=False, repr=False)
class If(Node):
    """An `else if` is an `If` in `otherwise`."""

    condition: Expression
    then: Statement
    otherwise: Statement | None = None
    attributes: tuple[Option, ...] = ()


@dataclass(slots=True, eq=False, repr=False)
class Switch(Node):
    """Labels are statements of the body, as in C."""

    selector: Expression
    body: Compound
    attributes: tuple[Option, ...] = ()


@dataclass(slots=True, eq=False, repr=False)
class CaseLabel(Node):
    """`case value:` or, with no value, `default:`. It parses wherever a statement does."""

    value: Expression | None


class LoopKind(StrEnum):
    FOR = "for"
    WHILE = "while"
    DO = "do"


@dataclass(slots=True, eq=False, repr=False)
class Loop(Node):
    """A condition may declare one initialised variable: `while (bool more = next())`."""

    kind: LoopKind
    initializer: Statement | None
    condition: Expression | Variables | None
    step: Expression | None
    body: Statement
    attributes: tuple[Option, ...] = ()


class JumpKind(StrEnum):
    BREAK = "break"
    CONTINUE = "continue"
    RETURN = "return"
    DISCARD = "discard"
    DEMOTE = "demote"
    TERMINATE = "terminateInvocation"


@dataclass(slots=True, eq=False, repr=False)
class Jump(Node):
    """Only `return` may have a value."""

    kind: JumpKind
    value: Expression | None = None


Statement = Declaration | Compound | ExpressionStatement | If | Switch | CaseLabel | Loop | Jump


@dataclass(slots=True, eq=False, repr=False)
class TranslationUnit:
    """One source file with everything that it includes."""

    declarations: list[Declaration]
    language: Language
    includes: Includes
    extension_scopes: ExtensionScopes
