import random
import shutil
import subprocess
from pathlib import Path

import pytest

import glslc
from glslc.tools.host_layout import c_parser
from glslc.tools.host_layout.c_header import Header

GCC = shutil.which("gcc")
needs_gcc = pytest.mark.skipif(not GCC, reason="needs gcc")

ORDINARY = r"""
/* A header with the usual furniture. It's got an apostrophe. */
#pragma once
#ifndef HOST_H
#define HOST_H
#include <assert.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include "vectors.h"
#ifdef __cplusplus
extern "C" {
#endif
#define MAX_LIGHTS (2u * \
                    2)
#define LOG(...) printf(__VA_ARGS__)
#define CHECK(condition) static_assert(condition, #condition)
#if defined(_MSC_VER)
#define ALIGN(n) __declspec(align(n))
#elif __STDC_VERSION__ >= 201112L
#define ALIGN(n) __attribute__((aligned(n)))
#else
#error "no way to align"
#endif
typedef ALIGN(16) float vec4[4];
typedef struct Later Later;
typedef void (*Callback)(FILE *stream, const char *format, ...);
enum Kind { POINT, SPOT = 1 << 1, SUN, KINDS };
extern int counter;
static const float table[2] = {1.0f, 2.0f};
struct Device { FILE *log; Callback done; };
int open_device(struct Device *device, FILE *log) __attribute__((warn_unused_result));
static inline int is_brace(const char *c) { if (*c == '{' || *c == '"') { return 1; } return 0; }
struct Later { bool on; vec4 colours[KINDS]; enum Kind kind; long double wide; };
typedef struct {
    unsigned char a, b[010];
    alignas(16) vec3 position;
    _Alignas(vec4) const float radius;
    union { float weight; struct { uint16_t low, high; }; };
    Later lights[MAX_LIGHTS];
    char pad[16 - sizeof(vec3) % 16];
    float late ALIGN(2 * sizeof(vec4));
    int *pointers[2], (*to_array)[5];
    static_assert(sizeof(int) == 4, "int");
    float rest[];
} Scene, *SceneRef;
CHECK(offsetof(Scene, a) == 0);
#pragma pack(push, 2)
struct Tight { char a; double b; };
#pragma pack(pop)
typedef struct __attribute__((__packed__)) { char a; int b; } Packed;
typedef struct { float x; } Wide ALIGN(32);
struct Last { char a; Wide b; float c; };
#ifdef __cplusplus
}
#endif
#endif
"""


@pytest.fixture(autouse=True, params=["as installed", "with no compiler"])
def machine(request, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    if request.param == "with no compiler":
        monkeypatch.setattr(shutil, "which", lambda name: None)
        monkeypatch.setattr(c_parser, "_AS_GCC", [*c_parser._AS_GCC, "-nostdinc"])


def read(text, file="host.h"):
    return Header(text, str(file))


def assert_as_gcc(text, names, folder):
    """gcc must accept a static assertion of every figure that we work out."""
    header, facts = read(text, folder / "host.h"), []
    for spelled in names:
        type = header.find(spelled.split()[-1])
        facts += [f"sizeof({spelled}) == {type.size}"]
        placed = [each for each in type.fields if each.addressable]
        facts += [f"offsetof({spelled}, {each.name}) == {each.offset}" for each in placed]
    checks = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    (folder / "host.c").write_text(f"#include <stddef.h>\n{text}\n{checks}")
    command = [GCC, "-w", "-fsyntax-only", folder / "host.c"]
    run = subprocess.run(command, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()[:2000]


@needs_gcc
def test_an_ordinary_header_is_laid_out_as_by_gcc(tmp_path):
    (tmp_path / "vectors.h").write_text("#pragma once\ntypedef struct { float x, y, z; } vec3;\n")
    names = ["Scene", "Later", "struct Device", "struct Tight", "Packed", "Wide", "struct Last"]
    assert_as_gcc(ORDINARY, names, tmp_path)


@needs_gcc
def test_random_structs_are_laid_out_as_by_gcc(tmp_path):
    choose = random.Random(7).choice
    types = ["char", "uint16_t", "int", "float", "double", "long long", "void *", "unsigned short"]
    text, names = "#include <stdint.h>\n", []
    for number in range(60):
        body = ""
        for member in "abcde"[: choose([1, 2, 3, 5])]:
            plain = f"{choose(types + names[-3:])} {member}{choose(['', '', '[3]', '[2][2]'])}"
            body += choose([
                f"{plain};", f"{plain};", f"{plain};", f"_Alignas(64) {plain};",
                f"{plain} __attribute__((aligned({choose([2, 8, 16])})));",
                f"__attribute__((packed)) {plain};", f"union {{ {plain}; int {member}2; }};",
                f"unsigned {member} : {choose([1, 7, 30])};", f"short : {choose([0, 9])}; {plain};",
            ])  # fmt: skip
        attribute = choose(["", "", "__attribute__((packed))", "__attribute__((aligned(16)))"])
        before, after = choose([(attribute, ""), ("", attribute)])
        text += f"#pragma pack({choose(['', '', '', 1, 4])})\n"
        text += (
            f"typedef {choose(['struct'] * 4 + ['union'])} {before} {{{body}}} {after} S{number};\n"
        )
        names.append(f"S{number}")
    assert_as_gcc(text, names, tmp_path)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("struct S { bool on; };", 1),
        ("typedef enum { false, true } bool; struct S { bool on; };", 4),
        ('extern "C" { struct A { int x; }; } namespace n { struct alignas(16) S { A a; }; }', 16),
    ],
)
def test_reads_older_c_and_the_plainest_cpp(text, size):
    assert read(text).find("S").size == size


def test_what_is_not_asked_for_need_not_be_readable():
    header = read("struct A { VkDevice device; }; struct B { int @ x; }; struct C { float x, y; };")
    assert header.find("C").size == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("struct S {\n  vec3 x;\n};", "host.h:2:8: error: cannot tell .* 'vec3'"),
        ("struct S {\n  int x[N];\n};", "host.h:2:9: error: cannot tell .* identifier 'N'"),
        ("struct S { int x[1 / 0]; };", "cannot tell"),
        ("struct S { int x[-1]; };", "negative size"),
        ("struct S { alignas(-4) int x; };", "cannot tell .* alignment"),
        ("struct S {\n  int x\n  int y;\n};", "host.h:2:8: error: .* expected ';'"),
        ("typedef struct { glm::vec3 x; } S;", "cannot tell"),
        ("struct S { int x;", "cannot tell"),
        ("struct S { struct S inner; };", "incomplete type"),
        ("enum { A = A }; struct S { int x[A]; };", "identifier 'A'"),
        ("enum { A = N, B }; struct S { int x[B]; };", "identifier 'N'"),
        ("typedef float T[N]; typedef T U; struct S { U x; };", "identifier 'N'"),
        ("typedef ALIGN(16) float T; struct S { T x; };", "cannot tell"),
        ("ALIGN(16) struct S { int x; };", "cannot tell"),
        ("struct ALIGN(16) S { int x; };", "cannot tell"),
        ("typedef struct { int x; } PACKED S;", "cannot tell"),
        ("struct S { int x ALIGN(16); };", "cannot tell"),
        ("#if 1\nstruct S { int x; };", "unterminated conditional"),
        ("#error too old", "too old"),
        ("#if HAS(x)\n#endif\nint a;\nstruct S { int x; };", "'HAS' is not defined"),
        ("#include <nonesuch.h>\n#if WIDE\n#define N 2\n#endif\nstruct S { int x; };", "'WIDE'"),
        ("struct B { int x; }; struct S : B { int y; };", "inherited members"),
        ("namespace a { struct S { int x; }; } namespace b { struct S { char x; }; }", "scope"),
        ('struct __attribute__((scalar_storage_order("big-endian"))) S { int x; };', "storage"),
    ],
)
def test_a_refusal_has_a_place_and_a_cause(text, message):
    with pytest.raises(glslc.CompileError, match=message):
        read(text).find("S")


def lengths(*expressions):
    members = "".join(f"char m{n}[{each}];" for n, each in enumerate(expressions))
    return f"struct S {{ {members} }};"


def chosen_by(condition):
    return f"#if {condition}\n#define N 3\n#else\n#define N 1\n#endif\n{lengths('N')}"


@needs_gcc
@pytest.mark.parametrize(
    "text",
    [
        lengths("-4 % 16 + 16", "-7 / 2 + 9", "(unsigned char)268", "-1 < 0u ? 1 : 2", "'\\n'"),
        lengths('sizeof "abc"', "~0u >> 29", "(int)2.5", "sizeof(1 ? 1 : 1L)", "0b11"),
        "#include <stddef.h>\nstruct A { char a; int b; };" + lengths("offsetof(struct A, b)"),
        chosen_by("__has_include(<nonesuch.h>)"),
        chosen_by("__has_include(<stdint.h>) && __has_attribute(aligned)"),
        chosen_by("defined __clang__ || defined _MSC_VER || __GNUC__ < 5"),
        chosen_by("defined __has_feature && defined __has_declspec_attribute"),
        chosen_by("defined __SSE2__ && __SIZEOF_POINTER__ == 8 && __BYTE_ORDER__ == 1234"),
        "#include <stdint.h>\n" + chosen_by("UINTPTR_MAX > 0xffffffffu && INT32_MIN < 0"),
        "#include <limits.h>\n" + chosen_by("ULONG_MAX > UINT_MAX && CHAR_BIT == 8"),
        "#define V(n, ...) float n, __VA_ARGS__\nstruct S { V(a, b, c[2]); };",
        "#pragma pack(push,a,4)\n#pragma pack(push,b,2)\n#pragma pack(pop,a)\n"
        "struct S { char a; double b; };",
        "enum E { A = 0x100000000 }; enum __attribute__((packed)) F { B = 300 };"
        "struct S { char a; enum E e; char b; enum F f; };",
        "#include <immintrin.h>\nstruct S { char a; __m128 b; __m128i c; __m256 d; };",
        "typedef float V __attribute__((vector_size(8))); struct S { char a; V v; };",
        "typedef int T __attribute__((mode(DI))); struct S { char a; T t; __int128 w; };",
        "struct S { char a; _Atomic int b; float _Complex c; __typeof__(1.0) d; };",
        "#include <math.h>\n#include <stdlib.h>\nstruct S { float_t a; size_t b; };",
        "struct A { int new, class; }; struct S { struct A; char this; };",
        "struct S { char a; _Alignas(16) union { int b; }; };",
        "struct O { struct S { char a; int b; } s; };",
    ],
)
def test_agrees_with_gcc(text, tmp_path):
    assert_as_gcc(text, ["struct S"], tmp_path)


@needs_gcc
@pytest.mark.parametrize(
    "text",
    [
        "#define N 1\n#pragma pack(N)\nstruct S { char a; int b; };",
        "struct S { char a;\n#pragma pack(1)\nint b; };",
        "struct A { char c[3]; }; struct S { _Atomic struct A a; char b; };",
        "typedef int T __attribute__((aligned(16))); struct S { char a; T b : 3; char c; };",
        "#pragma pack(2)\nstruct S { char a; int b : 3 __attribute__((aligned(8))); char c; };",
        "struct __attribute__((aligned(16))) S; struct S { char a; };",
        "struct S { char a; __attribute__((aligned(32))) union { int b; }; };",
        "#pragma options align=packed\nstruct S { char a; int b; };",
        "#pragma ms_struct on\nstruct S { char a : 1; int b : 1; char c; };",
        "typedef float V __attribute__((ext_vector_type(3))); struct S { V a; char b; };",
        chosen_by("__has_attribute(ext_vector_type)"),
    ],
)
def test_where_clang_and_gcc_differ_it_follows_gcc_or_cannot_tell(text, tmp_path):
    try:
        assert_as_gcc(text, ["struct S"], tmp_path)
    except glslc.CompileError as error:
        assert "cannot tell" in str(error)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("template <class T, int N> struct V { T v[N]; }; struct S { V<float, 3> a; };", 12),
        ("#include <cstdint>\nclass S { std::int16_t a = 1; public: int f() { return 1; } };", 2),
        ("constexpr int N = 3; using T = float[N]; struct S { T a; static int b; };", 12),
        ("enum class E : char { A }; struct Tag {}; struct S : Tag { E e; };", 1),
        ("#include <nonesuch.h>\nstruct S { Device *device; GLfloat x; };", 16),
        ("struct A { int x; }; struct S { A a; __declspec(align(16)) uint32_t b; };", 32),
        ("typedef alignas(8) float V[2]; struct S { char a; V v; };", 16),
        ("__pragma(pack(1)) struct S { char a; int b; };", 5),
        ('struct S { int a; static_assert(0, ""); }; static_assert(sizeof(struct S) == 1);', 4),
    ],
)
def test_reads_cpp_and_headers_that_do_not_stand_alone(text, size):
    assert read(text).find("S").size == size


def test_lists_the_files_that_it_read(tmp_path):
    (tmp_path / "a.h").write_bytes(b'\xef\xbb\xbf/* caf\xe9 */\r\n#include "b.h"\r\n')
    (tmp_path / "b.h").write_bytes(b"// \xe9\r\n#define N \\\r\n 2\r\nstruct S { int x[N]; };")
    header = read('#include "a.h"')
    assert header.find("S").size == 8
    assert [Path(each).name for each in header.files] == ["host.h", "a.h", "b.h"]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ('#include "nonesuch.h"', 1),
        ("#include <nonesuch.h>\n#ifdef WIDE\n#endif", 1),
        ("#ifndef GUARD\n#define GUARD\n#include <nonesuch.h>\n#endif", 0),
    ],
)
def test_warns_of_a_missing_include_that_may_matter(text, count):
    assert len(read(text).warnings) == count
