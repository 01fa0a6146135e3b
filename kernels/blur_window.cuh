// The unfinished sums of one column, as a thread slides down it.
//
// An output collects its disc from the top down: first the upper half, in ever wider spans, and then
// the lower half. With bands, it passes from the outermost band's thread in to the centre's, and out
// again.

// BAND_ROWS rows of a disc, as a conveyor belt: each row of the image adds a span to every sum on it
// and moves them one place on. Writing each sum to its next register makes the move free.
struct Belt {
  Sum sums[BAND_ROWS] = {};

  // Returns the sum that drops off the end. `span(i)` goes to the sum that is i places from there.
  template <class Span>
  __device__ Sum advance(Span span) {
    Sum finished = sums[0] + span(0);
#pragma unroll
    for (int i = 1; i < BAND_ROWS; ++i) sums[i - 1] = sums[i] + span(i);
    sums[BAND_ROWS - 1] = 0;
    return finished;
  }

  // Takes in the sums that left another belt in the step before, at the places that they would have
  // reached by now.
  __device__ void receive(const Sum (&handed_over)[ROWS][COLUMNS], int column) {
    if constexpr (BANDS > 1) {
      static_assert(BANDS == 1 || BAND_ROWS >= ROWS, "a sum would have left this belt again");
#pragma unroll
      for (int i = 0; i < ROWS; ++i) sums[BAND_ROWS - ROWS + i] += handed_over[i][column];
    }
  }
};

// What passes between one band and the next one out, in one step.
struct Mailbox {
  Sum inward[ROWS][COLUMNS];
  Sum outward[ROWS][COLUMNS];
};

struct Window {
  Belt upper, lower;

  __device__ void receive(const Mailbox *mailboxes, int band, int column) {
    if (band < BANDS - 1) upper.receive(mailboxes[band].inward, column);
    if (band > 0) lower.receive(mailboxes[band - 1].outward, column);
  }

  // Adds the rows of one step, and calls `finish(row, total)` for each disc that they complete.
  // Each band has its own spans, so the recursion makes a loop for each and picks this thread's.
  template <int BAND = 0, class Finish>
  __device__ void slide(const Row *rows, Mailbox *mailboxes, int band, int column, Finish finish) {
    if constexpr (BAND < BANDS - 1) {
      if (band != BAND) return slide<BAND + 1>(rows, mailboxes, band, column, finish);
    }
    // Unrolling lets one instruction add the spans of two rows, but takes registers.
    constexpr int UNROLL = BANDS == 1 ? ROWS : BAND_ROWS <= 24 ? 2 : 1;
#pragma unroll UNROLL
    for (int row = 0; row < ROWS; ++row) {
      // Many disc rows have the same reach, and the compiler loads each different span just once.
      constexpr Disc disc;
      Sum spans[BAND_ROWS];
#pragma unroll
      for (int i = 0; i < BAND_ROWS; ++i) {
        spans[i] = rows[row].span(column, disc.reach[BAND * BAND_ROWS + i]);
      }

      Sum upper_part = upper.advance([&](int i) { return spans[i]; });
      if constexpr (BAND == 0) {
        // The upper half ends with the centre row, so it takes that row's place on the lower belt.
        spans[0] = upper_part;
      } else {
        mailboxes[BAND - 1].inward[row][column] = upper_part;
      }

      Sum so_far = lower.advance([&](int i) { return spans[BAND_ROWS - 1 - i]; });
      if constexpr (BAND == BANDS - 1) {
        finish(row, so_far);
      } else {
        mailboxes[BAND].outward[row][column] = so_far;
      }
    }
  }
};
