// The planner on summaries that are written by hand, and its dependence test against brute force.
#include "rvx/fusion/planner.h"

#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <random>
#include <set>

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

/// `if (gid < limit) for (k = 0; k < trips; ++k) touch(base + (cast)(local * lid + group * group_id + step * k))`
struct RandomAccess {
  int64_t base, local, group, step, trips, limit;
  uint8_t bits;
  uint64_t bytes;

  RandomAccess(std::mt19937 &random, const Grid &grid) {
    const auto pick = [&](std::initializer_list<int64_t> values) { return values.begin()[random() % values.size()]; };
    const int64_t size = grid.local_size[0], all = size * grid.groups[0];
    base = pick({0, 0, 0, 4, -4, 100});
    local = pick({4, 4, 4, 8, -4, 0, 100});
    group = pick({local * size, local * size, local * size, 4 * size, 4, 0});
    step = pick({0, 4, 4 * all, 8 * all, 1});
    trips = pick({1, 2, 3});
    limit = pick({all, all, all - 1, 1});
    bits = pick({64, 32, 8});
    bytes = pick({4, 4, 1, 8});
  }

  Pattern pattern(const Grid &grid) const {
    Writer w;
    const uint32_t k = w.leaf(Kind::Iteration);
    const Condition in_loop{Condition::Kind::Less, true, k, w.constant(trips)};
    uint32_t index = w.plus(w.constant(0), local, w.leaf(Kind::LocalId));
    index = w.plus(w.plus(index, group, w.leaf(Kind::GroupId)), step, k);
    if (bits < 64)
      index = w.convert(Kind::SignExtend, w.convert(Kind::Truncate, index, bits), 64);
    w.summary.loops = {{{in_loop}}};
    w.summary.is_sweep = true;
    w.summary.accesses = {{0,
                           true,
                           true,
                           w.combine(Kind::Add, index, w.constant(base)),
                           bytes,
                           {{Condition::Kind::Less, false, w.global_id(), w.constant(limit)}, in_loop}}};
    return evaluate(w.summary, grid, {}).patterns.at(0);
  }

  /// The work-items and iterations that touch each byte.
  std::map<int64_t, std::set<std::pair<int64_t, int64_t>>> touched(const Grid &grid) const {
    std::map<int64_t, std::set<std::pair<int64_t, int64_t>>> items;
    const int64_t size = grid.local_size[0];
    for (int64_t id = 0; id < limit; ++id)
      for (int64_t k = 0; k < trips; ++k) {
        const int64_t index = local * (id % size) + group * (id / size) + step * k;
        for (uint64_t byte = 0; byte < bytes; ++byte)
          items[base + (bits == 8 ? int8_t(index) : index) + byte].emplace(id, k);
      }
    return items;
  }
};

TEST(Dependences, AreNeverNarrowerThanBruteForceFinds) {
  std::mt19937 random(1);
  std::map<Scope, int> exact;
  for (int round = 0; round < 4000; ++round) {
    const Grid grid{.local_size = {1 + random() % 5, 1, 1}, .groups = {2 + random() % 3, 1, 1}};
    const RandomAccess first(random, grid), second = round % 3 ? RandomAccess(random, grid) : first;
    const int64_t distance = round % 5 ? 0 : 4 * (int64_t(random() % 41) - 20), size = grid.local_size[0];
    const Pattern one = first.pattern(grid);
    auto others = second.touched(grid);
    Scope truth = Scope::None;
    for (const auto &[byte, items] : first.touched(grid)) {
      ASSERT_TRUE(one.extent.low <= byte && byte <= one.extent.high) << "round " << round;
      for (const auto &[a, turn] : items)
        for (const auto &[b, other_turn] : others[byte - distance])
          truth = std::max(truth, a == b                 ? (turn == other_turn ? Scope::Iteration : Scope::WorkItem)
                                  : a / size == b / size ? Scope::WorkGroup
                                                         : Scope::Any);
    }
    const Scope found = shared_scope(one, second.pattern(grid), distance);
    ASSERT_GE(found, truth) << "round " << round;
    exact[truth] += found == truth;
  }
  for (const Scope scope : {Scope::None, Scope::Iteration, Scope::WorkItem, Scope::WorkGroup})
    EXPECT_GT(exact[scope], 20) << int(scope);
}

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
    plan = make_plan(statements, released, {.launches = 3});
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
  Plan plan;
};

TEST_F(Planner, HoistsPastACopyThatReadsTheFirstResult) {
  launch(2, 1), copy(9, 2), launch(3, 2);
  EXPECT_EQ(order(), (Order{{0, 2}, {1}}));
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

} // namespace
} // namespace rvx::fusion
