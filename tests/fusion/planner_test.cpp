// The planner on summaries that are written by hand.
#include "rvx/fusion/planner.h"

#include <gtest/gtest.h>

#include <deque>

namespace rvx::fusion {
namespace {

using Kind = Term::Kind;

struct Writer {
  Summary summary;

  uint32_t add(const Term &term) {
    summary.terms.push_back(term);
    return summary.terms.size() - 1;
  }
  uint32_t constant(int64_t value, uint8_t bits = 64) {
    return add({.kind = Kind::Constant, .bits = bits, .value = uint64_t(value)});
  }
  uint32_t leaf(Kind kind, uint64_t value = 0) { return add({.kind = kind, .value = value}); }
  uint32_t combine(Kind kind, uint32_t a, uint32_t b) { return add({kind, summary.terms[a].bits, false, a, b}); }
  uint32_t convert(Kind kind, uint32_t term, uint8_t bits) { return add({.kind = kind, .bits = bits, .left = term}); }
  uint32_t plus(uint32_t sum, int64_t factor, uint32_t term) {
    return combine(Kind::Add, sum, combine(Kind::Multiply, constant(factor), term));
  }
  uint32_t global_id(uint64_t d = 0) {
    return combine(Kind::Add, combine(Kind::Multiply, leaf(Kind::GroupId, d), leaf(Kind::LocalSize, d)),
                   leaf(Kind::LocalId, d));
  }
};

TEST(Footprint, CounterThatWrapsBeforeItsBoundIsNotBounded) {
  const auto extent = [](int64_t bound) { // for (uchar k = 0; k < bound; k += 100) p[k] = 0;
    Writer w;
    const uint32_t count = w.convert(Kind::Truncate, w.leaf(Kind::Iteration), 8);
    const uint32_t k = w.convert(Kind::ZeroExtend, w.combine(Kind::Multiply, count, w.constant(100, 8)), 64);
    const Condition in_loop{Condition::Kind::Less, true, k, w.constant(bound)};
    w.summary.loops = {{{in_loop}}};
    w.summary.accesses = {{0, false, true, k, 1, {in_loop}}};
    return int64_t(evaluate(w.summary, {}, {}).patterns.at(0).extent.high);
  };
  EXPECT_EQ(extent(50), 0);
  EXPECT_GE(extent(250), 248);
}

class Planner : public testing::Test {
protected:
  static constexpr uint64_t buffer_bytes = 256;
  static Range buffer(uint64_t number) { return {4096 * number, 4096 * number + buffer_bytes}; }

  /// to[i] = f(from[i])
  void launch(uint64_t to, uint64_t from, uint64_t groups = 4) {
    Writer w;
    const uint32_t offset = w.plus(w.constant(0), 4, w.global_id());
    w.summary.accesses = {{1, true, false, offset, 4}, {0, false, true, offset, 4}};
    Statement &added = statements.emplace_back();
    added.summary = &summaries.emplace_back(w.summary);
    added.grid = {.local_size = {16, 1, 1}, .groups = {groups, 1, 1}};
    added.footprint = &footprints.emplace_back(evaluate(w.summary, added.grid, {}));
    for (const uint64_t number : {to, from})
      added.arguments.push_back({Argument::Kind::Global, 8, buffer(number).begin, buffer(number)});
  }

  void copy(uint64_t to, uint64_t from) {
    statements.push_back({.source = buffer(from), .destination = buffer(to), .is_dense = true});
  }

  using Order = std::vector<std::vector<uint32_t>>;
  Order order(std::vector<Range> released = {}) {
    plan = make_plan(statements, released, limits);
    Order steps;
    for (const Step &step : plan.steps)
      steps.push_back(step.statements);
    return steps;
  }

  bool is_scratch(uint32_t part, uint32_t argument) const {
    const Recipe &recipe = plan.steps[0].recipe;
    return recipe.parameters[recipe.parts[part].parameters[argument]].is_scratch;
  }

  std::deque<Summary> summaries;
  std::deque<Footprint> footprints;
  std::vector<Statement> statements;
  Limits limits{.launches = 3};
  Plan plan;
};

TEST_F(Planner, HoistsPastACopyThatReadsTheFirstResult) {
  launch(2, 1), copy(9, 2), launch(3, 2);
  EXPECT_EQ(order(), (Order{{0, 2}, {1}}));
}

TEST_F(Planner, MergesOnlyNeighboursIfNothingMayMove) {
  launch(2, 1), launch(3, 2), copy(9, 8), launch(4, 3);
  EXPECT_EQ(order(), (Order{{0, 1, 3}, {2}}));
  limits.may_reorder = false;
  EXPECT_EQ(order(), (Order{{0, 1}, {2}, {3}}));
}

TEST_F(Planner, SinksPastACopyThatTheSecondNeeds) {
  launch(2, 1), copy(4, 9), launch(2, 4);
  EXPECT_EQ(order(), (Order{{1}, {0, 2}}));
}

TEST_F(Planner, LeavesALaunchWithoutAPartnerWhereItWas) {
  copy(8, 9), launch(2, 1), copy(7, 9), launch(3, 2, 2), copy(6, 9);
  EXPECT_EQ(order(), (Order{{0}, {1}, {2}, {3}, {4}}));
  EXPECT_EQ(plan.refusals.at(0).reason, "their global or local sizes differ");
}

TEST_F(Planner, KeepsTheOrderOfAWaitList) {
  launch(2, 1), copy(8, 9), launch(3, 2);
  statements[1].after = {0};
  statements[2].after = {1};
  EXPECT_EQ(order(), (Order{{0}, {1}, {2}}));
}

TEST_F(Planner, StopsAtTheLimit) {
  for (uint64_t number = 1; number <= 5; ++number)
    launch(number + 1, number);
  EXPECT_EQ(order(), (Order{{0, 1, 2}, {3, 4}}));
}

TEST_F(Planner, DropsOnlyStoresThatNothingReads) {
  launch(2, 1), launch(3, 2), launch(4, 3), copy(9, 3), copy(4, 8);
  order({buffer(2), buffer(3)});
  EXPECT_TRUE(is_scratch(0, 0));
  EXPECT_FALSE(is_scratch(1, 0));
  EXPECT_TRUE(is_scratch(2, 0));
  EXPECT_EQ(plan.steps[0].saved_bytes, 4 * buffer_bytes);
  EXPECT_TRUE(plan.steps[0].is_repeatable);
}

TEST_F(Planner, KnowsThatAnUpdateInPlaceCannotRunTwice) {
  launch(2, 1), launch(1, 2);
  EXPECT_EQ(order(), (Order{{0, 1}}));
  EXPECT_FALSE(plan.steps[0].is_repeatable);
}

TEST_F(Planner, KeepsAStoreIfTheCopyOverItMightNotRun) {
  launch(9, 8, 2), launch(2, 1), launch(3, 2), copy(2, 7);
  const auto drops_store = [&] {
    order();
    return plan.steps[1].recipe.parameters[0].is_scratch;
  };
  statements[3].after = {2};
  EXPECT_TRUE(drops_store());
  statements[3].after = {0};
  EXPECT_FALSE(drops_store());
  statements[3].after = {};
  statements[3].waits_outside = true;
  EXPECT_FALSE(drops_store());
  statements.pop_back();
  launch(6, 5, 3), copy(2, 7);
  EXPECT_FALSE(drops_store());
}

TEST_F(Planner, MergesALaunchThatMayFailOnlyIfItsFailureStaysItsOwn) {
  const auto merges = [&](uint64_t to, uint64_t from, std::vector<uint32_t> after = {}) {
    statements.clear();
    launch(2, 1), launch(to, from);
    statements[0].may_time_out = true;
    statements[1].after = std::move(after);
    return order({buffer(2)}).size() == 1;
  };
  EXPECT_TRUE(merges(3, 2));
  EXPECT_FALSE(is_scratch(0, 0));
  EXPECT_FALSE(merges(3, 2, {0}));
  EXPECT_FALSE(merges(3, 3));
  EXPECT_FALSE(merges(1, 3));
  EXPECT_FALSE(merges(2, 3));
}

} // namespace
} // namespace rvx::fusion
