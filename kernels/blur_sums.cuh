// From pixels to words that can be added up, and from their sums back to pixels.
//
// A pixel becomes WORDS words of 32 bits. They wrap, and none carries into another, so neighbouring
// threads can take one word each. A thread has its word of COLUMNS neighbouring columns.

constexpr int WORDS = PACKED ? 2 : 4;
constexpr int BLOCK_COLUMNS = BAND_THREADS / WORDS * COLUMNS;
constexpr unsigned ALL_LANES = 0xffffffff;

struct Words {
  unsigned of[WORDS];
};

// floor(channel * gain + 0.5), rounded as in f32, with no slow conversions to float and back.
// The bits of a small integer n are also the denormal float n * 2^-149. Scaling by powers of two
// changes no rounding, so scale up, do the arithmetic, and scale down again, rounding down.
__device__ unsigned scale(unsigned channel, float gain) {
  float product = __fmul_rn(__uint_as_float(channel), gain * 0x1p100f);
  return __float_as_uint(__fmul_rd(__fadd_rn(product, 0x1p-50f), 0x1p-100f));
}

__device__ uint3 brighten(uint4 pixel, Highlights highlights) {
  float gain = highlights.is_bright(pixel) ? highlights.gain : 1.0f;
  return {scale(pixel.x, gain), scale(pixel.y, gain), scale(pixel.z, gain)};
}

// Shifts two values into `word` as bytes, each capped at 255, in a single instruction.
__device__ unsigned push_bytes(unsigned word, unsigned high, unsigned low) {
#if __CUDA_ARCH__ >= 720
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
  return word;
#else
  return word << 16 | min(high, 255) << 8 | min(low, 255);
#endif
}

#if PACKED

// An opaque image gets three sums of 21 bits into two words, by putting green into both.
__device__ Words to_words(uint4 pixel, Highlights highlights) {
  uint3 colour = brighten(pixel, highlights);
  return {colour.x + (colour.y << 21), colour.z + (colour.y << 10)};
}

// The first word has red, and the low 11 bits of green. Take those out of the second, and it has
// blue, and the rest of green.
__device__ uint3 unpack(unsigned first, unsigned second) {
  constexpr unsigned FIELD = (1 << 21) - 1;
  unsigned low_green = first >> 21;
  second -= low_green << 10;
  return {first & FIELD, low_green + (second >> 21 << 11), second & FIELD};
}

// Read as a denormal, a total is divided by one multiplication. For a small disc, the factor's excess
// is too little to change a quotient under 256.
__device__ unsigned mean(unsigned total) {
  constexpr float JUST_OVER = (1 + 0x1p-23) / AREA;
  if (AREA >= 1 << 14) return total / AREA;
  return __float_as_uint(__fmul_rd(__uint_as_float(total), JUST_OVER));
}

// The sums of a thread's discs, as they move down their columns. The two threads of a pair trade
// words, so that each has both words of half the columns.
struct Totals {
  static constexpr int HALF = COLUMNS / 2;
  unsigned words[COLUMNS] = {};
  uint3 colours[HALF] = {};

  __device__ void add_and_write(const unsigned (&changes)[COLUMNS], unsigned *output, bool is_wanted) {
#pragma unroll
    for (int c = 0; c < COLUMNS; ++c) words[c] = TOTALS_FIT ? words[c] + changes[c] : changes[c];

    bool is_second = threadIdx.x % 2;
    unsigned pixels[HALF];
#pragma unroll
    for (int c = 0; c < HALF; ++c) {
      unsigned left = words[c], right = words[HALF + c];
      unsigned traded = __shfl_xor_sync(ALL_LANES, is_second ? left : right, 1);
      unsigned first = is_second ? traded : left, second = is_second ? right : traded;
      uint3 &total = colours[c];
      if (TOTALS_FIT) {
        total = unpack(first, second);
      } else {
        // A large disc overflows 21 bits. Its change still fits, once a bias has made it positive.
        constexpr unsigned BIAS = 1 << 20;
        uint3 change = unpack(first + BIAS, second + BIAS + (BIAS << 10));
        total = {total.x + change.x - BIAS, total.y + change.y - BIAS, total.z + change.z - BIAS};
      }
      pixels[c] = push_bytes(push_bytes(0, 255, mean(total.z)), mean(total.y), mean(total.x));
    }

    // A streaming store tells the cache that we will not read the output.
    output += is_second * HALF;
    if (is_wanted && HALF == 1) __stcs(output, pixels[0]);
    if (is_wanted && HALF == 2) __stcs(reinterpret_cast<uint2 *>(output), {pixels[0], pixels[HALF - 1]});
  }
};

#else

// Colour that is weighted by alpha needs a word for each channel. Even so, only the change from one
// row to the next is sure to fit.
__device__ Words to_words(uint4 pixel, Highlights highlights) {
  uint3 colour = brighten(pixel, highlights);
  return {colour.x * pixel.w, colour.y * pixel.w, colour.z * pixel.w, pixel.w};
}

#if TOTALS_FIT
using Total = unsigned;
#else
using Total = long long;
#endif

// Integer division is slow. The quotient is under 4096, so in floats it is off by far less than a
// half. Adding 2^23 rounds it into the low bits, and the remainder tells whether it went up.
__device__ unsigned divide(Total total, unsigned divisor) {
  unsigned nearest = __float_as_uint(__fdividef(total, divisor) + 0x1p23f) & 0xffff;
  return nearest - (int(unsigned(total) - nearest * divisor) < 0);
}

// The sums of one channel of a thread's discs, as they move down their columns.
struct Totals {
  Total totals[COLUMNS] = {};

  __device__ void add_and_write(const unsigned (&changes)[COLUMNS], unsigned *output, bool is_wanted) {
    constexpr int ALPHA = 3;
    int lane = threadIdx.x % WORDS;
    unsigned means[COLUMNS], bytes = 0;
#pragma unroll
    for (int c = 0; c < COLUMNS; ++c) {
      totals[c] += int(changes[c]);
      unsigned weights = __shfl_sync(ALL_LANES, unsigned(totals[c]), ALPHA, WORDS);
      means[c] = divide(totals[c], lane == ALPHA ? AREA : max(weights, 1u));
    }
#pragma unroll
    for (int c = COLUMNS - 1; c > 0; c -= 2) bytes = push_bytes(bytes, means[c], means[c - 1]);

    // Four threads have a channel each of up to four pixels. Two trades give each a whole pixel.
    bytes = __byte_perm(bytes, __shfl_xor_sync(ALL_LANES, bytes, 1), lane & 1 ? 0x3715 : 0x6240);
    bytes = __byte_perm(bytes, __shfl_xor_sync(ALL_LANES, bytes, 2), lane & 2 ? 0x3276 : 0x5410);
    if (is_wanted && lane < COLUMNS) __stcs(output + lane, bytes);
  }
};

#endif
