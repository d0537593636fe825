#pragma once

#include <cstdint>

namespace rvx::kmd {

/// What a module's code asks of the launches that run it.
struct CodeOptions {
  uint64_t bytes = 0; ///< of the module
  bool needs_every_hart = false;
  uint64_t emulator = 0; ///< the address of its code for the description's own instructions, or 0
};

} // namespace rvx::kmd
