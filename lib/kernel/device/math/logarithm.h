// The logarithms and the inverse hyperbolic functions.
#pragma once

#include "coefficients.h"

namespace math {

/// (1 + fraction) * 2^exponent, with 1 + fraction between the square roots of 1/2 and 2.
template <typename T>
struct LogParts {
  T exponent, fraction;
};

template <typename T>
static Signed<T> nearest_log2(T normal) {
  return as<Signed<T>>(bits(normal) - bits(T(0.707106781186547524401))) >> fraction_bits<T>;
}

template <typename T>
static T fraction_around_one(T normal, Signed<T> exponent) {
  return as<T>(bits(normal) - (bits(exponent) << fraction_bits<T>)) - 1;
}

/// The logarithm of zero, infinity, a NaN or a negative number.
template <typename T>
static T special_log(T x) {
  return x == 0 ? -infinity<T> : (x > 0 ? x : not_a_number<T>);
}

/// Where the logarithm is not finite, it is the exponent. The fraction is always finite.
template <typename T>
static LogParts<T> log_parts(T x) {
  T correction = 0;
  if (RARELY(bits(x) - bits(least_normal<T>) >= bits(infinity<T>) - bits(least_normal<T>))) {
    correction = (x > 0) & (x < 1) ? -64 : special_log(x);
    x *= T(0x1p64);
  }
  const Signed<T> exponent = nearest_log2(x);
  return {static_cast<T>(exponent) + correction, fraction_around_one(x, exponent)};
}

/// log(1 + f) - f, for the fraction of LogParts.
inline float log1p_excess(float f) { return f * f * log1p_tail(f); }

// A polynomial in f would need twenty terms.
inline double log1p_excess(double f) {
  const double s = f / (2 + f), z = s * s;
  return s * fma(z + z, atanh_tail(z), -f);
}

template <typename T>
static T log(T x) {
  const auto [exponent, f] = log_parts(x);
  return fma(exponent, ln2<T>, f + log1p_excess(f));
}

template <typename T>
static T log2(T x) {
  const auto [exponent, f] = log_parts(x);
  return fma(f + log1p_excess(f), log2_e<T>, exponent);
}

template <typename T>
static T log10(T x) {
  // Two parts of log10(2) make the result exact for powers of ten. Both are positive, to keep an infinite exponent.
  constexpr T high = by_type<T>(0x1.344p-2f, 0x1.34413509f6p-2);
  constexpr T low = by_type<T>(0x1.3509f8p-18f, 0x1.9fef311f12b36p-42);
  constexpr T log10_e = T(0.434294481903251827651);
  const auto [exponent, f] = log_parts(x);
  return fma(exponent, high, fma(f, log10_e, fma(log1p_excess(f), log10_e, exponent * low)));
}

template <typename T>
static T log1p(T x) {
  const T sum = 1 + x;
  const Signed<T> exponent = nearest_log2(sum);
  // What the sum lost to rounding, on the scale of the fraction. For a large x it is too small to matter.
  const T lost = (x - (sum - 1)) * power_of_two<T>(-lesser(exponent, Signed<T>{64}));
  const T f = fraction_around_one(sum, exponent);
  const T result = fma(static_cast<T>(exponent), ln2<T>, f + (fma(-lost, f, lost) + log1p_excess(f)));
  if (RARELY(!((sum > 0) & (sum < infinity<T>))))
    return special_log(sum);
  return copysign(result, x);
}

/// Above this, asinh x and acosh x are both log(1 + x) + ln 2.
template <typename T>
inline constexpr T far = power_of_two<T>(fraction_bits<T> + 2);

template <typename T>
static T asinh(T x) {
  const T a = fabs(x);
  const T near = a + a * a / (1 + sqrt(fma(a, a, 1)));
  return copysign(log1p(a > far<T> ? a : near) + (a > far<T> ? ln2<T> : 0), x);
}

template <typename T>
static T acosh(T x) {
  const T t = x - 1;
  const T near = t < 0 ? not_a_number<T> : t + sqrt(fma(t, t, t + t));
  return log1p(x > far<T> ? x : near) + (x > far<T> ? ln2<T> : 0);
}

template <typename T>
static T atanh(T x) {
  const T a = fabs(x);
  return copysign(T(0.5) * log1p((a + a) / (1 - a)), x);
}

} // namespace math
