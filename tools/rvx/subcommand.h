// A subcommand of `rvx` is one file with a static Subcommand in it.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace rvx::tool {

inline constexpr int exit_failure = 1;
inline constexpr int exit_usage = 2;

/// Runs once the command line is parsed, and returns the exit status.
using Action = std::function<int()>;

struct Subcommand {
  /// `declare` adds the options.
  Subcommand(std::string name, std::string summary, std::string example, Action (*declare)(CLI::App &));

  static std::vector<const Subcommand *> &all();

  std::string name, summary, example;
  Action (*declare)(CLI::App &);
};

/// Prints "rvx: MESSAGE" on stderr and returns exit_failure.
int fail(const std::string &message);

/// Adds --device, which sets RVX_DEVICE, and --set, which adds to RVX_SET.
void add_device_option(CLI::App &command);

/// Adds "-- CMD...", which is required.
void add_program_arguments(CLI::App &command, std::vector<std::string> &program);

} // namespace rvx::tool
