import pickle
import shutil
import subprocess
from pathlib import Path

import pytest

from glslc.cli import main
from glslc.tools.host_layout import examination
from glslc.tools.jobs import in_worker

LIGHT = "struct Light { vec3 position; float range; vec3 color; };"
EVERYTHING = f"""{LIGHT}
struct Small {{ float x; }};
layout(std140, binding = 1) uniform Scene {{
    mat3 normal; layout(row_major) mat2x3 rows; float _pad0; vec3 eye; float weights[3];
    Light Light[2]; bool new; int new_; vec2 register[2][3]; Small small;
}} scene;
layout(std430) buffer Data {{ uint count; Small smalls[3]; mat2 turn; Light items[]; }} data;
layout(std430) buffer Only {{ vec3 points[]; }};
"""


def in_this_process(job, cpu_seconds):
    """As `in_worker`, without the second that a new process takes."""
    return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(job))()))


@pytest.fixture
def layout(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(examination, "in_worker", in_this_process)

    def run(glsl, *flags, against=None):
        Path("a.comp").write_text(f"#version 450\n{glsl}")
        Path("a.h").write_text(against or "")
        status = main(["layout", "a.comp", *flags, *["--against", "a.h"] * (against is not None)])
        return status, "".join(capfd.readouterr())

    return run


def test_lists_offsets_and_padding(layout):
    glsl = f"{LIGHT} layout(std430, binding = 2) buffer B {{ float t; mat3 m; Light lights[]; }};"
    assert layout(glsl) == (0, """\
buffer B (std430, binding 2): 64 + 32 n bytes
  offset   size  type     name
       0      4  float    t
       4     12           (padding)
      16     48  mat3     m                   column stride 16 (4 of padding)
      64   32 n  Light[]  lights              array stride 32
      64     12  vec3     lights[0].position
      76      4  float    lights[0].range
      80     12  vec3     lights[0].color
      92      4           (padding)
""")  # fmt: skip


@pytest.mark.parametrize("command", ["gcc -std=c11 -xc", "g++ -std=c++11 -xc++"])
def test_the_header_compiles_even_if_included_twice(layout, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("needs the compiler")
    assert layout(EVERYTHING, "--header", "-o", "out.h") == (0, "")
    text = Path("out.h").read_text()
    assert "static_assert(offsetof(Scene, eye) == 112," in text
    strict = [*command.split(), "-pedantic-errors", "-Wall", "-Werror", "-fsyntax-only", "-"]
    subprocess.run(strict, input=text * 2, text=True, check=True)


def test_the_header_passes_the_check(layout):
    status, output = layout(EVERYTHING, against=layout(EVERYTHING, "--header")[1])
    assert (status, output.count("matches")) == (0, 5)


def block(packing, members):
    return f"{LIGHT} layout({packing}) buffer B {{ {members} }};"


VECTORS = "typedef struct { float x, y, z; } vec3; typedef struct { float x, y, z, w; } vec4;"
C_LIGHT = "struct Lamp { vec3 position; float range; vec3 color; %s };"


@pytest.mark.parametrize(
    ("packing", "glsl", "c"),
    [
        ("std140", "float t; vec3 v; int n;", "float t; alignas(16) vec3 v; int32_t n;"),
        ("std140", "vec3 a; vec3 b;", "float a[4]; vec4 b;"),
        ("std140", "mat4 a, b, c;", "float a[16], b[4][4]; struct { vec4 columns[4]; } c;"),
        ("std140", "mat3 a, b;", "float a[12]; struct { vec4 x, y, z; } b;"),
        ("std140", "float a[2], b[2];", "struct { float v, pad[3]; } a[2]; float b[8];"),
        ("std430", "vec2 v; bool on;", "union { float v[2]; double both; }; VkBool32 on;"),
        ("std430", "vec4 head; float rest[];", "vec4 head;"),
        ("std430", "uint n; vec4 rest[];", "uint32_t n, pad[3]; float rest[];"),
    ],
)
def test_accepts_any_spelling_of_the_same_bytes(layout, packing, glsl, c):
    header = f"{VECTORS} struct B {{ {c} }};"
    assert layout(block(packing, glsl), against=header) == (0, "B: matches\n")


@pytest.mark.parametrize(
    ("packing", "glsl", "c", "problem", "fix"),
    [
        ("std140", "float t; vec3 v; int n;", "float t; vec3 v; int n;",
         "'B.v' is at offset 4 in C, but at 16",
         "12 bytes of padding before it, or declare it `alignas(16)`"),
        ("std140", "vec3 v; float t;", "vec4 v; float t;", "'B.t' is at offset 16",
         "shrink 'v' from 16 to 12"),
        ("std140", "vec3 v; float t;", "vec3 v; int pad; float t;", "'B.t' is at",
         "starting with 'pad'"),
        ("std140", "vec3 v; float t;", "vec3 v; alignas(16) float t;", "'B.t' is at",
         "lower its alignment"),
        ("std140", "float a, b;", "float b, a;", "'B.a' is at offset 4", "move it before 'b'"),
        ("std140", "float a, b;", "float a, c;", "'B.b' is missing", "rename 'c'"),
        ("std140", "float w[4];", "float w[4];", "stride of 4 bytes in C, but 16", "float w[4][4]"),
        ("std430", "vec3 v[4];", "vec3 v[4];", "stride of 12 bytes in C, but 16", "float v[4][4]"),
        ("std430", "vec3 v[];", "float v[];", "stride of 4 bytes in C, but 16", "float v[][4]"),
        ("std430", "float w[4];", "float w[3];", "3 elements in C, but 4", "float w[4]"),
        ("std430", "float w[4];", "float w[5];", "5 elements in C, but 4", "float w[4]"),
        ("std140", "mat3 m;", "float m[9];", "takes 36 bytes in C, but 48", "float m[3][4]"),
        ("std140", "mat3 m;", "float m[4][3];", "stride of 12 bytes in C, but 16", "float m[3][4]"),
        ("std140", "layout(row_major) mat2x4 m;", "float m[2][4];", "2 elements", "float m[4][4]"),
        ("std140", "bool on;", "bool on;", "needs a 4-byte bool", "uint32_t on"),
        ("std140", "int n;", "float n;", "where C has float", "int32_t n"),
        ("std430", "float w[2];", "double w[2];", "where C has double", "float w[2]"),
        ("std140", "vec4 v;", "vec3 v;", "at offset 12, where C has nothing", "float v[4]"),
        ("std140", "Light l;", "float l[8];", "is Light in the shader, but not in C", "Light l"),
        ("std430", "Light l[2];", "struct Lamp l[2];", "stride of 28 bytes",
         "add 4 bytes of padding"),
        ("std430", "uint n; vec4 rest[];", "uint32_t n;", "starts at offset 16",
         "alignas(16) float rest[][4]"),
    ],
)  # fmt: skip
def test_names_the_first_fault_and_its_fix(layout, packing, glsl, c, problem, fix):
    header = f"{VECTORS} {C_LIGHT % ''} struct B {{ {c} }};"
    status, output = layout(block(packing, glsl), against=header)
    assert (status, output.count("error:")) == (1, 1)
    assert problem in output
    assert fix in output.partition("note:")[2]


def test_checks_the_element_of_a_buffer_by_itself(layout):
    glsl, header = block("std430", "Light l[];"), VECTORS + C_LIGHT.replace("Lamp", "Light")
    assert layout(glsl, against=header % "float pad;")[0] == 0
    status, output = layout(glsl, against=header % "")
    assert status == 1
    assert "'Light' takes 28 bytes in C, but 32" in output


def test_points_at_the_member_within_a_nested_struct(layout):
    header = "struct Light {\n    float position[4];\n    float range, color[3];\n};\n"
    _, output = layout(
        block("std140", "vec4 v; Light l;"),
        against=header + "struct B { float v[4]; struct Light l; };",
    )
    assert "a.h:3:11: error: 'B.l.range' is at offset 32 in C, but at 28 in the shader" in output
    assert output.count("error:") == 1


def test_macros_and_directories_serve_both_files(layout):
    Path("include").mkdir()
    Path("include/real.h").write_text("typedef float real;")
    header = "#include <real.h>\nstruct B { real w[N]; };"
    assert layout(block("std430", "float w[N];"), "-DN=3", "-Iinclude", against=header)[0] == 0


def test_fails_when_nothing_matched(layout):
    status, output = layout(block("std430", "float x;"), against="struct Other { float x; };")
    assert status == 1
    assert "The blocks are: B. The structs are: Other" in output


def test_a_double_is_told_to_become_a_float(layout):
    status, output = layout(
        block("std430", "float a, b;"), against="struct B { float a; double b; };"
    )
    assert status == 1
    assert "declare it as `float b`" in output


def test_a_header_may_probe_its_compiler(layout):
    text = """#if !__has_include(<stdint.h>) || !defined __x86_64__
        #error unknown compiler
        #endif
        struct B { std::int32_t a; uint_least32_t b[UINT32_C(1) + !(1 && 0)]; };"""
    assert layout(block("std430", "int a; uint b[2];"), against=text) == (0, "B: matches\n")


def test_a_header_is_written_and_another_checked_at_once(layout):
    result = layout(
        block("std430", "int a;"), "--header", "-o", "out.h", against="struct B { int a; };"
    )
    assert result == (0, "B: matches\n")
    assert "int32_t a;" in Path("out.h").read_text()


@pytest.mark.parametrize(
    "text",
    [
        "#if WIDE\nstruct B { int a, pad, b; };\n#endif",
        "struct B { WIDE int a; int pad, b; };",
    ],
)
def test_a_macro_without_a_value_is_one_or_empty(layout, text):
    glsl = block("std430", "int a; layout(offset = 8) int b;")
    assert layout(glsl, "-DWIDE", against=text) == (0, "B: matches\n")


AWKWARD = """SIZE_MAX SIZE_MAX_ INT32_MAX UINT_LEAST8_WIDTH NULL offsetof linux errno new new_ new__
    int8_t uint32_t ptrdiff_t max_align_t std _LP64 _SIZE_T _SIZE_T_ glsl_SIZE_T _Pragma _Float32
    __x86_64__ __int128 GLSLC_UNSIZED _pad0 INT32_C defined static_assert _Color"""


@pytest.mark.parametrize("command", ["gcc -xc", "g++ -xc++"])
def test_any_name_gives_a_header_that_compiles_and_matches(layout, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("needs the compiler")
    names = AWKWARD.split()
    glsl = "".join(f"struct {name} {{ vec2 {name}; }};" for name in names)
    members = "".join(f"{name} {name};" for name in names)
    glsl += f"""struct L {{ float x[2]; }}; struct L_2 {{ int y; }};
        layout(std140) uniform delete {{ L l; {members} }} a;
        layout(std430) buffer delete_ {{ L l; L_2 m; float rest[]; }} b;"""
    assert layout(glsl, "-w", "--header", "-o", "out.h") == (0, "")
    subprocess.run([*command.split(), "-Wall", "-Werror", "-fsyntax-only", "out.h"], check=True)
    text = Path("out.h").read_text()
    assert "struct _Color _Color;" in text
    status, output = layout(glsl, "-w", against=text)
    assert (status, output.count("matches")) == (0, len(names) + 4)


SIZED = """#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
struct Quant { float16_t scale; int8_t values[3]; };
layout(%s) buffer B {
    uint8_t a; f16vec3 b; dmat3 c; i8vec3 d; layout(row_major) f16mat2x3 e; Quant f[2];
    int64_t g; uint16_t h[3]; uint8_t rest[];
};
"""


@pytest.mark.parametrize("packing", ["std140", "std430", "scalar"])
def test_a_header_of_sized_types_passes_the_check_and_its_own_assertions(layout, packing):
    header = layout(SIZED % packing, "--header")[1]
    assert layout(SIZED % packing, against=header) == (0, "B: matches\nQuant: matches\n")
    if shutil.which("gcc"):
        subprocess.run(["gcc", "-xc", "-fsyntax-only", "-"], input=header, text=True, check=True)


@pytest.mark.parametrize(
    ("glsl", "c", "verdict"),
    [
        ("float16_t", "uint16_t", "matches"),
        ("float16_t", "_Float16", "matches"),
        ("float16_t", "float", "needs a 2-byte float16_t at offset 0, where C has float"),
        ("double", "int64_t", "needs an 8-byte double at offset 0, where C has int64_t"),
        ("uint8_t", "unsigned", "needs a 1-byte uint8_t at offset 0, where C has unsigned"),
    ],
)
def test_a_scalar_must_have_its_width_in_c(layout, glsl, c, verdict):
    source = f"{SIZED.splitlines()[0]}\nbuffer B {{ {glsl} x; }};"
    status, output = layout(source, against=f"struct B {{ {c} x; }};")
    assert verdict in output
    assert status == (verdict != "matches")


def test_a_header_that_crashes_libclang_is_refused(layout, monkeypatch):
    monkeypatch.setattr(examination, "in_worker", in_worker)
    block, header = "buffer B { float a; };", "struct B { float a; };"
    assert layout(block, against=header) == (0, "B: matches\n")
    status, output = layout(block, against=f"{header} int x = {'- ' * 100_000}1;")
    assert status == 1 and "a.h:1:1: error: libclang crashed on this header" in output
