# AMD Instinct MI300X. engine/gpu/config.py gives each parameter's unit, meaning and bounds.
# Sources: "paper" is AMD's CDNA 3 white paper, "ISA" its MI300 ISA guide, "LLVM" the AMDGPU
# back end, "profiler" the rocprofiler-compute manual, "runtime" ROCm's clr; "mt4g" is that tool's
# published run. "fitted" is to the shipped measurements, and conf/calibration lists those.
version: 2
name: mi300x
arch: gfx942
calibrated: true

clock_mhz: 2100  # paper
xcds: 8  # paper
cus_per_xcd: 38  # paper
waves_per_simd: 8  # profiler
vgprs_per_simd: 512  # ISA
sgprs_per_simd: 800  # LLVM
barriers_per_cu: 16  # gem5
wave_scheduling: oldest  # assumed

branch_cycles: 20  # fitted
refetch_cycles: 32  # fitted
sgpr_write_cycles: 16  # fitted
transcendental_cycles: 16  # LLVM
integer_multiply_cycles: 4  # LLVM
division_step_cycles: 12  # fitted
barrier_cycles: 16  # fitted

lds_bytes: 65536  # paper
lds_granule_bytes: 512  # LLVM
lds_banks: 32  # profiler
lds_latency_cycles: 55  # fitted
cross_lane_cycles: 51  # fitted
lds_queue_cycles: 64  # fitted
lds_issue_cycles: 0.534  # fitted

scalar_cache_bytes: 16384  # mt4g
scalar_cache_ways: 16  # assumed
scalar_latency_cycles: 44  # fitted
scalar_issue_cycles: 4  # fitted
scalar_miss_cycles: 120  # fitted

l1_bytes: 32768  # paper
l1_ways: 64  # profiler
l1_replacement: lru  # assumed
vmem_dword_cycles: 6  # fitted
l1_latency_cycles: 104  # fitted
l1_bytes_per_cycle: 62  # fitted
l1_lookup_cycles: 1.092  # fitted
l1_hashes_banks: 0  # ROCm's tuning guide, which warns of strides of 512 bytes
l1_scatter_cycles: 16  # fitted
l1_write_bytes_per_cycle: 64  # fitted
l1_fill_bytes_per_cycle: 128  # paper
l1_outstanding_misses: 284  # fitted
l1_queue_cycles: 4096  # assumed: no table shows a limit
store_latency_cycles: 245  # fitted
l1_miss_cycles: 141  # fitted

l2_bytes: 4194304  # paper
l2_ways: 16  # paper
l2_replacement: lru  # assumed
l2_channels: 16  # paper
l2_read_bytes_per_cycle: 100  # fitted
l2_blocking_share: 0.85  # fitted
l2_load_quanta: 4  # assumed
l2_keeps_written_lines: 0  # CDNA 4 white paper, which calls it new
l2_partial_write_cycles: 0.4  # fitted
l2_dirty_share: 0.25  # fitted
l2_write_queue_cycles: 256  # fitted
l2_write_bytes_per_cycle: 64  # paper

fabric_read_gbps: 725  # fitted
fabric_write_gbps: 683  # fitted
fabric_write_queue_ns: 1000  # fitted
partial_write_ns: 1  # fitted
snoop_ns: 12  # fitted
own_snoop_share: 0.86  # fitted
tlb_entries: 32  # fitted
tlb_miss_ns: 48  # fitted
die_tlb_entries: 32768  # assumed: the MI200's 64 GiB
page_walk_ns: 300  # fitted
memory_channels: 128  # paper
infinity_cache_bytes: 268435456  # paper
infinity_cache_ways: 16  # paper
infinity_cache_replacement: lru  # assumed
infinity_cache_gbps: 5600  # fitted
infinity_cache_turn_ns: 1.3  # fitted
l2_miss_ns: 114  # fitted
hbm_bytes: 206158430208  # paper
hbm_gbps: 4240  # fitted
hbm_banks: 64  # JEDEC
hbm_row_bytes: 256  # fitted
hbm_row_miss_bytes: 768  # fitted
hbm_crowding_ns: 550  # fitted
hbm_refresh_interval_ns: 3900  # JEDEC: tREFI of HBM3
hbm_refresh_ns: 0  # assumed: the fitted latency and crowding include it
infinity_cache_miss_ns: 105  # fitted
atomic_line_ns: 9.47  # fitted
atomic_issue_ns: 4.0  # fitted

dispatch_id_cycles: 1  # fitted
dispatch_wave_cycles: 1  # fitted
dispatch_latency_cycles: 200  # fitted
launch_us: 0.8  # fitted
launch_interval_us: 2.4  # fitted
event_us: 2.55  # fitted
event_floor_us: 5.8  # fitted
synchronize_us: 7.6  # fitted
late_event_us: 14  # fitted
profiled_launch_us: 0.8  # assumed: all of launch_us
copy_efficiency: 0.95  # fitted
host_copy_us: 9.5  # fitted
host_copy_gbps: 48.6  # fitted
staged_copy_bytes: 1048576  # runtime
staged_copy_us: 8  # fitted on the MI300A
staged_copy_gbps: 5  # fitted on the MI300A
first_launch_us: 510  # fitted on the MI300A

power_valu: 0.05  # fitted
power_matrix: 0.76  # fitted on AMD's sustained clock in a bf16 GEMM (docs/aiter.md)
power_f16: 0.17  # fitted on that in an f16 GEMM
power_f8f6f4: 0  # ISA: it has none
power_lds: 0.3711  # fitted
power_l1: 0.1901  # fitted
power_fabric: 0.1076  # fitted
power_headroom: 0.06  # fitted
power_response_ms: 4  # fitted
