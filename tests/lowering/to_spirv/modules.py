"""Reads SPIR-V as a host would, and asks Khronos's validator about it."""

import struct
import subprocess

HEADER_WORDS = 5


def instructions(module):
    """Each instruction, as its opcode and the words that follow."""
    words, found, start = struct.unpack(f"<{len(module) // 4}I", module), [], HEADER_WORDS
    while start < len(words):
        count, opcode = divmod(words[start], 1 << 16)
        found.append((opcode, words[start + 1 : start + count]))
        start += count
    return found


def version(module):
    return module[6], module[5]


def complaint(module, environment):
    """What spirv-val finds wrong, or an empty string.

    It holds OpenGL to SPIR-V 1.0, which has no subgroups. So such a module gets the general rules.
    """
    if environment.startswith("opengl") and version(module) > (1, 0):
        environment = "spv1.6"
    command = ["spirv-val", "--target-env", environment, "--scalar-block-layout", "-"]
    done = subprocess.run(command, input=module, capture_output=True, check=False)
    return done.stderr.decode().strip() if done.returncode else ""
