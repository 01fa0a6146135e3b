// Rows of the image in shared memory, in a form where any span is cheap.

// Running sums cost more than they save for the very smallest discs.
constexpr bool RUNNING_SUMS = RADIUS > 4;

// Each row is loaded by LANES threads of one warp, who then sum RUN neighbours each. An odd RUN
// keeps them on different banks of shared memory.
constexpr int LANES = THREADS / ROWS;
constexpr int FETCHES = (COLUMNS + 2 * RADIUS + LANES - 1) / LANES;
constexpr int RUN = FETCHES | 1;

struct Row {
  // A zero, and then the pixels, or with RUNNING_SUMS the sum up to and including each pixel.
  Sum entries[ROW_ENTRIES];
  static_assert(ROW_ENTRIES > LANES * RUN, "see plan.rs");

  // The sum of the pixels within `reach` of a column of the block.
  __device__ Sum span(int column, int reach) const {
    const Sum *centre = entries + 1 + RADIUS + column;
    if (reach < 0) return 0;
    if (RUNNING_SUMS) return centre[reach] - centre[-reach - 1];
    Sum sum = centre[0];
#pragma unroll
    for (int dx = 1; dx <= reach; ++dx) sum += centre[-dx] + centre[dx];
    return sum;
  }
};

// One thread's share in loading a row at each step.
struct RowLoader {
  int lane;
  Sum *pixels;
  float x, y;
  Texel texels[FETCHES];

  __device__ RowLoader(Row *rows, int left, int top) {
    int row = threadIdx.x / LANES;
    lane = threadIdx.x % LANES;
    pixels = rows[row].entries + 1;
    x = left + lane + 0.5f;
    y = top + row + 0.5f;
    if (lane == 0) pixels[-1] = 0;
  }

  // Neighbouring threads fetch neighbouring texels, which is what the texture unit is fastest at.
  // Off the image, the texture clamps.
  __device__ void fetch(cudaTextureObject_t image) {
#pragma unroll
    for (int i = 0; i < FETCHES; ++i) texels[i] = tex2D<Texel>(image, x + i * LANES, y);
    y += ROWS;
  }

  template <class Sums>
  __device__ void store(const Sums &sums) {
#pragma unroll
    for (int i = 0; i < FETCHES; ++i) pixels[lane + i * LANES] = sums.from(to_bytes(texels[i]));
    if (RUNNING_SUMS) accumulate();
  }

  // The last runs may reach past the pixels. What they make of that memory is never read.
  __device__ void accumulate() {
    __syncwarp();
    Sum *mine = pixels + lane * RUN;
    Sum run[RUN], total = 0;
#pragma unroll
    for (int i = 0; i < RUN; ++i) total += run[i] = mine[i];

    // Add in the totals of all lanes to the left, in log2(LANES) rounds.
    Sum sum = total;
#pragma unroll
    for (int distance = 1; distance < LANES; distance *= 2) {
      Sum from_left = __shfl_up_sync(0xffffffff, sum, distance, LANES);
      if (lane >= distance) sum += from_left;
    }
    sum -= total;
#pragma unroll
    for (int i = 0; i < RUN; ++i) mine[i] = sum += run[i];
  }
};
