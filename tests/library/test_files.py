import copy
import random
import re

import msgpack
import pytest
import yaml

import engine
from experiments.gemm.generator.kernel import generate
from experiments.gemm.generator.solution import Solution
from experiments.gemm.library import (
    Library,
    LibraryError,
    Winner,
    build_record,
    read_library,
    write_library,
)
from tests.library.libraries import BF16, chosen, library_of, reasons, request
from tests.library.states import FIXTURES, fixture, state, state_of_2024

TN = "Contraction_l_Alik_Bljk_Cijk_Dijk"
TRUE = {"type": "TruePred"}


def saved(document, path):
    is_yaml = path.suffix == ".yaml"
    path.write_bytes(yaml.safe_dump(document).encode() if is_yaml else msgpack.packb(document))
    return path


def test_a_logic_file_says_which_solution_a_problem_gets():
    library = read_library(FIXTURES / "logic.yaml")
    selection = library.select(request(**BF16, M=256, N=128, K=8192, bias=True))
    assert (selection.entry.record.name, selection.row.gflops) == ("split", 52000.0)
    assert selection.is_exact
    assert chosen(library, **BF16, M=4096, N=4096, K=4096) == 2
    assert chosen(library, **BF16, M=4096, N=4096, K=4100) == 0
    assert reasons(library, **BF16, M=4096, N=4096, K=4100) == {
        2: "BoundSizeMultiple[-1] 32 fails: K is 4100",
        1: "WorkspaceCheck fails: a split K may take 128 MiB of workspace, not 268435456 bytes",
        3: "no table of sizes offers it",
    }
    assert chosen(library, **BF16, trans_A="N") is None
    assert reasons(library, **BF16, gpu="mi300a")[0] == "CUCount 304 fails: the GPU has 228"


def test_the_logic_files_of_rocm_6_1_have_one_more_item(tmp_path):
    logic = fixture("logic.yaml")
    logic[11:] = [False, "FreeSize"]
    selection = read_library(saved(logic, tmp_path / "logic.yaml")).select(request(**BF16))
    assert selection.row.size is None


def test_a_large_logic_file_reads_the_same_from_the_cache_until_it_changes(tmp_path):
    text = (FIXTURES / "logic.yaml").read_text() + "# padding\n" * 60_000
    path = tmp_path / "logic.yaml"
    path.write_text(text)
    assert read_library(path) == read_library(path) == read_library(FIXTURES / "logic.yaml")
    path.write_text(text.replace("small", "tiny!"))
    assert read_library(path).entries[0].record.name == "tiny!"


def test_a_keyed_logic_file_has_defaults_for_its_solutions(tmp_path):
    keys = state()
    logic = {
        "ArchitectureName": "gfx942",
        "ProblemType": keys.pop("ProblemType"),
        "DefaultSolution": keys,
        "Solutions": [{"AssertSummationElementMultiple": 2}, {"DepthU": 8}],
        "ExactLogic": None,
        "LibraryType": "FreeSize",
    }
    library = read_library(saved(logic, tmp_path / "logic.yaml"))
    assert [entry.record.sizeMapping.depthU for entry in library.entries] == [16, 8]
    assert (chosen(library, K=2), chosen(library, K=3)) == (0, 1)


def test_rows_name_solutions_by_position_and_a_repeated_index_gives_way(tmp_path):
    logic = fixture("logic.yaml")
    for keys, index in zip(logic[5], [7, 7, 0, 7], strict=True):
        keys["SolutionIndex"] = index
    library = read_library(saved(logic, tmp_path / "logic.yaml"))
    assert [entry.record.index for entry in library.entries] == [7, 8, 0, 9]
    assert library.select(request(**BF16, M=256, N=128, K=8192)).entry.record.name == "split"
    logic[7][0][1][0] = 4
    with pytest.raises(LibraryError, match="names solution 4, and the file has 4"):
        read_library(saved(logic, tmp_path / "logic.yaml"))


@pytest.mark.parametrize(("item", "value"), [(10, "Experimental"), (11, "DecisionTree")])
def test_logic_that_we_cannot_follow_loads_and_offers_nothing(item, value, tmp_path):
    logic = fixture("logic.yaml")
    logic[item] = value
    library = read_library(saved(logic, tmp_path / "logic.yaml"))
    assert f"{value} cannot be evaluated" in reasons(library, **BF16)[0]


def test_a_custom_kernels_file_in_the_checkout_overrides_its_state(tmp_path):
    logic = fixture("logic.yaml")
    logic[5][0]["CustomKernelName"] = "mine"
    (tmp_path / "library").mkdir()
    path = saved(logic, tmp_path / "library" / "logic.yaml")
    size = {"M": 128, "N": 64, "K": 512}
    assert chosen(read_library(path), **BF16, **size) == 0

    assembly = tmp_path / "tensilelite" / "Tensile" / "CustomKernels" / "mine.s"
    assembly.parent.mkdir(parents=True)
    keys = "{AssertFree0ElementMultiple: 3, MatrixInstruction: [16, 16, 16, 1, 1, 1, 2, 1, 1]}"
    assembly.write_text(f"s_endpgm\n---\ncustom.config: {keys}\n...\n")
    library = read_library(path)
    assert reasons(library, **BF16, **size)[0] == "Free0SizeMultiple[0] 3 fails: M is 128"
    assert library.entries[0].record.sizeMapping.matrixInstruction == [16, 16, 16, 1]
    assembly.write_text("s_endpgm")
    with pytest.raises(LibraryError, match=r"mine\.s has no sound custom\.config"):
        read_library(path)


def record(index, *extra_predicates):
    stored = build_record(state(SolutionIndex=index)).to_dict()
    stored["problemPredicate"]["value"] += extra_predicates
    return stored


def branches(kind, *rows):
    return {"type": kind, "rows": [{"predicate": test, "library": node} for test, node in rows]}


def matching(*table, properties=("FreeSizeA", "FreeSizeB", "BatchSize", "BoundSize")):
    return {
        "type": "Matching",
        "distance": "Equality",
        "properties": [{"type": name, "index": 0} for name in properties],
        "table": [{"key": key, "index": index} for key, index in table],
    }


def tree(solutions, leaves):
    """The nesting of hipBLASLt's libraries round the leaves of one problem type."""
    types = {"type": "And", "value": [{"type": "TypesEqual", "value": ["Float"] * 6}]}
    operations = {
        "type": "ProblemMap",
        "property": {"type": "OperationIdentifier"},
        "map": {TN: branches("Problem", (TRUE, branches("Problem", (types, leaves))))},
    }
    hardware = {"type": "AMDGPU", "value": {"type": "Processor", "value": "gfx942"}}
    return {"solutions": solutions, "library": branches("Hardware", (hardware, operations))}


def two_tables():
    exact = matching(([64, 32, 1, 128], 10), ([512, 512, 1, 512], 12))
    grid = matching(([64, 32, 128], 11), properties=("FreeSizeA", "FreeSizeB", "BoundSize"))
    solutions = [
        record(10, {"type": "Activation", "value": "All"}, {"type": "UseScaleCD", "value": True}),
        record(11),
        record(12, {"type": "FromTheFuture", "value": 3}),
    ]
    return solutions, branches("Problem", ({"type": "EqualityMatching"}, exact), (TRUE, grid))


@pytest.mark.parametrize("name", ["TensileLibrary.dat", "TensileLibrary.yaml"])
def test_a_tensile_library(name, tmp_path):
    library = read_library(saved(tree(*two_tables()), tmp_path / name))
    assert chosen(library, M=64, N=32, K=128) == 10
    assert reasons(library, M=512, N=512, K=512) == {
        12: "FromTheFuture 3 cannot be evaluated: the feature is not supported",
        11: "it fits, but is listed later for the same size",
    }
    assert chosen(library, gpu="mi355x") is None


def test_the_parts_of_a_lazy_library_are_read_when_needed(tmp_path):
    path = saved(tree([], {"type": "Placeholder", "value": "part"}), tmp_path / "lazy.dat")
    assert read_library(path, only_for=request(**BF16)).entries == []
    with pytest.raises(LibraryError, match=re.escape(str(tmp_path / "part.dat"))):
        read_library(path, only_for=request())
    solutions, leaves = two_tables()
    saved({"solutions": solutions, "library": leaves}, tmp_path / "part.dat")
    assert chosen(read_library(path), M=64, N=32, K=128) == 10
    assert chosen(read_library(path), gpu="mi355x") is None


@pytest.mark.parametrize("table", [[{"index": 5}], [5]])
def test_a_free_size_table(table, tmp_path):
    document = tree([record(4), record(5)], {"type": "FreeSize", "table": table})
    assert chosen(read_library(saved(document, tmp_path / "free.dat"))) == 5


def test_an_unknown_kind_of_table_offers_nothing(tmp_path):
    document = tree([record(0)], {"type": "DecisionTree"})
    library = read_library(saved(document, tmp_path / "tree.dat"))
    assert "DecisionTree cannot be evaluated" in reasons(library)[0]


@pytest.fixture(scope="module")
def tuned():
    plain, stream_k = (
        generate(Solution.from_options({"trans_A": "T", "streamK": mode}))
        for mode in ("None", "Standard")
    )
    winners = [
        Winner((64, 64, 1, 4096), stream_k, 1 / 3),
        Winner((512, 256, 2, 64), plain, 1e-7),
        Winner((1024, 1024, 1, 1024), plain, 81234.5),
    ]
    return Library.of_winners(winners, engine.load_gpu("mi300x"))


@pytest.mark.parametrize("name", ["library.msgpack", "library.yaml"])
def test_a_library_survives_writing_and_reading(tuned, name, tmp_path):
    (tmp_path / "again").mkdir()
    older = library_of(((8, 8, 8), state_of_2024()))
    for library in (tuned, older, read_library(saved(tree(*two_tables()), tmp_path / "tree.dat"))):
        write_library(library, tmp_path / name)
        read = read_library(tmp_path / name)
        assert read == library
        assert read.entries[0].record.to_dict() == library.entries[0].record.to_dict()
        write_library(read, tmp_path / "again" / name)
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_a_kernel_that_wins_twice_is_stored_once(tuned):
    assert len(tuned.entries) == 2
    assert [row.solution for row in tuned.tables[0].rows] == [0, 1, 1]


def test_our_stream_k_winner_is_selected_unless_it_cannot_run(tuned):
    size = {"M": 64, "N": 64, "K": 4096}
    assert chosen(tuned, **size) == 0
    assert chosen(tuned, **size, stream_k=False) == 1
    assert chosen(tuned, **size, workspace=1 << 20) == 1
    assert reasons(tuned, **size, pretileA="32x32")[0] == "it is compiled for pretileA=None"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1\n", "version: 2\n", "format version 2, and this wavesweep reads version 1"),
        ("wgts: 64x64x64", "wgts: 32x64x64", "code object of solution 0 were changed"),
        ("  speed: 81234.5", "  sped: 81234.5", "tables.0.rows.2.sped"),
    ],
)
def test_a_changed_library_is_refused(tuned, old, new, message, tmp_path):
    path = tmp_path / "library.yaml"
    write_library(tuned, path)
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(LibraryError, match=message):
        read_library(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.yaml", b"", "neither a solution library nor"),
        ("broken.yaml", b"- [1, 2", "not valid YAML"),
        ("code.yaml", b"!!python/name:os.getcwd", "not valid YAML"),
        ("short.dat", msgpack.packb({"solutions": [1, 2]})[:-1], "not valid MessagePack"),
        ("text.txt", b"- a\n- b\n", "the name of a YAML file ends in .yaml"),
        ("odd.dat", msgpack.packb({"solutions": [{}], "library": {}}), "solutions.0.index"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(LibraryError, match=f"{name}.*{message}"):
        read_library(tmp_path / name)


def test_a_bad_state_in_a_logic_file_is_found(tmp_path):
    logic = fixture("logic.yaml")
    logic[5][2]["AssertMoonPhase"] = 1
    with pytest.raises(LibraryError, match="solution 2: unknown assertion AssertMoonPhase"):
        read_library(saved(logic, tmp_path / "logic.yaml"))


def damage(document, rng):
    """Replaces or removes one value, anywhere in the document."""
    key = rng.choice(list(document) if isinstance(document, dict) else range(len(document)))
    if isinstance(document[key], dict | list) and document[key] and rng.random() < 0.85:
        damage(document[key], rng)
    elif rng.random() < 0.2:
        del document[key]
    else:
        document[key] = rng.choice([None, -1, 0, 2**63, 0.5, "", "And", "../x", [], [[]], {}])


def test_a_damaged_file_gives_an_answer_or_a_library_error(tuned, tmp_path):
    path, rng = tmp_path / "library.dat", random.Random(3)
    write_library(tuned, path)
    ours = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
    refused = 0
    for original in [fixture("logic.yaml"), tree(*two_tables()), ours] * 100:
        document = copy.deepcopy(original)
        damage(document, rng)
        try:
            library = read_library(saved(document, path))
        except LibraryError:
            refused += 1
            continue
        for question in (request(), request(**BF16)):
            selection, losers = library.select(question), library.explain(question)
            assert len(losers) + bool(selection) == len(library.entries)
    assert 100 < refused < 300
