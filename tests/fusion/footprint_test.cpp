// Footprints and the dependence test against brute force. Each seed gives a pair of kernels.
#include "random_summaries.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace rvx::fusion::testing {
namespace {

/// A kernel, with what the product says of it and what it really does.
struct Subject {
  Subject(const Dice &dice, const Grid &grid)
      : kernel(dice, grid), footprint(evaluate(kernel.summary, grid, kernel.arguments)), trace(run(kernel, grid)) {}

  bool is_covered() const {
    return std::ranges::all_of(trace.events, [&](const Event &event) {
      return !footprint.patterns.empty() && footprint.patterns[0].extent.low <= event.offset &&
             event.offset + event.bytes - 1 <= footprint.patterns[0].extent.high;
    });
  }

  RandomKernel kernel;
  Footprint footprint;
  Trace trace;
};

TEST(Footprints, HoldForEveryWorkItem) {
  const uint32_t pairs = seed_count();
  Errors errors;
  std::map<Scope, uint32_t> found_exactly;
  uint32_t shared_loops = 0, single_rounds = 0;
  for (uint32_t seed = 1; seed <= pairs; ++seed) {
    const auto expect = [&](bool holds, const char *error) { errors.expect(holds, error, seed); };
    Dice dice(~seed);
    const Grid grid = random_grid(dice);
    const Subject first(Dice(seed), grid), second(Dice(dice.one_in(5) ? seed + pairs : seed, seed), grid);
    for (const Subject *each : {&first, &second}) {
      expect(each->is_covered(), "an extent misses an access");
      expect(each->trace.bodies <= each->footprint.most_instructions, "a launch runs longer than its bound");
      if (each->footprint.goes_round_once) {
        expect(std::ranges::max(each->trace.iterations) <= 1, "a loop goes round a second time");
        ++single_rounds;
      }
    }
    if (!first.footprint.sweep_test.empty() && first.footprint.sweep_test == second.footprint.sweep_test) {
      expect(first.trace.iterations == second.trace.iterations, "loops with equal tests go round differently");
      ++shared_loops;
    }
    if (first.footprint.patterns.empty() || second.footprint.patterns.empty())
      continue;
    for (const Wide distance : {0, 4 * (int(dice.below(41)) - 20) + dice.pick({0, 0, 0, 1})}) {
      const Scope truth = true_scope(first.trace.events, shifted(second.trace.events, distance));
      const Scope claim = shared_scope(first.footprint.patterns[0], second.footprint.patterns[0], distance);
      expect(claim >= truth, "a dependence is wider than its scope");
      found_exactly[truth] += claim == truth;
    }
  }
  // An analysis that claims nothing would pass all of the above.
  for (const Scope scope : {Scope::None, Scope::Iteration, Scope::WorkItem, Scope::WorkGroup})
    EXPECT_GT(found_exactly[scope], pairs / 500) << int(scope);
  EXPECT_GT(shared_loops, pairs / 100);
  EXPECT_GT(single_rounds, pairs / 100);
}

} // namespace
} // namespace rvx::fusion::testing
