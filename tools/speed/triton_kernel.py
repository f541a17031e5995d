"""A Triton kernel with loads, a matrix product and reductions. Importing it needs the extra."""

import torch
import triton
import triton.language as tl

from tools.speed.measure import cpu_seconds


@triton.jit
def classify(x, weights, out, FEATURES: tl.constexpr):
    row, lane = 64 * tl.program_id(0) + tl.arange(0, 64)[:, None], tl.arange(0, 64)
    scores = tl.zeros((64, 64), tl.float32)
    for start in range(0, FEATURES, 64):
        right = tl.load(weights + 64 * (start + lane[:, None]) + lane[None, :])
        scores = tl.dot(tl.load(x + row * FEATURES + start + lane[None, :]), right, scores)
    tl.store(out + 64 * row + lane[None, :], tl.softmax(scores, 1, keep_dims=True))


def launch_seconds(groups: int, features: int) -> float:
    x, weights = torch.randn(64 * groups, features).half(), torch.randn(features, 64).half()
    out = torch.empty(64 * groups, 64)
    seconds = cpu_seconds(lambda: classify[(groups,)](x, weights, out, features), repeats=3)
    torch.testing.assert_close(out, (x.float() @ weights.float()).softmax(1), atol=1e-3, rtol=0)
    return seconds
