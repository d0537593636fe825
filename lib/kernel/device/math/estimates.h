// RVV's vfrec7 and vfrsqrt7 in scalar code, bit for bit, so that a work-item's result does not depend on whether it
// runs in a vector lane. The vectoriser puts the instructions in the place of these calls: see
// lib/compiler/ir/estimates.h.
#pragma once

#include "primitives.h"

/// Whether the device has those instructions. The compiler sets it; being weak keeps Clang from folding it first.
extern "C" __attribute__((weak, noinline, const)) bool __rvx_has_estimates() { return true; }

namespace estimates {

inline constexpr unsigned entries = 128, entry_bits = 7;
inline constexpr int bias = math::exponent_bias<float>, fraction_bits = math::fraction_bits<float>;

/// Each entry is the fraction of the estimate, rounded to nearest, in the middle of the inputs that share it.
struct Table {
  uchar fraction[entries];
};

constexpr Table reciprocals() {
  Table table{};
  for (unsigned i = 0; i < entries; ++i)
    table.fraction[i] = static_cast<uchar>(2 * entries / (1 + (i + 0.5) / entries) + 0.5 - entries);
  return table;
}

/// The first half is for even exponents, where the input counts as between 2 and 4.
constexpr Table reciprocal_roots() {
  Table table{};
  for (unsigned i = 0; i < entries; ++i) {
    const double middle = (1 + (i % (entries / 2) + 0.5) / (entries / 2.0)) * (i < entries / 2 ? 2 : 1);
    while ((table.fraction[i] + entries + 0.5) * (table.fraction[i] + entries + 0.5) * middle < 4 * entries * entries)
      ++table.fraction[i];
  }
  return table;
}

static const CONSTANT Table reciprocal_table = reciprocals(), reciprocal_root_table = reciprocal_roots();

/// The bits of a positive, finite number, with a subnormal one's exponent continued below 1.
static int normalized(uint magnitude) {
  const int shift = __builtin_clz(magnitude) - (31 - fraction_bits);
  return shift > 0 ? static_cast<int>(magnitude << shift) - (shift << fraction_bits) : static_cast<int>(magnitude);
}

static int reciprocal_bits(int magnitude) {
  const int fraction = reciprocal_table.fraction[magnitude >> (fraction_bits - entry_bits) & (entries - 1)];
  return ((2 * bias - 1 - (magnitude >> fraction_bits)) << entry_bits | fraction) << (fraction_bits - entry_bits);
}

SLOW_PATH static float reciprocal(float x) {
  const float size = math::fabs(x);
  uint result = reciprocal_bits(math::bits(size));
  if (RARELY(math::bits(size) - math::bits(0x1p-126f) >= math::bits(0x1p126f) - math::bits(0x1p-126f))) {
    if (!math::is_finite(x))
      return 1 / x;
    if (size < 0x1p-128f)
      return math::copysign(math::infinity<float>, x);
    const uint significand = (result & math::fraction_mask<float>) | 1U << fraction_bits;
    result = size < 1 ? reciprocal_bits(normalized(math::bits(size))) : significand >> (size < 0x1p127f ? 1 : 2);
  }
  return math::copysign(as<float>(result), x);
}

SLOW_PATH static float reciprocal_root(float x) {
  int magnitude = as<int>(x);
  if (RARELY(math::bits(x) - math::bits(0x1p-126f) >= math::bits(math::infinity<float>) - math::bits(0x1p-126f))) {
    if (!((x > 0) & (x < 1)))
      return x < 0 ? math::not_a_number<float> : 1 / x;
    magnitude = normalized(magnitude);
  }
  const int fraction = reciprocal_root_table.fraction[magnitude >> (fraction_bits - entry_bits + 1) & (entries - 1)];
  const int exponent = (3 * bias - 1 - (magnitude >> fraction_bits)) >> 1;
  return as<float>((exponent << entry_bits | fraction) << (fraction_bits - entry_bits));
}

} // namespace estimates
