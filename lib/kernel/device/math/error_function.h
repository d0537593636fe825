#pragma once

#include "exponential.h"

namespace math {

template <typename T>
static T erfc(T x) {
  const T a = at_most(fabs(x), T(28)), square = a * a;
  const T inverse = 1 / (a + 3);
  const T scaled = scaled_erfc((a - 3) * inverse) * inverse;
  const T tail = select(a < negligible<T>, T(1), scaled * exp_extended<T>({-square, fma(-a, a, square)}));
  return x < 0 ? 2 - tail : tail;
}

inline float erf(float x) {
  const float a = fabs(x), z = x * x;
  const float value = a * (erf_numerator(z) / erf_denominator(z));
  return copysign((a > 3.7f) | (value > 1) ? 1 : value, x);
}

inline double erf(double x) {
  if (fabs(x) < 1)
    return x * erf_ratio(x * x);
  return copysign(1 - erfc(fabs(x)), x);
}

} // namespace math
