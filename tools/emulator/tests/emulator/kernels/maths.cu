// The maths library. Each thread's result is one function of its own arguments, near or far from 0.
using u64 = unsigned long long;

template <class T> __device__ T argument(unsigned salt) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, bits = (i + 1) * salt;
  return T(int(bits) >> 8) * T(1 << i % 4 * 5) / (1 << 23);
}

#define FUNCTION(name, T, bits, ...)                                         \
  extern "C" __global__ void name(u64 *results) {                            \
    [[maybe_unused]] T x = argument<T>(0x9e3779b9), y = argument<T>(0x2c1b3c6d); \
    results[blockIdx.x * blockDim.x + threadIdx.x] = bits(T(__VA_ARGS__));   \
  }
#define BOTH(name, ...)                                                  \
  FUNCTION(f32_##name, float, __float_as_uint, name##f(__VA_ARGS__)) \
  FUNCTION(f64_##name, double, __double_as_longlong, name(__VA_ARGS__))

BOTH(sin, x) BOTH(cos, x * 1e6f) BOTH(tan, x) BOTH(asin, x) BOTH(acos, x) BOTH(atan, x) BOTH(atan2, x, y)
BOTH(sinpi, x) BOTH(sinh, x) BOTH(cosh, x) BOTH(tanh, x) BOTH(asinh, x) BOTH(acosh, x) BOTH(atanh, x)
BOTH(exp, x) BOTH(exp2, x) BOTH(exp10, x) BOTH(expm1, x) BOTH(log, x) BOTH(log2, x) BOTH(log10, x)
BOTH(log1p, x) BOTH(pow, x, y) BOTH(cbrt, x) BOTH(rsqrt, x) BOTH(hypot, x, y) BOTH(norm3d, x, y, x)
BOTH(erf, x) BOTH(erfc, x) BOTH(erfinv, x) BOTH(normcdf, x) BOTH(tgamma, x) BOTH(lgamma, x) BOTH(j0, x)
BOTH(fmod, x * 1000, y) BOTH(remainder, x, y) BOTH(round, x) BOTH(llrint, x) BOTH(ldexp, x, int(y))
BOTH(logb, x) BOTH(nextafter, x, y) BOTH(fdim, x, y)
