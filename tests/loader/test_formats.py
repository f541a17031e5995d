"""Every kind of kernel file loads and runs."""

import numpy as np
import pytest

import engine
from engine.loader import assemble, compile_hip, hip_to_assembly, load_code_object
from tests.loader.containers import (
    BARE_ASSEMBLY,
    SOURCE,
    bundle,
    compressed,
    host_library,
    relocatable,
)


@pytest.fixture
def gpu():
    return engine.Device("mi300a", "functional")


def assert_fill_works(gpu, module):
    out = gpu.zeros((2, 64), np.int32)
    module["fill"].launch(2, 64, [out, np.int32(5)])
    row = 2 * np.array([20, 30, 40])[np.arange(64) % 3] + 5 + 2
    np.testing.assert_array_equal(out.numpy(), [row, row])


def assert_answer_works(gpu, module):
    out = gpu.zeros(64, np.int32)
    module["answer"].launch(1, 64, [out])
    assert out.numpy().tolist() == [42] * 64


@pytest.mark.parametrize("version", [4, 5, 6])
def test_linked_and_relocatable_objects_of_each_version(gpu, version):
    options = [f"-mcode-object-version={version}"]
    unlinked = relocatable(hip_to_assembly(SOURCE, "gfx942", options))
    for code in (compile_hip(SOURCE, "gfx942", options), unlinked):
        assert code[8] == version - 2
        assert_fill_works(gpu, gpu.load(code))


def test_preloaded_arguments(gpu):
    module = gpu.compile(SOURCE, ["-mllvm", "-amdgpu-kernarg-preload-count=16"])
    assert module["fill"].info.descriptor.preload_dwords > 0
    assert_fill_works(gpu, module)


@pytest.mark.parametrize("target", ["gfx942:sramecc+:xnack-", "gfx9-4-generic"])
def test_targets_with_features_and_generic_targets(gpu, target, tmp_path):
    (tmp_path / "fill.s").write_text(hip_to_assembly(SOURCE, target))
    assert_fill_works(gpu, gpu.load(tmp_path / "fill.s"))


def test_assembly_without_metadata(gpu):
    module = gpu.load(assemble(BARE_ASSEMBLY, "gfx942"))
    assert module["answer"].info.arguments is None
    assert_answer_works(gpu, module)


def test_preprocessed_assembly(gpu, tmp_path):
    (tmp_path / "answer.S").write_text(BARE_ASSEMBLY.replace("42", "ANSWER"))
    assert_answer_works(gpu, gpu.load(tmp_path / "answer.S", ["-DANSWER=42"]))


def test_source_saved_on_windows(gpu, tmp_path):
    path = tmp_path / "My Kernel.HIP"
    path.write_text(SOURCE, encoding="utf-8-sig", newline="\r\n")
    assert_fill_works(gpu, gpu.load(str(path)))


def test_a_bundle_gives_the_code_for_the_device(gpu, linked):
    data = bundle({"gfx950": compile_hip(SOURCE, "gfx950"), "gfx942:xnack-": linked})
    assert_fill_works(gpu, gpu.load(data))
    assert load_code_object(data, "gfx950").arch == "gfx950"
    assert load_code_object(data).arch == "gfx942"


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_compressed_bundles(gpu, linked, version, method):
    assert_fill_works(gpu, gpu.load(compressed(bundle({"gfx942": linked}), version, method)))


def test_a_library_gives_the_kernels_of_all_its_source_files(gpu, linked, tmp_path):
    answer = bundle({"gfx942": assemble(BARE_ASSEMBLY, "gfx942")})
    bundles = [compressed(answer, 3, "zstd"), bundle({"gfx90a": b"?"}), bundle({"gfx942": linked})]
    module = gpu.load(host_library(tmp_path, bundles))
    assert_answer_works(gpu, module)
    assert_fill_works(gpu, module)


def test_variables_can_be_read_and_written(gpu, linked):
    module = gpu.load(linked)
    assert module.variable("table", np.int32).numpy().tolist() == [10, 20, 30, 40]
    module.variable("zeroed", np.int32).write(np.full(1000, 100))
    out = gpu.zeros(1, np.int32)
    module["fill"].launch(1, 1, [out, np.int32(0)])
    assert out.numpy()[0] == 2 * 20 + 100 + 1


def test_kernel_resources_match_the_compilers_own_account():
    source = """
    #include <hip/hip_runtime.h>
    __global__ void __launch_bounds__(128) k(char c, double d, float* out) {
      __shared__ float tile[100];
      tile[threadIdx.y] = c * d;
      __syncthreads();
      *out = tile[threadIdx.x];
    }"""
    kernel = load_code_object(compile_hip(source, "gfx942")).kernel("k")
    assert [(each.offset, each.size) for each in kernel.arguments] == [(0, 1), (8, 8), (16, 8)]
    assert (kernel.lds_bytes, kernel.max_workgroup_size, kernel.wave_size) == (400, 128, 64)
    assert kernel.descriptor.workitem_dimensions == 2
    assert f".amdhsa_accum_offset {kernel.accum_offset}\n" in hip_to_assembly(source, "gfx942")
