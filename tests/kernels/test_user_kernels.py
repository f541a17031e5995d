"""Kernels as a new user writes them, in functional and in full fidelity."""

from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, sparse, special

import engine

SOURCES = Path(__file__).with_name("user")
FIDELITIES = ("functional", "full")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def in_both_fidelities(file, program):
    """The arrays that `program(gpu, module)` returns, which must not depend on the fidelity."""
    results = []
    for fidelity in FIDELITIES:
        gpu = engine.Device("mi300a", fidelity)
        results.append(program(gpu, gpu.load(SOURCES / f"{file}.hip")))
    for first, second in zip(results[0], results[-1], strict=True):
        assert first.tobytes() == second.tobytes()
    return results[0]


def run(kernel, grid, block, *arguments, lds_bytes=0, tidy=lambda *arrays: arrays):
    """The array arguments after a launch of `file.name`. `tidy` removes what a race decides."""
    file, name = kernel.split(".")

    def program(gpu, module):
        values = [gpu.to_device(x) if isinstance(x, np.ndarray) else x for x in arguments]
        module[name].launch(grid, block, values, lds_bytes)
        return tidy(*(value.numpy() for value in values if isinstance(value, engine.Buffer)))

    return in_both_fidelities(file, program)


def test_reduction(random):
    x = random.normal(size=10_001)
    *_, total = run("collective.reduce", 9, 256, x, np.zeros(9), np.zeros(1), np.int32(len(x)))
    assert_allclose(total, x.sum(), rtol=1e-12)


def test_scan_across_blocks(random):
    x = random.integers(-(2**40), 2**40, 20 * 192)
    state = np.zeros(20, np.int64), np.zeros(20, np.int32)
    sums, *_ = run("collective.chained_scan", 20, 192, x, *state, lds_bytes=192 * 8)
    assert_array_equal(sums, np.cumsum(x))


def test_histogram(random):
    pixels = random.binomial(255, 0.5, 4 * 3000).astype(np.uint8)
    _, bins = run("collective.histogram", 5, 100, pixels, np.zeros(256, np.uint32), np.uint64(3000))
    assert_array_equal(bins, np.bincount(pixels, minlength=256))


def test_bitonic_sort(random):
    keys = random.normal(size=(3, 512)).astype(np.float32)
    assert_array_equal(run("collective.bitonic_sort", 3, 512, keys)[0], np.sort(keys))


def test_stream_compaction(random):
    x = random.integers(-999, 999, 1000, np.int16)
    outputs = np.zeros_like(x), np.zeros(1, np.int32), np.zeros(4, np.int32)

    def tidy(_, kept, count, per_block):
        return np.sort(kept[: count[0]]), per_block

    kept, per_block = run("collective.keep_odd", 4, 256, x, *outputs, np.int32(1000), tidy=tidy)
    assert_array_equal(kept, np.sort(x[x % 2 == 1]))
    assert_array_equal(per_block, np.add.reduceat(x % 2, range(0, 1000, 256)))


def test_hash_table(random):
    keys = random.integers(1, 400, 512, np.uint64) << np.uint64(33)

    def tidy(_, table):
        return [np.sort(table[table != 0])]

    table = np.zeros(401, np.uint64)
    (stored,) = run("collective.hash_insert", 4, 128, keys, table, np.int32(401), tidy=tidy)
    assert_array_equal(stored, np.unique(keys))


def test_argmax_with_cooperative_groups(random):
    scores = random.random((24, 16), np.float32)
    _, best = run("collective.argmax_of_16", 3, 128, scores, np.zeros(24, np.int32))
    assert_array_equal(best, scores.argmax(axis=1))


def test_softmax(random):
    x = random.normal(0, 5, (7, 300)).astype(np.float32)
    (result,) = run("learning.softmax", 7, 64, x, np.int32(300))
    assert_allclose(result, special.softmax(x, axis=1), rtol=2e-6)


def test_attention(random):
    inputs = random.normal(size=(3, 96, 16)).astype(np.float16)
    *_, out = run(
        "learning.attention", 3, 32, *inputs, np.zeros((96, 16), np.float32), np.int32(96)
    )
    q, k, v = inputs.astype(float)
    scores = np.where(np.tri(96), q @ k.T / 4, -np.inf)
    assert_allclose(out, special.softmax(scores, axis=1) @ v, atol=1e-5)


def test_layer_norm_in_bfloat16(random):
    rows = random.normal(3, 2, (5, 128)).astype(bfloat16)
    x = rows.astype(float)
    x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    (result,) = run("learning.layer_norm_gelu", 5, 64, rows)
    assert_allclose(result.astype(float), x * special.ndtr(x), rtol=2**-8, atol=1e-6)


def test_packed_halves(random):
    y, x = random.normal(size=(2, 256, 2)).astype(np.float16)
    result, _ = run("learning.half2_axpy_relu", 2, 128, y, x, np.float16(1.5))
    assert_array_equal(result, np.maximum(1.5 * x[:, ::-1].astype(float) + y, 0).astype(np.float16))


def test_quantised_layer(random):
    weights, x = (
        random.integers(-128, 128, (70, 48), np.int8),
        random.integers(-128, 128, 48, np.int8),
    )
    sizes = np.int32(12), np.float32(2**-9)
    *_, y = run("learning.int8_linear", 1, 70, weights, x, np.zeros(70, np.int8), *sizes)
    assert_array_equal(y, np.clip(np.rint(weights.astype(int) @ x / 512), -128, 127))


def test_tiled_matrix_product(random):
    a, b = random.integers(-9, 9, (2, 41, 41)).astype(np.float32)
    *_, c = run("learning.matmul<16>", (3, 3), (16, 16), a, b, np.zeros_like(a), np.int32(41))
    assert_array_equal(c, a @ b)


def test_sparse_product_with_a_struct_argument(random):
    matrix = sparse.random_array((200, 150), density=0.05, format="csr", rng=random)
    x = random.normal(size=150)

    def program(gpu, module):
        parts = [gpu.to_device(part) for part in (matrix.indptr, matrix.indices, matrix.data)]
        fields = (*(part.address for part in parts), 200)
        csr, y = np.array(fields, np.dtype("u8,u8,u8,i4", align=True)), gpu.zeros(200, float)
        module["sparse_product"].launch(2, 128, [csr, gpu.to_device(x), y])
        return [y.numpy()]

    assert_allclose(in_both_fidelities("scientific", program)[0], matrix @ x, atol=1e-13)


def test_stencil_with_constant_memory(random):
    field = random.integers(-9, 9, (5, 7, 19)).astype(np.float32)
    weights = random.integers(-9, 9, (3, 3, 3)).astype(np.float32)

    def program(gpu, module):
        module.variable("weights", np.float32).write(weights.ravel())
        out, size = gpu.zeros(field.shape), np.int32(field.shape[::-1])
        module["stencil"].launch((3, 2, 2), (8, 4, 3), [gpu.to_device(field), out, size])
        return [out.numpy()]

    (result,) = in_both_fidelities("scientific", program)
    assert_array_equal(result, ndimage.correlate(field, weights, mode="wrap"))


def test_n_body(random):
    bodies = random.random((128, 4), np.float32)
    _, pulls = run(
        "scientific.gravity", 2, 64, bodies, np.zeros((128, 3), np.float32), np.int32(128)
    )
    d = bodies[None, :, :3].astype(float) - bodies[:, None, :3]
    strength = bodies[:, 3] / (np.linalg.norm(d, axis=2) + 0.1) ** 3
    assert_allclose(pulls, np.einsum("ijk,ij->ik", d, strength), rtol=1e-5, atol=1e-4)


def test_fourier_transform(random):
    signal = random.normal(size=512).view(complex)
    assert_allclose(run("scientific.fft_256", 1, 128, signal)[0], np.fft.fft(signal), atol=1e-13)


def test_recursion(random):
    rows = random.integers(-50, 50, (80, 24), np.int32)
    assert_array_equal(run("scientific.sort_rows_recursively", 1, 80, rows)[0], np.sort(rows))


def test_register_spills(random):
    state = random.integers(0, 2**32, (160, 64), np.uint32)
    (result,) = run("scientific.spill", 1, 64, state, np.int32(3))
    for round_number, i in np.ndindex(3, 160):
        state[i] += state[(i + 37) % 160] ^ round_number
    assert_array_equal(result, state)
    kernel = engine.Device("mi300a", "functional").load(SOURCES / "scientific.hip")["spill"]
    assert kernel.info.scratch_bytes > 0


def test_virtual_calls():
    sizes = np.arange(64, dtype=np.float32)
    assert_array_equal(run("scientific.virtual_calls", 1, 64, sizes)[0], sizes**2 / (1 + sizes % 2))


def test_divergent_loops(random):
    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    numbers = random.integers(1, 2**36, 128, np.uint64)
    (result,) = run("scientific.collatz_steps", 2, 64, numbers)
    assert result.tolist() == [steps(n) for n in numbers.tolist()]


def test_shortest_paths(random):
    graph = sparse.random_array((60, 60), density=0.15, rng=random)
    graph.data = np.ceil(graph.data * 20)
    edges = np.stack(graph.coords, axis=1).astype(np.int32)
    start = np.int32([0] + [10**6] * 59)
    arguments = edges, graph.data.astype(np.int32), start, np.int32(len(edges))
    *_, distances = run("scientific.shortest_paths", 1, 192, *arguments)
    assert_array_equal(distances, sparse.csgraph.dijkstra(graph, indices=0))
