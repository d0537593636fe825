// The command-line options that describe a device and a launch, for the tools that need neither to exist.
#pragma once

#include "rvx/compiler/types.h"

#include <optional>

namespace CLI {
class App;
}

namespace rvx::compiler {

struct Settings {
  Target target{.local_memory_bytes = 1 << 20, .stack_bytes = 64 << 20, .max_buffer_bytes = 1 << 30};
  Variant variant;
  std::string options; ///< as for clBuildProgram

  /// Adds these options to the tool's own, and reads the command line. Gives an exit status if the tool is to end.
  std::optional<int> parse(CLI::App &app, int count, char **arguments);
};

} // namespace rvx::compiler
