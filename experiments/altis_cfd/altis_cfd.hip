// A finite-volume step of the Euler equations on an unstructured mesh, one cell per thread.
#include <hip/hip_runtime.h>

constexpr int FACES = 4;
constexpr float GAMMA = 1.4f, FLOOR = 1e-10f;

using In = const float* __restrict__;
using Out = float* __restrict__;

// Density, the three momenta and energy, or the flux of each.
struct State {
  float rho, mx, my, mz, e;
};

struct Cell {
  State u;
  float pressure, sound_speed, vx, vy, vz;

  __device__ Cell(State state) : u(state) {
    float rho = fmaxf(u.rho, FLOOR);
    pressure = (GAMMA - 1.0f) * (u.e - 0.5f * (u.mx * u.mx + u.my * u.my + u.mz * u.mz) / rho);
    sound_speed = sqrtf(fmaxf(GAMMA * pressure / rho, FLOOR));
    float inverse = 1.0f / rho;
    vx = u.mx * inverse;
    vy = u.my * inverse;
    vz = u.mz * inverse;
  }

  __device__ float speed_along(float nx, float ny, float nz) const {
    return vx * nx + vy * ny + vz * nz;
  }

  __device__ State flux_along(float nx, float ny, float nz) const {
    float w = speed_along(nx, ny, nz);
    return {u.rho * w, u.mx * w + pressure * nx, u.my * w + pressure * ny,
            u.mz * w + pressure * nz, (u.e + pressure) * w};
  }
};

extern "C" __global__ void compute_flux(In rho, In mx, In my, In mz, In e,
                                        const int* __restrict__ neighbours, In normals, In areas,
                                        Out flux_rho, Out flux_mx, Out flux_my, Out flux_mz,
                                        Out flux_e, int cells) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cells) return;
  Cell own({rho[i], mx[i], my[i], mz[i], e[i]});
  State total = {};
  for (int side = 0; side < FACES; ++side) {
    int face = i * FACES + side;
    int j = neighbours[face];
    float nx = normals[3 * face], ny = normals[3 * face + 1], nz = normals[3 * face + 2];
    Cell other({rho[j], mx[j], my[j], mz[j], e[j]});
    State a = own.flux_along(nx, ny, nz), b = other.flux_along(nx, ny, nz);
    float fastest = fmaxf(fabsf(own.speed_along(nx, ny, nz)) + own.sound_speed,
                          fabsf(other.speed_along(nx, ny, nz)) + other.sound_speed);
    float weight = 0.5f * areas[face];
    total.rho += weight * (a.rho + b.rho - fastest * (other.u.rho - own.u.rho));
    total.mx += weight * (a.mx + b.mx - fastest * (other.u.mx - own.u.mx));
    total.my += weight * (a.my + b.my - fastest * (other.u.my - own.u.my));
    total.mz += weight * (a.mz + b.mz - fastest * (other.u.mz - own.u.mz));
    total.e += weight * (a.e + b.e - fastest * (other.u.e - own.u.e));
  }
  flux_rho[i] = total.rho;
  flux_mx[i] = total.mx;
  flux_my[i] = total.my;
  flux_mz[i] = total.mz;
  flux_e[i] = total.e;
}

extern "C" __global__ void update(Out rho, Out mx, Out my, Out mz, Out e, In saved_rho, In saved_mx,
                                  In saved_my, In saved_mz, In saved_e, In flux_rho, In flux_mx,
                                  In flux_my, In flux_mz, In flux_e, In volumes, float dt,
                                  float kept, int cells) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= cells) return;
  float step = dt * (1.0f / volumes[i]);
  auto advance = [=](float saved, float flux) {
    return kept * saved + (1.0f - kept) * (saved - step * flux);
  };
  rho[i] = advance(saved_rho[i], flux_rho[i]);
  mx[i] = advance(saved_mx[i], flux_mx[i]);
  my[i] = advance(saved_my[i], flux_my[i]);
  mz[i] = advance(saved_mz[i], flux_mz[i]);
  e[i] = advance(saved_e[i], flux_e[i]);
}
