// Control flow, calls and cooperation. Each kernel runs as 4 blocks of 96 threads, and gives each
// thread one result that does not depend on the order in which threads run.
using u64 = unsigned long long;
#define KERNEL(name) extern "C" __global__ void name(u64 *results)
#define RESULT results[blockIdx.x * blockDim.x + threadIdx.x]
constexpr unsigned ALL = ~0u;

__device__ unsigned mix(unsigned x) { return (x ^ x >> 15) * 0x2c1b3c6d + 7; }
__device__ unsigned seed() { return mix(mix(blockIdx.x * 1000 + threadIdx.x)) >> 4; }

KERNEL(loops_and_switches) {
  unsigned x = seed();
  for (int i = 0; i < seed() % 23; ++i) {
    if (x % 5 == 0) { x += 3; continue; }
    switch (x % 11) {
      case 0: x *= 3;
      case 1: x += i; break;
      case 2: x ^= 0x55; break;
      case 3: while (x % 7) x = mix(x); break;
      case 4: goto done;
      case 7: x = __brev(x); break;
      default: x = mix(x);
    }
  }
done:
  RESULT = x;
}

KERNEL(branch_table) {
  unsigned x;
  asm("{ cases: .branchtargets a, b, c; brx.idx %1, cases;"
      "a: mov.u32 %0, 5; bra end; b: mov.u32 %0, 7; bra end; c: mov.u32 %0, 9; end: }"
      : "=r"(x) : "r"(seed() % 3));
  RESULT = x;
}

__device__ __noinline__ int odd(int n, int *trail);
__device__ __noinline__ int even(int n, int *trail) {
  int own[4] = {n, 2 * n, trail[n & 3], 1};
  return n <= 0 ? trail[0] : odd(n - 1, own) + own[n & 3] * odd(n - 3, trail);
}
__device__ __noinline__ int odd(int n, int *trail) { return n <= 0 ? 1 : trail[n & 3]++ + even(n - 1, trail); }

KERNEL(recursion) {
  int trail[4] = {1, 2, 3, 4};
  RESULT = even(seed() % 7, trail) + trail[1];
}

struct Mixed { char tag; double value; short parts[5]; };
__device__ __noinline__ Mixed change(Mixed m, int i) {
  m.parts[i % 5] += m.tag--;
  m.value *= 2;
  return m;
}

KERNEL(structs_by_value) {
  Mixed m = change(change({char(seed()), 1.5, {1, 2, 3, 4, 5}}, seed()), threadIdx.x);
  RESULT = m.tag + m.parts[threadIdx.x % 5] * 1000 + int(m.value);
}

struct Shape { __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
struct Square : Shape { int side = seed() % 9; __device__ int area() const override { return side * side; } };
struct Line : Shape { __device__ int area() const override { return -1; } };
__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned (*functions[])(unsigned) = {mix, twice};

KERNEL(pointers_to_functions_and_the_heap) {
  Shape *shape = seed() % 3 ? static_cast<Shape *>(new Square) : new Line;
  RESULT = functions[seed() >> 3 & 1](shape->area());
  delete shape;
}

struct __attribute__((packed)) Packed { char tag; const int *pointer; };
__constant__ float weights[8] = {0.5f, -1.25f, 3};
__constant__ Mixed constant = {-3, 2.5, {9, 8, 7}};
__device__ int table[6] = {1, -2, 3};
__device__ const char *words[] = {"one", "three"};
__device__ Packed packed = {1, table + 1};

KERNEL(initialisers) {
  unsigned i = seed();
  RESULT = int(4 * weights[i % 8]) + constant.parts[i % 5] * table[i % 6] + words[i & 1][i % 3] +
           *packed.pointer + __isConstant(weights + i % 8);
}

KERNEL(generic_addresses) {
  __shared__ unsigned fixed[96];
  extern __shared__ unsigned dynamic[];
  unsigned own[3], i = threadIdx.x;
  unsigned *places[] = {fixed + i, dynamic + i, own + i % 3, reinterpret_cast<unsigned *>(&RESULT)};
  for (int k = 0; k < 4; ++k) *places[(k + i) % 4] = seed() + k;
  unsigned *place = places[seed() % 4];
  RESULT = u64(*place) << 8 | __isShared(place) << 2 | __isLocal(place) << 1 | __isGlobal(place);
}

__device__ __noinline__ unsigned swap_across_block(unsigned x, unsigned *tile) {
  tile[threadIdx.x] = x;
  __syncthreads();
  x = tile[(threadIdx.x + 37) % blockDim.x];
  __syncthreads();
  return x;
}

KERNEL(barriers_in_loops_and_calls) {
  __shared__ unsigned tile[96];
  unsigned x = seed();
  for (int round = 0; round < 3 + blockIdx.x; ++round) {
    for (int i = x % 5; i > 0; --i) x = mix(x);
    x = swap_across_block(x, tile) + __syncthreads_count(x & 4) + __syncthreads_or(x % 97 == 0);
  }
  RESULT = x;
}

KERNEL(barrier_after_some_have_left) {
  __shared__ unsigned tile[96];
  if (threadIdx.x >= 41) return;
  tile[threadIdx.x] = seed();
  __syncthreads();
  RESULT = tile[40 - threadIdx.x];
}

KERNEL(producer_and_consumer) {
  __shared__ unsigned slot[32];
  unsigned sum = 0;
  for (int round = 0; round < 4 && threadIdx.x < 64; ++round) {
    if (threadIdx.x >= 32) {
      slot[threadIdx.x - 32] = seed() + round;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sum = mix(sum + slot[31 - threadIdx.x]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  RESULT = sum;
}

__device__ __noinline__ unsigned warp_sum(unsigned x, unsigned mask, int width) {
  return width == 1 ? x : warp_sum(x + __shfl_xor_sync(mask, x, width / 2), mask, width / 2);
}

KERNEL(shuffles_in_branches_and_calls) {
  unsigned x = seed(), lane = threadIdx.x % 32;
  for (int round = 0; round < 3; ++round) {
    // The two sides meet although they are at different instructions.
    if (x & 2) x = mix(__shfl_sync(ALL, x, lane + 1)); else x = __shfl_sync(ALL, x + 1, lane + 5) / 3;
    if (lane >= 16) x = warp_sum(x, 0xFFFF0000, 16) + lane;
    x = warp_sum(x, ALL, 32) * (lane + 1) >> 3;
  }
  RESULT = x;
}

KERNEL(lanes_leave_a_loop_one_by_one) {
  __shared__ unsigned tile[96];
  unsigned x = 0, left = seed() % 9;
  for (unsigned mask = ALL; mask = __ballot_sync(mask, left > 0), left > 0; --left) {
    tile[threadIdx.x] = x + left;
    __syncwarp(mask);
    x = mix(tile[threadIdx.x / 32 * 32 + __ffs(mask) - 1] + __match_any_sync(mask, left));
    __syncwarp(mask);
  }
  RESULT = x;
}

KERNEL(active_lanes) {
  unsigned inside = 0;
  if (seed() & 1) inside = __activemask();
  __syncwarp();
  RESULT = u64(inside) << 32 | __activemask();
}

KERNEL(threads_take_turns_from_the_last) {
  __shared__ volatile unsigned turn, value;
  if (threadIdx.x == 0) turn = blockDim.x - 1, value = 1;
  __syncthreads();
  while (turn != threadIdx.x) {}
  RESULT = value = mix(value);
  __threadfence_block();
  turn = threadIdx.x - 1;
}

__device__ unsigned lock, guarded, arrived;

KERNEL(a_lock_and_a_wait_for_every_block) {
  while (atomicCAS(&lock, 0, 1)) {}
  __threadfence();
  *static_cast<volatile unsigned *>(&guarded) += seed();
  __threadfence();
  atomicExch(&lock, 0);
  atomicAdd(&arrived, 1);
  while (atomicAdd(&arrived, 0) < gridDim.x * blockDim.x) __nanosleep(100);
  RESULT = atomicAdd(&guarded, 0);
}

KERNEL(wide_integers) {
  __uint128_t x = __uint128_t(seed()) << 70 | mix(seed());
  x = x * x / (seed() + 1) + x % 1000003;
  RESULT = u64(x >> 64) ^ u64(x);
}
