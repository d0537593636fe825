// Decides which facts about a launch's arguments its code relies on. See docs/specialising.md.
#pragma once

#include "rvx/compiler/types.h"

#include <deque>

namespace rvx::umd {

/// Sees every launch of one kernel. Its caller provides the locking.
class Specializer {
public:
  /// The most sets of facts that a kernel is compiled for, besides the empty one.
  static constexpr size_t max_sets = 8;
  /// The launches after which facts that do not always hold get code of their own.
  static constexpr unsigned repeats_to_pay = 4;

  /// Some of the facts that hold in a launch, and never another.
  compiler::ArgumentFacts choose(const compiler::ArgumentFacts &holding);

private:
  struct Candidate {
    compiler::ArgumentFacts facts;
    unsigned launches = 0;
  };

  /// Counts a launch, and says whether enough recent ones had just these facts.
  bool repeats(const compiler::ArgumentFacts &holding);

  std::vector<compiler::ArgumentFacts> chosen_;
  compiler::ArgumentFacts common_; ///< to all launches so far
  bool has_launched_ = false;
  std::deque<Candidate> candidates_; ///< the oldest first
};

} // namespace rvx::umd
