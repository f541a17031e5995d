#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

__device__ int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Lanes leave the loop at different times.
__global__ void mandelbrot(int* steps, int side, int limit) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  const double real = 2.5 * column / side - 2, imaginary = 2.5 * row / side - 1.25;
  double x = 0, y = 0;
  int step = 0;
  for (; step < limit && x * x + y * y <= 4; ++step) {
    const double next_x = x * x - y * y + real;
    y = 2 * x * y + imaginary;
    x = next_x;
  }
  steps[row * side + column] = step;
}

// Blocks of 32 x 8 threads move tiles of 32 x 32.
__global__ void transpose(float* out, const float* in, int side) {
  __shared__ float tile[32][33];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, x = threadIdx.x;
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][x] = in[(top + y) * side + left + x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[(left + y) * side + top + x] = tile[x][y];
}

// A wave for each row of halves.
__global__ void rms_norm(half* out, const half* in, const half* gain, int width) {
  const int start = thread_number() / warpSize * width, lane = threadIdx.x % warpSize;
  float squares = 0;
  for (int i = lane; i < width; i += warpSize) {
    const float x = __half2float(in[start + i]);
    squares += x * x;
  }
  for (int distance = warpSize / 2; distance; distance /= 2) {
    squares += __shfl_xor(squares, distance);
  }
  const float scale = rsqrtf(squares / width + 1e-6f);
  for (int i = lane; i < width; i += warpSize) {
    out[start + i] = __float2half(__half2float(in[start + i]) * scale) * gain[i];
  }
}

// Each point joins its nearest centre, through float atomics that collide.
__global__ void k_means_step(float* sums, const float2* points, const float2* centres, int k) {
  const float2 point = points[thread_number()];
  int nearest = 0;
  float least = INFINITY;
  for (int c = 0; c < k; ++c) {
    const float dx = point.x - centres[c].x, dy = point.y - centres[c].y;
    if (const float distance = dx * dx + dy * dy; distance < least) {
      least = distance;
      nearest = c;
    }
  }
  atomicAdd(&sums[3 * nearest], point.x);
  atomicAdd(&sums[3 * nearest + 1], point.y);
  atomicAdd(&sums[3 * nearest + 2], 1.0f);
}

// Every lane reads another cache line.
__global__ void binary_search(int* places, const float* sorted, int count, const float* keys) {
  const float key = keys[thread_number()];
  int low = 0, high = count;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  places[thread_number()] = low;
}

__global__ void grayscale(unsigned char* gray, const unsigned char* rgb, int pixels) {
  for (int i = thread_number(); i < pixels; i += gridDim.x * blockDim.x) {
    gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  }
}

// The block's samples and those after them wait in dynamic LDS.
__global__ void fir_filter(float* out, const float* samples, const float* taps, int count) {
  extern __shared__ float window[];
  for (int i = threadIdx.x; i < blockDim.x + count - 1; i += blockDim.x) {
    window[i] = samples[blockIdx.x * blockDim.x + i];
  }
  __syncthreads();
  float sum = 0;
  for (int tap = 0; tap < count; ++tap) sum += taps[tap] * window[threadIdx.x + tap];
  out[thread_number()] = sum;
}

// A block for each bag, and a thread for each feature.
__global__ void embedding_bag(float* out, const float* table, const long long* ids, int bag_size) {
  float sum = 0;
  for (int i = 0; i < bag_size; ++i) {
    sum += table[ids[blockIdx.x * bag_size + i] * blockDim.x + threadIdx.x];
  }
  out[thread_number()] = sum / bag_size;
}

__global__ void adam_step(float* weights, float* means, float* squares, const float* gradients,
                          float rate, int step) {
  const int i = thread_number();
  means[i] = 0.9f * means[i] + 0.1f * gradients[i];
  squares[i] = 0.999f * squares[i] + 0.001f * gradients[i] * gradients[i];
  const float mean = means[i] / (1 - powf(0.9f, step));
  const float square = squares[i] / (1 - powf(0.999f, step));
  weights[i] -= rate * mean / (sqrtf(square) + 1e-8f);
}

// A thread for each word, with a row of the table in private memory.
__global__ void edit_distance(int* distances, const char* words, const char* query, int length) {
  const char* word = words + thread_number() * length;
  int row[65];
  for (int j = 0; j <= length; ++j) row[j] = j;
  for (int i = 1; i <= length; ++i) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= length; ++j) {
      const int replaced = diagonal + (word[i - 1] != query[j - 1]);
      diagonal = row[j];
      row[j] = min(replaced, min(row[j], row[j - 1]) + 1);
    }
  }
  distances[thread_number()] = row[length];
}
