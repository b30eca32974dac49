"""A random shader passes if it compiles, every pass leaves valid IR, and `glslc.verify` agrees.

Some are also written as GLSL, which must give the same bits, and as SPIR-V, which must be valid.
"""

import shutil
from random import Random

import glslc
from glslc.api import compiling as api
from glslc.compiler.options import Options
from glslc.compiler.passes import PASSES
from tests.generator.campaign import Failure
from tests.generator.pieces import Piece
from tests.generator.shaders import sources
from tests.lowering.to_glsl.recompiling import compare, linked
from tests.lowering.to_spirv.modules import complaint

EFFORT = 0.1  # Many shaders find more than many inputs for each.
OPTIONAL = sorted({name for p in PASSES if not p.required for name in (p.name, *p.parts)})


def disabled(seed: int) -> list[str]:
    """One shader in three goes without some pass, so that the others meet what it would remove."""
    return [Random(seed).choice(OPTIONAL)] if seed % 3 == 0 else []


def verifies(shader: Piece, seed: int, target: str, **more) -> Failure | None:
    more.setdefault("fast_math", seed % 7 < 2)
    options = Options.of(target=target, disable=disabled(seed), validate=True, **more)
    source = api.source_options(mediump=16 if seed % 5 < 2 else 32)
    stages = [
        api.build(text, f"random.{stage}", source, options, optimise=False)
        for stage, text in sources(shader).items()
    ]
    result = glslc.verify(*stages, seed=seed, effort=EFFORT, save=None)
    if result.ok:
        return None
    kind = result.findings[0].headline if result.findings else "nothing was checked"
    flags = [f"--disable {name}" for name in options.disable] + [f"--mediump {source.mediump}"]
    flags += ["--fast-math"] * options.fast_math
    return Failure(kind, f"with {' '.join(flags)}\n{result}")


def is_written_right(shader: Piece, seed: int, target: str) -> Failure | None:
    """It has uniforms outside blocks, so its SPIR-V is for OpenGL. The level follows the seed."""
    options = {"target": target, "opt": seed % 3}
    stages = [glslc.compile(text, stage, **options) for stage, text in sources(shader).items()]
    texts = [stage.emit("glsl") for stage in linked(stages)]
    if mismatch := compare(stages, texts)[1]:
        return Failure("GLSL output differs", "\n".join([*texts, str(mismatch)]))
    options["target_env"] = "opengl"
    stages = [glslc.compile(text, stage, **options) for stage, text in sources(shader).items()]
    for module in [stage.emit("spirv") for stage in linked(stages)]:
        if shutil.which("spirv-val") and (problem := complaint(module, "opengl4.5")):
            return Failure("invalid SPIR-V", problem)
    return None


def passes(shader: Piece, seed: int, target: str) -> Failure | None:
    failure = verifies(shader, seed, target)
    return failure or (is_written_right(shader, seed, target) if seed % 11 < 2 else None)
