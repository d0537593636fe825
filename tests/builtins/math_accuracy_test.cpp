// Measures the device library's math on the host, against the C library's extended precision. Both machines have IEEE
// arithmetic with fused multiply-add, so they compute the same bits; test_math.py checks that on the device.
#include "math/approximate.h"
#include "math/math.h"

#include <cmath>
#include <cstdlib>
#include <gtest/gtest.h>
#include <limits>
#include <random>

namespace {

using Exact = long double;

int sample_count() {
  const char *count = std::getenv("RVX_TEST_SAMPLES");
  return count ? std::atoi(count) : 20000;
}

Exact exact_sinpi(Exact x) {
  const Exact turn = std::remainder(x, 2.0L), folded = std::fabs(turn) > 0.5L ? std::copysign(1.0L, turn) - turn : turn;
  return folded == 0 ? std::copysign(0.0L, x) : std::sin(folded * M_PIl);
}

Exact exact_cospi(Exact x) { return std::sin((0.5L - std::fabs(std::remainder(x, 2.0L))) * M_PIl); }

Exact exact_powr(Exact x, Exact y) {
  const bool undefined =
      x < 0 || std::isnan(x) || std::isnan(y) || (x == 1 && std::isinf(y)) || (y == 0 && (x == 0 || std::isinf(x)));
  return undefined ? NAN : std::pow(std::fabs(x), y);
}

Exact exact_rootn(Exact x, int n) {
  if (n == 0 || (x < 0 && n % 2 == 0))
    return NAN;
  return std::copysign(std::pow(std::fabs(x), 1.0L / n), n % 2 ? x : 1);
}

template <typename T>
class MathAccuracy : public testing::Test {
protected:
  using Limits = std::numeric_limits<T>;

  static double ulps(T got, Exact exact) {
    if (std::isnan(exact) || std::isnan(got))
      return std::isnan(exact) && std::isnan(got) ? 0 : INFINITY;
    if (exact == 0 || std::isinf(exact))
      return got == exact && std::signbit(got) == std::signbit(exact) ? 0 : INFINITY;
    if (std::isinf(got) && got == static_cast<T>(exact))
      return 0;
    const Exact value = std::isinf(got) ? std::copysign(std::ldexp(1.0L, Limits::max_exponent), got) : got;
    const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    return static_cast<double>(std::ldexp(std::fabs(value - exact), Limits::digits - 1 - exponent));
  }

  static std::vector<T> edge_cases() {
    std::vector<T> values{Limits::quiet_NaN()};
    for (const T value : {T(0), Limits::denorm_min(), Limits::min(), T(0.25), T(0.5), T(1), T(1.5), T(2), T(3), T(M_PI),
                          1 / Limits::epsilon(), Limits::max(), Limits::infinity(), std::log(Limits::max()),
                          std::log(Limits::max() / 2) + std::log(T(4)), std::log(Limits::denorm_min())})
      for (const T nearby : {std::nextafter(value, T(0)), value, std::nextafter(value, Limits::infinity())})
        values.insert(values.end(), {nearby, -nearby});
    return values;
  }

  T uniform(double reach) { return static_cast<T>(std::uniform_real_distribution(-reach, reach)(random_)); }

  T any_number() {
    switch (random_() % 8) {
    case 0:
    case 1:
      return as<T>(static_cast<Unsigned<T>>(random_()));
    case 2:
      return 1 + std::ldexp(uniform(1), -static_cast<int>(random_() % Limits::digits));
    case 3:
      return static_cast<T>(std::rint(std::ldexp(uniform(1), random_() % 44)) * M_PI_2l);
    case 4:
      return uniform(Limits::max_exponent + Limits::digits);
    case 5:
      return uniform(8);
    default:
      return uniform(2);
    }
  }

  /// Often one that takes x^y near the ends of the range, where errors in log x count most.
  T any_exponent(T x) {
    const T large = uniform(Limits::max_exponent) / std::log2(std::fabs(x));
    return random_() % 2 ? any_number() : (random_() % 2 ? large : std::rint(large));
  }

  void observe(double error, T x, Exact y) {
    if (error > worst_.error)
      worst_ = {error, x, y};
  }

  void expect_within(const char *name, double bound) {
    EXPECT_LE(worst_.error, bound) << name << " at " << std::hexfloat << worst_.x << ", " << worst_.y;
    std::printf("%s %s: %.2f ulp of %g\n", sizeof(T) == 4 ? "float" : "double", name, worst_.error, bound);
    worst_ = {};
  }

  void unary(const char *name, double bound, T (*function)(T), Exact (*exact)(Exact)) {
    for (const T x : edge_cases())
      observe(ulps(function(x), exact(x)), x, 0);
    for (int i = sample_count(); i > 0; --i) {
      const T x = any_number();
      observe(ulps(function(x), exact(x)), x, 0);
    }
    expect_within(name, bound);
  }

  void binary(const char *name, double bound, T (*function)(T, T), Exact (*exact)(Exact, Exact)) {
    for (const T x : edge_cases())
      for (const T y : edge_cases())
        observe(ulps(function(x, y), exact(x, y)), x, y);
    for (int i = sample_count(); i > 0; --i) {
      const T x = any_number(), y = any_exponent(x);
      observe(ulps(function(x, y), exact(x, y)), x, y);
    }
    expect_within(name, bound);
  }

  void with_integer(const char *name, double bound, T (*function)(T, int), Exact (*exact)(Exact, int)) {
    for (const T x : edge_cases())
      for (const int n : {0, 1, -1, 2, -2, 3, -3, 200, -200, 2000, -2000, lowest<int>, highest<int>})
        observe(ulps(function(x, n), exact(x, n)), x, n);
    for (int i = sample_count(); i > 0; --i) {
      const T x = any_number();
      const int n = static_cast<int>(std::fmin(std::fmax(any_exponent(x), -2e9), 2e9));
      observe(ulps(function(x, n), exact(x, n)), x, n);
    }
    expect_within(name, bound);
  }

private:
  struct {
    double error = 0;
    T x = 0;
    Exact y = 0;
  } worst_;
  std::mt19937_64 random_{1};
};

using Precisions = testing::Types<float, double>;
TYPED_TEST_SUITE(MathAccuracy, Precisions);

// The bounds are those of OpenCL's full profile.
#define UNARY(name, bound, exact) this->unary(#name, bound, math::name, [](Exact x) -> Exact { return exact; })
#define BINARY(name, bound, exact)                                                                                     \
  this->binary(#name, bound, math::name, [](Exact x, Exact y) -> Exact { return exact; })
#define WITH_INTEGER(name, bound, exact)                                                                               \
  this->with_integer(#name, bound, math::name, [](Exact x, int n) -> Exact { return exact; })

TYPED_TEST(MathAccuracy, Exponentials) {
  UNARY(exp, 3, std::exp(x));
  UNARY(exp2, 3, std::exp2(x));
  UNARY(exp10, 3, exp10l(x));
  UNARY(expm1, 3, std::expm1(x));
  UNARY(sinh, 4, std::sinh(x));
  UNARY(cosh, 4, std::cosh(x));
  UNARY(tanh, 5, std::tanh(x));
  UNARY(erf, 16, std::erf(x));
  UNARY(erfc, 16, std::erfc(x));
}

TYPED_TEST(MathAccuracy, Logarithms) {
  UNARY(log, 3, std::log(x));
  UNARY(log2, 3, std::log2(x));
  UNARY(log10, 3, std::log10(x));
  UNARY(log1p, 2, std::log1p(x));
  UNARY(asinh, 4, std::asinh(x));
  UNARY(acosh, 4, std::acosh(x));
  UNARY(atanh, 5, std::atanh(x));
}

TYPED_TEST(MathAccuracy, Powers) {
  UNARY(cbrt, 2, std::cbrt(x));
  BINARY(hypot, 4, std::hypot(x, y));
  BINARY(pow, 16, std::pow(x, y));
  BINARY(powr, 16, exact_powr(x, y));
  WITH_INTEGER(pown, 16, std::pow(x, static_cast<Exact>(n)));
  WITH_INTEGER(rootn, 16, exact_rootn(x, n));
}

TYPED_TEST(MathAccuracy, Trigonometry) {
  UNARY(sin, 4, std::sin(x));
  UNARY(cos, 4, std::cos(x));
  UNARY(tan, 5, std::tan(x));
  UNARY(sinpi, 4, exact_sinpi(x));
  UNARY(cospi, 4, exact_cospi(x));
  UNARY(tanpi, 6, exact_sinpi(x) / exact_cospi(x));
  UNARY(asin, 4, std::asin(x));
  UNARY(acos, 4, std::acos(x));
  UNARY(atan, 5, std::atan(x));
  UNARY(asinpi, 5, std::asin(x) / M_PIl);
  UNARY(acospi, 5, std::acos(x) / M_PIl);
  UNARY(atanpi, 5, std::atan(x) / M_PIl);
  BINARY(atan2, 6, std::atan2(x, y));
  BINARY(atan2pi, 6, std::atan2(x, y) / M_PIl);
}

TYPED_TEST(MathAccuracy, ExactFunctions) {
  UNARY(logb, 0, std::logb(x));
  BINARY(fmod, 0, std::fmod(x, y));
  BINARY(remainder, 0, std::remainder(x, y));
  BINARY(nextafter, 0, std::nextafter(static_cast<TypeParam>(x), static_cast<TypeParam>(y)));
  WITH_INTEGER(ldexp, 0, static_cast<TypeParam>(std::ldexp(x, n)));
}

// The specification leaves these some ulps, but programs round the results to integers.
TYPED_TEST(MathAccuracy, FamiliarValuesAreExact) {
  using T = TypeParam;
  T power_of_ten = 1;
  for (int n = 0; n <= 10; ++n, power_of_ten *= 10) {
    EXPECT_EQ(math::log10(power_of_ten), n);
    EXPECT_EQ(math::pow(T(10), T(n)), power_of_ten);
    EXPECT_EQ(math::cbrt(T(n * n * n)), n);
  }
  for (int n = -120; n <= 120; ++n) {
    EXPECT_EQ(math::log2(std::ldexp(T(1), n)), n);
    EXPECT_EQ(math::exp2(T(n)), std::ldexp(T(1), n));
    EXPECT_EQ(math::pow(T(2), T(n)), std::ldexp(T(1), n));
  }
  EXPECT_EQ(4 * math::atan(T(1)), T(M_PI));
  EXPECT_EQ(math::acos(T(-1)), T(M_PI));
  EXPECT_EQ(math::cos(T(0)), 1);
  EXPECT_EQ(math::cosh(T(0)), 1);
  EXPECT_EQ(math::erfc(T(0)), 1);
  EXPECT_EQ(math::erf(std::numeric_limits<T>::infinity()), 1);
  EXPECT_EQ(math::tanh(std::numeric_limits<T>::infinity()), 1);
  EXPECT_EQ(math::expm1(-std::numeric_limits<T>::infinity()), -1);
}

class ApproximateMath : public MathAccuracy<float> {
protected:
  /// The functions need not give subnormal results, and some have a limited `reach`.
  void approximate(const char *name, double bound, float (*function)(float), Exact (*exact)(Exact),
                   float reach = Limits::infinity()) {
    std::vector<float> inputs = edge_cases();
    for (int i = sample_count(); i > 0; --i)
      inputs.push_back(any_number());
    for (const float x : inputs)
      if (!(std::isfinite(x) && std::fabs(x) > reach) && !(std::fabs(exact(x)) < Limits::min() && function(x) == 0))
        observe(ulps(function(x), exact(x)), x, 0);
    expect_within(name, bound);
  }
};

#define APPROXIMATE(name, bound, exact, ...)                                                                           \
  approximate(#name, bound, math::approximate::name, [](Exact x) -> Exact { return exact; } __VA_OPT__(, ) __VA_ARGS__)

// The bounds are those of docs/built-ins.md. OpenCL allows the half_ forms 8192 ulps.
TEST_F(ApproximateMath, Accuracy) {
  APPROXIMATE(recip, 1, 1 / x, 0x1p126f);
  APPROXIMATE(rsqrt, 2, 1 / std::sqrt(x));
  APPROXIMATE(sqrt, 2, std::sqrt(x));
  APPROXIMATE(sin, 4, std::sin(x), 0x1p16f);
  APPROXIMATE(cos, 4, std::cos(x), 0x1p16f);
  APPROXIMATE(tan, 5, std::tan(x), 0x1p16f);
  APPROXIMATE(exp2, 3, std::exp2(x), 127);
  APPROXIMATE(exp, 24, std::exp(x), 88);
  APPROXIMATE(exp10, 40, exp10l(x), 38);
  APPROXIMATE(log2, 24, std::log2(x));
  APPROXIMATE(log, 24, std::log(x));
  APPROXIMATE(log10, 24, std::log10(x));
}

TEST_F(ApproximateMath, ExponentialsHoldToTheEndOfTheRange) {
  APPROXIMATE(exp2, 8192, std::exp2(x));
  APPROXIMATE(exp, 8192, std::exp(x));
  APPROXIMATE(exp10, 8192, exp10l(x));
}

TEST_F(ApproximateMath, QuotientsAndPowers) {
  for (int i = sample_count(); i > 0; --i) {
    const float x = uniform(1000), y = uniform(2);
    ASSERT_LE(ulps(math::approximate::divide(x, y), Exact{x} / y), 2) << x << ", " << y;
    ASSERT_LE(ulps(math::approximate::powr(std::fabs(x), y), std::pow(std::fabs(Exact{x}), y)), 128) << x << ", " << y;
  }
  EXPECT_EQ(math::approximate::divide(1, 0), Limits::infinity());
  EXPECT_EQ(math::approximate::powr(0, 0), 1);
}

TEST_F(ApproximateMath, FamiliarValuesAreExact) {
  namespace approximate = math::approximate;
  for (int n = -120; n <= 120; ++n) {
    EXPECT_EQ(approximate::recip(std::ldexp(1.0f, n)), std::ldexp(1.0f, -n));
    EXPECT_EQ(approximate::exp2(n), std::ldexp(1.0f, n));
    EXPECT_EQ(approximate::log2(std::ldexp(1.0f, n)), n);
    EXPECT_EQ(approximate::sqrt(n * n), std::abs(n));
  }
  EXPECT_EQ(approximate::rsqrt(1), 1);
  EXPECT_EQ(approximate::cos(0), 1);
}

} // namespace
