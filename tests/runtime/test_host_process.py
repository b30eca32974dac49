"""Nothing about the host process changes a result, and nothing that we do ends it."""

import ctypes
import os
import platform
import subprocess
import sys

import llvmlite.binding as llvm
import numpy as np
import pytest

import glslc
from glslc.runtime import machine_code

on_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs x86-64 Linux"
)


def python(code, **environment):
    command = [sys.executable, "-c", f"import glslc, numpy as np\n{code}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@on_x86_linux
@pytest.mark.parametrize("mode", [0x8040, 0x4000], ids=["flush-to-zero", "round-up"])
@pytest.mark.parametrize("engine", ["jit", "interpreter"])
def test_the_callers_float_mode_changes_nothing_and_is_kept(mode, engine):
    x = np.full(4, 2e-38, np.float32)
    expected = (x * np.float32(0.3) + np.float32(2e-38) * np.float32(0.1)).view(np.uint32)
    c, normal, odd, after = ctypes.CDLL(None), *[(ctypes.c_uint32 * 8)() for _ in range(3)]
    c.fegetenv(normal), c.fegetenv(odd)
    odd[7] |= mode  # MXCSR.
    c.fesetenv(odd)
    try:
        shader = glslc.compile("float f(float x) { return x * 0.3 + 2e-38 * 0.1; }")
        found = shader.call("f", x, engine=engine).view(np.uint32)
        c.fegetenv(after)
    finally:
        c.fesetenv(normal)
    assert found.tolist() == expected.tolist()
    assert after[7] & mode == mode


@on_x86_linux
def test_code_loads_wherever_there_is_room():
    """Holes of one page, gigabytes apart, draw a kernel's code and constants apart."""
    code = """import ctypes, mmap
def scaled(n): return glslc.compile(f"float f(float x) {{ return x * {n}.5; }}").call("f", [2] * 64)
scaled(0)
c, GAP = ctypes.CDLL(None), 3 << 30
c.mmap.restype = ctypes.c_size_t
def reserve(size):
    return c.mmap(None, ctypes.c_size_t(size), 0, mmap.MAP_PRIVATE | mmap.MAP_ANON, -1, None)
start = reserve(40 * GAP)
while reserve(mmap.PAGESIZE) > start: pass  # Every gap above it is now filled.
for n in range(1, 40): c.munmap(ctypes.c_size_t(start + n * GAP), mmap.PAGESIZE)
assert [scaled(n)[0] for n in range(1, 4)] == [3, 5, 7]"""
    assert python(code).returncode == 0


@on_x86_linux
@pytest.mark.parametrize(
    ("cpu", "works"),
    [("native", True), ("x86-64-v2", True), ("knl", True), ("pentium3", False), ("m1", False)],
)
def test_a_named_cpu_works_or_is_refused(cpu, works):
    code = """try: print(glslc.compile("float f(float x) { return floor(x); }").call("f", 2.5))
except glslc.UsageError as error: print(error)"""
    assert python(code, GLSLC_CPU=cpu).stdout.startswith("2.0" if works else "GLSLC_CPU is")


@on_x86_linux
def test_a_large_frame_on_windows_calls_the_systems_probe():
    text = glslc.compile("void main() {}", "vert").emit("llvm")
    frame = "entry:\n%big = alloca [99999 x i8]\nstore volatile ptr %big, ptr %control"
    machine_code.host()
    machine = llvm.Target.from_triple("x86_64-pc-windows-msvc").create_target_machine()
    assembly = machine_code.translate(text.replace("entry:", frame), machine, assembly=True)
    assert "__chkstk" in assembly
    assert "inline-asm" not in assembly


@on_x86_linux
def test_too_much_work_or_memory_is_a_usage_error():
    code = """import resource
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
f = glslc.compile("float f(float a, float b) { return a; } void main() {}", "frag")
v = glslc.compile("attribute vec4 p; void main() { gl_Position = p; }", "vert")
for job in [
    lambda: f.run(count=10**11),
    lambda: f.call("f", np.zeros((300000, 1)), np.zeros(300000)),
    lambda: glslc.link(v, f).draw((4, 4), {"p": [0, 0, 0, 1]}, count=10**9),
]:
    try: job()
    except glslc.UsageError as error: print(error)"""
    messages = python(code).stdout.splitlines()
    assert [text[:19] for text in messages] == ["a launch is limited"] * 2 + ["there is not enough"]
