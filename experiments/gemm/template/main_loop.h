// The loop over K: the sums of one workgroup tile.

namespace gemm {

constexpr u32 TilesM = A::Tiles, TilesN = B::Tiles;
constexpr u32 SumsPerLane = MfmaSize * MfmaSize / WaveSize;
using TileSums = Vector<Accumulator, SumsPerLane>;

struct Sums {
  TileSums tiles[TilesN][TilesM];
};

// The first row and column of a workgroup's tile of D.
struct Corner {
  u32 batch;
  u32 m;
  u32 n;
};

INLINE u32 wave_m() { return wave_id() % WavesM * TilesM * MfmaSize; }
INLINE u32 wave_n() { return wave_id() / WavesM % WavesN * TilesN * MfmaSize; }

// The registers of one of a slice's instructions. Narrow formats leave the upper ones unused.
template <class Fragment> INLINE MfmaInput mfma_input(const Fragment& fragment, u32 index) {
  constexpr u32 Bytes = sizeof(Fragment) / MfmasPerSlice;
  MfmaInput input = {};
  __builtin_memcpy(&input, fragment.words + index * Bytes / 4, Bytes);
  return input;
}

struct MainLoop {
  Operand<A, ScalesA> a;
  Operand<B, ScalesB> b;
  Sums& sums;

  struct Slice {
    decltype(a)::Slice a;
    decltype(b)::Slice b;
  };

  template <class Action> INLINE void each_feed(Action action) {
    action(a.data);
    action(b.data);
    action(a.scales);
    action(b.scales);
  }

  INLINE void request(u32 step, u32 end) {
    each_feed([=](auto& feed) { feed.request(step, step < end); });
    pin_order();
  }

  INLINE void commit() {
    each_feed([](auto& feed) { feed.commit(); });
  }

  INLINE void barrier() {
    if constexpr (LoadsUseLds) lds_barrier();
  }

  template <bool InTail> INLINE Slice fetch(u32 step, u32 index) {
    return {a.fetch<InTail>(step, index), b.fetch<InTail>(step, index)};
  }

  template <bool InTail> INLINE void multiply(Slice& slice, u32 step, u32 index, u32 depth) {
    a.finish<InTail>(slice.a, step, index, depth);
    b.finish<InTail>(slice.b, step, index, depth);
    UNROLL for (u32 part = 0; part < MfmasPerSlice; ++part)
      UNROLL for (u32 n = 0; n < TilesN; ++n)
        UNROLL for (u32 m = 0; m < TilesM; ++m) {
          MfmaInput from_a = mfma_input(slice.a.elements[m], part);
          MfmaInput from_b = mfma_input(slice.b.elements[n], part);
          TileSums& tile = sums.tiles[n][m];
          tile = MFMA(from_a, from_b, tile, slice.a.scales[m], slice.b.scales[n]);
        }
  }

  INLINE void multiply_step(u32 step) {
    Slice slices[Slices];
    UNROLL for (u32 index = 0; index < SlicesAhead; ++index)
      slices[index] = fetch<false>(step, index);
    UNROLL for (u32 index = 0; index < Slices; ++index) {
      u32 ahead = index + SlicesAhead;
      if (ahead < Slices) slices[ahead] = fetch<false>(step, ahead);
      if constexpr (SlicesAhead > 0) pin_order();
      multiply<false>(slices[index], step, index, TileK);
      if constexpr (SlicesAhead > 0) pin_order();
    }
    each_feed([](auto& feed) { feed.release(); });
  }

  INLINE void run_whole_steps(u32 first, u32 end) {
    if constexpr (PrefetchDepth >= 1) request(first, end);
    if constexpr (PrefetchDepth == 2) {
      commit();
      request(first + 1, end);
    }
    NO_UNROLL for (u32 step = first; step < end; ++step) {
      if constexpr (PrefetchDepth == 0) request(step, end);
      // At depth 2 a step is committed to a second buffer, a whole step before it is read.
      if constexpr (PrefetchDepth == 2) barrier();
      commit();
      if constexpr (PrefetchDepth < 2) barrier();
      if constexpr (PrefetchDepth >= 1) request(step + PrefetchDepth, end);
      multiply_step(step);
      if constexpr (HasSingleLdsBuffer) barrier();
    }
    each_feed([](auto& feed) { feed.restart(); });
    if constexpr (!HasSingleLdsBuffer || PrefetchDepth > 0) barrier();
  }

  INLINE void run_tail(u32 step, u32 depth) {
    request(step, step + 1);
    commit();
    barrier();
    NO_UNROLL for (u32 index = 0; index * SliceDepth < depth; ++index) {
      Slice slice = fetch<true>(step, index);
      multiply<true>(slice, step, index, depth);
    }
    barrier();
  }

  // Adds K steps [first, end) to the sums. Afterwards LDS is free.
  INLINE void run(u32 first, u32 end, u32 k) {
    u32 whole_end = TailLoops ? smaller(end, k / TileK) : end;
    run_whole_steps(first, whole_end);
    if (whole_end < end) run_tail(whole_end, k % TileK);
  }
};

}  // namespace gemm
