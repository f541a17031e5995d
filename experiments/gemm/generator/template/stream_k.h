// StreamK: a fixed number of workgroups share the K steps of all tiles evenly.
//
// Workgroups that share a tile each leave their sums in scratch and count themselves in a flag.
// The last to arrive adds the sums up in a fixed order. So nobody waits, and results repeat.

namespace gemm {

struct Scratch {
  Quad* partial_sums;  // two tiles for each workgroup
  u32* flags;          // one for each workgroup; zero before and after
};

// The K steps [first, end) of a tile.
struct Piece {
  u32 tile;
  u32 first;
  u32 end;
};

// One workgroup's pieces. The first tiles are streamed, and the others are dealt out whole.
struct StreamKSchedule {
  u32 tiles, steps, workgroups;
  u32 share;
  u32 next_step, end_step;
  u32 next_whole_tile;

  INLINE StreamKSchedule(u32 workgroup, u32 workgroups, u32 tiles, u32 steps)
      : tiles(tiles), steps(steps), workgroups(workgroups) {
    u32 streamed = tiles;
    if constexpr (StreamK != Standard) streamed = smaller(tiles, tiles % workgroups + workgroups);
    streamed = uniform(streamed);
    share = uniform(divide_up(streamed * steps, workgroups));
    next_step = workgroup * share;
    end_step = smaller(next_step + share, streamed * steps);
    next_whole_tile = streamed + workgroup;
  }

  INLINE bool has_streamed_steps() const { return next_step < end_step; }
  INLINE bool has_whole_tiles() const { return StreamK != Standard && next_whole_tile < tiles; }
  INLINE bool has_pieces() const { return has_streamed_steps() || has_whole_tiles(); }

  INLINE Piece take_piece() {
    if (StreamK == TwoTileDPFirst ? has_whole_tiles() : !has_streamed_steps()) {
      next_whole_tile += workgroups;
      return {next_whole_tile - workgroups, 0, steps};
    }
    u32 tile = uniform(next_step / steps);
    u32 first = next_step - tile * steps;
    u32 end = smaller(steps, end_step - tile * steps);
    next_step += end - first;
    return {tile, first, end};
  }

  INLINE u32 first_sharer(u32 tile) const { return uniform(tile * steps / share); }
  INLINE u32 last_sharer(u32 tile) const { return uniform(((tile + 1) * steps - 1) / share); }
};

// Calls `visit` with each quad's tile, its number, and its place in a workgroup's scratch.
// A workgroup can end one shared tile and start another, and has room for both.
template <class Visit>
INLINE void each_partial_quad(Sums& sums, Scratch scratch, u32 workgroup, bool starts_tile,
                              Visit visit) {
  constexpr u32 Count = TilesM * TilesN * Quads;
  Quad* room = scratch.partial_sums + u64(2 * workgroup + starts_tile) * Count * Threads;
  UNROLL for (u32 index = 0; index < Count; ++index) {
    u32 tile = index / Quads;
    Quad& saved = (room + index * Threads)[thread_id()];
    visit(sums.tiles[tile / TilesM][tile % TilesM], index % Quads, saved);
  }
}

// The count wraps round, so the last arrival leaves the flag at zero.
INLINE bool arrives_last(u32* flag, u32 others) {
  auto earlier = (IN_LDS u32*)lds(0);
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "agent");
  lds_barrier();
  if (thread_id() == 0)
    *earlier = __builtin_amdgcn_atomic_inc32(flag, others, __ATOMIC_RELAXED, "agent");
  lds_barrier();
  bool is_last = uniform(*earlier) == others;
  lds_barrier();
  return is_last;
}

// Returns whether `sums` now holds the whole tile's, for this workgroup to store.
INLINE bool join_shared_tile(Sums& sums, Scratch scratch, u32 workgroup, u32 first, u32 last) {
  each_partial_quad(sums, scratch, workgroup, workgroup == first,
                    [](TileSums& tile, u32 quad, Quad& saved) { saved = quad_of(tile, quad); });
  if (!arrives_last(scratch.flags + first, last - first)) return false;
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  sums = {};
  NO_UNROLL for (u32 sharer = first; sharer <= last; ++sharer)
    each_partial_quad(sums, scratch, sharer, sharer == first,
                      [](TileSums& tile, u32 quad, Quad saved) {
                        UNROLL for (u32 row = 0; row < 4; ++row) tile[4 * quad + row] += saved[row];
                      });
  return true;
}

}  // namespace gemm
