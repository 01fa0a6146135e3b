// The shift, at the speed of a plain copy. Each thread moves a square of 2x2 texels.
//
// The texture unit holds only so many lookups while it waits for memory, and at four bytes each
// that is too little to keep the memory busy. There are two ways out:
//  - GATHER: one lookup brings all four texels. CUDA offers this for arrays alone.
//  - Pitched memory has an address, so rows can be called into the L2 cache ahead of their lookups,
//    which then wait much less.

// Sixteen threads cover a cache line of each of their two rows, so two of them ask for it.
__device__ void prefetch(const float *source, size_t stride, int2 size, int x, int y) {
  constexpr int ROWS_AHEAD = 32;
  int row_in_square = threadIdx.x % 16;
  if (!source || row_in_square >= 2) return;
  y += ROWS_AHEAD + row_in_square;
  if (x >= size.x) x -= size.x;
  if (y >= size.y) y -= size.y;
  const float *line = source + y * stride + x;
  if (y < size.y) asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
}

// `source` is the memory under the texture, or null if there is nothing to prefetch.
extern "C" __global__ void shift(float *output, size_t stride, int2 size, int2 offset,
                                 cudaTextureObject_t input, const float *source, size_t source_stride) {
  int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  int y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
  if (x >= size.x || y >= size.y) return;
  int from_x = x + offset.x, from_y = y + offset.y;

  // Half a texel of slack on each side leaves room for an approximate reciprocal.
  float texel_u = __fdividef(1.0f, size.x), texel_v = __fdividef(1.0f, size.y);
#if GATHER
  // Aim at the corner where the four meet. They come back anticlockwise from the bottom left.
  float4 square = tex2Dgather<float4>(input, (from_x + 1) * texel_u, (from_y + 1) * texel_v);
  float2 top = {square.w, square.z}, bottom = {square.x, square.y};
#else
  prefetch(source, source_stride, size, from_x, from_y);
  auto at = [=](float dx, float dy) {
    return tex2D<float>(input, (from_x + dx) * texel_u, (from_y + dy) * texel_v);
  };
  float2 top = {at(0.5f, 0.5f), at(1.5f, 0.5f)}, bottom = {at(0.5f, 1.5f), at(1.5f, 1.5f)};
#endif

  // At an odd width the last pair ends in the row's padding. A streaming store tells the cache
  // that we will not read the output, so it keeps the input instead.
  __stcs(reinterpret_cast<float2 *>(output + y * stride + x), top);
  if (y + 1 < size.y) __stcs(reinterpret_cast<float2 *>(output + (y + 1) * stride + x), bottom);
}
