// A command line for clang++, sorted by what each of rvx-c++'s steps needs of it.
#pragma once

#include "rvx/support/result.h"

#include <optional>
#include <span>
#include <vector>

namespace rvx::driver {

using Arguments = std::vector<std::string>;

struct Source {
  std::string path;
  std::string language; ///< from -x, or "none"
  size_t position = 0;  ///< of its language in CommandLine::finish; the path is next
};

enum class Linking { None, Dynamic, Static };

struct CommandLine {
  /// The C++ sources that become code. If there are none, the user's own arguments need no other change.
  std::vector<Source> sources;
  Arguments host;           ///< to compile one source for the host, without inputs and output
  Arguments device;         ///< those that say what the source means, and not how to generate code for the host
  Arguments finish;         ///< the whole command, with "-x LANGUAGE" before each source
  Arguments system_folders; ///< from -isystem
  Linking linking = Linking::None;
  bool exports_functions = false; ///< -fgpu-rdc

  /// What Clang would derive from the name of the output, which the first step does not have.
  Arguments side_outputs(const Source &source) const;

  std::optional<std::string> output;
  bool writes_dependencies = false, names_dependency_file = false, names_dependency_target = false;
};

Result<CommandLine> parse_command_line(std::span<const char *const> arguments);

} // namespace rvx::driver
