"""Broken rules are refused by name, and every accepted option changes the machine code."""

import pytest

from experiments import InvalidPoint
from experiments.gemm.combinations import Combination
from experiments.gemm.errors import Unsupported
from experiments.gemm.generator.kernel import generate
from experiments.gemm.generator.names import kernel_name
from experiments.gemm.generator.solution import Solution

FP8 = {"type_A": "fp8", "type_B": "fp8"}
BF16 = {"type_A": "bf16", "type_B": "bf16"}
MX = FP8 | {"arch": "gfx950", "scale_A": "Separate", "scale_B": "Separate", "trans_A": "T"}
NO_LDS = {"load_A": "BufferToVGPR", "load_B": "BufferToVGPR"}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"M": 0}, "M"),
        ({"wgts": "64x64"}, "wgts MxNxK"),
        ({"type_A": "fp9"}, "type_A fp8"),
        ({"scheduler": "Random"}, "scheduler Priority"),
        ({"type_A": "half"}, "type_A type_B"),
        ({"type_A": "fp8", "type_B": "bf8", "type_D": "half"}, "type_A type_B type_D"),
        ({"type_acc": "double"}, "type_acc"),
        ({"type_A": "int8", "type_B": "int8"}, "type_A=int8 select"),
        (FP8 | {"type_D": "fp8"}, "type_D=fp8 select"),
        ({"type_D": "double"}, "type_D"),
        ({"scale_A": "Separate"}, "scale_A type_A"),
        ({"mi": "16x16x32"}, "mi type_A 32x32x2x1"),
        ({"wgts": "16x64x64"}, "wgts wgs mi"),
        ({"wgts": "64x64x63"}, "wgts mi"),
        ({"wgs": "96x2"}, "wgs"),
        ({"wgs": "1024x2"}, "wgs"),
        ({"wgts": "128x128x128"}, "wgts LDS"),
        ({"wgts": "512x512x8"}, "wgts wgs registers"),
        (NO_LDS | {"wgts": "64x64x4096"}, "wgts instructions"),
        ({"tailLoops": False, "K": 100}, "tailLoops wgts K=100"),
        ({"prefetchInFlight": 2}, "prefetchInFlight prefetch"),
        ({"prefetch": True, "prefetchInFlight": 9}, "prefetchInFlight"),
        ({"prefetchMixMemOps": True}, "prefetchMixMemOps prefetch"),
        (MX | {"prefetch": True, "prefetchScale": True}, "prefetchScale swizzleScale"),
        (NO_LDS | {"padLDS_A": "128,16"}, "padLDS_A load_A"),
        (NO_LDS | {"ldsBankSwizzle": "Swizzle"}, "ldsBankSwizzle load_A"),
        ({"padLDS_B": "128,16", "load_B": "BufferToLDS"}, "padLDS_B load_B 256"),
        ({"padLDS_A": "0,16"}, "padLDS_A"),
        ({"numWGs": 4}, "numWGs streamK"),
        ({"numWGs": 1000, "streamK": "Standard"}, "numWGs 608"),
        ({"workgroupMappingValue": 4}, "workgroupMappingValue workgroupMappingDim"),
        ({"pretileA": "16x16"}, "pretileA trans_A"),
        ({"pretileB": "16x48"}, "pretileB wgts"),
        ({"swizzleScale": True}, "swizzleScale scale_A"),
        ({"scaleLayout_A": "padded"}, "scaleLayout_A scale_A"),
        (MX | {"scale_B": "SingleScale", "scaleValue_B": 3}, "scaleValue_B"),
        (MX | {"mi": "16x16x32"}, "mi scale_A"),
        (MX | {"scaleSkipPermlane": "PreSwizzleScaleGFX950"}, "sts pretileScale"),
        (MX | {"scaleSkipPermlane": "PreSwizzleScale", "trans_B": "T"}, "trans_B"),
        (MX | {"swizzleScale": True, "sts": "16x16/64x4"}, "sts"),
        (MX | {"swizzleScale": True, "K": 160}, "K scaleLayout_A swizzleScale"),
        ({"M": 2**24}, "M wgts"),
        ({"M": 2**10, "N": 2**10, "K": 2**20, "batch": 2**8}, "batch mi300x"),
    ],
)
def test_a_broken_rule_names_its_options(options, named):
    with pytest.raises(InvalidPoint) as refusal:
        Combination.of(options)
    assert not isinstance(refusal.value, Unsupported)
    assert [word for word in named.split() if word not in str(refusal.value)] == []


@pytest.mark.parametrize(
    "options",
    [
        {"type_A": "fp4", "type_B": "fp4"},
        MX | {"arch": "gfx942"},
        BF16 | {"mi": "32x32x16"},
        BF16 | {"mi": "16x16x8"},
        FP8 | {"mi": "16x16x16"},
    ],
)
def test_what_the_gpu_lacks_is_unsupported(options):
    with pytest.raises(Unsupported, match="gfx942"):
        Combination.of(options)


def test_sums_of_16_bits_are_unsupported():
    with pytest.raises(Unsupported, match="type_acc=bf16"):
        Combination.of(BF16 | {"type_acc": "bf16"})


def machine_code(options):
    return generate(Solution.from_options(options)).code


def test_each_option_changes_the_machine_code():
    base = MX | {"wgts": "64x64x256"}
    prefetch, mapped, tiled = {"prefetch": True}, {"workgroupMappingDim": 0}, {"pretileScale": True}
    changes = [
        {},
        {"mi": "16x16x128"},
        {"wgs": "64x2"},
        {"load_A": "BufferToVGPR"},
        {"load_B": "BufferToLDS"},
        {"loadScale_A": "BufferToLDS"},
        {"loadScale_B": "BufferToLDSViaVGPR"},
        {"store": "VGPRToGlobalMemoryWithBuffer"},
        {"store": "VGPRToGlobalMemoryViaLDSWithGlobal"},
        {"padLDS_A": "256,16"},
        {"ldsBankSwizzle": "Swizzle"},
        {"swizzleScale": True},
        {"swizzleScale": True, "sts": "32x8/32x8"},
        tiled | {"sts": "32x8/32x8"},
        tiled | {"sts": "32x8/32x8", "scaleSkipPermlane": "PreSwizzleScale"},
        {"pretileA": "16x64"},
        prefetch,
        prefetch | {"prefetchInFlight": 2},
        prefetch | {"prefetchLDSFactor": 2},
        prefetch | {"prefetchInFlight": 3},
        prefetch | {"prefetchMixMemOps": True},
        prefetch | {"swizzleScale": True},
        prefetch | {"swizzleScale": True, "prefetchScale": True},
        {"load_A": "GlobalToLDSViaVGPR"},
        {"loadScale_B": "GlobalToVGPR"},
        {"padLDS_B": "-1,-1"},
        {"scheduler": "Cooperative"},
        {"scheduler": "Sequential"},
        {"tailLoops": False},
        {"betaInFMA": False},
        mapped,
        mapped | {"workgroupMappingValue": 3},
        {"workgroupRemapXCC": True},
        {"streamK": "Standard"},
        {"streamK": "TwoTile"},
        {"streamK": "TwoTileDPFirst"},
    ]
    seen = {}
    for change in changes:
        assert seen.setdefault(machine_code(base | change), change) is change


def test_kernel_names():
    short = NO_LDS | {"store": "VGPRToGlobalMemoryWithBuffer", "streamK": "TwoTile"}
    name = kernel_name(Solution.from_options(FP8 | short))
    assert name.startswith("RRGEMM_NN_fp8_fp8_float_float_float_WGTS64x64x64_WGS128x2_WGMXCC0_LA")
    other = kernel_name(Solution.from_options(FP8 | short | {"streamK": "Standard"}))
    assert len(name) == len(other) == 196
    assert name[:188] == other[:188]
    assert name != other
    assert "_TN_mxfp8_stE8M0_bs32_mxfp8_" in kernel_name(Solution.from_options(MX))
