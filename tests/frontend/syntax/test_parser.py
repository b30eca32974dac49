import random
import struct
from contextlib import suppress

import pytest

from glslc.frontend.diagnostics import MAX_ERRORS, Diagnostics
from glslc.frontend.preprocessor import SourceOptions
from glslc.frontend.syntax import nodes as syntax
from glslc.frontend.syntax import tables
from glslc.frontend.syntax.keywords import KEYWORDS, Terminal
from glslc.frontend.syntax.parser import parse, parse_snippet
from glslc.ir.errors import CompileError
from glslc.ir.type_names import named
from glslc.ir.versions import TargetEnv


def declarations(text, **options):
    diagnostics = Diagnostics()
    unit = parse(text, "a.frag", SourceOptions(**options), diagnostics)
    diagnostics.raise_errors()
    return unit.declarations


def errors(text, **options):
    with pytest.raises(CompileError) as caught:
        declarations(text, **options)
    return [f"{d.line}:{d.column}: {d.message}" for d in caught.value.diagnostics]


def statement(text):
    (only,) = parse_snippet(f"void f() {{\n{text}\n}}")[0].body.statements
    return only


def expression(text):
    return statement(f"{text};").expression


def grouped(node):
    match node:
        case syntax.Binary(_, operator, left, right) | syntax.Assignment(_, operator, left, right):
            return f"({grouped(left)} {operator} {grouped(right)})"
        case syntax.Unary(_, operator, operand, postfix):
            return (
                f"({grouped(operand)}{operator})" if postfix else f"({operator}{grouped(operand)})"
            )
        case syntax.Conditional(_, condition, then, otherwise):
            return f"({grouped(condition)} ? {grouped(then)} : {grouped(otherwise)})"
        case syntax.Index(_, base, index):
            return f"{grouped(base)}[{grouped(index)}]"
        case syntax.Field(_, base, name):
            return f"{grouped(base)}.{name}"
    return node.name


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a - b - c * d % e", "((a - b) - ((c * d) % e))"),
        ("a || b ^^ c && d | e ^ f & g", "(a || (b ^^ (c && (d | (e ^ (f & g))))))"),
        ("a & b == c < d << e + f", "(a & (b == (c < (d << (e + f)))))"),
        ("a = b += c, d", "((a = (b += c)) , d)"),
        ("a = b || c ? d, e : f ? g : h = i", "(a = ((b || c) ? (d , e) : (f ? g : (h = i))))"),
        ("-a[b].c[d]++ * !~e", "((-(a[b].c[d]++)) * (!(~e)))"),
        ("a+++b", "((a++) + b)"),
        ("(a + b)[c] * d", "((a + b)[c] * d)"),
    ],
)
def test_operators_bind_as_specified(source, expected):
    assert grouped(expression(source)) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a[n];", "ExpressionStatement(Index(Name('a'), Name('n')))"),
        (
            "a[n] b;",
            "Variables((), TypeSpecifier('a', (Name('n'),), None), [Declarator('b', (), None)])",
        ),
        ("S S;", "Variables((), TypeSpecifier('S', (), None), [Declarator('S', (), None)])"),
        (
            "a[m][][n]();",
            "ExpressionStatement(Call(TypeSpecifier('a', (Name('m'), None, Name('n')), None), []))",
        ),
        ("a.length();", "ExpressionStatement(MethodCall(Name('a'), 'length', []))"),
        ("invariant a, b;", "Qualification((Qualifier('invariant', ()),), [Name('a'), Name('b')])"),
        ("precision highp int;", "Precision('highp', TypeSpecifier('int', (), None))"),
        ("int g(void);", "Function((), TypeSpecifier('int', (), None), 'g', [], None)"),
        (
            'f("a\\n\\"");',
            "ExpressionStatement(Call(TypeSpecifier('f', (), None), [String('a\\n\"')]))",
        ),
    ],
)
def test_statement_trees(source, expected):
    assert repr(statement(source)) == expected


def test_block_keeps_qualifiers_in_order():
    source = "layout(shared, packed, binding = 2) readonly buffer B { S S; int a[], b; } x[2];"
    (block,) = parse_snippet(source)
    assert [qualifier.name for qualifier in block.qualifiers] == ["layout", "readonly", "buffer"]
    options = block.qualifiers[0].options
    assert [option.name for option in options] == ["shared", "packed", "binding"]
    assert options[2].value.value == 2
    assert [[d.name for d in member.declarators] for member in block.members] == [["S"], ["a", "b"]]
    assert (block.name, block.instance.name, block.instance.sizes[0].value) == ("B", "x", 2)


def test_else_belongs_to_the_nearest_if():
    outer = statement("if (a) if (b) c; else d;")
    assert outer.otherwise is None
    assert outer.then.otherwise.expression.name == "d"


def test_loop_parts_and_attributes():
    loop = statement("[[unroll, dependency_length(4)]] for (int i; bool go = a; b) c;")
    assert [attribute.name for attribute in loop.attributes] == ["unroll", "dependency_length"]
    assert loop.initializer.declarators[0].name == "i"
    assert loop.condition.declarators[0].initializer.name == "a"
    assert (loop.step.name, loop.body.expression.name) == ("b", "c")


def test_an_expression_spans_its_text():
    location = expression("x = (a + b) * texture(sky, uv).rgb").value.location
    start = location.column - 1
    assert location.text[start : start + location.length] == "(a + b) * texture(sky, uv).rgb"


@pytest.mark.parametrize(
    ("source", "kind", "value"),
    [
        ("017", "int", 15),
        ("0XfF", "int", 255),
        ("0xFFFFFFFF", "int", -1),
        ("4294967295U", "uint", 2**32 - 1),
        ("true", "bool", True),
        ("09.5", "float", 9.5),
        (".5e1F", "float", 5.0),
        ("2.lf", "double", 2.0),
        ("2.0hf", "float16_t", 2.0),
        ("1ul", "uint64_t", 1),
    ],
)
def test_literals(source, kind, value):
    literal = expression(source)
    assert (literal.kind, literal.value) == (kind, value)


@pytest.mark.parametrize(
    ("source", "bits"),
    [
        ("0.1", 0x3DCCCCCD),
        # Around 1 + 2^-24, and 1 + 3 * 2^-24: a double rounds each of these onto the midpoint.
        ("1.000000059604644775390625", 0x3F800000),
        ("1.00000005960464477539062500001", 0x3F800001),
        ("1.00000017881393432617187499999", 0x3F800001),
        ("340282356779733661637539395458142568447.0", 0x7F7FFFFF),
        ("7.006492321624085354618647916449580657e-46", 1),
        ("1e39", 0x7F800000),
        ("1e999", 0x7F800000),
    ],
)
def test_floats_are_rounded_once(source, bits):
    assert struct.pack("f", expression(source).value) == struct.pack("I", bits)


@pytest.mark.parametrize(
    ("version", "source", "message"),
    [
        ("330", "int a = 08;", "invalid number '08'"),
        ("330", "float a = 1f;", "invalid number '1f'"),
        ("330", "int a = 0x100000000;", "this integer does not fit in 32 bits"),
        ("330", f"int a = {'9' * 5000};", "this integer does not fit in 32 bits"),
        ("120", "int a = 1u;", "the suffix 'u' requires GLSL 1.30"),
        ("100", "float a = 1.0f;", "the suffix 'f' requires GLSL ES 3.00"),
        ("330", "int é a;", "the character U+00E9 is not allowed here"),
        ("330", "int class;", "'class' is a reserved word in GLSL 3.30"),
        ("400", "int sample = 1;", "'sample' is a keyword in GLSL 4.00 and cannot be a name"),
        ("120", "flat varying float a;", "'flat' requires GLSL 1.30"),
        ("300 es", "attribute float a;", "'attribute' was removed in GLSL ES 3.00"),
        ("330", "struct S {};", "expected a member before '}'"),
        ("330", "int a = (int)b;", "GLSL has no casts: write int(…)"),
        ("330", "void f() { if (a) {} void g() {}", "is a '}' missing above?"),
        ("330", "void f() { int a;", "expected '}' at the end of the file"),
        ("330", "int a = " + "(" * 201, "nested past the limit of 200"),
    ],
    ids=lambda value: value[:30],
)
def test_one_mistake_gives_one_message(version, source, message):
    (found,) = errors(f"#version {version}\n{source}")
    assert found.endswith(message)


def test_the_float_suffix_is_only_a_warning_in_glsl_110():
    diagnostics = Diagnostics()
    parse("#version 110\nfloat a = 1.0f;", "a.frag", SourceOptions(), diagnostics)
    assert diagnostics.error_count == 0
    assert [w.message for w in diagnostics.warnings] == ["the suffix 'f' requires GLSL 1.20"]


def test_later_keywords_are_names_in_earlier_versions():
    (variables,) = declarations("#version 110\nint sample, buffer, uint, flat, layout, precise;")
    assert len(variables.declarators) == 6


def test_vulkan_types_are_keywords_only_for_vulkan():
    source = "#version 450\nuniform sampler2D sampler;"
    assert declarations(source)[0].declarators[0].name == "sampler"
    assert errors(source, target_env=TargetEnv.VULKAN)


def test_every_type_keyword_in_the_subset_names_a_type():
    words = [word for word, keyword in KEYWORDS.items() if keyword.terminal == Terminal.TYPE]
    outside = ("d", "subpass", "isubpass", "usubpass", "samplerExternal")
    assert [word for word in words if not named(word) and not word.startswith(outside)] == []


def test_several_syntax_errors_in_one_run():
    source = """struct S { int a; }
void f(int a int b) {
    float x = 1.0
    x = vec3(1, 2;
    x = 1 2 3 4 5;
    if a > 1) x = ;
}"""
    assert errors(source) == [
        "1:20: expected ';' before 'void'",
        "2:13: expected ',' before 'int'",
        "3:18: expected ';' before 'x'",
        "4:18: expected ')' before ';'",
        "5:11: expected ';' before '2'",
        "6:8: expected '(' before 'a'",
        "6:19: expected an expression before ';'",
    ]


def test_errors_are_capped():
    assert len(errors("int a = ;\n" * 1000)) == MAX_ERRORS + 1


def test_long_input_is_ordinary():
    table = parse_snippet("int a[] = {" + "1," * 65536 + "};")[0].declarators[0].initializer
    assert len(table.items) == 65536
    assert expression("+".join(["a"] * 5000)).location.length == 9999
    assert statement("if (a) b; else " * 500 + "c;").otherwise.condition.name == "a"


def test_cached_tables_are_those_of_the_grammar():
    assert tables.load().moves == tables.generate()


def test_mangled_shaders_never_raise_anything_else():
    source = """#version 450 \n #define F( x , y ) x ## y + __LINE__ \n
        #if defined ( F ) && 1 / 1 \n
        layout ( binding = 0 ) uniform B { vec2 a [ 2 ] ; } b ; \n #else \n #line 3 "x" \n #endif \n
        void main ( ) { for ( int i = 0 ; i < F( 1 , 2 ) ; ++ i ) if ( b . a ) break ; else { } }
    """
    words = [word for word in source.split(" ") if word]
    extras = [*words, "\\", "/*", '"', "#", "#include", "#extension", "#pragma", "class", "\0"]
    rng = random.Random(0)
    for _ in range(1000):
        mangled = list(words)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(mangled) + 1)
            mangled[at : at + rng.choice([0, 1, 1, 20])] = rng.sample(extras, rng.randint(0, 2))
        with suppress(CompileError):
            declarations(" ".join(mangled))
