// What `rvx run --verify` says: the differences as they are found, and a summary when the process exits.
#pragma once

#include "launch/launch.h"

namespace rvx::umd {

struct Explanation {
  std::string text;
  bool is_in_kernel = false; ///< something in the kernel may be the cause
};

/// `caveat` says how the search for a cause fell short, if it did.
Explanation unexplained(const std::string &caveat = "");

// Each launch or fused group ends in one of these.
void count_verified(const Launch &launch);
void count_unverified(const Launch &launch, std::string_view reason);
void report_difference(const Launch &launch, const std::vector<std::string> &places, const Explanation &explanation);

} // namespace rvx::umd
