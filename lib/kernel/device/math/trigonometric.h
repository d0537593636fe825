// Sine, cosine and tangent. A kernel that asks for the sine and cosine of one angle shares nearly all of the work.
#pragma once

#include "coefficients.h"

namespace math {

/// quadrant * pi / 2 + remainder. Only the low two bits of the quadrant count.
template <typename T>
struct Angle {
  T remainder;
  Unsigned<T> quadrant;
};

/// For |x| up to near_angle_limit. The parts of pi / 2 are all positive, which keeps the sign of a zero.
template <typename T>
static Angle<T> reduce_near_angle(T x) {
  const T sum = fma(x, 2 * inverse_pi<T>, rounder<T>), n = sum - rounder<T>;
  T remainder = fma(n, -by_type<T>(0x1.921fb4p+0f, 0x1.921fb54442d18p+0), x);
  remainder = fma(n, -by_type<T>(0x1.4442dp-24f, 0x1.1a62633145c06p-54), remainder);
  return {fma(n, -by_type<T>(0x1.846988p-48f, 0x1.c1cd129024e08p-107), remainder), bits(sum)};
}

template <typename T>
inline constexpr T near_angle_limit = by_type<T>(0x1p17, 0x1p40);

using Wide = unsigned _BitInt(128);

/// x * 2 / pi modulo 4, with 126 bits after the point, by Payne and Hanek's method. For |x| above near_angle_limit.
template <typename T>
static Wide quarter_turns(T x) {
  constexpr int spare = 63 - fraction_bits<T>;
  const ulong significand = (ulong{bits(x)} << spare | 1UL << 63) >> 11;
  const int exponent = static_cast<int>(bits(fabs(x)) >> fraction_bits<T>) - exponent_bias<T> - 52;
  // Earlier bits of 2 / pi contribute only whole turns.
  const unsigned first = exponent + 62;
  const auto window = [first](unsigned word) {
    const CONSTANT ulong *words = two_over_pi + first / 64 + word;
    return static_cast<ulong>((Wide{words[0]} << 64 | words[1]) << first % 64 >> 64);
  };
  const Wide turns =
      (Wide{window(0) * significand} << 64) + Wide{window(1)} * significand + (Wide{window(2)} * significand >> 64);
  return has_sign(x) ? -turns : turns;
}

template <typename T>
SLOW_PATH static Unsigned<T> far_quadrant(T x) {
  return static_cast<Unsigned<T>>((quarter_turns(x) + (Wide{1} << 125)) >> 126);
}

template <typename T>
SLOW_PATH static T far_remainder(T x) {
  if (!is_finite(x))
    return not_a_number<T>;
  const Wide fraction = quarter_turns(x) << 2;
  const bool negative = fraction >> 127;
  const Wide magnitude = negative ? -fraction : fraction;
  const int zeros = __builtin_clzl(static_cast<ulong>(magnitude >> 64) | 1);
  constexpr ulong half_pi = 0xC90FDAA22168C235;
  const auto product = static_cast<ulong>((magnitude << zeros >> 64) * half_pi >> 64);
  const T remainder = static_cast<T>(product) * power_of_two<T>(-63 - zeros);
  return negative ? -remainder : remainder;
}

} // namespace math

namespace deferred {

/// The bits of the remainder, and the quadrant. A struct would be returned in memory, and such calls are not shared.
template <typename T>
DEFERRED __attribute__((const)) static Vector<Unsigned<T>, 2> reduce_angle(T x) {
  math::Angle<T> angle = math::reduce_near_angle(x);
  if (RARELY(math::fabs(x) > math::near_angle_limit<T>))
    angle = {math::far_remainder(x), math::far_quadrant(x)};
  return {math::bits(angle.remainder), angle.quadrant};
}

} // namespace deferred

namespace math {

template <typename T>
static Angle<T> reduce_angle(T x) {
  const auto words = deferred::reduce_angle(x);
  return {as<T>(Unsigned<T>{words.x}), words.y};
}

/// The angle |x| * pi.
template <typename T>
static Angle<T> reduce_half_turns(T x) {
  const T within_turn = fma(rint(fabs(x) / 2), -2, fabs(x));
  const T sum = fma(within_turn, 2, rounder<T>);
  return {fma(sum - rounder<T>, -0.5, within_turn) * pi<T>, bits(sum)};
}

template <typename T>
static T sine_near_zero(T r) {
  return r * fma(r * r, sin_tail(r * r), 1);
}

template <typename T>
static T cosine_near_zero(T r) {
  return fma(r * r, cos_tail(r * r), 1);
}

template <typename T>
static T sine(Angle<T> angle) {
  const T if_even = sine_near_zero(angle.remainder), if_odd = cosine_near_zero(angle.remainder);
  return flip_sign(angle.quadrant & 1 ? if_odd : if_even, angle.quadrant << (element_bits<T> - 2));
}

template <typename T>
static T cosine(Angle<T> angle) {
  return sine<T>({angle.remainder, angle.quadrant + 1});
}

template <typename T>
static T tangent_near_zero(T r) {
  return fma(r * r * r, tan_tail(r * r), r);
}

template <typename T>
static T tangent(Angle<T> angle) {
  const T near_zero = tangent_near_zero(angle.remainder);
  return select(angle.quadrant & 1, -1 / near_zero, near_zero);
}

template <typename T>
static T sin(T x) {
  return sine(reduce_angle(x));
}

template <typename T>
static T cos(T x) {
  return cosine(reduce_angle(x));
}

template <typename T>
static T tan(T x) {
  return tangent(reduce_angle(x));
}

// Adding 0 makes a zero positive, as the specification asks.

template <typename T>
static T sinpi(T x) {
  return flip_sign(sine(reduce_half_turns(x)) + 0, bits(x));
}

template <typename T>
static T cospi(T x) {
  return cosine(reduce_half_turns(x)) + 0;
}

template <typename T>
static T tanpi(T x) {
  Angle<T> angle = reduce_half_turns(x);
  // Zeros and infinities have the sign of sinpi / cospi.
  const bool negated = (angle.remainder == 0) & (((angle.quadrant + 1) & 2) != 0);
  angle.remainder = negated ? -T(0) : angle.remainder;
  return flip_sign(tangent(angle), bits(x));
}

} // namespace math
