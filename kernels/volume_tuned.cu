// Paints at the speed of a plain fill. Each thread has four texels of each of ROWS rows.
//
// Four texels make a 16-byte store, the widest there is. The colours take integer divisions, which
// are slow, but every row is the same, so they are worked out once.
#include "volume.cuh"

extern "C" __global__ void paint(uchar4 *volume, size_t stride, size_t slice_stride, uint3 size) {
  unsigned x = 4 * (blockIdx.x * blockDim.x + threadIdx.x);
  unsigned first_row = ROWS * (blockIdx.y * blockDim.y + threadIdx.y);
  unsigned z = blockIdx.z;
  if (x >= size.x) return;

  auto texel = [=](unsigned i) { return bgra(gradient(x + i, size.x), z, size.z); };
  // Where the width is no multiple of four, the last store ends in the row's padding.
  uint4 texels = {texel(0), texel(1), texel(2), texel(3)};
  for (unsigned y = first_row; y < first_row + ROWS && y < size.y; ++y) {
    *reinterpret_cast<uint4 *>(volume + z * slice_stride + y * stride + x) = texels;
  }
}
