// Rises from 0 to 255 along an axis of `length` texels. An axis of one texel stays at 0.
__device__ unsigned gradient(unsigned index, unsigned length) {
  return length > 1 ? 255 * index / (length - 1) : 0;
}

// One texel, whose bytes are blue, green, red and alpha.
__device__ uchar4 bgra(unsigned blue, unsigned z, unsigned depth) {
  unsigned green = gradient(z, depth), red = z % 2 * 255, alpha = 255;
  return make_uchar4(blue, green, red, alpha);
}
