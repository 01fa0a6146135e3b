#include "volume.cuh"

// Paints one texel of pitched 3D memory. Rows and slices are padded, so each has its own stride.
extern "C" __global__ void paint(uchar4 *volume, size_t stride, size_t slice_stride, uint3 size) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  unsigned z = blockIdx.z;
  if (x >= size.x || y >= size.y) return;
  // Built as one word, a texel takes fewer instructions than as four bytes.
  unsigned *words = reinterpret_cast<unsigned *>(volume);
  words[z * slice_stride + y * stride + x] = bgra(gradient(x, size.x), z, size.z);
}
