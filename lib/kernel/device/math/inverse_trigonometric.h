// Arc sine, cosine and tangent, in radians and in half turns.
#pragma once

#include "coefficients.h"

namespace math {

template <typename T>
struct Radians {
  static constexpr T half_turn = pi<T>;
  static T from(T radians) { return radians; }
};

template <typename T>
struct HalfTurns {
  static constexpr T half_turn = 1;
  static T from(T radians) { return radians * inverse_pi<T>; }
};

/// asin a if a <= 1/2, else half of acos a.
template <typename T>
static T folded_arc(T a) {
  const T folded = fma(a, -0.5, 0.5), root = sqrt(folded);
  const T z = lesser(a * a, folded), s = a <= T(0.5) ? a : root;
  return fma(s * z, asin_tail(z), s);
}

template <typename Unit, typename T>
static T arc_sine(T x) {
  const T arc = Unit::from(folded_arc(fabs(x)));
  return copysign(fabs(x) <= T(0.5) ? arc : fma(arc, -2, Unit::half_turn / 2), x);
}

template <typename Unit, typename T>
static T arc_cosine(T x) {
  const T arc = copysign(Unit::from(folded_arc(fabs(x))), x);
  return fabs(x) <= T(0.5) ? Unit::half_turn / 2 - arc : fma(arc, 2, x < 0 ? Unit::half_turn : 0);
}

/// The angle of (x, y), both at least 0 and not both 0.
template <typename Unit, typename T>
static T first_quadrant_angle(T y, T x) {
  const bool steep = y > x;
  const T ratio = (steep ? x : y) / (steep ? y : x), z = ratio * ratio;
  const T arc = x == y ? Unit::half_turn / 4 : Unit::from(fma(ratio * z, atan_tail(z), ratio));
  return steep ? Unit::half_turn / 2 - arc : arc;
}

template <typename Unit, typename T>
static T angle_of(T y, T x) {
  const T angle = select((y == 0) & (x == 0), T(0), first_quadrant_angle<Unit>(fabs(y), fabs(x)));
  return copysign(has_sign(x) ? Unit::half_turn - angle : angle, y);
}

#define IN_UNIT(suffix, Unit)                                                                                          \
  template <typename T>                                                                                                \
  static T asin##suffix(T x) {                                                                                         \
    return arc_sine<Unit<T>>(x);                                                                                       \
  }                                                                                                                    \
  template <typename T>                                                                                                \
  static T acos##suffix(T x) {                                                                                         \
    return arc_cosine<Unit<T>>(x);                                                                                     \
  }                                                                                                                    \
  template <typename T>                                                                                                \
  static T atan##suffix(T x) {                                                                                         \
    return angle_of<Unit<T>>(x, T(1));                                                                                 \
  }                                                                                                                    \
  template <typename T>                                                                                                \
  static T atan2##suffix(T y, T x) {                                                                                   \
    return angle_of<Unit<T>>(y, x);                                                                                    \
  }
IN_UNIT(, Radians)
IN_UNIT(pi, HalfTurns)
#undef IN_UNIT

} // namespace math
