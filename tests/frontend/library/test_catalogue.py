import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from glslc.frontend import library
from glslc.frontend.check import BUILTIN_FUNCTIONS
from glslc.frontend.driver import compile_module
from glslc.frontend.library import catalogue
from glslc.frontend.library.bodies import Bodies
from glslc.frontend.preprocessor import SourceOptions
from glslc.ir.errors import CompileError
from glslc.ir.ops import OPS
from glslc.ir.source import NOWHERE
from glslc.ir.stage import Stage
from glslc.ir.tree.nodes import Call, Name, Operation, Variable
from glslc.ir.tree.traits import Trait
from glslc.ir.tree.walk import reachable, walk
from glslc.ir.versions import EXTENSIONS, Language, Profile


def call(overload):
    arguments = [Name(Variable(p.name, p.type)) for p in overload.parameters]
    return BUILTIN_FUNCTIONS.call(overload, arguments, NOWHERE)


def overload(signature):
    name = signature.partition("(")[0]
    return next(o for o in library.private_overloads(name) if o.signature == signature)


def test_every_overload_passes_the_checker_and_has_its_declared_type():
    for name in catalogue.index().entries:
        for each in library.private_overloads(name):
            if isinstance(node := call(each), Call):
                function = node.function
                assert BUILTIN_FUNCTIONS.function(function.signature) is function
                assert function.builtin and function.name == name and function.body is not None
                assert function.componentwise or function.result.type == each.result


def test_the_index_misses_no_declaration():
    files = Path(library.__file__).parent.glob("*.glsl")
    starts = sum(len(re.findall(r"^\w", path.read_text("utf-8"), re.M)) for path in files)
    index = catalogue.index()
    # The functions that one `SHAPED` declaration stands for share the string that is its body.
    entries = [entry for found in index.entries.values() for entry in found]
    bodies = {id(entry.body) for entry in entries if entry.body}
    assert starts == len(bodies) + sum(not entry.body for entry in entries) + len(index.structs)


def test_a_macro_takes_its_variables_as_arguments():
    assert catalogue.expand("f(POINT(uv), P)") == "f(__pad(uv), __last(uv), P)"


def test_sections_name_only_known_extensions():
    offers = [offer for name in catalogue.index().entries for offer in catalogue.offers(name)]
    assert {e for offer in offers for e in offer.availability.extensions.split()} <= {*EXTENSIONS}


def test_a_single_op_needs_no_call():
    node = call(overload("min(uvec3, uint)"))
    assert isinstance(node, Operation) and node.op is OPS["umin"]
    spellings = library.spellings(OPS["ftrunc"], Language())
    assert {each.name for each in spellings} == {"trunc"}
    assert library.spellings(OPS["ftrunc"], Language(100, Profile.ES)) == []


def test_vector_overloads_share_the_scalar_function():
    function = call(overload("clamp(vec3, float, float)")).function
    assert function.signature == "clamp(float, float, float)"
    assert function.componentwise and not function.late
    assert BUILTIN_FUNCTIONS.function("sin(float)").late


def test_a_function_that_is_declared_pure_has_no_effect_and_reads_no_other_lane():
    names = catalogue.index().entries
    pure = [o for name in names for o in library.private_overloads(name) if Trait.PURE in o.traits]
    assert pure
    for each in pure:
        start = [call(each)]
        nodes = [node for f in reachable(start, builtins=True) for node in walk(f.body)]
        assert not any(type(n) is Operation and (n.op.effect or n.op.convergent) for n in nodes)
        assert not any(type(n) is Name and n.variable.is_writable_memory for n in nodes)


def test_a_body_is_checked_once_and_only_when_it_is_read():
    checked = []

    def check(node, function):
        checked.append(function)
        function.body = ()

    function = Bodies(check).function("sin(float)")
    assert function.signature == "sin(float)" and not checked
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: function.body, range(8))) == [()] * 8
    assert checked == [function]


def test_threads_get_one_function():
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(BUILTIN_FUNCTIONS.function, ["inverse(mat4)"] * 8))) == 1


def test_no_helper_has_the_name_of_an_op():
    assert not {f"__{name}" for name in OPS} & {*catalogue.index().entries}


def test_helpers_are_hidden():
    assert not library.overloads("__sine", Language())
    assert library.requirement("__sine", Language()) is None
    assert all(name.isalnum() for name in library.names(Language()))


@pytest.mark.parametrize(
    ("version", "stage", "expression", "message"),
    [
        ("120", "frag", "trunc(1.0)", "'trunc' requires GLSL 1.30"),
        ("130", "frag", "trunc(1.0)", None),
        ("100", "frag", "dFdx(1.0)", "requires GLSL ES 3.00 or GL_OES_standard_derivatives"),
        ("450", "vert", "dFdx(1.0)", "'dFdx' is only for fragment shaders"),
        ("450", "frag", "barrier()", "'barrier' is only for compute shaders"),
        ("450", "vert", "texture(s, vec2(0), 1.0)", "texture"),
        ("450", "frag", "texture(s, vec2(0), 1.0)", None),
        ("110", "vert", "texture2DLod(s, vec2(0), 1.0)", None),
        ("110", "frag", "texture2DLod(s, vec2(0), 1.0)", "'texture2DLod'"),
        ("130", "frag", "texture2DLod(s, vec2(0), 1.0)", None),
        ("330", "frag", "texture2D(s, vec2(0))", None),
        ("300 es", "frag", "texture2D(s, vec2(0))", "'texture2D' was removed in GLSL ES 3.00"),
        ("450", "frag", "textureOffset(s, vec2(0), ivec2(gl_FragCoord))", "constant expression"),
        ("450", "frag", "textureGatherOffset(s, vec2(0), ivec2(gl_FragCoord))", None),
        ("310 es", "frag", "textureGatherOffset(s, vec2(0), ivec2(1))", None),
        ("310 es", "frag", "textureGatherOffset(s, vec2(0), ivec2(gl_FragCoord))", "constant"),
        ("450", "frag", "textureGather(s, vec2(0), 4)", "must be 0, 1, 2 or 3"),
        ("450", "frag", "subgroupAdd(1)", "requires GL_KHR_shader_subgroup_arithmetic"),
    ],
)
def test_availability(version, stage, expression, message):
    text = f"#version {version}\nuniform sampler2D s; void main() {{ {expression}; }}"
    if message is None:
        compile_module(text, "test", SourceOptions(Stage(stage)))
    else:
        with pytest.raises(CompileError) as raised:
            compile_module(text, "test", SourceOptions(Stage(stage)))
        assert message in raised.value.diagnostics[0].message


def test_a_trait_line_names_real_functions_and_reaches_each_overload():
    for name, words in catalogue.index().traits.items():
        overloads = library.private_overloads(name)
        assert overloads and all({*map(Trait, words)} <= each.traits for each in overloads)
    assert Trait.UNPACKS in BUILTIN_FUNCTIONS.function("unpackHalf2x16(uint)").traits
    assert Trait.UNPACKS not in BUILTIN_FUNCTIONS.function("packHalf2x16(vec2)").traits
