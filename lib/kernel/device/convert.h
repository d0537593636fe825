// Conversions with saturation and rounding. To and From are scalars, or vectors of the same width.
#pragma once

#include "half.h"

#define SATURATING_CAST(To, From, name)                                                                                \
  To saturating_##To(From) asm("llvm." name);                                                                          \
  inline To saturating_cast(To, From x) { return saturating_##To(x); }
SATURATING_CAST(int, float, "fptosi.sat.i32.f32")
SATURATING_CAST(uint, float, "fptoui.sat.i32.f32")
SATURATING_CAST(long, float, "fptosi.sat.i64.f32")
SATURATING_CAST(ulong, float, "fptoui.sat.i64.f32")
SATURATING_CAST(int, double, "fptosi.sat.i32.f64")
SATURATING_CAST(uint, double, "fptoui.sat.i32.f64")
SATURATING_CAST(long, double, "fptosi.sat.i64.f64")
SATURATING_CAST(ulong, double, "fptoui.sat.i64.f64")
#undef SATURATING_CAST

template <typename, int... index>
struct SaturateLanes {
  template <typename To, typename From>
  static To apply(From x) {
    return {saturating_cast(Element<To>{}, x[index])...};
  }
};

/// A real is rounded toward zero, and a NaN gives 0.
template <typename To, typename From>
static To saturate(From x) {
  if constexpr (!is_real<From>) {
    if constexpr (static_cast<long>(lowest<From>) < static_cast<long>(lowest<To>))
      x = greater(x, From(lowest<To>));
    if constexpr (static_cast<ulong>(highest<From>) > static_cast<ulong>(highest<To>))
      x = lesser(x, From(highest<To>));
    return cast<To>(x);
  } else if constexpr (element_bits<To> < 32) {
    return saturate<To>(saturate<Like<int, To>>(x));
  } else if constexpr (lanes<To> == 1) {
    return saturating_cast(To{}, x);
  } else {
    return __make_integer_seq<SaturateLanes, int, lanes<To>>::template apply<To>(x);
  }
}

template <Rounding mode, typename V>
static V round_to_integer(V x) {
  if constexpr (mode == Rounding::ToEven)
    return math::rint(x);
  else if constexpr (mode == Rounding::Up)
    return math::ceil(x);
  else if constexpr (mode == Rounding::Down)
    return math::floor(x);
  else
    return x;
}

/// The exact value's neighbour in the direction of `mode`, given the nearest one. `excess` is 1 where the nearest is
/// above the exact value, and -1 where it is below.
template <Rounding mode, typename V, typename S = Signed<V>>
static V redirect(V nearest, S excess) {
  const S bits = as<S>(nearest), upward = bits < 0 ? S(-1) : S(1);
  if constexpr (mode == Rounding::Up)
    return as<V>(excess < 0 ? bits + upward : bits);
  else if constexpr (mode == Rounding::Down)
    return as<V>(excess > 0 ? bits - upward : bits);
  else
    return as<V>(excess == upward ? bits - 1 : bits);
}

template <typename Result, typename V>
static Result compare(V a, V b) {
  using S = Signed<V>;
  return cast<Result>(a > b ? S(1) : (a < b ? S(-1) : S(0)));
}

template <typename To, Rounding mode, typename From>
static To to_real(From x) {
  using S = Signed<To>;
  constexpr bool exact = element_bits<To> >= element_bits<From> + !is_real<From>;
  if constexpr (exact || mode == Rounding::ToEven) {
    return cast<To>(x);
  } else if constexpr (is_half<To>) {
    // An integer that single precision rounds is far beyond half's range.
    return as<To>(to_half_bits<mode>(cast<Choose<is_real<From>, From, Working<To>>>(x)));
  } else if constexpr (is_real<From>) {
    return redirect<mode>(cast<To>(x), compare<S>(cast<From>(cast<To>(x)), x));
  } else {
    const To nearest = cast<To>(x);
    const S excess = compare<S>(saturate<From>(nearest), x);
    return redirect<mode>(nearest, nearest == static_cast<Element<To>>(highest<From>) ? S(1) : excess);
  }
}
