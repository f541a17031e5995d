"""Times depend on the instructions, so the compiler must keep to the measured programs' shape."""

import re
from functools import cache

import pytest

from engine.loader import hip_to_assembly
from experiments import find_benchmark


@cache
def assembly(benchmark):
    file = find_benchmark(benchmark).kernels
    return hip_to_assembly(file.read_text(), "gfx942", filename=str(file))


def body(benchmark, kernel):
    return assembly(benchmark).split(f"\n{kernel}:")[1].split(".Lfunc_end")[0]


def last_loop(text):
    """The mnemonics of the last block that branches back to its own start."""
    loops = re.findall(r"^(\.LBB\w+):((?:(?!^\.LBB).)*?s_cbranch\w+ \1)\b", text, re.M | re.S)
    return [name.removesuffix("_e32") for name in re.findall(r"^\t(\w+)", loops[-1][1], re.M)]


@pytest.mark.parametrize(
    ("benchmark", "kernel", "instruction", "count", "length"),
    [
        ("fp32_throughput", "fp32_chains", "v_pk_fma_f32", 2, 5),
        ("fp64_throughput", "fp64_chains", "v_fma_f64", 4, 7),
        ("fp16_throughput", "fp16_chains", "v_pk_add_f16", 4, 7),
        ("int32_throughput", "int32_chains", "v_mad_u64_u32", 4, 7),
        ("cache_latency", "chase32", "s_load_dword", 1, 8),
        ("cache_latency", "chase64", "s_load_dword", 1, 9),
        ("cache_bandwidth", "read_window", "global_load_dwordx4", 1, 10),
        ("shared_mem_bandwidth", "running_sums", "ds_read_b32", 1, 10),
        ("warp_shuffle", "butterfly", "ds_bpermute_b32", 1, 5),
        ("warp_shuffle", "downward", "ds_bpermute_b32", 1, 5),
        ("mixbench", "mix", "v_fmamk_f32", 1, 5),
    ],
)
def test_a_microbenchmark_has_the_measured_loop(benchmark, kernel, instruction, count, length):
    loop = last_loop(body(benchmark, kernel))
    assert (loop.count(instruction), len(loop)) == (count, length)


@pytest.mark.parametrize(
    ("benchmark", "kernel"),
    [
        ("polybench_atax", "row_products"),
        ("polybench_atax", "column_products"),
        ("rodinia_backprop", "forward"),
        ("polybench_correlation", "column_means"),
        ("polybench_correlation", "column_deviations"),
    ],
)
def test_a_serial_loop_has_one_vector_load_in_flight(benchmark, kernel):
    loads = [name for name in last_loop(body(benchmark, kernel)) if "global_load" in name]
    assert loads == ["global_load_dword"]


@pytest.mark.parametrize(
    ("benchmark", "kernel", "counts"),
    [
        ("atomic_operations", "count_up", {"s_bcnt1_i32_b64": 1, "global_atomic_add": 1}),
        ("polybench_gemm", "gemm", {"v_fmac_f32": 16, "s_barrier": 2}),
        ("rodinia_srad", "coefficients", {"v_div_fixup_f32": 5}),
        ("altis_gups", "update", {"global_atomic_xor_x2": 1}),
        ("npb_ep", "sample", {"global_atomic_add_x2": 1, "v_sin_f32": 0, "v_cos_f32": 0}),
        (
            "tango_blackscholes",
            "price",
            {"v_sqrt_f32": 1, "v_log_f32": 1, "v_exp_f32": 3, "v_div_fixup_f32": 4},
        ),
    ],
)
def test_a_kernel_has_the_measured_operations(benchmark, kernel, counts):
    text = body(benchmark, kernel)
    assert {name: text.count(name) for name in counts} == counts
