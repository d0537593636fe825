// The native_ and half_ functions. They give up range and a few bits of accuracy, and keep the special values.
#pragma once

#include "estimates.h"
#include "exponential.h"
#include "logarithm.h"
#include "trigonometric.h"

namespace math::approximate {

// A vector unit divides some twenty times slower than it multiplies, so these refine an estimate of 7 bits. With e as
// its error, they sum a series in e. For a zero or an infinity the sum is a NaN, which `lesser` turns into a number,
// and the estimate is then the result.

static float recip(float x) {
  if (!__rvx_has_estimates())
    return 1 / x;
  const float estimate = estimates::reciprocal(x), e = fma(-x, estimate, 1);
  return fma(estimate, lesser(fma(e, fma(e, e, e), e), 1.0f), estimate);
}

static float divide(float x, float y) { return __rvx_has_estimates() ? x * recip(y) : x / y; }

/// 1 / sqrt(1 - e) - 1
static float root_correction(float e) { return e * polynomial(e, 0.5f, 0.375f, 0.3125f); }

static float rsqrt(float x) {
  if (!__rvx_has_estimates())
    return 1 / math::sqrt(x);
  const float estimate = estimates::reciprocal_root(x), e = fma(-(x * estimate), estimate, 1);
  return fma(estimate, lesser(root_correction(e), 1.0f), estimate);
}

static float sqrt(float x) {
  if (!__rvx_has_estimates())
    return math::sqrt(x);
  const float estimate = estimates::reciprocal_root(x), root = x * estimate;
  const float refined = fma(root, root_correction(fma(-root, estimate, 1)), root);
  return select(__builtin_isfpclass(x, __FPCLASS_NEGZERO | __FPCLASS_POSZERO | __FPCLASS_POSINF), x, refined);
}

/// The sine of x - n pi, with the sign that the low bit of `odd` gives it. That remainder is at most a right angle.
static float sine_after(float x, float n, uint odd) {
  const float r = fma(n, -0x1.846988p-47f, fma(n, -0x1.4442dp-23f, fma(n, -0x1.921fb4p+1f, x)));
  return flip_sign(r * fma(r * r, half_turn_sin_tail(r * r), 1), odd << 31);
}

static float sin(float x) {
  const float sum = fma(x, inverse_pi<float>, rounder<float>);
  return sine_after(x, sum - rounder<float>, bits(sum));
}

static float cos(float x) {
  const float sum = fma(x, inverse_pi<float>, 0.5) + rounder<float>;
  return sine_after(x, sum - rounder<float> - 0.5f, bits(sum));
}

static float tan(float x) {
  const Angle<float> angle = reduce_near_angle(x);
  const float near_zero = tangent_near_zero(angle.remainder);
  return select(angle.quadrant & 1, -recip(near_zero), near_zero);
}

/// 2^(x factor). The power of two is made from its bits in one step, so a result below 2^-126.5 is 0. Only that power
/// is limited from above: a larger x leaves a large remainder, and so overflows.
static float power(float x, float factor) {
  constexpr float largest_exponent = exponent_bias<float>, offset = rounder<float> + largest_exponent;
  x = at_least(x, -largest_exponent / factor);
  const float sum = lesser(fma(x, factor, offset), offset + largest_exponent), r = fma(x, factor, offset - sum);
  return fma(exp2_slope(r), r, 1) * as<float>(bits(sum) << fraction_bits<float>);
}

static float exp2(float x) { return power(x, 1); }
static float exp(float x) { return power(x, log2_e<float>); }
static float exp10(float x) { return power(x, 3.32192809488736234787f); }

static float log2(float x) {
  const auto [exponent, f] = log_parts(x);
  return fma(f, short_log2_slope(f), exponent);
}

static float log(float x) { return log2(x) * ln2<float>; }
static float log10(float x) { return log2(x) * log10_2<float>; }

static float powr(float x, float y) { return y == 0 ? 1 : exp2(y * log2(x)); }

} // namespace math::approximate
