"""Sources that compile under ROCm compile here."""

import subprocess

import pytest

from engine.commands.cli import main
from engine.errors import CompileError
from engine.loader import compile_hip, hip_to_assembly, load_code_object
from engine.loader.toolchain import HEADERS
from tools import fit_math_polynomials

RUNTIME = "#include <hip/hip_runtime.h>\n"
STANDARD_HEADERS = "".join(
    f"#include <{name}>\n"
    for name in (
        *("cmath", "math.h", "cstdint", "stdint.h", "cfloat", "climits", "cassert", "cstdio"),
        *("cstdlib", "cstring", "limits", "type_traits", "algorithm", "array", "new", "ctime"),
    )
)
USES_STANDARD_LIBRARY = """
using namespace std;
struct Shape { __device__ virtual float area() const = 0; };
struct Square : Shape { float side; __device__ float area() const { return side * side; } };
template <class T> __host__ __device__ T both(T x) { return std::sqrt(x) + pow(x, 2) + abs(x); }
float on_host(float x) { return both(x) + sinf(x) + isnan(x) + max(x, 1.f) + clock(); }
__global__ void k(float* f, double* d, int32_t* i, Shape** shape) {
  f[0] = both(f[1]) + std::exp(f[2]) + fabs(f[3]) + sqrt(2) + std::max(f[4], FLT_MIN) + M_PI;
  d[0] = both(d[1]) + std::fma(d[2], 2, f[0]) + numeric_limits<double>::infinity() + INFINITY;
  i[0] = min(i[1], INT_MAX) + max(i[2], 3u) + isnan(f[5]) + std::isfinite(d[3]) + std::abs(i[3]);
  std::array<int, 3> a{i[4], i[5], clamp(i[6], 0, 5)};
  i[1] = a[i[7]] + clock() + min(threadIdx.x, 4) + signbit(f[1]);
  memcpy(f + 8, d, 8);
  assert(i[0] > 0);
  printf("%d\\n", i[0]);
  f[1] = shape[1]->area();
  shape[0] = new (d) Square;
}
"""
WHOLE_PROGRAM = """
#include <hip/hip_runtime.h>
#include <iostream>
#include <vector>
#define CHECK(call) if (hipError_t e = call; e != hipSuccess) std::cerr << hipGetErrorString(e);
__constant__ float factor;
template <class T, int N> __global__ void scale(T* x) { x[threadIdx.x] *= factor * N; }
int main() {
  std::vector<float> host(64, sqrtf(2));
  float* x;
  CHECK(hipMalloc(&x, 256));
  CHECK(hipMemcpy(x, host.data(), 256, hipMemcpyHostToDevice));
  hipMemcpyToSymbol(HIP_SYMBOL(factor), &host[0], 4);
  scale<float, 2><<<1, dim3(64)>>>(x);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(scale<float, 3>), dim3(1), dim3(64), 0, 0, x);
  hipLaunchKernelGGL((scale<float, 4>), 1, 64, 0, 0, x);
  std::cout << hipDeviceSynchronize() << std::endl;
}
"""
EVERY_HIP_HEADER = """
#include <hip/hip_bf16.h>
#include <hip/hip_bfloat16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>
#include <hip/hip_math_constants.h>
__device__ float4 operator+(float4 a, float4 b) { return make_float4(a.x, b.y, 0, 0); }
__device__ void __syncwarp() {}
__device__ __hip_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }
__global__ void k(half* h, half2* h2, __hip_bfloat16* b, hip_bfloat16* old, float4* v) {
  __shared__ half tile[64];
  __shared__ float4 vectors[4];
  half sum = 0;
  tile[threadIdx.x] = h[1] * 2.0f + h[2] * h[3];
  float f = h[4];
  f += h[5];
  sum += tile[3] + sqrt(tile[4]) * HIP_PI_F;
  volatile half* shared = tile;
  half copy = shared[1];
  shared[2] = copy++;
  h[0] = h[0] > 0 ? __shfl_down(sum, 1) : hexp(__hmax(h[6], __float2half(f)));
  h2[0] = __hfma2(h2[1], h2[2], __float2half2_rn(f)) + h2sqrt(h2[3]);
  atomicAdd(h2 + 1, h2[4]);
  h2[5].data += half2(0).data;
  atomicAdd(b + 1, __hmul(b[2], __float2bfloat16(int(h[7]) + double(b[3]))));
  old[0] = old[1] * old[2] + hip_bfloat16(f);
  h[8] = static_cast<half>(old[3]) + half(b[4]);
  vectors[threadIdx.x] = 2 * (v[1] + v[2]) - v[3] / 3.f;
  v[0] = {f, 1, 2, cooperative_groups::this_thread_block().size()};
  v[1] = vectors[1];
}
"""


def kernels_of(source, options=(), arch="gfx942"):
    return list(load_code_object(compile_hip(source, arch, options)).kernels)


@pytest.mark.parametrize("includes", [RUNTIME + STANDARD_HEADERS, STANDARD_HEADERS + RUNTIME])
def test_standard_headers_mix_with_the_runtime_in_either_order(includes):
    assert len(kernels_of(includes + USES_STANDARD_LIBRARY)) == 1


def test_host_code_instantiates_kernels_and_is_otherwise_ignored():
    assert len(kernels_of(WHOLE_PROGRAM)) == 3


@pytest.mark.parametrize(
    ("arch", "options"),
    [("gfx942", ["-O0", "-Wall", "-Werror"]), ("gfx950", ["-std=c++20"]), ("gfx1251", [])],
)
def test_every_hip_header(arch, options):
    assert len(kernels_of(EVERY_HIP_HEADER, options, arch)) == 1


def test_the_headers_serve_old_makefiles_and_other_compilers(tmp_path):
    (tmp_path / "old.hip").write_text("#include <hip/hip_fp8.h>\n" + EVERY_HIP_HEADER)
    assert main(["hipcc", "-std=c++11", "-fsyntax-only", str(tmp_path / "old.hip")]) == 0
    host = RUNTIME + "static_assert(alignof(float4) == 16); int2 v = make_int2(1, 2) * 3;"
    command = ["g++", f"-I{HEADERS}", "-std=c++17", "-fsyntax-only", "-x", "c++", "-"]
    assert subprocess.run(command, input=host, text=True).returncode == 0


def test_a_programs_macros_neither_break_the_headers_nor_are_lost():
    includes = "".join(f"#include <hip/{file.name}>\n" for file in (HEADERS / "hip").iterdir())
    kernel = "__global__ void fill(Real* x, T y) { x[N] = y; }"
    assert kernels_of(includes + kernel, ["-DReal=float", "-DT=int", "-DN=8"]) == ["_Z4fillPfi"]


def test_fp8_types_describe_their_format():
    source = """#include <hip/hip_fp8.h>
    static_assert(__hip_fp8_e4m3_fnuz::__default_interpret == __HIP_E4M3_FNUZ);
    static_assert(__hip_fp8x4_e5m2::__default_saturation == __HIP_SATFINITE);
    static_assert(__hip_fp8x2_e5m2::__we == 5 && __hip_fp8_e4m3::__wm == 3);
    extern "C" __global__ void k(half* x, __hip_fp8_e4m3_fnuz y) { *x = half(y); }"""
    assert kernels_of(source) == ["k"]


def test_headers_that_rocm_implies_need_no_include():
    source = "__global__ void k(float* x) { x[threadIdx.x] = std::min(FLT_MAX, x[0]) + INFINITY; }"
    assert kernels_of(source) == ["_Z1kPf"]


def test_a_source_without_includes_may_define_hips_names_itself():
    source = """
    typedef float float4 __attribute__((ext_vector_type(4)));
    extern "C" __global__ void k(float4* x) { x[0] = x[1].wzyx; }
    """
    assert kernels_of(source) == ["k"]


def test_a_warp_mask_of_32_bits_is_refused_as_under_rocm():
    with pytest.raises(CompileError, match="mask must have 64 bits"):
        kernels_of(RUNTIME + "__global__ void k(int* x) { *x = __shfl_sync(0xffffffff, *x, 1); }")


@pytest.mark.parametrize(
    ("statement", "wanted"),
    [
        ("unsafeAtomicAdd((__half2*)x, {1, 2})", "atomic_pk_add_f16"),
        ("unsafeAtomicAdd((__hip_bfloat162*)x, {1, 2})", "atomic_pk_add_bf16"),
        ("*x = __reduce_add_sync(~0ull, x[threadIdx.x])", "row_bcast:31"),
    ],
)
def test_functions_use_the_instructions_that_rocms_do(statement, wanted):
    source = f"#include <hip/hip_fp8.h>\n__global__ void k(int* x) {{ {statement}; }}"
    assembly = hip_to_assembly(source, "gfx942")
    assert wanted in assembly and "cmpswap" not in assembly


def test_opencl_is_refused_by_name(tmp_path):
    (tmp_path / "k.cl").write_text("__kernel void k() {}")
    with pytest.raises(CompileError, match="is OpenCL"):
        load_code_object(tmp_path / "k.cl")
    with pytest.raises(CompileError, match="is OpenCL"):
        kernels_of("__kernel void k(__global int* x) { x[get_global_id(0)] = 1; }")


def test_the_math_coefficients_are_what_their_script_writes():
    assert fit_math_polynomials.OUTPUT.read_text() == fit_math_polynomials.header()
