"""A kernel is selected for the types and features that it has, and for no others."""

import pytest

from experiments.gemm.library import read_library
from tests.library.libraries import MX_FP8, chosen, library_of, mx_state, reasons
from tests.library.states import FIXTURES, state, state_of_2024

SIZE = (512, 512, 512)
WIDE_SUMS = {"ComputeDataType": 0, "HighPrecisionAccumulate": True}
ANY_ACTIVATION = {"Activation": True, "ActivationType": "hipblaslt_all"}
PRESWIZZLED = {"scaleSkipPermlane": "PreSwizzleScaleGFX950", "sts": "32x8/32x8", "pretileScale": 1}

both_forms = pytest.mark.parametrize("make_state", [state, state_of_2024])


def typed(a, b, d):
    return {"type_A": a, "type_B": b, "type_C": d, "type_D": d}


# A kernel's ProblemType, and the request that it alone serves.
KINDS = [
    ({}, {}),
    ({"F32XdlMathOp": 10}, {"xf32": True}),
    ({"GroupedGemm": True}, {"grouped_gemm": True}),
    ({"OutputAmaxD": True}, {"amaxD": True}),
    ({"Sparse": 2}, {"sparse": "B"}),
    (ANY_ACTIVATION | {"UseE": True}, {"use_e": True, "activation_type": "gelu"}),
    (
        ANY_ACTIVATION | {"UseE": True, "Gradient": True},
        {"use_e": True, "gradient": True, "activation_type": "gelu"},
    ),
    ({"Gradient": True, "UseBias": 1, "BiasSrc": "A"}, {"gradient": True, "bias_source": "A"}),
    ({"Gradient": True, "UseBias": 1}, {"gradient": True, "bias": True}),
    (WIDE_SUMS | {"DataType": 13, "DestDataType": 0}, typed("fp8", "bf8", "float")),
    (WIDE_SUMS | {"DataType": 14, "DestDataType": 12}, typed("bf8", "fp8", "bf8")),
    (WIDE_SUMS | {"DataType": 11}, typed("fp8", "fp8", "fp8")),
    (WIDE_SUMS | {"DataType": 4}, typed("half", "half", "half")),
    (WIDE_SUMS | {"DataType": 4, "DataTypeA": 11}, typed("fp8", "half", "half")),
    (
        WIDE_SUMS | {"DataType": 7, "DataTypeA": 4, "DataTypeB": 4, "DestDataType": 4},
        typed("half", "half", "half") | {f"compute_input_type{side}": "bf16" for side in "AB"},
    ),
    (WIDE_SUMS | {"DataType": 8, "ComputeDataType": 6}, typed("int8", "int8", "int8")),
    (
        WIDE_SUMS | {"DataType": 8, "ComputeDataType": 6, "DestDataType": 6},
        {"type_A": "int8", "type_B": "int8"},
    ),
]


@both_forms
def test_each_kind_of_kernel_serves_its_own_request_only(make_state):
    library = library_of(*((SIZE, make_state(types)) for types, _ in KINDS))
    for index, (_, options) in enumerate(KINDS):
        assert chosen(library, **options) == index
        assert all(" fails: " in reason for reason in reasons(library, **options).values())


@both_forms
@pytest.mark.parametrize(
    ("types", "options"),
    [
        ({"UseBias": 1}, {"bias": True}),
        ({"UseBias": 1, "BiasDataTypeList": [4]}, {"bias_type": "half"}),
        (ANY_ACTIVATION, {"activation_type": "relu"}),
        ({"UseScaleAB": "Vector"}, {"scaleAB": "Vector"}),
        ({"UseScaleAB": True}, {"scaleAB": "Scalar"}),
        ({"UseScaleCD": True}, {"scaleCD": True}),
        ({"UseScaleAlphaVec": 3}, {"scaleAlpha_vector": True}),
    ],
)
def test_a_feature_on_offer_need_not_be_taken(make_state, types, options):
    library = library_of((SIZE, make_state()), ((8, 8, 8), make_state(types)))
    assert chosen(library, **options) == 1
    assert reasons(library)[1].startswith("it fits")


@pytest.mark.parametrize(
    ("types", "options", "failing"),
    [
        ({"UseBias": 1, "BiasDataTypeList": [4]}, {"bias": True}, "BiasDataTypeWhiteList"),
        ({"UseScaleAB": "Scalar"}, {"scaleAB": "Vector"}, "UseScaleAB"),
        ({"UseScaleAlphaVec": 2}, {"scaleAlpha_vector": True}, "UseScaleAlphaVec"),
        ({"ActivationType": "relu"}, {}, "Activation"),
        ({"SwizzleTensorA": True}, {}, "SwizzleTensorA"),
        ({"UseE": True, "DataTypeE": 4}, {"use_e": True}, "DataTypeE"),
        ({"GroupedGemm": True, "SupportUserArgs": False}, {"grouped_gemm": True}, "SupportDevice"),
        (
            ANY_ACTIVATION | {"Gradient": True},
            {"gradient": True, "activation_type": "relu"},
            "ActivationEnumWhiteList",
        ),
    ],
)
def test_a_near_miss_names_its_predicate(types, options, failing):
    assert reasons(library_of((SIZE, state(types))), **options)[0].startswith(failing)


def test_operands_of_two_widths_meet_at_either_unless_the_request_says():
    stored = WIDE_SUMS | {"DataTypeA": 11, "DataTypeB": 4, "DestDataType": 4}
    library = library_of(*((SIZE, state(stored | {"DataType": code})) for code in (7, 11, 4)))
    types = typed("fp8", "half", "half")
    assert chosen(library, **types) == 1
    assert chosen(library, **types, compute_input_typeA="half") == 2


def test_the_mixed_types_of_gfx950_are_not_those_of_gfx942():
    library = library_of((SIZE, state(WIDE_SUMS | {"DataType": 17, "DestDataType": 0})))
    assert chosen(library, **typed("fp8", "bf8", "float"), gpu="mi355x") == 0
    assert chosen(library, **typed("fp8", "bf8", "float")) is None


def test_scales_must_have_the_kernels_format():
    formats = ["InMemorySwizzle", "HostPreSwizzle", "NoSwizzle"]
    library = library_of(*((SIZE, mx_state("", MXScaleFormat=name)) for name in formats))
    assert chosen(library, **MX_FP8) == 2
    assert chosen(library, **MX_FP8, **PRESWIZZLED) == 1
    assert chosen(library, **MX_FP8, **PRESWIZZLED, pretileA="16x32") is None
    assert chosen(library, **MX_FP8, scaleSkipPermlane="PreSwizzleScale") is None
    assert chosen(library_of((SIZE, state(MXScaleFormat="HostPreSwizzle")))) == 0


def test_a_stored_record_that_is_silent_about_a_feature_does_not_offer_it():
    stored = FIXTURES.parents[1] / "stored" / "fixtures" / "0.1.0" / "library" / "library.msgpack"
    library = read_library(stored)
    assert chosen(library, trans_A="N") == 0
    reason = reasons(library, trans_A="N", gradient=True)[0]
    assert reason == "its record does not say that it offers gradient=True"
