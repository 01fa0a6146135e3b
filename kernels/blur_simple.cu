// The disc blur as it is defined: each thread adds up every pixel within `radius` of its own.
#include "blur.cuh"

#if OPAQUE
using Sum = unsigned;
#else
using Sum = unsigned long long;
#endif

__device__ ushort4 brighten(uint4 pixel, Highlights highlights) {
  float gain = highlights.is_bright(pixel) ? highlights.gain : 1.0f;
  // The intrinsics keep the compiler from fusing the two steps, which would round differently.
  auto scale = [=](unsigned channel) { return __fadd_rn(__fmul_rn(channel, gain), 0.5f); };
  return make_ushort4(scale(pixel.x), scale(pixel.y), scale(pixel.z), pixel.w);
}

extern "C" __global__ void blur(uchar4 *output, size_t stride, int2 size, cudaTextureObject_t image,
                                unsigned least_bright_sum, float gain, int radius) {
  // The block's pixels, and a margin of `radius` around them. Off the image, the texture clamps.
  extern __shared__ ushort4 tile[];
  int tile_width = blockDim.x + 2 * radius, tile_height = blockDim.y + 2 * radius;
  int left = blockIdx.x * blockDim.x, top = blockIdx.y * blockDim.y;
  for (int row = threadIdx.y; row < tile_height; row += blockDim.y) {
    for (int column = threadIdx.x; column < tile_width; column += blockDim.x) {
      Texel texel = tex2D<Texel>(image, left - radius + column + 0.5f, top - radius + row + 0.5f);
      tile[row * tile_width + column] = brighten(to_bytes(texel), {least_bright_sum, gain});
    }
  }
  __syncthreads();

  int x = left + threadIdx.x, y = top + threadIdx.y;
  if (x >= size.x || y >= size.y) return;
  const ushort4 *centre = tile + (radius + threadIdx.y) * tile_width + radius + threadIdx.x;
  Sum red = 0, green = 0, blue = 0;
  unsigned weights = 0, count = 0;
  for (int dy = -radius; dy <= radius; ++dy) {
    for (int dx = -radius; dx <= radius; ++dx) {
      if (dx * dx + dy * dy > radius * radius) continue;
      ushort4 pixel = centre[dy * tile_width + dx];
      // Weighting by alpha keeps the colour of a transparent pixel out of its neighbours.
      unsigned weight = OPAQUE ? 1 : pixel.w;
      red += weight * pixel.x;
      green += weight * pixel.y;
      blue += weight * pixel.z;
      weights += weight;
      count += 1;
    }
  }
  auto mean = [=](Sum sum) { return weights ? min(sum / weights, Sum(255)) : 0; };
  output[y * stride + x] = make_uchar4(mean(red), mean(green), mean(blue), OPAQUE ? 255 : weights / count);
}
