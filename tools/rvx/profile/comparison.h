// Two profiles side by side.
#pragma once

#include "profile.h"

namespace rvx::tool {

enum class Measure { Cycles, ComputeCycles, Time, Slots };

struct Comparison {
  std::string report;
  /// For each kernel that both have, and last for the total: its title, and by what fraction the second costs more.
  std::vector<std::pair<std::string, double>> changes;
  std::string measure; ///< in words
};

/// A profile, and what to call it.
struct Side {
  std::string name;
  Profile profile;
};

/// Without a measure it takes cycles; time if the clocks differ; and slots if a side has no cycles.
Result<Comparison> compare(Side before, Side after, std::optional<Measure> measure);

} // namespace rvx::tool
