// Bounds-checked global memory, and windows of an input matrix in global memory and in LDS.
//
// A matrix is a series of lines, each contiguous in memory. A window is the part that one
// workgroup needs for one K step, and (line, byte) names a place in it.

namespace gemm {

// The host fills this in from the buffer's own layout. All figures are bytes.
struct Strides {
  u64 size;
  u64 batch;
  u64 line;
};

struct Matrix {
  char* data;
  Strides strides;
};

__attribute__((shared, aligned(16))) char lds_block[LdsBytes];
INLINE IN_LDS char* lds(u32 offset) { return (IN_LDS char*)lds_block + offset; }

// Memory from some point to the end of its buffer. Loads past the end give 0; stores are dropped.
struct Region {
  static constexpr u32 Outside = 0x80000000;
  static constexpr u32 RawBufferFlags = 0x20000;

  char* base;
  u32 size;

  INLINE Region(const Matrix& matrix, u64 origin, bool wanted) {
    u64 left = matrix.strides.size - origin;
    u64 address = u64(matrix.data) + origin;
    base = (char*)(IN_GLOBAL char*)(u64(uniform(address >> 32)) << 32 | uniform(address));
    u32 high = left >> 32;
    if constexpr (StaggersSteps) high = hidden(high);  // or it is compared in the vector ALU
    size = uniform(!wanted ? 0 : high ? Outside : smaller(left, Outside));
  }

  INLINE __amdgpu_buffer_rsrc_t descriptor() const {
    return __builtin_amdgcn_make_buffer_rsrc(base, 0, size, RawBufferFlags);
  }

  template <int Bytes> INLINE Chunk<Bytes> load(u32 offset) const {
    auto buffer = descriptor();
    if constexpr (Bytes == 1) return __builtin_amdgcn_raw_buffer_load_b8(buffer, offset, 0, 0);
    if constexpr (Bytes == 2) return __builtin_amdgcn_raw_buffer_load_b16(buffer, offset, 0, 0);
    if constexpr (Bytes == 4) return __builtin_amdgcn_raw_buffer_load_b32(buffer, offset, 0, 0);
    if constexpr (Bytes == 8) return __builtin_amdgcn_raw_buffer_load_b64(buffer, offset, 0, 0);
    if constexpr (Bytes == 16) return __builtin_amdgcn_raw_buffer_load_b128(buffer, offset, 0, 0);
    if constexpr (Bytes == 32) {
      Chunk<32> value;
      value.lo = load<16>(offset);
      value.hi = load<16>(offset + 16);
      return value;
    }
  }

  // A global load has no bounds check, so one past the end reads the last bytes again.
  template <int Bytes> INLINE Chunk<Bytes> load_global(u32 offset) const {
    typedef Chunk<Bytes> Loaded __attribute__((aligned(widest_access(Bytes)), may_alias));
    return *(IN_GLOBAL Loaded*)(base + smaller(offset, size - Bytes));
  }

  template <int Bytes> INLINE void store(u32 offset, Chunk<Bytes> value) const {
    auto buffer = descriptor();
    if constexpr (Bytes == 2) __builtin_amdgcn_raw_buffer_store_b16(value, buffer, offset, 0, 0);
    if constexpr (Bytes == 4) __builtin_amdgcn_raw_buffer_store_b32(value, buffer, offset, 0, 0);
    if constexpr (Bytes == 8) __builtin_amdgcn_raw_buffer_store_b64(value, buffer, offset, 0, 0);
    if constexpr (Bytes == 16) __builtin_amdgcn_raw_buffer_store_b128(value, buffer, offset, 0, 0);
    if constexpr (Bytes == 32) {
      store<16>(offset, value.lo);
      store<16>(offset + 16, value.hi);
    }
  }

  // Lane i's bytes go to `destination` + i * Bytes. This is assembly because the compiler would
  // wait for its builtin before every LDS read, which undoes prefetching. It copies the descriptor,
  // which is quicker than the wait states that one from the vector ALU might need.
  template <int Bytes> INLINE void load_to_lds(u32 offset, IN_LDS char* destination) const {
    u32 address = (u64)destination;
    u64 limits = u64(RawBufferFlags) << 32 | size;
#define LOAD_TO_LDS(opcode)                                                              \
  asm volatile("s_mov_b64 s[24:25], %1\n\ts_mov_b64 s[26:27], %2\n\t" opcode             \
               " %0, s[24:27], 0 offen lds"                                              \
               : : "v"(offset), "s"(base), "s"(limits), "{m0}"(address)                  \
               : "memory", "s24", "s25", "s26", "s27")
    if constexpr (Bytes == 4) LOAD_TO_LDS("buffer_load_dword");
    else LOAD_TO_LDS("buffer_load_dwordx4");
  }
};

// Loads return in order. This waits for all but the last `Pending`.
template <u32 Pending> INLINE void wait_for_loads() {
  constexpr u32 Count = smaller(Pending, 63), OtherCounters = 0x0F70;
  __builtin_amdgcn_s_waitcnt(OtherCounters | Count % 16 | Count / 16 << 14);
}

// Whatever lies past the matrix's rows or its K never reaches D.
template <class Input> struct GlobalWindow {
  u32 line_stride;
  Region region;

  // Global loads cannot be switched off. Those of a step that is not wanted load step 0.
  INLINE GlobalWindow(const Matrix& matrix, u32 batch, u32 row, u32 step, bool wanted)
      : line_stride(matrix.strides.line),
        region(matrix,
               batch * matrix.strides.batch + origin(row, Input::GlobalLoads && !wanted ? 0 : step),
               Input::GlobalLoads || wanted) {}

  template <int Bytes> INLINE Chunk<Bytes> load_at(u32 offset) const {
    if constexpr (Input::GlobalLoads) return region.load_global<Bytes>(offset);
    else return region.load<Bytes>(offset);
  }

  // A matrix that is not pre-tiled has tiles of one line.
  template <class Offset> INLINE Offset offset(Offset line, Offset byte) const {
    constexpr u32 Lines = Input::StoredTileLines, Bytes = Input::StoredTileLineBytes;
    if constexpr (Lines == 1) return line * line_stride + byte;
    Offset tile = line / Lines * Lines * line_stride + byte / Bytes * Bytes * Lines;
    return tile + line % Lines * Bytes + byte % Bytes;
  }

  INLINE u64 origin(u32 row, u32 step) const {
    u64 first_row = round_down(row, Input::Rows);
    u64 first_k = round_down(step * Input::StepDepth, Input::Depth);
    if constexpr (Input::KMajor) return offset(first_row, first_k * Input::Bits / 8);
    return offset(first_k, first_row * Input::Bits / 8);
  }

  // `more_lines` is the part of the line number that the compiler knows.
  template <int Bytes> INLINE Chunk<Bytes> load(u32 line, u32 byte, u32 more_lines = 0) const {
    return load_at<Bytes>(offset(line + more_lines, byte));
  }
};

template <class Input> struct LdsWindow {
  u32 start;

  INLINE LdsWindow(u32 buffer) : start(Input::LdsStart + buffer * Input::LdsBufferBytes) {
    if constexpr (StaggersSteps) start = hidden(start);  // or it spoils the immediate offsets
  }

  // Permutes the 16-byte chunks within each row of banks. It is its own inverse.
  static INLINE u32 swizzled(u32 offset) {
    if constexpr (Input::SwizzleRun == 0) return offset;
    else return offset ^ (offset / Input::SwizzleRun * Input::SwizzleShift % BankRowBytes);
  }

  static INLINE u32 padded(u32 offset) {
    if constexpr (Input::PadBytes == 0) return offset;
    else return offset + offset / Input::PadRun * Input::PadBytes;
  }

  // Whole periods of the swizzle and the padding in `more` become an immediate offset.
  INLINE IN_LDS char* address(u32 offset, u32 more) const {
    u32 periods = round_down(more, Input::LdsPeriod);
    return lds(start + padded(swizzled(offset + (more - periods)))) + padded(periods);
  }

  template <int Bytes> struct Access {
    static constexpr u32 Alignment = widest_access(Bytes | Input::PadBytes);
    typedef Chunk<Bytes> Type __attribute__((aligned(Alignment), may_alias));
  };

  template <int Bytes> INLINE Chunk<Bytes> load(u32 line, u32 byte, u32 more_lines = 0) const {
    auto place = address(line * Input::LineBytes + byte, more_lines * Input::LineBytes);
    return *(IN_LDS typename Access<Bytes>::Type*)place;
  }

  template <int Bytes> INLINE void store(u32 offset, u32 more, Chunk<Bytes> value) const {
    *(IN_LDS typename Access<Bytes>::Type*)address(offset, more) = value;
  }
};

}  // namespace gemm
