// Functions that take numbers apart, and whose results are exact or rounded once.
#pragma once

#include "exponential.h"

namespace math {

/// A result and the integer that goes with it.
template <typename T>
struct WithInteger {
  T value;
  int integer;
};

template <typename T>
static WithInteger<T> frexp(T x) {
  const bool subnormal = fabs(x) < least_normal<T>, ordinary = (x != 0) & is_finite(x);
  const T normal = x * (subnormal ? T(0x1p64) : 1);
  const int exponent = static_cast<int>(bits(fabs(normal)) >> fraction_bits<T>) - (exponent_bias<T> - 1);
  const T fraction = as<T>((bits(normal) & ~bits(infinity<T>)) | bits(T(0.5)));
  return {ordinary ? fraction : x, ordinary ? exponent - (subnormal ? 64 : 0) : 0};
}

template <typename T>
static T ldexp(T x, int change) {
  constexpr int reach = static_cast<int>(exp2_reach<T>);
  const auto [fraction, exponent] = frexp(x);
  const int total = clamped(exponent + clamped(change, -2 * reach, 2 * reach), -reach, reach);
  return scale(fraction, static_cast<Unsigned<T>>(total + 2 * exponent_bias<T>));
}

template <typename T>
static int ilogb(T x) {
  const int exponent = frexp(x).integer - 1;
  return x == 0 ? lowest<int> : (is_finite(x) ? exponent : highest<int>);
}

template <typename T>
static T logb(T x) {
  const T exponent = static_cast<T>(frexp(x).integer - 1);
  return select(x == 0, -infinity<T>, select(is_finite(x), exponent, fabs(x)));
}

/// T may be half too.
template <typename T>
static T nextafter(T x, T y) {
  const Unsigned<T> step = (x < y) == (x > 0) ? 1 : -1;
  const T next = x == 0 ? copysign(as<T>(Unsigned<T>{1}), y) : as<T>(static_cast<Unsigned<T>>(bits(x) + step));
  return is_nan(x) | is_nan(y) ? not_a_number<T> : (x == y ? y : next);
}

template <typename T>
static T fdim(T x, T y) {
  return x <= y ? 0 : x - y;
}

template <typename T>
static T maxmag(T x, T y) {
  return select(fabs(x) > fabs(y), x, select(fabs(y) > fabs(x), y, greater(x, y)));
}

template <typename T>
static T minmag(T x, T y) {
  return select(fabs(x) < fabs(y), x, select(fabs(y) < fabs(x), y, lesser(x, y)));
}

/// The bits of the quotient that remquo gives.
inline constexpr int quotient_bits = 7;

/// x modulo y by long division, for finite x >= y > 0.
template <typename T>
SLOW_PATH static T long_remainder(T x, T y) {
  constexpr int precision = fraction_bits<T> + 1;
  const auto dividend = frexp(x), divisor = frexp(y);
  const auto modulus = static_cast<ulong>(divisor.value * power_of_two<T>(precision));
  ulong rest = static_cast<ulong>(dividend.value * power_of_two<T>(precision)) % modulus;
  for (int places = dividend.integer - divisor.integer; places > 0; places -= 64 - precision)
    rest = (rest << lesser(places, 64 - precision)) % modulus;
  return ldexp(static_cast<T>(rest), divisor.integer - precision);
}

/// |x| modulo |y|, and the low bits of the quotient.
template <typename T>
static WithInteger<T> divide(T x, T y) {
  x = fabs(x);
  y = fabs(y);
  if (RARELY((x > y * T(0x1p20)) & is_finite(x) & (y != 0)))
    x = long_remainder(x, y * (1 << quotient_bits));
  // Rounding may have made this one too large, but not too small. Either way the product's difference is exact.
  const T quotient = trunc(x / y), rest = x < y ? x : fma(-quotient, y, x);
  const int whole = static_cast<int>(lesser(quotient, T(0x1p21)));
  const bool defined = is_finite(x) & (y > 0);
  return {defined ? (rest < 0 ? rest + y : rest) : not_a_number<T>, defined & (x >= y) ? whole - (rest < 0) : 0};
}

template <typename T>
static T fmod(T x, T y) {
  return copysign(divide(x, y).value, x);
}

template <typename T>
static WithInteger<T> remquo(T x, T y) {
  const auto [rest, quotient] = divide(x, y);
  const bool up = (rest + rest > fabs(y)) | ((rest + rest == fabs(y)) & (quotient & 1) & is_finite(y));
  const int low_bits = (quotient + up) & ((1 << quotient_bits) - 1);
  return {flip_sign(up ? rest - fabs(y) : rest, bits(x)), has_sign(x) == has_sign(y) ? low_bits : -low_bits};
}

template <typename T>
static T remainder(T x, T y) {
  return remquo(x, y).value;
}

} // namespace math
