"""A launch of a kernel that does nothing, and a wait for it, by the host's clock."""

from experiments import Benchmark, Host, Point
from experiments.shared.parameters import count, threads


def run(host: Host, p: Point) -> float:
    launch = host.kernel("nothing", p.num_blocks, p.block_size)

    def one_round() -> float:
        with host.gpu.window(on_host=True) as window:
            launch()
            host.gpu.synchronize()
        return window.time_ms

    return host.measure(one_round, warmups=1)


BENCHMARK = Benchmark(
    run,
    parameters={
        "num_blocks": count(4096, "blocks in the grid", high=2**22),
        "block_size": threads(),
    },
    can_sample=True,
    work=lambda p: p.num_blocks * p.block_size,
    small={"num_blocks": 8},
    busy={"num_blocks": 100_000},
)
