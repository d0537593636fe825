// The exponential and hyperbolic functions.
#pragma once

#include "coefficients.h"

namespace math {

/// An integer n, as a number and as n + 2 * exponent_bias in the low bits of a word.
template <typename T>
struct Exponent {
  T value;
  Unsigned<T> word;
};

template <typename T>
static Exponent<T> nearest_exponent(T x, T factor) {
  constexpr T offset = rounder<T> + 2 * exponent_bias<T>;
  const T sum = fma(x, factor, offset);
  return {sum - offset, bits(sum)};
}

/// x * 2^n in two steps, so that n may reach twice the range of exponents, and a subnormal result rounds once.
template <typename T>
static T scale(T x, Unsigned<T> exponent_word) {
  const Unsigned<T> first = exponent_word >> 1;
  return x * as<T>(first << fraction_bits<T>) * as<T>((exponent_word - first) << fraction_bits<T>);
}

/// 2^(n + change), where that is a normal number.
template <typename T>
static T power_of_two(Exponent<T> n, int change) {
  return as<T>((n.word + (change - exponent_bias<T>)) << fraction_bits<T>);
}

/// Beyond this, both ways, 2^x is 0 or infinite.
template <typename T>
inline constexpr T exp2_reach = exponent_bias<T> + fraction_bits<T> + 4;

template <typename T>
static T subtract_ln2(T x, T times) {
  return fma(times, by_type<T>(0x1.05c61p-29f, -0x1.abc9e3b39803fp-56), fma(times, -ln2<T>, x));
}

// In these only the exponent is limited from above: a larger x leaves a huge remainder, and so overflows.

template <typename T>
static T exp(T x) {
  constexpr T reach = exp2_reach<T> * ln2<T>;
  x = at_least(x, -reach);
  const auto n = nearest_exponent(lesser(x, reach), log2_e<T>);
  const T r = subtract_ln2(x, n.value);
  return scale(fma(exp_slope(r), r, 1), n.word);
}

template <typename T>
static T exp2(T x) {
  x = at_least(x, -exp2_reach<T>);
  const auto n = nearest_exponent(lesser(x, exp2_reach<T>), T(1));
  const T r = x - n.value;
  return scale(fma(exp2_slope(r), r, 1), n.word);
}

template <typename T>
static T exp10(T x) {
  constexpr T reach = exp2_reach<T> * log10_2<T>;
  x = at_least(x, -reach);
  const auto n = nearest_exponent(lesser(x, reach), T(3.32192809488736234787));
  const T r = fma(n.value, by_type<T>(0x1.ec10cp-27f, 0x1.9dc1da994fd21p-59), fma(n.value, -log10_2<T>, x));
  return scale(fma(exp10_slope(r), r, 1), n.word);
}

/// e^(high + low). `low` may be anything where the result is 0 or infinite.
template <typename T>
static T exp_extended(Extended<T> x) {
  constexpr T reach = exp2_reach<T> * ln2<T>;
  const T high = clamped(x.high, -reach, reach);
  const auto n = nearest_exponent(high, log2_e<T>);
  const T r = subtract_ln2(high, n.value) + (high == x.high ? x.low : 0);
  return scale(fma(fma(expm1_tail(r), r, 1), r, 1), n.word);
}

/// (e^x - 1) * 2^change, where 2^change * e^x is about a normal number.
template <typename T>
static T scaled_expm1(T x, int change) {
  const auto n = nearest_exponent(x, log2_e<T>);
  const T r = subtract_ln2(x, n.value);
  const T power = power_of_two(n, change);
  return fma(fma(r * r, expm1_tail(r), r), power, power - power_of_two<T>(change));
}

template <typename T>
static T expm1(T x) {
  const T result = 2 * scaled_expm1(clamped(x, T(-40), by_type<T>(88.9, 709.9)), -1);
  return fabs(x) > negligible<T> ? result : x;
}

template <typename T>
static T tanh(T x) {
  const T t = scaled_expm1(2 * at_most(fabs(x), T(20)), 0);
  return copysign(t / (t + 2), x);
}

/// With |x| = n ln 2 + r, both functions are sums of cosh r and sinh r, weighted by 2^n + 2^-n and 2^n - 2^-n.
template <bool odd, typename T>
static T hyperbolic(T x) {
  const T a = at_most(fabs(x), by_type<T>(89.5, 710.6));
  const auto n = nearest_exponent(a, log2_e<T>);
  const T r = subtract_ln2(a, n.value), z = r * r;
  const T up = power_of_two(n, -2);
  const T down = as<T>(2 * bits(T(0.25)) - lesser(bits(up), bits(T(0x1p60))));
  const T of_cosh = odd ? up - down : up + down, of_sinh = odd ? up + down : up - down;
  return 2 * (of_cosh + fma(of_cosh * z, cosh_tail(z), of_sinh * fma(r * z, sinh_tail(z), r)));
}

template <typename T>
static T sinh(T x) {
  return select(fabs(x) < negligible<T>, x, copysign(hyperbolic<true>(x), x));
}

template <typename T>
static T cosh(T x) {
  return hyperbolic<false>(x);
}

} // namespace math
