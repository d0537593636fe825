// Powers and roots.
#pragma once

#include "exponential.h"
#include "logarithm.h"

namespace math {

/// log x to about eight more bits than T has, for a finite x above 0. It is 2 atanh s with s = f / (2 + f).
template <typename T>
static Extended<T> log_extended(T x) {
  const auto [exponent, f] = log_parts(x);
  const T inverse = 1 / (2 + f), s = f * inverse, z = s * s, cube = s * z;
  const T s_low = fma(-s, f, fma(s, -2, f)) * inverse;

  constexpr T two_thirds = T(2) / 3, two_thirds_low = by_type<T>(-0x1.555556p-26f, 0x1.5555555555555p-55);
  const T series = fma(cube, two_thirds, s + s);
  T low = fma(cube, two_thirds, s + s - series);
  low = fma(cube, fma(z + z, atanh_second_tail(z), two_thirds_low), low);
  low = fma(s_low + s_low, 1 + z, low);
  if constexpr (sizeof(T) == sizeof(double))
    low = fma(fma(s, fma(s, s, -z), fma(s, z, -cube)), two_thirds, low);

  constexpr T ln2_high = by_type<T>(0x1.62e4p-1f, 0x1.62e42fefa4p-1);
  constexpr T ln2_low = by_type<T>(0x1.7f7d1cp-20f, -0x1.8432a1b0e2634p-43);
  const T high = fma(exponent, ln2_high, series);
  low = fma(exponent, ln2_low, low + (fma(exponent, ln2_high, -high) + series));
  const T sum = high + low;
  return {sum, low - (sum - high)};
}

template <typename T>
static Extended<T> multiply(Extended<T> x, T y) {
  const T product = y * x.high;
  return {product, fma(y, x.low, fma(y, x.high, -product))};
}

template <typename T>
static Extended<T> multiply(Extended<T> x, Extended<T> y) {
  const Extended<T> product = multiply(x, y.high);
  return {product.high, fma(y.low, x.high, product.low)};
}

/// a^y, for a finite a above 0 and a finite y, which may be Extended.
template <typename T>
static T ordinary_power(T a, auto y) {
  return exp_extended(multiply(log_extended(a), y));
}

template <typename T>
static bool is_ordinary(T x, T y) {
  return (x > 0) & (x < infinity<T>)&is_finite(y);
}

/// Corrects `ordinary`, the result of ordinary_power(a, y), for zeros, infinities and NaNs.
template <typename T>
static T any_power(T ordinary, T a, T y) {
  const T limit = (a < 1) == (y < 0) ? infinity<T> : 0;
  const T result = is_ordinary(a, y) ? ordinary : limit;
  return is_nan(a) | is_nan(y) ? not_a_number<T> : result;
}

template <typename T>
static T pow(T x, T y) {
  // Programs write pow(x, 2) often, and then only this line is left of the function.
  if (y == 2)
    return x * x;
  const T a = fabs(x);
  T result = ordinary_power(a, y);
  if (RARELY(!is_ordinary(x, y))) {
    const bool whole = rint(y) == y, odd = whole & (rint(y / 2) != y / 2);
    result = (a == 1) & !is_nan(y) ? 1 : any_power(result, a, y);
    result = odd ? copysign(result, x) : result;
    result = (x < 0) & is_finite(x) & !whole ? not_a_number<T> : result;
    result = (y == 0) | (x == 1) ? 1 : result;
  }
  return result;
}

template <typename T>
static T powr(T x, T y) {
  T result = ordinary_power(x, y);
  if (RARELY(!is_ordinary(x, y)))
    result = (x < 0) | (x == 1) | (y == 0) ? not_a_number<T> : any_power(result, x, y);
  return result;
}

template <typename T>
static Extended<T> extended(int n) {
  const T coarse = static_cast<T>(n & ~0xFF), fine = static_cast<T>(n & 0xFF), sum = coarse + fine;
  return {sum, fine - (sum - coarse)};
}

template <typename T>
static T pown(T x, int n) {
  if (n == 2)
    return x * x;
  const T a = fabs(x);
  const Extended<T> y = extended<T>(n);
  T result = ordinary_power(a, y);
  if (RARELY(!is_ordinary(a, y.high)))
    result = n == 0 ? 1 : any_power(result, a, y.high);
  return n & 1 ? copysign(result, x) : result;
}

template <typename T>
static T rootn(T x, int n) {
  const T a = fabs(x), divisor = static_cast<T>(n), y = 1 / divisor;
  T result = ordinary_power(a, Extended<T>{y, fma(-y, divisor, 1) * y});
  if (RARELY(!is_ordinary(x, y)))
    result = (n == 0) | ((x < 0) & !(n & 1)) ? not_a_number<T> : any_power(result, a, y);
  return n & 1 ? copysign(result, x) : result;
}

template <typename T>
static T rsqrt(T x) {
  return 1 / sqrt(x);
}

template <typename T>
static T cbrt(T x) {
  const bool tiny = fabs(x) < T(0x1p-48);
  const T a = fabs(x) * (tiny ? T(0x1p72) : 1);
  // A third of the bits is about a third of the logarithm, which gives a^(-1/3) within 4%.
  constexpr int dropped = element_bits<T> - 32;
  constexpr uint guess = sizeof(T) == sizeof(float) ? 0x54A21D2A : 0x553EE900;
  T y = as<T>(static_cast<Unsigned<T>>(guess - static_cast<uint>(bits(a) >> dropped) / 3) << dropped);
  for (unsigned round = 0; round < sizeof(T) / sizeof(float); ++round) {
    const T error = fma(-(a * y * y), y, 1);
    y = fma(y * error, polynomial(error, T(1) / 3, T(2) / 9, T(14) / 81), y);
  }
  const T rough = a * y * y;
  const T root = fma(fma(rough * rough, rough, -a), y * y * (T(-1) / 3), rough) * (tiny ? T(0x1p-24) : 1);
  return (x != 0) & is_finite(x) ? copysign(root, x) : x;
}

/// A power of two that brings `largest` near 1, so that sums of squares neither overflow nor lose bits.
template <typename T>
static T normalizing_factor(T largest) {
  constexpr T most = power_of_two<T>(exponent_bias<T> - 1);
  return as<T>(2 * bits(T(1)) - (bits(clamped(largest, least_normal<T>, most)) & ~fraction_mask<T>));
}

template <typename T>
static T invert_power_of_two(T power) {
  return as<T>(2 * bits(T(1)) - bits(power));
}

template <typename T>
static T hypot(T x, T y) {
  const T largest = greater(fabs(x), fabs(y)), factor = normalizing_factor(largest);
  x *= factor;
  y *= factor;
  const T result = sqrt(fma(x, x, y * y)) * invert_power_of_two(factor);
  return largest == infinity<T> ? largest : result;
}

} // namespace math
