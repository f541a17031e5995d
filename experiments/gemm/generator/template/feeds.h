// The load paths. A feed carries one input matrix from global memory to the matrix instruction.
//
// Each K step is requested (its loads are issued), committed (it has arrived where it is read
// from), read slice by slice, and released. Prefetching lets the first two run ahead. The steps on
// their way to registers take turns in `Stages` sets of them.

namespace gemm {

// One of `count` even shares of a step's loads.
struct Share {
  u32 index;
  u32 count;

  INLINE bool has(u32 load, u32 loads) const { return load * count / loads == index; }
};
constexpr Share AllLoads = {0, 1};

// The workgroup's part of an input matrix.
template <class Input> struct Source {
  const Matrix& matrix;
  u32 batch;
  u32 row;

  INLINE GlobalWindow<Input> window(u32 step, bool wanted = true) const {
    return {matrix, batch, row, step, wanted};
  }
};

// Each lane loads its own fragments, so waves that share rows load them again.
template <class Input, class Reader> struct RegisterFeed {
  using Fragment = typename Reader::Fragment;
  // An early feed finishes its fragments when it commits them, a whole step before their use.
  static constexpr bool IsEarly = Reader::FinishesEarly;
  static constexpr u32 Lead = IsEarly && PrefetchDepth == 1;
  static constexpr u32 Waiting = PrefetchDepth + Lead >= 2 ? 2 : 1;
  static constexpr u32 DirectLoads = 0;

  struct Step {
    Fragment fragments[Input::Tiles][Slices];
  };

  Source<Input> source;
  Reader reader;
  Step arriving[Stages] = {};
  Step ready[Waiting] = {};
  u32 next_committed = 0;

  INLINE void start(u32 first, u32 end) {
    next_committed = first;
    if constexpr (Lead) {
      load(0, first, end, AllLoads);
      commit(0);
    }
  }

  INLINE void request(u32 stage, u32 step, u32 end, Share share) {
    load(stage, step + Lead, end, share);
  }

  INLINE void load(u32 stage, u32 step, u32 end, Share share) {
    auto window = source.window(step, step < end);
    UNROLL for (u32 tile = 0; tile < Input::Tiles; ++tile)
      UNROLL for (u32 slice = 0; slice < Slices; ++slice)
        // Swizzled scales share their loads, which the compiler sees if they stay together.
        if (share.has(Reader::SharesLoads ? 0 : tile * Slices + slice, Input::Tiles * Slices))
          arriving[stage].fragments[tile][slice] = reader.fetch(window, step, tile, slice);
  }

  INLINE void commit(u32 stage) {
    ready[0] = ready[Waiting - 1];
    ready[Waiting - 1] = arriving[stage];
    if constexpr (IsEarly) {
      UNROLL for (u32 tile = 0; tile < Input::Tiles; ++tile)
        UNROLL for (u32 slice = 0; slice < Slices; ++slice)
          reader.template finish<false>(ready[1].fragments[tile][slice], next_committed, tile,
                                        slice, TileK);
      ++next_committed;
    }
  }

  // The tail's slice is not a constant and so cannot pick a register.
  template <bool InTail> INLINE Fragment fetch(u32 step, u32 tile, u32 slice) const {
    if constexpr (InTail) return reader.fetch(source.window(step), step, tile, slice);
    else return ready[0].fragments[tile][slice];
  }

  INLINE void release() {}
  INLINE void restart() {}
};

// The workgroup copies the window into a ring of LDS buffers, chunk by chunk.
template <class Input, class Reader> struct LdsFeed {
  using Fragment = typename Reader::Fragment;
  using Lds = LdsWindow<Input>;
  static constexpr u32 ChunkBytes = Input::ChunkBytes;
  static constexpr u32 RoundBytes = Threads * ChunkBytes;
  static constexpr u32 Rounds = divide_up(Input::CopiedBytes, RoundBytes);
  static constexpr bool IsDirect = Input::LoadPath == BufferToLDS;
  static constexpr bool IsEarly = false;
  // The loads into LDS that every wave issues for a step.
  static constexpr u32 DirectLoads = IsDirect ? Input::CopiedBytes / RoundBytes : 0;

  Source<Input> source;
  Reader reader;
  Chunk<ChunkBytes> arriving[Stages][Rounds] = {};
  u32 writing = 0;
  u32 reading = 0;

  static INLINE u32 next(u32 buffer) { return buffer + 1 < Input::LdsBuffers ? buffer + 1 : 0; }

  static INLINE bool takes_part(u32 round) {
    bool is_whole = (round + 1) * RoundBytes <= Input::CopiedBytes;
    return is_whole || round * RoundBytes + thread_id() * ChunkBytes < Input::CopiedBytes;
  }

  INLINE void start(u32, u32) {}

  INLINE void request(u32 stage, u32 step, u32 end, Share share) {
    auto window = source.window(step, step < end);
    UNROLL for (u32 round = 0; round < Rounds; ++round) {
      if (!share.has(round, Rounds)) continue;
      u32 at = round * RoundBytes + thread_id() * ChunkBytes;
      // A direct load fixes each lane's place in LDS, so the swizzle picks what it loads instead.
      if constexpr (IsDirect) at = Lds::swizzled(at);
      u32 offset = window.offset(at / Input::LineBytes, at % Input::LineBytes);
      if constexpr (IsDirect) {
        u32 wave_at = round * RoundBytes + wave_id() * WaveSize * ChunkBytes;
        auto destination = lds(Lds(writing).start + Lds::padded(wave_at));
        if (takes_part(round)) window.region.template load_to_lds<ChunkBytes>(offset, destination);
      } else {
        offset = takes_part(round) ? offset : Region::Outside;
        arriving[stage][round] = window.template load_at<ChunkBytes>(offset);
      }
    }
    if (IsDirect && share.index == share.count - 1) writing = next(writing);
  }

  INLINE void commit(u32 stage) {
    if constexpr (IsDirect) return;
    Lds buffer(writing);
    u32 at = thread_id() * ChunkBytes;
    UNROLL for (u32 round = 0; round < Rounds; ++round)
      if (takes_part(round))
        buffer.template store<ChunkBytes>(at, round * RoundBytes, arriving[stage][round]);
    writing = next(writing);
  }

  template <bool InTail> INLINE Fragment fetch(u32 step, u32 tile, u32 slice) const {
    return reader.fetch(Lds(reading), step, tile, slice);
  }

  INLINE void release() { reading = next(reading); }

  INLINE void restart() { writing = reading = 0; }
};

template <class Input, class Reader, Path = Input::LoadPath>
struct Feed : LdsFeed<Input, Reader> {
  INLINE Feed(const Matrix& matrix, u32 batch, u32 row, u32 wave_row)
      : LdsFeed<Input, Reader>{{matrix, batch, row}, {row, wave_row}} {}
};

template <class Input, class Reader>
struct Feed<Input, Reader, BufferToVGPR> : RegisterFeed<Input, Reader> {
  INLINE Feed(const Matrix& matrix, u32 batch, u32 row, u32 wave_row)
      : RegisterFeed<Input, Reader>{{matrix, batch, row}, {row, wave_row}} {}
};

template <class Input, class Reader> struct Feed<Input, Reader, Absent> {
  static constexpr u32 DirectLoads = 0;

  INLINE Feed(const Matrix&, u32, u32, u32) {}
  INLINE void start(u32, u32) {}
  INLINE void request(u32, u32, u32, Share) {}
  INLINE void commit(u32) {}
  INLINE void release() {}
  INLINE void restart() {}
};

struct OperandArguments {
  Matrix data;
  Matrix scales;
  u32 single_scale;
};

// A or B with its scales, as one wave sees it.
template <class Data, class Scales> struct Operand {
  static constexpr bool HasBlockScales = Scales::LoadPath != Absent;

  struct Slice {
    typename ElementReader<Data>::Fragment elements[Data::Tiles];
    u32 scales[Data::Tiles];
  };

  Feed<Data, ElementReader<Data>> data;
  Feed<Scales, ScaleReader<Scales>> scales;
  u32 single_scale;

  static constexpr u32 DirectLoads = decltype(data)::DirectLoads + decltype(scales)::DirectLoads;

  INLINE Operand(const OperandArguments& arguments, u32 batch, u32 row, u32 wave_row)
      : data(arguments.data, batch, row, wave_row),
        scales(arguments.scales, batch, row, wave_row),
        single_scale(arguments.single_scale) {}

  template <bool InTail> INLINE void fetch_scales(Slice& slice, u32 step, u32 index) const {
    UNROLL for (u32 tile = 0; tile < Data::Tiles; ++tile)
      if constexpr (HasBlockScales)
        slice.scales[tile] = scales.template fetch<InTail>(step, tile, index);
      else
        slice.scales[tile] = single_scale;
  }

  template <bool InTail> INLINE Slice fetch(u32 step, u32 index) const {
    Slice slice;
    fetch_scales<InTail>(slice, step, index);
    UNROLL for (u32 tile = 0; tile < Data::Tiles; ++tile)
      slice.elements[tile] = data.template fetch<InTail>(step, tile, index);
    return slice;
  }

  template <bool InTail> INLINE void finish(Slice& slice, u32 step, u32 index, u32 depth) const {
    UNROLL for (u32 tile = 0; tile < Data::Tiles; ++tile) {
      if constexpr (InTail) data.reader.clear_beyond(slice.elements[tile], index, depth);
      if constexpr (HasBlockScales)
        if constexpr (InTail || !decltype(scales)::IsEarly)
          scales.reader.template finish<InTail>(slice.scales[tile], step, tile, index, depth);
    }
  }
};

}  // namespace gemm
