// The shape of the disc, worked out by the compiler.

// How far the row at this distance from the centre reaches to either side, or -1 past the radius.
// The disc is symmetric, so this is also how far the column at that distance reaches up and down.
__device__ constexpr int reach(int distance) {
  if (distance > RADIUS) return -1;
  int most = 0;
  for (int bit = 256; bit > 0; bit /= 2) {
    if ((most + bit) * (most + bit) + distance * distance <= RADIUS * RADIUS) most += bit;
  }
  return most;
}

// `reach` of COUNT distances from FIRST on, for unrolled loops to look up.
template <int FIRST, int COUNT>
struct Reaches {
  int of[COUNT] = {};

  __device__ constexpr Reaches() {
    for (int i = 0; i < COUNT; ++i) of[i] = reach(FIRST + i);
  }
};

__device__ constexpr unsigned disc_area() {
  unsigned area = 2 * RADIUS + 1;
  for (int dy = 1; dy <= RADIUS; ++dy) area += 2 * (2 * reach(dy) + 1);
  return area;
}

constexpr unsigned AREA = disc_area();

// A thread has registers for the unfinished sums of only so many rows. So the disc's rows are split
// into BANDS bands by their distance from the centre, and each band has warps of its own. Eight
// packed bands are faster if the outermost, which is the busiest, is four or more rows short of full.
constexpr int BAND_ROWS = (RADIUS + (BANDS == 8 && PACKED ? 4 : 0)) / BANDS + 1;
constexpr int BAND_THREADS = THREADS / BANDS;
