// The options that the driver follows. They are read once, so they cannot change under a running queue.
#pragma once

#include "rvx/compiler/types.h"
#include "rvx/support/options.h"

namespace rvx::umd {

struct Settings {
  compiler::VectorizeMode vectorize;
  options::Fusion fusion;
  uint64_t timeout_ns; ///< for each launch; 0 for none
  bool specialize, check, verify, debug, model_event_times;
};

/// The options of the same names, less those that another one rules out.
const Settings &settings();

} // namespace rvx::umd
