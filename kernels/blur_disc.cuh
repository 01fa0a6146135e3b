// The shape of the disc, worked out by the compiler.

// Registers hold the unfinished sums of a radius up to 32. Past that, the disc's rows are split into
// BANDS bands by their distance from the centre, and each column gets a thread for each band.
constexpr int BAND_ROWS = RADIUS / BANDS + 1;
constexpr int LAST_BAND_ROW = BANDS * BAND_ROWS - 1;
constexpr int THREADS = BANDS * COLUMNS;

struct Disc {
  // How far the row at each distance reaches to either side. -1 for rows past the radius.
  int reach[LAST_BAND_ROW + 1] = {};
  unsigned area = 0;

  __device__ constexpr Disc() {
    int dx = RADIUS;
    for (int dy = 0; dy <= LAST_BAND_ROW; ++dy) {
      while (dx >= 0 && dx * dx + dy * dy > RADIUS * RADIUS) --dx;
      reach[dy] = dx;
      if (dx >= 0) area += (dy == 0 ? 1 : 2) * (2 * dx + 1);
    }
  }
};

constexpr unsigned AREA = Disc().area;
