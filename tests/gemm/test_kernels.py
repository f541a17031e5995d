"""Generated kernels on the functional simulator."""

import dataclasses
import itertools

import numpy as np
import pytest

import engine
from experiments import WrongResult
from experiments.gemm import run
from experiments.gemm.buffers import DeviceMatrix, GemmBuffers
from experiments.gemm.combinations import Combination, combinations
from experiments.gemm.generator.instructions import INSTRUCTIONS, SMALL_TYPES
from experiments.gemm.generator.kernel import assembly, generate
from experiments.gemm.generator.source import kernel_source
from experiments.gemm.problem.inputs import make_inputs

RAGGED = {"M": 77, "N": 70, "K": 165}
MX = {"arch": "gfx950", "scale_A": "Separate", "scale_B": "Separate", "trans_A": "T"}
MXFP4 = MX | {"type_A": "fp4", "type_B": "fp4"}


class Launch:
    """A kernel and its filled buffers, for tests that meddle with them."""

    def __init__(self, options):
        case = Combination.of(options)
        device = engine.Device(case.gpu, fidelity="functional")
        self.kernel = generate(case.solution).load(device)
        self.inputs = make_inputs(case.problem, case.gpu.arch)
        self.buffers = GemmBuffers(device, case.solution, case.problem, self.inputs)

    def run_and_check(self):
        self.buffers.launch(self.kernel)
        self.buffers.check()


@pytest.mark.parametrize("case", list(itertools.islice(combinations(seed=1), 12)))
def test_seeded_combinations_verify(case):
    case.validate()


@pytest.mark.parametrize("instruction", INSTRUCTIONS, ids=lambda each: each.builtin)
def test_every_matrix_instruction_verifies(instruction):
    types = {"type_A": instruction.types[0], "type_B": instruction.types[-1]}
    tile = {"mi": instruction.shape, "wgts": f"64x64x{max(instruction.depth, 32)}"}
    Combination.of(RAGGED | types | tile | {"arch": instruction.architectures[0]}).validate()


def test_matrices_are_column_major():
    launch = Launch({"M": 8, "N": 12, "K": 4, "trans_B": "T"})
    launch.run_and_check()
    stored = {name: matrix.buffer.numpy() for name, matrix in launch.buffers.matrices.items()}
    a, b, c, d = (
        stored[name].view(np.float32).reshape(shape, order="F")
        for name, shape in zip("ABCD", [(8, 4), (12, 4), (8, 12), (8, 12)], strict=True)
    )
    np.testing.assert_allclose(d, 2 * a @ b.T + 0.5 * c, atol=1e-5)


def test_one_code_object_serves_any_size():
    case = Combination.of({"prefetch": True, "prefetchInFlight": 2, "workgroupRemapXCC": True})
    kernel = generate(case.solution)
    for m, n, k, batch in [(1, 1, 1, 1), (64, 64, 64, 1), (65, 3, 129, 3), (2, 700, 63, 1)]:
        run.validate(kernel, case.problem.replace(M=m, N=n, K=k, batch=batch), case.gpu)


@pytest.mark.parametrize("mode", ["Standard", "TwoTile", "TwoTileDPFirst"])
@pytest.mark.parametrize("workgroups", [1, 4, 5, 13, 0])
def test_stream_k_can_be_launched_again_on_the_same_scratch(mode, workgroups):
    launch = Launch({"M": 190, "N": 250, "K": 300, "streamK": mode, "numWGs": workgroups})
    launch.run_and_check()
    launch.run_and_check()


def test_a_raised_stream_k_flag_is_caught():
    launch = Launch(RAGGED | {"streamK": "Standard", "numWGs": 3})
    launch.run_and_check()
    launch.buffers.scratch[1].write(np.uint32([0, 1, 0]))
    with pytest.raises(WrongResult, match="flags"):
        launch.buffers.check()


@pytest.mark.parametrize("store", ["VGPRToGlobalMemoryWithBuffer", "VGPRToGlobalMemoryWithGlobal"])
def test_c_is_not_read_if_beta_is_zero(store):
    launch = Launch(RAGGED | {"beta": 0, "store": store})
    with launch.buffers.matrices["C"].buffer.mapped() as view:
        view[...] = 0xFF
    launch.run_and_check()


@pytest.mark.parametrize("name", SMALL_TYPES)
@pytest.mark.parametrize("padded_side", "AB")
def test_a_wrong_scale_stride_is_caught(name, padded_side):
    options = MX | {"type_A": name, "type_B": name, "type_D": "bf16", "M": 64, "N": 64, "K": 384}
    launch = Launch(options | {f"scaleLayout_{padded_side}": "padded"})
    launch.run_and_check()
    matrices = launch.buffers.matrices
    for victim, other in itertools.permutations(["ScalesA", "ScalesB"]):
        right = matrices[victim]
        matrices[victim] = DeviceMatrix(right.buffer, matrices[other].layout)
        with pytest.raises(WrongResult):
            launch.run_and_check()
        matrices[victim] = right


def test_a_packed_stride_on_padded_scales_spoils_three_quarters():
    padded = {"scaleLayout_A": "padded", "scaleLayout_B": "padded", "M": 64, "N": 64, "K": 128}
    launch = Launch(MXFP4 | padded | {"initMode_A": "Ones", "initMode_B": "Ones"})
    for name in ("ScalesA", "ScalesB"):
        matrix = launch.buffers.matrices[name]
        packed = dataclasses.replace(matrix.layout, alignment=1)
        launch.buffers.matrices[name] = DeviceMatrix(matrix.buffer, packed)
    with pytest.raises(WrongResult, match="3072 of 4096"):
        launch.run_and_check()


@pytest.mark.parametrize(
    "storage",
    [
        {"scaleSkipPermlane": "PreSwizzleScaleGFX950", "sts": "32x8/32x8", "pretileScale": True},
        {"scaleSkipPermlane": "PreSwizzleScale", "sts": "64x4/32x8"},
    ],
)
@pytest.mark.parametrize("mi", ["32x32x64", "16x16x128"])
def test_preswizzled_scales_verify(storage, mi):
    tile = {"mi": mi, "wgts": "64x64x128", "swizzleScale": True, "loadScale_B": "BufferToLDS"}
    Combination.of(MXFP4 | storage | tile | {"M": 77, "N": 70, "K": 416, "batch": 2}).validate()


DIRECT = {"load_A": "BufferToLDS", "load_B": "BufferToLDS"}
DIRECT_SCALES = {"loadScale_A": "BufferToLDS", "loadScale_B": "BufferToLDS"}
STAGGERED = DIRECT | {"prefetchInFlight": 2, "prefetchLDSFactor": 2}
EARLY_SCALES = {"swizzleScale": True, "prefetchScale": True}
PADDED_SCALES = {"scaleLayout_A": "padded", "scaleLayout_B": "padded"}


@pytest.mark.parametrize(
    "pipeline",
    [
        DIRECT | EARLY_SCALES | {"prefetchInFlight": 4, "prefetchMixMemOps": True},
        DIRECT | DIRECT_SCALES | {"prefetchInFlight": 3},
        STAGGERED | DIRECT_SCALES | {"wgts": "64x64x256", "swizzleScale": True},
        STAGGERED | DIRECT_SCALES | {"mi": "32x32x64", "prefetchInFlight": 3, "streamK": "TwoTile"},
        EARLY_SCALES | {"prefetchInFlight": 1, "sts": "32x8/32x8", "prefetchMixMemOps": True},
        EARLY_SCALES | {"prefetchInFlight": 3, "streamK": "Standard", "numWGs": 3},
        {"prefetchInFlight": 4, "load_A": "GlobalToVGPR", "load_B": "GlobalToLDSViaVGPR"},
    ],
)
def test_a_pipeline_fills_and_drains_at_any_number_of_steps(pipeline):
    tile = {"mi": "16x16x128", "wgts": "128x128x128", "prefetch": True, "M": 130, "N": 70}
    case = Combination.of(MXFP4 | PADDED_SCALES | tile | pipeline)
    kernel = generate(case.solution)
    for depth in [40, *range(128, 9 * 128, 128), 5 * 128 + 70]:
        run.validate(kernel, case.problem.replace(K=depth), case.gpu)


def test_direct_loads_stay_in_flight_across_steps():
    options = DIRECT | {
        "arch": "gfx950",
        "wgts": "64x64x32",
        "prefetch": True,
        "prefetchInFlight": 4,
    }
    # A lane loads 16 bytes twice for each operand and step, and three steps may be under way.
    assert "s_waitcnt vmcnt(12)" in assembly(Combination.of(options).solution)


@pytest.mark.parametrize("mi", ["32x32x64", "16x16x128"])
def test_256_sums_a_lane_do_not_spill(mi):
    options = MXFP4 | DIRECT | EARLY_SCALES | {"mi": mi, "wgts": "256x256x128", "K": 640}
    case = Combination.of(options | {"prefetch": True, "prefetchInFlight": 2, "M": 260, "N": 70})
    assert generate(case.solution).info.scratch_bytes == 0
    case.validate()


def test_tile_orders():
    probe = """
    extern "C" __attribute__((global)) void probe(unsigned* remapped, gemm::TileIndex* tiles) {
      unsigned index = gemm::thread_id();
      if (index < 10) remapped[index] = gemm::remap_for_xcds(index, 10, 8);
      tiles[index] = gemm::walk_bands(index, 6, 8, 4);
    }"""
    device = engine.Device("mi300x", fidelity="functional")
    module = device.compile(kernel_source(Combination.of({}).solution) + probe)
    remapped, tiles = device.zeros(10, np.uint32), device.zeros((48, 2), np.uint32)
    module["probe"].launch((1,), (48,), [remapped, tiles])
    assert remapped.numpy().tolist() == [0, 2, 4, 5, 6, 7, 8, 9, 1, 3]
    order = [tuple(tile) for tile in tiles.numpy().tolist()]
    assert (order[5], order[34]) == ((1, 1), (4, 1))
    assert sorted(order) == list(itertools.product(range(6), range(8)))
