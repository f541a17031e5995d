import triton
import triton.language as tl


@triton.jit
def axpy(x, y, out, a, count, BLOCK: tl.constexpr):
    place = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = place < count
    tl.store(out + place, a * tl.load(x + place, inside) + tl.load(y + place, inside), inside)


def run_axpy(x, y, out, a=2.0):
    axpy[(triton.cdiv(out.numel(), 256),)](x, y, out, a, out.numel(), 256)
    return out


@triton.jit(do_not_specialize=["rows", "columns", "down", "across"])
def increment(x, rows, columns, down, across):
    row, column = tl.arange(0, 16)[:, None], tl.arange(0, 16)[None, :]
    place, inside = x + row * down + column * across, (row < rows) & (column < columns)
    tl.store(place, tl.load(place, inside) + 1, inside)


@triton.jit
def double_each(table, SIZE: tl.constexpr):
    x = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32)) + tl.arange(0, SIZE)
    tl.store(x, 2 * tl.load(x))


@triton.jit
def matmul(a, b, c, K, N: tl.constexpr, TILE: tl.constexpr):
    """Workgroups along z share the work of a tile."""
    row = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    column = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(32 * tl.program_id(2), K, 32 * tl.num_programs(2)):
        k = start + tl.arange(0, 32)
        left, right = tl.load(a + row * K + k[None, :]), tl.load(b + k[:, None] * N + column)
        total = tl.dot(left, right, total)
    tl.atomic_add(c + row * N + column, total, sem="relaxed")


@triton.jit
def overrun(values):
    tl.store(values + tl.arange(0, 64), 1.0)


@triton.jit
def iterate(x, STEPS: tl.constexpr, UNUSED: tl.constexpr = 0):
    place = tl.program_id(0) * 256 + tl.arange(0, 256)
    value = tl.load(x + place)
    for _ in range(STEPS):
        value = value * 5 + (value >> 3)
    tl.store(x + place, value)


@triton.jit
def count_without_atomics(total):
    seen = tl.load(total)
    tl.store(total, seen + 1)
