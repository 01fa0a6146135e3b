// The change in a disc's sum, straight from the pixels on its rim.
//
// One step down, each column of a disc gains a pixel at the bottom and loses one at the top. So a row's
// term for distance dy is the sum of its pixels in the columns that end dy from the centre.

template <int BAND>
__device__ void find_terms(Terms &terms, const Row &row, int thread) {
  constexpr int NEAREST = BAND * BAND_ROWS;
  constexpr int FIRST = reach(NEAREST + BAND_ROWS) + 1, LAST = reach(NEAREST);
  constexpr Reaches<FIRST, LAST + 1 - FIRST> heights;
#pragma unroll
  for (int c = 0; c < COLUMNS; ++c) {
#pragma unroll
    for (int dx = FIRST; dx <= LAST; ++dx) {
      unsigned both_sides = row.at(thread, c + dx) + (dx > 0 ? row.at(thread, c - dx) : 0);
      terms[c][heights.of[dx - FIRST] - NEAREST] += both_sides;
    }
  }
}

// Joins the two halves of a disc at its centre row.
struct Centre {
  unsigned top_rim = 0;

  // What the disc loses is the top rim of the disc before.
  __device__ unsigned join(unsigned upper_half, unsigned centre_term) {
    unsigned change = centre_term - top_rim;
    top_rim = upper_half;
    return change;
  }
};

// One thread's share in loading the ROWS rows of a step, from row `y` on.
struct Loader {
  static constexpr int LANES = LOADERS / ROWS, FETCHES = (ROW_WIDTH + LANES - 1) / LANES;
  Source source;
  int left, top, image_height;
  unsigned index;  // among the LOADERS
  int row = index / LANES, lane = index % LANES;
  Texel texels[FETCHES];

  __device__ bool is_blank(int y) const { return false; }

  // Neighbouring threads fetch neighbouring texels, which is what the texture unit is fastest at.
  // Off the image, the texture clamps.
  __device__ void fetch(int y) {
    float2 first = {left - MARGIN + lane + 0.5f, y + row + 0.5f};
#pragma unroll
    for (int i = 0; i < FETCHES; ++i) texels[i] = tex2D<Texel>(source.image, first.x + i * LANES, first.y);
  }

  __device__ void store(int y, Row *rows) const {
#pragma unroll
    for (int i = 0; i < FETCHES; ++i) {
      Words words = to_words(to_bytes(texels[i]), source.highlights);
      int x = i * LANES + lane;
      if ((i + 1) * LANES <= ROW_WIDTH || x < ROW_WIDTH) {
        for (int word = 0; word < WORDS; ++word) rows[row].planes[word][x] = words.of[word];
      }
    }
  }
};
