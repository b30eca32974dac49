"""The limits on types and on what the host provides. A short source can describe a vast one."""

from collections import Counter
from math import prod

from glslc.frontend.check.context import Analysis
from glslc.ir import limits
from glslc.ir.layout import WORD, lay_out_block
from glslc.ir.qualifiers import Storage
from glslc.ir.source import Location
from glslc.ir.tree.nodes import Variable
from glslc.ir.types import Struct, Type, depth, lengths

_BUDGETS = {
    Storage.UNIFORM: (limits.UNIFORM_BYTES, "uniforms outside blocks"),
    Storage.INPUT: (limits.PRIVATE_BYTES, "inputs per invocation"),
    Storage.OUTPUT: (limits.PRIVATE_BYTES, "outputs per invocation"),
}


def check_type(cx: Analysis, type: Type, at: Location) -> None:
    """Reject a type that is too deep or too large, so that later code can walk any type."""
    if depth(type) > limits.NESTING_DEPTH:
        message = f"arrays and structs are nested past the limit of {limits.NESTING_DEPTH}"
        cx.diagnostics.fatal(at, message)
    if isinstance(type, Struct) and type.all_members - len(type.members) > limits.NESTED_MEMBERS:
        message = f"exceeds the limit of {limits.NESTED_MEMBERS:,} members in the structs inside it"
        cx.diagnostics.fatal(at, f"'{type}' {message}")


def charge_constant(cx: Analysis, type: Type, at: Location) -> None:
    """Count an aggregate against the limit on constant data, before it is folded."""
    cx.constant_bytes += type.size * WORD
    if cx.constant_bytes > limits.CONSTANT_BYTES:
        limit = f"the limit of {limits.CONSTANT_BYTES >> 20} MB"
        cx.diagnostics.fatal(at, f"constant arrays and structs exceed {limit}")


def check_interface(cx: Analysis) -> None:
    """Private and shared variables are counted later, and only if they are used."""
    totals: Counter[Storage] = Counter()
    for variable in cx.module.variables:
        if variable.block and variable.storage in (Storage.UNIFORM, Storage.BUFFER):
            _check_block(cx, variable, variable.block)
        elif variable.storage in _BUDGETS:
            budget, what = _BUDGETS[variable.storage]
            totals[variable.storage] += variable.type.size * WORD
            if totals[variable.storage] > budget:
                _refuse(cx, variable, f"{budget >> 20} MB of {what}")


def _check_block(cx: Analysis, variable: Variable, block: Struct) -> None:
    check_type(cx, block, variable.location)
    if lay_out_block(block, variable.qualifiers).size > limits.BLOCK_BYTES:
        _refuse(cx, variable, f"{limits.BLOCK_BYTES >> 30} GB for a block")
    if prod([length or 1 for length in lengths(variable.type)]) > limits.BLOCKS:
        _refuse(cx, variable, f"{limits.BLOCKS:,} blocks in an array")


def _refuse(cx: Analysis, variable: Variable, limit: str) -> None:
    message = f"'{variable.interface_name}' exceeds the limit of {limit}"
    cx.diagnostics.fatal(variable.location, message)
