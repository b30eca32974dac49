import random
import shutil
import subprocess

import pytest

import glslc
from glslc.frontend.diagnostics import Diagnostics
from glslc.host_layout.c_header import Header
from glslc.host_layout.c_preprocessor import preprocess

needs_gcc = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")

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


def read(text, file="host.h"):
    return Header(preprocess(text, str(file), {}, [], Diagnostics()))


def assert_as_gcc(text, names, folder):
    """gcc must accept a static assertion of every figure that we work out."""
    header, facts = read(text, folder / "host.h"), []
    for spelled in names:
        type = header.find(spelled.split()[-1])
        facts += [f"sizeof({spelled}) == {type.size}", f"_Alignof({spelled}) == {type.align}"]
        placed = [each for each in type.fields if each.type[0] != "a bit-field"]
        facts += [f"offsetof({spelled}, {each.name}) == {each.offset}" for each in placed]
    checks = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    (folder / "host.c").write_text(f"#include <stddef.h>\n{text}\n{checks}")
    run = subprocess.run(["gcc", "-w", "-fsyntax-only", folder / "host.c"], capture_output=True)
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
    for number in range(300):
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
        ("struct S {\n  vec3 x;\n};", "host.h:2:3: error: the size of 'vec3' is not known"),
        ("struct S {\n  int x[N];\n};", "host.h:2:9: error: cannot work out this constant"),
        ("struct S { int x[1 / 0]; };", "cannot work out this constant"),
        ("struct S { int x[-1]; };", "length is negative"),
        ("struct S { alignas(-4) int x; };", "power of two"),
        ("struct S {\n  int x\n  int y;\n};", "host.h:3:3: error: cannot read this declaration"),
        ("typedef struct { glm::vec3 x; } S;", "cannot read this declaration"),
        ("struct S { int x;", "cannot read this declaration"),
        ("struct S { struct S inner; };", "in terms of itself"),
        ("enum { A = A }; struct S { int x[A]; };", "in terms of itself"),
        ("typedef T S; typedef S T;", "in terms of itself"),
        ("#if 1\nstruct S { int x; };", "#if without #endif"),
        ("#error too old", "#error too old"),
    ],
)
def test_a_refusal_has_a_place_and_a_cause(text, message):
    with pytest.raises(glslc.CompileError, match=message):
        read(text).find("S")
