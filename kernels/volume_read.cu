// Reads a volume back through a 3D texture, one texel for each thread.
extern "C" __global__ void read_volume(uchar4 *output, size_t stride, size_t slice_stride, uint3 size,
                                       cudaTextureObject_t volume) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  unsigned z = blockIdx.z;
  if (x >= size.x || y >= size.y) return;
  output[z * slice_stride + y * stride + x] = tex3D<uchar4>(volume, x + 0.5f, y + 0.5f, z + 0.5f);
}
