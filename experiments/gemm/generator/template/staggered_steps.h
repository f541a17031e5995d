// The K loop whose LDS reads run half a step ahead, from one step into the next.
//
// A buffer is then free a quarter into its step, and the next is not needed until three quarters
// in. So loads have half a step longer to arrive, in one buffer less, and no multiply awaits LDS.

namespace gemm {

template <class Loop> struct StaggeredSteps {
  static constexpr u32 Half = Slices / 2;
  static constexpr u32 PerSlice = RowsPerSlice * TilesM, Multiplies = Slices * PerSlice;
  static constexpr u32 Quarter = Multiplies / 4, Reads = Half * (TilesM + TilesN);
  // Reads end early enough to have arrived when they are awaited.
  static constexpr u32 Reading = divide_up(3 * Quarter, 4), Shares = smaller(2 * Quarter, 16);

  Loop& loop;
  typename Loop::Slice slices[Slices];

  // The reads of a half that go before the multiply at `position` in a quarter.
  INLINE void read(u32 step, u32 first_slice, u32 position, u32 positions) {
    // Swizzled scales share their reads, which the compiler sees if they stay together.
    UNROLL for (u32 index = first_slice; position == 0 && index < first_slice + Half; ++index) {
      loop.a.template fetch_scales<false>(slices[index].a, step, index);
      loop.b.template fetch_scales<false>(slices[index].b, step, index);
    }
    UNROLL for (u32 number = divide_up(position * Reads, positions);
                number < divide_up((position + 1) * Reads, positions); ++number) {
      u32 index = first_slice + number / (TilesM + TilesN), tile = number % (TilesM + TilesN);
      auto read_tile = [=](auto& operand, auto& slice, u32 own) INLINED {
        slice.elements[own] = operand.data.template fetch<false>(step, own, index);
      };
      if (tile < TilesM) read_tile(loop.a, slices[index].a, tile);
      else read_tile(loop.b, slices[index].b, tile - TilesM);
    }
  }

  INLINE void await_next_step() {
    loop.template wait_for_direct_loads<PrefetchDepth - 1>();
    lds_barrier();
  }

  template <u32 At> INLINE void move_data(u32 step, u32 end) {
    if constexpr (At < Reading) read(step, Half, At, Reading);
    if constexpr (At == Quarter) lds_barrier();
    if constexpr (At >= Quarter && At < 3 * Quarter) {
      constexpr u32 Index = divide_up((At - Quarter) * Shares, 2 * Quarter);
      if constexpr (Index * 2 * Quarter / Shares == At - Quarter)
        loop.each_feed([=](auto& feed) INLINED {
          feed.request(0, step + PrefetchDepth, end, {Index, Shares});
        });
    }
    if constexpr (At == 3 * Quarter) {
      await_next_step();
      loop.each_feed([](auto& feed) { feed.release(); });
    }
    if constexpr (At >= 3 * Quarter && At < 3 * Quarter + Reading)
      read(step + 1, 0, At - 3 * Quarter, Reading);
  }

  INLINE void run(u32 first, u32 end) {
    UNROLL for (u32 ahead = 0; ahead < PrefetchDepth; ++ahead) loop.request(0, first + ahead, end);
    await_next_step();
    read(first, 0, 0, 1);
    NO_UNROLL for (u32 step = first; step < end; ++step)
      each_index<Multiplies>([&](auto at) INLINED {
        constexpr u32 Index = at.value / PerSlice, Row = at.value % PerSlice / TilesM;
        constexpr u32 N = Row % TilesN, M = at.value % TilesM;
        move_data<at.value>(step, end);
        if constexpr (at.value % PerSlice == 0)
          loop.template finish<false>(slices[Index], step, Index, TileK);
        loop.multiply_tile(slices[Index], Row / TilesN, N, M);
        // Or the multiply would sink past the reads.
        if constexpr (SumsAreInAgprs) asm volatile("" : "+a"(loop.sums.tiles[N][M]));
        else asm volatile("" : "+v"(loop.sums.tiles[N][M]));
        pin_order();
      });
  }
};

}  // namespace gemm
