// What the math functions are made of. T is float or double throughout.
//
// The functions are written for a compiler that runs work-items in vector lanes: no tables, few divisions, selects in
// place of branches, and a branch only around work that is rarely needed. Single precision never uses doubles.
#pragma once

#include "../types.h"

#define RARELY(condition) __builtin_expect(static_cast<bool>(condition), false)
/// A function that is called once for each lane that needs it, and is not inlined.
#define SLOW_PATH __attribute__((noinline, const))
/// A function in the namespace `deferred`. The compiler inlines it late: see lib/compiler/workgroup/deferred_calls.cpp.
#define DEFERRED __attribute__((noinline))

namespace math {

template <typename T>
constexpr T by_type(auto for_float, auto for_double) {
  return sizeof(T) == sizeof(float) ? static_cast<T>(for_float) : static_cast<T>(for_double);
}

template <typename T>
inline constexpr int fraction_bits = element_bits<T> == 16 ? 10 : (element_bits<T> == 32 ? 23 : 52);
template <typename T>
inline constexpr int exponent_bias = (1 << (element_bits<T> - fraction_bits<T> - 2)) - 1;
template <typename T>
inline constexpr Unsigned<Element<T>> sign_mask = Unsigned<Element<T>>{1} << (element_bits<T> - 1);
template <typename T>
inline constexpr Unsigned<T> fraction_mask = (Unsigned<T>{1} << fraction_bits<T>)-1;

/// For exponents of normal numbers.
template <typename T>
static constexpr T power_of_two(Signed<T> exponent) {
  return __builtin_bit_cast(T, static_cast<Unsigned<T>>(exponent + exponent_bias<T>) << fraction_bits<T>);
}

template <typename T>
inline constexpr T infinity = static_cast<T>(__builtin_inff());
template <typename T>
inline constexpr T not_a_number = static_cast<T>(__builtin_nanf(""));
template <typename T>
inline constexpr T least_normal = power_of_two<T>(1 - exponent_bias<T>);
/// Below this, x * x is lost when it is added to 1.
template <typename T>
inline constexpr T negligible = power_of_two<T>(-fraction_bits<T> - 2);
/// Adding this rounds a small number to an integer, which the sum's low bits then hold.
template <typename T>
inline constexpr T rounder = T(1.5) * power_of_two<T>(fraction_bits<T>);
template <typename T>
inline constexpr T pi = T(3.14159265358979323846);
template <typename T>
inline constexpr T inverse_pi = T(0.318309886183790671538);
template <typename T>
inline constexpr T ln2 = T(0.693147180559945309417);
template <typename T>
inline constexpr T log2_e = T(1.44269504088896340736);
template <typename T>
inline constexpr T log10_2 = T(0.301029995663981195214);

/// The unevaluated sum of a number and a much smaller one.
template <typename T>
struct Extended {
  T high, low;
};

template <typename T>
static Unsigned<T> bits(T x) {
  return as<Unsigned<T>>(x);
}

template <typename T>
static T fma(T a, Element<T> b, Element<T> c) {
  return __builtin_elementwise_fma(a, b, c);
}

#define FROM_INTRINSIC(name, builtin)                                                                                  \
  template <typename T>                                                                                                \
  static T name(T x) {                                                                                                 \
    return __builtin_elementwise_##builtin(x);                                                                         \
  }
FROM_INTRINSIC(fabs, abs)
FROM_INTRINSIC(sqrt, sqrt)
FROM_INTRINSIC(floor, floor)
FROM_INTRINSIC(ceil, ceil)
FROM_INTRINSIC(trunc, trunc)
FROM_INTRINSIC(rint, rint)
FROM_INTRINSIC(round, round)
#undef FROM_INTRINSIC

template <typename T>
static T copysign(T magnitude, T sign) {
  return __builtin_elementwise_copysign(magnitude, sign);
}

/// Negates x if the top bit of `sign` is set.
template <typename T>
static T flip_sign(T x, Unsigned<T> sign) {
  return as<T>(bits(x) ^ (sign & sign_mask<T>));
}

template <typename T>
static bool is_nan(T x) {
  return __builtin_isnan(x);
}

template <typename T>
static bool is_finite(T x) {
  return fabs(x) < infinity<T>;
}

template <typename T>
static bool has_sign(T x) {
  return as<Signed<T>>(x) < 0;
}

/// Unlike the ?: operator this computes both values, so it never becomes a branch.
template <typename T>
static T select(bool condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

/// Unlike `lesser` and `greater`, these keep a NaN.
template <typename T>
static T at_most(T x, T limit) {
  return x > limit ? limit : x;
}

template <typename T>
static T at_least(T x, T limit) {
  return x < limit ? limit : x;
}

/// The coefficients start with the constant term.
template <typename T, typename... Rest>
static T polynomial(T x, T first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0)
    return first;
  else
    return fma(polynomial(x, rest...), x, first);
}

} // namespace math
