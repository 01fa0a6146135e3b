// Rises from 0 to 255 along an axis of `length` texels. An axis of one texel stays at 0.
__device__ unsigned gradient(unsigned index, unsigned length) {
  return length > 1 ? 255 * index / (length - 1) : 0;
}

// One texel as a word whose bytes are, from the lowest, blue, green, red and alpha.
__device__ unsigned bgra(unsigned blue, unsigned z, unsigned depth) {
  unsigned green = gradient(z, depth), red = z % 2 * 255, alpha = 255;
  return blue | green << 8 | red << 16 | alpha << 24;
}
