"""wavesweep hipcc, as Makefiles use it."""

import shutil
from pathlib import Path

import pytest

from engine.commands.cli import main
from engine.loader import load_code_object
from engine.loader.hipcc_options import Source, parse_options
from tests.programs.running import hipcc, run

FILES = {
    "kernel.cu": """
        #include <hip/hip_runtime.h>
        #include "value.h"
        static __global__ void set(int* x) { *x = VALUE * FACTOR; }
        extern "C" void launch(int* x) { set<<<1, 1>>>(x); }""",
    "my headers/value.h": "#define VALUE 21",
    "main.c": """
        #include <hip/hip_runtime_api.h>
        #include <stdio.h>
        void launch(int*);
        int main(void) {
          int* x;
          hipMallocManaged((void**)&x, 4, hipMemAttachGlobal);
          launch(x);
          hipDeviceSynchronize();
          printf("%d", *x);
        }""",
    "Makefile": """
FLAGS = -O2 -std=c++17 -I"my headers" -D FACTOR=2 --offload-arch=gfx90a,gfx942 -MMD
program: main.o kernel.o
\t$(HIPCC) $(FLAGS) $^ -o $@ -L/opt/rocm/lib -lamdhip64
main.o: main.c
\t$(HIPCC) $(FLAGS) -c $<
kernel.o: kernel.cu
\t$(HIPCC) $(FLAGS) -c $< -o $@
""",
    "helper.hip": """
        __device__ int shared = 40;
        __device__ int helper(int x) { return x + shared; }""",
    "twice.hip": "__device__ int twice(int x) { return 2 * x; }",
    "caller.hip": """
        #include <hip/hip_runtime.h>
        __device__ int helper(int), twice(int);
        extern __device__ int shared;
        __global__ void set(int* x) { *x = helper(twice(1)); }
        extern "C" void launch(int* x) {
          hipMemcpyToSymbol(shared, std::array{70}.data(), 4);
          set<<<1, 1>>>(x);
        }""",
    "bare.hip": 'extern "C" __global__ void bare(int* x) { int unused; *x = 1; }',
    "broken.hip": "__global__ void k() {\n  nonsense;\n}",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "my headers").mkdir()
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)


@pytest.mark.skipif(bool(shutil.which("hipcc")), reason="ROCm's hipcc would be used")
def test_make_under_exec_builds_a_program_of_hip_and_c():
    assert main(["exec", "make", "-s", "HIPCC=hipcc"]) == 0
    assert run("./program").out == "42"
    assert Path("kernel.d").read_text().startswith("kernel.o: kernel.cu")
    assert "value.h" in Path("kernel.d").read_text()


def test_another_compiler_finds_the_runtime_under_exec():
    Path("plain.cpp").write_text('extern "C" int hipInit(int); int main() { return hipInit(0); }')
    assert main(["exec", "sh", "-c", "g++ plain.cpp -lamdhip64 -o plain && ./plain"]) == 0


def test_a_shared_library_for_another_gpu():
    flags = ["-Imy headers", "-DFACTOR=3", "--offload-arch=gfx950"]
    hipcc("-shared", "-fPIC", *flags, "kernel.cu", "-o", "libkernel.so")
    hipcc("main.c", "-L.", "-lkernel", "-Wl,-rpath,.")
    assert run("./a.out", gpu="mi355x").out == "63"


def test_device_code_links_across_files_and_archives():
    hipcc("-fgpu-rdc", "--emit-static-lib", "helper.hip", "twice.hip", "-o", "libhelper.a")
    hipcc("-fgpu-rdc", "main.c", "caller.hip", "-L", ".", "-lhelper", "-o", "program")
    assert run("./program").out == "72"


def test_device_code_alone(capsys):
    hipcc(
        "--genco",
        "--offload-arch=gfx942",
        "--offload-arch=gfx950",
        "-Wall",
        "bare.hip",
        "-o",
        "k.co",
    )
    assert list(load_code_object("k.co", "gfx950").kernels) == ["bare"]
    assert capsys.readouterr().err.count("unused variable") == 1
    hipcc("--cuda-device-only", "-S", "bare.hip")
    assert list(load_code_object("bare.s").kernels) == ["bare"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("broken.hip", 1, "broken.hip:2:3: error: use of undeclared identifier"),
        ("gone.hip", 1, "no such file"),
        ("main.c", 1, "undefined reference to `launch'"),
        ("kernel.cl", 2, "is OpenCL"),
        ("-c bare.hip main.c -o one.o", 2, "-o names one file"),
        ("bare.hip -o", 2, "-o needs a value"),
    ],
)
def test_errors_are_told_once_and_leave_no_program(words, status, message, capsys):
    assert main(["hipcc", *words.split()]) == status
    assert capsys.readouterr().err.count(message) == 1
    assert not Path("a.out").exists()


def test_options_keep_their_order_and_values():
    Path("flags").write_text("-I 'my headers' -x hip notes.txt")
    options = parse_options(
        ["-lm", "@flags", "b.o", "-x", "none", "c.c", "-Xlinker", "-O1", "-oout"]
    )
    sources = Source("notes.txt", "hip"), Source("c.c", "c")
    assert options.linked == ["-lm", sources[0], "b.o", sources[1], "-Xlinker", "-O1"]
    assert (options.flags, options.output) == (["-I", "my headers"], "out")


def test_a_gpu_that_cannot_be_simulated_is_replaced_with_a_warning():
    with pytest.warns(UserWarning, match="gfx90a cannot be simulated: building for gfx942"):
        assert parse_options(["--offload-arch=gfx90a", "a.hip"]).targets == ["gfx942"]
