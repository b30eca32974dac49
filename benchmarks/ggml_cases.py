"""Dispatches of ggml's kernels, each with seeded inputs and the result that NumPy works out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BLOCK = 32  # How many weights share a scale.
Q4_0 = np.dtype([("scale", "f2"), ("nibbles", "u1", BLOCK // 2)])
Q8_1_X4 = np.dtype([("scale_and_sum", "f2", (4, 2)), ("bytes", "i1", (4, BLOCK))])
FLOATS = "FLOAT_TYPE=float FLOAT_TYPEV2=vec2 FLOAT_TYPEV4=vec4 FLOAT_TYPEV8=mat2x4"
HALVES = (
    "FLOAT16=1 FLOAT_TYPE=float16_t FLOAT_TYPEV2=f16vec2 FLOAT_TYPEV4=f16vec4 "
    "FLOAT_TYPEV8=f16mat2x4"
)
SUMS = "ACC_TYPE=float ACC_TYPEV2=vec2 ACC_TYPEV4=vec4 ACC_TYPE_VEC4=vec4 D_TYPE=float"
UNUSED = np.zeros(16, "u1")  # For a binding that the options of a dispatch leave unread.
SUBGROUP_SIZE = 8  # That of lavapipe.


class Case(NamedTuple):
    file: str
    macros: str
    groups: tuple[int, int, int]
    parameters: dict[str, float]  # The push constants that are not zero.
    buffers: list[Array | None]  # By binding. None marks the output.
    expected: Array
    constants: dict[int, int] = {}  # noqa: RUF012
    tolerance: float = 1e-5  # Of an error, as a fraction of the largest expected value.

    @property
    def output(self) -> int:
        return [each is None for each in self.buffers].index(True)

    def arrays(self) -> list[Array]:
        return [np.zeros_like(self.expected) if each is None else each for each in self.buffers]

    def push_constants(self, shader: Any) -> tuple[str, Array]:
        """The name of the shader's block of parameters, and its contents."""
        block = next(each for name, each in shader.blocks.items() if "parameter" in name.lower())
        contents = np.zeros(1, block.dtype)
        for name, value in self.parameters.items():
            contents[name] = value
        return block.name, contents


def noise(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng(seed).standard_normal(shape, "f4")


def quantised(rows: int, columns: int) -> tuple[Array, Array]:
    """A matrix of 4-bit weights in ggml's format Q4_0, and the values that it stands for."""
    blocks = np.zeros((rows, columns // BLOCK), Q4_0)
    blocks["scale"] = noise(*blocks.shape, seed=9) / 8
    nibbles = np.random.default_rng(9).integers(256, size=blocks["nibbles"].shape)
    blocks["nibbles"] = nibbles
    weights = np.concatenate([nibbles & 15, nibbles >> 4], -1) - 8.0
    return blocks.view("u1"), (weights * blocks["scale"][..., None]).reshape(rows, columns)


def softmax_of(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True), dtype="f8")
    return powers / powers.sum(-1, keepdims=True)


def dequantise(rows: int = 2048, columns: int = 4096) -> Case:
    blocks, values = quantised(rows, columns)
    macros, groups = f"{FLOATS} DATA_A_Q4_0=1 D_TYPE=float16_t", (values.size // 4096, 1, 1)
    parameters, expected = {"nel": values.size}, values.astype("f2")
    return Case("dequant_q4_0.comp", macros, groups, parameters, [blocks, None], expected, {}, 0)


def matrix_vector(rows: int = 4096, columns: int = 4096) -> Case:
    (blocks, matrix), vector = quantised(rows, columns), noise(columns)
    return Case(
        "mul_mat_vec.comp",
        f"{FLOATS} DATA_A_Q4_0=1 B_TYPE=float B_TYPEV2=vec2 B_TYPEV4=vec4 D_TYPE=float",
        (rows // 2, 1, 1),
        {"ncols": columns, "stride_a": columns, "stride_b": columns, "stride_d": rows},
        [blocks, vector, None, UNUSED, UNUSED],
        (matrix @ vector).astype("f4"),
        {0: 32, 1: 2},  # Invocations and rows in a workgroup.
    )


def _product(size: int) -> dict[str, float]:
    """The push constants for one product of two square matrices."""
    sizes = dict.fromkeys(["M", "N", "K", "stride_a", "stride_b", "stride_d", "k_split"], size)
    return sizes | dict.fromkeys(["num_batches", "ne02", "ne12", "broadcast2", "broadcast3"], 1)


def _matrix_multiply(size: int, dtype: str, macros: str, tolerance: float) -> Case:
    a, b = [noise(size, size, seed=seed).astype(dtype) for seed in (1, 2)]
    return Case(
        "mul_mm.comp",
        f"{macros} {SUMS}",
        (size // 64, size // 64, 1),
        _product(size),
        [a, b, None, UNUSED],
        (b.astype("f8") @ a.T).astype("f4"),
        {0: 128, 11: 1},  # Four warps cover a tile, and rows are aligned.
        tolerance,
    )


def matrix_multiply(size: int = 512) -> Case:
    macros = "DATA_A_F32=1 B_TYPE=vec4 B_TYPEV4=vec4 B_TYPE_SCALAR=float LOAD_VEC_A=4 LOAD_VEC_B=4"
    return _matrix_multiply(size, "f4", f"{FLOATS} {macros}", 1e-5)


def half_matrix_multiply(size: int = 512) -> Case:
    macros = "DATA_A_F16=1 B_TYPE=f16mat2x4 B_TYPEV4=f16vec4 B_TYPE_SCALAR=float16_t"
    return _matrix_multiply(size, "f2", f"{HALVES} {macros} LOAD_VEC_A=8 LOAD_VEC_B=8", 1e-5)


def integer_matrix_multiply(size: int = 512) -> Case:
    blocks, a = quantised(size, size)
    b = np.zeros((size, size // (4 * BLOCK)), Q8_1_X4)
    b["bytes"] = np.random.default_rng(3).integers(-63, 64, b["bytes"].shape)
    scales = 2.0 ** np.random.default_rng(4).integers(-8, -4, (*b.shape, 4, 1))
    values = b["bytes"] * scales  # With these ranges, a half float holds each sum exactly.
    b["scale_and_sum"] = np.concatenate([scales, values.sum(-1, keepdims=True)], -1)
    return Case(
        "mul_mmq.comp",
        f"{FLOATS} {SUMS} DATA_A_Q4_0=1",
        (size // 64, size // 64, 1),
        _product(size),
        [blocks, b.view("u1"), None],
        (values.reshape(size, size) @ a.T).astype("f4"),
        {0: 128},
    )


def softmax(rows: int = 2048, columns: int = 1024) -> Case:
    x = noise(rows, columns)
    return Case(
        "soft_max.comp",
        f"{FLOATS} A_TYPE=float B_TYPE=float D_TYPE=float",
        (512, rows // 512, 1),
        {"KX": columns, "ne00": columns, "ne01": rows, "ne02": 1, "scale": 0.5, "nrows_x": rows},
        [x, UNUSED, UNUSED, None],
        softmax_of(x / 2).astype("f4"),
        {0: 32},
    )


def norm(rows: int = 1024, columns: int = 4096) -> Case:
    x, epsilon = noise(rows, columns), 1e-5
    parameters = {"param1": epsilon}
    for tensor in "01":
        # The kernel divides by these powers of two with shifts, which it takes packed in bytes.
        shifts = bytes([divisor.bit_length() - 1 for divisor in (x.size, x.size, columns)])
        parameters[f"ne{tensor}_Ls"] = int.from_bytes(shifts, "little")
        for axis, (length, stride) in enumerate(
            [(columns, 1), (rows, columns), *[(1, x.size)] * 2]
        ):
            parameters |= {f"ne{tensor}{axis}": length, f"nb{tensor}{axis}": stride}
    centred = x - x.mean(-1, "f8", keepdims=True)
    expected = (centred / np.sqrt(centred.var(-1, keepdims=True) + epsilon)).astype("f4")
    macros = f"{FLOATS} A_TYPE=float D_TYPE=float"
    return Case("norm.comp", macros, (512, rows // 512, 1), parameters, [x, None], expected)


def attention(heads: int = 8, queries: int = 128, keys: int = 512, size: int = 64) -> Case:
    q = noise(heads, queries, size)
    k, v = [noise(heads, keys, size, seed=seed).astype("f2") for seed in (1, 2)]
    weights = softmax_of(q.astype("f8") @ k.transpose(0, 2, 1) * size**-0.5)
    parameters = {"N": queries, "KV": keys, "split_kv": keys, "ne2": queries, "scale": size**-0.5}
    parameters |= dict.fromkeys(["ne1", "neq2", "nek2", "nev2"], heads)
    parameters |= dict.fromkeys(["ne3", "neq3", "nek3", "nev3", "nem2", "nem3"], 1)
    parameters |= {"gqa_ratio": 1, "k_num": 1}
    for n, tensor in enumerate([q, k, v]):
        parameters |= {f"nb{n}1": size, f"nb{n}2": tensor.strides[0]}
    rows, half = 4, 1  # The queries in a workgroup, and ggml's number for the type of K and V.
    return Case(
        "flash_attn.comp",
        f"{FLOATS} {SUMS} DATA_A_IQ4_NL=1 D_TYPEV4=vec4 Q_TYPE=float",
        (queries // rows, heads, 1),
        parameters,
        [q, k, v, UNUSED, UNUSED, None, UNUSED, UNUSED],
        (weights @ v).transpose(1, 0, 2).astype("f4", order="C"),
        {0: 32, 1: rows, 2: 32, 3: size, 4: size, 6: 8, 8: SUBGROUP_SIZE, 12: half, 13: half},
    )


def wkv6(tokens: int = 512, heads: int = 32, size: int = 64) -> Case:
    k, v, r, decay = noise(4, tokens, heads, size)
    decay, bonus = 1 / (1 + np.exp(decay)), noise(heads, size, seed=1)
    first = noise(heads, size, size, seed=2)
    state, outputs = first.astype("f8"), []
    for t in range(tokens):
        outer = k[t, :, :, None] * v[t, :, None, :]
        outputs.append(np.einsum("hi,hij->hj", r[t], bonus[..., None] * outer + state))
        state = state * decay[t, :, :, None] + outer
    return Case(
        "wkv6.comp",
        f"{FLOATS} A_TYPE=float",
        (heads, 1, 1),
        {"B": 1, "T": tokens, "C": heads * size, "H": heads},
        [k, v, r, bonus, decay, first, None],
        np.concatenate([np.ravel(outputs), state.ravel()]).astype("f4"),
    )


CASES: list[Callable[[], Case]] = [
    dequantise,
    matrix_vector,
    matrix_multiply,
    half_matrix_multiply,
    integer_matrix_multiply,
    softmax,
    norm,
    attention,
    wkv6,
]
