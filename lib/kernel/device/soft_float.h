// Single precision in integers, for parts without F. It rounds to nearest even, keeps subnormals, and gives the bits
// that RISC-V's own instructions give. Numbers are passed as their bits, so that no optimiser can bring a float back
// in.
#pragma once

namespace soft_float {

using Bits = unsigned;
using Wide = unsigned long;

inline constexpr int fraction_bits = 23, bias = 127;
inline constexpr Bits sign_bit = 0x80000000, infinity = 0x7F800000, quiet_nan = 0x7FC00000, one = 0x3F800000;

static Bits magnitude(Bits x) { return x & ~sign_bit; }
static bool is_nan(Bits x) { return magnitude(x) > infinity; }
static bool is_infinite(Bits x) { return magnitude(x) == infinity; }
static bool is_zero(Bits x) { return magnitude(x) == 0; }

/// significand * 2^exponent. The significand's last bit may stand for any that were lost, if it is too low to be kept.
struct Number {
  Bits sign;
  int exponent;
  Wide significand;
};

/// The same number, which is not zero, with its first 1 in this bit.
static Number with_top_bit(Number x, int bit) {
  const int shift = __builtin_clzl(x.significand) - (63 - bit);
  return {x.sign, x.exponent - shift, x.significand << shift};
}

/// For finite numbers other than zero. The first 1 is in bit 23.
static Number unpack(Bits x) {
  const int biased = static_cast<int>(magnitude(x) >> fraction_bits);
  const Wide leading_one = Wide{1} << fraction_bits, fraction = x & (leading_one - 1);
  if (biased == 0)
    return with_top_bit({x & sign_bit, 1 - bias - fraction_bits, fraction}, fraction_bits);
  return {x & sign_bit, biased - bias - fraction_bits, leading_one | fraction};
}

static Wide shift_right_sticky(Wide x, int count) {
  return count >= 64 ? x != 0 : x >> count | ((x >> count << count) != x);
}

static Bits pack(Number x) {
  if (x.significand == 0)
    return x.sign;
  x = with_top_bit(x, 63);
  int biased = x.exponent + 63 + bias;
  if (biased > 2 * bias)
    return x.sign | infinity;
  if (biased < 1) {
    x.significand = shift_right_sticky(x.significand, 1 - biased);
    biased = 1;
  }
  const auto kept = static_cast<Bits>(x.significand >> (63 - fraction_bits));
  const Wide rest = x.significand << (fraction_bits + 1), tie = Wide{1} << 63;
  // The leading 1 and a carry from rounding both add to the exponent.
  return x.sign | (((biased - 1) << fraction_bits) + kept + (rest > tie || (rest == tie && kept % 2 != 0)));
}

/// Both have their first 1 in bit 61, and none in the last two.
static Bits rounded_sum(Number x, Number y) {
  const bool x_is_larger = x.exponent != y.exponent ? x.exponent > y.exponent : x.significand > y.significand;
  Number sum = x_is_larger ? x : y;
  const Number small = x_is_larger ? y : x;
  const Wide aligned = shift_right_sticky(small.significand, sum.exponent - small.exponent);
  sum.significand += x.sign == y.sign ? aligned : -aligned;
  return sum.significand == 0 ? 0 : pack(sum);
}

static Number addend(Bits x) {
  constexpr int shift = 61 - fraction_bits;
  const Number number = unpack(x);
  return {number.sign, number.exponent - shift, number.significand << shift};
}

static Number exact_product(Bits x, Bits y) {
  const Number a = unpack(x), b = unpack(y);
  return {a.sign ^ b.sign, a.exponent + b.exponent, a.significand * b.significand};
}

static Bits add(Bits x, Bits y) {
  if (is_nan(x) || is_nan(y) || (is_infinite(x) && y == (x ^ sign_bit)))
    return quiet_nan;
  if (is_zero(x) && is_zero(y))
    return x & y;
  if (is_infinite(x) || is_zero(y))
    return x;
  if (is_infinite(y) || is_zero(x))
    return y;
  return rounded_sum(addend(x), addend(y));
}

static Bits multiply(Bits x, Bits y) {
  const Bits sign = (x ^ y) & sign_bit;
  const bool has_zero = is_zero(x) || is_zero(y), has_infinity = is_infinite(x) || is_infinite(y);
  if (is_nan(x) || is_nan(y) || (has_zero && has_infinity))
    return quiet_nan;
  return has_zero ? sign : has_infinity ? sign | infinity : pack(exact_product(x, y));
}

static Bits multiply_add(Bits x, Bits y, Bits z) {
  // Such a product is exact.
  if (is_zero(x) || is_zero(y) || magnitude(x) >= infinity || magnitude(y) >= infinity)
    return add(multiply(x, y), z);
  if (magnitude(z) >= infinity)
    return is_nan(z) ? quiet_nan : z;
  return is_zero(z) ? multiply(x, y) : rounded_sum(with_top_bit(exact_product(x, y), 61), addend(z));
}

static Bits divide(Bits x, Bits y) {
  const Bits sign = (x ^ y) & sign_bit;
  if (is_nan(x) || is_nan(y) || (is_zero(x) && is_zero(y)) || (is_infinite(x) && is_infinite(y)))
    return quiet_nan;
  if (is_zero(x) || is_infinite(y))
    return sign;
  if (is_infinite(x) || is_zero(y))
    return sign | infinity;
  constexpr int shift = 63 - fraction_bits;
  const Number a = unpack(x), b = unpack(y);
  const Wide dividend = a.significand << shift;
  return pack({sign, a.exponent - shift - b.exponent, dividend / b.significand | (dividend % b.significand != 0)});
}

static Bits square_root(Bits x) {
  if (is_zero(x) || x == infinity)
    return x;
  if (x > infinity) // negative, or a NaN
    return quiet_nan;
  // The exponent becomes even, and the root gets at least three bits more than are kept.
  const Number a = unpack(x);
  const int shift = 30 + (a.exponent & 1);
  Wide rest = a.significand << shift, root = 0;
  for (Wide bit = Wide{1} << 54; bit != 0; bit >>= 2) {
    const bool fits = rest >= root + bit;
    rest -= fits ? root + bit : 0;
    root = (root >> 1) + (fits ? bit : 0);
  }
  return pack({0, (a.exponent - shift) / 2, root | (rest != 0)});
}

/// Rises with the number, and has -0 just below 0.
static long rank(Bits x) { return x & sign_bit ? -1 - long{magnitude(x)} : long{x}; }

/// -1, 0 or 1, or `if_unordered`.
static long compare(Bits x, Bits y, long if_unordered) {
  if (is_nan(x) || is_nan(y))
    return if_unordered;
  return is_zero(x | y) ? 0 : (rank(x) > rank(y)) - (rank(x) < rank(y));
}

/// A number is chosen over a NaN.
static Bits extreme(Bits x, Bits y, bool greater) {
  if (is_nan(x) || is_nan(y))
    return !is_nan(x) ? x : !is_nan(y) ? y : quiet_nan;
  return (rank(x) > rank(y)) == greater ? x : y;
}

enum class Direction { ToZero, Down, Up, TiesToEven, TiesAway };

static Bits round_to_whole(Bits x, Direction direction) {
  const int exponent = static_cast<int>(magnitude(x) >> fraction_bits) - bias;
  if (exponent >= fraction_bits)
    return is_nan(x) ? quiet_nan : x;
  // Below 1 all bits are the fraction's, and they compare as the numbers do.
  const Bits unit = exponent < 0 ? one : Bits{1} << (fraction_bits - exponent);
  const Bits fraction = exponent < 0 ? magnitude(x) : x & (unit - 1);
  const Bits tie = exponent < 0 ? one - (1 << fraction_bits) : unit / 2;
  const bool is_odd = exponent >= 0 && (x & unit) != 0; // for 1 that bit is the exponent's last, which is set
  const bool is_outward = direction == (x & sign_bit ? Direction::Down : Direction::Up);
  const bool grows = direction == Direction::TiesAway     ? fraction >= tie
                     : direction == Direction::TiesToEven ? fraction > tie || (fraction == tie && is_odd)
                                                          : is_outward && fraction != 0;
  return x - fraction + (grows ? unit : 0);
}

/// Towards zero, in two's complement. A number outside the type gives the nearest one in it, and a NaN the greatest.
static Wide to_integer(Bits x, Wide greatest, bool is_signed) {
  if (magnitude(x) < one)
    return 0;
  const bool is_negative = (x & sign_bit) && !is_nan(x);
  const Number a = unpack(x);
  const Wide limit = !is_negative ? greatest : is_signed ? greatest + 1 : 0;
  const Wide whole = a.exponent > 63 - fraction_bits ? limit
                     : a.exponent >= 0               ? a.significand << a.exponent
                                                     : a.significand >> -a.exponent;
  const Wide clamped = whole < limit ? whole : limit;
  return is_negative ? -clamped : clamped;
}

static Bits from_unsigned(Wide x) { return pack({0, 0, x}); }
static Bits from_signed(long x) { return x < 0 ? pack({sign_bit, 0, -static_cast<Wide>(x)}) : from_unsigned(x); }

} // namespace soft_float
