// The disc blur at a cost of O(RADIUS) for each pixel, exact in integers.
//
// 1. A disc is a stack of horizontal spans. With running sums along a row in shared memory, any span
//    is one subtraction. (blur_rows.cuh)
// 2. Each thread slides down one column. A row that it meets belongs to the discs of 2 * RADIUS + 1
//    of its outputs, whose unfinished sums wait in registers. So a row is loaded once, and a span
//    serves every disc row of its width, above and below the centre. (blur_window.cuh)
// 3. Red, green and blue ride in one 64-bit number, so one addition does all three. (blur_sums.cuh)
//
// The host sets RADIUS and the shape of a block at compile time, in crates/post_process/src/plan.rs.
// That turns every span into two loads at fixed offsets, and every waiting sum into a register.
#include "blur.cuh"
#include "blur_disc.cuh"
#include "blur_sums.cuh"
#include "blur_rows.cuh"
#include "blur_window.cuh"

static_assert(SHARED_BYTES == ROWS * sizeof(Row) + (BANDS - 1) * sizeof(Mailbox), "see plan.rs");

// Blurs COLUMNS columns of `strip_height` rows, ROWS rows at a step. `Sums` turns pixels into
// numbers to add, and the totals into output.
template <class Sums>
__device__ void blur_strip(Sums sums, size_t stride, int2 size, cudaTextureObject_t image,
                           int strip_height) {
  extern __shared__ Row rows[];
  Mailbox *mailboxes = reinterpret_cast<Mailbox *>(rows + ROWS);

  int column = threadIdx.x % COLUMNS, band = BANDS == 1 ? 0 : threadIdx.x / COLUMNS;
  int left = blockIdx.x * COLUMNS, top = blockIdx.y * strip_height;
  int height = min(strip_height, size.y - top);
  unsigned rows_to_write = left + column < size.x ? height : 0;

  // The first sums to finish belong to rows above the strip, and are thrown away.
  constexpr int WARM_UP = RADIUS + LAST_BAND_ROW;
  sums.move((top - WARM_UP) * (long long)stride + left + column);

  // Lookups are started a step early, and arrive while we add. Bands have no registers to spare.
  constexpr bool FETCH_EARLY = BANDS == 1;
  RowLoader loader(rows, left - RADIUS, top - RADIUS);
  if (FETCH_EARLY) loader.fetch(image);

  Window window;
#pragma unroll 1
  for (int step = 0; step < WARM_UP + height; step += ROWS) {
    if (!FETCH_EARLY) loader.fetch(image);
    __syncthreads();  // Everyone is done with the rows of the step before.
    if (step > 0) window.receive(mailboxes, band, column);
    loader.store(sums);
    if (FETCH_EARLY) loader.fetch(image);
    __syncthreads();

    window.slide(rows, mailboxes, band, column, [&](int row, Sum total) {
      sums.finish(total, unsigned(step + row - WARM_UP) < rows_to_write);
      sums.move(stride);
    });
  }
}

// `alpha_sums` has the stride of `output`, and is used only if not PACKED.
extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    blur(unsigned *output, size_t stride, int2 size, cudaTextureObject_t image,
         unsigned least_bright_sum, float gain, int strip_height, unsigned *alpha_sums) {
  Highlights highlights = {least_bright_sum, gain};
#if PACKED
  blur_strip(PackedSums{output, highlights}, stride, size, image, strip_height);
#else
#pragma unroll 1
  for (int channel = ALPHA; channel >= 0; --channel) {
    ChannelSums sums{output, alpha_sums, highlights, channel};
    blur_strip(sums, stride, size, image, strip_height);
    __syncthreads();
  }
#endif
}
