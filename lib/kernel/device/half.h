// Conversions between half precision's bits and wider types. They need no support for half in the device, so they run
// in vector lanes on every part.
#pragma once

#include "math/primitives.h"

/// Bits is ushort or a vector of it.
template <typename Bits, typename V = Like<float, Bits>>
static V from_half_bits(Bits half_bits) {
  using U = Unsigned<V>;
  // Sign extension puts the sign in place, and the product corrects the exponent's bias, also for subnormals.
  const U moved = as<U>(cast<Signed<V>>(as<Signed<Bits>>(half_bits))) << 13;
  const V finite = as<V>(moved & 0x8FFFE000) * 0x1p112f;
  return math::fabs(finite) < 0x1p16f ? finite : as<V>(moved | 0x7F800000);
}

template <Rounding mode, typename V, typename T = Element<V>>
static Like<ushort, V> to_half_bits(V x) {
  using U = Unsigned<V>;
  using Word = Element<U>;
  constexpr int dropped = math::fraction_bits<T> - 10;
  constexpr Word infinite = 0x7C00, quiet_nan = 0x7E00;
  const V a = lesser(math::fabs(x), V(T(0x1p16)));

  // Adding this power of two rounds to half's precision, and leaves the significand in the sum's low bits.
  const U exponent = as<U>(greater(a, V(T(0x1p-14)))) & ~math::fraction_mask<T>;
  const V rounder = as<V>(exponent + (Word{dropped} << math::fraction_bits<T>)), sum = a + rounder;
  U result = ((exponent - as<Word>(T(0x1p-14))) >> dropped) + (as<U>(sum) - as<U>(rounder));

  if constexpr (mode != Rounding::ToEven) {
    const V rounded = sum - rounder;
    const U inward = lesser(rounded > a ? result - 1 : result, U(infinite - 1));
    const U outward = rounded < a ? result + 1 : result;
    if constexpr (mode == Rounding::ToZero)
      result = inward;
    else
      result = (mode == Rounding::Up ? x : -x) > 0 ? outward : inward;
    result = math::fabs(x) == math::infinity<T> ? U(infinite) : result;
  }
  result = x == x ? result : U(quiet_nan);
  return cast<Like<ushort, V>>(result | (as<U>(x) >> (element_bits<V> - 16) & 0x8000));
}
