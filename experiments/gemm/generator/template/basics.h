// Types and helpers that the generated configuration and all later parts use.

#define INLINE __attribute__((device, always_inline)) inline
#define INLINED __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("nounroll")
#define IN_GLOBAL __attribute__((address_space(1)))
#define IN_LDS __attribute__((address_space(3)))

namespace gemm {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
template <class T, int Count> using Vector = T __attribute__((ext_vector_type(Count)));

constexpr u32 WaveSize = 64;

enum Path { Absent, BufferToVGPR, BufferToLDSViaVGPR, BufferToLDS };
enum StreamKMode { DataParallel, Standard, TwoTile, TwoTileDPFirst };

// The type that moves this many bytes at once.
template <int Bytes> struct ChunkOf { using Type = Vector<u32, Bytes / 4>; };
template <> struct ChunkOf<1> { using Type = u8; };
template <> struct ChunkOf<2> { using Type = u16; };
template <> struct ChunkOf<4> { using Type = u32; };
template <int Bytes> using Chunk = typename ChunkOf<Bytes>::Type;

INLINE constexpr u32 smaller(u32 a, u32 b) { return a < b ? a : b; }
INLINE constexpr u32 divide_up(u32 a, u32 b) { return (a + b - 1) / b; }
INLINE constexpr u32 round_down(u32 a, u32 b) { return a / b * b; }

// The widest access, up to 16 bytes, that divides `bytes`.
INLINE constexpr u32 widest_access(u32 bytes) { return smaller(bytes & -bytes, 16); }

// Calls `action` with Index<0> to Index<Count - 1>. Unlike UNROLL, this has no limit of size.
template <u32 Value> struct Index {
  static constexpr u32 value = Value;
};
template <class, u32... Values> struct Indices {
  template <class Action> static INLINE void visit(Action action) { (action(Index<Values>{}), ...); }
};
template <u32 Count, class Action> INLINE void each_index(Action action) {
  __make_integer_seq<Indices, u32, Count>::visit(action);
}

// Moves a value that all lanes agree on into a scalar register.
INLINE u32 uniform(u32 value) { return __builtin_amdgcn_readfirstlane(value); }

// The same, and the compiler forgets how the value came about.
INLINE u32 hidden(u32 value) {
  value = uniform(value);
  asm("" : "+s"(value));
  return value;
}

INLINE u32 thread_id() { return __builtin_amdgcn_workitem_id_x(); }
INLINE u32 lane_id() { return thread_id() % WaveSize; }
INLINE u32 wave_id() { return uniform(thread_id() / WaveSize); }

// Keeps the compiler from moving instructions across this point.
INLINE void pin_order() { __builtin_amdgcn_sched_barrier(0); }

// The same, but ALU and LDS instructions may still cross.
INLINE void pin_loads_and_multiplies() {
  constexpr u32 Valu = 0x2, Salu = 0x4, Lds = 0x380;
  __builtin_amdgcn_sched_barrier(Valu | Salu | Lds);
}

// A barrier that waits for LDS alone, so that global loads stay in flight across it.
INLINE void lds_barrier() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup", "local");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup", "local");
}

}  // namespace gemm
