// Texture and surface instructions that the model's own tests do not reach.
using u64 = unsigned long long;

// `scene` in cases.rs. Each holds `unsigned` texels, but `levels`.
struct Scene {
  cudaTextureObject_t linear, pitched, row, plane, volume, layers, cube, cubes, levels;
  cudaSurfaceObject_t row_surface, plane_surface, volume_surface, layers_surface, cube_surface;
};

#define KERNEL(name, ...)                                              \
  extern "C" __global__ void name(u64 *results, Scene s) {             \
    int n = blockIdx.x * blockDim.x + threadIdx.x;                     \
    [[maybe_unused]] int i = n % 12 - 2, j = n / 12 % 8 - 1, k = n / 96 * 2 - 1; \
    [[maybe_unused]] float x = i * 0.75f, y = j * 1.25f, z = k + 0.5f; \
    results[n] = fold(__VA_ARGS__);                                    \
  }

__device__ u64 fold(unsigned x) { return x; }
__device__ u64 fold(float x) { return __float_as_uint(x); }
__device__ u64 fold(uint2 v) { return u64(v.y) << 32 | v.x; }
__device__ u64 fold(uint4 v) { return u64(v.w) << 48 ^ u64(v.z) << 32 ^ v.y << 16 ^ v.x; }

#define LOOK_UP(instruction, texture, constraint, a, b, c, d)                     \
  [&] {                                                                           \
    uint4 v;                                                                      \
    asm(instruction " {%0, %1, %2, %3}, [%4, {%5, %6, %7, %8}];"                  \
        : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)                              \
        : "l"(texture), constraint(a), "f"(b), "f"(c), "f"(d));                   \
    return v;                                                                     \
  }()

__device__ uint2 size_of(cudaTextureObject_t texture, cudaSurfaceObject_t surface) {
  uint2 size;
  asm("txq.height.b32 %0, [%2]; suq.width.b32 %1, [%3];" : "=r"(size.x), "=r"(size.y) : "l"(texture), "l"(surface));
  return size;
}

KERNEL(fetch_out_of_range, tex1Dfetch<unsigned>(s.linear, i))
KERNEL(gather_from_a_plain_array, tex2Dgather<uint4>(s.plane, x, y))
KERNEL(gather_from_layers, LOOK_UP("tld4.r.a2d.v4.u32.f32", s.layers, "r", k, x, y, y))
KERNEL(gather_from_a_cube, LOOK_UP("tld4.r.cube.v4.u32.f32", s.cube, "f", x - 3, y - 3, z - 2, z))
KERNEL(gather_from_cubes, LOOK_UP("tld4.r.acube.v4.u32.f32", s.cubes, "r", k, x - 3, y - 3, z))
KERNEL(gradients_with_one_level, tex2DGrad<unsigned>(s.plane, x, y, {9, 1}, {z, 3}))
KERNEL(gradients_along_the_axes, tex2DGrad<float>(s.levels, x, y, {n / 700.0f, 0}, {0, x / 40}))
KERNEL(gradients_at_an_angle, tex2DGrad<float>(s.levels, x, y, {x / 32, y / 32}, {z / 64, x / 64}))
KERNEL(sizes, size_of(s.volume, s.plane_surface))

KERNEL(tex1D_on_a_plane, tex1D<unsigned>(s.plane, x))
KERNEL(tex1D_on_linear_memory, tex1D<unsigned>(s.linear, x))
KERNEL(tex1Dfetch_on_a_row, tex1Dfetch<unsigned>(s.row, i))
KERNEL(tex1Dfetch_on_pitched_memory, tex1Dfetch<unsigned>(s.pitched, i))
KERNEL(tex2D_on_a_row, tex2D<unsigned>(s.row, x, y))
KERNEL(tex2D_on_a_volume, tex2D<unsigned>(s.volume, x, y))
KERNEL(tex2D_on_layers, tex2D<unsigned>(s.layers, x, y))
KERNEL(tex2D_on_a_cube, tex2D<unsigned>(s.cube, x, y))
KERNEL(texCubemap_on_cubes, texCubemap<unsigned>(s.cubes, x - 3, y - 3, z))
KERNEL(texCubemap_on_layers, texCubemap<unsigned>(s.layers, x - 3, y - 3, z))
KERNEL(tex3D_on_a_plane, tex3D<unsigned>(s.plane, x, y, z))
KERNEL(tex3D_on_layers, tex3D<unsigned>(s.layers, x, y, z))
KERNEL(tex2DLayered_on_a_plane, tex2DLayered<unsigned>(s.plane, x, y, k))

KERNEL(surface_1d, surf1Dread<unsigned>(s.row_surface, 4 * i, cudaBoundaryModeClamp))
KERNEL(surface_clamp, surf2Dread<unsigned>(s.plane_surface, 4 * i, j, cudaBoundaryModeClamp))
KERNEL(surface_zero, surf2Dread<unsigned>(s.plane_surface, 4 * i, j, cudaBoundaryModeZero))
KERNEL(surface_bytes, unsigned(surf2Dread<unsigned char>(s.plane_surface, 3 * i, j, cudaBoundaryModeClamp)))
KERNEL(surface_pairs, surf2Dread<uint2>(s.plane_surface, 8 * i, j, cudaBoundaryModeClamp))
KERNEL(surface_3d, surf3Dread<unsigned>(s.volume_surface, 4 * i, j, k, cudaBoundaryModeClamp))
KERNEL(surface_layers, surf2DLayeredread<unsigned>(s.layers_surface, 4 * i, j, n % 3, cudaBoundaryModeZero))
KERNEL(surface_faces, surfCubemapread<unsigned>(s.cube_surface, 4 * i, j, n % 6, cudaBoundaryModeZero))
KERNEL(surface_2d_on_layers, surf2Dread<unsigned>(s.layers_surface, 4 * i, j, cudaBoundaryModeZero))
KERNEL(surface_2d_on_a_row, surf2Dread<unsigned>(s.row_surface, 4 * i, 0, cudaBoundaryModeZero))
KERNEL(surface_of_another_shape, surf3Dread<unsigned>(s.plane_surface, 4 * i, j, 0, cudaBoundaryModeZero))
