// The two plainest ways to read a texture. Each copies its input to `output`.

// Linear memory is fetched by index, with no filtering and no address modes. The grid may be any
// size: each thread steps on by the number of threads in it.
extern "C" __global__ void copy_linear(float *output, unsigned count, cudaTextureObject_t input) {
  unsigned threads = gridDim.x * blockDim.x;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += threads) {
    output[i] = tex1Dfetch<float>(input, i);
  }
}

// An array is sampled by position. Texel (x, y) covers the square from (x, y) to (x + 1, y + 1),
// so its centre is half a texel in.
extern "C" __global__ void copy_array(float *output, int width, int height,
                                      cudaTextureObject_t input) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  output[size_t(y) * width + x] = tex2D<float>(input, x + 0.5f, y + 0.5f);
}
