// Shifts a field with wrap-around. The texture's address mode does the wrapping, so there is no
// modulo here, and the kernel is the same for pitched memory and for an array.
extern "C" __global__ void shift(float *output, size_t stride, int2 size, int2 offset,
                                 cudaTextureObject_t input) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= size.x || y >= size.y) return;

  // Aim at the texel's centre. Its edge, x / width, rounds into the texel before.
  float u = (x + offset.x + 0.5f) / size.x;
  float v = (y + offset.y + 0.5f) / size.y;
  output[y * stride + x] = tex2D<float>(input, u, v);
}
