"""What links, what does not, and where each scalar goes."""

import pytest

from glslc.frontend.driver import compile_module
from glslc.frontend.link.merging import merge
from glslc.frontend.link.stages import check_stage, match
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError
from glslc.ir.qualifiers import Interpolation, Sampling
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Call, Name
from glslc.ir.tree.walk import walk
from glslc.ir.types import Base
from glslc.ir.varyings import Varying

MAIN = " void main() {}"
POSITION = " void main() { gl_Position = vec4(0.0); }"


def module(text, stage=Stage.VERTEX, version="450", file="a"):
    return compile_module(f"#version {version}\n{text}", file, SourceOptions(stage))[0]


def merged(*texts, stage=Stage.VERTEX, version="450"):
    return merge([module(t, stage, version, f"source{i}") for i, t in enumerate(texts)])


def linked(vertex, fragment, version="450"):
    vertex += "" if "main" in vertex else POSITION
    fragment += "" if "main" in fragment else MAIN
    return match(module(vertex, version=version), module(fragment, Stage.FRAGMENT, version, "b"))


def test_merging_unifies_globals_and_resolves_calls_in_copies():
    first = module("uniform float u; float f(); void main() { gl_Position = vec4(f() + u); }")
    second = module("layout(location = 3) uniform float u = 2.0; float f() { return u; }")
    whole = merge([first, second])
    (uniform,) = [v for v in whole.variables if v.name == "u"]
    assert (uniform.qualifiers.layout["location"], uniform.value.bits) == (3, (0x40000000,))
    (call,) = [node for node in walk(whole.main.body) if isinstance(node, Call)]
    assert uniform in [n.variable for n in walk(call.function.body) if isinstance(n, Name)]
    assert [f.body for f in first.functions if f.name == "f"] == [None]
    assert first.variables[0].value is None


@pytest.mark.parametrize(("other", "length"), [("float a[];", 3), ("float a[7];", 7)])
def test_an_implicit_size_grows_to_suit_every_source(other, length):
    whole = merged(other + "void f() { a[0] = 1.0; }", "float a[]; void main() { a[2] = 1.0; }")
    assert [v.type.length for v in whole.variables if v.name == "a"] == [length]


def test_length_follows_the_size_that_another_source_gives():
    whole = merged("float a[]; void main() { gl_PointSize = a.length(); }", "float a[7];")
    names = [node for node in walk(whole.main.body) if isinstance(node, Name)]
    assert [name.variable.value.bits for name in names if name.variable.value] == [(7,)]


def test_several_outputs_need_locations_in_es():
    with pytest.raises(CompileError, match="'b' needs a location"):
        linked("", "layout(location = 0) out lowp vec4 a; out lowp vec4 b;", "300 es")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("void f() {}", "void g() {}", "no function 'main'"),
        (MAIN, MAIN, "'main' is defined twice"),
        ("void f(); void main() { f(); }", "void f(int i) {}", r"'f\(\)' is never defined"),
        ("int f();" + MAIN, "float f() { return 1.0; }", "another return type"),
        ("void f(out int i);" + MAIN, "void f(int i) {}", "other qualifiers"),
        ("void g(); void f() { g(); }" + MAIN, "void f(); void g() { f(); }", "recursion"),
        ("float x;" + MAIN, "int x;", "type int here but float"),
        ("float x;" + MAIN, "uniform float x;", "'uniform' here but a plain global"),
        ("float x = 1.0;" + MAIN, "float x = 2.0;", "several initialisers"),
        ("const int x = 1;" + MAIN, "const int x = 2;", "another initialiser"),
        ("float a[2];" + MAIN, "float a[]; void f() { a[2] = 1.0; }", r"float\[3\] here"),
        ("centroid out float x;" + MAIN, "out float x;", "centroid elsewhere"),
        ("struct S { int a; } s;" + MAIN, "struct S { int b; } s;", "members b here but a"),
        ("out B { int a; } x;" + MAIN, "out B { int a; } y;", "instance name 'y'"),
        ("uniform B { int a; };" + MAIN, "uniform int a;", "both outside any block and in"),
        ("out gl_PerVertex { vec4 gl_Position; };", POSITION, "gl_PerVertex must be redeclared"),
    ],
)
def test_sources_of_one_stage_must_agree(first, second, message):
    with pytest.raises(CompileError, match=message):
        merged(first, second)


def test_a_conflict_points_at_both_declarations():
    with pytest.raises(CompileError) as caught:
        merged("uniform float x;" + MAIN, "\n\nuniform int x;")
    (error,) = caught.value.diagnostics
    assert (error.file, error.line, error.column) == ("source1", 4, 13)
    assert "source0:2:15" in error.note


def test_fragment_coordinates_are_redeclared_wherever_they_are_used():
    flipped = "layout(origin_upper_left) in vec4 gl_FragCoord;" + MAIN
    merged(flipped, "void f() {}", stage=Stage.FRAGMENT)
    with pytest.raises(CompileError, match="gl_FragCoord must be redeclared"):
        merged(flipped, "float f() { return gl_FragCoord.x; }", stage=Stage.FRAGMENT)


def test_a_compute_stage_has_one_local_size():
    sized = "layout(local_size_x = 4) in;"
    assert merged(MAIN, sized, stage=Stage.COMPUTE).local_size == (4, 1, 1)
    with pytest.raises(CompileError, match="local size is"):
        merged(sized + MAIN, "layout(local_size_x = 8) in;", stage=Stage.COMPUTE)
    with pytest.raises(CompileError, match="local size"):
        check_stage(merged(MAIN, stage=Stage.COMPUTE))


def test_names_route_each_scalar_with_the_consumers_qualifiers():
    routes = linked(
        "out float unused; out B { float a; int b; } x; out vec2 c;",
        "centroid in vec2 c; in B { noperspective float a; flat int b; } y; in float unfed;",
    )
    assert routes == [
        Varying("c", 0, "c", 0, sampling=Sampling.CENTROID),
        Varying("c", 1, "c", 1, sampling=Sampling.CENTROID),
        Varying("B", 0, "B", 0, Interpolation.NOPERSPECTIVE),
        Varying("B", 1, "B", 1, Interpolation.FLAT, base=Base.INT),
    ]


def test_locations_route_whatever_the_names():
    routes = linked(
        "layout(location = 1) out B { float a[2]; layout(location = 1, component = 3) float b; };",
        "layout(location = 1, component = 3) in float a; layout(location = 1) in float b[2];",
    )
    assert routes == [Varying("B", 2, "a", 0), Varying("B", 0, "b", 0), Varying("B", 1, "b", 1)]


def test_compatibility_varyings_are_routed_as_built_ins():
    routes = linked(
        "void main() { gl_Position = gl_FrontColor = gl_TexCoord[1] = gl_Vertex; }",
        "void main() { gl_FragColor = gl_Color + gl_TexCoord[0]; }",
        "120",
    )
    assert Varying("gl_FrontColor", 3, "gl_Color", 3, builtin=True) in routes
    assert Varying("gl_TexCoord", 2, "gl_TexCoord", 2, builtin=True) in routes


READS = " void main() { float y = x; }"
AT = "layout(location = {})".format


@pytest.mark.parametrize(
    ("version", "vertex", "fragment", "message"),
    [
        ("450", "", "in float x;" + READS, "no output for the input 'x'"),
        ("450", "out float x;", AT(2) + "in float x;" + READS, "no output at location 2"),
        ("450", "out vec2 x;", "in float x;", "type float here but vec2"),
        ("450", "out B { float a, b; };", "in B { float b, a; };", "members b, a here"),
        ("450", "out B { float a; } b[2];", "in B { float a; } b;", r"B here but B\[2\]"),
        ("450", f"{AT(0)} out mat2 a; {AT(1)} out float b;", "", "overlap"),
        ("450", f"{AT(0)} uniform vec4 a[3];", f"{AT(2)} uniform int b;", "uniform location 2"),
        ("450", f"{AT(0)} uniform int a;", f"{AT(1)} uniform int a;", "location 1 here but 0"),
        ("450", "uniform int a = 1;", "uniform int a = 2;", "another initialiser"),
        ("450", "uniform B { mat2 m; };", "layout(row_major) uniform B { mat2 m; };", "order"),
        ("450", "layout(std140) buffer B { int i; };", "buffer B { int i; };", "std140 elsewhere"),
        ("430", "out float x;", "flat in float x;", "flat here but smooth"),
        ("410", "invariant out float x;", "in float x;", "not invariant here"),
        ("410", "out float x;", "sample in float x;", "sample here"),
        ("120", "varying float x;", "varying float x;" + READS, "never writes it"),
        ("130", MAIN, "", "must write gl_Position"),
        ("300 es", "uniform float u;", "uniform lowp float u;", "lowp here but highp"),
        ("100", "", "invariant gl_FragCoord;", "only if gl_Position is"),
    ],
)
def test_stages_must_agree(version, vertex, fragment, message):
    with pytest.raises(CompileError, match=message):
        linked(vertex, fragment, version)


@pytest.mark.parametrize(
    ("version", "vertex", "fragment"),
    [
        ("440", "out float x;", "flat in float x;"),
        ("420", "invariant out float x;", "in float x;"),
        ("120", "#pragma STDGL invariant(all)\nvarying float x;", "varying float x;"),
        ("430", "out float x;", "sample in float x;"),
        ("130", "out float x;", "smooth in float x;" + READS),
        ("100", "uniform float u; varying float x;", "uniform lowp float u; varying lowp float x;"),
    ],
)
def test_what_a_version_leaves_free_may_differ(version, vertex, fragment):
    assert [route.input for route in linked(vertex, fragment, version)] == ["x"]


def test_es_links_only_with_its_own_version():
    with pytest.raises(CompileError, match=r"ES 3\.00 cannot be linked with GLSL 4\.50"):
        match(module(MAIN), module(MAIN, Stage.FRAGMENT, "300 es"))
