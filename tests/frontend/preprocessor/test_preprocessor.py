import pytest

from glslc.frontend.diagnostics import Diagnostics
from glslc.frontend.lexer import read_source
from glslc.frontend.preprocessor import SourceOptions, macros, preprocess
from glslc.ir.errors import CompileError, UsageError
from glslc.ir.limits import SOURCE_BYTES
from glslc.ir.stage import Stage
from glslc.ir.versions import Profile, TargetEnv

MAIN = "void main() {}\n"


def run(text, file="a.frag", **options):
    diagnostics = Diagnostics()
    result = preprocess(text, str(file), SourceOptions(**options), diagnostics)
    diagnostics.raise_errors()
    return result


def expand(text, file="a.frag", **options):
    return " ".join(token.text for token in run(text, file, **options).tokens)


def errors(text, file="a.frag", **options):
    with pytest.raises(CompileError) as caught:
        run(text, file, **options)
    return [f"{d.line}: {d.message}" for d in caught.value.diagnostics]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#define f 9\n1.0f f", "1.0f 9"),
        ("#define E 1\n0xE+E 1E+1", "0xE + 1 1E+1"),
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define f(x) x\nf(f(f))(1)", "f ( 1 )"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define f(x) [x]\n#define g f\ng\n(1) f + f()", "[ 1 ] f + [ ]"),
        ("#define f (x) x\nf", "( x ) x"),
        ("#define f(a, b) b a\nf((1, 2), 3)", "3 ( 1 , 2 )"),
        ("#define f() 1\nf() f", "1 f"),
        ("#define A 1\n#define AB 2\n#define j(a, b) a ## b\nj(A, B) j(A,) j(, A) j(,)", "2 1 1"),
        ("#define j(a, b, c) x a ## b ## c\nj(,,z) j(1,,.5) j(<, <, =)", "x z x 1.5 x <<="),
        ("#define f(x) x\nf(1\n#if 0\n2\n#else\n3\n#endif\n)", "1 3"),
        ("#define A 1\nA\n#undef A\n#define A 2\nA", "1 2"),
        ("#define A 1 + 2\n#define A  1 /* */ +  2\nA", "1 + 2"),
        ("#define A 1 /*\n*/ 2\nA", "1 2"),
        ("fo\\\no // bar \\\nbaz\n__LINE__", "foo 4"),
        ("#version 330\n#undef __VERSION__\n#undef __FILE__\n__FILE__", "__FILE__"),
        ("#version 330\n#undef __LINE__\n#define __LINE__ 70\n__LINE__", "70"),
        ("#define HERE __LINE__\n\nHERE", "3"),
        ("#version 330\n#line 10 3\n__LINE__ __FILE__ __VERSION__", "10 3 330"),
        ("#version 150\n#line 10\n__LINE__", "11"),
        ("#version 100\n#line 2 * 5\n__LINE__ GL_ES", "10 1"),
        ("#if 0\nit's \"@ 4096ul\n#nonsense\n#if 1 +\n#else x\n#endif\n#endif\n#\nok", "ok"),
        ("#if 0\na\n#elif 1\nb\n#elif 1 / 0\nc\n#else\nd\n#endif", "b"),
        ("#version 300 es\n#if defined(A) && A > 1\na\n#else\nb\n#endif", "b"),
        ("#version 150\nGL_core_profile GL_ARB_gpu_shader5 GL_ES VULKAN", "1 1 GL_ES VULKAN"),
    ],
)
def test_expansion(source, expected):
    assert expand(source) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "1 + 2 * 3 == 7 && 10 - 3 - 2 == 5",
        "-7 / 2 == -3 && -7 % 2 == -1 && 7 / -2 == -3",
        "(1 << 4 | 3 & ~1 ^ 1) == 19 && 010 == 8 && 0x1F == 31u",
        "1 || 1 / 0",
        "!UNKNOWN && !defined UNKNOWN && defined ONE && defined(ONE) && ONE",
        "HAS_ONE",
    ],
)
def test_true_conditions(condition):
    source = f"#define ONE 1\n#define HAS_ONE defined(ONE)\n#if {condition}\nyes\n#endif\n"
    assert expand(source) == "yes"
    assert expand(source.replace(f"#if {condition}", f"#if !({condition})")) == ""


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("#define A 1\n#define A 2", "2: macro 'A' is already defined differently"),
        ("#define GL_mine", "1: macro names that start with 'GL_' are reserved"),
        ("#version 100\n#undef __LINE__", "2: cannot #undef '__LINE__'"),
        ("#define f(a, a) a", "1: parameter 'a' appears twice"),
        ("#define f(a,) a", "1: expected a parameter before ')'"),
        ("#define f(a) #a", "1: GLSL has no '#' operator"),
        ("#define f(a) a ##", "1: '##' cannot begin or end 'f'"),
        ("#define f(a) a\nf(1, 2)", "2: macro 'f' takes 1 argument, not 2"),
        ("#define f(a) a\nf(1", "2: the call of 'f' is never closed"),
        ("#define A + ## -\nA", "2: pasting '+' and '-' does not give one token"),
        ("#if 1 % 0\n#endif", "1: division by zero"),
        ("#if 1.0\n#endif", "1: expected an integer instead of '1.0'"),
        ("#if 1 2\n#endif", "1: unexpected '2'"),
        ("#if\n#endif", "1: expected an expression after 'if'"),
        ("#version 100\n#if A\n#endif", "2: 'A' is not a macro"),
        ("\n#ifdef A", "2: #ifdef without #endif"),
        ("#endif", "1: #endif without #if"),
        ("#if 1\n#else\n#elif 1\n#endif", "3: #elif after #else"),
        ("#error too  old", "1: #error too old"),
        ("#import x", "1: unknown directive '#import'"),
        ("#pragma x\n#version 330", "2: #version must come before"),
        ("#version 331", "1: there is no GLSL version 331"),
        ("#version 300", "1: version 300 takes the profile 'es'"),
        ("#version 120 core", "1: version 120 takes no profile"),
        ("#extension all : enable", "1: the behaviour of 'all' must be one of warn, disable"),
        ("#extension GL_FOO_bar : require", "1: unknown extension 'GL_FOO_bar'"),
        ("#extension GL_EXT_ray_query : require", "1: extension not supported: GL_EXT_ray_query"),
        ("#version 100\n#extension GL_ARB_gpu_shader5 : require", "2: GL_ARB_gpu_shader5 is not"),
        ("void f() {\n#pragma debug(on)\n}", "2: this pragma belongs outside functions"),
        ("a\n/*/", "2: this comment is never closed"),
        ('#include "absent.glsl"', "1: cannot find 'absent.glsl'"),
    ],
)
def test_mistakes(source, message):
    (found,) = errors(source)
    assert found.startswith(message)


def test_every_bad_directive_is_reported():
    assert [error[0] for error in errors("#a\n#define\nok\n#line x")] == ["1", "2", "4"]


@pytest.mark.parametrize(
    ("source", "options", "version", "profile"),
    [
        (MAIN, {}, 110, Profile.COMPATIBILITY),
        ("#define ENTRY main\nvoid ENTRY() {}", {}, 110, Profile.COMPATIBILITY),
        ("// Call this from main().\nvoid f() {}", {}, 460, Profile.COMPATIBILITY),
        ("void f() {}", {"target_env": TargetEnv.OPENGL}, 110, Profile.COMPATIBILITY),
        ("/* c */ # version 330\n", {}, 330, Profile.CORE),
        ("#version 330\n", {"std": "310es"}, 310, Profile.ES),
    ],
)
def test_version(source, options, version, profile):
    assert run(source, **options).language[:2] == (version, profile)


def test_vulkan_is_strict_about_versions():
    assert expand("#version 450\nVULKAN", target_env=TargetEnv.VULKAN) == "100"
    assert "Vulkan needs" in errors("#version 300 es\n", target_env=TargetEnv.VULKAN)[0]


def test_stage_comes_from_option_then_pragma_then_name():
    pragma = "#pragma shader_stage(compute)\n" + MAIN
    assert run(pragma, "a.frag", stage=Stage.VERTEX).language.stage is Stage.VERTEX
    assert run(pragma, "a.frag").language.stage is Stage.COMPUTE
    assert run(MAIN, "dir.frag/A.VSH.glsl").language.stage is Stage.VERTEX
    assert run("void f() {}", "lib.glsl").language.stage is None
    assert run(MAIN, "a.glsl").language.stage is None  # Only compiling it needs one.
    assert errors(MAIN, "a.mesh") == ["1: not supported: mesh shaders"]


def test_extensions_count_if_enabled_for_some_code():
    source = """#version 450
        #extension GL_ARB_shader_clock : enable
        #extension all : disable
        #extension GL_KHR_shader_subgroup_vote : require
        int a;
        #extension all : disable
    """
    extensions = run(source).language.extensions
    assert extensions == {"KHR_shader_subgroup_vote", "KHR_shader_subgroup_basic"}


def test_defines_from_the_caller():
    defines = {"EMPTY": "", "N": 3, "ON": True, "TWICE(x)": "x + x"}
    assert expand("EMPTY TWICE(N) ON", defines=defines) == "3 + 3 true"


@pytest.mark.parametrize(
    "options",
    [{"defines": {"1x": ""}}, {"defines": {"": ""}}, {"defines": {"a b": "1"}}, {"std": "x"}],
)
def test_bad_options_are_the_callers_mistake(options):
    with pytest.raises(UsageError):
        run("", **options)


def test_includes(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "x.h").write_text("#pragma once\nbeside")
    (tmp_path / "lib/x.h").write_text('library\n#include "y.h"\n#include "../x.h"')
    (tmp_path / "lib/y.h").write_text("\ninner")
    source = '#include "x.h"\n#define X <x.h>\n#include X\nend'
    result = run(source, tmp_path / "a.frag", include_dirs=[tmp_path / "lib"])
    assert [token.text for token in result.tokens] == ["beside", "library", "inner", "end"]
    assert result.tokens[2].location[:2] == (str(tmp_path / "lib/y.h"), 2)
    assert result.included[:3] == [str(tmp_path / name) for name in ("x.h", "lib/x.h", "lib/y.h")]


def test_line_can_rename_the_file():
    (token,) = run('#line 7 "other.glsl"\n  a').tokens
    assert token.location == ("other.glsl", 7, 3, 1, "  a")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("latin-1"),
        lambda text: text.rstrip().encode() + b"\0",
    ],
)
def test_files_as_editors_save_them(tmp_path, save):
    (tmp_path / "a").write_bytes(save("#version 330\n// café\n#define A \\\n 1\nA __LINE__\n"))
    assert expand(read_source(tmp_path / "a")) == "1 5"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_named(tmp_path, encoding):
    (tmp_path / "a").write_text(MAIN, encoding)
    assert "UTF-16" in errors(read_source(tmp_path / "a"))[0]


@pytest.mark.parametrize(
    "source",
    [
        "".join(f"#define a{i + 1} a{i} a{i}\n" for i in range(40)) + "a40",
        "#define f(x) x x\n" + "f(" * 40 + "1" + ")" * 40,
        "#define g(x) x ## x\n#define f(x) g(x)\n" + "f(" * 60 + "a" + ")" * 60,
    ],
    ids=["objects", "arguments", "pastes"],
)
def test_macro_bombs_meet_the_limit(source, monkeypatch):
    monkeypatch.setattr(macros, "MACRO_TOKENS", 10_000)
    assert "the limit of 10,000 tokens" in errors(source)[0]


def test_other_limits_are_named(tmp_path):
    (tmp_path / "self.h").write_text('#include "self.h"')
    assert "limit of 64" in errors('#include "self.h"', tmp_path / "a.frag")[0]
    assert "limit of 16 MB" in errors(" " * (SOURCE_BYTES + 1))[0]
    assert "limit of 200" in errors("#if " + "(" * 201)[0]
    assert "limit of 200" in errors("#define f(x) x\n" + "f(" * 300)[0]


def test_printed_output_keeps_what_the_compiler_needs():
    source = (
        "#version 330\n#define NEG -\n#extension all : warn\nint a = // c\n  -NEG-1;\n#pragma x"
    )
    expected = "#version 330 core\n#extension all : warn\nint a =\n  - - -1;\n#pragma x\n"
    assert str(run(source)) == expected


@pytest.mark.parametrize(
    "skipped",
    [
        "a / b\n\n c\n",
        "a /* a comment hides\n#else\n */ b\n",
        "a // opens nothing: /*\n",
        '"/*" b\n',
        "a \\\n#else\n",
        "a # else\n/\n*\n",
    ],
)
def test_a_skipped_group_ends_only_at_a_real_directive(skipped):
    [token] = run(f"#if 0\nx\n{skipped}/* */ #else\n  y\n#endif").tokens
    assert (token.text, *token.location[1:3]) == ("y", 4 + skipped.count("\n"), 3)
