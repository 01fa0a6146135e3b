// What both blur kernels share: reading a pixel, and telling whether it is bright.

#if FLOAT_TEXELS
// f16 and f32 texels both arrive as floats. They are scaled to 255 and truncated.
using Texel = float4;
__device__ uint4 to_bytes(float4 texel) {
  auto byte = [](float channel) { return unsigned(channel * 255.0f); };
  return {byte(texel.x), byte(texel.y), byte(texel.z), byte(texel.w)};
}
#else
// Bytes arrive widened to 32 bits anyway, and uchar4 would only narrow them again.
using Texel = uint4;
__device__ uint4 to_bytes(uint4 texel) { return texel; }
#endif

struct Highlights {
  unsigned least_sum;  // of red, green and blue, for a pixel to be bright
  float gain;

  __device__ bool is_bright(uint4 pixel) const { return pixel.x + pixel.y + pixel.z >= least_sum; }
};
