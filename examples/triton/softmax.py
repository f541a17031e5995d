"""An ordinary Triton script. Without a GPU: wavesweep exec -- python softmax.py"""

import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2, 4, 8)], key=["columns"])
@triton.jit
def softmax_rows(x, out, columns, BLOCK: tl.constexpr):
    column = tl.arange(0, BLOCK)
    place, inside = tl.program_id(0) * columns + column, column < columns
    row = tl.load(x + place, mask=inside, other=-float("inf"))
    weights = tl.exp(row - tl.max(row))
    tl.store(out + place, weights / tl.sum(weights), mask=inside)


def softmax(x):
    rows, columns = x.shape
    out = torch.empty_like(x)
    softmax_rows[(rows,)](x, out, columns, BLOCK=triton.next_power_of_2(columns))
    return out


x = torch.randn(2048, 1000, device="cuda")
torch.testing.assert_close(softmax(x), torch.softmax(x, dim=1))
ms = triton.testing.do_bench(lambda: softmax(x))
warps = softmax_rows.best_config.num_warps
print(f"{torch.cuda.get_device_name()}: {2 * x.nbytes / ms / 1e6:.0f} GB/s with {warps} warps")
