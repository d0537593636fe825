#pragma once

#include "fusion/sequence.h"

#include <array>
#include <list>

namespace rvx::umd {

/// The plans of the sequences that one queue keeps meeting, so that a loop is planned only twice.
class PlanCache {
public:
  explicit PlanCache(bool may_reorder) : may_reorder_(may_reorder) {}

  /// An equal sequence with its plan, which may be this one. Otherwise this one may have been moved from.
  const Sequence &planned(Sequence &sequence);

  /// Takes a sequence that has its plan.
  const Sequence &keep(Sequence sequence);

private:
  static constexpr size_t max_plans = 8;

  struct Entry {
    Sequence sequence;
    uint64_t last_used; ///< in calls of `planned`
  };

  const bool may_reorder_;
  uint64_t lookups_ = 0;
  std::list<Entry> entries_;                    ///< the most recently used first
  std::array<uint64_t, max_plans> seen_once_{}; ///< the fingerprints of the latest sequences that were not kept
};

} // namespace rvx::umd
