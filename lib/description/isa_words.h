#pragma once

#include "rvx/support/result.h"

#include <vector>

namespace rvx::description {

struct IsaWords {
  std::vector<std::string> names; ///< in lower case, without versions, and each once
  bool has_profile = false;
  bool has_draft_vectors = false; ///< V with a version before 1.0
};

/// The extensions that an ISA string names, whether anybody knows them or not. -march takes only one spelling, while
/// /proc/cpuinfo, device trees and data sheets have other orders, separators and labels.
Result<IsaWords> split_isa(std::string_view text);

/// The parts of `text` between any of the `separators`, without empty ones.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators);

} // namespace rvx::description
