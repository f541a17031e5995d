"""Compiled kernels on gfx1251."""

from pathlib import Path

import numpy as np
import pytest

import engine
from engine.errors import IllegalInstruction

HERE = Path(__file__).parent


def load(name, level, gpu="gfx1251"):
    device = engine.Device(gpu, fidelity="functional")
    return device, device.load(HERE / name, [level])


@pytest.mark.parametrize("level", ["-O0", "-O3"])
@pytest.mark.parametrize(("name", "block"), [("gemm_wmma", (32, 4)), ("gemm_plain", (16, 16))])
@pytest.mark.parametrize(("m", "n", "k"), [(64, 96, 32), (33, 47, 21)])
def test_tiled_gemm(level, name, block, m, n, k):
    gpu, module = load("gemm.hip", level)
    rng = np.random.default_rng(0)
    a, b, c = rng.normal(size=(m, k)), rng.normal(size=(k, n)), rng.normal(size=(m, n))
    d = gpu.to_device(c)
    arguments = [gpu.to_device(a), gpu.to_device(b), d, *np.int32([m, n, k]), *np.array([1.5, -2])]
    run = module[name].launch((-(-n // 32), -(-m // 32)), block, arguments)
    np.testing.assert_allclose(d.numpy(), 1.5 * a @ b - 2 * c, rtol=0, atol=1e-12)
    assert run.time_ms is None


def test_every_work_item_knows_its_place():
    gpu, module = load("ordinary.hip", "-O3")
    out = gpu.zeros((24, 70), np.uint32)
    module["place"].launch((2, 3, 4), (7, 5, 2), [out])
    np.testing.assert_array_equal(out.numpy(), np.arange(24)[:, None] << 16 | np.arange(70))


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O3"])
def test_ordinary_code_agrees_with_gfx942(level):
    def results(name):
        gpu, module = load("ordinary.hip", level, name)
        numbers = gpu.to_device(np.random.default_rng(0).integers(-99999, 99999, 192, np.int32))
        out, total = gpu.zeros(192, np.float64), gpu.zeros(1, np.uint32)
        module["mixture"].launch(3, 64, [numbers, out, total, np.int16(-77), np.float32(1.7)])
        return out.numpy().tolist(), total.numpy().tolist()

    assert results("gfx1251") == results("mi300x")


def run_assembly(text):
    """What v1 and v2 hold after the code, having started as 1 and 2."""
    gpu = engine.Device("gfx1251", fidelity="functional")
    module = gpu.compile(f"""
        extern "C" __global__ void test(int* out) {{
            int first = 1, second = 2;
            asm volatile("{text}" : "+{{v1}}"(first), "+{{v2}}"(second));
            out[0] = first, out[1] = second;
        }}""")
    out = gpu.zeros(2, np.int32)
    module["test"].launch(1, 1, [out])
    return out.numpy().tolist()


def test_both_halves_of_a_dual_instruction_read_old_values():
    assert run_assembly("v_dual_mov_b32 v1, 7 :: v_dual_mov_b32 v2, v1") == [7, 1]
    assert run_assembly("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, 0x1234") == [2, 0x1234]


@pytest.mark.parametrize(("relation", "moved"), [("lt", 9), ("gt", 1)])
def test_cmpx_writes_only_exec(relation, moved):
    lines = [
        "s_mov_b32 vcc_lo, 5",
        f"v_cmpx_{relation}_i32_e64 v1, 2",
        "v_mov_b32 v1, 9",
        "s_mov_b32 exec_lo, 1",
        "v_mov_b32 v2, vcc_lo",
    ]
    assert run_assembly("\\n".join(lines)) == [moved, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("v_add_f16 v1, v1, v2", "v_add_f16 is not supported on gfx1251"),
        ("v_tanh_f32 v1, v2", "v_tanh_f32 is not supported"),
        ("s_barrier_signal 1", "only the workgroup's barrier"),
        ("v_dual_mov_b32 v1, v2 :: v_dual_mov_b32 v2, v1", "overwrite each other's sources"),
    ],
)
def test_what_is_not_modelled_is_refused_by_name(text, message):
    with pytest.raises(IllegalInstruction, match=message) as caught:
        run_assembly(text)
    assert text.split()[0] in caught.value.disassembly
