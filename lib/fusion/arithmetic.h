#pragma once

#include "rvx/fusion/footprint.h"

#include <algorithm>

namespace rvx::fusion {

/// Beyond any address, and small enough that sums of many cannot overflow.
inline constexpr Wide huge = Wide{1} << 100;

inline Wide saturating_product(Wide a, Wide b) {
  Wide product = 0;
  if (__builtin_mul_overflow(a, b, &product))
    return (a < 0) == (b < 0) ? huge : -huge;
  return std::clamp(product, -huge, huge);
}

/// Saturation would make a sum of opposite extremes look small, so a saturated term is unbounded both ways.
inline Interval span_of(const Stride &stride) {
  const Wide a = saturating_product(stride.factor, stride.range.low);
  const Wide b = saturating_product(stride.factor, stride.range.high);
  if (std::max(a, b) == huge || std::min(a, b) == -huge)
    return {-huge, huge};
  return {std::min(a, b), std::max(a, b)};
}

inline Interval operator+(const Interval &a, const Interval &b) { return {a.low + b.low, a.high + b.high}; }
inline Interval operator-(const Interval &a, const Interval &b) { return {a.low - b.high, a.high - b.low}; }

inline Interval intersect(const Interval &a, const Interval &b) {
  return {std::max(a.low, b.low), std::min(a.high, b.high)};
}

inline Wide floor_divide(Wide a, Wide b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
inline Wide ceiling_divide(Wide a, Wide b) { return -floor_divide(-a, b); }

/// The numbers that lie in `products` when multiplied by `factor`, which is not 0.
inline Interval divide(const Interval &products, Wide factor) {
  if (factor < 0)
    return divide({-products.high, -products.low}, -factor);
  return {ceiling_divide(products.low, factor), floor_divide(products.high, factor)};
}

} // namespace rvx::fusion
