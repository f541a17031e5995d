// The kernel. Sizes, strides, alpha and beta are arguments, so one code object serves any size.

namespace gemm {

struct Gemm {
  OperandArguments a, b;
  OutputArguments output;
  u32 m, n, k;

  INLINE u32 tiles_m() const { return divide_up(m, A::TileRows); }
  INLINE u32 tiles_n() const { return divide_up(n, B::TileRows); }
  INLINE u32 steps() const { return divide_up(k, TileK); }

  INLINE Corner corner_of(u32 tile) const {
    u32 per_batch = tiles_m() * tiles_n();
    TileIndex index = tile_at(tile % per_batch, tiles_m(), tiles_n());
    return {uniform(tile / per_batch), uniform(index.m) * A::TileRows,
            uniform(index.n) * B::TileRows};
  }

  INLINE Sums multiply(Corner corner, u32 first_step, u32 end_step) const {
    Sums sums = {};
    MainLoop loop{{a, corner.batch, corner.m, wave_m()},
                  {b, corner.batch, corner.n, wave_n()},
                  sums};
    loop.run(first_step, end_step, k);
    return sums;
  }

  INLINE void run_tile(u32 tile) const {
    Corner corner = corner_of(tile);
    Sums sums = multiply(corner, 0, steps());
    Epilogue(output, corner, m, n).store(sums);
  }

  INLINE void run_stream(u32 workgroup, u32 workgroups, u32 batches, Scratch scratch) const {
    StreamKSchedule schedule(workgroup, workgroups, tiles_m() * tiles_n() * batches, steps());
    while (schedule.has_pieces()) {
      Piece piece = schedule.take_piece();
      Corner corner = corner_of(piece.tile);
      Sums sums = multiply(corner, piece.first, piece.end);
      if (piece.end - piece.first < steps()) {
        u32 first = schedule.first_sharer(piece.tile), last = schedule.last_sharer(piece.tile);
        if (!join_shared_tile(sums, scratch, workgroup, first, last)) continue;
      }
      Epilogue(output, corner, m, n).store(sums);
      if constexpr (StoresViaLds) lds_barrier();
    }
  }
};

extern "C" __attribute__((global, amdgpu_flat_work_group_size(Threads, Threads))) void KERNEL_NAME(
    char* a, Strides a_strides, char* a_scales, Strides a_scale_strides, u32 a_single_scale,
    char* b, Strides b_strides, char* b_scales, Strides b_scale_strides, u32 b_single_scale,
    char* c, Strides c_strides, char* d, Strides d_strides, Accumulator alpha, Accumulator beta,
    u32 m, u32 n, u32 k, u32 batches, u32 workgroups, Quad* partial_sums, u32* flags) {
  Gemm gemm{{{a, a_strides}, {a_scales, a_scale_strides}, a_single_scale},
            {{b, b_strides}, {b_scales, b_scale_strides}, b_single_scale},
            {{c, c_strides}, {d, d_strides}, alpha, beta},
            m, n, k};
  u32 workgroup = __builtin_amdgcn_workgroup_id_x();
  if constexpr (RemapXcds > 1) workgroup = remap_for_xcds(workgroup, workgroups, RemapXcds);
  if constexpr (StreamK == DataParallel) gemm.run_tile(workgroup);
  else gemm.run_stream(workgroup, workgroups, batches, {partial_sums, flags});
}

}  // namespace gemm
