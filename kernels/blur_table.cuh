// The change in a large disc's sum, from a table of running sums.
//
// Around a large disc, the rim has long flat stretches, and a block's margins dwarf its own columns.
// So a first pass turns each row into running sums, once. A disc is a stack of horizontal spans, and
// any span is then one subtraction. Spans of each row less the row above add up to the disc's change.

// One warp sums row `y`. The table has a line for each word of a row, margins included.
__device__ void sum_row(unsigned *table, size_t stride, cudaTextureObject_t image, Highlights highlights,
                        int y) {
  // Enough lookups at once to hide their wait.
  constexpr int BATCH = 16;
  int lane = threadIdx.x;
  Words so_far = {};
  for (int left = 0; left < stride; left += 32 * BATCH) {
    Texel texels[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      texels[i] = tex2D<Texel>(image, left + 32 * i + lane - MARGIN + 0.5f, y + 0.5f);
    }
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
      Words words = to_words(to_bytes(texels[i]), highlights);
#pragma unroll
      for (int word = 0; word < WORDS; ++word) {
        // Add in all lanes to the left, in five rounds.
        unsigned sum = words.of[word];
#pragma unroll
        for (int distance = 1; distance < 32; distance *= 2) {
          unsigned from_left = __shfl_up_sync(ALL_LANES, sum, distance);
          if (lane >= distance) sum += from_left;
        }
        sum += so_far.of[word];
        so_far.of[word] = __shfl_sync(ALL_LANES, sum, 31);
        int x = left + 32 * i + lane;
        if (x < stride) table[(y * WORDS + word) * stride + x] = sum;
      }
    }
  }
}

// A row's term for distance dy is the span that the disc has there.
template <int BAND>
__device__ void find_terms(Terms &terms, const Row &row, int thread) {
  constexpr Reaches<BAND * BAND_ROWS, BAND_ROWS> reaches;
#pragma unroll
  for (int i = 0; i < BAND_ROWS; ++i) {
    int dx = reaches.of[i];
#pragma unroll
    for (int c = 0; c < COLUMNS; ++c) {
      if (dx >= 0) terms[c][i] = row.at(thread, c + dx) - row.at(thread, c - dx - 1);
    }
  }
}

// Joins the two halves of a disc at its centre row, which the upper half has counted already.
struct Centre {
  __device__ unsigned join(unsigned upper_half, unsigned centre_term) { return upper_half; }
};

// One thread's share in loading the ROWS rows of a step, from row `y` on.
struct Loader {
  Source source;
  int left, top, image_height;
  unsigned index;  // among the LOADERS

  // Above and below the image a row equals the one before, so it changes no sum.
  __device__ bool is_blank(int y) const { return y > top && (y + ROWS <= 1 || y >= image_height); }

  __device__ void fetch(int y) {}

  __device__ void store(int y, Row *rows) const {
    constexpr int QUADS = (ROW_WIDTH + 3) / 4;
#pragma unroll 1
    for (unsigned i = index; i < WORDS * QUADS; i += LOADERS) {
      unsigned word = i / QUADS, x = i % QUADS * 4;
      int line = max(0, min(y - 1, image_height - 1)) * WORDS + word;
      auto next = reinterpret_cast<const uint4 *>(source.table + line * source.table_stride + left + x);
      // The sums start from nothing, so the first row counts in full.
      uint4 above = y > top ? __ldg(next) : uint4{};
#pragma unroll
      for (int row = 0; row < ROWS; ++row) {
        // Off the image, stay on the row at its edge.
        if (unsigned(y + row - 1) < image_height - 1) next += source.table_stride * WORDS / 4;
        uint4 sums = __ldg(next);
        uint4 change = {sums.x - above.x, sums.y - above.y, sums.z - above.z, sums.w - above.w};
        *reinterpret_cast<uint4 *>(&rows[row].planes[word][x]) = change;
        above = sums;
      }
    }
  }
};
