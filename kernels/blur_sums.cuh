// From pixels to numbers that can be added up, and from totals back to pixels.

using Sum = unsigned long long;

// floor(channel * gain + 0.5), rounded as in f32, with no slow conversions to float and back.
// The bits of a small integer n are also the denormal float n * 2^-149. Scaling by powers of two
// changes no rounding, so scale up, do the arithmetic, and scale down again, rounding down.
__device__ unsigned scale(unsigned channel, float gain) {
  float product = __fmul_rn(__uint_as_float(channel), gain * 0x1p100f);
  return __float_as_uint(__fmul_rd(__fadd_rn(product, 0x1p-50f), 0x1p-100f));
}

#if PACKED

// An opaque image takes one pass, with red, green and blue in fields of 21 bits.
struct PackedSums {
  unsigned *output;
  Highlights highlights;
  Sum previous = 0;
  uint3 totals = {0, 0, 0};

  __device__ Sum from(uint4 pixel) const {
    float gain = highlights.is_bright(pixel) ? highlights.gain : 1.0f;
    unsigned red = scale(pixel.x, gain), green = scale(pixel.y, gain), blue = scale(pixel.z, gain);
    return (Sum(blue << 10) << 32 | red) + Sum(green) * (1 << 21);
  }

  __device__ void finish(Sum total, bool is_wanted) {
    if (FIELDS_OVERFLOW) {
      // A large disc overflows the fields. But one step down changes the sum by only a row's worth,
      // so the change still fits, once a bias has made it positive. Add up the changes instead.
      constexpr unsigned BIAS = 1 << 20;
      uint3 change = unpack(total - previous + BIAS * (1 | 1ull << 21 | 1ull << 42));
      totals = {totals.x + change.x - BIAS, totals.y + change.y - BIAS, totals.z + change.z - BIAS};
      previous = total;
    } else {
      totals = unpack(total);
    }
    unsigned pixel = push_bytes(push_bytes(0, 255, mean(totals.z)), mean(totals.y), mean(totals.x));
    if (is_wanted) __stcs(output, pixel);
  }

  __device__ void move(long long pixels) { output += pixels; }

  __device__ static uint3 unpack(Sum sum) {
    constexpr unsigned FIELD = (1 << 21) - 1;
    return {unsigned(sum) & FIELD, unsigned(sum >> 21) & FIELD, unsigned(sum >> 42)};
  }

  // For a small disc, one multiplication gives the exact quotient wherever that is under 256.
  __device__ static unsigned mean(unsigned total) {
    return AREA > 1 && AREA < 4096 ? __umulhi(total, 0xffffffff / AREA + 1) : total / AREA;
  }

  // Shifts two values into `word` as bytes, each capped at 255, in a single instruction.
  __device__ static unsigned push_bytes(unsigned word, unsigned high, unsigned low) {
#if __CUDA_ARCH__ >= 720
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(high), "r"(low));
    return word;
#else
    return word << 16 | min(high, 255) << 8 | min(low, 255);
#endif
  }
};

#else

constexpr int ALPHA = 3;

// Sums that are weighted by alpha need all 64 bits, so each channel takes a pass. Alpha goes first,
// since the others divide by its sum.
struct ChannelSums {
  unsigned *output;
  unsigned *alpha_sum;
  Highlights highlights;
  int channel;

  __device__ Sum from(uint4 pixel) const {
    unsigned value = channel == 0 ? pixel.x : channel == 1 ? pixel.y : pixel.z;
    float gain = highlights.is_bright(pixel) ? highlights.gain : 1.0f;
    return channel == ALPHA ? pixel.w : pixel.w * scale(value, gain);
  }

  __device__ void finish(Sum total, bool is_wanted) const {
    if (is_wanted) write(total, channel, reinterpret_cast<unsigned char *>(output), alpha_sum);
  }

  __device__ void move(long long pixels) { output += pixels, alpha_sum += pixels; }

  // A 64-bit division is long, and one copy of it keeps the compile short.
  __device__ __noinline__ static void write(Sum total, int channel, unsigned char *pixel,
                                            unsigned *alpha_sum) {
    if (channel == ALPHA) *alpha_sum = total;
    unsigned divisor = channel == ALPHA ? AREA : *alpha_sum;
    pixel[channel] = divisor ? min(total / divisor, 255ull) : 0;
  }
};

#endif
