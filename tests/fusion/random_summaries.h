// Random summaries, and what they mean, worked out for each work-item with machine arithmetic.
#pragma once

#include "rvx/fusion/footprint.h"

#include <map>
#include <random>

namespace rvx::fusion::testing {

/// Random choices. Two with the same `seed` choose alike, but for the few that `twist` changes.
class Dice {
public:
  explicit Dice(uint32_t seed, uint32_t twist = 0) : shared_(seed), own_(twist), is_twisted_(twist != 0) {}

  uint32_t below(uint32_t count) {
    constexpr uint32_t twist_period = 40;
    const uint32_t shared = shared_();
    return (is_twisted_ && own_() % twist_period == 0 ? own_() : shared) % count;
  }
  bool one_in(uint32_t count) { return below(count) == 0; }
  template <typename T>
  T pick(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

private:
  std::mt19937 shared_, own_;
  bool is_twisted_;
};

Grid random_grid(Dice &dice);

/// A kernel with one access, and the arguments of a launch.
struct RandomKernel {
  RandomKernel(Dice dice, const Grid &grid);

  Summary summary;
  std::vector<std::byte> arguments;
};

/// One execution of an access.
struct Event {
  Wide offset = 0, bytes = 0;
  uint32_t group = 0, item = 0; ///< both are counted through the whole grid
  uint64_t iteration = 0;       ///< of a sweep
};

struct Trace {
  std::vector<Event> events;
  std::vector<uint64_t> iterations; ///< of the first loop, for each work-item
  uint64_t bodies = 0;              ///< how often the innermost loop's body ran, in all work-items
};

/// Runs every work-item. A loop that goes on and on is left early, as a kernel's may be.
Trace run(const RandomKernel &kernel, const Grid &grid);

std::vector<Event> shifted(std::vector<Event> events, Wide distance);

/// How far apart any two of these events are that touch one byte. Those of `second` are all of one size.
Scope true_scope(const std::vector<Event> &first, std::vector<Event> second);

/// RVX_TEST_SEEDS, or else enough for a quick run.
uint32_t seed_count();

/// Counts errors by their kind, and fails the test once for each kind.
class Errors {
public:
  ~Errors();

  void expect(bool holds, const std::string &error, uint32_t seed) {
    if (!holds)
      seeds_[error].push_back(seed);
  }

private:
  std::map<std::string, std::vector<uint32_t>> seeds_;
};

} // namespace rvx::fusion::testing
