// Forces between the particles of each box and those of the boxes round it. One block per box.
#include <hip/hip_runtime.h>

constexpr int NEIGHBOUR_SLOTS = 27;

extern "C" __global__ void interact(const float* __restrict__ xs, const float* __restrict__ ys,
                                    const float* __restrict__ zs,
                                    const int* __restrict__ neighbours,
                                    const int* __restrict__ neighbour_counts,
                                    float* __restrict__ force_x, float* __restrict__ force_y,
                                    float* __restrict__ force_z, float* __restrict__ energies,
                                    int per_box) {
  int box = blockIdx.x;
  int neighbour_count = neighbour_counts[box];
  for (int particle = threadIdx.x; particle < per_box; particle += blockDim.x) {
    int i = box * per_box + particle;
    float x = xs[i], y = ys[i], z = zs[i];
    float fx = 0, fy = 0, fz = 0, energy = 0;
    for (int slot = 0; slot < neighbour_count; ++slot) {
      int first = neighbours[box * NEIGHBOUR_SLOTS + slot] * per_box;
      for (int other = 0; other < per_box; ++other) {
        int j = first + other;
        float dx = x - xs[j], dy = y - ys[j], dz = z - zs[j];
        float r2 = dx * dx + dy * dy + dz * dz;
        if (r2 > 1e-10f) {
          float inverse2 = 1.0f / r2;
          float inverse6 = inverse2 * inverse2 * inverse2;
          float potential = inverse6 * (2.0f * inverse6 - 1.0f);
          float force = inverse2 * potential;
          fx += force * dx;
          fy += force * dy;
          fz += force * dz;
          energy += potential;
        }
      }
    }
    force_x[i] = fx;
    force_y[i] = fy;
    force_z[i] = fz;
    energies[i] = energy;
  }
}
