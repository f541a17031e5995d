// Which workgroup computes which tile of D.

namespace gemm {

struct TileIndex {
  u32 m;
  u32 n;
};

// The hardware deals workgroups out to the XCDs in turn. This numbers each XCD's consecutively.
INLINE constexpr u32 remap_for_xcds(u32 workgroup, u32 workgroups, u32 xcds) {
  u32 xcd = workgroup % xcds;
  return xcd * (workgroups / xcds) + smaller(xcd, workgroups % xcds) + workgroup / xcds;
}

// Walks bands that are `band` tiles tall in m, so that tiles computed together share inputs.
INLINE constexpr TileIndex walk_bands(u32 index, u32 tiles_m, u32 tiles_n, u32 band) {
  band = smaller(band, tiles_m);
  u32 first = index / (band * tiles_n) * band;
  u32 in_band = index % (band * tiles_n);
  u32 height = smaller(band, tiles_m - first);
  return {first + in_band % height, in_band / height};
}

INLINE TileIndex tile_at(u32 index, u32 tiles_m, u32 tiles_n) {
  if constexpr (MappingDim == 0) return walk_bands(index, tiles_m, tiles_n, MappingBand);
  if constexpr (MappingDim == 1) {
    TileIndex transposed = walk_bands(index, tiles_n, tiles_m, MappingBand);
    return {transposed.n, transposed.m};
  }
  return {index % tiles_m, index / tiles_m};
}

}  // namespace gemm
