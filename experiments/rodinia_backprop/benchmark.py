"""One training step of a network with one hidden layer; the mean of six kernels."""

from collections.abc import Mapping

import numpy as np

from experiments import Benchmark, Host, Point, blocks
from experiments.shared.parameters import count, require_indexable
from experiments.shared.shapes import cover

RATE = 0.1
BLOCK, BLOCK_EDGE = 256, 16


def run(host: Host, p: Point) -> float:
    def weights(rows: int, columns: int) -> np.ndarray:
        limit = rows**-0.5  # keeps the sigmoids from saturating
        return host.uniform((rows, columns), -limit, limit)

    x, target = host.upload(host.uniform(p.input)), host.upload(host.uniform(p.output))
    w, v = host.upload(weights(p.input, p.hidden)), host.upload(weights(p.hidden, p.output))
    w_bias, v_bias = host.upload(host.uniform(p.hidden)), host.upload(host.uniform(p.output))
    hidden, hidden_errors = host.zeros(p.hidden), host.zeros(p.hidden)
    output, output_errors = host.zeros(p.output), host.zeros(p.output)

    per_hidden, per_output = cover(p.hidden, BLOCK), cover(p.output, BLOCK)
    per_weight = (blocks(p.input, BLOCK_EDGE), blocks(p.hidden, BLOCK_EDGE)), (BLOCK_EDGE,) * 2
    launches = [
        host.kernel("forward", *per_hidden, x, w, w_bias, hidden, *w.shape),
        host.kernel("forward", *per_output, hidden, v, v_bias, output, *v.shape),
        host.kernel("output_errors", *per_output, output, target, output_errors, p.output),
        host.kernel(
            "hidden_errors", *per_hidden, hidden, v, output_errors, hidden_errors, *v.shape
        ),
        host.kernel("adjust_hidden_weights", *per_weight, w, x, hidden_errors, *w.shape, RATE),
        host.kernel("adjust_output_weights", *per_hidden, v, hidden, output_errors, *v.shape, RATE),
    ]
    inputs = {"x": x, "target": target, "w": w, "v": v, "w_bias": w_bias, "v_bias": v_bias}
    before: dict[str, np.ndarray] = {}

    def one_pass() -> float:
        # Training can magnify rounding from pass to pass, so only the last step is checked.
        if host.can_verify:
            before.update({name: buffer.numpy() for name, buffer in inputs.items()})
        return host.mean_time(*launches)

    time_ms = host.measure(one_pass)
    if host.can_verify:
        expected = reference(before)
        for name, buffer in {"hidden": hidden, "output": output, "w": w, "v": v}.items():
            error = 1e-5 * np.abs(expected[name]).max() + 1e-7
            host.expect(name, buffer, expected[name], atol=error)
    return time_ms


def reference(before: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    def sigmoid(z: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(z / 2)) / 2

    x, w, v = before["x"].astype(np.float64), before["w"], before["v"]
    hidden = sigmoid(before["w_bias"] + x @ w)
    output = sigmoid(before["v_bias"] + hidden @ v)
    output_errors = output * (1 - output) * (before["target"] - output)
    hidden_errors = hidden * (1 - hidden) * (v @ output_errors)
    return {
        "hidden": hidden,
        "output": output,
        "w": w + RATE * np.outer(x, hidden_errors),
        "v": v + RATE * np.outer(hidden, output_errors),
    }


def check(p: Point) -> None:
    require_indexable(p.input * p.hidden, "input x hidden")
    require_indexable(p.hidden * p.output, "hidden x output")


BENCHMARK = Benchmark(
    run,
    parameters={
        "input": count(1024, "units in the input layer"),
        "hidden": count(1024, "units in the hidden layer"),
        "output": count(1, "units in the output layer"),
    },
    can_sample=True,
    check=check,
    work=lambda p: p.hidden * (p.input + p.output),
    footprint=lambda p: 4 * p.hidden * (p.input + p.output),
    small={"input": 50, "hidden": 70, "output": 3},
    busy={"input": 3072},
)
