// The scalar math built-ins. Half precision is computed in single, and rounded once more.
#include "math/approximate.h"
#include "math/math.h"
#include "overloads.h"

extern "C" {
__attribute__((const)) float __rvx_tgammaf(float), __rvx_lgammaf(float);
__attribute__((const)) double __rvx_tgamma(double), __rvx_lgamma(double);
}

namespace math {

static float tgamma(float x) { return __rvx_tgammaf(x); }
static float lgamma(float x) { return __rvx_lgammaf(x); }
static double tgamma(double x) { return __rvx_tgamma(x); }
static double lgamma(double x) { return __rvx_lgamma(x); }

template <typename T>
static int sign_of_gamma(T x) {
  const T whole = floor(x);
  if (x <= 0 && whole == x)
    return 0;
  return x < 0 && floor(whole / 2) != whole / 2 ? -1 : 1;
}

template <typename T>
static T fractional_part(T x) {
  return copysign(fabs(x) == infinity<T> ? 0 : x - trunc(x), x);
}

template <typename T>
static T above_floor(T x) {
  using W = Working<T>;
  const W wide = x, below_one = 1 - power_of_two<W>(-fraction_bits<T> - 1);
  return (wide == 0) | (fabs(wide) == infinity<W>) ? copysign(W(0), wide) : at_most(wide - floor(wide), below_one);
}

} // namespace math

#define UNARY(T, N, name)                                                                                              \
  T name(T x) { return math::name(Working<T>{x}); }
#define BINARY(T, N, name)                                                                                             \
  T name(T x, T y) { return math::name<Working<T>>(x, y); }
#define WITH_INTEGER(T, N, name)                                                                                       \
  T name(T x, int n) { return math::name<Working<T>>(x, n); }
#define DEFINE_UNARY(name) REAL_TYPES(SCALAR, UNARY, name)
#define DEFINE_BINARY(name) REAL_TYPES(SCALAR, BINARY, name)
#define DEFINE_WITH_INTEGER(name) REAL_TYPES(SCALAR, WITH_INTEGER, name)
UNARY_MATH(DEFINE_UNARY)
DEFINE_UNARY(tgamma)
DEFINE_UNARY(lgamma)
BINARY_MATH(DEFINE_BINARY)
MATH_WITH_INTEGER(DEFINE_WITH_INTEGER)

#define WITH_OUTPUT(SPACE, T)                                                                                          \
  T fract(T x, SPACE T *whole) {                                                                                       \
    *whole = math::floor(Working<T>{x});                                                                               \
    return math::above_floor(x);                                                                                       \
  }                                                                                                                    \
  T modf(T x, SPACE T *whole) {                                                                                        \
    *whole = math::trunc(Working<T>{x});                                                                               \
    return math::fractional_part(Working<T>{x});                                                                       \
  }                                                                                                                    \
  T sincos(T x, SPACE T *cosine) {                                                                                     \
    const auto angle = math::reduce_angle(Working<T>{x});                                                              \
    *cosine = math::cosine(angle);                                                                                     \
    return math::sine(angle);                                                                                          \
  }                                                                                                                    \
  T frexp(T x, SPACE int *exponent) {                                                                                  \
    const auto parts = math::frexp(Working<T>{x});                                                                     \
    *exponent = parts.integer;                                                                                         \
    return parts.value;                                                                                                \
  }                                                                                                                    \
  T lgamma_r(T x, SPACE int *sign) {                                                                                   \
    *sign = math::sign_of_gamma(Working<T>{x});                                                                        \
    return lgamma(x);                                                                                                  \
  }                                                                                                                    \
  T remquo(T x, T y, SPACE int *quotient) {                                                                            \
    const auto parts = math::remquo<Working<T>>(x, y);                                                                 \
    *quotient = parts.integer;                                                                                         \
    return parts.value;                                                                                                \
  }
#define OTHERS(T, N)                                                                                                   \
  T nextafter(T x, T y) { return math::nextafter(x, y); }                                                              \
  int ilogb(T x) { return math::ilogb(Working<T>{x}); }                                                                \
  WRITABLE_SPACES(WITH_OUTPUT, T)
REAL_TYPES(SCALAR, OTHERS)

/// Rounding the single-precision sum to odd keeps the second rounding, to half, from going the wrong way.
half fma(half x, half y, half z) {
  const float product = float{x} * float{y}, addend = z, sum = product + addend;
  const float addend_part = sum - product, lost = (product - (sum - addend_part)) + (addend - addend_part);
  const uint toward_zero = math::bits(sum) - (math::has_sign(lost) != math::has_sign(sum));
  return math::fabs(lost) > 0 ? as<float>(toward_zero | 1) : sum;
}

#define APPROXIMATE_FORMS(name)                                                                                        \
  float native_##name(float x) { return math::approximate::name(x); }                                                  \
  float half_##name(float x) { return math::approximate::name(x); }
UNARY_APPROXIMATE_MATH(APPROXIMATE_FORMS)

float native_divide(float x, float y) { return math::approximate::divide(x, y); }
float half_divide(float x, float y) { return math::approximate::divide(x, y); }
float native_powr(float x, float y) { return math::approximate::powr(x, y); }
/// OpenCL asks it for all the special values of powr.
float half_powr(float x, float y) { return math::powr(x, y); }
