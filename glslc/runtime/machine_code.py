"""From LLVM IR to machine code, through llvmlite, with a cache on disk."""

import os
import subprocess
import sys
import threading
from functools import cache
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from glslc.frontend import cache as disk
from glslc.ir.errors import UsageError
from glslc.lowering.to_llvm.kernel import ENTRY, STACK_PROBE

# In lines of IR. LLVM's optimisers take more than linear time, so a longer kernel skips them.
LONG_KERNEL = 20_000
# LLVM's older linker places code and constants separately, and aborts the process if the small
# code model finds them 2 GB apart. JITLink keeps them together, but does not serve Windows.
USES_JITLINK = sys.platform != "win32"
CODE_MODEL = "small" if USES_JITLINK else "large"
_TRY_CPU = """
import sys, llvmlite.binding as llvm
llvm.initialize_native_target(), llvm.initialize_native_asmprinter()
machine = llvm.Target.from_default_triple().create_target_machine(sys.argv[1])
machine.emit_object(llvm.parse_assembly("define void @f() { ret void }"))
"""
_lock = threading.Lock()  # A target machine compiles one module at a time.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class Cpu(NamedTuple):
    name: str
    features: str

    @property
    def lanes(self) -> int:
        """The floats in its widest register, but at least two quads."""
        return 16 if self.has_masks else 8

    @property
    def has_masks(self) -> bool:
        """Whether it has AVX-512, with which any load or store may be under a mask."""
        return "+avx512f" in self.features


@cache
def host() -> Cpu:
    """This CPU, or an older one if `$GLSLC_CPU` names it, as in `x86-64-v3`."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name, features = os.environ.get("GLSLC_CPU") or "native", llvm.get_host_cpu_features()
    if name == "native":
        return Cpu(llvm.get_host_cpu_name(), features.flatten())
    _check_cpu(name)
    # The code must still run here, even if the named CPU has instructions that this one lacks.
    return Cpu(name, ",".join(f"-{feature}" for feature, has in features.items() if not has))


def _check_cpu(name: str) -> None:
    """LLVM ends the process when it cannot use a CPU, so another process tries it first."""
    trial = subprocess.run([sys.executable, "-c", _TRY_CPU, name], capture_output=True)
    if trial.returncode or b"not a recognized processor" in trial.stderr:
        raise UsageError(
            f"GLSLC_CPU is {name!r}, which is not LLVM's name for a 64-bit CPU of this family; "
            f"this one is {llvm.get_host_cpu_name()!r}, or 'native'"
        )


@cache
def _machine(cpu: Cpu, effort: int) -> Any:
    target = llvm.Target.from_default_triple()
    return target.create_target_machine(*cpu, opt=effort, reloc="pic", codemodel=CODE_MODEL)


def translate(text: str, machine: Any, assembly: bool = False) -> Any:
    """The IR arrives optimised, so LLVM only has to make phis of its variables."""
    if "windows" in machine.triple:  # It probes anyway, and would take the value for a function.
        text = text.replace(STACK_PROBE, "")
    with _lock, llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        if not _is_long(text):
            passes.add_always_inliner_pass()
            passes.add_sroa_pass()
            passes.add_simplify_cfg_pass()
        passes.add_dead_code_elimination_pass()
        with passes, llvm.create_pass_builder(machine, llvm.PipelineTuningOptions()) as builder:
            passes.run(module, builder)
        return machine.emit_assembly(module) if assembly else machine.emit_object(module)


def _is_long(text: str) -> bool:
    return text.count("\n") > LONG_KERNEL


def _compile(text: str, effort: int, assembly: bool) -> Any:
    return translate(text, _machine(host(), 0 if _is_long(text) else effort), assembly)


def assembly(text: str, effort: int) -> str:
    return str(_compile(text, effort, assembly=True))


def object_code(text: str, effort: int) -> bytes:
    settings = llvmlite.__version__, llvm.get_default_triple(), CODE_MODEL, host(), effort
    key = repr((*settings, text)).encode()
    if (code := disk.get(key)) is None:
        disk.put(key, code := _compile(text, effort, assembly=False))
    return code


class Loaded:
    """Machine code in memory, for as long as this object lives."""

    def __init__(self, text: str, effort: int) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(object_code(text, effort))
        self._jit = llvm.create_lljit_compiler(use_jit_link=USES_JITLINK)
        self._library = builder.add_current_process().export_symbol(ENTRY).link(self._jit, ENTRY)
        self.address: int = self._library[ENTRY]
