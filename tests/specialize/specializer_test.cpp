#include "launch/specializer.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace {

using rvx::compiler::ArgumentFact;
using rvx::compiler::ArgumentFacts;
using rvx::umd::Specializer;
using Kind = ArgumentFact::Kind;

constexpr ArgumentFact disjoint{0, Kind::Disjoint};

ArgumentFacts with_width(uint64_t width) { return {disjoint, {1, Kind::Value, width}}; }

TEST(Specializer, ReliesOnlyOnWhatHoldsAndOnFewSets) {
  std::mt19937 random(1);
  for (int kernel = 0; kernel < 200; ++kernel) {
    Specializer specializer;
    std::set<ArgumentFacts> sets{{}};
    const unsigned values = 1 + random() % 5;
    for (int launch = 0; launch < 200; ++launch) {
      ArgumentFacts holding;
      for (uint32_t argument = 0; argument < 4; ++argument)
        if (random() % 8 != 0)
          holding.push_back({argument, static_cast<Kind>((kernel + argument) % 4), random() % values});
      const ArgumentFacts chosen = specializer.choose(holding);
      for (const ArgumentFact &fact : chosen)
        ASSERT_EQ(std::ranges::count(holding, fact), 1);
      sets.insert(chosen);
    }
    ASSERT_LE(sets.size(), Specializer::max_sets + 1);
  }
}

TEST(Specializer, DropsAnArgumentThatKeepsChanging) {
  Specializer specializer;
  EXPECT_EQ(specializer.choose(with_width(1)), with_width(1));
  for (uint64_t width = 2; width < 1000; ++width)
    ASSERT_EQ(specializer.choose(with_width(width)), ArgumentFacts{disjoint});
  EXPECT_EQ(specializer.choose(with_width(1)), with_width(1));
}

TEST(Specializer, TakesAValueThatRepeats) {
  Specializer specializer;
  specializer.choose(with_width(1));
  for (unsigned launch = 1; launch < Specializer::repeats_to_pay; ++launch)
    EXPECT_EQ(specializer.choose(with_width(2)), ArgumentFacts{disjoint});
  EXPECT_EQ(specializer.choose(with_width(2)), with_width(2));
}

TEST(Specializer, TakesANewFormatAtOnce) {
  Specializer specializer;
  for (uint64_t format = 1; format <= Specializer::max_sets + 1; ++format) {
    const ArgumentFacts holding{{0, Kind::ImageFormat, format}};
    EXPECT_EQ(specializer.choose(holding), format <= Specializer::max_sets ? holding : ArgumentFacts{});
  }
}

} // namespace
