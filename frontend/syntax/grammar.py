"""The LALR(1) grammar of GLSL 4.60, with the node that each rule builds.

It accepts what chapter 9 of the specification does, but is shaped differently in two ways.
Operators get their binding from `PRECEDENCE`, so an operand takes one reduction and not fifteen.
And the lexer is not told which names are types: `a[2]` is a `path` until the next token shows
it to be a type (`a[2] b`, `a[2](…)`) or a value.

Quoted words are keywords and symbols, and words in capitals the classes of `keywords.Terminal`.
An action receives the value of each symbol; a rule with no action passes on its only value.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from glslc.frontend.lexer import BINARY_LEVELS, Token
from glslc.frontend.syntax import nodes as s
from glslc.ir.source import Location

Action = Callable[..., Any] | None
Typed = tuple[s.Qualifiers, s.TypeSpecifier]
T = TypeVar("T")

ASSIGNMENTS = "= += -= *= /= %= <<= >>= &= ^= |="

# Loosest first. Besides operators, this settles the grammar's only two ambiguities: an `else`
# belongs to the nearest `if`, and a `path` takes every `[` that follows it.
PRECEDENCE = [
    ("right", "THEN"),
    ("right", "else"),
    ("right", f"? : {ASSIGNMENTS}"),
    *[("left", level) for level in BINARY_LEVELS],
    ("right", "PREFIX"),
    ("left", "++ -- . ["),
]


def _span(first: Token | s.Node, last: Token | s.Node) -> Location:
    """From the start of one to the end of the other, if they are in that order on one line."""
    start, end = first.location, last.location
    if start.line != end.line or start.text is not end.text or end.column < start.column:
        return start
    length = end.column + end.length - start.column
    return Location(start.file, start.line, start.column, length, start.text)


def _append(items: list[T], *symbols: Any) -> list[T]:
    items.append(symbols[-1])
    return items


def _list(name: str, item: str, separator: str = "") -> dict[str, Action]:
    """The rules for one or more items. Left recursion keeps the parser's stack shallow."""
    return {f"{name}: {item}": lambda first: [first], f"{name}: {name} {separator} {item}": _append}


def _each(rule: str, words: str, action: Action) -> dict[str, Action]:
    """One rule for each of the words, which takes the place of `@`."""
    return {rule.replace("@", f"'{word}'"): action for word in words.split()}


def _parenthesised(left: Token, inner: s.Expression, right: Token) -> s.Expression:
    if left.location.line == right.location.line:
        inner.location = _span(left, right)
    return inner


def _binary(left: s.Expression, operator: Token, right: s.Expression) -> s.Binary:
    return s.Binary(_span(left, right), operator.text, left, right)


def _index(base: s.Expression, _: Token, index: s.Expression, end: Token) -> s.Index:
    return s.Index(_span(base, end), base, index)


def _qualifier(word: Token) -> s.Qualifier:
    return s.Qualifier(word.location, word.text)


def _named_type(word: Token) -> s.TypeSpecifier:
    return s.TypeSpecifier(word.location, word.text)


def _matrix_type(word: Token, _: Token, component: s.TypeSpecifier, *rest: Any) -> s.TypeSpecifier:
    parameters = rest[1::2]  # The commas lie between them.
    return s.MatrixSpecifier(word.location, word.text, component=component, parameters=parameters)


def _path_as_type(path: Any) -> s.TypeSpecifier:
    location, sizes = path.location, []
    while isinstance(path, s.Index):
        sizes.append(path.index)
        path = path.base
    return s.TypeSpecifier(location, path.name, tuple(reversed(sizes)))


def _array_of(type: s.TypeSpecifier, sizes: list[s.Expression | None]) -> s.TypeSpecifier:
    type.sizes += tuple(sizes)
    return type


def _variables(typed: Typed, declarators: list[s.Declarator], *_: Token) -> s.Variables:
    return s.Variables(typed[1].location, *typed, declarators)


def _initialised(declarator: s.Declarator, _: Token, value: s.Expression) -> s.Declarator:
    declarator.initializer = value
    return declarator


def _prototype(typed: Typed, name: Token, parameters: list[s.Parameter]) -> s.Function:
    match parameters:
        case [s.Parameter(qualifiers=(), type=s.TypeSpecifier(name="void", sizes=()), name="")]:
            parameters = []
    return s.Function(name.location, *typed, name.text, parameters)


def _defined(function: s.Function, body: s.Compound) -> s.Function:
    function.body = body
    return function


def _attributed(options: list[s.Option], statement: s.If | s.Switch | s.Loop) -> s.Statement:
    statement.attributes = (*options, *statement.attributes)
    return statement


_EXPRESSIONS: dict[str, Action] = {
    "expression: value": None,
    "expression: expression ',' value": _binary,
    "value: LITERAL": None,
    "value: path %prec PREFIX": None,
    "value: '(' expression ')'": _parenthesised,
    "value: value '[' expression ']'": _index,
    "value: value '.' NAME": lambda base, _, name: s.Field(_span(base, name), base, name.text),
    "value: value '.' NAME '(' arguments ')'": lambda base, _, name, __, arguments, end: (
        s.MethodCall(_span(base, end), base, name.text, arguments)
    ),
    "value: callee '(' arguments ')'": lambda callee, _, arguments, end: (
        s.Call(_span(callee, end), callee, arguments)
    ),
    **_each("value: value @", "++ --", lambda operand, operator: (
        s.Unary(_span(operand, operator), operator.text, operand, postfix=True)
    )),
    **_each("value: @ value %prec PREFIX", "++ -- + - ! ~", lambda operator, operand: (
        s.Unary(_span(operator, operand), operator.text, operand)
    )),
    **_each("value: value @ value", " ".join(BINARY_LEVELS), _binary),
    **_each("value: value @ value", ASSIGNMENTS, lambda target, operator, value: (
        s.Assignment(_span(target, value), operator.text, target, value)
    )),
    "value: value '?' expression ':' value": lambda condition, _, then, __, otherwise: (
        s.Conditional(_span(condition, otherwise), condition, then, otherwise)
    ),
    "path: NAME": lambda name: s.Name(name.location, name.text),
    "path: path '[' expression ']'": _index,
    "callee: built_in_type": None,
    "callee: user_type": None,
    "callee: 'nonuniformEXT'": _named_type,
    "arguments:": list,
    "arguments: 'void'": lambda _: [],
    "arguments: values": None,
    **_list("values", "value", "','"),
    "initializer: value": None,
    **dict.fromkeys(
        ["initializer: '{' initializers '}'", "initializer: '{' initializers ',' '}'"],
        lambda start, items, *end: s.InitializerList(_span(start, end[-1]), items),
    ),
    "initializer: '{' '}'": lambda start, end: s.InitializerList(_span(start, end), []),
    **_list("initializers", "initializer", "','"),
}  # fmt: skip

_TYPES: dict[str, Action] = {
    "typed: type": lambda type: ((), type),
    "typed: qualifiers type": lambda qualifiers, type: (tuple(qualifiers), type),
    "type: evident_type": None,
    "type: user_type": None,
    "evident_type: built_in_type": None,
    "evident_type: struct": None,
    "evident_type: struct sizes": _array_of,
    "built_in_type: type_keyword": None,
    "built_in_type: type_keyword sizes": _array_of,
    "type_keyword: TYPE": _named_type,
    "type_keyword: 'void'": _named_type,
    "type_keyword: 'coopmat' '<' type ',' value ',' value ',' value ',' use '>'": _matrix_type,
    # The last parameter has no operators, so that the `>` after it cannot be taken for one.
    "use: path": None,
    "use: LITERAL": None,
    "use: '(' expression ')'": _parenthesised,
    "user_type: path": _path_as_type,
    "user_type: path '[' ']'": lambda path, *_: _array_of(_path_as_type(path), [None]),
    "user_type: path '[' ']' sizes": lambda path, _, __, sizes: (
        _array_of(_path_as_type(path), [None, *sizes])
    ),
    "size: '[' ']'": lambda *_: None,
    "size: '[' value ']'": lambda _, size, __: size,
    **_list("sizes", "size"),
    "struct: 'struct' body": lambda word, members: s.TypeSpecifier(word.location, "", (), members),
    "struct: 'struct' NAME body": lambda _, name, members: (
        s.TypeSpecifier(name.location, name.text, (), members)
    ),
    "body: '{' members '}'": lambda _, members, __: members,
    "member: typed fields ';'": _variables,
    **_list("members", "member"),
    **_list("fields", "declarator", "','"),

    "qualifier: QUALIFIER": _qualifier,
    "qualifier: PRECISION": _qualifier,
    **_each("qualifier: @", "subroutine nonuniformEXT", _qualifier),
    **_each("qualifier: @ '(' options ')'", "layout subroutine", lambda word, _, options, __: (
        s.Qualifier(word.location, word.text, tuple(options))
    )),
    **_list("qualifiers", "qualifier"),
    "option: option_name": lambda name: s.Option(name.location, name.text),
    "option: option_name '=' value": lambda name, _, value: (
        s.Option(name.location, name.text, value)
    ),
    "option_name: NAME": None,
    "option_name: QUALIFIER": None,  # shared
    "option_name: RESERVED": None,  # packed, row_major
    **_list("options", "option", "','"),
}  # fmt: skip

_DECLARATIONS: dict[str, Action] = {
    "unit:": list,
    "unit: unit declaration": _append,
    "unit: unit prototype compound": lambda unit, *function: _append(unit, _defined(*function)),
    "unit: unit ';'": lambda unit, _: unit,
    "declaration: prototype ';'": lambda function, _: function,
    "declaration: typed variables ';'": _variables,
    "declaration: evident_type ';'": lambda type, _: _variables(((), type), []),
    "declaration: qualifiers evident_type ';'": lambda qualifiers, type, _: (
        _variables((tuple(qualifiers), type), [])
    ),
    # The first declarator may be empty, as in `float, x;`.
    "declaration: evident_type ',' variables ';'": lambda type, _, declarators, __: (
        _variables(((), type), declarators)
    ),
    "declaration: qualifiers evident_type ',' variables ';'": lambda qualifiers, type, _, *rest: (
        _variables((tuple(qualifiers), type), *rest)
    ),
    "declaration: 'precision' PRECISION type ';'": lambda word, precision, type, _: (
        s.Precision(word.location, precision.text, type)
    ),
    "declaration: qualifiers ';'": lambda qualifiers, _: (
        s.Qualification(qualifiers[0].location, tuple(qualifiers), [])
    ),
    "declaration: qualifiers names ';'": lambda qualifiers, names, _: s.Qualification(
        qualifiers[0].location, tuple(qualifiers), [s.Name(n.location, n.text) for n in names]
    ),
    "declaration: qualifiers NAME body instance ';'": lambda qualifiers, name, body, instance, _: (
        s.InterfaceBlock(name.location, tuple(qualifiers), name.text, body, instance)
    ),
    **_list("names", "NAME", "','"),
    "instance:": lambda: None,
    "instance: declarator": None,
    "declarator: NAME": lambda name: s.Declarator(name.location, name.text),
    "declarator: NAME sizes": lambda name, sizes: (
        s.Declarator(name.location, name.text, tuple(sizes))
    ),
    "initialised: declarator '=' initializer": _initialised,
    "variable: declarator": None,
    "variable: initialised": None,
    **_list("variables", "variable", "','"),
    "prototype: typed NAME '(' ')'": lambda typed, name, *_: _prototype(typed, name, []),
    "prototype: typed NAME '(' parameters ')'": lambda typed, name, _, parameters, __: (
        _prototype(typed, name, parameters)
    ),
    "parameter: typed": lambda typed: s.Parameter(typed[1].location, typed[0], typed[1], ""),
    "parameter: typed declarator": lambda typed, named: (
        s.Parameter(named.location, typed[0], typed[1], named.name, named.sizes)
    ),
    **_list("parameters", "parameter", "','"),
}  # fmt: skip

_STATEMENTS: dict[str, Action] = {
    "compound: '{' statements '}'": lambda start, body, _: s.Compound(start.location, body),
    "statements:": list,
    "statements: statements statement": _append,
    "statement: compound": None,
    "statement: simple": None,
    "statement: control": None,
    "statement: 'case' expression ':'": lambda word, value, _: s.CaseLabel(word.location, value),
    "statement: 'default' ':'": lambda word, _: s.CaseLabel(word.location, None),
    **_each("statement: @ ';'", " ".join(s.JumpKind), lambda word, _: (
        s.Jump(word.location, s.JumpKind(word.text))
    )),
    "statement: 'return' expression ';'": lambda word, value, _: (
        s.Jump(word.location, s.JumpKind.RETURN, value)
    ),
    "simple: declaration": None,
    "simple: ';'": lambda end: s.ExpressionStatement(end.location, None),
    "simple: expression ';'": lambda value, _: s.ExpressionStatement(value.location, value),
    "control: 'if' test statement %prec THEN": lambda word, test, then: (
        s.If(word.location, test, then)
    ),
    "control: 'if' test statement 'else' statement": lambda word, test, then, _, otherwise: (
        s.If(word.location, test, then, otherwise)
    ),
    "control: 'switch' test compound": lambda word, test, body: s.Switch(word.location, test, body),
    "control: 'while' '(' condition ')' statement": lambda word, _, condition, __, body: (
        s.Loop(word.location, s.LoopKind.WHILE, None, condition, None, body)
    ),
    "control: 'do' statement 'while' test ';'": lambda word, body, _, test, __: (
        s.Loop(word.location, s.LoopKind.DO, None, test, None, body)
    ),
    "control: 'for' '(' simple for_test for_step statement": lambda word, _, *parts: (
        s.Loop(word.location, s.LoopKind.FOR, *parts)
    ),
    "control: attribute_list control": _attributed,
    "test: '(' expression ')'": lambda _, value, __: value,
    "condition: expression": None,
    "condition: typed initialised": lambda typed, variable: _variables(typed, [variable]),
    "for_test: ';'": lambda _: None,
    "for_test: condition ';'": lambda condition, _: condition,
    "for_step: ')'": lambda _: None,
    "for_step: expression ')'": lambda step, _: step,
    "attribute_list: '[' '[' attributes ']' ']'": lambda _, __, attributes, *___: attributes,
    "attribute: NAME": lambda name: s.Option(name.location, name.text),
    "attribute: NAME test": lambda name, value: s.Option(name.location, name.text, value),
    **_list("attributes", "attribute", "','"),
}  # fmt: skip

START = "unit"
RULES = _DECLARATIONS | _TYPES | _STATEMENTS | _EXPRESSIONS
