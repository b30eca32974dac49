"""Compare glslc with Mesa's llvmpipe on random integer shaders that GLSL gives one meaning.

Usage: python -m conformance.generated [--count N] [--seconds S] [--seed N] [-j N]

Both of glslc's engines share its front end and its op table, so `glslc verify` cannot see a fault
in those. Another compiler can. Neither side is always right: where they differ, read the shrunk
shader against the specification.
"""

import sys
from functools import cache

import moderngl
import numpy as np

import glslc
from conformance.portable import GROUPS, ROWS, SHARED_WORDS, Words, invent_inputs
from tests.generator.campaign import Failure, main
from tests.generator.pieces import Piece
from tests.generator.shaders import generate_portable, sources

LAUNCHES = 3  # Each with other uniform values.


@cache
def context() -> moderngl.Context:
    return moderngl.create_standalone_context(backend="egl", require=450)


def on_llvmpipe(text: str, launches: Words) -> Words:
    shader, results = context().compute_shader(text), []
    for inputs in launches:
        buffers = [context().buffer(inputs), context().buffer(bytes(ROWS * 16))]
        for binding, buffer in enumerate(buffers):
            buffer.bind_to_storage_buffer(binding)
        shader.run(GROUPS)
        context().memory_barrier()
        results.append(np.frombuffer(buffers[1].read(), np.int32))
        for buffer in buffers:
            buffer.release()
    shader.release()
    return np.reshape(results, (LAUNCHES, -1, 4))


def on_glslc(text: str, launches: Words, target: str) -> Words:
    shader = glslc.compile(text, "comp", target=target)
    results = np.zeros((LAUNCHES, ROWS, 4), np.int32)
    for inputs, outputs in zip(launches, results, strict=True):
        shader.dispatch(GROUPS, buffers={"In": inputs, "Out": outputs}, timeout=60)
    return results


def compare(shader: Piece, seed: int, target: str) -> Failure | None:
    text, launches = sources(shader)["comp"], invent_inputs(seed, LAUNCHES)
    ours, theirs = on_glslc(text, launches, target), on_llvmpipe(text, launches)
    for launch, row in np.argwhere((ours != theirs).any(axis=2)):
        shared, rows = np.split(launches[launch], [SHARED_WORDS])
        return Failure(
            "differs from llvmpipe",
            f"with u = {shared[:4]}, table = {shared[4:]} and a = {rows.reshape(-1, 4)[row]}, "
            f"glslc gives {ours[launch, row]} and llvmpipe {theirs[launch, row]}",
        )
    return None


if __name__ == "__main__":
    sys.exit(main(generate_portable, compare, __doc__))
