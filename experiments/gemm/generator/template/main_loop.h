// The loop over K: the sums of one workgroup tile.

namespace gemm {

constexpr u32 TilesM = A::Tiles, TilesN = B::Tiles;
constexpr u32 SumsPerLane = MfmaSize * MfmaSize / WaveSize;
using TileSums = Vector<Accumulator, SumsPerLane>;
constexpr u32 RowsPerSlice = MfmasPerSlice * TilesN;
// Mixed loads are spread over the first half of a step, which leaves them time to arrive.
constexpr u32 RowsWithLoads = (Slices * RowsPerSlice + 1) / 2;

struct Sums {
  TileSums tiles[TilesN][TilesM];
};

// Those that would take over half of the VGPRs.
constexpr bool SumsAreInAgprs = sizeof(Sums) / 4 > 128;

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

struct DoNothing {
  template <class Row> INLINE void operator()(Row) const {}
};

template <class Loop> struct StaggeredSteps;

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

  INLINE void request(u32 stage, u32 step, u32 end, Share share = AllLoads) {
    each_feed([=](auto& feed) INLINED { feed.request(stage, step, end, share); });
    if (share.count == 1) pin_order();
    else pin_loads_and_multiplies();
  }

  INLINE void commit(u32 stage) {
    each_feed([=](auto& feed) INLINED { feed.commit(stage); });
  }

  // The compiler waits for loads to registers. Those to LDS are hidden from it.
  template <u32 StepsPending> INLINE void wait_for_direct_loads() {
    constexpr u32 PerStep = decltype(a)::DirectLoads + decltype(b)::DirectLoads;
    if constexpr (HasDirectLoads) wait_for_loads<StepsPending * PerStep>();
  }

  INLINE void barrier() {
    if constexpr (LoadsUseLds) lds_barrier();
  }

  template <bool InTail> INLINE Slice fetch(u32 step, u32 index) {
    return {a.fetch<InTail>(step, index), b.fetch<InTail>(step, index)};
  }

  template <bool InTail> INLINE void finish(Slice& slice, u32 step, u32 index, u32 depth) {
    a.finish<InTail>(slice.a, step, index, depth);
    b.finish<InTail>(slice.b, step, index, depth);
  }

  // A row is the instructions that share a fragment of B. `before_row` is called with its Index.
  template <bool InTail, class Action>
  INLINE void multiply(Slice& slice, u32 step, u32 index, u32 depth, Action before_row) {
    finish<InTail>(slice, step, index, depth);
    each_index<RowsPerSlice>([&](auto row) INLINED {
      before_row(row);
      UNROLL for (u32 m = 0; m < TilesM; ++m)
        multiply_tile(slice, row.value / TilesN, row.value % TilesN, m);
    });
  }

  INLINE void multiply_tile(const Slice& slice, u32 part, u32 n, u32 m) {
    MfmaInput from_a = mfma_input(slice.a.elements[m], part);
    MfmaInput from_b = mfma_input(slice.b.elements[n], part);
    TileSums& tile = sums.tiles[n][m];
    tile = MFMA(from_a, from_b, tile, slice.a.scales[m], slice.b.scales[n]);
  }

  template <u32 Stage> INLINE void multiply_step(u32 step, u32 end) {
    Slice slices[Slices];
    UNROLL for (u32 index = 0; index < SlicesAhead; ++index)
      slices[index] = fetch<false>(step, index);
    each_index<Slices>([&](auto index) INLINED {
      constexpr u32 Ahead = index.value + SlicesAhead, FirstRow = index.value * RowsPerSlice;
      if constexpr (Ahead < Slices) slices[Ahead] = fetch<false>(step, Ahead);
      if constexpr (SlicesAhead > 0) pin_order();
      Slice& slice = slices[index.value];
      if constexpr (MixesLoads && FirstRow < RowsWithLoads)
        multiply<false>(slice, step, index.value, TileK, [&](auto row) INLINED {
          if constexpr (FirstRow + row.value < RowsWithLoads)
            request(Stage, step + PrefetchDepth, end, {FirstRow + row.value, RowsWithLoads});
        });
      else
        multiply<false>(slice, step, index.value, TileK, DoNothing{});
      if constexpr (SlicesAhead > 0) pin_order();
    });
    each_feed([](auto& feed) { feed.release(); });
  }

  // From depth 2 on, a step is committed to a second buffer, a whole step before it is read.
  template <u32 Stage> INLINE void run_step(u32 step, u32 end) {
    if constexpr (PrefetchDepth == 0) request(Stage, step, end);
    if constexpr (PrefetchDepth < 2) commit(Stage);
    wait_for_direct_loads<(PrefetchDepth > 0 ? PrefetchDepth - 1 : 0)>();
    barrier();
    if constexpr (PrefetchDepth >= 2) commit(Stage);
    if constexpr (PrefetchDepth >= 1 && !MixesLoads) request(Stage, step + PrefetchDepth, end);
    multiply_step<Stage>(step, end);
    if constexpr (HasSingleLdsBuffer) barrier();
  }

  // Runs a step for this stage and each later one. Returns whether there were enough of them.
  template <u32 Stage> INLINE bool run_stages(u32 step, u32 end) {
    run_step<Stage>(step, end);
    if constexpr (Stage + 1 == Stages) return true;
    else return step + 1 < end && run_stages<Stage + 1>(step + 1, end);
  }

  INLINE void run_steps_in_turn(u32 first, u32 end) {
    each_feed([=](auto& feed) INLINED { feed.start(first, end); });
    if constexpr (PrefetchDepth >= 1) request(0, first, end);
    if constexpr (PrefetchDepth >= 2) {
      commit(0);
      each_index<PrefetchDepth - 1>([&](auto index) INLINED {
        request(index.value % Stages, first + 1 + index.value, end);
      });
    }
    NO_UNROLL for (u32 step = first; step < end; step += Stages)
      if (!run_stages<0>(step, end)) break;
  }

  template <class Loop = MainLoop> INLINE void run_whole_steps(u32 first, u32 end) {
    if constexpr (StaggersSteps) StaggeredSteps<Loop>{*this}.run(first, end);
    else run_steps_in_turn(first, end);
    // Requests past the last step bring nothing, but a direct one still writes zeros to LDS.
    wait_for_direct_loads<0>();
    each_feed([](auto& feed) { feed.restart(); });
    if constexpr (!HasSingleLdsBuffer || PrefetchDepth > 0) barrier();
  }

  INLINE void run_tail(u32 step, u32 depth) {
    request(0, step, step + 1);
    commit(0);
    wait_for_direct_loads<0>();
    barrier();
    NO_UNROLL for (u32 index = 0; index * SliceDepth < depth; ++index) {
      Slice slice = fetch<true>(step, index);
      multiply<true>(slice, step, index, depth, DoNothing{});
    }
    barrier();
  }

  // Left to itself, the compiler moves them to and fro within the loops, and spills.
  INLINE void hold_sums() {
    if constexpr (SumsAreInAgprs)
      UNROLL for (u32 n = 0; n < TilesN; ++n)
        UNROLL for (u32 m = 0; m < TilesM; ++m) asm volatile("" : "+a"(sums.tiles[n][m]));
  }

  // Adds K steps [first, end) to the sums. Afterwards LDS is free.
  INLINE void run(u32 first, u32 end, u32 k) {
    u32 whole_end = TailLoops ? smaller(end, k / TileK) : end;
    hold_sums();
    run_whole_steps(first, whole_end);
    hold_sums();
    if (whole_end < end) {
      run_tail(whole_end, k % TileK);
      // Where paths join, the compiler may leave too few wait states after the last MFMA.
      asm volatile("s_nop 15\n\ts_nop 3" ::: "memory");
    }
    hold_sums();
  }
};

}  // namespace gemm
