"""Check that code generated for different CPUs gives the interpreter's bits.

    python conformance/cpus.py [CPU…]

It runs the benchmark shaders, every arithmetic op, and built-ins, the last two on edge values and
on random words. NaNs count as equal. It needs an x86-64 host with AVX2. AArch64 runs under
emulation, and needs Debian's qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross.
`masked` stands in for AVX-512 on a host without it: the same LLVM IR, compiled for the host.
"""

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import llvmlite.binding as llvm
import numpy as np

import glslc
from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline
from glslc.compiler.ssa_text import parse_ssa
from glslc.ir.ops import ALU, Kind, Op, to_lanes, to_words
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape, Words
from glslc.lowering.to_llvm import generate
from glslc.lowering.to_llvm.kernel import Control
from glslc.runtime import machine_code
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import ENGINES, Engine, Executable, Settings, interpreter, jit

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
import workloads

CPUS = ("x86-64", "x86-64-v3", "host", "masked", "aarch64")
ROWS = 20_000
FLOATS = [0, -0.0, 1, -1, 0.5, -2.5, 1.5, 1e-45, -1e-39, 8388607.5, 2**31, -(2**31), 2**32, 3.4e38]
INTEGERS = [1, 2, 7, 31, 32, 33, 0xFFFF, 0x10000, 2**31 - 1, 2**32 - 7, 2**32 - 1]
EDGES = np.r_[np.float32([*FLOATS, np.inf, -np.inf]).view(np.uint32), np.uint32(INTEGERS)]
BUILTINS = """sin(x); cos(x); tan(x); asin(x); acos(x); atan(x, y); sinh(x); tanh(x); acosh(x)
    exp(x); exp2(x); log(x); log2(x); pow(x, y); inversesqrt(x); mod(x, y); fract(x); round(x)
    smoothstep(x, y, z); mix(x, y, z); normalize(v).x; refract(v, v.yzx, z).y; ldexp(x, int(y))
    inverse(mat2(v, y)); unpackHalf2x16(packHalf2x16(v.xy)).xyxy
    unpackSnorm4x8(packSnorm4x8(v.xyzz))
    textureLod(image, v.xy, z); texture(image, v.xy); textureGather(image, v.xy); fwidth(x)
    subgroupAdd(x); subgroupInclusiveMax(x); subgroupShuffle(x, uint(y)); subgroupBallot(x < y)"""

# Reads the kernel's arguments from standard input, and writes the units back when it has run.
DRIVER = r"""
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
struct unit { uint32_t *words; uint32_t length, bytes; };
void shader(struct unit *, uint32_t *control, void *scratch);

static uint32_t *read_words(uint64_t count) {
    uint32_t *words = calloc(count + 1, 4);
    if (fread(words, 4, count, stdin) != count) exit(1);
    return words;
}

int main(void) {
    uint32_t *control = read_words(CONTROL_WORDS), count = control[ENTRIES];
    struct unit *units = (struct unit *)read_words(4 * count);
    for (uint32_t i = 0; i < count; i++) units[i].words = read_words(units[i].length);
    shader(units, control, aligned_alloc(64, SCRATCH_BYTES + 64));
    fwrite(control, 4, CONTROL_WORDS, stdout);
    for (uint32_t i = 0; i < count; i++) fwrite(units[i].words, 4, units[i].length, stdout);
}
"""


def aarch64(folder: Path, executable: Executable, launch: Launch) -> Any:
    """The JIT's kernel, with a call to another process in place of its function."""
    kernel: Any = jit(executable, launch)
    code = executable.pipeline.kernel(executable.code, kernel.launch)
    source = generate(code, kernel.launch, has_masks=False)
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple("aarch64-linux-gnu").create_target_machine(
        opt=2, reloc="pic", codemodel="small"
    )
    (folder / "kernel.o").write_bytes(machine_code.translate(source.text, machine))
    (folder / "driver.c").write_text(DRIVER)
    sizes = {"CONTROL_WORDS": Control.NEXT + 1, "ENTRIES": Control.ENTRIES.value}
    defines = [f"-D{k}={v}" for k, v in (sizes | {"SCRATCH_BYTES": source.scratch_bytes}).items()]
    command = ["aarch64-linux-gnu-gcc", "-static", *defines, "driver.c", "kernel.o", "-lm"]
    subprocess.run(command, cwd=folder, check=True)
    kernel.function = partial(emulate, folder / "a.out")
    return kernel


def emulate(program: Path, table: Any, control: Any, _scratch: object) -> None:
    spans = [(ctypes.addressof(control), ctypes.sizeof(control))]
    spans += [
        (address, 4 * (n & 0xFFFFFFFF)) for address, n in zip(table[::2], table[1::2], strict=True)
    ]
    before = [ctypes.string_at(*span) for span in spans]
    given = b"".join([before[0], bytes(table), *before[1:]])
    done = subprocess.run(["qemu-aarch64", program], input=given, capture_output=True, check=True)
    start = 0
    for (address, size), old in zip(spans, before, strict=True):
        if (new := done.stdout[start : start + size]) != old:
            ctypes.memmove(address, new, size)
        start += size


def operands(count: int) -> Words:
    """Each word is an edge value, any bits at all, or an ordinary float."""
    random, shape = np.random.default_rng(0), (ROWS, count)
    ordinary = random.normal(0, 4, shape).astype(np.float32).view(np.uint32)
    kinds = [random.choice(EDGES, shape), random.integers(0, 2**32, shape, np.uint32), ordinary]
    return np.choose(random.integers(0, 3, shape), kinds)


def run_op(op: Op, result: Kind, *kinds: Kind) -> np.ndarray:
    """Each operand and the result have two words, which is enough for any type."""
    lines = ["stage vert", f"@a = in[{2 * len(kinds)}] readonly", "@r = out[2]"]
    lines += [f"%{i} = load.{kind} @a+{2 * i}" for i, kind in enumerate(kinds)]
    name = f"{op}.{result}" if op.converts else op.name
    lines += [f"%r = {name} {', '.join(f'%{i}' for i in range(len(kinds)))}", "store @r+0, %r"]
    [code] = parse_ssa("\n".join(lines))
    bound, words = Bindings([]).bind(None, None), np.zeros(2 * ROWS, np.uint32)
    rows = operands(2 * len(kinds))
    rows[:, np.repeat([kind is Kind.BOOL for kind in kinds], 2)] &= 1
    bound.units |= {(Storage.INPUT, "a"): [rows.ravel()], (Storage.OUTPUT, "r"): [words]}
    launch, settings = Launch(Shape.ROWS, frozenset("a")), Settings.of("jit", 1, None)
    Executable(code, Pipeline(Options())).launch(launch, (ROWS, 1, 1), bound, settings)
    return to_lanes(words.view(np.uint64), result)


def run_builtin(call: str) -> np.ndarray:
    extensions = ("arithmetic", "shuffle", "ballot")
    lines = [f"#extension GL_KHR_shader_subgroup_{name} : enable" for name in extensions]
    lines += ["uniform sampler2D image; in vec3 v; out vec4 r;"]
    lines += [f"void main() {{ float x = v.x, y = v.y, z = v.z; r = vec4({call}); }}"]
    shader = glslc.compile("\n".join(["#version 450", *lines]), "frag")
    image = glslc.Texture(workloads.IMAGE, mipmaps=True)
    return shader.run({"v": operands(3).view(np.float32)}, {"image": image}, threads=1)["r"]


def run_benchmark(path: Path, is_large: bool) -> np.ndarray:
    """A large image gets another kernel, which a small one can be made to use."""
    uniforms = workloads.uniforms_for(path)
    if "resolution" in uniforms:
        uniforms["resolution"] = 123, 77
    with patch("glslc.runtime.executable.LARGE_IMAGE", 1 if is_large else np.inf):
        return workloads.on_glslc(path, uniforms, (123, 77), threads=1).result()


def cases() -> Iterator[tuple[str, Callable[[], np.ndarray]]]:
    for path in workloads.SHADERS:
        yield path.name, partial(run_benchmark, path, False)
        if path.suffix == ".frag":
            yield f"{path.name}, large", partial(run_benchmark, path, True)
    for op in ALU:
        for signature in op.signatures():
            yield ".".join([op.name, *signature]), partial(run_op, op, *signature)
    for call in BUILTINS.replace("\n", ";").split(";"):
        yield call.strip(), partial(run_builtin, call)


def results(engine: Engine, cpu: str = "") -> dict[str, Words]:
    """Every case, with `engine` standing in for the JIT, and all NaNs made one."""
    machine_code.host.cache_clear()
    with patch.dict(os.environ, GLSLC_CPU=cpu), patch.dict(ENGINES, jit=engine):
        found = {name: run() for name, run in cases()}
    return {name: np.where(x != x, np.uint32(0x7FC00000), to_words(x)) for name, x in found.items()}


def main() -> int:
    expected, failures = results(interpreter), 0
    for cpu in sys.argv[1:] or CPUS:
        with tempfile.TemporaryDirectory() as folder:
            if cpu == "aarch64":
                found = results(partial(aarch64, Path(folder)), "x86-64")
            elif cpu == "masked":
                with patch.object(machine_code.Cpu, "has_masks", True):
                    found = results(jit)
            else:
                found = results(jit, cpu.removeprefix("host"))
        wrong = {name: np.count_nonzero(found[name] != words) for name, words in expected.items()}
        title = f"host ({machine_code.host().name})" if cpu == "host" else cpu
        words = sum(each.size for each in found.values())
        print(f"{title}: {len(found)} cases, {words:,} words, {sum(wrong.values())} differ")
        for name in filter(wrong.get, wrong):
            print(f"  {name}: {wrong[name]} differ")
        failures += any(wrong.values())
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
