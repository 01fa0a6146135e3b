#include "cubemap.cuh"

// Looks up each texel of a cubemap by its direction, and negates it. A thread has the same texel of
// all six faces.
extern "C" __global__ void negate(float *output, size_t stride, int width, cudaTextureObject_t cube) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= width) return;

  // The texel's centre, with a single rounding. There the linear filter gives it all the weight.
  float s = float(2 * x + 1 - width) / width;
  float t = float(2 * y + 1 - width) / width;
  for (int face = 0; face < 6; ++face) {
    float3 ray = direction(face, s, t);
    output[(face * width + y) * stride + x] = -texCubemap<float>(cube, ray.x, ray.y, ray.z);
  }
}
