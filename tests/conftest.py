"""Fixtures that tests across the tree share."""

import os

import numpy as np
import pytest

import glslc
from glslc.compiler.options import Options
from glslc.compiler.pipeline import Pipeline
from glslc.compiler.ssa_text import parse_ssa
from glslc.ir.ops import BOOL, DTYPES, to_bits, to_lanes
from glslc.ir.qualifiers import Storage
from glslc.ir.ssa.launch import Launch, Shape
from glslc.runtime.binding.bindings import Bindings
from glslc.runtime.executable import Executable, Settings
from tests.bits import assert_same_bits


def _edges(kind):
    """The bits of the values of a type at which arithmetic is most likely to go wrong."""
    if kind is BOOL:
        return [0, 1]
    if not kind.is_float:
        half, top = 1 << kind.width // 2, 1 << kind.width - 1
        small = [0, 1, 2, 3, 7, kind.width - 1, kind.width, kind.width + 1, -7, -1]
        return [
            to_bits(n, kind) for n in (*small, half - 1, half, 0x9ABCDEF012345678, top - 1, top)
        ]
    limits = np.finfo(DTYPES[kind])
    numbers = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1.5, 3.0, 0.1, np.inf, -np.inf, np.nan, limits.max]
    numbers += [limits.smallest_subnormal, -limits.tiny / 11, limits.tiny]
    numbers += [2.0**limits.nmant - 0.5, 2.0 ** (limits.nmant + 1), 2.0**31, -2147483904.0, 2.0**32]
    return [to_bits(number, kind) for number in numbers]


EDGES = {kind: np.array(_edges(kind), f"u{max(kind.width // 8, 4)}") for kind in DTYPES}


def pytest_addoption(parser):
    parser.addoption(
        "--refresh", action="store_true", help="rewrite the expectations of pass tests"
    )


def pytest_configure(config):
    config.option.glsl_update_passes |= config.option.refresh


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Machine code from an earlier run must not stand in for the code generator."""
    os.environ["GLSLC_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


class Ssa:
    """Reads SSA text and runs it on rows of raw words."""

    @staticmethod
    def parse(text):
        return parse_ssa(text)[0]

    @staticmethod
    def run(code, inputs, engine="interpreter", common=()):
        executable = Executable(code, Pipeline(Options(opt=0, subgroup_size=8)))
        count, bound = len(next(iter(inputs.values()))), Bindings([]).bind(None, None)
        outputs = {n: np.zeros((count, m.size), np.uint32) for n, m in executable.outputs.items()}
        for storage, arrays in (Storage.INPUT, inputs), (Storage.OUTPUT, outputs):
            bound.units |= {(storage, name): [array.reshape(-1)] for name, array in arrays.items()}
        bound.units |= {(Storage.UNIFORM, name): [words] for name, words in dict(common).items()}
        launch = Launch(Shape.ROWS, frozenset(inputs))
        executable.launch(launch, (count, 1, 1), bound, Settings.of(engine, 1, 20))
        return outputs

    @staticmethod
    def edge_rows(kinds, most=20_000):
        """Every combination of edge values of these types, or a seeded sample of them."""
        pools = [EDGES[kind] for kind in kinds]
        if np.prod([len(pool) for pool in pools]) > most:
            rng = np.random.default_rng(0)
            return np.stack([rng.choice(pool, most) for pool in pools], axis=1)
        return np.stack(np.meshgrid(*pools), axis=-1).reshape(-1, len(kinds))

    @staticmethod
    def canonical(words, kind):
        """The words with every NaN made the same one."""
        return (
            np.where(np.isnan(to_lanes(words, kind)), 0x7FC00000, words) if kind.is_float else words
        )


@pytest.fixture(scope="session")
def edges():
    """The bits of the edge values of each type."""
    return EDGES


@pytest.fixture(scope="session")
def ssa():
    return Ssa


@pytest.fixture(scope="session")
def everywhere():
    """Runs a shader at -O0 and -O2 on both engines, and gives the result if all bits agree."""

    def run(source, action, stage="vert", **options):
        results = []
        for opt in 0, 2:
            shader = glslc.compile(
                f"#version 450\n{source}", stage, opt=opt, validate=True, **options
            )
            results += [action(shader, engine) for engine in ("interpreter", "jit")]
        for other in results[1:]:
            assert_same_bits(other, results[0])
        return results[0]

    return run
