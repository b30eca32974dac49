"""Print the NIR that Mesa makes of each fragment shader, for `arithmetic.py` to count.

Mesa reads its settings as it is loaded and writes to standard error, so it gets a process of its
own. Each shader is compiled as a separable program, which keeps all its inputs and outputs.
"""

import ctypes
import sys
from pathlib import Path

import moderngl

MARK = "@@ "  # It starts the line that names the next shader.
FRAGMENT_SHADER = 0x8B30


def main() -> None:
    gl = moderngl.create_standalone_context(backend="egl", require=450)
    print(gl.info["GL_VERSION"], file=sys.stderr)
    find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    find.restype = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_uint, ctypes.c_int, ctypes.c_void_p)
    create_program = find(b"glCreateShaderProgramv")
    for path in sys.argv[1:]:
        print(f"\n{MARK}{path}", file=sys.stderr, flush=True)
        create_program(FRAGMENT_SHADER, 1, ctypes.byref(ctypes.c_char_p(Path(path).read_bytes())))


if __name__ == "__main__":
    main()
