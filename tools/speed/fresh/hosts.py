"""Each function launches the kernel of its name over the whole chip, and checks it with numpy."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from experiments import Benchmark, Host

THREADS = 256
FRESH: dict[str, Benchmark] = {}


def fresh(program: Callable[[Host], None]) -> None:
    FRESH[program.__name__] = Benchmark(
        lambda host, point: host.time(lambda: program(host)),
        kernels=Path(__file__).with_name("kernels.hip"),
        name=program.__name__,
    )


@fresh
def mandelbrot(host: Host) -> None:
    side, limit = 1024, 40
    steps = host.zeros((side, side), np.int32)
    host.kernel("mandelbrot", (side // 16, side // 16), (16, 16), steps, side, limit)()
    axis = 2.5 * np.arange(side) / side
    c = axis - 2 + 1j * (axis[:, None] - 1.25)
    z, expected = np.zeros_like(c), np.zeros(c.shape, int)
    for _ in range(limit):
        inside = z.real**2 + z.imag**2 <= 4
        expected += inside
        z = np.where(inside, z * z + c, z)
    host.expect("steps", steps, expected)


@fresh
def transpose(host: Host) -> None:
    side = 4096
    matrix, out = host.uniform((side, side)), host.zeros((side, side))
    host.kernel("transpose", (side // 32, side // 32), (32, 8), out, host.upload(matrix), side)()
    host.expect("out", out, matrix.T)


@fresh
def rms_norm(host: Host) -> None:
    rows, width = 16384, 768
    x, gain = (host.uniform(shape, -1).astype(np.float16) for shape in ((rows, width), width))
    out = host.zeros(x.shape, np.float16)
    host.kernel("rms_norm", rows // 4, THREADS, out, host.upload(x), host.upload(gain), width)()
    wide = x.astype(np.float32)
    expected = wide / np.sqrt(np.mean(wide**2, axis=1, keepdims=True) + 1e-6) * gain
    host.expect("out", out, expected, atol=4e-3)


@fresh
def k_means_step(host: Host) -> None:
    count, k = 2**20, 16
    # Small whole numbers keep every distance and sum exact.
    points, centres = (np.floor(host.uniform((n, 2), high=16)) for n in (count, k))
    sums = host.zeros((k, 3))
    inputs = host.upload(points), host.upload(centres)
    host.kernel("k_means_step", count // THREADS, THREADS, sums, *inputs, k)()
    nearest = np.argmin([((points - centre) ** 2).sum(axis=1) for centre in centres], axis=0)
    columns = [np.bincount(nearest, weights, k) for weights in (*points.T, None)]
    host.expect("sums", sums, np.column_stack(columns))


@fresh
def binary_search(host: Host) -> None:
    count = 2**20
    ordered, keys = np.sort(host.uniform(count)), host.uniform(count)
    places = host.zeros(count, np.int32)
    inputs = host.upload(ordered), count, host.upload(keys)
    host.kernel("binary_search", count // THREADS, THREADS, places, *inputs)()
    host.expect("places", places, np.searchsorted(ordered, keys))


@fresh
def grayscale(host: Host) -> None:
    pixels = 3840 * 2160
    rgb, gray = host.rng.integers(0, 256, (pixels, 3), np.uint8), host.zeros(pixels, np.uint8)
    host.kernel("grayscale", 4096, THREADS, gray, host.upload(rgb), pixels)()
    host.expect("gray", gray, rgb @ np.array([77, 150, 29], np.uint16) >> 8)


@fresh
def fir_filter(host: Host) -> None:
    count, width = 2**20, 63
    samples, taps, out = host.uniform(count + width - 1), host.uniform(width), host.zeros(count)
    inputs = host.upload(samples), host.upload(taps), width
    lds_bytes = 4 * (THREADS + width)
    host.kernel("fir_filter", count // THREADS, THREADS, out, *inputs, lds_bytes=lds_bytes)()
    host.expect("out", out, sliding_window_view(samples, width) @ taps, rtol=1e-5)


@fresh
def embedding_bag(host: Host) -> None:
    bags, bag_size, rows, features = 8192, 32, 50_000, 128
    table, ids = host.uniform((rows, features)), host.rng.integers(0, rows, (bags, bag_size))
    out = host.zeros((bags, features))
    inputs = host.upload(table), host.upload(ids), bag_size
    host.kernel("embedding_bag", bags, features, out, *inputs)()
    host.expect("out", out, sum(table[column] for column in ids.T) / bag_size, rtol=1e-5)


@fresh
def adam_step(host: Host) -> None:
    count, rate, step = 2**21, 0.01, 10
    weights, means, squares, gradients = arrays = [host.uniform(count, 0.1) for _ in range(4)]
    buffers = [host.upload(array) for array in arrays]
    host.kernel("adam_step", count // THREADS, THREADS, *buffers, rate, step)()
    mean = (0.9 * means + 0.1 * gradients) / (1 - 0.9**step)
    square = (0.999 * squares + 0.001 * gradients**2) / (1 - 0.999**step)
    host.expect("weights", buffers[0], weights - rate * mean / np.sqrt(square), atol=1e-6)


@fresh
def edit_distance(host: Host) -> None:
    count, length = 2**18, 12
    words, query = (host.rng.integers(0, 4, shape, np.int8) for shape in ((count, length), length))
    distances = host.zeros(count, np.int32)
    inputs = host.upload(words), host.upload(query), length
    host.kernel("edit_distance", count // THREADS, THREADS, distances, *inputs)()
    above = [np.full(count, j) for j in range(length + 1)]
    for i, letters in enumerate(words.T, 1):
        row = [np.full(count, i)]
        for j, letter in enumerate(query, 1):
            replaced = above[j - 1] + (letters != letter)
            row.append(np.minimum(replaced, np.minimum(above[j], row[-1]) + 1))
        above = row
    host.expect("distances", distances, above[-1])
