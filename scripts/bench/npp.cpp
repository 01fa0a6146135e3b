// Times NPP's general filter with a disc for a mask, on random RGBA bytes.
// Usage: npp DEVICE WIDTH HEIGHT RADIUS...   Prints microseconds by radius, as JSON.
#include <cuda_runtime.h>
#include <npp.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

void check(int status, const char *call) {
  if (status == 0) return;
  fprintf(stderr, "%s failed with %d\n", call, status);
  exit(1);
}

template <class T>
T *upload(const std::vector<T> &values) {
  T *memory;
  size_t bytes = values.size() * sizeof(T);
  check(cudaMalloc(&memory, bytes), "cudaMalloc");
  check(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  return memory;
}

NppStreamContext default_stream_of(int device) {
  cudaDeviceProp properties;
  check(cudaSetDevice(device), "cudaSetDevice");
  check(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  NppStreamContext context = {};
  context.nCudaDeviceId = device;
  context.nMultiProcessorCount = properties.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = properties.maxThreadsPerBlock;
  context.nSharedMemPerBlock = properties.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = properties.major;
  context.nCudaDevAttrComputeCapabilityMinor = properties.minor;
  return context;
}

int main(int argc, char **argv) {
  check(argc < 5, "reading the arguments");
  NppStreamContext context = default_stream_of(atoi(argv[1]));
  NppiSize size = {atoi(argv[2]), atoi(argv[3])};
  std::vector<unsigned> pixels(size_t(size.width) * size.height);
  std::generate(pixels.begin(), pixels.end(), std::mt19937(1));
  auto *input = reinterpret_cast<Npp8u *>(upload(pixels));
  auto *output = reinterpret_cast<Npp8u *>(upload(pixels));
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start) | cudaEventCreate(&stop), "cudaEventCreate");

  for (int arg = 4; arg < argc; ++arg) {
    int radius = atoi(argv[arg]), side = 2 * radius + 1, pitch = 4 * size.width;
    std::vector<Npp32s> disc;
    for (int y = -radius; y <= radius; ++y) {
      for (int x = -radius; x <= radius; ++x) disc.push_back(x * x + y * y <= radius * radius);
    }
    int area = std::count(disc.begin(), disc.end(), 1);
    Npp32s *mask = upload(disc);

    // Short launches go in batches, which hide the time that it takes to start one.
    int batches = radius <= 16 ? 5 : 1, launches = radius <= 16 ? 20 : 1;
    std::vector<float> times(batches);
    for (float &milliseconds : times) {
      for (int launch = arg == 4 || batches > 1 ? -1 : 0; launch < launches; ++launch) {
        if (launch == 0) cudaEventRecord(start);
        check(nppiFilterBorder_8u_AC4R_Ctx(input, pitch, size, {0, 0}, output, pitch, size, mask,
                                           {side, side}, {radius, radius}, area,
                                           NPP_BORDER_REPLICATE, context),
              "nppiFilterBorder");
      }
      cudaEventRecord(stop);
      check(cudaEventSynchronize(stop), "running the filter");
      cudaEventElapsedTime(&milliseconds, start, stop);
    }
    std::sort(times.begin(), times.end());
    printf("%c\"%d\": %.2f", arg == 4 ? '{' : ',', radius, 1000 * times[batches / 2] / launches);
    cudaFree(mask);
  }
  puts("}");
}
