// The software floats, compiled for the host and compared with its hardware.
#include "soft_float.h"

#include <bit>
#include <cmath>
#include <gtest/gtest.h>
#include <limits>
#include <random>

namespace soft_float {
namespace {

float number(Bits x) { return std::bit_cast<float>(x); }
Bits bits(float x) { return std::isnan(x) ? quiet_nan : std::bit_cast<Bits>(x); }

/// Mostly numbers with few fraction bits and with exponents near each other or the ends, where ties and carries are.
Bits awkward(std::mt19937_64 &random) {
  constexpr Bits exponents[] = {0, 0, 1, 2, 63, 103, 125, 126, 127, 128, 129, 149, 150, 151, 158, 190, 191, 254, 255};
  const Bits any = random(), exponent = exponents[random() % std::size(exponents)];
  const Bits fractions[] = {any, 0, ~0U << random() % 24, ~(~0U << random() % 24), 1U << random() % 23};
  return random() % 8 == 0 ? any : (any & sign_bit) | exponent << 23 | (fractions[random() % 5] & 0x7FFFFF);
}

template <typename T>
void expect_conversion(Bits x) {
  using Limits = std::numeric_limits<T>;
  const long double whole = std::trunc(number(x));
  const T expected = !(whole < Limits::max()) ? Limits::max() : whole < Limits::min() ? Limits::min() : T(whole);
  ASSERT_EQ(T(to_integer(x, Limits::max(), Limits::is_signed)), expected) << std::hex << x;
}

TEST(SoftFloat, AgreesWithTheHost) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 300000 && !HasFailure(); ++round) {
    const Bits x = awkward(random), y = awkward(random);
    const float a = number(x), b = number(y);
    const Bits z = round % 4 == 0 ? bits(-a * b) + random() % 3 - 1 : awkward(random);
    const auto expect = [&](const char *name, Bits ours, float hosts) {
      if (ours != bits(hosts))
        ADD_FAILURE() << name << std::hex << " of " << x << " " << y << " " << z << " gives " << ours;
    };
    expect("add", add(x, y), a + b);
    expect("multiply", multiply(x, y), a * b);
    expect("divide", divide(x, y), a / b);
    expect("multiply_add", multiply_add(x, y, z), std::fma(a, b, number(z)));
    expect("square_root", square_root(x), std::sqrt(a));
    expect("trunc", round_to_whole(x, Direction::ToZero), std::trunc(a));
    expect("floor", round_to_whole(x, Direction::Down), std::floor(a));
    expect("ceil", round_to_whole(x, Direction::Up), std::ceil(a));
    expect("rint", round_to_whole(x, Direction::TiesToEven), std::rint(a));
    expect("round", round_to_whole(x, Direction::TiesAway), std::round(a));
    expect("min", extreme(x, y, false), std::isnan(b) || a < b || (a == b && std::signbit(a)) ? a : b);
    expect("max", extreme(x, y, true), std::isnan(b) || a > b || (a == b && !std::signbit(a)) ? a : b);
    ASSERT_EQ(compare(x, y, 7), a < b ? -1 : a > b ? 1 : a == b ? 0 : 7);

    const Wide whole = (Wide{x} << 32 | y) >> random() % 64 << random() % 40;
    expect("from_unsigned", from_unsigned(whole), static_cast<float>(whole));
    expect("from_signed", from_signed(static_cast<long>(whole)), static_cast<float>(static_cast<long>(whole)));
    expect_conversion<int>(x);
    expect_conversion<unsigned>(x);
    expect_conversion<long>(x);
    expect_conversion<unsigned long>(x);
  }
}

} // namespace
} // namespace soft_float
