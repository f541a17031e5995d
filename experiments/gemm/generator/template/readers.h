// Which bytes of a window each lane gives to the matrix instruction.
//
// A wave covers its rows with `Tiles` instruction tiles, and a K step with slices. A reader's
// `fetch` only loads. What has to wait for the data is left until they are needed.

namespace gemm {

constexpr u32 LaneGroups = WaveSize / MfmaSize;
constexpr u32 SliceDepth = MfmaDepth * MfmasPerSlice;
constexpr u32 Slices = TileK / SliceDepth;

INLINE u32 lane_row() { return lane_id() % MfmaSize; }
INLINE u32 lane_group() { return lane_id() / MfmaSize; }

// A lane holds runs of consecutive k. A slice of several instructions deals out k in another
// order than the hardware's, to make the runs long; that is harmless, as A and B agree.
template <class Input> struct ElementReader {
  static constexpr u32 Bits = Input::Bits;
  static constexpr u32 RunLength = Input::RunLength;
  static constexpr u32 Runs = SliceDepth / LaneGroups / RunLength;
  static constexpr u32 RunWords = RunLength * Bits / 32;
  static constexpr bool FinishesEarly = false, SharesLoads = false;

  struct Fragment {
    u32 words[Runs * RunWords];
  };

  u32 row;

  INLINE ElementReader(u32, u32 wave_row) : row(wave_row + lane_row()) {
    // The f64 instruction interleaves its output rows. Interleaving A's cancels that.
    if constexpr (Input::InterleavesRows) row = wave_row + lane_row() % 4 * 4 + lane_row() / 4;
  }

  static INLINE u32 run_start(u32 slice, u32 run) {
    return slice * SliceDepth + run * LaneGroups * RunLength;
  }

  template <class Window>
  INLINE Fragment fetch(const Window& window, u32, u32 tile, u32 slice) const {
    Fragment fragment = {};
    UNROLL for (u32 run = 0; run < Runs; ++run) {
      u32* words = fragment.words + run * RunWords;
      if constexpr (Input::KMajor) read_run(window, tile, run_start(slice, run), words);
      else gather_run(window, tile, run_start(slice, run), words);
    }
    return fragment;
  }

  template <class Window>
  INLINE void read_run(const Window& window, u32 tile, u32 k, u32* words) const {
    constexpr u32 Piece = widest_access(4 * RunWords);
    u32 first_byte = k * Bits / 8 + lane_group() * 4 * RunWords;
    UNROLL for (u32 byte = 0; byte < 4 * RunWords; byte += Piece) {
      auto piece = window.template load<Piece>(row, first_byte + byte, tile * MfmaSize);
      __builtin_memcpy(words + byte / 4, &piece, Piece);
    }
  }

  template <class Window>
  INLINE void gather_run(const Window& window, u32 tile, u32 k, u32* words) const {
    u32 line = lane_group() * RunLength;
    u32 byte = row * Bits / 8 + tile * MfmaSize * Bits / 8;
    UNROLL for (u32 index = 0; index < RunLength; ++index) {
      auto element = window.template load<divide_up(Bits, 8)>(line, byte, k + index);
      u32 word = index * Bits / 32, shift = index * Bits % 32;
      if constexpr (Bits >= 32) {
        __builtin_memcpy(words + word, &element, Bits / 8);
      } else {
        u32 code = element;
        if constexpr (Bits == 6) {  // the byte after the last of a buffer may be another's
          u32 last_byte = byte + (row * Bits % 8 > 8 - Bits);
          code |= window.template load<1>(line, last_byte, k + index) << 8;
        }
        code = code >> (row * Bits % 8) & ((1 << Bits) - 1);
        words[word] |= code << shift;
        if (shift + Bits > 32) words[word + 1] |= code >> (32 - shift);
      }
    }
  }

  // In the tail, whatever lies beyond K becomes zero.
  INLINE void clear_beyond(Fragment& fragment, u32 slice, u32 depth_left) const {
    UNROLL for (u32 word = 0; word < Runs * RunWords; ++word) {
      u32 k = run_start(slice, word / RunWords) + lane_group() * RunLength;
      int bits_left = (depth_left - k) * Bits - word % RunWords * 32;
      fragment.words[word] &= bits_left >= 32 ? ~0u : bits_left <= 0 ? 0 : (1u << bits_left) - 1;
    }
  }
};

// Lane (row, group) needs the scale of that row and of the group's block of 32 k.
template <class Input> struct ScaleReader {
  static constexpr u32 ScaleOfOne = 127;
  static constexpr u32 SwizzleRows = Input::SwizzleTileRows;
  static constexpr u32 SwizzleColumns = 256 / SwizzleRows;
  // The wave loads a swizzle tile, a word to a lane, and then passes the words round.
  static constexpr bool Exchanges = SwizzleScale && !PreSwizzled;
  static constexpr bool FinishesEarly = PrefetchScale, SharesLoads = SwizzleScale;

  using Fragment = u32;

  u32 wave_row;

  INLINE ScaleReader(u32 tile_row, u32 row_in_tile)
      : wave_row(row_in_tile + (Input::Rows > Input::TileRows ? tile_row % Input::Rows : 0)) {}

  static INLINE u32 first_column(u32 step, u32 slice) {
    return step * Input::StepDepth % Input::Depth + slice * LaneGroups;
  }

  // Where a scale is within its swizzle tile. Pre-swizzling permutes the bits of that index.
  static INLINE u32 position(u32 row, u32 column) {
    u32 index = row % SwizzleRows * SwizzleColumns + column % SwizzleColumns;
    u32 moved = 0;
    UNROLL for (u32 bit = 0; bit < 8; ++bit) moved |= (index >> bit & 1) << Input::BitTargets[bit];
    return moved;
  }

  INLINE u32 own_position(u32 step, u32 tile, u32 slice) const {
    u32 corner = position(wave_row + tile * MfmaSize, first_column(step, slice));
    return corner | position(lane_row(), lane_group());
  }

  template <class Window>
  INLINE Fragment fetch(const Window& window, u32 step, u32 tile, u32 slice) const {
    u32 column = first_column(step, slice);
    if constexpr (!SwizzleScale && !PreSwizzled)
      return window.template load<1>(wave_row + lane_row(), column + lane_group(), tile * MfmaSize);
    constexpr u32 Bytes = SwizzleScale ? 4 : 1;
    u32 at = Exchanges ? 4 * lane_id() : round_down(own_position(step, tile, slice), Bytes);
    u32 line = round_down(wave_row + tile * MfmaSize, SwizzleRows) + at / SwizzleColumns;
    u32 byte = round_down(column, SwizzleColumns) + at % SwizzleColumns;
    return window.template load<Bytes>(line, byte);
  }

  // The instruction reads only the low byte.
  template <bool InTail>
  INLINE void finish(Fragment& scale, u32 step, u32 tile, u32 slice, u32 depth_left) const {
    if constexpr (SwizzleScale) {
      u32 at = own_position(step, tile, slice);
      if constexpr (Exchanges) scale = __builtin_amdgcn_ds_bpermute(round_down(at, 4), scale);
      scale >>= at % 4 * 8;
    }
    if (InTail && slice * SliceDepth + lane_group() * 32 >= depth_left) scale = ScaleOfOne;
  }
};

}  // namespace gemm
