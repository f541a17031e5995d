// The store paths: D = alpha * sums + beta * C.
//
// A lane's sums of an instruction tile are quads: four consecutive rows of one column.

namespace gemm {

constexpr u32 Quads = SumsPerLane / 4;
constexpr u32 QuadsPerColumn = MfmaSize / 4;
using Quad = Vector<Accumulator, 4>;

struct Place {
  u32 row;
  u32 column;
};

INLINE Place computed_place(u32 quad) {
  return {4 * (quad * LaneGroups + lane_group()), lane_row()};
}

// The way through LDS gives neighbouring lanes neighbouring addresses.
INLINE Place stored_place(u32 quad) {
  if constexpr (!StoresViaLds) return computed_place(quad);
  return {lane_id() % QuadsPerColumn * 4, (quad * WaveSize + lane_id()) / QuadsPerColumn};
}

INLINE Quad quad_of(const TileSums& tile, u32 quad) {
  return {tile[4 * quad], tile[4 * quad + 1], tile[4 * quad + 2], tile[4 * quad + 3]};
}

// Each wave has room for one instruction tile. The XOR spreads a row over all banks.
INLINE IN_LDS Quad& quad_in_lds(Place place) {
  auto room = (IN_LDS Quad*)lds(wave_id() * WaveSize * sizeof(TileSums));
  return room[place.column * QuadsPerColumn + (place.row / 4 ^ place.column % QuadsPerColumn)];
}

INLINE void arrange_for_store(const TileSums& tile, Quad (&quads)[Quads]) {
  UNROLL for (u32 quad = 0; quad < Quads; ++quad) quads[quad] = quad_of(tile, quad);
  if constexpr (StoresViaLds) {
    UNROLL for (u32 quad = 0; quad < Quads; ++quad) quad_in_lds(computed_place(quad)) = quads[quad];
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront", "local");
    UNROLL for (u32 quad = 0; quad < Quads; ++quad) quads[quad] = quad_in_lds(stored_place(quad));
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront", "local");
  }
}

// A workgroup's tile of C or D.
template <class Element> struct OutputTile {
  u32 line_stride;
  Region region;

  INLINE OutputTile(const Matrix& matrix, Corner corner, bool wanted)
      : line_stride(matrix.strides.line), region(matrix, origin(matrix, corner), wanted) {}

  INLINE u64 origin(const Matrix& matrix, Corner corner) const {
    u64 in_batch = u64(corner.n) * line_stride + u64(corner.m) * sizeof(Element);
    return corner.batch * matrix.strides.batch + in_batch;
  }

  INLINE u32 offset(Place place) const {
    return place.column * line_stride + place.row * u32(sizeof(Element));
  }

  template <int Count> INLINE Vector<Element, Count> load(Place place, bool inside) const {
    using Elements = Vector<Element, Count>;
    if constexpr (StoresWithBuffer) {
      auto chunk = region.load<sizeof(Elements)>(inside ? offset(place) : Region::Outside);
      return __builtin_bit_cast(Elements, chunk);
    }
    return inside && region.size ? *(Elements*)(region.base + offset(place)) : Elements{};
  }

  template <int Count>
  INLINE void store(Place place, bool inside, Vector<Element, Count> elements) const {
    if constexpr (StoresWithBuffer) {
      auto chunk = __builtin_bit_cast(Chunk<sizeof(elements)>, elements);
      region.store<sizeof(elements)>(inside ? offset(place) : Region::Outside, chunk);
    } else if (inside) {
      *(Vector<Element, Count>*)(region.base + offset(place)) = elements;
    }
  }
};

struct OutputArguments {
  Matrix c;
  Matrix d;
  Accumulator alpha;
  Accumulator beta;
};

struct Epilogue {
  using Strip = Quad[TilesM][Quads];

  OutputTile<TypeC> c;
  OutputTile<TypeD> d;
  Accumulator alpha, beta;
  u32 rows_left, columns_left;

  INLINE Epilogue(const OutputArguments& output, Corner corner, u32 m, u32 n)
      : c(output.c, corner, output.beta != 0), d(output.d, corner, true),
        alpha(output.alpha), beta(output.beta),
        rows_left(m - corner.m), columns_left(n - corner.n) {}

  template <class Values> INLINE Values combine(Values sums, Values from_c) const {
#pragma clang fp contract(off)
    if constexpr (BetaInFma) return __builtin_elementwise_fma(Values(beta), from_c, alpha * sums);
    return alpha * sums + beta * from_c;
  }

  // Stores whole quads, or else one element of each. All loads go first, to overlap.
  template <int Count, bool ReadsC = true>
  INLINE void store_strip(const Strip& strip, u32 n, u32 element) const {
    using Values = Vector<Accumulator, Count>;
    auto place = [=](u32 index) {
      Place in_tile = stored_place(index % Quads);
      return Place{wave_m() + index / Quads * MfmaSize + in_tile.row + element,
                   wave_n() + n * MfmaSize + in_tile.column};
    };
    auto inside = [&](Place at) { return at.row < rows_left & at.column < columns_left; };

    Vector<TypeC, Count> from_c[TilesM * Quads];
    UNROLL for (u32 index = 0; ReadsC && index < TilesM * Quads; ++index)
      from_c[index] = c.load<Count>(place(index), inside(place(index)));
    UNROLL for (u32 index = 0; index < TilesM * Quads; ++index) {
      Quad quad = strip[index / Quads][index % Quads];
      Values sums;
      if constexpr (Count == 4) sums = quad;
      else sums = quad[element];
      Values result = alpha * sums;
      if constexpr (ReadsC) result = combine(sums, __builtin_convertvector(from_c[index], Values));
      auto rounded = __builtin_convertvector(result, Vector<TypeD, Count>);
      d.store<Count>(place(index), inside(place(index)), rounded);
    }
  }

  INLINE void store(const Sums& sums) const {
    bool splits_a_quad = rows_left < A::TileRows && rows_left % 4 != 0;
    UNROLL for (u32 n = 0; n < TilesN; ++n) {
      Strip strip;
      UNROLL for (u32 m = 0; m < TilesM; ++m) arrange_for_store(sums.tiles[n][m], strip[m]);
      if (splits_a_quad) {
        NO_UNROLL for (u32 element = 0; element < 4; ++element) store_strip<1>(strip, n, element);
      } else if (beta == 0) {
        store_strip<4, false>(strip, n, 0);
      } else {
        store_strip<4>(strip, n, 0);
      }
    }
  }
};

}  // namespace gemm
