"""From LLVM IR to machine code, through llvmlite, with a cache on disk."""

import os
import threading
from functools import cache
from typing import Any, NamedTuple

import llvmlite
import llvmlite.binding as llvm

from glslc.frontend import cache as disk
from glslc.lowering.to_llvm import ENTRY

# In lines of IR. LLVM's optimisers take more than linear time, so a longer kernel skips them.
LONG_KERNEL = 20_000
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
        return 16 if "+avx512f" in self.features else 8


@cache
def host() -> Cpu:
    """This CPU, or an older one if `$GLSLC_CPU` names it, as in `x86-64-v3`."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    if name := os.environ.get("GLSLC_CPU"):
        return Cpu(name, "")
    return Cpu(llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


@cache
def _machine(cpu: Cpu, effort: int) -> Any:
    target = llvm.Target.from_default_triple()
    return target.create_target_machine(*cpu, opt=effort, reloc="pic", codemodel="small")


def translate(text: str, machine: Any, assembly: bool = False) -> Any:
    """The IR arrives optimised, so LLVM only has to make phis of its variables."""
    with _lock, llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        passes = llvm.create_new_module_pass_manager()
        if not _is_long(text):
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
    key = repr((llvmlite.__version__, llvm.get_default_triple(), host(), effort, text)).encode()
    if (code := disk.get(key)) is None:
        disk.put(key, code := _compile(text, effort, assembly=False))
    return code


class Loaded:
    """Machine code in memory, for as long as this object lives."""

    def __init__(self, text: str, effort: int) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(object_code(text, effort))
        self._jit = llvm.create_lljit_compiler()
        self._library = builder.add_current_process().export_symbol(ENTRY).link(self._jit, ENTRY)
        self.address: int = self._library[ENTRY]
