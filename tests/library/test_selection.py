import math
import random

import pytest

from experiments.gemm.library import Entry, Library, LibraryError, Row, Table, build_record
from tests.library.libraries import (
    MX_FP8,
    chosen,
    custom_name,
    library_of,
    mx_state,
    reasons,
    request,
)
from tests.library.states import state

CUBE = {"M": 512, "N": 512, "K": 512}


def test_the_exact_size_wins_and_else_the_nearest_by_ratio():
    library = library_of(((64, 64, 64), state()), ((1024, 64, 64), state()))
    assert library.select(request(M=1024, N=64, K=64)).is_exact
    nearest = library.select(request(M=300, N=64, K=64))
    assert (nearest.row.size, nearest.is_exact) == ((1024, 64, 1, 64), False)
    assert chosen(library, M=250, N=64, K=64) == 0
    assert reasons(library, M=250, N=64, K=64) == {
        1: "it fits, but was tuned for 1024x64x64, which is no nearer"
    }


def test_the_faster_of_two_at_one_size_wins():
    entries = [Entry(build_record(state(SolutionIndex=index))) for index in (4, 9)]
    size = (512, 512, 1, 512)
    library = Library(entries, [Table([Row(size, 4, 10.0), Row(size, 9, 20.0)])])
    assert chosen(library, **CUBE) == 9
    assert reasons(library, **CUBE) == {4: "it fits, but is slower at the same size"}


def test_plain_and_stream_k_never_stand_in_for_each_other():
    plain = ((64, 64, 128), mx_state(custom_name()))
    stream_k = ((512, 512, 512), mx_state(custom_name("_SK_WGT_16x16x128_UR_2"), StreamK=3))
    both = library_of(plain, stream_k)
    assert chosen(both, **MX_FP8, **CUBE) == 0
    assert reasons(both, **MX_FP8, **CUBE) == {1: "StreamK was not asked for"}
    assert chosen(both, **MX_FP8, M=64, N=64, K=128, stream_k=True) == 1
    assert chosen(library_of(stream_k), **MX_FP8) is None
    assert reasons(library_of(plain), **MX_FP8, stream_k=True) == {0: "it is not a StreamK kernel"}


def test_a_tensile_kernel_is_held_to_what_was_asked_and_no_more():
    library = library_of(((512, 512, 512), state(StreamK=3)), ((8, 8, 8), state(DepthU=32)))
    assert chosen(library, **CUBE) == 0
    assert chosen(library, **CUBE, stream_k=False) == 1
    assert chosen(library, **CUBE, tile=(64, 32, 32), mapped=True) == 1


def test_the_search_goes_on_past_a_pre_swizzled_name():
    swizzled = mx_state(custom_name(a="_PSTA_32x8x4", b="_PSTB_32x8x4"))
    library = library_of(((512, 512, 512), swizzled), ((64, 64, 128), mx_state(custom_name())))
    assert chosen(library, **MX_FP8, **CUBE) == 1
    assert "pre-swizzled" in reasons(library, **MX_FP8, **CUBE)[0]


@pytest.mark.parametrize(
    "layout",
    [
        {"scaleSkipPermlane": "PreSwizzleScale"},
        {"pretileB": "64x32"},
        {"scale_A": "SingleScale", "scaleValue_A": 2},
    ],
)
def test_a_foreign_kernel_gets_no_buffers_that_its_record_does_not_describe(layout):
    library = library_of(((64, 64, 64), state()))
    assert "its record does not say" in reasons(library, **layout)[0]


def test_a_problem_scaled_on_one_side_has_no_solution():
    name = custom_name().replace("FP8_FP8", "BF8_BF8")
    library = library_of(((1024, 1024, 1024), mx_state(name, {"DataType": 16})))
    problem = MX_FP8 | {"type_A": "bf8", "type_B": "bf8", "M": 1024, "N": 1024, "K": 1024}
    assert chosen(library, **problem) == 0
    problem["scale_B"] = "None"
    assert chosen(library, **problem) is None
    assert reasons(library, **problem) == {0: "MXBlockB 32 fails: the problem has 0"}


def test_a_kernel_loses_outside_its_size_window():
    window = [
        {"tag": tag, "index": index, "value": value}
        for index in (0, 1)
        for tag, value in (("SizeGreaterThan", 63), ("SizeLessThan", 129))
    ] + [{"tag": "SizeEqual", "index": 3, "value": 128}]
    library = library_of(
        ((128, 128, 128), mx_state(custom_name(), CustomKernelSizePredicate=window)),
        ((8192, 8192, 8192), mx_state(custom_name())),
    )
    assert chosen(library, **MX_FP8, M=64, N=128, K=128) == 0
    assert chosen(library, **MX_FP8, M=63, N=128, K=128) == 1
    assert chosen(library, **MX_FP8, **CUBE) == 1
    assert reasons(library, **MX_FP8, **CUBE) == {0: "SizeLessThan[0] 129 fails: M is 512"}


def test_with_too_little_workspace_the_search_goes_on():
    library = library_of(
        ((512, 512, 512), state(GlobalSplitU=8, _WorkspaceSizePerElemC=4)),
        ((256, 256, 256), state(GlobalSplitU=2, _WorkspaceSizePerElemC=4)),
    )
    assert chosen(library, **CUBE, workspace=8 << 20) == 0
    assert chosen(library, **CUBE, workspace=2 << 20) == 1
    assert chosen(library, **CUBE, workspace=1 << 20) is None
    assert "needs 8388608 bytes" in reasons(library, **CUBE, workspace=2 << 20)[0]


def test_an_empty_library_has_no_solution():
    assert Library([], []).select(request()) is None


def test_indices_must_be_sound():
    entry = Entry(build_record(state(SolutionIndex=2)))
    with pytest.raises(LibraryError, match="names solution 5"):
        Library([entry], [Table([Row((1, 1, 1, 1), 5)])])
    with pytest.raises(LibraryError, match="two solutions have the index 2"):
        Library([entry, Entry(entry.record)], [])


def test_selection_agrees_with_a_plain_search():
    generator = random.Random(7)

    def size():
        return tuple(generator.randint(1, 3000) for _ in range(3))

    solutions = [(size(), generator.choice([2, 3, 5, 7]), size()[0]) for _ in range(200)]
    library = library_of(
        *(
            (tuned, state(AssertSummationElementMultiple=multiple, AssertSizeLessThan={0: limit}))
            for tuned, multiple, limit in solutions
        )
    )
    answers = set()
    for m, n, k in (size() for _ in range(300)):
        distances = {
            index: math.dist(list(map(math.log, tuned)), list(map(math.log, (m, n, k))))
            for index, (tuned, multiple, limit) in enumerate(solutions)
            if k % multiple == 0 and m < limit
        }
        expected = min(distances, key=distances.get, default=None)
        assert chosen(library, M=m, N=n, K=k) == expected
        answers.add(expected)
    assert None in answers and len(answers) > 30
