// The cubemap lookup, at the speed of a plain copy. Each thread has 2x2 texels of one face.
//
// The texture unit holds only so many lookups while it waits for memory, and at four bytes each
// that is too little to keep the memory busy. A gather returns the four texels that the linear
// filter would blend, so each lookup brings four times as much.
#include "cubemap.cuh"

// CUDA C++ gathers only from 2D arrays made with CUDA_ARRAY3D_TEXTURE_GATHER, and cuda.h names no
// other case. PTX goes further: its manual defines `tld4.cube` for cubemap textures, from PTX ISA 4.3
// and sm_30 on, with no other condition ("Texture Instructions: tld4"). The fourth coordinate is padding.
__device__ float4 gather(cudaTextureObject_t cube, float3 ray) {
  float4 texels;
  asm("tld4.r.cube.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];"
      : "=f"(texels.x), "=f"(texels.y), "=f"(texels.z), "=f"(texels.w)
      : "l"(cube), "f"(ray.x), "f"(ray.y), "f"(ray.z));
  return texels;
}

extern "C" __global__ void negate(float *output, size_t stride, int width, cudaTextureObject_t cube) {
  int x = 2 * (blockIdx.x * blockDim.x + threadIdx.x);
  int y = 2 * (blockIdx.y * blockDim.y + threadIdx.y);
  int face = blockIdx.z;
  if (x >= width || y >= width) return;

  // Aim between the centre of (x, y) and its far corner, which may be the edge of the face.
  // A quarter of a texel of slack leaves room for an approximate reciprocal.
  float texel = __fdividef(2.0f, width);
  float4 square = gather(cube, direction(face, (x + 0.75f) * texel - 1, (y + 0.75f) * texel - 1));

  // They come anticlockwise from the bottom left. At an odd width the last pair ends in the row's
  // padding. A streaming store tells the cache that we will not read the output.
  float *corner = output + (face * width + y) * stride + x;
  __stcs(reinterpret_cast<float2 *>(corner), {-square.w, -square.z});
  if (y + 1 < width) __stcs(reinterpret_cast<float2 *>(corner + stride), {-square.x, -square.y});
}
