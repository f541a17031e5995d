import pytest

from experiments.gemm.generator.names import kernel_name
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library.kernel_names import KernelName, Variant, parse_kernel_name
from tests.library.libraries import MX_FP8, chosen, custom_name, library_of, mx_state, request

REQUESTS = {
    "plain": {},
    "StreamK": {"stream_k": True},
    "mapped": {"mapped": True},
    "StreamK and mapped": {"stream_k": True, "mapped": True},
}


@pytest.mark.parametrize(
    ("name", "matches"),
    [
        (custom_name(), ["plain"]),
        (custom_name("_SK_WGT_16x16x128_UR_2"), ["StreamK", "StreamK and mapped"]),
        (custom_name("_WGT_16x16x128_UR_2_WGM_"), ["mapped"]),
        (custom_name("_SK_WGT_16x16x128_UR_2_WGM_"), []),
        (custom_name(a="_PSTA_32x8x4"), []),
        (custom_name(a="_PTA_32x8"), []),
        (custom_name(b="_PSTB_32x8x4"), []),
        (custom_name(b="_PTB_8x32"), []),
        (custom_name("_SK_WGT_16x16x128_UR_2", "_PSTA_32x8x4_PTA_32x8", "_PTB_8x32"), []),
        (custom_name("_WGT_216x16x128_UR_2"), []),
        (custom_name("_WGT_16x16x1280_UR_2"), []),
        (custom_name().replace("_TN_", "_NT_"), []),
        (custom_name().replace("FP8_FP8", "FP8_BF8"), []),
        (custom_name().replace("Half_Half", "Half_BFloat16"), []),
        (custom_name().replace("_SB_BE8M0_32", ""), []),
    ],
)
def test_which_requests_a_name_matches(name, matches):
    assert parse_kernel_name(name) is not None
    library = library_of(((64, 64, 128), mx_state(name)))
    answered = [
        label
        for label, wishes in REQUESTS.items()
        if chosen(library, **MX_FP8, **wishes, tile=(16, 16, 128)) is not None
    ]
    assert answered == matches


def test_fields_of_a_custom_name():
    name = "RR_GEMM_NT_FP4_BF6_BFloat16_Half_Float_SB_BE8M0_32_PTB_8x32_SK_WGT_32x64x256_UR_4"
    assert parse_kernel_name(name) == KernelName(
        transposes="NT",
        types=("fp4", "bf6", "bf16", "half", "float"),
        scale_blocks=(0, 32),
        is_reordered=True,
        variant=Variant((32, 64, 256), stream_k=True, mapped=False),
        is_custom=True,
    )


def test_fields_of_a_client_name():
    types = {"type_A": "fp4", "type_B": "fp8", "type_C": "half", "scale_A": "Separate"}
    solution = Solution.from_options(
        types | {"trans_A": "T", "pretileB": "64x32", "wgts": "32x64x128", "workgroupMappingDim": 1}
    )
    assert parse_kernel_name(kernel_name(solution)) == KernelName(
        transposes="TN",
        types=("fp4", "fp8", "half", "float", "float"),
        scale_blocks=(32, 0),
        is_reordered=True,
        variant=Variant((32, 64, 128), stream_k=False, mapped=True),
        is_custom=False,
    )


def test_other_names_are_left_to_their_records():
    assert parse_kernel_name("Cijk_Alik_Bljk_BBS_MT16x16x128_SK3") is None


@pytest.mark.parametrize("fields", ["_WGT_16x16x128_UR_2_NEW", "_XY_WGT_16x16x128_UR_2", ""])
def test_a_name_with_an_unknown_field_is_never_selected(fields):
    library = library_of(((64, 64, 128), mx_state(custom_name(fields))))
    assert library.select(request(**MX_FP8)) is None
    assert "cannot be parsed" in library.explain(request(**MX_FP8))[0].reason
