// The disc blur at a cost of O(RADIUS) for each pixel, exact in integers.
//
// 1. A disc's sum is that of the disc above it, plus a change. The change comes from the pixels on the
//    rim (blur_rim.cuh), or for a large disc from a table of running sums (blur_table.cuh).
// 2. Each thread slides down a few columns. A row that it meets counts towards 2 * RADIUS + 1 changes
//    in each, whose unfinished sums wait in registers. So a row is read once, and what is read serves
//    the top and the bottom of the disc (blur_window.cuh), and neighbouring columns (blur_rows.cuh).
// 3. A pixel is two words, or four with transparency, and each word has its own thread (blur_sums.cuh).
//
// The host sets RADIUS and the shape of a block at compile time, in crates/post_process/src/plan.rs.
// That gives every load a fixed offset, and turns every waiting sum into a register.
#include "blur.cuh"
#include "blur_disc.cuh"
#include "blur_sums.cuh"
#include "blur_rows.cuh"
#if TABLE
#include "blur_table.cuh"
#else
#include "blur_rim.cuh"
#endif
#include "blur_window.cuh"

// Shared memory has everything twice: a step reads one half while it writes the other. So one barrier
// a step is enough.
static_assert(SHARED_BYTES == 2 * (sizeof(Row[ROWS]) + (BANDS > 1 ? sizeof(Mailbox[BANDS]) : 0)), "see plan.rs");

// Blurs BLOCK_COLUMNS columns of `height` rows, ROWS rows at a step.
__device__ void blur_strip(unsigned *output, size_t stride, int2 size, Source source, int rows_a_step,
                           int left, int top, int height) {
  extern __shared__ __align__(16) Row rows[];
  Mailbox *mailboxes = reinterpret_cast<Mailbox *>(rows + 2 * ROWS);

  // The shuffle tells the compiler that a whole warp is in one band.
  int band = BANDS == 1 ? 0 : __shfl_sync(ALL_LANES, threadIdx.x / BAND_THREADS, 0);
  int thread = threadIdx.x % BAND_THREADS, x = left + thread / WORDS * COLUMNS;

  // The first sums to finish belong to rows above the strip, and are not written.
  constexpr int WARM_UP = RADIUS + BANDS * BAND_ROWS - 1;
  int finished = -WARM_UP;
  unsigned rows_to_write = x < size.x ? height : 0;
  output += (top - WARM_UP) * (long long)stride + x;
  Totals totals;
  auto finish = [&](const unsigned (&changes)[COLUMNS]) {
    totals.add_and_write(changes, output, unsigned(finished++) < rows_to_write);
    output += stride;
  };

  // With bands, a sum is finished one step after it is complete.
  int y = top - RADIUS, end = y + WARM_UP + height + (BANDS > 1 ? ROWS : 0), half = 0;
  Loader loader{source, left, y, size.y, threadIdx.x - FIRST_LOADER};
  bool loads = unsigned(band * BAND_THREADS - FIRST_LOADER) < LOADERS;
  __syncthreads();  // Everyone is done with the strip before.
  if (loads) loader.fetch(y);
  if (loads && !GATHER) loader.store(y, rows);

  Window window{band, thread};
  auto begin_step = [&] {
    // A single band adds while its lookups arrive. Gathers are faster if they are stored only now.
    if (GATHER) loader.store(y, rows + half * ROWS);
    if (BANDS == 1) loader.fetch(y + ROWS);
    __syncthreads();
    // Of several, those that load do so first, while the busier ones keep the SM at work.
    if (BANDS > 1 && loads && !loader.is_blank(y + ROWS)) {
      loader.fetch(y + ROWS);
      loader.store(y + ROWS, rows + (half ^ 1) * ROWS);
    }
    if (BANDS > 1 && y > loader.top) window.receive(mailboxes + (half ^ 1) * BANDS, finish);
  };
  auto end_step = [&] {
    y += ROWS, half ^= 1;
    if (BANDS == 1 && !GATHER) loader.store(y, rows + half * ROWS);
  };

  // As two branches of one loop, these would have the compiler copy every waiting sum at every row.
  do {
    do {
      begin_step();
      window.slide(rows + half * ROWS, rows_a_step, mailboxes + half * BANDS, finish);
      end_step();
    } while (y < end && !loader.is_blank(y));
    while (y < end && loader.is_blank(y)) {
      begin_step();
      window.coast(mailboxes + half * BANDS, finish);
      end_step();
    }
  } while (TABLE && y < end);
}

// Picture the image cut into strips of BLOCK_COLUMNS, laid end to end, one every `period` rows. Each
// block takes `share` rows of that. A thread writes all its columns, so `stride` must be a multiple of
// COLUMNS. `rows_a_step` is ROWS: if the assembler knew that, it would unroll against our wish.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    blur(unsigned *output, size_t stride, int2 size, cudaTextureObject_t image, unsigned least_bright_sum,
         float gain, const unsigned *table, size_t table_stride, int share, int period, int rows_a_step) {
  Source source = {image, {least_bright_sum, gain}, table, table_stride};
  int start = blockIdx.x * share;
  int left = start / period * BLOCK_COLUMNS, top = start % period, bottom = top + share;
#pragma unroll 1
  for (; bottom > 0 && left < size.x; left += BLOCK_COLUMNS, top = 0, bottom -= period) {
    int height = min(bottom, size.y) - top;
    if (height > 0) blur_strip(output, stride, size, source, rows_a_step, left, top, height);
  }
}
